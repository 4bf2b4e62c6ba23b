"""Rounding, signs, remainders and fused products, whose results are exact or nearly so."""

from __future__ import annotations

import math

from xdsl.dialects.builtin import f64

from neura.dialects import llvm
from neura.transforms.llvm.emitter import Value


def copysign(x: Value, y: Value) -> Value:
    return with_sign(abs(x), y)


def with_sign(magnitude: Value, y: Value) -> Value:
    """`magnitude`, which is not negative, with the sign of `y`."""
    bits = magnitude.as_integer() | (y.as_integer() & 1 << y.bits - 1)
    return bits.cast("bitcast", llvm.scalar_of(y.type))


def nearest(magnitude: Value) -> Value:
    """Adding a number whose last place is 1 rounds away the fraction."""
    whole = 2.0 ** (23 if magnitude.bits == 32 else 52)
    return (magnitude + whole - whole).where(magnitude.test("olt", whole), magnitude)


def _down(rounded: Value, x: Value) -> Value:
    return rounded.unless(rounded.test("ogt", x), rounded - 1)


def roundeven(x: Value) -> Value:
    return with_sign(nearest(abs(x)), x)


def floor(x: Value) -> Value:
    return _down(roundeven(x), x)


def ceil(x: Value) -> Value:
    return -floor(-x)


def trunc(x: Value) -> Value:
    size = abs(x)
    return with_sign(_down(nearest(size), size), x)


def round_away(x: Value) -> Value:
    size = abs(x)
    even = nearest(size)
    return with_sign(even.unless((size - even).test("oeq", 0.5), even + 1), x)


def _halves(x: Value) -> tuple[Value, Value]:
    high = (x.as_integer() + (1 << 26) & -(1 << 27)).cast("bitcast", f64)
    return high, x - high


def _product(a: Value, b: Value) -> tuple[Value, Value]:
    """The rounded product and its error, by Dekker's method."""
    (a_high, a_low), (b_high, b_low), rounded = _halves(a), _halves(b), a * b
    return rounded, a_high * b_high - rounded + a_high * b_low + a_low * b_high + a_low * b_low


def fma(a: Value, b: Value, c: Value, single: bool) -> Value:
    if single:
        return a * b + c
    product, product_error = _product(a, b)
    total = product + c
    absorbed = total - product
    error = (product - (total - absorbed)) + (c - absorbed) + product_error
    return (total + error).where(error.test("one", 0), total)


def fmod(x: Value, y: Value, single: bool) -> Value:
    """NaN where the quotient has more bits than a double."""
    a, b = abs(x), abs(y)
    quotient = a / b
    product, error = _product(nearest(quotient), b)
    rest = a - product - error
    rest = rest.unless(rest.test("olt", 0), rest + b).unless(a.test("olt", b), a)
    return with_sign(rest, x).where(quotient.test("olt", 2.0**53), math.nan)
