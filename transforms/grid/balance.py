"""Decides how many CGRAs each task gets, by a greedy search over the schedule's makespan."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from ...analysis.access_summary import summarize
from ...analysis.ranges import TaskRanges
from ...dialects.taskflow import TaskOp
from ...support.errors import NeuraError
from ...target.grid import LARGER_FOOTPRINTS, ONE_CGRA, Footprint, Grid
from ..tasks.identity import Body
from .divide import Part, divisions, on_trial
from .estimate import Estimator, TaskCost
from .schedule import Job, Place, costs_by_place, schedule

_HANDING_OVER = 1
"""The host's ops for a task, apart from one for each index that tells a part where to start."""
_MOST_PARTS = 16
_MOST_JOBS = 256
"""Tasks are divided no further once there are this many, since each adds to compile time."""
_EFFORT = 6000
"""How many jobs may be placed in all while choices are tried."""
_ROUNDS = 2
"""How often the search may pick divisions by a guess, and have their parts costed."""
_WORTH_IT = 0.97
"""A choice that takes more CGRAs must bring the makespan down to this share."""
_WORTH_JOINING = 0.85
"""Each CGRA that joins an array must bring the task's cycles down to this share."""
_BOTTLENECK = 0.25
"""Only a task that takes this share of the makespan is costed on larger arrays, which is slow."""


class Choice(NamedTuple):
    footprint: Footprint
    parts: list[Part]
    """Empty if the task stays whole."""
    jobs: list[Job]
    is_guess: bool = False
    """Whether its cycles are shares of the whole task's, and not those of its parts."""


class TaskChoices:
    """The choices for one open task."""

    def __init__(self, task: TaskOp, grid: Grid, estimator: Estimator) -> None:
        self.task, self._grid, self._estimator = task, grid, estimator
        self._body, self._summaries = Body(task), summarize([task], TaskRanges())
        self._divided: dict[int, list[Choice]] = {}
        footprint, self._costs = self._smallest_fit()
        self.whole = self._undivided(footprint, self._costs)
        self.cost = min(self._costs.values())
        self._start_up = float(min(self.cost.cycles, self.cost.start_up))
        """What even the smallest part takes: it loads, fills and drains a kernel."""
        self.may_guess = True

    def _fits(
        self, footprints: Sequence[Footprint]
    ) -> Iterator[tuple[Footprint, dict[Place, TaskCost]]]:
        for footprint in footprints:
            try:
                yield footprint, costs_by_place(self._body, footprint, self._grid, self._estimator)
            except NeuraError:
                continue

    def _smallest_fit(self) -> tuple[Footprint, dict[Place, TaskCost]]:
        found = next(self._fits([ONE_CGRA, *LARGER_FOOTPRINTS]), None)
        return found or (
            ONE_CGRA,
            costs_by_place(self._body, ONE_CGRA, self._grid, self._estimator),
        )

    def _undivided(self, footprint: Footprint, costs: dict[Place, TaskCost]) -> Choice:
        cycles = {place: cost.cycles for place, cost in costs.items()}
        return Choice(footprint, [], [Job(self.task, self._summaries, cycles, _HANDING_OVER)])

    def _guess(self, cycles: float, share: float) -> float:
        return self._start_up + max(0, cycles - self._start_up) * share

    def is_long(self, count: int) -> bool:
        """Whether each of `count` equal parts would still take well over its start-up."""
        return self._guess(self.cost.cycles, 1 / count) >= 1.5 * self._start_up

    def divided(self, count: int) -> list[Choice]:
        """The ways to run it as `count` tasks."""
        if count not in self._divided:
            found = divisions(self.task, count) if self.may_guess and self.is_long(count) else ()
            self._divided[count] = list(map(self._guessed, found))
        return [choice for choice in self._divided[count] if self.may_guess or not choice.is_guess]

    def _guessed(self, parts: list[Part]) -> Choice:
        def cycles(part: Part) -> dict[Place, float]:
            return {p: self._guess(cost.cycles, part.share) for p, cost in self._costs.items()}

        jobs = [self._job(part, cycles(part)) for part in parts]
        return Choice(self.whole.footprint, parts, jobs, is_guess=True)

    def _job(self, part: Part, cycles: dict[Place, float]) -> Job:
        return Job(self.task, part.summaries, cycles, _HANDING_OVER + len(part.indices))

    def measure(self, guess: Choice) -> None:
        """Replaces a guess by the parts' own costs, and corrects the other guesses by them."""
        cycles: dict[float, dict[Place, float]] = {}
        for part in {part.share: part for part in guess.parts}.values():
            with on_trial(self.task, part) as task, suppress(NeuraError):
                costs = costs_by_place(Body(task), guess.footprint, self._grid, self._estimator)
                cycles[part.share] = {place: cost.cycles for place, cost in costs.items()}
        ways = self._divided[len(guess.parts)]
        ways[:] = [way for way in ways if way.parts is not guess.parts]
        if all(part.share in cycles for part in guess.parts):
            jobs = [self._job(part, cycles[part.share]) for part in guess.parts]
            ways.insert(0, Choice(guess.footprint, guess.parts, jobs))
            share = max(cycles)
            implied = (min(cycles[share].values()) - self.cost.cycles * share) / (1 - share)
            self._start_up = max(self._start_up, implied)
        for ways in self._divided.values():
            ways[:] = [self._guessed(way.parts) if way.is_guess else way for way in ways]

    def up_to(self, counts: Sequence[int]) -> Choice:
        """The first way to divide it into the largest of these numbers of parts that it allows."""
        return next((self.divided(n)[0] for n in reversed(counts) if self.divided(n)), self.whole)

    def larger(self) -> Iterator[Choice]:
        """The task on the most compact larger array of each size, for as long as that is faster."""
        size, best = len(self.whole.footprint), self.cost.cycles
        for footprint in LARGER_FOOTPRINTS:
            for _, costs in self._fits([footprint] if len(footprint) > size else []):
                size, cycles = len(footprint), min(costs.values()).cycles
                if cycles > _WORTH_JOINING * best:
                    return
                yield self._undivided(footprint, costs)
                best = cycles


def _part_counts(cgras: int) -> list[int]:
    most = min(cgras, _MOST_PARTS)
    return sorted({n for n in (2, 3, 4, 6, 8, 12, most) if 1 < n <= most})


class _Search:
    def __init__(self, tasks: Sequence[TaskChoices], grid: Grid) -> None:
        self.grid, self.effort = grid, 0
        self.most_jobs = max(_MOST_JOBS, len(tasks))
        self.choices = {task: task.whole for task in tasks}
        self.makespan = schedule([task.whole.jobs[0] for task in tasks], grid).makespan

    def attempt(self, changes: dict[TaskChoices, Choice]) -> None:
        """Keeps the changes if the schedule is the better for them."""
        if all(self.choices[task] is choice for task, choice in changes.items()):
            return
        choices = self.choices | changes
        jobs = [job for choice in choices.values() for job in choice.jobs]
        if len(jobs) > self.most_jobs or self.effort > _EFFORT:
            return
        self.effort += len(jobs)
        makespan = schedule(jobs, self.grid).makespan
        takes_more = _cgras(choices) > _cgras(self.choices)
        takes_fewer = _cgras(choices) < _cgras(self.choices)
        bar = self.makespan * (_WORTH_IT if takes_more else 1)
        if makespan < bar or (takes_fewer and makespan <= bar):
            self.choices, self.makespan = choices, makespan


def _cgras(choices: dict[TaskChoices, Choice]) -> int:
    return sum(len(choice.jobs) * len(choice.footprint) for choice in choices.values())


def _choose(candidates: Sequence[TaskChoices], grid: Grid) -> dict[TaskChoices, Choice]:
    """Tries each number of parts on all tasks at once, and then on each alone, longest first."""
    search, counts = _Search(candidates, grid), _part_counts(len(grid.numbers))
    longest = sorted(candidates, key=lambda task: -task.cost.cycles)
    for k, count in enumerate(counts):
        if len(candidates) * count <= 2 * search.most_jobs:
            search.attempt({task: task.up_to(counts[: k + 1]) for task in candidates})
    for task in longest if counts else ():
        if search.effort > _EFFORT:
            break
        for choice in (task.whole, *(c for n in counts for c in task.divided(n))):
            search.attempt({task: choice})
        is_bottleneck = task.cost.cycles >= _BOTTLENECK * search.makespan
        if is_bottleneck and task.is_long(2) and not search.choices[task].parts:
            for choice in task.larger():
                search.attempt({task: choice})
    return search.choices


def balance(tasks: Sequence[TaskOp], grid: Grid, estimator: Estimator) -> dict[TaskOp, Choice]:
    """The choices, all costed in full, that give the shortest schedule found."""
    candidates = [TaskChoices(op, grid, estimator) for op in tasks]
    for round in range(_ROUNDS + 1):
        for task in candidates:
            task.may_guess = round < _ROUNDS
        choices = _choose(candidates, grid)
        if not (guesses := {task: choice for task, choice in choices.items() if choice.is_guess}):
            break
        for task, guess in guesses.items():
            task.measure(guess)
    return {each.task: choice for each, choice in choices.items()}
