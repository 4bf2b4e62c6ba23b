"""Measures every kernel on every array, and picks up where an earlier run stopped.

Each finished point is a file in `points/`, so a kill loses only the points that were running.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ...execution.data import Input, read_json
from ...execution.interpreter import interpret
from ...execution.sampling import sample_input
from ...support.errors import Location, NeuraError
from ...support.files import make_folder, write_files
from ...support.plugins import LOADED_FILES
from ...target.architecture.writer import to_architecture_file
from ..api import Module
from .point import Job, Measurement, Workload
from .results import Row, to_csv, to_svg
from .space import Space
from .workers import run_locally, run_on_cluster

TABLE, PLOT, POINTS = "results.csv", "pareto.svg", "points"
WORKER_TIMEOUT = 20
"""The seconds for which a sweep waits on a cluster that has no workers."""


def workload(name: str, module: Module, args: Input | Sequence[Any] | None = None) -> Workload:
    """A kernel to sweep, on `args` as in an input file, or else on generated ones."""
    module = module.on_buffers()
    given = sample_input(module.ir, module.function) if args is None else Input.of(args)
    expected = interpret(module.ir, given, module.function)
    return Workload(name, str(module), module.function, given, expected, tuple(LOADED_FILES))


def kernel_names(sources: Sequence[Path]) -> list[str]:
    """The files' stems if those differ, else their folders' names, else the paths."""
    for names in (
        [path.stem for path in sources],
        [path.resolve().parent.name for path in sources],
    ):
        if len(set(names)) == len(sources):
            return names
    return list(map(str, sources))


def sweep(
    workloads: Sequence[Workload],
    space: Space,
    folder: Path,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    worker_timeout: float = WORKER_TIMEOUT,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> list[Row]:
    """Writes `results.csv` and `pareto.svg` in `folder`, and gives the table's rows."""
    arrays = {
        design: (len(a.tiles), to_architecture_file(a)) for design, a in space.arrays().items()
    }
    plan = [
        (design, tiles, Job(Job.key_for(digest, text), each, text))
        for each, digest in zip(workloads, map(Workload.digest, workloads), strict=True)
        for design, (tiles, text) in arrays.items()
    ]
    distinct = {job.key: job for *_, job in plan}
    points = _points_folder(folder)
    done = {key: found for key in distinct if (found := _recall(points / f"{key}.json"))}
    progress(len(done), len(distinct))
    if left := [job for key, job in distinct.items() if key not in done]:
        for job, measured in (
            run_on_cluster(left, scheduler, worker_timeout)
            if scheduler
            else run_locally(left, jobs)
        ):
            done[job.key] = measured
            if measured.status != "crashed":
                text = json.dumps(measured._asdict()) + "\n"
                write_files(folder, {f"{POINTS}/{job.key}.json": text})
            progress(len(done), len(distinct))
    rows = [Row(job.workload.name, design, tiles, done[job.key]) for design, tiles, job in plan]
    write_files(folder, {TABLE: to_csv(rows), PLOT: to_svg(rows)})
    return rows


def files_of(folder: Path) -> list[Path]:
    """The files that a sweep into this folder may replace."""
    return [folder / TABLE, folder / PLOT, *sorted(folder.glob(f"{POINTS}/*.json"))]


def _points_folder(folder: Path) -> Path:
    for path in (folder / TABLE, folder / PLOT):
        if path.exists() and not (folder / POINTS).is_dir():
            message = "this is in the way, and 'neura explore' did not write it"
            raise NeuraError(message, Location(str(path)), ["move it, or choose another folder"])
    return make_folder(folder / POINTS)


def _recall(path: Path) -> Measurement | None:
    """A finished point. One whose file is damaged is measured again."""
    try:
        content = read_json(path)
    except NeuraError:
        return None
    types: dict[str, Any] = {"status": str, "cycles": int | None, "ii": int | None, "error": str}
    if not isinstance(content, Mapping) or content.keys() != types.keys():
        return None
    return (
        Measurement(**content) if all(isinstance(content[k], t) for k, t in types.items()) else None
    )
