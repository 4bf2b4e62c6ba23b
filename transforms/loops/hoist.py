"""--affine-loop-invariant-code-motion"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass
from xdsl.traits import IsolatedFromAbove

from ...analysis.access import access_of, data_accesses_in
from ...analysis.dependence import Dependences
from ...analysis.loops import is_loop, ops_outside
from ...dialects.effects import is_pure, is_speculatable
from ..editing import is_defined_in, move_before
from .nests import certain_ops


def _hoist_from(loop: Operation) -> None:
    certain, dependences = certain_ops(loop), Dependences()
    writes = [access for access in data_accesses_in(loop) if access.writes]

    def may_run_earlier(op: Operation) -> bool:
        is_certain = op in certain
        if (access := access_of(op)) is None:
            return is_pure(op) if is_certain else is_speculatable(op)
        if access.writes or any(dependences.can_meet(access, write, [loop]) for write in writes):
            return False
        assert loop.parent is not None
        return is_certain or dependences.is_in_bounds(access, loop.parent)

    for op in ops_outside(loop, lambda op: op.has_trait(IsolatedFromAbove)):
        if not any(is_defined_in(operand, loop) for operand in op.operands) and may_run_earlier(op):
            move_before(op, loop)


def hoist_invariants(root: Operation) -> None:
    for loop in [op for op in root.walk(region_first=True) if is_loop(op)]:
        _hoist_from(loop)


@dataclass(frozen=True)
class AffineLoopInvariantCodeMotion(ModulePass):
    """Moves what is the same in every iteration out of its loop, where it becomes an argument.

    A division moves only if it is certain to run, and a load only if it is or if it lies in bounds.

        for %i { %s = mulf %a, %b; use %s }    ->    %s = mulf %a, %b; for %i { use %s }
    """

    name = "affine-loop-invariant-code-motion"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        hoist_invariants(op)
