"""Predicts the cycles of each jam and unroll factor from a few small trials."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from math import ceil, prod
from typing import NamedTuple

from neura.analysis.cost import Timing
from neura.mapping.bounds import resource_bound
from neura.transforms.tuning.recipe import Recipe
from neura.transforms.tuning.trial import Figures

_LARGEST_FACTOR = 16
_HOST_OPS = 3
"""What the host spends on each launch."""


class Extent(NamedTuple):
    """The trips of one loop of a reshaped nest."""

    trips: int
    is_known: bool


class NestSummary(NamedTuple):
    """The trips of the loops that a recipe with no factors leaves."""

    recipe: Recipe
    extents: list[Extent]

    def factors(self, level: int) -> list[int]:
        """The factors for a loop. Left-over trips need a kernel of their own, and so the host."""
        if level < 0:
            return [1]
        trips, is_known = self.extents[level]
        # The kernel's outermost loop keeps enough rounds to be a pipeline.
        most = min(_LARGEST_FACTOR, trips if level < len(self.extents) - 1 else trips // 2)
        if level <= self.recipe.host:
            return [
                n
                for n in range(1, max(1, most) + 1)
                if is_known or n.bit_count() == 1 or n in (3, 6)
            ]
        return [n for n in range(1, max(1, most) + 1) if n == 1 or (is_known and trips % n == 0)]

    def cycles(self, jam: int, unroll: int, timing_of: Callable[[int, int], Timing]) -> float:
        """Of the main kernel, and of those for the trips that the factors leave over."""
        host, total = self.recipe.host, 0.0
        *outer, middle, inner = [Extent(1, True), *self.extents]
        for own_jam, middle_trips in _parts(middle, jam):
            inner_parts = list(_parts(inner, unroll))
            for own_unroll, inner_trips in inner_parts:
                trips = [*(e.trips for e in outer), middle_trips, inner_trips]
                timing = timing_of(own_jam, own_unroll)
                launch = timing.launch(prod(trips[host + 1 :])) + _HOST_OPS
                total += (
                    prod(trips[: host + 1]) * (launch + timing.ii * (len(inner_parts) > 1))
                    + timing.ii
                )
        return total


def _parts(extent: Extent, factor: int) -> Iterator[tuple[int, float]]:
    """The factor and trips of the main loop, and of the remainder if there may be one."""
    if not extent.is_known and factor > 1:
        yield factor, (extent.trips - (factor - 1) / 2) / factor
        yield 1, (factor - 1) / 2
        return
    yield factor, extent.trips // factor
    if extent.trips % factor:
        yield 1, extent.trips % factor


class Growth(NamedTuple):
    """Extrapolates bilinearly from the figures at the two smallest jam and unroll factors."""

    jam: int
    unroll: int
    corners: dict[tuple[int, int], Figures]

    def _at(self, jam: int, unroll: int, read: Callable[[Figures], int]) -> int:
        x, y = (jam - 1) / max(1, self.jam - 1), (unroll - 1) / max(1, self.unroll - 1)
        weighted = (
            across * along * read(self.corners[a, b])
            for a, across in ((1, 1 - x), (self.jam, x))
            for b, along in ((1, 1 - y), (self.unroll, y))
        )
        return ceil(sum(weighted) - 1e-9)

    def demand(self, jam: int, unroll: int) -> dict[frozenset[int], int]:
        kinds = dict.fromkeys(tiles for corner in self.corners.values() for tiles in corner.demand)
        return {t: max(0, self._at(jam, unroll, lambda f, t=t: f.demand[t])) for t in kinds}  # type: ignore[misc]

    def timing(self, jam: int, unroll: int) -> Timing:
        recurrence = self._at(jam, unroll, lambda figures: figures.recurrence)
        length = max(
            self.corners[1, 1].length, self._at(jam, unroll, lambda figures: figures.length)
        )
        return Timing(max(recurrence, resource_bound(self.demand(jam, unroll))[0]), length)
