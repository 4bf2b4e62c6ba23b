"""Sine, cosine and tangent."""

from __future__ import annotations

import math
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from functools import cache

from .floats import ROUNDER, on_grid, with_sign
from .pairs import Pair
from .polynomials import PI, fit, pieces, polynomial, series
from .terms import Term

LARGEST_ANGLE = 2**47
"""An f64 formula reduces angles up to this. The whole range would double its ops."""
_WIDEST = 0.66
"""The largest square of a reduced angle: a little over (pi / 4)^2, as the quotient is rounded."""


@cache
def _pi() -> Fraction:
    """To 1,300 bits, which is enough to reduce any double, by Machin's formula."""
    one = 1 << 1320

    def arccotangent(x: int) -> int:
        return sum((-1) ** n * (one // ((2 * n + 1) * x ** (2 * n + 1))) for n in range(290))

    return Fraction(16 * arccotangent(5) - 4 * arccotangent(239), one)


def _sine_ratio(z: Decimal) -> Decimal:
    """sin(r) / r, where z = r^2."""
    return series(lambda n: -z / (2 * n * (2 * n + 1)))


def _cosine(z: Decimal) -> Decimal:
    return series(lambda n: -z / (2 * n * (2 * n - 1)))


def _inverse_pi(exponent: int) -> list[float]:
    """1 / pi in three pieces, less the bits that only add whole turns to an f32 angle of at least
    2^exponent (Payne and Hanek's reduction)."""
    period = Fraction(2, 2 ** max(0, exponent - 23))
    rest = (1 / _pi() + period / 2) % period - period / 2
    return pieces(Decimal(rest.numerator) / rest.denominator, 3, 29)


def _single_sine(x: Term, is_cosine: bool) -> Term:
    """The angle is k + t half turns, with |t| <= 1/2. Products of 24 and 29 bits are exact."""
    factors = [x.like(piece) for piece in _inverse_pi(0)]
    for exponent in (50, 77, 104):
        is_past = abs(x).test("oge", 2.0**exponent)
        pairs = zip(factors, _inverse_pi(exponent), strict=True)
        factors = [factor.unless(is_past, piece) for factor, piece in pairs]
    first, second, third = (x * factor for factor in factors)
    first -= on_grid(first, 2)
    rounded = (first + second + 0.5 if is_cosine else first + second) + ROUNDER
    k = rounded - ROUNDER - 0.5 if is_cosine else rounded - ROUNDER
    t = first - k + second + third
    value = t * polynomial(t * t, fit(lambda z: PI * _sine_ratio(PI * PI * z), 0, 0.256, 5))
    return (value.as_integer() ^ rounded.as_integer() << 63).as_float()


def is_reducible(x: Term) -> Term:
    """Whether the f64 formulas are right for x. They are for infinities and NaNs."""
    return (abs(x) + (x - x)).test("ule", LARGEST_ANGLE)


def _reduced(size: Term) -> tuple[Term, Term, Term]:
    """k, and the two parts of size - k * pi / 2, by Cody and Waite's method.

    k and pi / 2 are cut into digits of 26 bits, so that each column of their long multiplication
    is exact. No double is within 2^-62 of a multiple of pi / 2, so 130 places are enough.
    """
    rounded = size * (2 / math.pi) + ROUNDER
    k = rounded - ROUNDER
    upper = on_grid(k, 2.0**26)
    lower, rest, digits = k - upper, _pi() / 2, list[float]()
    for place in range(25, 130, 26):
        digits.append(round(rest * 2**place) / 2**place)
        rest -= Fraction(digits[-1])
    columns = [lower * -digits[n] - upper * digits[n + 1] for n in range(4)]
    r = Pair(size - upper * digits[0] + columns[0] + columns[1])
    r = r.plus_smaller(columns[2]).plus_smaller(columns[3])
    assert r.low
    return rounded.as_integer(), r.high, r.low - (lower * digits[4] + k * float(rest))


def reduce_exactly(size: float) -> tuple[int, float, float]:
    """As `_reduced`, for a number of any size."""
    k = round(Fraction(size) * 2 / _pi())
    r = Fraction(size) - k * _pi() / 2
    return k % 4, float(r), float(r - Fraction(float(r)))


def _sine_at(k: Term, high: Term, low: Term) -> Term:
    """sin(k * pi / 2 + high + low)"""
    z = high * high
    half = z * 0.5
    odd = polynomial(z, fit(lambda z: (_sine_ratio(z) - 1) / z, 0, _WIDEST, 6), 1)
    even = polynomial(z, fit(lambda z: (_cosine(z) - 1 + z / 2) / z / z, 0, _WIDEST, 5))
    rough = 1 - half
    sine = high + (high * z * odd + low * rough)
    cosine = rough + (1 - rough - half + (z * z * even - high * low))
    value = sine.where((k & 1).test("eq", 0), cosine)
    return (value.as_integer() ^ k >> 1 << 63).as_float()


def _tangent_at(k: Term, high: Term, low: Term) -> Term:
    """The series of r * cot(r) is short, and gives the tangent in either quadrant."""
    r = Pair(high, low)
    coefficients = fit(lambda z: _cosine(z) / _sine_ratio(z), 0, _WIDEST, 10)
    ratio, is_even = (r * r).polynomial(coefficients, exact=2), (k & 1).test("eq", 0)
    value = (r.where(is_even, ratio) / ratio.where(is_even, r)).value
    value = value.unless(is_even & abs(high).test("olt", 2.0**-100), high)
    return (value.as_integer() ^ k << 63).as_float()


OF_REDUCED: dict[str, Callable[[Term, Term, Term, Term], Term]] = {
    "sin": lambda x, k, high, low: with_sign(_sine_at(k, high, low), x),
    "cos": lambda x, k, high, low: _sine_at(k + 1, high, low),
    "tan": lambda x, k, high, low: with_sign(_tangent_at(k, high, low), x),
}
"""Each f64 function, from its argument and the reduction of the argument's size."""


def sin(x: Term, single: bool) -> Term:
    return _single_sine(x, False) if single else OF_REDUCED["sin"](x, *_reduced(abs(x)))


def cos(x: Term, single: bool) -> Term:
    return _single_sine(x, True) if single else OF_REDUCED["cos"](x, *_reduced(abs(x)))


def tan(x: Term, single: bool) -> Term:
    return sin(x, single) / cos(x, single) if single else OF_REDUCED["tan"](x, *_reduced(abs(x)))
