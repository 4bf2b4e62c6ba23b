"""--lower-affine"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, TypeGuard

from xdsl.context import Context
from xdsl.dialects import affine, arith, memref, scf
from xdsl.dialects.builtin import ModuleOp, i1
from xdsl.ir import Operation, SSAValue
from xdsl.ir.affine import (
    AffineBinaryOpExpr,
    AffineBinaryOpKind,
    AffineConstantExpr,
    AffineConstraintKind,
    AffineDimExpr,
    AffineExpr,
    AffineMap,
    AffineSymExpr,
)
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter

from ...analysis.alias_classes import with_class_of
from ...dialects.location import error_at
from ...dialects.stock.affine import MaxOp
from ...dialects.xdsl_internals import ops_under
from ...target.arithmetic import wrap
from ..editing import constant_before, insert_before
from ..patterns import Replace, apply_patterns

_RELATIONS = {
    AffineConstraintKind.ge: "sge",
    AffineConstraintKind.le: "sle",
    AffineConstraintKind.eq: "eq",
}


def _negation_of(expr: AffineExpr) -> AffineExpr | None:
    match expr:
        case AffineBinaryOpExpr(AffineBinaryOpKind.Mul, negated, AffineConstantExpr(-1)):
            return negated
    return None


def _is_power_of_two(divisor: SSAValue | int) -> TypeGuard[int]:
    return isinstance(divisor, int) and divisor.bit_count() == 1


class _Expander:
    """Computes affine expressions with arith ops, ahead of `op`."""

    def __init__(self, op: Operation, dims: int, operands: Sequence[SSAValue]) -> None:
        self.op, self.dims, self.operands = op, dims, operands

    def emit(self, kind: Callable[..., Operation], *sources: SSAValue | int) -> SSAValue:
        values = [constant_before(self.op, s) if isinstance(s, int) else s for s in sources]
        return insert_before(self.op, kind(*values))

    def expand(self, expr: AffineExpr) -> SSAValue:
        if isinstance(expr, AffineConstantExpr):
            return constant_before(self.op, wrap(expr.value, 64))
        if isinstance(expr, AffineDimExpr | AffineSymExpr):
            return self.operands[expr.position + self.dims * isinstance(expr, AffineSymExpr)]
        assert isinstance(expr, AffineBinaryOpExpr)
        left = self.expand(expr.lhs)
        if expr.kind == AffineBinaryOpKind.Add and (subtracted := _negation_of(expr.rhs)):
            return self.emit(arith.SubiOp, left, self.expand(subtracted))
        if expr.kind in (AffineBinaryOpKind.Add, AffineBinaryOpKind.Mul):
            kind = arith.AddiOp if expr.kind == AffineBinaryOpKind.Add else arith.MuliOp
            return self.emit(kind, left, self.expand(expr.rhs))
        divisor = (
            expr.rhs.value if isinstance(expr.rhs, AffineConstantExpr) else self.expand(expr.rhs)
        )
        if isinstance(divisor, int) and divisor < 1:
            raise error_at(self.op, f"an affine divisor must be positive, not {divisor}")
        if expr.kind == AffineBinaryOpKind.Mod:
            return self._modulo(left, divisor)
        if expr.kind == AffineBinaryOpKind.CeilDiv:  # adding to the dividend first might wrap
            is_inexact = self.emit(arith.MinUIOp, self._remainder(left, divisor), 1)
            return self.emit(arith.AddiOp, self._floor(left, divisor), is_inexact)
        return self._floor(left, divisor)

    def _floor(self, value: SSAValue, divisor: SSAValue | int) -> SSAValue:
        if _is_power_of_two(divisor):
            return self.emit(arith.ShRSIOp, value, divisor.bit_length() - 1)
        # Complementing a negative value before and after makes the division round down.
        sign = self.emit(arith.ShRSIOp, value, 63)
        quotient = self.emit(arith.DivSIOp, self.emit(arith.XOrIOp, value, sign), divisor)
        return self.emit(arith.XOrIOp, quotient, sign)

    def _remainder(self, value: SSAValue, divisor: SSAValue | int) -> SSAValue:
        """Of either sign, and never negative if the divisor is a power of two."""
        if _is_power_of_two(divisor):
            return self.emit(arith.AndIOp, value, divisor - 1)
        return self.emit(arith.RemSIOp, value, divisor)

    def _modulo(self, value: SSAValue, divisor: SSAValue | int) -> SSAValue:
        remainder = self._remainder(value, divisor)
        if _is_power_of_two(divisor):
            return remainder
        # The sum is below twice the divisor, which only an unsigned number can always hold.
        return self.emit(arith.RemUIOp, self.emit(arith.AddiOp, remainder, divisor), divisor)


def expand_map(op: Operation, map: AffineMap, operands: Sequence[SSAValue]) -> list[SSAValue]:
    """The results of a map, computed ahead of `op`."""
    expander = _Expander(op, map.num_dims, operands)
    return [expander.expand(result) for result in map.results]


def _fold(op: Operation, kind: Callable[..., Operation], values: list[SSAValue]) -> SSAValue:
    return reduce(lambda a, b: insert_before(op, kind(a, b)), values)


def loop_bounds(loop: affine.ForOp) -> tuple[SSAValue, SSAValue]:
    """A loop's lower and upper bound, computed ahead of it."""
    lowers = expand_map(loop, loop.lowerBoundMap.data, loop.lowerBoundOperands)
    lower = _fold(loop, arith.MaxSIOp, lowers)
    uppers = expand_map(loop, loop.upperBoundMap.data, loop.upperBoundOperands)
    return lower, _fold(loop, arith.MinSIOp, uppers)


def _lower_for(op: affine.ForOp) -> Operation:
    bounds, step = loop_bounds(op), constant_before(op, op.step.value.data)
    loop = scf.ForOp(*bounds, step, op.inits, Rewriter.move_region_contents_to_new_regions(op.body))
    loop.attributes |= op.attributes
    return loop


def _lower_if(op: affine.IfOp) -> Operation:
    expander = _Expander(op, op.condition.data.num_dims, op.operands)
    tests = []
    for constraint in op.condition.data.constraints:
        left, right = map(expander.expand, (constraint.lhs, constraint.rhs))
        tests.append(insert_before(op, arith.CmpiOp(left, right, _RELATIONS[constraint.kind])))
    condition = _fold(op, arith.AndIOp, tests or [constant_before(op, 1, i1)])
    then, otherwise = map(Rewriter.move_region_contents_to_new_regions, op.regions)
    return scf.IfOp(condition, op.result_types, then, otherwise)


def _subscripts(op: affine.LoadOp | affine.StoreOp) -> list[SSAValue]:
    return expand_map(op, op.map.data, op.indices)


def _lower_load(op: affine.LoadOp) -> Operation:
    return with_class_of(op, memref.LoadOp.get(op.memref, _subscripts(op)))


def _lower_store(op: affine.StoreOp) -> Operation:
    return with_class_of(op, memref.StoreOp.get(op.value, op.memref, _subscripts(op)))


def _results(op: Any) -> list[SSAValue]:
    return expand_map(op, op.map.data, op.operands)


_PATTERNS = (
    Replace(affine.ForOp, _lower_for),
    Replace(affine.IfOp, _lower_if),
    Replace(affine.YieldOp, lambda op: scf.YieldOp(*op.operands)),
    Replace(affine.LoadOp, _lower_load),
    Replace(affine.StoreOp, _lower_store),
    Replace(affine.ApplyOp, lambda op: _results(op)[0]),
    Replace(affine.MinOp, lambda op: _fold(op, arith.MinSIOp, _results(op))),
    Replace(MaxOp, lambda op: _fold(op, arith.MaxSIOp, _results(op))),
)


def lower_affine(root: Operation) -> None:
    """Lowers the affine ops at and under `root`."""
    rare = affine.ParallelOp | affine.VectorLoadOp | affine.VectorStoreOp
    if any(isinstance(op, rare) for op in ops_under(root)):
        from .expand_ops import VectorAccessToLanes
        from .sequential import AffineParallelToLoops

        apply_patterns(root, AffineParallelToLoops(), VectorAccessToLanes())
    apply_patterns(root.parent_op() or root, *_PATTERNS, ops=[root, *ops_under(root)])


@dataclass(frozen=True)
class LowerAffine(ModulePass):
    """Lowers the affine dialect to scf, memref and arith.

    `mod`, `floordiv` and `ceildiv` round as MLIR's do, in fewer ops: by a power of two they are
    masks and shifts.

    affine.load %m[%i mod 8]    ->    %k = arith.andi %i, %c7; memref.load %m[%k]
    """

    name = "lower-affine"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        lower_affine(op)
