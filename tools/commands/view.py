"""neura view."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ...support.errors import Location, NeuraError
from ...support.files import write_text
from . import options


def view(
    mapped: Annotated[
        Path,
        Argument(help="Mapped IR, or a folder that 'neura compile' wrote.", show_default=False),
    ],
    output: Annotated[Path, Option("--output", "-o", help="The page to write.")] = Path(
        "report.html"
    ),
    input: Annotated[
        Path | None, Option("--input", help="Simulate on these arguments for the timeline.")
    ] = None,
    function: options.Function = None,
    architecture_spec: options.ArchitectureSpec = None,
    _: options.Plugins = None,
) -> None:
    """Write a page that shows the mappings in mapped IR."""
    from ...driver.program import load_program

    if mapped.is_dir():
        function = function or load_program(mapped).function
        architecture_spec = architecture_spec or mapped / "architecture.yaml"
        mapped /= "mapped.mlir"
    module = options.load_source(mapped, architecture_spec, function)
    if not module.mappings:
        message = "the file has no mapped function or kernel"
        raise NeuraError(message, Location(str(mapped)), ["run --map-to-accelerator first"])
    with options.arguments_from(input) as args:
        write_text(output, module.report(args if input else None))
