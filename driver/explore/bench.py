"""Measures kernels on arrays, and picks up where an earlier run stopped.

Each finished point is a file in `points/`, so a kill loses only the points that were running.
"""

from __future__ import annotations

import json
import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ...execution.data import read_json
from ...execution.energy import EnergyTable
from ...execution.profile import PARTS, Counts, Energy
from ...support.errors import NeuraError
from ...support.files import write_files
from ...target.area import Area
from ...target.array import Array
from ...target.ops import parse_opcode
from .point import Job, Measurement, Workload
from .space import Design
from .workers import Run

POINTS = "points"
COSTS = ("area", "energy", "tiles")
"""What cycles can be weighed against."""


class Point(NamedTuple):
    """One kernel on one array."""

    kernel: str
    runs: int
    measurement: Measurement
    energy: Energy | None
    """Of one run."""


@dataclass(frozen=True, eq=False)
class Trial:
    """One array, with a point for each kernel. Its totals are None unless each of them ran."""

    number: int
    """From 1, in the order in which the arrays were tried."""
    design: Design
    points: Sequence[Point]

    @property
    def array(self) -> Array:
        return self.design.array

    @property
    def area(self) -> Area:
        return self.design.area

    @property
    def is_ok(self) -> bool:
        return all(point.measurement.status == "ok" for point in self.points)

    @property
    def cycles(self) -> int | None:
        total = sum((point.measurement.cycles or 0) * point.runs for point in self.points)
        return total if self.is_ok else None

    @property
    def energy(self) -> float | None:
        """In picojoules."""
        total = math.fsum(p.energy.total * p.runs for p in self.points if p.energy)
        return total if self.is_ok else None

    def cost(self, against: str) -> float:
        """One of `COSTS`, rounded so that no front depends on a float's last bits."""
        if against == "energy":
            return round(self.energy or 0, 3)
        return known_cost(self.design, against)

    def of_kernel(self, place: int) -> Trial:
        """As if that kernel were the only one, and ran once."""
        return Trial(self.number, self.design, [self.points[place]._replace(runs=1)])


def known_cost(design: Design, against: str) -> int:
    """A cost that needs no measurement: the tiles, or else the area."""
    if against == "tiles":
        return sum(len(fabric.tiles) for fabric in design.array.fabrics)
    return round(design.area.total)


class Bench:
    def __init__(
        self,
        workloads: Sequence[Workload],
        folder: Path | None,
        run: Run,
        table: EnergyTable,
        progress: Callable[[int], None],
    ) -> None:
        """`progress` is told how many points have been measured or recalled so far."""
        self.trials: list[Trial] = []
        self._workloads = [(each, each.digest()) for each in workloads]
        self._folder, self._run, self._table, self._progress = folder, run, table, progress
        self._known: dict[str, Measurement] = {}
        self._done = 0

    def measure(self, designs: Sequence[Design]) -> list[Trial]:
        """Adds a trial for each, in their order whichever worker finishes first."""
        plan = [
            [Job(Job.key_for(digest, d.text), each, d.text) for each, digest in self._workloads]
            for d in designs
        ]
        self._complete([job for jobs in plan for job in jobs])
        first = len(self.trials)
        for design, jobs in zip(designs, plan, strict=True):
            points = [
                self._point(job.workload.name, job.workload.runs, self._known[job.key], design)
                for job in jobs
            ]
            self.trials.append(Trial(len(self.trials) + 1, design, points))
        return self.trials[first:]

    def as_if(self, trial: Trial, design: Design) -> Trial:
        """What a trial would be on another array, if all kernels ran there just as they did."""
        return Trial(0, design, [self._point(*point[:3], design) for point in trial.points])

    def _complete(self, jobs: Sequence[Job]) -> None:
        uses = Counter(job.key for job in jobs)
        for key in uses.keys() - self._known.keys():
            if self._folder and (found := _recall(self._folder / POINTS / f"{key}.json")):
                self._known[key] = found
        if recalled := sum(count for key, count in uses.items() if key in self._known):
            self._advance(recalled)
        left = {job.key: job for job in jobs if job.key not in self._known}
        for job, measured in self._run([*left.values()]) if left else ():
            self._known[job.key] = measured
            if self._folder and measured.status != "crashed":
                text = json.dumps(measured._asdict()) + "\n"
                write_files(self._folder, {f"{POINTS}/{job.key}.json": text})
            self._advance(uses[job.key])

    def _advance(self, points: int) -> None:
        self._done += points
        self._progress(self._done)

    def _point(self, kernel: str, runs: int, found: Measurement, design: Design) -> Point:
        is_ok = found.status == "ok"
        energy = self._table.energy(Counts(**found.counts), design.array) if is_ok else None
        return Point(kernel, runs, found, energy)


def _recall(path: Path) -> Measurement | None:
    """A finished point. One whose file is damaged is measured again."""
    try:
        found = Measurement(**read_json(path))
        found = found._replace(units=[(tile, unit) for tile, unit in found.units])
        return found if _is_sound(found) else None
    except (NeuraError, TypeError, ValueError, KeyError, AttributeError):
        return None


def _is_sound(found: Measurement) -> bool:
    texts: list[Any] = [found.error, found.limit, *(unit for _, unit in found.units)]
    numbers: list[Any] = [found.ii or 0, *found.links, *(tile for tile, _ in found.units)]
    if found.status == "ok":
        counts = vars(Counts(**found.counts)).copy()
        numbers += [*counts.pop("firings").values(), *counts.pop("bank_accesses"), *counts.values()]
        if not all(map(parse_opcode, found.counts["firings"])):
            return False
        numbers += [found.cycles, *(found.parts[part] for part in PARTS)]
    elif found.status not in ("failed", "wrong") or found.cycles is not None:
        return False
    return all(type(n) is int and n >= 0 for n in numbers) and all(type(t) is str for t in texts)
