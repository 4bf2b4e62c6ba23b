"""Finds the neighbouring nests that can share one test."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations

from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ....analysis.access import Access, data_accesses_in
from ....analysis.address_range import AddressRanges
from ....analysis.alias import is_exclusive
from ....analysis.evolution import Evolution
from ....analysis.loops import contains_loop, is_loop, outermost_loops
from ....dialects.effects import is_speculatable
from ....dialects.taskflow import is_memory
from ...editing import move_before

_MOST_NESTS = 16
"""That share one test."""
_MOST_DEPTH = 12


class Span:
    """Neighbouring ops of a block."""

    def __init__(self, first: Operation, last: Operation) -> None:
        self.ops = [first]
        while (op := self.ops[-1]) is not last and op.next_op:
            self.ops.append(op.next_op)
        self._inside = {inner for op in self.ops for inner in op.walk()}
        self._known: dict[SSAValue, bool] = {}
        self._copies: dict[SSAValue, SSAValue] = {}

    def defines(self, value: SSAValue) -> bool:
        owner = value.owner
        return (owner if isinstance(owner, Operation) else owner.parent_op()) in self._inside

    def is_known(self, value: SSAValue, depth: int = _MOST_DEPTH) -> bool:
        """Whether the host can compute a value ahead of these ops."""
        if value not in self._known:
            op = value.owner
            self._known[value] = not self.defines(value) or (
                depth > 0
                and isinstance(op, Operation)
                and is_speculatable(op)
                and all(self.is_known(operand, depth - 1) for operand in op.operands)
            )
        return self._known[value]

    def fetch(self, value: SSAValue, anchor: Operation) -> SSAValue:
        """A known value, computed ahead of `anchor` unless it is there already."""
        if self.defines(value) and value not in self._copies:
            op = value.owner
            assert isinstance(op, Operation)
            for operand in op.operands:
                self.fetch(operand, anchor)
            Rewriter.insert_op(op.clone(self._copies), InsertPoint.before(anchor))
        return self._copies.get(value, value)

    def knows_ranges_of(self, op: Operation) -> bool:
        """Whether a test ahead of these ops can cover every access of one of them."""
        ranges = AddressRanges(self.is_known)

        def is_covered(access: Access) -> bool:
            if all(isinstance(o, str) or is_exclusive(o) for o in access.objects or ()):
                return True
            origins = [o for o in access.objects or () if isinstance(o, SSAValue)]
            return (
                len(origins) == 1
                and self.is_known(origins[0])
                and bool(ranges.of(access, origins[0]))
            )

        return all(map(is_covered, data_accesses_in(op)))

    def hoist(self) -> None:
        """Moves pointers that are known, and what else stands between the nests, ahead of them."""
        for op in [inner for each in self.ops for inner in each.walk()]:
            is_wanted = op.parent is self.ops[0].parent or any(map(is_memory, op.results))
            if is_wanted and is_speculatable(op) and not any(map(self.defines, op.operands)):
                move_before(op, self.ops[0])
                self._inside.remove(op)
        self.ops = [op for op in self.ops if op in self._inside]

    @property
    def outputs(self) -> list[SSAValue]:
        results = (result for op in self.ops for result in op.results)
        return [r for r in results if any(use.operation not in self._inside for use in r.uses)]


def _nests_of(op: Operation) -> list[Operation]:
    return [op] if is_loop(op) else outermost_loops(op)


def _has_rivals(op: Operation) -> bool:
    """Whether a nest writes an object that another one of its objects may overlap."""
    for nest in _nests_of(op):
        accesses = {(a.writes, *a.objects): a for a in data_accesses_in(nest) if a.objects}
        for a, b in combinations(accesses.values(), 2):
            if a.objects != b.objects and a.may_conflict(b):
                return True
    return False


def spans_in(owner: Operation) -> Iterator[Span]:
    """The longest spans of nests whose ranges are known at their start. None lies in a loop."""
    blocks, cycles = [block for region in owner.regions for block in region.blocks], Evolution()
    for block in [block for block in blocks if not cycles.loops_around(block)]:
        holders = [op for op in block.ops if is_loop(op) or contains_loop(op)]
        if not any(map(_has_rivals, holders)):
            continue
        while holders:
            first, *_ = group = [holders.pop(0)]
            # One access with no range would spoil its pointer's range for all the nests of a span.
            is_covered = Span(first, first).knows_ranges_of(first)
            while is_covered and holders and len(group) < _MOST_NESTS:
                if not Span(first, holders[0]).knows_ranges_of(holders[0]):
                    break
                group.append(holders.pop(0))
            if not (group := list(filter(_has_rivals, group))):
                continue
            # Under its guards, a nest is not tested in vain, and needs no second copy of them.
            if not (is_covered or is_loop(first)) or (len(group) == 1 and _only_guards(group[0])):
                yield from spans_in(group[0])
            else:
                yield Span(group[0], group[-1])


def _only_guards(op: Operation) -> bool:
    blocks = (block for region in op.regions for block in region.blocks)
    with_loops = (b for b in blocks if any(is_loop(o) or contains_loop(o) for o in b.ops))
    return not is_loop(op) and len(list(with_loops)) == 1
