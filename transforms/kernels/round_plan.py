"""Decides what each round of a flattened nest runs, and what state passes between rounds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.ir import Operation, SSAValue

from neura.analysis.access import access_of, accesses_in
from neura.dialects.semantics import constant_of, meaning_of
from neura.transforms.editing import free_values
from neura.transforms.kernels.loop_tree import LoopTree


@dataclass
class Segment:
    """Straight code of one loop's body, and the state that it sets."""

    ops: Sequence[Operation]
    assignments: dict[int, SSAValue]

    def __bool__(self) -> bool:
        return bool(self.ops or self.assignments)


class RoundPlan:
    """Each iter_arg, and each value that a later segment needs, lives in a numbered slot.

    Outer code that gives the same result whenever it runs needs no slot: it is *repeated* in the
    segments that use it.
    """

    def __init__(self, root: LoopTree) -> None:
        self.root = root
        self.slots: dict[SSAValue, int] = {}
        self.slot_values: list[SSAValue] = []
        """The first value of each slot, which gives its type."""
        self.repeated: dict[Operation, int] = {}
        """Each repeated op with its place in the source."""
        self.segments: dict[LoopTree, list[Segment]] = {}
        self._indices = {tree.index for tree in root.walk()}
        self._writes = [access for access in accesses_in(root.loop) if access.writes]
        for argument, result in zip(root.iter_args, root.loop.results, strict=True):
            self.slots[result] = self._new_slot(argument)
        self._plan(root)
        self._hold_values()

    def _new_slot(self, value: SSAValue) -> int:
        self.slots[value] = len(self.slot_values)
        self.slot_values.append(value)
        return self.slots[value]

    def _is_steady(self, value: SSAValue) -> bool:
        is_outside = not self.root.loop.is_ancestor(value.owner)
        return is_outside or value in self._indices or value.owner in self.repeated

    def _can_repeat(self, op: Operation) -> bool:
        if op.regions or len(op.results) != 1 or not all(map(self._is_steady, op.operands)):
            return False
        if access := access_of(op):
            return not any(access.may_alias(write) for write in self._writes)
        is_address = op.name in ("neura.gep", "llvm.getelementptr", "neura.view")
        return is_address or meaning_of(op) is not None or constant_of(op.results[0]) is not None

    def _plan(self, tree: LoopTree) -> None:
        segments = self.segments[tree] = []
        for ops, child in zip(tree.segments, [*tree.children, None], strict=True):
            for op in ops if tree.children else ():
                if self._can_repeat(op):
                    self.repeated[op] = len(self.repeated)
            pairs = self._enter(child) if child else zip(tree.iter_args, tree.yielded, strict=True)
            assignments = {
                self.slots[argument]: value
                for argument, value in pairs
                if self.slots.get(value) != self.slots[argument]
            }
            segments.append(Segment([op for op in ops if op not in self.repeated], assignments))
            if child:
                self._plan(child)

    def _enter(self, child: LoopTree) -> list[tuple[SSAValue, SSAValue]]:
        """Gives the child's iter_args their slots, and pairs each with its initial value."""
        loop = child.loop
        for argument, init, result in zip(
            child.iter_args, loop.iter_args, loop.results, strict=True
        ):
            home = init.owner.parent if isinstance(init.owner, Operation) else init.owner
            # A value that only starts this loop hands its slot on, so a nested sum stays one add.
            if init in self.slots and init.has_one_use() and home is loop.parent:
                self.slots[argument] = self.slots[init]
            else:
                self._new_slot(argument)
            self.slots[result] = self.slots[argument]
        return list(zip(child.iter_args, loop.iter_args, strict=True))

    def _hold_values(self) -> None:
        segments = [segment for group in self.segments.values() for segment in group]
        homes: dict[SSAValue, Segment] = {
            result: s for s in segments for op in s.ops for result in op.results
        }
        for segment in segments:
            for value in self.inputs_of(segment):
                if value in homes and value not in self.slots:
                    homes[value].assignments[self._new_slot(value)] = value

    @staticmethod
    def inputs_of(segment: Segment) -> list[SSAValue]:
        """The values that a segment takes from elsewhere."""
        own = {result for op in segment.ops for result in op.results}
        assigned = [value for value in segment.assignments.values() if value not in own]
        return [*free_values(segment.ops), *assigned]

    def repeats_for(self, segment: Segment) -> list[Operation]:
        """The repeated ops that a segment needs, in source order."""
        needed: set[Operation] = set()
        pending = self.inputs_of(segment)
        while pending:
            op = pending.pop().owner
            if isinstance(op, Operation) and op in self.repeated and op not in needed:
                needed.add(op)
                pending += op.operands
        return sorted(needed, key=self.repeated.__getitem__)
