"""Double-double arithmetic: a number as the unevaluated sum of two doubles.

A sum keeps its rounding error (Knuth's and Dekker's two-sum). A product or quotient is exact on
the first 26 bits of each side and rounded on the rest, which gives some 75 bits in all. Pairs
of f32 work alike, and have some 35.
"""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal
from functools import reduce
from typing import TypeAlias

from .floats import half_bits, leading
from .polynomials import pieces, polynomial
from .terms import Term

Number: TypeAlias = "Pair | Term | Decimal | int"


def _total(*terms: Term | None) -> Term:
    return reduce(Term.__add__, filter(None, terms))


class Pair:
    """`high + low`. Rounding errors are those of `low`, so the smaller it is, the better."""

    def __init__(self, high: Term, low: Term | None = None, is_short: bool = False) -> None:
        self.high, self.low = high, low
        self.is_short = is_short
        """Whether `high` is known to have at most half of its bits."""

    @property
    def value(self) -> Term:
        """The nearest double."""
        return _total(self.high, self.low)

    def like(self, other: Number) -> Pair:
        if isinstance(other, Pair):
            return other
        if isinstance(other, Term):
            return Pair(other)
        high, low = pieces(Decimal(other), 2, half_bits(self.high))
        return Pair(self.high.like(high), self.high.like(low) if low else None, is_short=True)

    def shortened(self) -> Pair:
        if self.is_short:
            return self
        high = leading(self.high)
        return Pair(high, _total(self.high - high, self.low), is_short=True)

    def normalized(self) -> Pair:
        """The nearest double, and the rest."""
        return Pair(self.high).plus_smaller(self.low) if self.low else self

    def plus_smaller(self, other: Number) -> Pair:
        """The sum, in fewer ops, where `high` is 0 or has the larger exponent."""
        other = self.like(other)
        high = self.high + other.high
        return Pair(high, _total(self.high - high + other.high, self.low, other.low))

    def plus_tail(self, tail: Term) -> Pair:
        """The sum with a term that is small enough for its rounding not to matter."""
        return Pair(self.high, _total(self.low, tail), self.is_short)

    def times_exactly(self, factor: Term | float) -> Pair:
        """The product with a power of two, or its negative."""
        return type(self)(self.high * factor, self.low and self.low * factor, self.is_short)

    def where(self, condition: Term, otherwise: Number) -> Pair:
        other, zero = self.like(otherwise), self.high.like(0)
        low = (self.low or other.low) and (self.low or zero).where(condition, other.low or zero)
        is_short = self.is_short and other.is_short
        return type(self)(self.high.where(condition, other.high), low, is_short)

    def polynomial(self, coefficients: Sequence[Decimal], exact: int) -> Pair:
        """Horner's rule in pairs for the first `exact` terms, which must fall in size."""
        rest = self.value * polynomial(self.value, coefficients[exact:])
        total = self.like(coefficients[exact - 1]).plus_tail(rest)
        for coefficient in reversed(coefficients[: exact - 1]):
            total = self.like(coefficient).plus_smaller(total * self)
        return total

    def __neg__(self) -> Pair:
        return type(self)(-self.high, self.low and -self.low, self.is_short)

    def __add__(self, other: Number) -> Pair:
        other = self.like(other)
        high = self.high + other.high
        absorbed = high - self.high
        error = (self.high - (high - absorbed)) + (other.high - absorbed)
        return Pair(high, _total(error, self.low, other.low))

    def __mul__(self, other: Number) -> Pair:
        other = self.like(other)
        a, b = self.shortened(), other.shortened()
        rest = [a.high * b.low if b.low else None, a.low * other.value if a.low else None]
        return Pair(a.high * b.high, _total(*rest) if any(rest) else None)

    def __truediv__(self, other: Number) -> Pair:
        other = self.like(other)
        quotient, divisor = leading(self.value / other.value), other.shortened()
        rest = _total(self.high - quotient * divisor.high, self.low)
        rest = rest - quotient * divisor.low if divisor.low else rest
        return Pair(quotient, rest / other.value, is_short=True)


class Plain(Pair):
    """One double in the place of a pair, which is precise enough where the result is an f32."""

    def like(self, other: Number) -> Pair:
        if isinstance(other, Pair):
            return Plain(other.value)
        return Plain(other if isinstance(other, Term) else self.high.like(float(other)))

    def plus_smaller(self, other: Number) -> Pair:
        return self + other

    def plus_tail(self, tail: Term) -> Pair:
        return self + tail

    def __add__(self, other: Number) -> Pair:
        return Plain(self.high + self.like(other).high)

    def __mul__(self, other: Number) -> Pair:
        return Plain(self.high * self.like(other).high)

    def __truediv__(self, other: Number) -> Pair:
        return Plain(self.high / self.like(other).high)


def wide(x: Term, single: bool) -> Pair:
    """`x` in an arithmetic that has more bits than the result."""
    return Plain(x) if single else Pair(x)
