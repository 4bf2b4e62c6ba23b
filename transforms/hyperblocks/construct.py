"""--construct-hyperblock-from-task"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from itertools import groupby

from xdsl.context import Context
from xdsl.dialects import arith, scf
from xdsl.dialects.builtin import IndexType, IntegerAttr, ModuleOp, UnitAttr
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter

from ...analysis.loops import contains_loop, outermost_loops
from ...dialects.context import array_of
from ...dialects.effects import is_pure
from ...dialects.location import locate
from ...dialects.neura import KernelOp, holds_kernels
from ...dialects.taskflow import (
    CounterOp,
    HyperblockOp,
    HyperblockYieldOp,
    IterArgOp,
    IterNextOp,
    TaskOp,
    tasks_in,
)
from ...dialects.taskflow.nest import counters_around
from ..editing import substitute, terminator
from ..loops.nests import hands_on_iter_args, hoist_bounds
from ..stock.lower_affine import lower_affine
from .marks import ON_HOST, ORDINARY, loop_marks


def _has_counters(task: TaskOp) -> bool:
    return any(isinstance(op, CounterOp | HyperblockOp) for op in task.walk())


def _flatten_nests(task: TaskOp, counter_units: int | None, ordinary_innermost: bool) -> None:
    counted = _choose_counted_loops(task, counter_units, ordinary_innermost)
    for root in [loop for loop in counted if loop.parent_op() not in counted]:
        _NestFlattener(root, counted).flatten()


def construct_hyperblocks(
    task: TaskOp, counter_units: int | None = None, ordinary_innermost: bool = False
) -> None:
    """Rewrites one task. Outer loops get the first of `counter_units`; None is no limit."""
    lower_affine(task)
    if _has_counters(task):
        return
    _flatten_nests(task, counter_units, ordinary_innermost)
    if len(task.body.blocks) == 1 and not holds_kernels(task):
        for run in _runs_between(task.body.block, lambda op: op.dialect_name() == "taskflow"):
            if not all(map(is_pure, run)):
                wrap_in_hyperblock(run)


def wrap_in_hyperblock(ops: Sequence[Operation]) -> list[Operation]:
    """Replaces neighbouring ops with a hyperblock that runs once, unless they are constants."""
    assert ops[-1].next_op is not None
    place = InsertPoint.before(ops[-1].next_op)
    Rewriter.insert_op(hyperblock := _straight_hyperblock(ops, None, place), place)
    return hyperblock


def _choose_counted_loops(
    task: TaskOp, units: int | None, ordinary_innermost: bool
) -> dict[scf.ForOp, None]:
    """The loops that get counters, breadth first. Those that find no unit are marked ordinary."""
    counted: dict[scf.ForOp, None] = {}
    in_kernels = {
        op for kernel in task.walk() if isinstance(kernel, KernelOp) for op in kernel.walk()
    }
    waiting = deque(outermost_loops(task))
    while waiting:
        loop = waiting.popleft()
        if ORDINARY in loop.attributes or loop in in_kernels:
            continue
        is_hosts = ON_HOST in loop.attributes or (in_kernels and holds_kernels(loop))
        if isinstance(loop, scf.ForOp) and isinstance(loop.lb.type, IndexType) and not is_hosts:
            if len(counted) == units or (ordinary_innermost and not contains_loop(loop)):
                loop.attributes[ORDINARY] = UnitAttr()
                continue
            counted[loop] = None
        waiting += outermost_loops(loop)
    return counted


def _one_hyperblock_carries(loop: scf.ForOp, counted: Container[Operation]) -> bool:
    """Whether the loop's iter_args only pass through the loops in it, down to one body."""
    inner = [op for op in loop.body.ops if isinstance(op, scf.ForOp) and op in counted]
    if len(inner) != 1:
        return not inner
    return hands_on_iter_args(loop, inner[0]) and _one_hyperblock_carries(inner[0], counted)


def _runs_between(block: Block, is_break: Callable[[Operation], bool]) -> list[list[Operation]]:
    groups = groupby(list(block.ops)[:-1], is_break)
    return [list(ops) for breaks, ops in groups if not breaks]


class _NestFlattener:
    """Replaces one nest of counted loops by counters, and then hyperblocks."""

    def __init__(self, root: scf.ForOp, counted: Container[Operation]) -> None:
        self.root = root
        self.counted = counted
        self.before = InsertPoint.before(root)
        self.ops: list[Operation] = []

    def flatten(self) -> None:
        loops = [op for op in self.root.walk() if op in self.counted]
        bounds = hoist_bounds(loops, self.root)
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
        carried: Sequence[SSAValue] = loop.iter_args
        is_handed_on = bool(carried) and _one_hyperblock_carries(loop, self.counted)
        if not is_handed_on:
            starts = [locate(IterArgOp(counter.index, init), loop) for init in carried]
            self.ops += starts
            carried = [start.current for start in starts]
        for argument, value in zip(body.args[1:], carried, strict=True):
            argument.replace_all_uses_with(value)
        for is_counted, group in groupby(list(body.ops)[:-1], self.counted.__contains__):
            if not is_counted:
                self.ops += _straight_hyperblock(list(group), counter, self.before)
                continue
            for inner in group:
                assert isinstance(inner, scf.ForOp)
                self._flatten(inner, counter, carry_depth + 1 if is_handed_on else 1)
                Rewriter.erase_op(inner)
        finals: Sequence[SSAValue] = terminator(body).operands
        if not is_handed_on:
            ends = [locate(IterNextOp(*pair), loop) for pair in zip(carried, finals, strict=True)]
            self.ops += ends
            finals = [end.final for end in ends]
        for result, value in zip(loop.results, finals, strict=True):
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

    Affine ops become memref, scf and arith ops. A nest under an `if` gets a tree of its own there.
    A loop that no counter can stand for stays whole in a hyperblock: an uncounted one, or one that
    finds no counter unit.
    """

    name = "construct-hyperblock-from-task"

    ordinary_innermost: bool = False
    """Leave each innermost loop in its hyperblock, as ordinary ops."""
    share_counter_units: bool = False
    """Give every counted loop a counter, since counters can share a unit in time."""
    keep_host_code: bool = False
    """Turn only `scf.for` nests, and leave the code around them as it is, in no hyperblock."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        units = None if self.share_counter_units else len(array_of(ctx).tiles_for("counter"))
        for task in tasks_in(op):
            if not self.keep_host_code:
                construct_hyperblocks(task, units, self.ordinary_innermost)
            elif not _has_counters(task):
                _flatten_nests(task, units, self.ordinary_innermost)
