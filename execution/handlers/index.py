"""Runs the index dialect. Its three rounding divisions are composite."""

from __future__ import annotations

from xdsl.ir import Operation

from ...dialects.semantics import FOREIGN_OPS, Meaning, signature_of
from ...dialects.stock import index
from ...target.arithmetic import wrap
from ...target.ops import evaluator
from .. import composite
from ..scope import Scope, Step, handles

composite.register("index")
_ROWS = {
    kind.name: FOREIGN_OPS[kind.ARITH]
    for kind in index.Index.operations
    if issubclass(kind, index.BinaryOp) and kind.ARITH in FOREIGN_OPS
}


@handles(*_ROWS, "index.cmp")
def _arithmetic(op: Operation, scope: Scope) -> Step:
    name, kind = Meaning("icmp", op.pred.data) if isinstance(op, index.CmpOp) else _ROWS[op.name]
    return scope.apply(evaluator(name, signature_of(op, kind)), op.operands, op.results[0])


@handles("index.casts", "index.castu")
def _cast(op: index.CastSOp, scope: Scope) -> Step:
    signature, is_signed = signature_of(op), op.is_signed
    bits = signature.sources[0].bits

    def cast(value: int) -> int:
        unsigned = value & (1 << bits) - 1
        return wrap(unsigned - is_signed * (unsigned >> bits - 1 << bits), signature.result.bits)

    return scope.apply(cast, op.operands, op.output)


@handles("index.constant", "index.bool.constant")
def _constant(op: index.ConstantOp, scope: Scope) -> None:
    scope.define(op.result, wrap(op.value.value.data, signature_of(op).result.bits))


@handles("index.sizeof")
def _sizeof(op: index.SizeOfOp, scope: Scope) -> None:
    scope.define(op.result, op.BITS)
