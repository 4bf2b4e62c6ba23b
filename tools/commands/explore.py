"""neura explore."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from ...support.errors import NeuraError
from ...support.progress import status_line
from . import options

if TYPE_CHECKING:
    from ...driver.explore import Results, Space, Workload
    from ...driver.explore.kernel_list import Kernel
    from ...target.array import Array


def _of_arrays(help: str, *flags: str) -> Any:
    return Option(*flags, help=help, rich_help_panel="The arrays", show_default=False)


def _of_search(help: str, *flags: str) -> Any:
    return Option(*flags, help=help, rich_help_panel="The search")


def explore(
    output: Annotated[Path, Option("--output", "-o", help="The folder for the results.")],
    sources: Annotated[list[Path] | None, Argument(help="The kernels.", show_default=False)] = None,
    kernel_list: Annotated[
        Path | None,
        Option("--kernels", help="A YAML list of kernels, each with its own input and flags."),
    ] = None,
    inputs: Annotated[
        list[Path] | None,
        Option("--input", help="One for each kernel, in order. Default: generated data."),
    ] = None,
    functions: Annotated[
        list[str] | None, Option("--function", help="One for all kernels, or one for each.")
    ] = None,
    arrays: Annotated[
        list[Path] | None, _of_arrays("An array file or a preset. Repeat it for more.", "--array")
    ] = None,
    keys: Annotated[
        list[str] | None, _of_arrays("A key of the array file, as in banks=2,4,8.", "--set")
    ] = None,
    size: Annotated[str | None, _of_arrays("Arrays of COLUMNSxROWS tiles.")] = None,
    topology: Annotated[str | None, _of_arrays("Of mesh, king_mesh, ring and torus.")] = None,
    registers: Annotated[str | None, _of_arrays("Registers on each tile.")] = None,
    memory_tiles: Annotated[
        str | None, _of_arrays("Of all, left (a column), edge (and the bottom row) and counts.")
    ] = None,
    units: Annotated[
        str | None, _of_arrays("Of base, and changes to it such as no-div+call-exp.")
    ] = None,
    architecture_spec: Annotated[
        Path | None, _of_arrays("One array or preset that gives the base units, timing and memory.")
    ] = None,
    against: Annotated[str, Option(help="The cost to weigh: area, energy or tiles.")] = "area",
    energy_table: Annotated[
        Path | None, Option(help="Picojoules for each event, in place of the default table.")
    ] = None,
    budget: Annotated[
        int | None, _of_search("Look for the front with only this many arrays.", "--search")
    ] = None,
    search_seed: Annotated[int | None, _of_search("Its seed. Default: 0.")] = None,
    no_trim: Annotated[
        bool, _of_search("Keep the units and links that no kernel uses.", "--no-trim")
    ] = False,
    jobs: Annotated[
        int | None, Option(min=1, max=1024, help="Local workers. Default: the cores.")
    ] = None,
    scheduler: Annotated[str | None, Option(help="The address of a Dask scheduler.")] = None,
    worker_timeout: Annotated[
        int | None, Option(min=1, help="Seconds to wait while it has no workers. Default: 20.")
    ] = None,
    level: options.Level = 2,
    unroll: options.Unroll = None,
    fast_math: options.FastMath = False,
    assume_no_overlap: options.AssumeNoOverlap = False,
    typical_size: options.TypicalSize = None,
    effort: options.Effort = "default",
    seed: options.Seed = 0,
    mapping_strategy: options.MappingStrategy = "",
    skip: Annotated[list[str] | None, Option("--skip-pass", help="Leave this pass out.")] = None,
    clang: options.Clang = None,
    includes: options.Includes = None,
    defines: options.Defines = None,
    cflags: options.CFlags = "",
    _: options.Plugins = None,
) -> None:
    """Compare arrays on kernels by cycles, area and energy. Values are lists with commas.

    With no --array or --set, it tries meshes of 2x2, 3x3 and 4x4. Run it again to resume.
    """
    from ...driver.explore import run
    from ...driver.explore.kernel_list import Kernel, kernel_names, read_kernels
    from ...frontend.options import SourceOptions
    from ...support.cores import core_count

    if budget is None and (no_trim or search_seed is not None):
        raise NeuraError("--search-seed and --no-trim are for --search")
    shapes = {"size": size, "topology": topology, "registers": registers, "units": units}
    space = _space(arrays, architecture_spec, keys, {**shapes, "memory_tiles": memory_tiles})
    chosen = options.compile_options(
        level,
        unroll,
        fast_math,
        assume_no_overlap,
        typical_size,
        effort,
        seed,
        mapping_strategy,
        skip,
    )
    sources, functions = sources or [], functions or []
    common = functions[0] if len(functions) == 1 else None
    reading = SourceOptions(common, clang, includes or (), defines or (), cflags)
    own_functions = _one_each("--function names", [] if common else functions, len(sources))
    own_inputs = _one_each("--input files", inputs or [], len(sources))
    kernels = [
        Kernel(source, reading._replace(function=function or common), chosen, input)
        for source, function, input in zip(sources, own_functions, own_inputs, strict=True)
    ]
    kernels += read_kernels(kernel_list, reading, chosen) if kernel_list else ()
    if not kernels:
        raise NeuraError("name a kernel's file, or a list of them with --kernels")
    array, names = space.array_for_sources, kernel_names(kernels)
    workloads = [_workload(*each, array) for each in zip(names, kernels, strict=True)]
    with _progress() as progress:
        how = run.Options(
            against=against,
            energy_table=energy_table,
            jobs=jobs or core_count(),
            scheduler=scheduler,
            worker_timeout=worker_timeout,
            progress=progress,
        )
        if budget is None:
            results = run.sweep(workloads, space, output, **how)
        else:
            results = run.search(
                workloads, space, budget, output, seed=search_seed or 0, trim=not no_trim, **how
            )
    _report(results, output)


def _space(
    arrays: list[Path] | None,
    base: Path | None,
    keys: list[str] | None,
    shapes: Mapping[str, str | None],
) -> Space:
    from ...driver.explore.shapes import USUAL_SHAPES
    from ...driver.explore.space import Key, Space

    if arrays and base:
        raise NeuraError("give --array for each array, or one --architecture-spec, but not both")
    given = {
        k: [*map(str.strip, text.split(","))] for k, text in shapes.items() if text is not None
    }
    usual = {} if arrays or keys else USUAL_SHAPES
    return Space([base] if base else arrays or (), [*map(Key.parse, keys or ())], **usual | given)


def _one_each(what: str, values: list[Any], count: int) -> list[Any]:
    if values and len(values) != count:
        raise NeuraError(f"{count} kernels need as many {what}, not {len(values)}")
    return values or [None] * count


def _workload(name: str, kernel: Kernel, array: Array) -> Workload:
    from ...driver.explore.point import workload_on

    function, clang, includes, defines, cflags = kernel.reading
    try:
        module = options.load_source(
            kernel.source, array, function, clang, [*map(str, includes)], [*defines], cflags, False
        )
        with options.arguments_from(kernel.input) as given:
            own = given if kernel.input else None
            return workload_on(name, module, own, kernel.runs, kernel.options)
    except NeuraError as error:
        raise NeuraError(error.message, error.location or kernel.location, error.notes) from None


def _report(results: Results, folder: Path) -> None:
    from ...driver.explore.results import PLOT, TABLE

    options.show_notes(results.notes())
    found = [point.measurement for trial in results.trials for point in trial.points]
    good = sum(each.status == "ok" for each in found)
    print(f"{good} of {len(found)} points ran; see {folder / TABLE} and {folder / PLOT}")
    if not good:
        raise NeuraError(f"no point ran; the first stopped with: {found[0].error}")
    print(*results.summary(), sep="\n")


@contextmanager
def _progress() -> Iterator[Callable[[int, int], None]]:
    """One line that changes on a terminal, and else a line for each point."""
    with status_line() as status:
        show = status if sys.stderr.isatty() else lambda text: print(text, file=sys.stderr)
        yield lambda done, total: show(f"{done}/{total} points")
