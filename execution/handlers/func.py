"""Runs calls."""

from __future__ import annotations

from xdsl.dialects import func

from ..library import call_step
from ..scope import Scope, Step, handles


@handles("func.call")
def _call(op: func.CallOp, scope: Scope) -> Step:
    return call_step(op, op.callee.root_reference.data, scope)
