"""Square and cube roots."""

from __future__ import annotations

import math

from ..types import I64
from .floats import (
    BIAS,
    FRACTION_BITS,
    common_scale,
    is_ordinary,
    leading,
    with_sign,
)
from .pairs import Pair, Plain, wide
from .terms import Term


def _estimate(x: Term) -> Term:
    """The root of a normal double, to 49 bits.

    Halving the exponent is right to 3.5%, and each of Heron's steps, y -> (y + x / y) / 2, doubles
    the digits. The halvings are put off to the end. The first step always comes out high, and
    `lean` takes back half of that.
    """
    lean = 1.0003
    root = ((x.as_integer() >> 1) + 0x1FF769E5B00CB024).as_float()
    root += x / root
    root += x * (4 * lean * lean) / root
    return root * (1 / (8 * lean)) + x * (2 * lean) / root


def root_of(x: Pair) -> Pair:
    """The root of a number from 2^-1000 to 2^1000. That of 0 is negligible beside 1."""
    estimate = _estimate(x.value)
    if isinstance(x, Plain):
        return Plain(estimate)
    high = leading(estimate)
    rest = x.high - high * high
    return Pair(high, (rest + x.low if x.low else rest) / (estimate + high), is_short=True)


def _rounded_root(x: Term) -> Term:
    """The correctly rounded root of a double, by Tuckerman's test in integers."""
    is_subnormal = x.test("olt", 2.0**-1022)
    bits = x.unless(is_subnormal, x * 2.0**64).as_integer()
    # An even shift of the exponent, after which the root has 53 bits before its point.
    shift = bits - (BIAS + 104 << FRACTION_BITS) & -(2 << FRACTION_BITS)
    square = (bits - shift).as_float()
    estimate = _estimate(square)
    # Heron's step, rounded down, gives the answer or one less.
    root = estimate.cast("fptosi", I64) + (square / estimate).cast("fptosi", I64) >> 1
    # It is one less if (root + 1/2)^2 < square. Both sides overflow, but not their difference.
    difference = root * (root + 1) - ((square * 2.0**-52).cast("fptosi", I64) << 52)
    exponent = bits.like(BIAS + 51 << FRACTION_BITS).unless(is_subnormal, BIAS + 19 << 52)
    return (root + (exponent + (shift >> 1)) - (difference >> 63)).as_float()


def sqrt(x: Term, single: bool) -> Term:
    root = _estimate(x) if single else _rounded_root(x)
    return root.where(is_ordinary(x), x.unless(x.test("olt", 0), math.nan))


def rsqrt(x: Term, single: bool) -> Term:
    if single:
        return 1 / sqrt(x, single)
    scale = x.like(2.0**100).where(x.test("olt", 1), 2.0**-100)
    root = root_of(Pair(x * (scale * scale)))
    found = (root.like(1) / root).value * scale
    return found.where(is_ordinary(x), (1 / x).unless(x.test("olt", 0), math.nan))


def hypot(x: Term, y: Term, single: bool) -> Term:
    a, b = abs(x), abs(y)
    larger = a.at_least(b)
    if single:
        found = _estimate(x * x + y * y)
    else:
        down, up = common_scale(larger)
        long, short = (wide(side * down, single) for side in (larger, a.at_most(b)))
        found = root_of((long * long).plus_smaller(short * short)).value * up
    found = found.where(larger.test("ogt", 0), larger)
    return found.unless(a.test("oeq", math.inf) | b.test("oeq", math.inf), math.inf)


def cbrt(x: Term, single: bool) -> Term:
    """A third of the exponent is right to 3%, and each of Newton's steps doubles the digits."""
    scale = x.like(2.0**50).where(abs(x).test("olt", 1), 2.0**-50)
    size = abs(x) if single else abs(x) * (scale * scale * scale)
    root = ((size.as_integer() >> 32) * 0x55555555 + 0x2A9F7893782DA1CE).as_float()
    for _ in range(3 if single else 4):
        root = root * (2 / 3) + size * (1 / 3) / (root * root)
    if not single:
        high = leading(root, 17)  # its cube is exact
        root = (high + (size - high * high * high) / (high * high + root * (high + root))) / scale
    return with_sign(root, x).where(is_ordinary(abs(x)), x)
