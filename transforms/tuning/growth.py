"""Predicts a kernel's size and timing at any jam and unroll factor from small trials.

An op is copied by each factor whose loop index it depends on, so a count of ops is bilinear in the
two factors. Recurrences and schedule lengths are nearly so.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from itertools import product
from math import ceil
from typing import NamedTuple

from ...mapping.bounds import resource_bound
from ...target.timing import Timing
from .op_counts import OpCounts
from .recipe import Recipe
from .trial import Figures

_MASK_OPS = 2
"""For each mask: its test, and a grant."""


class SharedMask(NamedTuple):
    """The one mask of a loop with known trips, over the copies that its last iteration lacks."""

    counts: OpCounts
    trips: int

    def demand(self, jam: int, unroll: int) -> Counter[frozenset[int]]:
        masked, level = -self.trips % unroll, len(self.counts.chain) - 1
        # An ordered sum needs a merge for each term, which then fuses with no product.
        merges = sum(
            2 * masked if each.is_ordered else 2
            for each in self.counts.sums
            if level in each.levels
        )
        return Counter({self.counts.everywhere: _MASK_OPS + 1 + jam * merges} if masked else {})


class Growth(NamedTuple):
    """Figures at the four corners that the two smallest values of each factor span."""

    jam: int
    unroll: int
    corners: dict[tuple[int, int], Figures]
    mask: SharedMask | None = None
    """It does not grow with the factors, so the corners are without it."""
    scale: Mapping[frozenset[int], float] = {}
    """For each set of tiles, the share of the predicted demand that a larger trial has had."""

    def _at(self, jam: int, unroll: int, read: Callable[[Figures], int]) -> int:
        x, y = (jam - 1) / max(1, self.jam - 1), (unroll - 1) / max(1, self.unroll - 1)
        weighted = (
            across * along * read(self.corners[a, b])
            for a, across in ((1, 1 - x), (self.jam, x))
            for b, along in ((1, 1 - y), (self.unroll, y))
        )
        return ceil(sum(weighted) - 1e-9)

    def transposed(self) -> Growth:
        return Growth(self.unroll, self.jam, {(b, a): f for (a, b), f in self.corners.items()})

    def with_unrolled_recurrence_of(self, other: Growth) -> Growth:
        def corner(unroll: int, own: Figures) -> Figures:
            measured = other._at(1, unroll, lambda figures: figures.recurrence)
            return own._replace(recurrence=max(own.recurrence, measured))

        return self._replace(corners={at: corner(at[1], f) for at, f in self.corners.items()})

    def calibrated(self, jam: int, unroll: int, measured: Figures) -> Growth:
        """The first copy brings ops that later ones share, so the corners alone say too much."""
        predicted = self.demand(jam, unroll)
        return self._replace(scale={t: measured.demand[t] / n for t, n in predicted.items()})

    def size(self, jam: int, unroll: int) -> int:
        return sum(self.demand(jam, unroll).values())

    def demand(self, jam: int, unroll: int) -> dict[frozenset[int], int]:
        kinds = dict.fromkeys(tiles for corner in self.corners.values() for tiles in corner.demand)
        counts = {t: self._at(jam, unroll, lambda f, t=t: f.demand[t]) for t in kinds}  # type: ignore[misc]
        demand = Counter({t: round(n * self.scale.get(t, 1)) for t, n in counts.items()})
        return demand + self.mask.demand(jam, unroll) if self.mask else +demand

    def timing(self, jam: int, unroll: int) -> Timing:
        recurrence = self._at(jam, unroll, lambda figures: figures.recurrence)
        length = max(
            self.corners[1, 1].length, self._at(jam, unroll, lambda figures: figures.length)
        )
        return Timing(max(recurrence, resource_bound(self.demand(jam, unroll))[0]), length)


def counted_growth(counts: OpCounts, shape: Recipe, base: Figures) -> Growth:
    """A growth from the counts of ops, with no trial but the `base`.

    It errs on the low side: it knows of no recurrence but a sum's, and of few ops for addresses.
    """
    depth = len(counts.chain)
    carried = [each for each in counts.sums if depth - 1 in each.levels]
    single = counts.demand((1,) * depth, shape.host)
    # Where the trial has fewer ops than were counted, they have been fused, and so will the copies.
    lowered = base.demand - Counter({counts.everywhere: depth - shape.host})  # less the counters
    shares = {tiles: min(1, lowered[tiles] / count) for tiles, count in single.items() if count}

    def corner(jam: int, unroll: int) -> Figures:
        factors = (*[1] * depth, jam, unroll)[-depth:]
        copies = counts.demand(factors, shape.host) - single
        demand = base.demand + Counter({t: int(n * shares.get(t, 1)) for t, n in copies.items()})
        demand[counts.everywhere] += shape.mask * (unroll - 1) * (_MASK_OPS + jam * len(carried))
        links = max((unroll - 1) * each.is_ordered for each in carried) if carried else 0
        return base._replace(demand=demand, recurrence=base.recurrence + links)

    return Growth(4, 4, {place: corner(*place) for place in product((1, 4), (1, 4))})
