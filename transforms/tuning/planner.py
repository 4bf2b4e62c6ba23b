"""Finds the best form of a nest, and the best recipe for each of its parts."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from enum import Enum, auto
from typing import NamedTuple

from xdsl.dialects import affine
from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Operation

from ...analysis.cost import TRIPS, expected_cycles
from ...analysis.loops import contains_loop, is_loop, loop_depth, outermost_loops
from ...dialects.taskflow import TaskOp
from ...mapping.graph import DoesNotFit
from ...support.errors import NeuraError
from ..editing import erase
from ..hyperblocks.marks import ON_HOST, TOO_BIG, explain_host
from ..loops.block import may_block
from ..loops.distribute import separate_inner_loops
from ..loops.nest_pass import FORM, SETTLED, NestPass
from ..loops.nests import chain_of
from ..loops.trips import guess_trips
from ..pipelines.compile import passes_of
from ..pipelines.options import Searched
from ..pipelines.stages import ALTERNATIVES
from .best_first import Pending, Steps, all_of, cheapest, finish
from .recipe import Recipe, Transformer, is_branching
from .search import Choice, NestSearch
from .trial import LaterPasses
from .variant import adopt, copy_in_task, key_of_nest, key_of_slice

_DEEPEST_SEPARATED = 3
"""Trying both ways to take a nest apart doubles the work with each level of loops."""
_SPLIT_PENALTY = 2
"""About how much slower a loop gets if --split-to-fit has to cut it."""


class Split(Enum):
    """The ways to take a nest apart."""

    ON_HOST = auto()
    """The host runs the outer loop, and each nest in it is tuned on its own."""
    TOO_BIG = auto()
    """Likewise, since nothing else fits."""
    SEPARATED = auto()
    """Each inner loop gets its own copy of the outer one."""


Form = Split | int
"""A number is the place of a pass among the alternatives."""


class Plan(NamedTuple):
    """How a nest is to run: by a recipe, in a form whose own nests have plans, or untouched.

    It holds no IR, so it serves any equal nest, and another process can send it.
    """

    cycles: float
    recipe: Recipe | None = None
    form: Form | None = None
    parts: tuple[Plan, ...] = ()


class _Formed(NamedTuple):
    """A copy of a nest in another form, and the nests that it has become."""

    form: Form
    copy: TaskOp
    parts: list[Operation]


class Planner:
    def __init__(self, later: LaterPasses, transformer: Transformer) -> None:
        self.later, self.transformer = later, transformer
        listed = passes_of(ALTERNATIVES, later.options)
        self._alternatives = [step for step in listed if isinstance(step, NestPass)]
        self._searches: dict[Hashable, tuple[NestSearch, Pending[Choice]]] = {}
        """Those for the nest that is being planned. Its forms have many parts in common."""

    def plan(self, nest: Operation) -> tuple[Plan, list[str]]:
        """The plan, and a line for each variant that was tried. The nest stays as it is."""
        try:
            plan = finish(self._in_any_form(nest, ()))
            assert plan is not None
            searches = dict.fromkeys(search for search, _ in self._searches.values())
            return plan, [line for search in searches for line in search.report()]
        finally:
            self._searches.clear()

    def carry_out(self, nest: Operation, plan: Plan) -> None:
        """A step that applied only to a copy is left out, and --split-to-fit judges the nest."""
        if plan.form is not None and (formed := self._formed(nest, plan.form)):
            # From the last, so that each part finds the code before it as it was planned with.
            for part, own in reversed(list(zip(formed.parts, plan.parts, strict=False))):
                self.carry_out(part, own)
            adopt(formed.copy, nest)
        elif plan.recipe is not None:
            if self.transformer.apply(copy := copy_in_task(nest), plan.recipe):
                adopt(copy, nest)
            else:
                erase(copy)

    def _formed(self, nest: Operation, form: Form) -> _Formed | None:
        (loop,) = outermost_loops(copy := copy_in_task(nest))
        if form in (Split.ON_HOST, Split.TOO_BIG):
            loop.attributes[ON_HOST] = UnitAttr()
            if form is Split.TOO_BIG:
                explain_host(loop, TOO_BIG)
            return _Formed(form, copy, outermost_loops(loop))
        step = self._alternatives[form] if isinstance(form, int) else None
        if not (step.rewrite(self.later.ctx, loop) if step else _separate(copy)):
            erase(copy)
            return None
        self.transformer.clean_up(copy)
        for part in (part for part in outermost_loops(copy) if TRIPS not in part.attributes):
            guess_trips(part)
        return _Formed(form, copy, outermost_loops(copy))

    @contextmanager
    def _on_trial(self, nest: Operation, form: Form) -> Iterator[_Formed | None]:
        formed = self._formed(nest, form)
        try:
            yield formed
        finally:
            if formed:
                erase(formed.copy)

    def _in_any_form(
        self, nest: Operation, applied: tuple[int, ...], may_separate: bool = True
    ) -> Steps[Plan]:
        """`applied` has the alternatives that have led to this nest."""
        if SETTLED in nest.attributes:
            return (yield from self._as_it_is(nest, applied, may_separate=False))
        unused = [
            (k, s) for k, s in enumerate(self._alternatives) if applied.count(k) < s.most_uses
        ]
        for k in (k for k, s in unused if s.only_enables and s.may_apply(self.later.ctx, nest)):
            if plan := (yield from self._rewritten(nest, applied, k)):
                return plan
        others = (k for k, s in unused if not s.only_enables and s.may_apply(self.later.ctx, nest))
        rivals = [self._rewritten(nest, applied, k) for k in others]
        return (yield from cheapest(self._as_it_is(nest, applied, may_separate), *rivals))

    def _rewritten(self, nest: Operation, applied: tuple[int, ...], step: int) -> Steps[Plan]:
        with self._on_trial(nest, step) as formed:
            try:
                return (yield from self._of_parts(formed, (*applied, step)))
            except NeuraError:  # the array lacks something that only this form needs
                return None

    def _as_it_is(
        self, nest: Operation, applied: tuple[int, ...], may_separate: bool
    ) -> Steps[Plan]:
        is_settled = SETTLED in nest.attributes and not self.later.options.unroll
        if ON_HOST in nest.attributes or (is_settled and is_branching(nest)):
            return (yield from self._on_host(nest, applied))
        search, pending = self._search_for(nest, is_settled)
        if is_branching(nest):
            in_parts = self._in_parts(nest, applied, may_separate)
            return (yield from cheapest(in_parts, _by_recipe(pending)))
        if plan := (yield from _by_recipe(pending)):
            return plan
        errors = search.variants.errors
        if self.later.options.unroll and search.fits_as_written():
            raise errors[-1]  # splitting the loop would undo the factor that was asked for
        # A form that is only an option is dropped if it does not fit, since a split may fail.
        is_optional = FORM in nest.attributes and not all(
            self._alternatives[k].only_enables for k in applied
        )
        if is_optional or not any(isinstance(error, DoesNotFit) for error in errors):
            raise errors[0]
        if contains_loop(nest):
            return (yield from self._on_host(nest, applied, Split.TOO_BIG))
        return Plan(_SPLIT_PENALTY * search.variants.cycles(Recipe()))

    def _search_for(self, nest: Operation, is_settled: bool) -> tuple[NestSearch, Pending[Choice]]:
        """One search serves a nest's twin on other buffers, and its copy in another form."""
        is_costly = len(chain_of(nest)) > 1 and not is_settled
        keys = [key_of_nest(nest), *([key_of_slice(nest)] if is_costly else [])]
        if not (found := next(filter(None, map(self._searches.get, keys)), None)):
            search = NestSearch(nest, self.later, self.transformer)
            found = search, Pending(search.steps(as_written=is_settled))
        self._searches |= dict.fromkeys(keys, found)
        return found

    def _in_parts(
        self, nest: Operation, applied: tuple[int, ...], may_separate: bool
    ) -> Steps[Plan]:
        """For a nest that is not one chain of loops, the best way to tune its parts one by one."""
        may_separate &= Searched.DISTRIBUTE not in self.later.options.skip
        on_host = self._on_host(nest, applied)
        if not may_separate or loop_depth(nest) > _DEEPEST_SEPARATED:
            return (yield from on_host)
        with self._on_trial(nest, Split.SEPARATED) as separated:
            apart = self._of_parts(separated, applied)
            # A product that is blocked whole has all the factors that it would have under the host.
            chains = [chain_of(part) for part in separated.parts] if separated else [[]]
            if max(map(len, chains)) > 2 and all(map(may_block, chains)):
                return (yield from apart)
            return (yield from cheapest(on_host, apart))

    def _on_host(
        self, nest: Operation, applied: tuple[int, ...], form: Split = Split.ON_HOST
    ) -> Steps[Plan]:
        with self._on_trial(nest, form) as formed:
            return (yield from self._of_parts(formed, applied))

    def _of_parts(self, formed: _Formed | None, applied: tuple[int, ...]) -> Steps[Plan]:
        if formed is None:
            return None
        form, copy, parts = formed

        def total(cycles: list[float]) -> float:
            # The parts' own forms stand beside them while they are on trial.
            known = {op: 0.0 for op in copy.body.walk() if isinstance(op, TaskOp)}
            own = dict(zip(parts, cycles, strict=True))
            return expected_cycles(copy, self.later.array.timing_rule, known=known | own)

        searches = [self._in_any_form(part, applied, form is not Split.SEPARATED) for part in parts]
        if (plans := (yield from all_of(searches, total))) is None:
            return None
        return Plan(total([plan.cycles for plan in plans]), form=form, parts=tuple(plans))


def _by_recipe(search: Pending[Choice]) -> Steps[Plan]:
    choice = yield from search.follow()
    return choice and Plan(choice.cycles, choice.recipe)


def _separate(copy: TaskOp) -> bool:
    """Distributes the one nest of a task over its inner loops, where the dependences allow."""
    for _ in range(sum(map(is_loop, copy.walk()))):
        parts = (part for part in outermost_loops(copy) if isinstance(part, affine.ForOp))
        if not any(map(separate_inner_loops, parts)):
            break
    return len(outermost_loops(copy)) > 1
