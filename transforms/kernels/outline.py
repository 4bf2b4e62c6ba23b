"""Moves host code into a kernel."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from neura.dialects.location import locate
from neura.dialects.neura import KernelOp, YieldOp
from neura.dialects.semantics import constant_of


def free_values(ops: Iterable[Operation]) -> list[SSAValue]:
    """What the ops and their regions use but do not define, in the order of first use."""
    nested = [inner for op in ops for inner in op.walk()]
    defined: set[SSAValue] = {result for op in nested for result in op.results}
    defined.update(a for op in nested for r in op.regions for block in r.blocks for a in block.args)
    return [v for v in dict.fromkeys(v for op in nested for v in op.operands) if v not in defined]


def isolate(
    blocks: Sequence[Block], key: Callable[[SSAValue], int] = lambda _: 0
) -> list[SSAValue]:
    """Makes what the blocks use from outside leading arguments of the first, sorted by `key`, and
    returns those values. Literals are copied in."""
    entry, own = blocks[0], {argument for block in blocks for argument in block.args}
    ops = [op for block in blocks for op in block.ops]
    inside: dict[SSAValue, SSAValue] = {}
    inputs, literals = list[SSAValue](), list[Operation]()
    for value in sorted((value for value in free_values(ops) if value not in own), key=key):
        if isinstance(value.owner, Operation) and constant_of(value) is not None:
            literals.append(value.owner.clone())
            inside[value] = literals[-1].results[0]
        else:
            inside[value] = entry.insert_arg(value.type, len(inputs))
            inputs.append(value)
    for inner in (inner for op in ops for inner in op.walk()):
        if not inside.keys().isdisjoint(inner.operands):
            inner.operands = [inside.get(operand, operand) for operand in inner.operands]
    Rewriter.insert_op(literals, InsertPoint.at_start(entry))
    return inputs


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
        for use in uses[output]:
            use.operation.operands[use.index] = result
    return kernel
