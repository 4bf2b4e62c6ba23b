"""Runs `ub.poison`. Any value would do, and it is 0."""

from __future__ import annotations

from xdsl.dialects import ub
from xdsl.dialects.builtin import MemRefType

from ...dialects.semantics import required_type
from ..behaviours import zero_of
from ..memory import MemRef
from ..scope import Scope, handles


@handles("ub.poison")
def _poison(op: ub.PoisonOp, scope: Scope) -> None:
    zero = zero_of(required_type(op.result, op))
    if isinstance(type := op.result.type, MemRefType):
        zero = MemRef.dense(0, [max(size, 0) for size in type.get_shape()], 0)
    scope.define(op.result, zero)
