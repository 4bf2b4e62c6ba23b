"""The jam and unroll factors that a nest allows, and the cycles that each would give."""

from __future__ import annotations

from collections.abc import Callable
from itertools import starmap
from math import ceil, prod
from typing import NamedTuple

from ...analysis.cost import Surroundings, launch_cycles
from ...target.timing import Timing, TimingRule
from .recipe import Recipe, guess_left_over

LARGEST_FACTOR = 16
_LARGEST_MASKED = 8
"""Beyond this, a loop that turns out short would leave most copies idle."""
_HOST_OPS = 3
"""What the host spends on each launch."""


class Extent(NamedTuple):
    """The trips of one loop of a reshaped nest."""

    trips: int
    is_known: bool

    def left_over(self, factor: int) -> float:
        """The trips that fill no block of `factor`. Where only a run can tell, their mean."""
        return self.trips % factor if self.is_known else (factor - 1) / 2

    def trips_of_remainder(self, factor: int) -> int:
        """What a trial expects of the loop that runs them."""
        return self.trips % factor if self.is_known else guess_left_over(self.trips, factor)

    def blocks(self, factor: int) -> float:
        return (self.trips - self.left_over(factor)) / factor


class ToldExtent(Extent):
    """Of a loop with the user's typical size. Any trips may be left over, but we know which to
    expect."""

    def left_over(self, factor: int) -> float:
        return self.trips % factor

    def trips_of_remainder(self, factor: int) -> int:
        return self.trips % factor


class NestSummary(NamedTuple):
    """The trips of the loops that a recipe with no factors leaves."""

    recipe: Recipe
    extents: list[Extent]
    surroundings: Surroundings

    def factors(self, level: int) -> list[int]:
        """The factors for a loop. Left-over trips need a kernel of their own, and so the host."""
        if level < 0:
            return [1]
        trips, is_known = self.extents[level]
        # The kernel's outermost loop keeps enough rounds to be a pipeline.
        most = min(LARGEST_FACTOR, trips if level < len(self.extents) - 1 else trips // 2)
        if self.recipe.mask and level == len(self.extents) - 1:
            masked = range(2, (most if is_known else min(most, _LARGEST_MASKED)) + 1)
            return [1, *(n for n in masked if not is_known or trips % n)]
        if level <= self.recipe.host:
            return [
                n
                for n in range(1, max(1, most) + 1)
                if is_known or n.bit_count() == 1 or n in (3, 6)
            ]
        return [n for n in range(1, max(1, most) + 1) if n == 1 or (is_known and trips % n == 0)]

    def _inner_parts(self, unroll: int) -> list[tuple[int, int]]:
        inner = self.extents[-1]
        return [(unroll, ceil(inner.trips / unroll))] if self.recipe.mask else _parts(inner, unroll)

    def kernels(self, jam: int, unroll: int) -> list[tuple[int, int]]:
        """The factors of the main kernel, and of those for the trips that it leaves over."""
        middle = [Extent(1, True), *self.extents][-2]
        return [(a, b) for a, _ in _parts(middle, jam) for b, _ in self._inner_parts(unroll)]

    def cycles(
        self, rule: TimingRule, jam: int, unroll: int, timing_of: Callable[[int, int], Timing]
    ) -> float:
        """Of the main kernel, and of those for the trips that the factors leave over."""
        host, total = self.recipe.host, 0.0
        *outer, middle, _ = [Extent(1, True), *self.extents]
        inner_parts = self._inner_parts(unroll)
        loads = self.surroundings.loads(rule, starmap(timing_of, self.kernels(jam, unroll)))
        for own_jam, middle_trips in _parts(middle, jam):
            stay = rule.stay_resident([timing_of(own_jam, n) for n, _ in inner_parts])
            for own_unroll, inner_trips in inner_parts:
                trips = [*(e.trips for e in outer), middle_trips, inner_trips]
                timing = timing_of(own_jam, own_unroll)
                launch = launch_cycles(rule, timing, prod(trips[host + 1 :])) + rule.host(_HOST_OPS)
                launches = prod(trips[: host + 1])
                total += launches * launch + (loads if stay else launches) * rule.load(timing)
        return total


def _parts(extent: Extent, factor: int) -> list[tuple[int, int]]:
    """The factor and trips of the main loop, and of the remainder if there may be one.

    They are those that a trial expects, so that predictions and trials can be compared.
    """
    left_over = extent.trips_of_remainder(factor)
    return [(factor, max(1, extent.trips // factor)), *[(1, left_over)] * bool(left_over)]
