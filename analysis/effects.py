"""A summary of the memory that a piece of code touches, for ordering it against other pieces."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from math import ceil, inf, isfinite, prod
from typing import Any, NamedTuple

from xdsl.dialects import affine
from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType, NoneAttr
from xdsl.ir import BlockArgument, Operation, SSAValue

from neura.analysis.access import Access, accesses_in
from neura.analysis.alias import MemoryObject, objects_overlap, outer_value
from neura.analysis.evolution import Evolution
from neura.analysis.linear import Atom, Linear, Quotient
from neura.dialects import neura
from neura.dialects.semantics import sources_of
from neura.dialects.taskflow import CounterOp, HyperblockOp, TaskOp


class Interval(NamedTuple):
    """The integers from `low` to `high`, both included. Either may be infinite."""

    low: float
    high: float


_ANY = Interval(-inf, inf)
_COUNTED = ("affine.for", "scf.for", "neura.counter", "taskflow.counter")


def length_of(indices: range) -> int:
    """`len`, which a range of more than 2**63 does not have."""
    return max(0, -((indices.start - indices.stop) // indices.step))


class Ranges:
    """The values that linear forms take while their loops run. Make a new one after a rewrite."""

    def __init__(self, given: Mapping[Atom, Interval] | None = None) -> None:
        """`given` holds some indices to a part of their loops."""
        self.evolution = Evolution(outward=True)
        self._atoms = dict(given or {})

    def of(self, form: Linear) -> Interval:
        ends = [
            sorted(factor * end for end in self._of_atom(a)) for a, factor in form.terms.items()
        ]
        return Interval(*(form.constant + sum(pair[k] for pair in ends) for k in (0, 1)))

    def bounds(self, loop: Any) -> tuple[list[Linear], list[Linear], Linear]:
        """The lower bounds, the upper bounds and the step of a for loop or a counter."""
        form, applied = self.evolution.form, self.evolution.applied
        if not isinstance(loop, affine.ForOp):
            sources = loop.bounds if isinstance(loop, CounterOp) else sources_of(loop)[:3]
            lower, upper, step = (
                Linear(s) if isinstance(s, int) else form(s, loop) for s in sources
            )
            return [lower], [upper], step
        lowers = applied(loop.lowerBoundMap.data, loop.lowerBoundOperands)
        uppers = applied(loop.upperBoundMap.data, loop.upperBoundOperands)
        return lowers, uppers, Linear(loop.step.value.data)

    def constant_range(self, loop: Operation) -> range | None:
        """The indices of a counted loop, if its bounds are constants."""
        lowers, uppers, step = self.bounds(loop)
        if any(form.terms for form in (*lowers, *uppers, step)) or step.constant < 1:
            return None
        lower, upper = max(f.constant for f in lowers), min(f.constant for f in uppers)
        return range(lower, upper, step.constant)

    def mean_trips(self, loop: Operation) -> int | None:
        """The trips of a loop in the middle iteration of those around it, if constants fix them."""
        if loop.name not in _COUNTED:
            return None
        lowers, uppers, step = self.bounds(loop)
        extents = [self.of(upper - lower) for lower in lowers for upper in uppers]
        middles = [(low + high) / 2 for low, high in extents if isfinite(low) and isfinite(high)]
        if not middles or step.terms or step.constant < 1:
            return None
        return max(0, ceil(min(middles) / step.constant))

    def _of_atom(self, atom: Atom) -> Interval:
        if atom not in self._atoms:
            self._atoms[atom] = _ANY  # stands while a bound that depends on itself is read
            self._atoms[atom] = self._derive(atom)
        return self._atoms[atom]

    def _derive(self, atom: Atom) -> Interval:
        if isinstance(atom, Quotient):
            ends = self.of(atom.dividend)
            return Interval(*(end if abs(end) == inf else end // atom.divisor for end in ends))
        if not isinstance(atom, SSAValue):
            return _ANY
        owner = atom.owner if isinstance(atom.owner, Operation) else atom.owner.parent_op()
        if isinstance(atom, BlockArgument) and owner and atom.block.prev_block is None:
            if isinstance(owner, TaskOp) or (
                isinstance(owner, HyperblockOp) and atom in owner.index_arguments
            ):
                return self.of(self.evolution.form(owner.operands[atom.index]))
            if atom.index == 0 and owner.name in _COUNTED:
                return self._of_index(owner)
        is_counter = owner is atom.owner and isinstance(owner, CounterOp | neura.CounterOp)
        return self._of_index(owner) if owner and is_counter else _ANY

    def _of_index(self, loop: Operation) -> Interval:
        if indices := self.constant_range(loop):
            return Interval(indices[0], indices[-1])
        lowers, uppers, step = self.bounds(loop)
        if step.terms or step.constant < 1:
            return _ANY
        low = max(self.of(form).low for form in lowers)
        return Interval(low, max(low, min(self.of(form).high for form in uppers) - 1))


class Box(NamedTuple):
    """The elements of a memref whose subscripts lie in these intervals."""

    memref: SSAValue
    sides: tuple[Interval, ...]

    @property
    def elements(self) -> float:
        return prod(max(0, side.high - side.low + 1) for side in self.sides)

    def within(self, other: Box) -> Box:
        pairs = zip(self.sides, other.sides, strict=True)
        sides = (Interval(max(a.low, b.low), min(a.high, b.high)) for a, b in pairs)
        return Box(self.memref, tuple(sides))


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


def _box_of(access: Access, ranges: Ranges) -> Box | None:
    if access.value is None or (buffer := _buffer_of(access)) is None:
        return None
    memref = buffer.type
    if not isinstance(memref, MemRefType) or not isinstance(memref.layout, NoneAttr):
        return None
    if (subscripts := _subscripts(access.op, memref, ranges.evolution)) is None:
        return None
    whole = (
        _ANY if size == DYNAMIC_INDEX else Interval(0, size - 1) for size in memref.get_shape()
    )
    box = Box(buffer, tuple(map(ranges.of, subscripts)))
    clipped = box.within(Box(buffer, tuple(whole)))
    # Once addresses are folded, one subscript may run on into the next row.
    return None if isinstance(access.op, neura.AccessOp) and clipped != box else clipped


class Touch:
    """The reads, or the writes, of one object. An object of None is all of memory."""

    def __init__(
        self, target: MemoryObject | None, writes: bool, accesses: list[Access], ranges: Ranges
    ) -> None:
        self.target, self.writes, self.accesses, self._ranges = target, writes, accesses, ranges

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

    def shared_box(self, other: Touch) -> Box | None:
        """What the two have in common, if their boxes can be compared."""
        if self.box is None or other.box is None or self.box.memref is not other.box.memref:
            return None
        return self.box.within(other.box)

    def overlaps(self, other: Touch) -> bool:
        if not may_be_same(self.target, other.target):
            return False
        shared = self.shared_box(other)
        return shared is None or all(side.low <= side.high for side in shared.sides)

    def covers(self, other: Touch) -> bool:
        """Whether all that overlaps `other` overlaps this too."""
        is_same = self.target == other.target
        return is_same and (self.box is None or self.shared_box(other) == other.box is not None)


def may_be_same(a: MemoryObject | None, b: MemoryObject | None) -> bool:
    return a is None or b is None or objects_overlap(a, b)


def touches_of(ops: Iterable[Operation], ranges: Ranges) -> list[Touch]:
    """What the ops and those under them read and write, in the order of first access."""
    groups: dict[tuple[MemoryObject | None, bool], list[Access]] = defaultdict(list)
    for access in (access for op in ops for access in accesses_in(op)):
        targets: list[MemoryObject | None] = [*(access.objects or ())] or [None]
        for target in targets:
            groups[target, access.writes].append(access)
    return [Touch(*key, accesses, ranges) for key, accesses in groups.items()]


def conflict(first: Iterable[Touch], second: list[Touch]) -> bool:
    """Whether the order of two pieces of code may matter."""
    return any((a.writes or b.writes) and a.overlaps(b) for a in first for b in second)
