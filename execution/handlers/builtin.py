"""Runs the casts that partial conversions leave behind."""

from __future__ import annotations

from xdsl.ir import Operation

from ...dialects.semantics import evaluator_of, value_type
from ...target.arithmetic import Trap
from ..scope import Scope, Step, handles


@handles("builtin.unrealized_conversion_cast")
def _cast(op: Operation, scope: Scope) -> Step:
    if function := evaluator_of(op):
        return scope.apply(function, op.operands, op.results[0])
    sources, results = ([*map(value_type, types)] for types in (op.operand_types, op.result_types))
    if sources != results or None in sources:
        raise Trap("only casts between integers, or to a type that is held alike, have a meaning")
    return scope.apply_all(lambda payloads: payloads, op)
