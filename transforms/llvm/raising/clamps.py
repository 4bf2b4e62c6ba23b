"""Removes each `min` and `max` whose outcome the branches around it have settled.

LLVM clamps the trip count of a loop that counts down, even under the guard that it has trips:

    scf.if (%n > 2) { %last = arith.minsi 1, %n - 2; ... }    ->    scf.if (%n > 2) { %last = 1 }

The clamp would hide from the dependence analysis how far the loop goes.
"""

from __future__ import annotations

from xdsl.dialects import arith, scf
from xdsl.dialects.builtin import IntegerType, i1
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import Rewriter

from ....analysis.dependence_problem import satisfiable
from ....analysis.domain import Domains
from ....analysis.linear import Linear

_Clamp = arith.MinSIOp | arith.MaxSIOp


def _guarded_by(op: Operation, domains: Domains) -> list[Linear]:
    if (owner := op.parent_op()) is None:
        return []
    facts = _guarded_by(owner, domains)
    if isinstance(owner, scf.IfOp):
        facts += domains.of_condition(owner.cond, op.parent_region() is owner.true_region)
    return facts


def _winner(op: _Clamp, domains: Domains) -> SSAValue | None:
    if not isinstance(op.result.type, IntegerType) or op.result.type == i1:
        return None
    left, right = (domains.evolution.form(operand, op) for operand in op.operands)
    facts = _guarded_by(op, domains)
    if not (facts and domains.ranges.is_exact(left) and domains.ranges.is_exact(right)):
        return None
    lead = left - right if isinstance(op, arith.MaxSIOp) else right - left
    for winner, rival_wins in ((op.lhs, lead * -1 - 1), (op.rhs, lead - 1)):
        if not satisfiable([*facts, rival_wins]):
            return winner
    return None


def drop_settled_clamps(function: Operation) -> None:
    domains = Domains()
    for op in [op for op in function.walk() if isinstance(op, _Clamp)]:
        if (winner := _winner(op, domains)) is not None:
            Rewriter.replace_op(op, [], [winner])
            domains = Domains()
