"""Runs the casts that partial conversions leave behind."""

from __future__ import annotations

from xdsl.ir import Operation

from neura.dialects.semantics import evaluator_of
from neura.execution.scope import Scope, Step, handles


@handles("builtin.unrealized_conversion_cast")
def _cast(op: Operation, scope: Scope) -> Step:
    if function := evaluator_of(op):
        return scope.apply(function, op.operands, op.results[0])
    return scope.apply_all(lambda payloads: payloads, op)
