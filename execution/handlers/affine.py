"""Runs the affine dialect. `mod` and `floordiv` round down, for negative values too."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import TypeAlias

from xdsl.dialects import affine
from xdsl.dialects.builtin import AffineMapAttr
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

from ...dialects.semantics import required_type
from ...dialects.stock.affine_parallel import ParallelOp
from ...target.arithmetic import Trap
from ..scope import Frame, Reader, Scope, Step, handles
from .memref import combiner, load_step, store_step
from .scf import loop_step, points, region_step, steps_between

_Term: TypeAlias = Callable[[Frame], int]


def _divisor(value: int) -> int:
    if value <= 0:
        raise Trap(f"an affine divisor must be positive, not {value}")
    return value


_OPERATORS: dict[AffineBinaryOpKind, Callable[[int, int], int]] = {
    AffineBinaryOpKind.Add: operator.add,
    AffineBinaryOpKind.Mul: operator.mul,
    AffineBinaryOpKind.Mod: lambda a, b: a % _divisor(b),
    AffineBinaryOpKind.FloorDiv: lambda a, b: a // _divisor(b),
    AffineBinaryOpKind.CeilDiv: lambda a, b: -(-a // _divisor(b)),
}
_RELATIONS = {
    AffineConstraintKind.ge: operator.ge,
    AffineConstraintKind.le: operator.le,
    AffineConstraintKind.eq: operator.eq,
}


def _value(expr: AffineExpr, dims: int, slots: Sequence[int]) -> _Term:
    """An expression as the index that it gives, where sums and products wrap at 64 bits."""
    term = _term(expr, dims, slots)
    if isinstance(expr, AffineDimExpr | AffineSymExpr):
        return term
    return lambda frame: (term(frame) + 2**63 & 2**64 - 1) - 2**63


def _term(expr: AffineExpr, dims: int, slots: Sequence[int]) -> _Term:
    if isinstance(expr, AffineConstantExpr):
        value = expr.value
        return lambda _: value
    if isinstance(expr, AffineDimExpr | AffineSymExpr):
        position = expr.position + dims * isinstance(expr, AffineSymExpr)
        if position >= len(slots):
            raise Trap(f"the map reads {expr}, which has no operand")
        return operator.itemgetter(slots[position])
    assert isinstance(expr, AffineBinaryOpExpr)
    combine = _OPERATORS[expr.kind]
    side = _term if expr.kind in (AffineBinaryOpKind.Add, AffineBinaryOpKind.Mul) else _value
    left, right = side(expr.lhs, dims, slots), side(expr.rhs, dims, slots)
    return lambda frame: combine(left(frame), right(frame))


def _results(map: AffineMap, operands: Sequence[SSAValue], scope: Scope) -> Reader:
    if len(operands) == map.num_dims and map == AffineMap.identity(len(operands)):
        return scope.reader(operands)
    slots = [scope.slot(value) for value in operands]
    terms = [_value(expr, map.num_dims, slots) for expr in map.results]
    return lambda frame: [term(frame) for term in terms]


def _mapped(op: Operation, operands: Sequence[SSAValue], scope: Scope) -> Reader:
    map = op.get_attr_or_prop("map")
    if not isinstance(map, AffineMapAttr):
        return scope.reader(operands)
    return _results(map.data, operands, scope)


@handles("affine.apply", "affine.min", "affine.max")
def _apply(op: Operation, scope: Scope) -> Step:
    values, target = _mapped(op, op.operands, scope), scope.slot(op.results[0])
    pick = max if op.name == "affine.max" else min

    def step(frame: Frame) -> None:
        frame[target] = pick(values(frame))

    return step


@handles("affine.for")
def _for(op: affine.ForOp, scope: Scope) -> Step:
    lower = _results(op.lowerBoundMap.data, op.lowerBoundOperands, scope)
    upper = _results(op.upperBoundMap.data, op.upperBoundOperands, scope)
    stride = op.step.value.data

    def indices(frame: Frame) -> range:
        return steps_between(max(lower(frame)), min(upper(frame)), stride)

    return loop_step(op, indices, op.inits, scope)


@handles("affine.parallel")
def _parallel(op: ParallelOp, scope: Scope) -> Step:
    loops = [
        (_results(*low, scope), _results(*high, scope), step) for low, high, step in op.loops()
    ]
    kinds = [(kind, required_type(r, op)) for kind, r in zip(op.kinds(), op.results, strict=True)]
    starts, combiners = [kind.start(type) for kind, type in kinds], [combiner(*k) for k in kinds]
    body, write = scope.region(op.body), scope.writer(op.results)

    def step(frame: Frame) -> None:
        totals = starts
        for indices in points(
            [range(max(low(frame)), min(high(frame)), n) for low, high, n in loops]
        ):
            parts = zip(combiners, totals, body(frame, indices), strict=True)
            totals = [combine(total, part) for combine, total, part in parts]
        write(frame, totals)

    return step


@handles("affine.if")
def _if(op: affine.IfOp, scope: Scope) -> Step:
    condition, slots = op.condition.data, [scope.slot(value) for value in op.args]
    dims = condition.num_dims
    tests = [
        (_RELATIONS[c.kind], _value(c.lhs, dims, slots), _value(c.rhs, dims, slots))
        for c in condition.constraints
    ]
    taken, otherwise = (region_step(op, region, scope) for region in op.regions)

    def step(frame: Frame) -> None:
        (taken if all(holds(a(frame), b(frame)) for holds, a, b in tests) else otherwise)(frame)

    return step


@handles("affine.load", "affine.vector_load")
def _load(op: affine.LoadOp, scope: Scope) -> Step:
    return load_step(op, op.memref, _mapped(op, op.indices, scope), scope)


@handles("affine.store", "affine.vector_store")
def _store(op: affine.StoreOp, scope: Scope) -> Step:
    return store_step(op, op.value, op.memref, _mapped(op, op.indices, scope), scope)
