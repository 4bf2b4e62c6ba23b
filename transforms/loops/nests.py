"""Questions about affine loops that the transforms share."""

from __future__ import annotations

from xdsl.dialects import affine
from xdsl.ir import Operation, SSAValue

from neura.analysis.loops import RUNS, contains_loop
from neura.transforms.editing import is_defined_in
from neura.transforms.stock.affine_maps import IndexForms


def affine_loops(root: Operation) -> list[affine.ForOp]:
    """The loops under `root`, each after those that it holds."""
    return [op for op in root.walk(region_first=True) if isinstance(op, affine.ForOp)]


def innermost_loops(root: Operation) -> list[affine.ForOp]:
    return [loop for loop in affine_loops(root) if not contains_loop(loop)]


def index_of(loop: Operation) -> SSAValue:
    return loop.regions[0].block.args[0]


def step_of(loop: affine.ForOp) -> int:
    return loop.step.value.data


def body_ops(loop: Operation) -> list[Operation]:
    """The ops directly in a loop, without its terminator."""
    return list(loop.regions[0].block.ops)[:-1]


def inner_loops(loop: Operation) -> list[affine.ForOp]:
    return [op for op in body_ops(loop) if isinstance(op, affine.ForOp)]


def trip_count(loop: affine.ForOp) -> int | None:
    lowers, uppers = IndexForms().bounds(loop)
    extents = [upper - lower for lower in lowers for upper in uppers]
    if any(extent.terms for extent in extents):
        return None
    return max(0, -(-min(extent.constant for extent in extents) // step_of(loop)))


def always_runs(loop: Operation) -> bool:
    """Whether a loop has at least one trip whenever it is reached."""
    return RUNS in loop.attributes or (isinstance(loop, affine.ForOp) and bool(trip_count(loop)))


def has_bounds_fixed_in(loop: affine.ForOp, outer: Operation) -> bool:
    operands = (*loop.lowerBoundOperands, *loop.upperBoundOperands)
    return not any(is_defined_in(operand, outer) for operand in operands)
