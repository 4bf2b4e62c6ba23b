"""Follows, while a schedule is drawn up, which SRAMs hold which parts of each buffer."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from math import inf
from typing import NamedTuple, TypeAlias

from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType
from xdsl.ir import SSAValue

from ...analysis.access_summary import AccessSummary, Box
from ...analysis.ranges import Interval
from ...dialects.neura import value_type
from ...target.fabric import Point
from ..loops.trips import typical_size

Holders: TypeAlias = tuple[Point, ...]

_MOST_PIECES = 256


class Data(NamedTuple):
    """What some accesses cover of a buffer, with a guess for any size that only a run can tell."""

    buffer: object
    box: Box
    element_size: int


def data_of(summary: AccessSummary) -> Data | None:
    box, target = summary.box, summary.target
    is_vague = box is None or box.memref is not target
    if is_vague and isinstance(target, SSAValue) and isinstance(memref := target.type, MemRefType):
        ends = (inf if size == DYNAMIC_INDEX else size - 1 for size in memref.get_shape())
        box = Box(target, tuple(Interval(0, end) for end in ends))
    if box is None or not isinstance(box.memref.type, MemRefType):
        return None
    guess = typical_size(box.memref.owner, len(box.sides) > 1)
    lows = [0 if side.low == -inf else side.low for side in box.sides]
    sides = (
        Interval(low, low + guess - 1 if side.high == inf else side.high)
        for low, side in zip(lows, box.sides, strict=True)
    )
    element = value_type(box.memref.type.get_element_type())
    return Data(box.memref, Box(box.memref, tuple(sides)), element.size if element else 4)


def _outside(box: Box, hole: Box) -> Iterator[Box]:
    """Boxes that together are `box` without `hole`, which lies inside it."""
    sides = list(box.sides)
    for k, (own, inner) in enumerate(zip(box.sides, hole.sides, strict=True)):
        for low, high in ((own.low, inner.low - 1), (inner.high + 1, own.high)):
            if low <= high:
                yield Box(box.memref, (*sides[:k], Interval(low, high), *sides[k + 1 :]))
        sides[k] = inner


class DataResidency:
    """The simulator's rule, on boxes: data is where it was last written or since read."""

    def __init__(self) -> None:
        self._pieces: dict[object, list[tuple[Box, Holders]]] = {}

    def sources(self, data: Data) -> dict[Holders, int]:
        """The bytes to be read, by who holds them. The first key holds most.

        Bytes that no task has touched yet can start anywhere, so they count as lying with the
        largest part. If they are that part, their key is `()`: they start in the reader's SRAM.
        """
        sizes = Counter[Holders]()
        for piece, holders in self._pieces.get(data.buffer, ()):
            if piece.meets(data.box):
                sizes[holders] += int(piece.within(data.box).elements * data.element_size)
        fresh = max(0, int(data.box.elements * data.element_size) - sizes.total())
        ranked = dict(sizes.most_common())
        if not ranked or fresh >= max(ranked.values()):
            return {(): fresh} | ranked
        ranked[next(iter(ranked))] += fresh
        return ranked

    def note(self, data: Data, place: Point, home: Point | None) -> None:
        """Records an access from `place`. A read has a `home`, where untouched bytes start."""
        is_write = home is None
        kept: list[tuple[Box, Holders]] = []
        unheld = [data.box]
        for piece, holders in self._pieces.get(data.buffer, ()):
            if not piece.meets(data.box):
                kept.append((piece, holders))
                continue
            shared = piece.within(data.box)
            if not is_write:
                unheld = [rest for box in unheld for rest in _without(box, shared)]
            if not is_write and place in holders:
                kept.append((piece, holders))
                continue
            kept += ((rest, holders) for rest in _outside(piece, shared))
            kept += [] if is_write else [(shared, (*holders, place))]
        kept += ((box, tuple(dict.fromkeys([home or place, place]))) for box in unheld)
        self._pieces[data.buffer] = kept[-_MOST_PIECES:]


def _without(box: Box, other: Box) -> Iterable[Box]:
    return _outside(box, box.within(other)) if box.meets(other) else [box]
