"""Copies an op into a module of its own, with as much of its context as the analyses read.

This is a backward program slice. It keeps the loops and branches around the op, the arithmetic and
allocations that its operands come from, and the symbols that it names. Any other value, such as a
load's or another task's, comes from a `neura.opaque`. So the passes of the pipeline, a plugin's
included, can run on the copy as on any module, at a cost that the rest of the program does not add
to.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from xdsl.dialects import scf
from xdsl.dialects.builtin import IntegerAttr, ModuleOp, SymbolRefAttr, UnitAttr, i64
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.irdl import IRDLOperation, irdl_op_definition, var_operand_def, var_result_def
from xdsl.traits import SymbolTable

from ...analysis.alias import is_exclusive
from ...analysis.cost import NESTS
from ...analysis.loops import is_loop, ops_outside
from ...dialects.effects import is_pure
from ...dialects.location import locate
from ...dialects.taskflow import TaskOp, is_memory, origin_of
from ..editing import free_values, substitute

_SUBJECT = "neura.subject"


@irdl_op_definition
class OpaqueOp(IRDLOperation):
    """Stands for code that the slice leaves out. It may give anything, and needs its operands."""

    name = "neura.opaque"

    inputs = var_operand_def()
    outputs = var_result_def()

    def __init__(self, inputs: Sequence[SSAValue], types: Sequence[Attribute]) -> None:
        super().__init__(operands=[inputs], result_types=[types])


class Slice(NamedTuple):
    module: ModuleOp

    @property
    def subject(self) -> Operation:
        """The copy of the op, or what passes have made of it."""
        return next(op for op in self.module.walk() if _SUBJECT in op.attributes)

    def clone(self) -> Slice:
        return Slice(self.module.clone())


def slice_of(subject: Operation) -> Slice:
    """The slice for a task or a kernel."""
    top = subject.get_toplevel_object()
    assert isinstance(top, ModuleOp)
    slicer = _Slicer(subject)
    ops = [copy for op in top.ops if op in slicer.shells for copy in slicer.copy(op)]
    slicer.copies |= {value: slicer.copies[origin] for value, origin in slicer.origins.items()}
    substitute((inner for op in ops for inner in op.walk()), slicer.copies)
    symbols = [_without_data(op) for op in _symbols_named_in(ops, top) if op not in slicer.shells]
    return Slice(locate(ModuleOp([*symbols, *ops], dict(top.attributes)), top))


def _without_data(symbol: Operation) -> Operation:
    """A copy. No later pass reads what a buffer starts with, which may be a model's weights."""
    copy = symbol.clone()
    if copy.name == "memref.global" and "initial_value" in copy.properties:
        copy.properties["initial_value"] = UnitAttr()
    return copy


def _symbols_named_in(ops: Iterable[Operation], module: ModuleOp) -> list[Operation]:
    inner = (each for op in ops for each in op.walk())
    settings = (a for op in inner for a in (*op.properties.values(), *op.attributes.values()))
    names = dict.fromkeys(a for a in settings if isinstance(a, SymbolRefAttr))
    return [found for name in names if (found := SymbolTable.lookup_symbol(module, name))]


class _Slicer:
    def __init__(self, subject: Operation) -> None:
        self.subject = subject
        self.shells: set[Operation] = set()
        """The ops that are copied with their blocks and branches, but only the needed ops."""
        self.needed: set[Operation] = {subject}
        self.origins: dict[SSAValue, SSAValue] = {}
        """For each value that only passes through a task, where it comes from."""
        self.copies: dict[SSAValue, SSAValue] = {}
        self.blocks: dict[Block, Block] = {}
        self._pending = free_values([subject])
        self._add_shell(subject.parent_op())
        while self._pending:
            self._need(self._pending.pop())

    def _add_shell(self, op: Operation | None) -> None:
        while op is not None and op not in self.shells and not isinstance(op, ModuleOp):
            self.shells.add(op)
            self._pending += () if isinstance(op, TaskOp) else op.operands
            for block in (block for region in op.regions for block in region.blocks):
                self._pending += self._kept_operands(block.last_op)
            op = op.parent_op()

    @staticmethod
    def _kept_operands(end: Operation | None) -> Sequence[SSAValue]:
        """Branches give facts about a block, and yields tell where a pointer may come from."""
        if end is None or end.successors:
            return end.operands if end else ()
        return (
            list(filter(is_memory, end.operands)) if end.dialect_name() in ("affine", "scf") else ()
        )

    def _need(self, value: SSAValue) -> None:
        owner = value.owner
        if (origin := origin_of(value)) is not value:
            self.origins[value] = origin
            self._pending.append(origin)
        elif isinstance(owner, Operation) and owner not in self.needed:
            self.needed.add(owner)
            if owner.regions and is_memory(value) and owner.dialect_name() in ("affine", "scf"):
                self._add_shell(owner)
            elif self._is_copied(owner):
                self._pending += owner.operands

    @staticmethod
    def _is_copied(op: Operation) -> bool:
        return is_pure(op) or any(map(is_exclusive, op.results))

    def _ops_for(self, op: Operation) -> list[Operation]:
        if op is self.subject:
            (copy := op.clone(self.copies)).attributes[_SUBJECT] = UnitAttr()
            return [copy, OpaqueOp(copy.results, [])]
        if op in self.shells:
            return self.copy(op)
        if op not in self.needed:
            return []
        if self._is_copied(op):
            return [op.clone(self.copies)]
        return self._opaque(op.results)

    def _opaque(self, values: Sequence[SSAValue]) -> list[Operation]:
        unknown = [value for value in values if value not in self.origins]
        op = OpaqueOp([], [value.type for value in unknown])
        self.copies |= zip(unknown, op.results, strict=True)
        return [op] if unknown else []

    def copy(self, shell: Operation) -> list[Operation]:
        """A task becomes an `scf.execute_region`, so that the subject is the only task."""
        is_task = isinstance(shell, TaskOp)
        regions = [self._copy_region(region, is_task) for region in shell.regions]
        if is_task:
            copy: Operation = scf.ExecuteRegionOp([], regions[0])
        else:
            copy = shell.clone_without_regions(self.copies)
            for region, target in zip(regions, copy.regions, strict=True):
                region.move_blocks(target)
            if is_loop(shell):
                inner = ops_outside(shell, lambda op: is_loop(op) or isinstance(op, TaskOp))
                copy.attributes[NESTS] = IntegerAttr(sum(map(is_loop, inner)), i64)
        return [locate(copy, shell), *self._opaque(shell.results if is_task else ())]

    def _copy_region(self, region: Region, is_task: bool) -> Region:
        for old in region.blocks:
            if is_task and old.prev_block is None:
                self.blocks[old] = Block(self._opaque(old.args))
                continue
            self.blocks[old] = Block(arg_types=old.arg_types)
            self.copies |= zip(old.args, self.blocks[old].args, strict=True)
        for old in region.blocks:
            *ops, end = old.ops
            self.blocks[old].add_ops(copy for op in ops for copy in self._ops_for(op))
            self.blocks[old].add_ops(self._copy_end(end, is_task))
        return Region([self.blocks[old] for old in region.blocks])

    def _copy_end(self, end: Operation, is_task: bool) -> list[Operation]:
        if is_task and not end.successors:
            return [scf.YieldOp()]
        kept = self._kept_operands(end)
        unknown = OpaqueOp([], [value.type for value in end.operands if value not in kept])
        values = iter(unknown.results)
        copy = end.clone({}, self.blocks)
        copy.operands = [value if value in kept else next(values) for value in end.operands]
        return [unknown, copy] if unknown.results else [copy]
