"""--construct-hyperblock-from-task"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

from xdsl.context import Context
from xdsl.dialects import arith, scf
from xdsl.dialects.builtin import IndexType, IntegerAttr, ModuleOp, UnitAttr
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter

from neura.analysis.loops import contains_loop
from neura.dialects.context import array_of
from neura.dialects.effects import is_pure, is_speculatable
from neura.dialects.location import locate
from neura.dialects.taskflow import CounterOp, HyperblockOp, HyperblockYieldOp, TaskOp, tasks_in
from neura.dialects.taskflow.nest import counters_around
from neura.transforms.editing import move_before, substitute, terminator
from neura.transforms.hyperblocks.to_scf import loop_marks
from neura.transforms.kernels.loop_tree import ORDINARY
from neura.transforms.stock.lower_affine import lower_affine


def construct_hyperblocks(
    task: TaskOp, counter_units: int | None = None, ordinary_innermost: bool = False
) -> None:
    """Rewrites one task. Outer loops get the first of `counter_units`; None is no limit."""
    lower_affine(task)
    is_past_this_stage = any(
        isinstance(op, CounterOp | HyperblockOp) or op.name == "neura.kernel" for op in task.walk()
    )
    if is_past_this_stage or len(task.body.blocks) > 1:
        return
    if ordinary_innermost:
        for loop in filter(_is_innermost, task.walk()):
            loop.attributes[ORDINARY] = UnitAttr()
    block = task.body.block
    counted = _choose_counted_loops(block, counter_units)
    for op in list(block.ops):
        if op in counted:
            assert isinstance(op, scf.ForOp)
            _NestFlattener(op, counted).flatten()
    for run in _runs_between(block, lambda op: isinstance(op, CounterOp | HyperblockOp)):
        if not all(map(is_pure, run)):
            place = InsertPoint.before(run[-1].next_op or task.terminator)
            Rewriter.insert_op(_straight_hyperblock(run, None, place), place)


def _is_innermost(op: Operation) -> bool:
    return isinstance(op, scf.ForOp) and not contains_loop(op)


def _choose_counted_loops(block: Block, units: int | None) -> set[Operation]:
    counted: set[Operation] = set()
    waiting = deque(_for_loops(block))
    while waiting:
        loop = waiting.popleft()
        if ORDINARY in loop.attributes or not isinstance(loop.lb.type, IndexType):
            continue
        if len(counted) == units:
            loop.attributes[ORDINARY] = UnitAttr()
            continue
        counted.add(loop)
        if not loop.iter_args or _hands_on_its_iter_args(loop):
            waiting += _for_loops(loop.body.block)
    return counted


def _for_loops(block: Block) -> list[scf.ForOp]:
    return [op for op in block.ops if isinstance(op, scf.ForOp)]


def _hands_on_its_iter_args(loop: scf.ForOp) -> bool:
    """Whether the loop's iter_args only pass through the one loop inside it."""
    body = loop.body.block
    inner, carried = _for_loops(body), body.args[1:]
    return (
        len(inner) == 1
        and tuple(inner[0].iter_args) == carried
        and tuple(terminator(body).operands) == tuple(inner[0].results)
        and all(argument.has_one_use() for argument in carried)
    )


def _runs_between(block: Block, is_break: Callable[[Operation], bool]) -> list[list[Operation]]:
    groups = groupby(list(block.ops)[:-1], is_break)
    return [list(ops) for breaks, ops in groups if not breaks]


class _NestFlattener:
    """Replaces one outermost loop by counters, and then hyperblocks."""

    def __init__(self, root: scf.ForOp, counted: set[Operation]) -> None:
        self.root = root
        self.counted = counted
        self.before = InsertPoint.before(root)
        self.ops: list[Operation] = []

    def flatten(self) -> None:
        loops = [op for op in self.root.walk() if op in self.counted]
        bounds = self._hoist_invariants(bound for loop in loops for bound in loop.operands[:3])
        self._flatten(self.root, None, 1)
        leading: dict[Operation, None] = {}
        for op in self.ops:
            owners = [operand.owner for operand in op.operands]
            if isinstance(op, CounterOp) and all(o in leading or o.parent for o in owners):
                leading[op] = None
        Rewriter.insert_op([*leading, *(op for op in self.ops if op not in leading)], self.before)
        Rewriter.erase_op(self.root)
        for op in bounds:
            if isinstance(op, arith.ConstantOp) and not op.result.uses:
                Rewriter.erase_op(op)

    def _hoist_invariants(self, bounds: Iterable[SSAValue]) -> list[Operation]:
        """Moves what the bounds need out of the nest where it can; returns all that they need."""
        needed: dict[Operation, None] = {}
        waiting = list(bounds)
        while waiting:
            owner = waiting.pop().owner
            if isinstance(owner, Operation) and owner not in needed and is_speculatable(owner):
                needed[owner] = None
                waiting += owner.operands
        for op in [op for op in self.root.walk() if op in needed]:
            if not any(self.root.is_ancestor(operand.owner) for operand in op.operands):
                move_before(op, self.root)
        return list(needed)

    def _flatten(self, loop: scf.ForOp, parent: CounterOp | None, carry_depth: int) -> None:
        bounds = [_literal_or(bound) for bound in (loop.lb, loop.ub, loop.step)]
        counter = CounterOp(parent.index if parent else None, bounds, loop_marks(loop))
        locate(counter, loop)
        self.ops.append(counter)
        body = loop.body.block
        body.args[0].replace_all_uses_with(counter.index)
        if loop.iter_args and not any(op in self.counted for op in body.ops):
            self.ops.append(_carrying_hyperblock(loop, counter, carry_depth))
            return
        for argument, init in zip(body.args[1:], loop.iter_args, strict=True):
            argument.replace_all_uses_with(init)
        for is_counted, group in groupby(list(body.ops)[:-1], self.counted.__contains__):
            if not is_counted:
                self.ops += _straight_hyperblock(list(group), counter, self.before)
                continue
            for inner in group:
                assert isinstance(inner, scf.ForOp)
                self._flatten(inner, counter, carry_depth + 1 if loop.iter_args else 1)
                Rewriter.erase_op(inner)
        for result, value in zip(loop.results, terminator(body).operands, strict=True):
            result.replace_all_uses_with(value)


def _literal_or(bound: SSAValue) -> int | SSAValue:
    owner = bound.owner
    if isinstance(owner, arith.ConstantOp) and isinstance(owner.value, IntegerAttr):
        return owner.value.value.data
    return bound


def _straight_hyperblock(
    ops: Sequence[Operation], trigger: CounterOp | None, constants: InsertPoint
) -> list[Operation]:
    """A hyperblock of `ops`, or none if they are all constants that other code uses."""
    block = Block()
    for op in ops:
        op.detach()
        block.add_op(op)
    escaping: list[SSAValue] = []
    for op in ops:
        used = [r for r in op.results if any(not block.is_ancestor(u.operation) for u in r.uses)]
        if used and isinstance(op, arith.ConstantOp):
            op.detach()
            Rewriter.insert_op(op, constants)
        else:
            escaping += used
    if block.first_op is None:
        return []
    block.add_op(HyperblockYieldOp([], escaping))
    types = [value.type for value in escaping]
    hyperblock = HyperblockOp(_take_indices(block, trigger), [], types, Region(block))
    locate(hyperblock, ops[0])
    for value, result in zip(escaping, hyperblock.outputs, strict=True):
        value.replace_uses_with_if(result, lambda use: not block.is_ancestor(use.operation))
    return [hyperblock]


def _carrying_hyperblock(loop: scf.ForOp, counter: CounterOp, carry_depth: int) -> HyperblockOp:
    """A hyperblock of the loop's whole body, which takes over its iter_args and results."""
    block = loop.body.detach_block(0)
    block.erase_arg(block.args[0])
    end = terminator(block)
    Rewriter.replace_op(end, HyperblockYieldOp(end.operands, end.operands))
    depth = None if carry_depth == len(counters_around(counter)) else carry_depth
    indices = _take_indices(block, counter)
    hyperblock = HyperblockOp(indices, loop.iter_args, loop.result_types, Region(block), depth)
    locate(hyperblock, loop)
    for old, new in zip(loop.results, hyperblock.outputs, strict=True):
        old.replace_all_uses_with(new)
    return hyperblock


def _take_indices(block: Block, trigger: CounterOp | None) -> list[SSAValue]:
    """Gives the block an argument for its trigger, and for each outer index that it uses."""
    used = {operand for op in block.walk() for operand in op.operands}
    chain = counters_around(trigger)
    indices: list[SSAValue] = [c.index for c in chain if c is trigger or c.index in used]
    arguments = {index: block.insert_arg(index.type, n) for n, index in enumerate(indices)}
    substitute(block.walk(), arguments)
    return indices


@dataclass(frozen=True)
class ConstructHyperblocksPass(ModulePass):
    """Turns the loops of each task into counters and hyperblocks.

        affine.for %i = 0 to 4 {            %i = taskflow.counter {0, 4, 1}
          A                                 %j = taskflow.counter parent(%i) {0, 8, 1}
          affine.for %j = 0 to 8 { B }  ->  taskflow.hyperblock indices(%i) { A }
        }                                   taskflow.hyperblock indices(%i, %j) { B }

    Affine ops become memref, scf and arith ops. A loop that no counter can stand for stays whole in
    a hyperblock: one under an `if`, an uncounted one, or one that finds no counter unit.
    """

    name = "construct-hyperblock-from-task"

    ordinary_innermost: bool = False
    """Leave each innermost loop in its hyperblock, as ordinary ops."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        units = len(array_of(ctx).tiles_for("counter"))
        for task in tasks_in(op):
            construct_hyperblocks(task, units, self.ordinary_innermost)
