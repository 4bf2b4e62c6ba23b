"""Divides a task between the array and the host. Every innermost loop goes on the array."""

from __future__ import annotations

from xdsl.dialects import arith, scf
from xdsl.dialects.builtin import IntegerAttr
from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from neura.analysis.cost import TRIPS, expect_trips, expected_rounds
from neura.analysis.loops import contains_loop, is_loop
from neura.dialects.location import locate
from neura.dialects.neura import KernelOp, UndefOp
from neura.dialects.taskflow import CounterOp, TaskOp
from neura.target.array import Array
from neura.transforms.hyperblocks.to_scf import rebuild_loops
from neura.transforms.kernels.counted_kernel import is_perfect, make_counted_kernel
from neura.transforms.kernels.loop_tree import ORDINARY, counted_tree
from neura.transforms.kernels.outline import outline
from neura.transforms.loops.hoist import hoist_invariants


def has_counters(array: Array) -> bool:
    return array.supports("counter") and array.supports("extract_predicate")


def make_kernels(owner: Operation, array: Array, fuse: bool) -> None:
    """Turns the scf loops under `owner` into kernels. Only `fuse` flattens an imperfect nest."""
    for op in [op for region in owner.regions for block in region.blocks for op in block.ops]:
        if isinstance(op, KernelOp):
            continue
        tree = counted_tree(op) if has_counters(array) else None
        rounds = expected_rounds(op, tree is not None) if TRIPS in op.attributes else None
        if tree and (fuse or is_perfect(tree)):
            kernel = make_counted_kernel(tree)
        elif is_loop(op) and (ORDINARY in op.attributes or not contains_loop(op)):
            kernel = outline([op])
        else:
            make_kernels(op, array, fuse)
            continue
        if rounds is not None:
            expect_trips(kernel, rounds)


def _share_one_root(block: Block) -> None:
    """Wraps a task's outermost loops in one of a single trip, as counters need one root."""
    ops = list(block.ops)
    places = [k for k, op in enumerate(ops) if is_loop(op)]
    if len(places) < 2:
        return
    span = ops[places[0] : places[-1] + 1]
    inner = {nested for op in span for nested in op.walk()}
    uses = {r: [u for u in r.uses if u.operation not in inner] for op in span for r in op.results}
    outputs = [result for result, outside in uses.items() if outside]
    zero, one = (arith.ConstantOp(IntegerAttr.from_index_int_value(n)) for n in (0, 1))
    unset = [UndefOp(output.type) for output in outputs]
    body = Block(arg_types=[zero.result.type, *(output.type for output in outputs)])
    root = locate(scf.ForOp(zero, one, one, unset, body), span[0])
    Rewriter.insert_op([zero, one, *unset, root], InsertPoint.before(span[0]))
    body.add_ops([*map(block.detach_op, span), scf.YieldOp(*outputs)])
    for output, result in zip(outputs, root.results, strict=True):
        for use in uses[output]:
            use.operation.operands[use.index] = result


def task_to_kernels(task: TaskOp, array: Array, fuse: bool) -> None:
    """Replaces a task's hyperblocks with kernels. Static counters stay, as a summary."""
    entry = task.body.blocks[0]
    counters = [op for op in entry.ops if isinstance(op, CounterOp)]
    is_static = all(isinstance(bound, int) for counter in counters for bound in counter.bounds)
    copies: dict[SSAValue, SSAValue] = {}
    summary = [counter.clone(copies) for counter in counters if is_static]
    if any(isinstance(op, KernelOp) for op in task.walk()):
        return
    rebuild_loops(task)
    hoist_invariants(task)
    if fuse:
        _share_one_root(entry)
    make_kernels(task, array, fuse)
    Rewriter.insert_op(summary, InsertPoint.at_start(entry))
