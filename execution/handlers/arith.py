"""Runs arith's constants. Its other ops are rows of the op table, or composite."""

from __future__ import annotations

from xdsl.ir import Operation

from ...dialects.semantics import constant_of
from ...target.arithmetic import Trap
from .. import composite
from ..scope import Scope, handles

composite.register("arith")


@handles("arith.constant")
def _constant(op: Operation, scope: Scope) -> None:
    if (payload := constant_of(op.results[0])) is None:
        raise Trap(f"the interpreter has no values of type {op.results[0].type}")
    scope.define(op.results[0], payload)
