"""Square and cube roots."""

from __future__ import annotations

import math

from .floats import (
    bias,
    by_type,
    common_scale,
    fraction_bits,
    is_ordinary,
    leading,
    least_normal,
    with_sign,
)
from .pairs import Pair, Plain, wide
from .terms import Term


def _estimate(x: Term) -> Term:
    """The root of a normal double, to 49 bits, or of an f32 to 22.

    Halving the exponent is right to 3.5%, and each of Heron's steps, y -> (y + x / y) / 2, doubles
    the digits. The halvings are put off to the end. The first step always comes out high, and
    `lean` takes back half of that.
    """
    lean = 1.0003
    root = ((x.as_integer() >> 1) + by_type(x, 0x1FBB4F2E, 0x1FF769E5B00CB024)).as_float()
    root += x / root
    if x.type.bits == 32:
        return root * (1 / (4 * lean)) + x * lean / root
    root += x * (4 * lean * lean) / root
    return root * (1 / (8 * lean)) + x * (2 * lean) / root


def root_of(x: Pair) -> Pair:
    """The root of a number far from the ends of the range. That of 0 is negligible beside 1."""
    estimate = _estimate(x.value)
    if isinstance(x, Plain):
        return Plain(estimate)
    high = leading(estimate)
    rest = x.high - high * high
    return Pair(high, (rest + x.low if x.low else rest) / (estimate + high), is_short=True)


def _rounded_root(x: Term) -> Term:
    """The correctly rounded root, by Tuckerman's test in integers."""
    is_subnormal = x.test("olt", least_normal(x))
    bits = x.unless(is_subnormal, x * 2.0**64).as_integer()
    # An even shift of the exponent, after which the root has all its bits before its point.
    places = fraction_bits(x)
    shift = bits - (bias(x) + 2 * places << places) & -(2 << places)
    square = (bits - shift).as_float()
    estimate = _estimate(square)
    # Heron's step, rounded down, gives the answer or one less.
    root = estimate.to_integer() + (square / estimate).to_integer() >> 1
    # It is one less if (root + 1/2)^2 < square. Both sides overflow, but not their difference.
    difference = root * (root + 1) - ((square * 2.0**-places).to_integer() << places)
    normal = bias(x) + places - 1
    exponent = bits.like(normal << places).unless(is_subnormal, normal - 32 << places)
    return (root + (exponent + (shift >> 1)) - (difference >> x.type.bits - 1)).as_float()


def sqrt(x: Term, single: bool) -> Term:
    root = _estimate(x) if single else _rounded_root(x)
    return root.where(is_ordinary(x), x.unless(x.test("olt", 0), math.nan))


def rsqrt(x: Term, single: bool) -> Term:
    if single:
        return 1 / sqrt(x, single)
    places = by_type(x, 30, 100)
    scale = x.like(2.0**places).where(x.test("olt", 1), 2.0**-places)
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
    places, half = by_type(x, 16, 50), x.type.bits // 2
    scale = x.like(2.0**places).where(abs(x).test("olt", 1), 2.0**-places)
    size = abs(x) if single else abs(x) * (scale * scale * scale)
    third = (size.as_integer() >> half) * ((1 << half) // 3)
    root = (third + by_type(x, 0x2A514067, 0x2A9F7893782DA1CE)).as_float()
    for _ in range(3 if single else by_type(x, 3, 4)):
        root = root * (2 / 3) + size * (1 / 3) / (root * root)
    if not single:
        high = leading(root, by_type(x, 8, 17))  # its cube is exact
        root = (high + (size - high * high * high) / (high * high + root * (high + root))) / scale
    return with_sign(root, x).where(is_ordinary(abs(x)), x)
