"""--tune-loops"""

from __future__ import annotations

import sys
import time
from collections.abc import Generator, Hashable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from xdsl.context import Context
from xdsl.dialects.builtin import LocationAttr, ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from ...analysis.loops import outermost_loops
from ...dialects.context import array_of
from ...dialects.taskflow import TaskOp, tasks_in
from ...dialects.taskflow.allocation import array_for
from ...mapping.graph import DoesNotFit, Graph
from ...mapping.mapper import Result
from ...mapping.search import QUIET_SECONDS
from ...support.cores import answers_of, usable_cores
from ...support.progress import status_line
from ...target.array import Array
from ..editing import erase
from ..hyperblocks.marks import RECIPE
from ..loops.nest_pass import SETTLED
from ..loops.trips import guess_trips
from ..manager import shared
from ..pipelines.options import TrialOptions
from ..tasks.identity import Body
from ..tasks.stages import is_sealed
from .planner import Plan, Planner
from .recipe import Transformer
from .remarks import census_of, note_forms, note_host_loops, note_iterations
from .trial import LaterPasses
from .variant import key_of_nest

_NESTS_A_WORKER = 4
"""Fewer do not repay its start, and the mappings that it cannot share with the others."""


class _Planned(NamedTuple):
    plan: Plan
    log: list[str]
    mappings: list[tuple[Graph, Result | DoesNotFit]]
    """What the mapper has learnt on the way."""


class _Tuned(NamedTuple):
    task: TaskOp
    locations: list[LocationAttr]
    """Of the ops that it had before."""


def is_tuned(nest: Operation) -> bool:
    return any(RECIPE in op.attributes for op in nest.walk())


class Tuner:
    """Tunes loops for one array."""

    def __init__(self, ctx: Context, array: Array, options: TrialOptions) -> None:
        self.later = LaterPasses(ctx, array, options)
        self.transformer = Transformer(self.later.ctx, options)
        self.log: list[str] = []
        self._planner = Planner(self.later, self.transformer)
        self._mappings = self.later.mapper.cache_for(array).known
        self._tuned: dict[Hashable, _Tuned] = shared(_tuned_tasks, array, options)
        self._plans: dict[Hashable, Plan] = shared(_plans_of_nests, array, options)

    def tune_tasks(self, tasks: Sequence[TaskOp]) -> None:
        """Tunes each nest of the tasks. Equal tasks get the same loops, at no more cost."""
        bodies, copies = [Body(task) for task in tasks], dict[Hashable, TaskOp]()
        for body in bodies:
            if body.key not in self._tuned and body.key not in copies:
                copies[body.key] = body.copy()
        self.tune_copies(copies)
        for copy in copies.values():
            erase(copy)
        for body in bodies:
            body.replace_with(*self._tuned[body.key])

    def tune_copies(self, copies: Mapping[Hashable, TaskOp]) -> None:
        """Tunes copies of tasks' bodies in place, and keeps each result under its body's key."""
        locations = {key: Body(copy).locations for key, copy in copies.items()}
        untuned = [copy for copy in copies.values() if not is_tuned(copy)]
        for copy in untuned:
            self.transformer.clean_up(copy)
        before = [census_of(copy) for copy in untuned]
        nests = [nest for copy in untuned for nest in outermost_loops(copy)]
        for nest in nests:
            guess_trips(nest)
        self.tune(nests)
        for copy, census in zip(untuned, before, strict=True):
            note_iterations(copy, census)
            note_host_loops(copy)
            note_forms(copy)
        self._tuned |= {key: _Tuned(copy.clone(), locations[key]) for key, copy in copies.items()}

    def tune(self, nests: Sequence[Operation]) -> None:
        keys, new = [key_of_nest(nest) for nest in nests], dict[Hashable, Operation]()
        for key, nest in zip(keys, nests, strict=True):
            if key not in self._plans:
                new.setdefault(key, nest)
        planned = self._plan_all(list(new.values()))
        for key, nest in new.items():
            self._plans[key] = planned[nest].plan
            self.log += planned[nest].log
        # From the last, so that each nest finds the code before it as it was planned with.
        for key, nest in reversed(list(zip(keys, nests, strict=True))):
            self._planner.carry_out(nest, self._plans[key])

    def _plan_all(self, nests: Sequence[Operation]) -> dict[Operation, _Planned]:
        planned: dict[Operation, _Planned] = {}
        start = time.monotonic()
        with status_line() as show, closing(self._as_they_come(nests, planned)) as answers:
            for nest, answer in answers:
                planned[nest] = answer
                self._mappings.update(answer.mappings)
                if time.monotonic() - start > QUIET_SECONDS:
                    show(f"tuned {len(planned)} of {len(nests)} distinct loop nests")
        return planned

    def _as_they_come(
        self, nests: Sequence[Operation], done: Mapping[Operation, object]
    ) -> Generator[tuple[Operation, _Planned], None, None]:
        """A plan depends on nothing but its nest, so the number of cores changes no result."""
        repaid = sum(SETTLED not in nest.attributes for nest in nests) // _NESTS_A_WORKER
        if repaid > 1 and (workers := min(repaid, usable_cores())) > 1:
            yield nests[0], self._plan(nests[0])  # the workers inherit what this one imports
            yield from answers_of(self._plan, nests[1:], workers)
        yield from ((nest, self._plan(nest)) for nest in nests if nest not in done)

    def _plan(self, nest: Operation) -> _Planned:
        known = len(self._mappings)
        plan, log = self._planner.plan(nest)
        return _Planned(plan, log, list(islice(self._mappings.items(), known, None)))


def _tuned_tasks(array: Array, options: TrialOptions) -> dict[Hashable, _Tuned]:
    return {}


def _plans_of_nests(array: Array, options: TrialOptions) -> dict[Hashable, Plan]:
    return {}


@dataclass(frozen=True)
class TuneLoops(TrialOptions, ModulePass):
    """Gives each nest in a task the loop transforms that make it fastest on the array.

    This is iterative compilation, guided by a cost model. A variant is costed by running the later
    passes of `neura compile` on a copy, and the few best are mapped. The innermost loops get the
    attribute `neura.recipe`, and a task that has one is left alone.

        for %i { for %j { A(%i, %j) } }
          ->  for %i step 2 { for %j step 4 { A x 8 } {neura.recipe = "jammed by 2, ..."} }
    """

    name = "tune-loops"

    statistics: bool = False
    """Print each variant that was tried on stderr, with its expected cycles."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        tasks: dict[Array, list[TaskOp]] = {}
        for task in (task for task in tasks_in(op) if not is_sealed(task)):
            tasks.setdefault(array_for(task, array_of(ctx)), []).append(task)
        for array, own in tasks.items():
            (tuner := Tuner(ctx, array, self.trial_options)).tune_tasks(own)
            for line in tuner.log if self.statistics else ():
                print(line, file=sys.stderr)
