"""The round of a flattened nest whose inner loop is counted."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import cached_property

from xdsl.dialects import affine, arith
from xdsl.ir import Block, Operation, SSAValue

from ...analysis.access import Access, accesses_in
from ...analysis.dependence_problem import satisfiable
from ...analysis.domain import Domains
from ...analysis.integers import MOST_TRIPS
from ...analysis.linear import Linear, values_in
from ..editing import constant_before, free_values, insert_before
from ..stock.affine_maps import IndexForms, may_wrap, value_of
from ..stock.lower_affine import loop_bounds
from .flat_round import Round
from .mask import emit_masked_trips
from .nests import index_of
from .unguard import Guard
from .updates import select


def plain_trips(loop: affine.ForOp) -> Linear | None:
    """The upper bound less the lower, if no sum of that form's terms and a count can wrap."""
    lowers, uppers = (forms := IndexForms()).bounds(loop)
    if len(lowers) != 1 or len(uppers) != 1 or may_wrap(trips := uppers[0] - lowers[0]):
        return None
    terms = [Linear(trips.constant), *(Linear.of(a) * n for a, n in trips.terms.items())]
    is_small = len(terms) <= 16 and all(forms.cannot_wrap(term, 58) for term in terms)
    return trips if is_small else None


def is_redundant(guard: Guard, trips: Linear, place: Block) -> bool:
    """Whether a loop with these `plain_trips` has none where a guard in `place` fails."""
    domains, form = Domains(), Linear(trips.constant)
    for atom, factor in trips.terms.items():
        # Only a bare value is what its form says there too: arithmetic under the guard may wrap.
        own = domains.evolution.form(atom) if isinstance(atom, SSAValue) else Linear()
        if own.constant or list(own.terms.values()) != [1]:
            return False
        form += own * factor
    facts = [*domains.facts(place), *domains.of_condition(guard.test, not guard.outcome), form - 1]
    return not satisfiable([*facts, *domains.about(facts)])


def trips_before(loop: affine.ForOp, is_plain: bool, tests: Sequence[SSAValue]) -> SSAValue:
    """How many trips a loop has if it runs only under `tests`. Less than 0 stands for none."""
    lower, upper = loop_bounds(loop)
    upper = upper if is_plain else insert_before(loop, arith.MaxSIOp(lower, upper))
    trips = insert_before(loop, arith.SubiOp(upper, lower))
    if not is_plain:  # hides the terms, whose partial sums might wrap
        trips = insert_before(loop, arith.MaxSIOp(trips, constant_before(loop, 0)))
    for test in tests:
        trips = select(test, trips, constant_before(loop, 0), loop)
    return trips


def _shares_a_written_buffer(nest: Operation, inner: affine.ForOp) -> bool:
    """Whether subscripts may tell a store from another access. Those that are loaded cannot."""

    def is_direct(access: Access) -> bool:
        address = access.op.operands[int(access.writes) :]
        return not any(map(accesses_in, needed_by(address, inner.body.block)))

    accesses = list(filter(is_direct, accesses_in(nest)))
    return any(a.writes and a is not b and a.base is b.base for a in accesses for b in accesses)


class CountedRound(Round):
    """Runs `factor` trips of the inner loop, each under a mask."""

    inner: affine.ForOp

    def __init__(
        self,
        outer: affine.ForOp,
        inner: affine.ForOp,
        lower: SSAValue,
        steady: Collection[Operation],
        factor: int,
    ) -> None:
        super().__init__(outer, inner, lower, steady)
        self.factor = factor
        self.reach = self.carry(constant_before(outer, factor))
        """How many trips of the inner loop lie behind at the end of this round, at most."""

    @cached_property
    def is_first(self) -> SSAValue:
        return self._compare(Linear.of(self.reach), "eq", Linear(self.factor))

    def build(self, trips: SSAValue, start: SSAValue, always_runs: bool) -> None:
        """The inner loop has so many `trips`, and its index starts at `start`."""
        factor, done = self.factor, Linear.of(self.reach) - self.factor
        if _shares_a_written_buffer(self.outer, self.inner):
            # Neither is a loop's index any more, so ops that change nothing tell their ranges.
            lower = IndexForms().form(self.inits[0])
            index = value_of(lower + self._bounded(Linear.of(self.own[0]) - lower), self.end)
            last = value_of(Linear.of(loop_bounds(self.outer)[1]) - 1, self.outer)
            self.known[index_of(self.outer)] = self.emit(arith.MinSIOp(index, last))
            done = self._bounded(done)
        self.emit_leading()
        trips, start = self.copies([trips, start])
        left = (form := IndexForms().form(trips)) - done
        offset = left.constant if abs(left.constant) < MOST_TRIPS else 0  # saves an addition
        masks: list[SSAValue | None] = [None] * always_runs
        masks += [
            self._compare(left - offset, "sgt", Linear(k - offset))
            for k in range(len(masks), factor)
        ]
        carried = [self.carry_inner(init) for init in self.inner.inits]
        index, loop = (
            value_of(done + Linear.of(start), self.end),
            self.inner.clone(dict(self.known)),
        )
        values = emit_masked_trips(loop, index, [now for _, now in carried], masks, self.end)
        loop.drop_all_references()
        self.following |= zip((state for state, _ in carried), values, strict=True)
        self.known |= zip(self.inner.results, values, strict=True)

        is_last = self._is_last(form)
        again, further = (value_of(Linear.of(self.reach) * n + factor, self.end) for n in (0, 1))
        self.following[self.reach] = select(is_last, again, further, self.end)
        self.emit_trailing(is_last, Block(), self.own[1:])

    def _compare(self, left: Linear, kind: str, right: Linear) -> SSAValue:
        return self.emit(arith.CmpiOp(value_of(left, self.end), value_of(right, self.end), kind))

    def _bounded(self, count: Linear) -> Linear:
        bits = constant_before(self.end, MOST_TRIPS - 1)
        return Linear.of(self.emit(arith.AndIOp(value_of(count, self.end), bits)))

    def _is_last(self, trips: Linear) -> SSAValue:
        """`reach >= trips`, arranged so that a bound that is loaded meets only the comparison.

        The next round's indices wait for this test, so its depth sets the II.
        """
        loaded = {atom: n for atom, n in trips.terms.items() if self._is_loaded(Linear.of(atom))}
        late = Linear(0, loaded) if loaded else trips
        return self._compare(Linear.of(self.reach) - (trips - late), "sge", late)

    def _is_loaded(self, form: Linear) -> bool:
        return any(map(accesses_in, needed_by(list(values_in(form)), self.body)))


def needed_by(values: Sequence[SSAValue], block: Block) -> set[Operation]:
    """The ops of a block that go into these values."""
    needed, pending = set[Operation](), list(values)
    while pending:
        op = pending.pop().owner
        if isinstance(op, Operation) and op.parent is block and op not in needed:
            needed.add(op)
            pending += free_values([op])
    return needed
