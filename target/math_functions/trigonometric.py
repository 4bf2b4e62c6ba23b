"""Sine, cosine and tangent."""

from __future__ import annotations

import math
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from functools import cache
from itertools import pairwise

from ..types import F32, I32
from .floats import by_type, negated_if_odd, on_grid, rounder, with_sign
from .pairs import Pair
from .polynomials import PI, fit, pieces, polynomial, series
from .terms import Term
from .words import high_product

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
    rounded = (first + second + 0.5 if is_cosine else first + second) + rounder(x)
    k = rounded - rounder(x) - 0.5 if is_cosine else rounded - rounder(x)
    t = first - k + second + third
    value = t * polynomial(t * t, fit(lambda z: PI * _sine_ratio(PI * PI * z), 0, 0.256, 5))
    return negated_if_odd(value, rounded.as_integer())


def is_reducible(x: Term) -> Term:
    """Whether the f64 formulas are right for x. They are for infinities and NaNs."""
    return (abs(x) + (x - x)).test("ule", LARGEST_ANGLE)


def _window(place: Term) -> list[Term]:
    """Three words of 2 / pi, from `place` bits after the 26 zeros before its point. `place` is from
    0 to 128, and selects stand in for a table."""
    digits = int(2 / _pi() * 2 ** (7 * 32 - 26))
    words = [place.like(digits >> 32 * k) for k in reversed(range(7))]
    skipped = place.at_most(127) & 96
    for count in (2, 1):
        is_near = (skipped & 32 * count).test("eq", 0)
        words = [a.where(is_near, b) for a, b in zip(words, words[count:], strict=False)]
    shift = place - skipped
    return [a << shift | b.shift_right(32 - shift) for a, b in pairwise(words)]


def _reduced_in_words(size: Term) -> tuple[Term, Term, Term]:
    """As `_reduced`, for any f32, by Payne and Hanek's method in 32-bit integers.

    The quarter turns are the significand times those bits of 2 / pi that do not just add whole
    turns. They are kept to 62 places, and no f32 is within 2^-30 of a whole number of them.
    """
    bits = size.as_integer()
    m = bits & (1 << 23) - 1 | 1 << 23
    first, second, third = _window((bits >> 23) - 126)
    carried = (m.to_float() * third.cast("uitofp", F32) * 2.0**-32).to_integer()
    low = m * second + carried
    # Reading the low word as signed moves its top bit into the high one.
    carries = low.test("ult", carried).zero_extended(I32) - (low >> 31)
    high = m * first + carries + high_product(m, second, is_signed=False)
    k = high + (1 << 29) >> 30
    rest = high - (k << 30)
    rough = rest.to_float()
    fine = (rest - rough.to_integer()).to_float() + low.to_float() * 2.0**-32
    r = (Pair(rough).plus_smaller(fine) * (PI / 2**31)).normalized()
    is_small = size.test("olt", math.pi / 4)
    r = Pair(size).where(is_small, r)
    assert r.low
    return k.unless(is_small, 0), r.high + (size - size), r.low


def _reduced(size: Term) -> tuple[Term, Term, Term]:
    """k, and the two parts of size - k * pi / 2, by Cody and Waite's method.

    k and pi / 2 are cut into digits of 26 bits, so that each column of their long multiplication
    is exact. No double is within 2^-62 of a multiple of pi / 2, so 130 places are enough.
    """
    if size.type == F32:
        return _reduced_in_words(size)
    rounded = size * (2 / math.pi) + rounder(size)
    k = rounded - rounder(size)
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
    odd = polynomial(z, fit(lambda z: (_sine_ratio(z) - 1) / z, 0, _WIDEST, by_type(z, 3, 6)), 1)
    even = polynomial(
        z, fit(lambda z: (_cosine(z) - 1 + z / 2) / z / z, 0, _WIDEST, by_type(z, 2, 5))
    )
    rough = 1 - half
    sine = high + (high * z * odd + low * rough)
    cosine = rough + (1 - rough - half + (z * z * even - high * low))
    value = sine.where((k & 1).test("eq", 0), cosine)
    return negated_if_odd(value, k >> 1)


def _tangent_at(k: Term, high: Term, low: Term) -> Term:
    """The series of r * cot(r) is short, and gives the tangent in either quadrant."""
    r = Pair(high, low)
    coefficients = fit(lambda z: _cosine(z) / _sine_ratio(z), 0, _WIDEST, by_type(high, 5, 10))
    ratio, is_even = (r * r).polynomial(coefficients, exact=2), (k & 1).test("eq", 0)
    value = (r.where(is_even, ratio) / ratio.where(is_even, r)).value
    value = value.unless(is_even & abs(high).test("olt", by_type(high, 2.0**-40, 2.0**-100)), high)
    return negated_if_odd(value, k)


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
