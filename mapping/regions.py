"""The corners of an array in which the default strategy looks for a mapping.

A search in a corner is the very search that an array of that size would get. So whatever II such
an array reaches, a larger one that contains it reaches too.
"""

from __future__ import annotations

from .bounds import Bounds, bounds
from .problem import Problem

_SIDES = (1, 2, 3, 4, 6, 8, 12, 16, 24)
_LEAST_ROOMY_TILES = 16
_ROOMY_LOAD, _ROOMY_SCARCE_LOAD = 0.35, 0.5


class Regions:
    def __init__(self, whole: Problem, whole_bounds: Bounds) -> None:
        self._whole = whole, whole_bounds
        self._corners: dict[int, tuple[Problem, Bounds] | None] = {}
        array = whole.array
        self._sides = [side for side in _SIDES if side < max(array.columns, array.rows)]

    def first(self, ii: int) -> Problem:
        """The smallest corner with room to spare, as more would only slow the search; else all."""
        for side in self._sides:
            if side * side >= _LEAST_ROOMY_TILES and _is_roomy(corner := self._corner(side), ii):
                assert corner is not None
                return corner[0]
        return self._whole[0]

    def others(self, ii: int) -> list[Problem]:
        """The next larger region, then each smaller one whose bound allows this II."""
        first = self.first(ii)
        regions = [*filter(None, map(self._corner, self._sides)), self._whole]
        fitting = [region for region, limits in regions if limits.ii <= ii]
        place = fitting.index(first)
        return [*fitting[place + 1 : place + 2], *reversed(fitting[:place])]

    def _corner(self, side: int) -> tuple[Problem, Bounds] | None:
        if side not in self._corners:
            whole = self._whole[0]
            tiles = {tile.id for tile in whole.tiles if tile.x < side and tile.y < side}
            corner = Problem(whole.graph, whole.array, tiles, whole.spatial_only)
            fits = all(corner.allowed) and not (
                whole.spatial_only and len(tiles) < len(corner.allowed)
            )
            self._corners[side] = (corner, bounds(corner.graph)) if fits else None
        return self._corners[side]


def _is_roomy(region: tuple[Problem, Bounds] | None, ii: int) -> bool:
    if region is None or region[1].ii > ii:
        return False
    problem, limits = region
    period = problem.period(ii)
    return (
        len(problem.graph.nodes) <= _ROOMY_LOAD * len(problem.tiles) * period
        and len(limits.scarce_nodes) <= _ROOMY_SCARCE_LOAD * len(limits.scarce_tiles) * period
    )
