"""The two ways to explore a space: try all of its arrays, or search among them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypedDict, Unpack

from ...execution.energy import load_energy_table
from ...support.errors import NeuraError
from ...support.limits import MAX_SEARCH_ARRAYS
from .bench import COSTS, Bench
from .optimizer import require_optuna
from .point import Workload
from .results import Results, prepare_folder
from .searcher import Searcher
from .space import Space
from .workers import WORKER_TIMEOUT, workers


class Options(TypedDict, total=False):
    against: str
    """The cost: `area`, the default, `energy` or `tiles`."""
    energy_table: Path | str | None
    jobs: int | None
    """The local workers. By default the points are measured in this process."""
    scheduler: str | None
    """The address of a Dask scheduler, whose workers measure them instead."""
    worker_timeout: float | None
    progress: Callable[[int, int], None]
    """Is told how many points are done, and how many there are at most."""


def sweep(
    workloads: Sequence[Workload],
    space: Space,
    folder: Path | str | None = None,
    **options: Unpack[Options],
) -> Results:
    """Measures each kernel on each array. A `folder` gets the results, and lets it resume."""
    designs = space.designs()
    return _explore(workloads, len(designs), folder, options, lambda b, _: b.measure(designs))


def search(
    workloads: Sequence[Workload],
    space: Space,
    budget: int,
    folder: Path | str | None = None,
    *,
    seed: int = 0,
    trim: bool = True,
    **options: Unpack[Options],
) -> Results:
    """As `sweep`, on at most `budget` arrays that are chosen to find the front of all kernels.

    With `trim`, some of them are others without the units and links that no kernel used.
    """
    if not 1 <= budget <= MAX_SEARCH_ARRAYS:
        raise NeuraError(f"a search tries 1 to {MAX_SEARCH_ARRAYS} arrays, not {budget}")
    require_optuna()
    space.check_values()

    def work(bench: Bench, against: str) -> None:
        Searcher(space, bench, budget, against, seed).run(trim)

    return _explore(workloads, budget, folder, options, work)


def _explore(
    workloads: Sequence[Workload],
    most_arrays: int,
    folder: Path | str | None,
    options: Options,
    work: Callable[[Bench, str], object],
) -> Results:
    if unknown := options.keys() - Options.__optional_keys__:
        raise TypeError(f"unexpected keyword argument '{min(unknown)}'")
    if (against := options.get("against", "area")) not in COSTS:
        raise NeuraError(f"cycles are weighed against area, energy or tiles, not '{against}'")
    if not workloads:
        raise NeuraError("there is no kernel to measure")
    table, total = load_energy_table(options.get("energy_table")), most_arrays * len(workloads)
    progress = options.get("progress", lambda done, total: None)
    if path := None if folder is None else Path(folder):
        prepare_folder(path)
    timeout = options.get("worker_timeout") or WORKER_TIMEOUT
    with workers(options.get("jobs"), options.get("scheduler"), timeout) as run:
        work(bench := Bench(workloads, path, run, table, lambda n: progress(n, total)), against)
    if not bench.trials:
        raise NeuraError("the search came upon no combination of values that is a valid array")
    results = Results(bench.trials, against)
    if path:
        results.save(path)
    return results
