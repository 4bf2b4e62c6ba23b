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
from neura.analysis.alias import MemoryObject, objects_overlap
from neura.analysis.evolution import Evolution
from neura.analysis.linear import Atom, Linear, Quotient


class Interval(NamedTuple):
    """The integers from `low` to `high`, both included. Either may be infinite."""

    low: float
    high: float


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
        """The lower bounds, the upper bounds and the step of an affine.for or an scf.for."""
        form, applied = self.evolution.form, self.evolution.applied
        if loop.name == "scf.for":
            return [form(loop.lb)], [form(loop.ub)], form(loop.step)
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
        if loop.name not in ("affine.for", "scf.for"):
            return None
        lowers, uppers, step = self.bounds(loop)
        extents = [self.of(upper - lower) for lower in lowers for upper in uppers]
        middles = [(low + high) / 2 for low, high in extents if isfinite(low) and isfinite(high)]
        if not middles or step.terms or step.constant < 1:
            return None
        return max(1, ceil(min(middles) / step.constant))

    def _of_atom(self, atom: Atom) -> Interval:
        if atom not in self._atoms:
            self._atoms[atom] = self._derive(atom)
        return self._atoms[atom]

    def _derive(self, atom: Atom) -> Interval:
        if isinstance(atom, Quotient):
            ends = self.of(atom.dividend)
            return Interval(*(end if abs(end) == inf else end // atom.divisor for end in ends))
        is_first = isinstance(atom, BlockArgument) and atom.index == 0
        loop = atom.block.parent_op() if isinstance(atom, BlockArgument) and is_first else None
        if loop is None or loop.name not in ("affine.for", "scf.for"):
            return Interval(-inf, inf)
        if indices := self.constant_range(loop):
            return Interval(indices[0], indices[-1])
        lowers, uppers, _ = self.bounds(loop)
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


def _box_of(access: Access, ranges: Ranges) -> Box | None:
    op: Any = access.op
    if op.dialect_name() not in ("affine", "memref") or access.value is None:
        return None
    memref = op.memref.type
    if not isinstance(memref, MemRefType) or not isinstance(memref.layout, NoneAttr):
        return None
    if isinstance(op, affine.LoadOp | affine.StoreOp):
        subscripts = ranges.evolution.applied(op.map.data, op.indices)
    else:
        subscripts = [ranges.evolution.form(index) for index in op.indices]
    whole = (
        Interval(-inf, inf) if size == DYNAMIC_INDEX else Interval(0, size - 1)
        for size in memref.get_shape()
    )
    return Box(op.memref, tuple(map(ranges.of, subscripts))).within(Box(op.memref, tuple(whole)))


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
