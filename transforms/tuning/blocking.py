"""Predicts what a factor for every loop of a nest would give, from the loops alone.

There are too many combinations for trials, so the ops are counted instead.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from math import ceil, prod

from ...analysis.cost import launch_cycles, surroundings_of
from ...mapping.bounds import resource_bound
from ...target.timing import Timing
from ..loops.block import Block
from ..loops.peel import can_peel
from ..loops.unroll_jam import can_jam
from .bank_counts import predicted_timing
from .factors import LARGEST_FACTOR, Extent
from .op_counts import Factors, OpCounts

_MOST_BLOCKED = 4
"""Loops with a factor. More gain little, and their combinations grow fast."""
_LEAST_BLOCKS = 6
_GUARD_OPS = 4
"""The tests for a reduction loop's first and last trips, and the grants on them."""
_LAUNCH_STEPS = 12
"""About the steps of a round besides its II, with the host's ops for the launch."""


class Blocking:
    """The model of one nest, for which `may_block` holds."""

    def __init__(self, counts: OpCounts, extents: Sequence[Extent]) -> None:
        self.counts, self.extents = counts, extents
        self.chain, self.array = counts.chain, counts.array
        self._can_peel = cache(lambda level: can_peel(self.chain, level))
        self._can_jam = cache(lambda level: can_jam(self.chain[level], LARGEST_FACTOR))
        self._kernel = cache(self._predict_kernel)
        self._surroundings = surroundings_of(self.chain[0])

    def _predict_kernel(self, factors: Factors) -> tuple[int, Timing]:
        """The ops, and their timing."""
        trips = [
            e.trips // n if e.is_known else 0 for e, n in zip(self.extents, factors, strict=True)
        ]
        left = [k for k, count in enumerate(trips) if count != 1]
        demand, everywhere, recurrence = self.counts.demand(factors), self.counts.everywhere, 1
        demand[everywhere] += len(left)
        for each in (each for each in self.counts.sums if each.levels.intersection(left)):
            updates = prod(factors[k] for k in each.levels)
            between = prod(max(1, n) for n in trips[max(each.levels.intersection(left)) + 1 :])
            if left[-1] in each.levels:  # a phi for each cell
                cells = prod(factors) // updates
                demand[everywhere] += cells * (1 if each.is_ordered else 2)
                demand[everywhere] += _GUARD_OPS * len(each.levels.intersection(left))
            steps = updates + 1 + each.is_in_memory if each.is_ordered else 2
            recurrence = max(recurrence, ceil(steps / between))
        ops, ii = demand.total(), max(recurrence, resource_bound(demand)[0])
        timing, innermost = Timing(ii, ii + _LAUNCH_STEPS), max(left, default=0)
        return ops, predicted_timing(self.counts, factors, innermost, timing, ops)

    def _choices(self, level: int, inner: Factors) -> list[int]:
        """The factors for a loop, given those of the loops inside it."""
        trips, is_known = self.extents[level]
        has_loops = any(
            e != (n, True) for e, n in zip(self.extents[level + 1 :], inner, strict=True)
        )
        if has_loops and not self._can_jam(level):
            return [1]
        is_last_loop = level == 0 and not has_loops  # which keeps enough rounds to be a pipeline
        most = min(LARGEST_FACTOR, trips // (2 if is_last_loop else 1))
        return [
            n
            for n in range(1, max(1, most) + 1)
            if n == 1
            or (is_known and trips % n == 0)
            or (n.bit_count() == 1 and 2 * n <= trips and self._can_peel(level))
        ]

    def _combinations(self, most_copies: int, inner: Factors = ()) -> Iterator[Factors]:
        if (level := len(self.chain) - len(inner) - 1) < 0:
            yield inner
            return
        for factor in self._choices(level, inner):
            factors = (factor, *inner)
            if factor <= most_copies and sum(n > 1 for n in factors) <= _MOST_BLOCKED:
                yield from self._combinations(most_copies // factor, factors)

    def predictions(self, most_ops: int) -> Iterator[tuple[float, int, Factors]]:
        """The cycles and ops, with those of the trips left over, of each blocking that may fit."""
        return self._predicted(self._combinations(most_ops), most_ops)

    def one_larger(self, factors: Factors, most_ops: int) -> Iterator[tuple[float, int, Factors]]:
        """Likewise with one more row, which may fill the slots that the II is rounded up to.

        That leaves rows over, so it is only for a long outermost loop.
        """
        (trips, is_known), (rows, *inner) = self.extents[0], factors
        is_long = is_known and 1 < rows < min(LARGEST_FACTOR, trips // _LEAST_BLOCKS)
        return self._predicted([(rows + 1, *inner)] * is_long, most_ops)

    def _predicted(
        self, candidates: Iterable[Factors], most_ops: int
    ) -> Iterator[tuple[float, int, Factors]]:
        for factors in candidates:
            ops, timing = self._kernel(factors)
            if ops > most_ops or timing.ii > self.array.ctrl_mem_items or max(factors) == 1:
                continue
            pairs = enumerate(zip(self.extents, factors, strict=True))
            uneven = [k for k, (e, n) in pairs if n > 1 and (not e.is_known or e.trips % n)]
            yield *self._predict_nest(Block(factors, tuple(uneven)), {}), factors

    def _predict_nest(self, plan: Block, left_over: dict[int, float]) -> tuple[float, int]:
        """The cycles and ops. `left_over` has the trips of the loops that are remainders."""
        ops, timing = self._kernel(plan.factors)
        trips = (e.blocks(n) for e, n in zip(self.extents, plan.factors, strict=True))
        rounds = prod(left_over.get(k, count) for k, count in enumerate(trips))
        rule = self.array.timing_rule
        loading = rule.load(timing) * self._surroundings.loads(rule, [timing])
        cycles = launch_cycles(rule, timing, rounds) + loading
        for level in plan.peeled:
            own = {level: self.extents[level].left_over(plan.factors[level])}
            more_cycles, more_ops = self._predict_nest(plan.rest(level), left_over | own)
            cycles, ops = cycles + more_cycles, ops + more_ops
        return cycles, ops
