"""List scheduling by earliest finish time, as in HEFT, but with the tasks in program order."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import NamedTuple, TypeAlias

from ...analysis.access_summary import AccessSummary
from ...dialects.location import error_at
from ...dialects.taskflow import TaskOp
from ...dialects.taskflow.order import host_waits_after, producers_of
from ...support.errors import NeuraError
from ...target.fabric import Point
from ...target.grid import Footprint, Grid, footprint_name
from ..tasks.edges import task_graph
from ..tasks.identity import Body
from .estimate import Estimator, TaskCost
from .residency import Data, DataResidency, Holders, data_of

Place: TypeAlias = tuple[Point, ...]


def costs_by_place(
    body: Body, footprint: Footprint, grid: Grid, estimator: Estimator
) -> dict[Place, TaskCost]:
    """The task's cost on each set of CGRAs of this shape that can run it. There is at least one."""
    places = grid.placements(footprint)
    if not places:
        shape = grid.array.grid
        raise error_at(
            body.task,
            f"the task '{body.task.task_name.data}' needs CGRAs in the shape "
            f"{footprint_name(footprint)}, which the {shape.rows} x {shape.columns} grid lacks",
        )
    arrays = {place: grid.joined(place) for place in places}
    found = {id(array): array for array in arrays.values()}
    costs = {number: estimator.cost(body, array) for number, array in found.items()}
    able = {p: c for p, array in arrays.items() if isinstance(c := costs[id(array)], TaskCost)}
    if not able:
        raise next(cost for cost in costs.values() if isinstance(cost, NeuraError))
    return able


@dataclass(eq=False)
class Job:
    """A task, or a part that it could be divided into."""

    task: TaskOp
    summaries: list[AccessSummary]
    cycles: Mapping[Place, float]
    """Its time on each place that it may take."""
    host_ops: int
    """How many the host runs between the job before and this one."""

    @cached_property
    def data(self) -> dict[AccessSummary, Data]:
        return {summary: data for summary in self.summaries if (data := data_of(summary))}


class Slot(NamedTuple):
    cgras: Place
    start: float
    end: float
    sources: dict[AccessSummary, Point]
    """For each of the job's reads, the SRAM that has most of it."""


@dataclass
class Schedule:
    slots: dict[Job, Slot] = field(default_factory=dict)
    makespan: float = 0


def by_dependences(jobs: Sequence[Job]) -> list[list[Job]]:
    """What each job would wait for, once the open tasks were divided and closed."""
    nodes = task_graph([(job.task, job.summaries) for job in jobs])
    return [[jobs[each.number] for each in node.producers] for node in nodes]


def by_edges(jobs: Sequence[Job]) -> list[list[Job]]:
    """What each job waits for, where each is a whole closed task."""
    own = {job.task: job for job in jobs}
    return [[own[task] for task in producers_of(job.task) if task in own] for job in jobs]


def schedule(
    jobs: Sequence[Job],
    grid: Grid,
    order: Callable[[Sequence[Job]], list[list[Job]]] = by_dependences,
) -> Schedule:
    scheduler = _Scheduler(grid)
    for phase in phases_of(jobs):
        scheduler.run(phase, order(phase))
    return scheduler.schedule


def phases_of(jobs: Sequence[Job]) -> list[list[Job]]:
    """The runs of jobs that the host starts without waiting in between."""
    phases: list[list[Job]] = [[]]
    for task, parts in groupby(jobs, lambda job: job.task):
        phases[-1] += parts
        if host_waits_after(task, lambda _: True):
            phases.append([])
    return phases[:-1] if not phases[-1] else phases


class _Scheduler:
    def __init__(self, grid: Grid) -> None:
        self.grid, self.schedule, self.residency = grid, Schedule(), DataResidency()
        self.free = dict.fromkeys(grid.numbers, 0.0)
        self.latest = next(iter(grid.numbers))

    def run(self, jobs: Sequence[Job], producers: Sequence[Iterable[Job]]) -> None:
        host, slots = self.schedule.makespan, self.schedule.slots
        for job, earlier in zip(jobs, producers, strict=True):
            host += self.grid.array.timing_rule.host(job.host_ops)
            slots[job] = slot = self._place(job, max([host, *(slots[e].end for e in earlier)]))
            self.schedule.makespan = max(self.schedule.makespan, slot.end)

    def _nearest(self, holders: Holders, place: Place) -> Point:
        return self.grid.nearest(holders, place) if holders else place[0]

    def _fetch(self, held: dict[Holders, int], place: Place) -> int:
        sizes: dict[Point, int] = {}
        for holders, size in held.items():
            nearest = self._nearest(holders, place)
            sizes[nearest] = sizes.get(nearest, 0) + size
        return self.grid.fetch_cycles(sizes, place)

    def _place(self, job: Job, ready: float) -> Slot:
        sources = {t: self.residency.sources(d) for t, d in job.data.items() if not t.writes}
        held = Counter[Holders]()
        for each in sources.values():
            held.update(each)

        def rank(place: Place) -> tuple[float, int, int, float]:
            start = max(ready, *(self.free[cgra] for cgra in place))
            fetch = self._fetch(held, place)
            # Tasks that follow each other in the program tend to feed the same one.
            return (
                start + fetch + job.cycles[place],
                fetch,
                self.grid.hops(self.latest, place[0]),
                start,
            )

        (end, _, _, start), place = min((rank(place), place) for place in job.cycles)
        holders = {t: self._nearest(next(iter(each)), place) for t, each in sources.items()}
        for summary, data in sorted(job.data.items(), key=lambda item: item[0].writes):
            self.residency.note(data, place[0], holders.get(summary))
        self.free |= dict.fromkeys(place, end)
        self.latest = place[0]
        return Slot(place, start, end, holders)
