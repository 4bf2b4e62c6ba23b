"""Expands memset, memcpy and memmove into loads and stores, as LLVM's LowerMemIntrinsics does."""

from __future__ import annotations

from xdsl.dialects.builtin import IntegerType, i8, i64
from xdsl.dialects.llvm import ShlOp
from xdsl.ir import Block, OpResult, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from ...analysis.induction import NO_WRAP
from ...dialects import llvm
from ...dialects.llvm import Edge
from ...dialects.location import locate
from ...dialects.semantics import constant_of, meaning_of
from .blocks import new_block_after, open_gap
from .emitter import Emitter, Value

WIDEST = 8
MOST_WITHOUT_LOOP = 4 * WIDEST


class LowerTransfer(RewritePattern):
    """A short transfer becomes straight code and any other a loop, as wide as its length allows."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: llvm.TransferOp, rewriter: PatternRewriter) -> None:
        length = constant_of(op.length)
        if length is not None and 0 <= length <= MOST_WITHOUT_LOOP:
            _write_out(Emitter(op, rewriter), op, length)
        else:
            _make_loops(op)
        rewriter.erase(op)


def _write_out(emit: Emitter, op: llvm.TransferOp, length: int) -> None:
    """All reads come before all writes, which is right for overlapping ranges too."""
    pieces, offset = list[tuple[int, int]](), 0
    while offset < length:
        pieces.append((offset, min(WIDEST, 1 << (length - offset).bit_length() - 1)))
        offset += pieces[-1][1]

    def address(base: SSAValue, offset: int) -> SSAValue:
        return emit.insert(llvm.GEPOp.of(base, i8, [offset], inbounds=True)).result

    values = [
        emit.insert(llvm.LoadOp.make([address(op.source, offset)], IntegerType(8 * width))).result
        if isinstance(op, llvm.CopyOp)
        else _repeated(emit(op.operands[1]), width).ssa
        for offset, width in pieces
    ]
    for value, (offset, _) in zip(values, pieces, strict=True):
        emit.insert(llvm.StoreOp.make([value, address(op.destination, offset)]))


def _repeated(byte: Value, width: int) -> Value:
    ones = (1 << 8 * width) // 255
    if (known := constant_of(byte.ssa)) is not None:
        return byte.emit.constant((known & 255) * ones, IntegerType(8 * width))
    return byte.resize(8 * width) * ones if width > 1 else byte


def _known_factor(value: SSAValue, depth: int = 6) -> int:
    """A power of two, up to `WIDEST`, that divides the value."""
    if (known := constant_of(value)) is not None:
        return min(WIDEST, known & -known or WIDEST)
    meaning = meaning_of(value.op) if isinstance(value, OpResult) and depth else None
    if meaning is None or not isinstance(value, OpResult):
        return 1
    factors = [_known_factor(operand, depth - 1) for operand in value.op.operands[-2:]]
    if meaning.name == "shl" and (amount := constant_of(value.op.operands[1])) is not None:
        return min(WIDEST, factors[0] << max(0, min(amount, WIDEST)))
    if meaning.name in ("mul", "and"):
        return min(WIDEST, factors[0] * factors[1]) if meaning.name == "mul" else max(factors)
    return min(factors) if meaning.name in ("add", "sub", "sel", "sext", "zext") else 1


def _count(length: Value, width: int) -> Value:
    shift, op = width.bit_length() - 1, length.ssa.owner
    if (known := constant_of(length.ssa)) is not None:
        return length.emit.constant(known >> shift, i64)
    if isinstance(op, ShlOp) and llvm.flags_of(op) & NO_WRAP and constant_of(op.rhs) == shift:
        return length.emit(op.lhs).resize(64)
    return (length.shift_right(shift) if shift else length).resize(64)


def _runs_backward(op: llvm.TransferOp) -> bool | None:
    """Whether the copy must start at the end. None if only the addresses can tell."""
    if not isinstance(op, llvm.MemmoveOp):
        return False
    (to, to_offset), (source, offset) = map(llvm.split_offset, op.operands[:2])
    return to_offset > offset if to is source else None


def _make_loops(op: llvm.TransferOp) -> None:
    before, after = open_gap(op)
    emit, width = Emitter(op), _known_factor(op.length)
    count = _count(emit(op.length), width)
    fill = None if isinstance(op, llvm.CopyOp) else _repeated(emit(op.operands[1]), width).ssa
    zero, backward = emit.constant(0, i64).ssa, _runs_backward(op)
    start = new_block_after(before)
    loops = [
        Edge(_loop(op, new_block_after(start, [i64]), after, count.ssa, width, fill, way), [zero])
        for way in ([True, False] if backward is None else [backward])
    ]
    if backward is None:
        is_above = emit(op.destination).test("ugt", op.operands[1])
        start.add_op(locate(llvm.CondBrOp.of(is_above.ssa, *loops), op))
    else:
        start.add_op(locate(llvm.BrOp.of(*loops), op))
    before.add_op(locate(llvm.CondBrOp.of(count.test("ne", 0).ssa, Edge(start), Edge(after)), op))


def _loop(
    op: llvm.TransferOp,
    body: Block,
    after: Block,
    count: SSAValue,
    width: int,
    fill: SSAValue | None,
    backward: bool,
) -> Block:
    element, end = IntegerType(8 * width), locate(llvm.UnreachableOp.make(), op)
    body.add_op(end)
    emit = Emitter(end)
    done = emit(body.args[0]).op("addi", 1, flags=NO_WRAP)
    index = emit(count).op("subi", done, flags=NO_WRAP).ssa if backward else body.args[0]

    def address(base: SSAValue) -> SSAValue:
        return emit.insert(llvm.GEPOp.of(base, element, [index], inbounds=True)).result

    value = fill or emit.insert(llvm.LoadOp.make([address(op.operands[1])], element)).result
    emit.insert(llvm.StoreOp.make([value, address(op.destination)]))
    emit.insert(llvm.CondBrOp.of(done.test("eq", count).ssa, Edge(after), Edge(body, [done.ssa])))
    emit.replace()
    return body
