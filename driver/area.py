"""An array's area, by synthesis where the tools are installed, and else from the table of parts."""

from __future__ import annotations

from pathlib import Path

from ..support.errors import NeuraError, require_known
from ..target.area import Area
from ..target.area_table import estimated_area
from ..target.array import Array

METHODS = ("synthesis", "table")


def measure_area(array: Array, method: str | None = None, liberty: Path | None = None) -> Area:
    if method is not None:
        require_known("method", method, METHODS)
    if method == "table":
        if liberty:
            raise NeuraError("a Liberty file needs synthesis: the table is of the default library")
        return estimated_area(array)
    try:
        from ..rtl.area import synthesized_area
    except NeuraError as missing:
        if method or liberty:
            raise
        return estimated_area(array).noting(f"{missing.message}; {missing.notes[0]}")
    return synthesized_area(array, liberty)
