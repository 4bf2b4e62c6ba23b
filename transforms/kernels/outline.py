"""Moves host code into a kernel."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects.location import locate
from ...dialects.neura import KernelOp, YieldOp
from ..editing import isolate, redirect


def make_kernel(
    blocks: Sequence[Block],
    iter_args_init: Sequence[SSAValue],
    result_types: Sequence[Attribute],
    like: Operation,
) -> KernelOp:
    """A kernel of `blocks`, whose first takes the iter_args."""
    return locate(KernelOp(isolate(blocks), iter_args_init, result_types, Region(blocks)), like)


def outline(ops: Sequence[Operation]) -> KernelOp:
    """Replaces neighbouring ops with a kernel that runs them once."""
    block, after = Block(), ops[-1].next_op
    assert after is not None and after.parent is not None
    block.add_ops([after.parent.detach_op(op) for op in ops])
    inner = set(block.walk())
    uses = {r: [u for u in r.uses if u.operation not in inner] for op in ops for r in op.results}
    outputs = [result for result, outside in uses.items() if outside]
    block.add_op(locate(YieldOp((), outputs), ops[-1]))
    kernel = make_kernel([block], (), [output.type for output in outputs], ops[0])
    Rewriter.insert_op(kernel, InsertPoint.before(after))
    for output, result in zip(outputs, kernel.results, strict=True):
        redirect(uses[output], result)
    return kernel
