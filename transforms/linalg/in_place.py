"""Finds the tensors that a loop may update in place, as tiling writes them:

    %r = scf.for ... iter_args(%t = %init) { %u = tensor.insert_slice %tile into %t; yield %u }

If nothing reads a version of the tensor once the next is made, all versions share one buffer.
The loop then copies the tensor once, and not on every trip.
"""

from __future__ import annotations

from dataclasses import dataclass, field

from xdsl.dialects import affine, scf, tensor
from xdsl.ir import Block, Operation, SSAValue, Use

from .queries import is_tensor

_LOOPS = affine.ForOp | scf.ForOp
_INSERTS = tensor.InsertOp | tensor.InsertSliceOp
_READS = tensor.ExtractOp | tensor.ExtractSliceOp | tensor.DimOp


@dataclass
class InPlace:
    ops: set[Operation] = field(default_factory=set)
    """The insertions into such a buffer, and the slices of it, which must be copied at once."""
    inits: set[tuple[Operation, int]] = field(default_factory=set)
    """The operands of outermost loops from which such a buffer is to be filled."""


def _comes_before(op: Operation, other: Operation, block: Block) -> bool:
    outer = block.find_ancestor_op_in_block(op)
    return outer is not None and outer.is_before_in_block(other)


def _versions(loop: Operation, number: int) -> list[Use] | None:
    """The uses of all versions of a carried tensor, if they form one chain up to its yield."""
    body = loop.regions[0].block
    value: SSAValue = body.args[1 + number]
    found: list[Use] = []
    while True:
        reads = [use.operation for use in value.uses if isinstance(use.operation, _READS)]
        others = [use for use in value.uses if not isinstance(use.operation, _READS)]
        if len(others) != 1 or (op := others[0].operation).parent is not body:
            return None
        if not all(_comes_before(read, op, body) for read in reads):
            return None
        found += value.uses
        position = others[0].index
        if op is body.last_op:
            return found if position == number else None
        if isinstance(op, _INSERTS) and position == 1:
            value = op.results[0]
            continue
        carried = position - len(op.operands) + len(op.results)
        if not isinstance(op, _LOOPS) or (inner := _versions(op, carried)) is None:
            return None
        found += inner
        value = op.results[carried]


def find_in_place(function: Operation) -> InPlace:
    found, inner = InPlace(), set[tuple[Operation, int]]()
    for loop in (op for op in function.walk() if isinstance(op, _LOOPS)):
        for result in filter(is_tensor, loop.results):
            init = loop, len(loop.operands) - len(loop.results) + result.index
            if init not in inner and (uses := _versions(loop, result.index)) is not None:
                found.inits.add(init)
                found.ops.update(use.operation for use in uses)
                inner.update((use.operation, use.index) for use in uses)
    return found
