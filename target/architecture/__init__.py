"""The files that describe an array: two readers and a writer, each imported when first needed."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from ...support.files import read_text
from ..array import Array, uniform_array


def load_array(path: Path | None = None) -> Array:
    """Reads an architecture file, or a `.json` file in CGRA-Mapper's form. None gives 4 x 4."""
    if path is None:
        return uniform_array()
    return parse_array(read_text(path), str(path))


def parse_array(text: str, file: str = "architecture.yaml") -> Array:
    """As `load_array`, from the text of the file."""
    from ...support.document import parse_document

    if file.lower().endswith(".json"):
        from .param_reader import read_array
    else:
        from .yaml_reader import read_array
    return replace(read_array(parse_document(text, file)), file=file)
