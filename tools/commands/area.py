"""neura area."""

import json
import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from ...support.files import write_text
from . import options


def area(
    architecture_spec: options.ArchitectureSpec = None,
    method: Annotated[
        Literal["synthesis", "table"] | None,
        Option(help="Default: synthesis if the rtl extra is installed, else the table of parts."),
    ] = None,
    liberty: Annotated[
        Path | None, Option(help="The standard cells. Default: sky130's, with no delays.")
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Also write the figures to this JSON file.")
    ] = None,
    _: options.Plugins = None,
) -> None:
    """Show an array's area, for each kind of tile and by part."""
    from ...driver.area import measure_area
    from ...target.architecture import load_array
    from .area_report import print_area

    array = load_array(architecture_spec)
    options.show_notes(array.notes)
    result = measure_area(array, method, liberty)
    if output:
        write_text(output, json.dumps(result.to_document(), indent=1) + "\n")
    print_area(result, sys.stdout)
