"""--tune-loops"""

from __future__ import annotations

import sys
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from xdsl.context import Context
from xdsl.dialects import affine
from xdsl.dialects.builtin import ModuleOp, UnitAttr
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from ...analysis.cost import TRIPS, expected_cycles
from ...analysis.loops import contains_loop, is_loop, loop_depth, outermost_loops
from ...dialects.context import array_of
from ...dialects.taskflow import TaskOp, tasks_in
from ...dialects.taskflow.allocation import array_for
from ...mapping.graph import DoesNotFit
from ...support.errors import NeuraError
from ...target.array import Array
from ..editing import erase
from ..hyperblocks.marks import ON_HOST, RECIPE, TOO_BIG, explain_host
from ..loops.block import may_block
from ..loops.distribute import separate_inner_loops
from ..loops.nest_pass import FORM, SETTLED, NestPass
from ..loops.nests import chain_of
from ..loops.trips import guess_trips
from ..manager import shared
from ..pipelines.compile import passes_of
from ..pipelines.options import Searched, TrialOptions
from ..pipelines.stages import ALTERNATIVES
from ..tasks.identity import Body
from ..tasks.stages import is_sealed
from .recipe import Recipe, Transformer, is_branching
from .remarks import census_of, note_forms, note_host_loops, note_iterations
from .search import NestSearch
from .trial import LaterPasses
from .variant import adopt, copy_in_task

_DEEPEST_SEPARATED = 3
"""Trying both ways to take a nest apart doubles the work with each level of loops."""
_SPLIT_PENALTY = 2
"""About how much slower a loop gets if --split-to-fit has to cut it."""


class Plan(NamedTuple):
    """How a nest is to run: by a recipe, as a copy whose own nests have plans, or untouched."""

    nest: Operation
    cycles: float
    recipe: Recipe | None = None
    copy: TaskOp | None = None
    parts: Sequence[Plan] = ()


def is_tuned(nest: Operation) -> bool:
    return any(RECIPE in op.attributes for op in nest.walk())


class Tuner:
    """Tunes loops for one array."""

    def __init__(self, ctx: Context, array: Array, options: TrialOptions) -> None:
        self.later = LaterPasses(ctx, array, options)
        self.transformer = Transformer(self.later.ctx, options)
        self.log: list[str] = []
        self._alternatives = passes_of(ALTERNATIVES, options)
        self._applied: list[NestPass] = []
        """The alternatives that have led to the nest that is being planned."""
        self._tuned: dict[Hashable, TaskOp] = shared(_tuned_tasks, array, options)

    def tune_task(self, task: TaskOp) -> None:
        """Tunes each nest of a task. Tasks that are equal get the same loops, at no more cost."""
        body = Body(task)
        if body.key not in self._tuned:
            self.tune_copy(copy := body.copy(), body.key)
            erase(copy)
        body.replace_with(self._tuned[body.key])

    def tune_copy(self, copy: TaskOp, key: Hashable) -> None:
        """Tunes the `copy` of a task's body in place, and keeps the result under the body's key."""
        if not is_tuned(copy):
            self.transformer.clean_up(copy)
            before = census_of(copy)
            for nest in outermost_loops(copy):
                guess_trips(nest)
                self.tune(nest)
            note_iterations(copy, before)
            note_host_loops(copy)
            note_forms(copy)
        self._tuned[key] = copy.clone()

    def tune(self, nest: Operation) -> None:
        self._carry_out(self._plan(nest))

    def _carry_out(self, plan: Plan) -> None:
        for part in plan.parts:
            self._carry_out(part)
        if plan.copy is not None:
            adopt(plan.copy, plan.nest)
        elif plan.recipe is not None:
            copy = copy_in_task(plan.nest)
            if self.transformer.apply(copy, plan.recipe):
                adopt(copy, plan.nest)
            else:  # it applied to the slice only, so --split-to-fit judges the nest as it is
                erase(copy)

    def _plan(self, nest: Operation, may_separate: bool = True) -> Plan:
        """The best of the nest as it is and of its other forms."""
        if SETTLED in nest.attributes:
            return self._plan_as_it_is(nest, may_separate=False)
        steps = [s for s in self._alternatives if isinstance(s, NestPass)]
        steps = [s for s in steps if self._applied.count(s) < s.most_uses]
        for step in (step for step in steps if step.only_enables):
            if step.may_apply(self.later.ctx, nest) and (plan := self._rewritten(nest, step)):
                return plan
        plans = [self._plan_as_it_is(nest, may_separate)]
        for step in (step for step in steps if not step.only_enables):
            if step.may_apply(self.later.ctx, nest):
                plans += filter(None, [self._rewritten(nest, step)])
        return _cheapest(plans)

    def _rewritten(self, nest: Operation, step: NestPass) -> Plan | None:
        (loop,) = outermost_loops(copy := copy_in_task(nest))
        if not step.rewrite(self.later.ctx, loop):
            erase(copy)
            return None
        self.transformer.clean_up(copy)
        self._applied.append(step)
        try:
            for part in (part for part in outermost_loops(copy) if TRIPS not in part.attributes):
                guess_trips(part)
            return self._of_parts(nest, copy, [self._plan(part) for part in outermost_loops(copy)])
        except NeuraError:  # the array lacks something that only this form needs
            erase(copy)
            return None
        finally:
            self._applied.pop()

    def _plan_as_it_is(self, nest: Operation, may_separate: bool) -> Plan:
        if ON_HOST in nest.attributes:
            return self._on_host(nest)
        is_settled = SETTLED in nest.attributes and not self.later.options.unroll
        if is_settled and is_branching(nest):
            return self._on_host(nest)
        search = NestSearch(nest, self.later, self.transformer)
        if is_settled:
            search.trial(Recipe())
        else:
            search.explore()
        rival = self._best_in_parts(nest, may_separate) if is_branching(nest) else None
        best = search.best(rival.cycles if rival else None)
        self.log += search.report(best)
        if best is not None:
            if rival and rival.copy:
                erase(rival.copy)
            return Plan(nest, search.cycles(best), best)
        if rival:
            return rival
        if self.later.options.unroll and search.fits_as_written():
            raise search.errors[-1]  # splitting the loop would undo the factor that was asked for
        # A form that is only an option is dropped if it does not fit, since a split may fail.
        is_optional = FORM in nest.attributes and any(not s.only_enables for s in self._applied)
        if is_optional or not any(isinstance(error, DoesNotFit) for error in search.errors):
            raise search.errors[0]
        if contains_loop(nest):
            return self._on_host(nest, TOO_BIG)
        return Plan(nest, _SPLIT_PENALTY * search.cycles(Recipe()))

    def _best_in_parts(self, nest: Operation, may_separate: bool) -> Plan:
        """For a nest that is not one chain of loops, the best way to tune its parts one by one."""
        may_separate &= Searched.DISTRIBUTE not in self.later.options.skip
        may_separate &= loop_depth(nest) <= _DEEPEST_SEPARATED
        if not may_separate or (separated := self._separated(nest)) is None:
            return self._on_host(nest)
        # A product that is blocked whole has all the factors that it would have under the host.
        chains = [chain_of(part.nest) for part in separated.parts]
        if max(map(len, chains)) > 2 and all(map(may_block, chains)):
            return separated
        return _cheapest([self._on_host(nest), separated])

    def _on_host(self, nest: Operation, reason: str = "") -> Plan:
        """The host runs the outer loop, and each nest in it is tuned on its own."""
        (outer,) = outermost_loops(copy := copy_in_task(nest))
        outer.attributes[ON_HOST] = UnitAttr()
        if reason:
            explain_host(outer, reason)
        return self._of_parts(nest, copy, [self._plan(inner) for inner in outermost_loops(outer)])

    def _separated(self, nest: Operation) -> Plan | None:
        """Each inner loop gets its own copy of the outer one, where the dependences allow."""
        copy = copy_in_task(nest)
        for _ in range(sum(map(is_loop, nest.walk()))):
            parts = (part for part in outermost_loops(copy) if isinstance(part, affine.ForOp))
            if not any(map(separate_inner_loops, parts)):
                break
        if len(outermost_loops(copy)) < 2:
            erase(copy)
            return None
        self.transformer.clean_up(copy)
        plans = [self._plan(part, may_separate=False) for part in outermost_loops(copy)]
        return self._of_parts(nest, copy, plans)

    def _of_parts(self, nest: Operation, copy: TaskOp, parts: Sequence[Plan]) -> Plan:
        known = {part.nest: part.cycles for part in parts} | {p.copy: 0 for p in parts if p.copy}
        return Plan(
            nest,
            expected_cycles(copy, self.later.array.timing_rule, known=known),
            copy=copy,
            parts=parts,
        )


def _tuned_tasks(array: Array, options: TrialOptions) -> dict[Hashable, TaskOp]:
    return {}


def _cheapest(plans: Sequence[Plan]) -> Plan:
    """Drops the copies of the others."""
    best, *others = sorted(plans, key=lambda plan: plan.cycles)
    for copy in filter(None, (other.copy for other in others)):
        erase(copy)
    return best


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
        tuners: dict[Array, Tuner] = {}
        for task in tasks_in(op):
            if (array := array_for(task, array_of(ctx))) not in tuners:
                tuners[array] = Tuner(ctx, array, self.trial_options)
            if not is_sealed(task):
                tuners[array].tune_task(task)
        for line in (line for tuner in tuners.values() for line in tuner.log if self.statistics):
            print(line, file=sys.stderr)
