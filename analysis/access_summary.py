"""The memory that a piece of code touches, as regular sections: an interval for each subscript.

These order whole tasks and loops against each other, more cheaply than the dependence test.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from math import inf, prod
from typing import Any, NamedTuple

from xdsl.dialects import affine
from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType, NoneAttr
from xdsl.ir import Operation, SSAValue

from ..dialects import neura
from .access import Access, accesses_in
from .alias import MemoryObject, Promises, objects_overlap, outer_value, promised_apart
from .evolution import Evolution
from .integers import MOST_TRIPS
from .linear import Linear
from .ranges import ANY, Interval, Ranges


class Box(NamedTuple):
    """The elements of a memref whose subscripts lie in these intervals."""

    memref: SSAValue
    sides: tuple[Interval, ...]

    @property
    def elements(self) -> float:
        return prod(max(0, side.high - side.low + 1) for side in self.sides)

    def meets(self, other: Box) -> bool:
        for a, b in zip(self.sides, other.sides, strict=True):
            if a.high < b.low or b.high < a.low or a.high < a.low or b.high < b.low:
                return False
        return True

    def holds(self, other: Box) -> bool:
        return all(map(Interval.holds, self.sides, other.sides))

    def within(self, other: Box) -> Box:
        pairs = zip(self.sides, other.sides, strict=True)
        return Box(self.memref, tuple(a.within(b) for a, b in pairs))


def _subscripts(op: Any, memref: MemRefType, evolution: Evolution) -> list[Linear] | None:
    if isinstance(op, affine.LoadOp | affine.StoreOp):
        return evolution.applied(op.map.data, op.indices)
    if isinstance(op, neura.AccessOp):
        element = neura.value_type(memref.get_element_type())
        dense = [
            stride and element and stride * element.size for stride in neura.element_strides(memref)
        ]
        if op.offset or None in dense or list(op.known_strides or ()) != dense:
            return None
    return [evolution.form(index, op) for index in op.indices]


def _buffer_of(access: Access) -> SSAValue | None:
    """The access's base as the host knows it."""
    base = access.base
    if base is not None and not isinstance(base, SSAValue):
        argument = neura.argument_of(base, access.op)
        base = argument.value if argument else None
    while base is not None and (outer := outer_value(base)) is not base:
        base = outer
    return base


def _side(subscript: Linear, ranges: Ranges) -> Interval:
    side = ranges.of(subscript)
    may_wrap = any(MOST_TRIPS < abs(end) < inf for end in side)
    return ANY if may_wrap else side


def _box_of(access: Access, ranges: Ranges) -> Box | None:
    if access.value is None or (buffer := _buffer_of(access)) is None:
        return None
    memref = buffer.type
    if not isinstance(memref, MemRefType) or not isinstance(memref.layout, NoneAttr):
        return None
    if (subscripts := _subscripts(access.op, memref, ranges.evolution)) is None:
        return None
    whole = (ANY if size == DYNAMIC_INDEX else Interval(0, size - 1) for size in memref.get_shape())
    box = Box(buffer, tuple(_side(form, ranges) for form in subscripts))
    clipped = box.within(Box(buffer, tuple(whole)))
    # Once addresses are folded, one subscript may run on into the next row.
    return None if isinstance(access.op, neura.AccessOp) and clipped != box else clipped


class AccessSummary:
    """The reads, or the writes, of one object. An object of None is all of memory."""

    def __init__(
        self, target: MemoryObject | None, writes: bool, accesses: list[Access], ranges: Ranges
    ) -> None:
        self.target, self.writes, self.accesses, self._ranges = target, writes, accesses, ranges

    @cached_property
    def promises(self) -> Promises:
        return tuple(dict.fromkeys(each for access in self.accesses for each in access.promises))

    @cached_property
    def box(self) -> Box | None:
        """A box that holds all that is touched, if that is through one memref."""
        found = [_box_of(access, self._ranges) for access in self.accesses]
        boxes = [box for box in found if box is not None]
        if len(boxes) < len(found) or len({box.memref for box in boxes}) > 1:
            return None
        columns = zip(*(box.sides for box in boxes), strict=True)
        sides = (Interval(min(s.low for s in c), max(s.high for s in c)) for c in columns)
        return Box(boxes[0].memref, tuple(sides))

    def overlaps(self, other: AccessSummary) -> bool:
        if not may_be_same(self.target, other.target):
            return False
        own, its = self.box, other.box
        if own and its and own.memref is its.memref and not own.meets(its):
            return False
        return not promised_apart(self.promises, other.promises)

    def covers(self, other: AccessSummary) -> bool:
        """Whether all that overlaps `other` overlaps this too."""
        is_same = self.target == other.target and self.promises in ((None,), other.promises)
        if not is_same or (own := self.box) is None:
            return is_same
        return other.box is not None and own.memref is other.box.memref and own.holds(other.box)


def may_be_same(a: MemoryObject | None, b: MemoryObject | None) -> bool:
    return a is None or b is None or objects_overlap(a, b)


def summarize(ops: Iterable[Operation], ranges: Ranges) -> list[AccessSummary]:
    """What the ops and those under them read and write, in the order of first access."""
    groups: dict[tuple[MemoryObject | None, bool], list[Access]] = defaultdict(list)
    for access in (access for op in ops for access in accesses_in(op)):
        targets: list[MemoryObject | None] = [*(access.objects or ())] or [None]
        for target in targets:
            groups[target, access.writes].append(access)
    return [AccessSummary(*key, accesses, ranges) for key, accesses in groups.items()]


def conflict(first: Iterable[AccessSummary], second: list[AccessSummary]) -> bool:
    """Whether the order of two pieces of code may matter."""
    return any((a.writes or b.writes) and a.overlaps(b) for a in first for b in second)
