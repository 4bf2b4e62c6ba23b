"""Reads affine expressions, and simplifies them as MLIR's parser does, so that they print alike."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from xdsl.dialects.builtin import AffineMapAttr, IndexType
from xdsl.ir import SSAValue
from xdsl.ir.affine import (
    AffineBinaryOpExpr,
    AffineBinaryOpKind,
    AffineConstantExpr,
    AffineConstraintExpr,
    AffineConstraintKind,
    AffineExpr,
    AffineMap,
)
from xdsl.parser import Parser
from xdsl.parser.affine_parser import AffineParser
from xdsl.utils.mlir_lexer import MLIRToken

from ...support.limits import MAX_AFFINE_TERMS

_ADD, _MUL, _MOD = AffineBinaryOpKind.Add, AffineBinaryOpKind.Mul, AffineBinaryOpKind.Mod
_KINDS = {kind.get_token(): kind for kind in AffineBinaryOpKind}
_Name = Callable[[], AffineExpr | None]
_constant = AffineConstantExpr


def _split(expr: AffineExpr, kind: AffineBinaryOpKind) -> tuple[AffineExpr, int]:
    """`expr` as a rest plus, or times, a constant."""
    match expr:
        case AffineBinaryOpExpr(found, rest, AffineConstantExpr(value)) if found == kind:
            return rest, value
    return expr, int(kind == _MUL)


def _goes_right(left: AffineExpr, right: AffineExpr) -> bool:
    """Constants stand to the right of symbols, and those to the right of dims."""
    return isinstance(left, _constant) or (not left.used_dims() and bool(right.used_dims()))


def _add(left: AffineExpr, right: AffineExpr) -> AffineExpr:
    if isinstance(left, _constant) and isinstance(right, _constant):
        return _constant(left.value + right.value)
    if _goes_right(left, right):
        left, right = right, left
    rest, offset = _split(left, _ADD)
    if isinstance(right, _constant):
        total = offset + right.value
        return AffineBinaryOpExpr(_ADD, rest, _constant(total)) if total else rest
    (first, times), (second, more) = _split(left, _MUL), _split(right, _MUL)
    if first == second:
        return _multiply(first, _constant(times + more))
    if offset:
        return _add(_add(rest, right), _constant(offset))
    return AffineBinaryOpExpr(_ADD, left, right)


def _multiply(left: AffineExpr, right: AffineExpr) -> AffineExpr:
    if isinstance(left, _constant) and isinstance(right, _constant):
        return _constant(left.value * right.value)
    if _goes_right(left, right):
        left, right = right, left
    if not isinstance(right, _constant):
        return AffineBinaryOpExpr(_MUL, left, right)
    rest, factor = _split(left, _MUL)
    factor *= right.value
    if factor in (0, 1):
        return rest if factor else _constant(0)
    return AffineBinaryOpExpr(_MUL, rest, _constant(factor))


def _subtract(left: AffineExpr, right: AffineExpr) -> AffineExpr:
    return _add(left, _multiply(right, _constant(-1)))


def _divide(kind: AffineBinaryOpKind, left: AffineExpr, right: AffineExpr) -> AffineExpr:
    whole = AffineBinaryOpExpr(kind, left, right)
    if not isinstance(right, _constant):
        return whole
    if isinstance(left, _constant):
        return _constant(whole.eval((), ()))
    rest, factor = _split(left, _MUL)
    if factor % right.value:
        return whole
    return _constant(0) if kind == _MOD else _multiply(rest, _constant(factor // right.value))


class ExpressionParser(AffineParser):
    _terms = 0

    def _parse_primary(self, parse_optional_bare_id: _Name) -> AffineExpr:
        self._terms += 1
        if self._terms > MAX_AFFINE_TERMS:
            self.raise_error(f"an affine map has more than the limit of {MAX_AFFINE_TERMS} terms")
        if self.parse_optional_punctuation("-"):
            if self._current_token.text == str(2**63):  # the one number that has no positive form
                self._consume_token()
                return _constant(-(2**63))
            return _multiply(self._parse_primary(parse_optional_bare_id), _constant(-1))
        start, primary = self.pos, super()._parse_primary(parse_optional_bare_id)
        if isinstance(primary, _constant) and abs(primary.value) >= 2**63:
            self.raise_error(f"{primary.value} is too large for an index", start)
        return primary

    def _create_binop_expr(self, lhs: AffineExpr, rhs: AffineExpr, binop: MLIRToken) -> AffineExpr:
        if binop.text in ("+", "-"):
            return (_add if binop.text == "+" else _subtract)(lhs, rhs)
        kind = _KINDS[binop.text]
        if kind == _MUL:
            return _multiply(lhs, rhs)
        if isinstance(rhs, _constant) and rhs.value < 1:
            self.raise_error(f"an affine divisor must be positive, not {rhs.value}", binop.span)
        return _divide(kind, lhs, rhs)

    def _parse_affine_constraint(self, parse_optional_bare_id: _Name) -> AffineConstraintExpr:
        left = self._parse_affine_expr(parse_optional_bare_id)
        if (relation := self._current_token.text) not in ("<", ">", "="):
            self.raise_error("expected '>=', '<=' or '=='")
        self._consume_token()
        self.parse_punctuation("=")
        right = self._parse_affine_expr(parse_optional_bare_id)
        excess = _subtract(right, left) if relation == "<" else _subtract(left, right)
        kind = AffineConstraintKind.eq if relation == "=" else AffineConstraintKind.ge
        return AffineConstraintExpr(kind, excess, _constant(0), canonicalize=False)


class Subscripts:
    """Reads expressions over values, such as `%i + symbol(%n)`, that are to share one map."""

    def __init__(self, parser: Parser) -> None:
        self._parser, self._inner = parser, ExpressionParser(parser._parser_state)
        self._dims: dict[SSAValue, int] = {}
        self._symbols: dict[SSAValue, int] = {}

    def _parse_name(self) -> AffineExpr | None:
        if self._parser.parse_optional_keyword("symbol"):
            with self._parser.in_parens():
                symbol = self._parser.parse_operand(IndexType())
            return AffineExpr.symbol(self._symbols.setdefault(symbol, len(self._symbols)))
        if (dim := self._parser.parse_optional_operand(IndexType())) is None:
            return None
        return AffineExpr.dimension(self._dims.setdefault(dim, len(self._dims)))

    def parse(self) -> AffineExpr:
        return self._inner._parse_affine_expr(self._parse_name)

    def applied(self, results: Sequence[AffineExpr]) -> tuple[AffineMapAttr, list[SSAValue]]:
        """The map with these results, and its operands."""
        map = AffineMap(len(self._dims), len(self._symbols), tuple(results))
        return AffineMapAttr(map), [*self._dims, *self._symbols]
