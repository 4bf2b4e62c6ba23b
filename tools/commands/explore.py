"""neura explore."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ...support.errors import NeuraError
from ...support.progress import status_line
from . import options


def explore(
    sources: Annotated[list[Path], Argument(help="The kernels.", show_default=False)],
    output: Annotated[Path, Option("--output", "-o", help="The folder for the results.")],
    size: Annotated[str, Option(help="Arrays of COLUMNSxROWS tiles.")] = "2x2,3x3,4x4",
    topology: Annotated[str, Option(help="Of mesh, king_mesh, ring and torus.")] = "mesh",
    registers: Annotated[str, Option(help="Registers on each tile.")] = "64",
    memory_tiles: Annotated[
        str, Option(help="Of all, left (a column), edge (that and the bottom row) and counts.")
    ] = "edge",
    units: Annotated[
        str, Option(help="Of base, and changes to it such as no-mul_add+call-exp.")
    ] = "base",
    inputs: Annotated[
        list[Path] | None,
        Option("--input", help="One for each kernel, in order. Default: generated data."),
    ] = None,
    jobs: Annotated[
        int | None, Option(min=1, max=1024, help="Local workers. Default: the cores.")
    ] = None,
    scheduler: Annotated[str | None, Option(help="The address of a Dask scheduler.")] = None,
    worker_timeout: Annotated[
        int | None, Option(min=1, help="Seconds to wait while it has no workers. Default: 20.")
    ] = None,
    function: options.Function = None,
    architecture_spec: Annotated[
        Path | None,
        Option(help="The array or preset that gives the base units, timing and control memory."),
    ] = None,
    clang: options.Clang = None,
    includes: options.Includes = None,
    defines: options.Defines = None,
    cflags: options.CFlags = "",
    _: options.Plugins = None,
) -> None:
    """Measure kernels on each combination of array parameters, given as lists with commas.

    Run it again to resume.
    """
    from ...driver.explore import sweep
    from ...driver.explore.space import Space
    from ...target.architecture import load_array

    if inputs and len(inputs) != len(sources):
        raise NeuraError(f"{len(sources)} kernels need as many --input files, not {len(inputs)}")
    if not all(word.isdecimal() and len(word) < 10 for word in _words(registers)):
        raise NeuraError(f"--registers takes numbers, not '{registers}'")
    counts, base = [int(word) for word in _words(registers)], load_array(architecture_spec)
    space = Space(_words(size), _words(topology), counts, _words(memory_tiles), _words(units), base)
    options.show_notes(base)
    workloads = []
    for k, (name, source) in enumerate(zip(sweep.kernel_names(sources), sources, strict=True)):
        module = options.load_source(source, base, function, clang, includes, defines, cflags)
        with options.arguments_from(inputs[k] if inputs else None) as args:
            workloads.append(sweep.workload(name, module, args if inputs else None))
    with _progress() as progress:
        rows = sweep.sweep(
            workloads,
            space,
            output,
            jobs=jobs,
            scheduler=scheduler,
            worker_timeout=worker_timeout or sweep.WORKER_TIMEOUT,
            progress=progress,
        )
    good = sum(row.measurement.status == "ok" for row in rows)
    print(f"{good} of {len(rows)} points ran; see {output / sweep.TABLE} and {output / sweep.PLOT}")
    if not good:
        raise NeuraError(f"no point ran; the first stopped with: {rows[0].measurement.error}")


def _words(text: str) -> list[str]:
    return [word.strip() for word in text.split(",")]


@contextmanager
def _progress() -> Iterator[Callable[[int, int], None]]:
    """One line that changes on a terminal, and else a line for each point."""
    with status_line() as status:
        show = status if sys.stderr.isatty() else lambda text: print(text, file=sys.stderr)
        yield lambda done, total: show(f"{done}/{total} points")
