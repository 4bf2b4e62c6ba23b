"""Replaces llvm ops with those of the func, cf, arith and math dialects, where they have one."""

from __future__ import annotations

from xdsl.dialects import arith, cf, func
from xdsl.dialects.builtin import IndexType, VectorType
from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from ....dialects import llvm
from ....dialects.neura import value_type
from ....dialects.semantics import Meaning, constant_of, meaning_of
from ...editing import constant_before
from ..emitter import Emitter, stock_name, stock_op


class UseStockOp(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: llvm.LLVMOp, rewriter: PatternRewriter) -> None:
        emit = Emitter(op, rewriter)
        if isinstance(op, llvm.ReturnOp):
            rewriter.replace(op, func.ReturnOp(*op.operands))
        elif isinstance(op, llvm.BrOp):
            rewriter.replace(op, cf.BranchOp(op.successor, *op.operands))
        elif isinstance(op, llvm.CondBrOp):
            rewriter.replace(op, cf.ConditionalBranchOp(op.cond, *op.edges[0], *op.edges[1]))
        elif not op.results or not all(map(value_type, (*op.operand_types, *op.result_types))):
            return
        elif (payload := constant_of(op.result)) is not None:
            emit.replace(constant_before(op, payload, op.result.type))
        elif isinstance(op, llvm.ZeroOp) and op.result.type != llvm.PTR:
            emit.replace(emit.constant(0, op.result.type))
        elif meaning := meaning_of(op):
            _use_arithmetic(emit, op, meaning)


def _use_arithmetic(emit: Emitter, op: llvm.LLVMOp, meaning: Meaning) -> None:
    flags = llvm.flags_of(op)
    first, *others = emit.operands
    if meaning.name == "fmul_fadd":
        emit.replace(first.op("mulf", others[0], flags=flags).op("addf", others[1], flags=flags))
        return
    if isinstance(op, llvm.SelectOp):
        emit.replace(others[0].where(first, others[1]))
        return
    # arith lacks these flags: `or disjoint` is an add that cannot wrap, and `zext nneg` a sext.
    if "disjoint" in flags:
        meaning, flags = Meaning("add"), frozenset(["nsw", "nuw"])
    elif "nneg" in flags and meaning.name == "zext":
        meaning = Meaning("sext")
    name = stock_name(meaning._replace(kind="") if isinstance(op, llvm.CompareOp) else meaning)
    shapes = {
        t.get_shape() if isinstance(t, VectorType) else () for t in (first.type, op.result.type)
    }
    if name is not None and first.type != llvm.PTR and len(shapes) == 1:
        kept = {key: value for key, value in op.properties.items() if key == "predicate"}
        emit.replace(emit.value(stock_op(name, op.operands, op.result.type, flags, **kept)))


class ShortenCast(RewritePattern):
    """One `index_cast` in the place of one and a resize."""

    @op_type_rewrite_pattern
    def match_and_rewrite(
        self, op: arith.TruncIOp | arith.IndexCastOp, rewriter: PatternRewriter
    ) -> None:
        inner, type = op.input.owner, op.result.type
        narrows_index = isinstance(op, arith.TruncIOp) and isinstance(inner, arith.IndexCastOp)
        widens_to_index = isinstance(type, IndexType) and isinstance(inner, arith.ExtSIOp)
        if (narrows_index or widens_to_index) and not isinstance(type, VectorType):
            assert isinstance(inner, Operation)
            emit = Emitter(op, rewriter)
            emit.replace(emit(inner.operands[0]).cast("index_cast", type))
