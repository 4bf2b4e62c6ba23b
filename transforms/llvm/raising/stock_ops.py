"""Replaces llvm ops with those of the func, cf, arith and math dialects, where they have one."""

from __future__ import annotations

from xdsl.dialects import cf, func
from xdsl.dialects.builtin import IndexType, VectorType
from xdsl.ir import Operation
from xdsl.rewriter import Rewriter

from neura.dialects import llvm
from neura.dialects.location import locate
from neura.dialects.neura import value_type
from neura.dialects.semantics import Meaning, constant_of, meaning_of
from neura.transforms.editing import constant_before
from neura.transforms.llvm.emitter import Emitter, stock_name, stock_op


def use_stock_op(op: llvm.LLVMOp) -> None:
    if isinstance(op, llvm.ReturnOp):
        Rewriter.replace_op(op, locate(func.ReturnOp(*op.operands), op))
    elif isinstance(op, llvm.BrOp):
        Rewriter.replace_op(op, locate(cf.BranchOp(op.successor, *op.operands), op))
    elif isinstance(op, llvm.CondBrOp):
        (then, then_values), (other, other_values) = op.edges
        branch = cf.ConditionalBranchOp(op.cond, then, then_values, other, other_values)
        Rewriter.replace_op(op, locate(branch, op))
    elif not op.results or not all(map(value_type, (*op.operand_types, *op.result_types))):
        return
    elif (payload := constant_of(op.result)) is not None:
        Emitter(op).replace(constant_before(op, payload, op.result.type))
    elif isinstance(op, llvm.ZeroOp) and op.result.type != llvm.PTR:
        Emitter(op).replace(Emitter(op).constant(0, op.result.type))
    elif meaning := meaning_of(op):
        _use_arithmetic(op, meaning)


def _use_arithmetic(op: llvm.LLVMOp, meaning: Meaning) -> None:
    emit, flags = Emitter(op), llvm.flags_of(op)
    first, *others = emit.operands
    if meaning.name == "fmul_fadd":
        emit.replace(first.op("mulf", others[0], flags=flags).op("addf", others[1], flags=flags))
        return
    if isinstance(op, llvm.SelectOp):
        emit.replace(others[0].where(first, others[1]))
        return
    # These two flags live on in the choice of op.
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


def shorten_cast(op: Operation) -> None:
    """One `index_cast` in the place of one and a resize."""
    inner = op.operands[0].owner if op.name in ("arith.trunci", "arith.index_cast") else None
    if not isinstance(inner, Operation) or isinstance(op.results[0].type, VectorType):
        return
    narrows_index = op.name == "arith.trunci" and inner.name == "arith.index_cast"
    widens_to_index = isinstance(op.results[0].type, IndexType) and inner.name == "arith.extsi"
    if narrows_index or widens_to_index:
        emit = Emitter(op)
        emit.replace(emit(inner.operands[0]).cast("index_cast", op.results[0].type))
