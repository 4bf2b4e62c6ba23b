"""Circular functions, their inverses, and the error function."""

from __future__ import annotations

import math
from decimal import Decimal
from functools import cache, partial

from xdsl.dialects.builtin import f64

from neura.transforms.llvm.emitter import Value
from neura.transforms.llvm.math_functions.exact import with_sign
from neura.transforms.llvm.math_functions.exponential import ROUNDER, sqrt
from neura.transforms.llvm.math_functions.polynomials import PI, fit, pieces, polynomial, series

LARGEST_ANGLE = 2.0**30
"""Beyond it the result is NaN: reducing such an angle would take hundreds of bits of pi."""


def _sine_ratio(z: Decimal) -> Decimal:
    """sin(r) / r, where z = r^2."""
    return series(lambda n: -z / (2 * n * (2 * n + 1)))


def _sine(x: Value, is_cosine: bool, single: bool) -> Value:
    """The angle is k half turns from an r within a quarter turn of 0."""
    turns = x * (1 / math.pi)
    rounded = (turns + 0.5 if is_cosine else turns) + ROUNDER
    k = rounded - ROUNDER - 0.5 if is_cosine else rounded - ROUNDER
    r = x
    for piece in pieces(PI, 3 if single else 4, 23):
        r -= k * piece
    value = r * polynomial(r * r, fit(_sine_ratio, 0, 2.468, 4 if single else 8))
    return (value.as_integer() ^ rounded.as_integer() << 63).cast("bitcast", f64)


def _within_range(found: Value, x: Value) -> Value:
    return found.where(abs(x).test("ole", LARGEST_ANGLE), math.nan)


def sin(x: Value, single: bool) -> Value:
    return _within_range(_sine(x, False, single), x)


def cos(x: Value, single: bool) -> Value:
    return _within_range(_sine(x, True, single), x)


def tan(x: Value, single: bool) -> Value:
    return _within_range(_sine(x, False, single) / _sine(x, True, single), x)


def _arctangent_ratio(z: Decimal) -> Decimal:
    """atan(t) / t, where z = t^2, by Euler's series."""
    return series(lambda n: 2 * n * z / ((2 * n + 1) * (1 + z))) / (1 + z)


def _first_quadrant(rise: Value, run: Value, single: bool) -> Value:
    t = rise.op("minimumf", run) / rise.op("maximumf", run)
    t = t.unless(rise.test("oeq", run), rise.like(1).where(rise.test("ogt", 0), 0))
    angle = t * polynomial(t * t, fit(_arctangent_ratio, 0, 1, 8 if single else 20))
    return angle.unless(rise.test("ogt", run), math.pi / 2 - angle)


def atan(x: Value, single: bool) -> Value:
    return with_sign(_first_quadrant(abs(x), x.like(1), single), x)


def atan2(y: Value, x: Value, single: bool) -> Value:
    angle = _first_quadrant(abs(y), abs(x), single)
    return with_sign(angle.unless(x.as_integer().test("slt", 0), math.pi - angle), y)


def _other_side(x: Value, single: bool) -> Value:
    return sqrt((1 - x) * (x + 1), single)


def asin(x: Value, single: bool) -> Value:
    return with_sign(_first_quadrant(abs(x), _other_side(x, single), single), x)


def acos(x: Value, single: bool) -> Value:
    return atan2(_other_side(x, single), x, single)


def _erf_ratio(middle: int, u: Decimal) -> Decimal:
    """erf(x) / x, where x^2 = middle + u."""
    z = middle + u
    return 2 / PI.sqrt() * (-z).exp() * series(lambda n: 2 * z / (2 * n + 1))


@cache
def _erf_coefficients(middle: int, degree: int) -> tuple[float, ...]:
    return fit(partial(_erf_ratio, middle), -middle, middle, degree)


def erf(x: Value, single: bool) -> Value:
    """One polynomial, centred to keep it well conditioned, up to where erf rounds to 1."""
    middle, degree = (8, 17) if single else (18, 38)
    u = (x * x).op("minimumf", 2 * middle) - middle
    return (x * polynomial(u, _erf_coefficients(middle, degree))).clamp(-1, 1)
