"""--affine-loop-unswitch"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import affine, arith, scf
from xdsl.dialects.builtin import ModuleOp, StringAttr, UnitAttr, i1
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.passes import ModulePass

from ...analysis.dependence_problem import satisfiable
from ...analysis.domain import Domains
from ...analysis.loops import RUNS, contains_loop, is_for, loop_depth, outermost_loops
from ..editing import carried_inits, constant_before, insert_before, is_defined_in, move_into
from ..stock.canonicalize import canonicalize
from ..stock.cse import cse
from ..stock.lower_affine import loop_bounds
from .hoist import hoist_invariants
from .nest_pass import FORM, expect_rarely
from .nests import affine_loops, always_runs, has_bounds_fixed_in, innermost_loops

_MOST_CONDITIONS = 3
"""Each may double the code."""


def branch_around(op: Operation, condition: SSAValue, otherwise: Block) -> scf.IfOp:
    """Runs `op` only if the condition holds."""
    move_into(
        op, branch := scf.IfOp(condition, op.result_types, Region(Block()), Region(otherwise))
    )
    return branch


def guard_loop(loop: affine.ForOp) -> None:
    """Puts a loop under the test that it has trips, so that code may be moved out of it."""
    runs = insert_before(loop, arith.CmpiOp(*loop_bounds(loop), "slt"))
    branch_around(loop, runs, Block([scf.YieldOp(*carried_inits(loop))]))
    loop.attributes[RUNS] = UnitAttr()


def _conditions(loop: Operation) -> list[SSAValue]:
    """Those that decide whether the loops inside this one run."""
    return [op.cond for op in loop.walk() if isinstance(op, scf.IfOp) and contains_loop(op)]


def _unswitch_parts(nest: Operation) -> None:
    """Where the host has to run the outer loops, the largest nests in them that can be freed of
    all their branches still gain."""
    for part in outermost_loops(nest):
        if any(is_defined_in(condition, part) for condition in _conditions(part)):
            _unswitch_parts(part)
        else:
            _unswitch(part, _MOST_CONDITIONS)


def _fails_only_if_empty(condition: SSAValue, nest: Operation) -> bool:
    """Whether it is the test that an inner loop has trips, such as `n > 0` around `j < n`."""
    domains = Domains()
    failed = domains.of_condition(condition, False)

    def is_empty(loop: Operation) -> bool:
        facts = [*failed, *(extent - 1 for extent in domains.ranges.bounds(loop).extents)]
        return not satisfiable([*facts, *domains.about(facts)])

    branches = (op for op in nest.walk() if isinstance(op, scf.IfOp) and op.cond is condition)
    guarded = (op for branch in branches for op in branch.true_region.ops)
    return any(is_for(op) and is_empty(op) for op in guarded)


def _unswitch(loop: Operation, budget: int) -> None:
    condition = next((c for c in _conditions(loop) if not is_defined_in(c, loop)), None)
    if condition is None or not budget:
        return
    twin, depth = loop.clone(), loop_depth(loop)
    is_emptiness = _fails_only_if_empty(condition, loop)
    branch = branch_around(loop, condition, Block([twin, scf.YieldOp(*twin.results)]))
    for version, outcome in ((loop, 1), (twin, 0)):
        known = constant_before(version, outcome, i1)
        condition.replace_uses_with_if(known, lambda use, v=version: v.is_ancestor(use.operation))  # type: ignore[misc]
    canonicalize(branch)
    for version in outermost_loops(branch):
        # A copy that is just as deep may lack only a remainder loop, which often has no trips.
        is_twin = branch.false_region.is_ancestor(version)
        if is_emptiness and is_twin and loop_depth(version) < depth:
            _expect_rarely(version)
        _unswitch(version, budget - 1)


def _expect_rarely(nest: Operation) -> None:
    expect_rarely(nest)
    for inner in innermost_loops(nest):
        inner.attributes[FORM] = StringAttr("if an inner loop has no trips")


@dataclass(frozen=True)
class AffineLoopUnswitch(ModulePass):
    """Decides ahead of a nest whether its inner loops run, so that counters can drive them all.

    This is loop unswitching, so it copies the loop. The copy in which the deepest loop has no
    trips is taken to be rare, and is not tuned.

        for %i { if %c { for %j { A } }; B }
          ->  if %c { for %i { for %j { A }; B } } else { for %i { B } }
    """

    name = "affine-loop-unswitch"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for nest in outermost_loops(op):
            inner = [
                loop for loop in affine_loops(nest) if loop is not nest and not always_runs(loop)
            ]
            for loop in [loop for loop in inner if has_bounds_fixed_in(loop, nest)][
                :_MOST_CONDITIONS
            ]:
                guard_loop(loop)
        hoist_invariants(op)
        cse(op)
        for nest in outermost_loops(op):
            _unswitch(nest, _MOST_CONDITIONS)
        for nest in outermost_loops(op):
            _unswitch_parts(nest)
