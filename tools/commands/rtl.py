"""neura rtl."""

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

    array = load_array(architecture_spec)
    options.show_notes(array.notes)
    options.show_notes(write_rtl(array, output))
    print(f"{output / DESIGN_FILE}: module {TOP}, {len(array.tiles)} tiles")
