"""What each CGRA was doing in each cycle of a run, in bounded memory however long the run is."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import NamedTuple, TypeAlias

from ..dialects.neura import LaunchOp
from ..dialects.taskflow import TaskOp

HOST = -1
"""On a grid, the lane of the host that hands out the tasks. The other lanes are CGRAs."""

_MAX_MARKS, _MAX_COLUMNS, _MAX_RUNS = 600, 400, 600

Activity: TypeAlias = tuple[str, LaunchOp | None]
"""One of the profile's parts, and the launch that it serves."""


class Column(NamedTuple):
    """A stretch of time, and the cycles that each activity took in it."""

    start: int
    end: int
    cycles: Counter[Activity]


class TaskRun(NamedTuple):
    """From the first start to the last end of a task's `runs`."""

    task: TaskOp
    cgras: tuple[int, ...]
    start: int
    end: int
    runs: int = 1


class Lane:
    """Keeps each activity apart while they are few, and then only their sums in equal columns."""

    def __init__(self) -> None:
        self.width = 0
        """The cycles in a column, or 0 while each activity has its own."""
        self._marks: list[tuple[Activity, int, int]] = []
        self._sums = defaultdict[int, Counter[Activity]](Counter)
        self._end = 0

    def add(self, activity: Activity, start: int, end: int) -> None:
        self._end = max(self._end, end)
        if self.width:
            self._add_to_columns(activity, start, end)
            return
        self._marks.append((activity, start, end))
        if len(self._marks) > _MAX_MARKS:
            self.width = 1
            for mark in self._marks:
                self._add_to_columns(*mark)

    def _add_to_columns(self, activity: Activity, start: int, end: int) -> None:
        while self._end > self.width * _MAX_COLUMNS:
            narrow, self._sums = self._sums, defaultdict(Counter)
            self.width *= 2
            for number, cycles in narrow.items():
                self._sums[number // 2].update(cycles)
        while start < end:
            number = start // self.width
            stop = min(end, (number + 1) * self.width)
            self._sums[number][activity] += stop - start
            start = stop

    @property
    def columns(self) -> list[Column]:
        if not (width := self.width):
            return [Column(a, b, Counter({activity: b - a})) for activity, a, b in self._marks]
        sums = sorted(self._sums.items())
        return [Column(k * width, min((k + 1) * width, self._end), cycles) for k, cycles in sums]


class Timeline:
    """Set one as a `Simulation`'s `timeline` before it runs. The run then records into it."""

    def __init__(self, lane: int = 0) -> None:
        self.lanes = defaultdict[int, Lane](Lane)
        self.tasks: list[TaskRun] = []
        """Only a grid has these."""
        self._lane, self._now, self._most_runs = lane, 0, _MAX_RUNS

    def advance(self, until: int, part: str, launch: LaunchOp | None = None) -> None:
        """Says how the cycles since the last call were spent."""
        if until > self._now:
            self.lanes[self._lane].add((part, launch), self._now, until)
            self._now = until

    def move(self, lane: int, cycle: int) -> None:
        """Goes on in another lane, at an earlier or a later cycle."""
        self._lane, self._now = lane, cycle

    def add_task(self, run: TaskRun) -> None:
        """Once a host loop has run its tasks too often to draw, each task's runs become one."""
        self.tasks.append(run)
        if len(self.tasks) > self._most_runs:
            merged: dict[TaskOp, TaskRun] = {}
            for each in self.tasks:
                first = merged.get(each.task, each._replace(runs=0))
                merged[each.task] = first._replace(end=each.end, runs=first.runs + each.runs)
            self.tasks = list(merged.values())
            self._most_runs = len(merged) + _MAX_RUNS
