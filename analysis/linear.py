"""Integers and addresses as linear forms, alike for the llvm, arith, affine and neura dialects."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from xdsl.ir import SSAValue
from xdsl.ir.affine import (
    AffineBinaryOpExpr,
    AffineBinaryOpKind,
    AffineConstantExpr,
    AffineDimExpr,
    AffineExpr,
    AffineSymExpr,
)

from ..target.arithmetic import wrap
from .integers import MOST_TRIPS

Atom: TypeAlias = Hashable
"""What a form is not broken down past: mostly an SSA value, or a `Quotient`."""


class Linear:
    """`constant + sum(factor * atom)`. Immutable."""

    __slots__ = ("_hash", "constant", "terms")

    def __init__(self, constant: int = 0, terms: Mapping[Atom, int] | None = None) -> None:
        self.constant = constant
        self.terms: Mapping[Atom, int] = terms or {}
        self._hash: int | None = None

    @staticmethod
    def of(atom: Atom) -> Linear:
        return Linear(0, {atom: 1})

    def __add__(self, other: Linear | int) -> Linear:
        if isinstance(other, int):
            return Linear(self.constant + other, self.terms)
        terms = dict(self.terms)
        for atom, factor in other.terms.items():
            if total := terms.get(atom, 0) + factor:
                terms[atom] = total
            else:
                del terms[atom]
        return Linear(self.constant + other.constant, terms)

    def __mul__(self, factor: int) -> Linear:
        terms = {atom: own * factor for atom, own in self.terms.items()} if factor else {}
        return Linear(self.constant * factor, terms)

    def __sub__(self, other: Linear | int) -> Linear:
        return self + other * -1

    def __floordiv__(self, divisor: int) -> Linear:
        """The quotient rounded down, for a positive divisor. The form must not have wrapped."""
        if all(factor % divisor == 0 for factor in self.terms.values()):
            return Linear(
                self.constant // divisor, {a: f // divisor for a, f in self.terms.items()}
            )
        return Linear.of(Quotient(self, divisor))

    def modulo_64_bits(self) -> Linear:
        """The same modulo 2**64, with small numbers: clang writes `8 * (i - 2)` with 2**61 - 2."""
        if all(-(2**63) <= number < 2**63 for number in (self.constant, *self.terms.values())):
            return self
        terms = {atom: wrap(factor, 64) for atom, factor in self.terms.items()}
        return Linear(wrap(self.constant, 64), {atom: n for atom, n in terms.items() if n})

    @property
    def is_huge(self) -> bool:
        """Whether it holds a number so large that sums of such may be meant to wrap."""
        return max(map(abs, (self.constant, *self.terms.values()))) >= MOST_TRIPS

    @property
    def variable_part(self) -> frozenset[tuple[Atom, int]]:
        return frozenset(self.terms.items())

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Linear):
            return False
        return self.constant == other.constant and self.terms == other.terms

    def __hash__(self) -> int:
        if self._hash is None:
            self._hash = hash((self.constant, self.variable_part))
        return self._hash

    def atoms(self) -> Iterable[Atom]:
        """The atoms, and those inside quotients and products."""
        for atom in self.terms:
            yield atom
            if not isinstance(atom, tuple):  # as most are not, and all of the kinds below are
                continue
            if isinstance(atom, Quotient):
                yield from atom.dividend.atoms()
            elif isinstance(atom, Wrapped):
                yield from atom.form.atoms()
            elif isinstance(atom, Product):
                yield from (inner for side in atom.sides for inner in side.atoms())
            elif isinstance(atom, Monomial):
                yield from Linear(0, dict.fromkeys(atom.factors, 1)).atoms()


class Quotient(NamedTuple):
    """`dividend // divisor`"""

    dividend: Linear
    divisor: int


class Wrapped(NamedTuple):
    """The signed 64-bit integer that a form gives, where it may lie beyond that range."""

    form: Linear


class Product(NamedTuple):
    """An affine expression that is not linear in its symbols, such as `d0 * s0`."""

    kind: AffineBinaryOpKind
    sides: tuple[Linear, Linear]


class Monomial(NamedTuple):
    """The product of two or more atoms, as in the subscript `i * n + j`."""

    factors: tuple[Atom, ...]


class Size(NamedTuple):
    """The length of a memref in one of its dimensions."""

    memref: SSAValue
    dimension: int


def factors_of(atom: Atom) -> tuple[Atom, ...]:
    return atom.factors if isinstance(atom, Monomial) else (atom,)


def affine_form(
    expr: AffineExpr,
    dims: int,
    operands: Sequence[Linear],
    exact: Callable[[Linear], Linear] = lambda form: form,
) -> Linear:
    """An affine expression applied to `dims` dimensions and then its symbols.

    Sums and products are right modulo 2**64 whatever wraps, but a division sees the wrapped value.
    `exact` gives that; see `Evolution.exact`. Leave it out where nothing can wrap.
    """
    if isinstance(expr, AffineConstantExpr):
        return Linear(expr.value)
    if isinstance(expr, AffineDimExpr | AffineSymExpr):
        return operands[expr.position + (dims if isinstance(expr, AffineSymExpr) else 0)]
    assert isinstance(expr, AffineBinaryOpExpr)
    left, right = (affine_form(side, dims, operands, exact) for side in (expr.lhs, expr.rhs))
    if expr.kind == AffineBinaryOpKind.Add:
        return left + right
    if expr.kind == AffineBinaryOpKind.Mul and not (left.terms and right.terms):
        return left * right.constant if left.terms else right * left.constant
    if right.terms or (divisor := wrap(right.constant, 64)) < 1:
        return Linear.of(Product(expr.kind, (left, right)))
    left = exact(left)
    if expr.kind == AffineBinaryOpKind.Mod:
        return left - left // divisor * divisor
    if expr.kind == AffineBinaryOpKind.FloorDiv:
        return left // divisor
    if exact(raised := left + (divisor - 1)) == raised or not left.terms:
        return raised // divisor
    return Linear.of(Product(expr.kind, (left, right)))


def values_in(form: Linear) -> list[SSAValue]:
    return [atom for atom in dict.fromkeys(form.atoms()) if isinstance(atom, SSAValue)]
