"""neura rtl."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from . import options


def rtl(
    output: Annotated[
        Path,
        Option("--output", "-o", help="The folder for cgra.v and cgra.yaml.", show_default=False),
    ],
    architecture_spec: options.ArchitectureSpec = None,
    _: options.Plugins = None,
) -> None:
    """Write one CGRA as synthesizable Verilog."""
    from ...rtl.verilog import DESIGN_FILE, TOP, write_rtl
    from ...target.architecture import load_array

    options.show_notes(array := load_array(architecture_spec))
    for note in write_rtl(array, output):
        print(f"note: {note}", file=sys.stderr)
    print(f"{output / DESIGN_FILE}: module {TOP}, {len(array.tiles)} tiles")
