"""Predicts a kernel's size and timing at any jam and unroll factor from small trials.

An op is copied by each factor whose loop index it depends on, so a count of ops is bilinear in the
two factors. Recurrences and schedule lengths are nearly so.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import product
from math import ceil
from typing import NamedTuple

from xdsl.dialects import affine

from ...analysis.access import access_of
from ...mapping.bounds import resource_bound
from ...target.array import Array
from ...target.timing import Timing
from ..editing import INDEX, free_values
from ..loops.nests import body_ops, index_of
from .trial import Figures


class Growth(NamedTuple):
    """Figures at the four corners that the two smallest values of each factor span."""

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

    def transposed(self) -> Growth:
        return Growth(self.unroll, self.jam, {(b, a): f for (a, b), f in self.corners.items()})

    def demand(self, jam: int, unroll: int) -> dict[frozenset[int], int]:
        kinds = dict.fromkeys(tiles for corner in self.corners.values() for tiles in corner.demand)
        return {t: max(0, self._at(jam, unroll, lambda f, t=t: f.demand[t])) for t in kinds}  # type: ignore[misc]

    def timing(self, jam: int, unroll: int) -> Timing:
        recurrence = self._at(jam, unroll, lambda figures: figures.recurrence)
        length = max(
            self.corners[1, 1].length, self._at(jam, unroll, lambda figures: figures.length)
        )
        return Timing(max(recurrence, resource_bound(self.demand(jam, unroll))[0]), length)


def least_growth(chain: Sequence[affine.ForOp], base: Figures, array: Array) -> Growth:
    """A growth that no trial should undercut, with no trial but the `base`.

    It counts one access for each buffer whose subscripts move with an index, since neighbouring
    accesses to a buffer may share their loads, and half of the other ops, since they may be fused.
    """
    inner, middle = chain[-1], chain[-2:][0]
    on_middle, on_inner = {index_of(middle)}, {index_of(inner)}
    buffers: dict[object, tuple[bool, bool]] = {}
    others: list[tuple[bool, bool]] = []
    for op in body_ops(inner):
        access = access_of(op)
        # Of the stores to one cell only the last stays, whatever they store.
        inputs = op.operands[1:] if access and access.writes else free_values([op])
        moves = not on_middle.isdisjoint(inputs), not on_inner.isdisjoint(inputs)
        on_middle.update(op.results if moves[0] else ())
        on_inner.update(op.results if moves[1] else ())
        if access:
            buffers[access.base, access.writes] = moves
        elif not isinstance(op, affine.ApplyOp) and op.result_types != (INDEX,):
            others.append(moves)

    def corner(jam: int, unroll: int) -> Figures:
        def copies(ops: Iterable[tuple[bool, bool]]) -> int:
            return sum(jam**by_jam * unroll**by_unroll - 1 for by_jam, by_unroll in ops)

        demand = base.demand.copy()
        demand[array.tiles_for("load")] += copies(buffers.values())
        demand[frozenset(array.tile_by_id)] += copies(others) // 2
        return base._replace(demand=demand)

    return Growth(3, 3, {place: corner(*place) for place in product((1, 3), (1, 3))})
