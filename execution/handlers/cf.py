"""Runs cf's branches and assertions."""

from __future__ import annotations

from xdsl.dialects import cf

from ...dialects.semantics import required_type
from ...target.arithmetic import fit
from ..behaviours import assertion
from ..scope import Scope, Step, handles


@handles("cf.br")
def _br(op: cf.BranchOp, scope: Scope) -> Step:
    return scope.jump(op.successor, op.arguments)


@handles("cf.cond_br")
def _cond_br(op: cf.ConditionalBranchOp, scope: Scope) -> Step:
    taken = scope.jump(op.then_block, op.then_arguments)
    return scope.branch(op.cond, taken, scope.jump(op.else_block, op.else_arguments))


@handles("cf.switch")
def _switch(op: cf.SwitchOp, scope: Scope) -> Step:
    type = required_type(op.flag, op)
    values = op.case_values.get_values() if op.case_values else ()
    cases = {
        fit(value, type): scope.jump(block, arguments)
        for value, block, arguments in zip(values, op.case_blocks, op.case_operand, strict=False)
    }
    return scope.switch(op.flag, cases, scope.jump(op.default_block, op.default_operands))


@handles("cf.assert")
def _assert(op: cf.AssertOp, scope: Scope) -> Step:
    return scope.apply(assertion(op.msg.data), [op.arg])
