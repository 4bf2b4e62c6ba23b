"""Writes affine expressions, maps and sets as MLIR does."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.ir.affine import (
    AffineBinaryOpExpr,
    AffineBinaryOpKind,
    AffineConstantExpr,
    AffineConstraintKind,
    AffineDimExpr,
    AffineExpr,
    AffineMap,
    AffineSet,
    AffineSymExpr,
)


def _negated(expr: AffineExpr) -> AffineExpr | None:
    """What to subtract in place of adding `expr`, if that has a negative constant."""
    if isinstance(expr, AffineConstantExpr):
        return AffineConstantExpr(-expr.value) if expr.value < 0 else None
    if not isinstance(expr, AffineBinaryOpExpr) or expr.kind != AffineBinaryOpKind.Mul:
        return None
    if (factor := _negated(expr.rhs)) is None or not isinstance(factor, AffineConstantExpr):
        return None
    return expr.lhs if factor.value == 1 else AffineBinaryOpExpr(expr.kind, expr.lhs, factor)


def _is_sum(expr: AffineExpr) -> bool:
    return isinstance(expr, AffineBinaryOpExpr) and expr.kind == AffineBinaryOpKind.Add


def expression_text(expr: AffineExpr, dims: Sequence[str], symbols: Sequence[str]) -> str:
    def text(expr: AffineExpr, binds: bool = False) -> str:
        if isinstance(expr, AffineDimExpr):
            return dims[expr.position]
        if isinstance(expr, AffineSymExpr):
            return symbols[expr.position]
        if not isinstance(expr, AffineBinaryOpExpr):
            return str(expr)
        if _is_sum(expr) and (subtracted := _negated(expr.rhs)) is not None:
            inner = f"{text(expr.lhs)} - {text(subtracted, _is_sum(subtracted))}"
        elif _is_sum(expr):
            inner = f"{text(expr.lhs)} + {text(expr.rhs)}"
        elif expr.kind == AffineBinaryOpKind.Mul and expr.rhs == AffineConstantExpr(-1):
            inner = f"-{text(expr.lhs, True)}"
        else:
            inner = f"{text(expr.lhs, True)} {expr.kind.get_token()} {text(expr.rhs, True)}"
        return f"({inner})" if binds else inner

    return text(expr)


def _space(of: AffineMap | AffineSet) -> tuple[str, list[str], list[str]]:
    dims, symbols = [f"d{k}" for k in range(of.num_dims)], [f"s{k}" for k in range(of.num_symbols)]
    return f"({', '.join(dims)})" + (f"[{', '.join(symbols)}]" if symbols else ""), dims, symbols


def map_text(map: AffineMap) -> str:
    space, dims, symbols = _space(map)
    results = ", ".join(expression_text(result, dims, symbols) for result in map.results)
    return f"affine_map<{space} -> ({results})>"


def set_text(set: AffineSet) -> str:
    space, dims, symbols = _space(set)
    constraints = []
    for constraint in set.constraints:
        sides = constraint.lhs, constraint.rhs
        high, low = sides[::-1] if constraint.kind == AffineConstraintKind.le else sides
        excess = high if low == AffineConstantExpr(0) else high - low
        relation = "==" if constraint.kind == AffineConstraintKind.eq else ">="
        constraints.append(f"{expression_text(excess, dims, symbols)} {relation} 0")
    return f"affine_set<{space} : ({', '.join(constraints)})>"


def expression_texts(map: AffineMap, names: Sequence[str]) -> str:
    """A map's results as subscripts are written, on the operands with these names."""
    dims, symbols = names[: map.num_dims], [f"symbol({name})" for name in names[map.num_dims :]]
    return ", ".join(expression_text(result, dims, symbols) for result in map.results)
