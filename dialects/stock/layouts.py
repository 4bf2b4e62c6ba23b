"""Where the elements of a memref lie. After reading, a layout is the plain one or strided."""

from __future__ import annotations

from typing import Any

from xdsl.dialects.builtin import DYNAMIC_INDEX, NoneAttr, StridedLayoutAttr
from xdsl.ir.affine import (
    AffineBinaryOpExpr,
    AffineBinaryOpKind,
    AffineConstantExpr,
    AffineDimExpr,
    AffineExpr,
    AffineMap,
)

_Number = int | None
"""None is known only in a run."""
_Sum = dict[int | None, _Number]
"""The factor of each dimension. The key None holds the constant term."""


def _plus(a: _Sum, b: _Sum) -> _Sum:
    pairs = ((key, a.get(key, 0), b.get(key, 0)) for key in a | b)
    return {key: None if x is None or y is None else x + y for key, x, y in pairs}


def _times(terms: _Sum, factor: _Number) -> _Sum:
    return {
        k: None if n is None or factor is None else n * factor for k, n in terms.items() if n != 0
    }


def _linear(expr: AffineExpr) -> _Sum | None:
    if isinstance(expr, AffineDimExpr):
        return {expr.position: 1}
    if not expr.used_dims():
        return {None: expr.value if isinstance(expr, AffineConstantExpr) else None}
    assert isinstance(expr, AffineBinaryOpExpr)
    left, right = _linear(expr.lhs), _linear(expr.rhs)
    if left is None or right is None:
        return None
    if expr.kind == AffineBinaryOpKind.Add:
        return _plus(left, right)
    is_scaled = expr.kind == AffineBinaryOpKind.Mul and not expr.rhs.used_dims()
    return _times(left, right.get(None, 0)) if is_scaled else None


def as_strides(map: AffineMap, shape: tuple[int, ...]) -> StridedLayoutAttr | NoneAttr | None:
    """The layout that a map stands for, or None if strides cannot express it.

    One result is the element's number. A permutation orders the dimensions, the last fastest.
    """
    if map.num_dims != len(shape):
        return None
    if map == AffineMap.identity(len(shape)):
        return NoneAttr()
    terms: _Sum | None = None
    if len(map.results) == 1:
        terms = _linear(map.results[0])
    elif len(map.results) == len(shape) == len(set(map.results)):
        terms = {}
        for expr in map.results:
            if not isinstance(expr, AffineDimExpr):
                return None
            size = shape[expr.position]
            terms = _times(terms, None if size == DYNAMIC_INDEX else size) | {expr.position: 1}
    if terms is None:
        return None
    return StridedLayoutAttr([terms.get(k, 0) for k in range(len(shape))], terms.get(None, 0))


def static_offset(type: Any) -> int | None:
    """The elements from the start of a memref's buffer to its first, if its type says so."""
    return type.layout.get_offset() if isinstance(type.layout, StridedLayoutAttr) else 0


def is_static(type: Any) -> bool:
    """Whether a memref's type says all about it but its address."""
    strides = type.layout.get_strides() if isinstance(type.layout, StridedLayoutAttr) else ()
    return DYNAMIC_INDEX not in type.get_shape() and None not in (static_offset(type), *strides)
