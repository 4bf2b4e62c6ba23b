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
    output: Annotated[
        Path, Option("--output", "-o", help="The page to write, or a picture if it ends in .svg.")
    ] = Path("report.html"),
    picture: Annotated[
        str | None,
        Option(
            help="For an SVG: slots (default), graph, tiles, links, registers, banks or timeline."
        ),
    ] = None,
    kernel: Annotated[
        str | None, Option(help="For an SVG: the kernel, if not that with the most cycles.")
    ] = None,
    input: Annotated[
        Path | None, Option("--input", help="Simulate on these arguments for the timeline.")
    ] = None,
    function: options.Function = None,
    architecture_spec: options.ArchitectureSpec = None,
    _: options.Plugins = None,
) -> None:
    """Write a page that shows the mappings in mapped IR, or one of its pictures."""
    from ...dialects.functions import select_function
    from ...driver.folder import files_of
    from ...driver.mapped import require_own_array
    from ...driver.program import load_program
    from ...driver.source_map import point_at_source

    is_figure = _is_figure(output, bool(picture or kernel))
    folder, file = (mapped, mapped / "mapped.mlir") if mapped.is_dir() else (mapped.parent, mapped)
    is_compiled = mapped.is_dir() or (file.name == "mapped.mlir" and file in files_of(folder))
    program = load_program(folder) if is_compiled else None
    if program:
        function = function or program.function
        architecture_spec = architecture_spec or folder / "architecture.yaml"
    module = options.load_source(file, architecture_spec, function)
    if program:
        point_at_source(module.ir, program.sources)
    if not module.mappings:
        message = "the file has no mapped function or kernel"
        raise NeuraError(message, Location(str(file)), ["run --map-to-accelerator first"])
    if function:
        select_function(module.ir, function)  # or the page would only lack its timeline
    if architecture_spec is None:
        require_own_array(module.ir, module.array)
    with options.arguments_from(input) as given:
        args = given if input else None
        text = module.figure(picture or "slots", kernel, args) if is_figure else module.report(args)
        write_text(output, text)


def _is_figure(output: Path, is_chosen: bool) -> bool:
    suffix, where = output.suffix.lower(), Location(str(output))
    if suffix in (".pdf", ".png", ".jpg", ".jpeg", ".eps"):
        hint = "write a .svg and convert it, or print the page from a browser"
        raise NeuraError(f"'neura view' writes HTML or SVG, not {suffix}", where, [hint])
    if is_chosen and suffix != ".svg":
        raise NeuraError("--picture and --kernel choose a picture for a .svg file", where)
    return suffix == ".svg"
