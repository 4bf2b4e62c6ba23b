"""Takes floats apart and puts them together: signs, exponents and leading bits."""

from __future__ import annotations

import math
from typing import TypeVar

from ..arithmetic import to_bits
from .terms import Term

_Choice = TypeVar("_Choice")


def by_type(x: Term, for_f32: _Choice, for_f64: _Choice) -> _Choice:
    """The choice for the floats that are as wide as x, which may be the bits of one."""
    return for_f32 if x.type.bits == 32 else for_f64


def fraction_bits(x: Term) -> int:
    return by_type(x, 23, 52)


def bias(x: Term) -> int:
    return by_type(x, 127, 1023)


def least_normal(x: Term) -> float:
    return 2.0 ** (1 - bias(x))


def rounder(x: Term) -> float:
    """Adding it rounds to an integer, which the low bits of the sum then hold."""
    return 1.5 * 2.0 ** fraction_bits(x)


def half_bits(x: Term) -> int:
    """The product of two floats of so many bits is exact."""
    return (fraction_bits(x) + 1) // 2


def sign_bit(x: Term) -> Term:
    return x.as_integer() & 1 << x.type.bits - 1


def with_sign(magnitude: Term, y: Term) -> Term:
    """`magnitude` times the sign of `y`."""
    return (magnitude.as_integer() ^ sign_bit(y)).as_float()


def negated_if_odd(x: Term, k: Term) -> Term:
    return (x.as_integer() ^ k << x.type.bits - 1).as_float()


def is_ordinary(size: Term) -> Term:
    """Whether a value is finite and above 0."""
    return size.test("ogt", 0) & size.test("olt", math.inf)


def on_grid(x: Term, unit: float) -> Term:
    """The nearest multiple of a power of two, for an x below a third of `rounder` times that."""
    return x + rounder(x) * unit - rounder(x) * unit


def leading(x: Term, bits: int | None = None) -> Term:
    """The first bits of a float, by default half of them."""
    return (x.as_integer() & -(1 << fraction_bits(x) + 1 - (bits or half_bits(x)))).as_float()


def power_of_two(biased: Term) -> Term:
    """2^k, from an integer whose low bits hold k plus the exponent's bias."""
    return (biased << fraction_bits(biased)).as_float()


def scaled(x: Term, biased: Term) -> Term:
    """x * 2^k for an x near 1, rounded once. It takes two steps, as 2^k may be out of range."""
    doubled = biased + bias(x)
    half = doubled >> 1
    return x * power_of_two(half) * power_of_two(doubled - half)


def scaled_by(x: Term, k: Term) -> Term:
    """As `scaled`, for any integer k."""
    reach = by_type(x, 200, 2000)
    return scaled(x, k.clamp(-reach, reach) + bias(x))


def decompose(size: Term, is_normal: bool, lowest: float = 1.0) -> tuple[Term, Term]:
    """The m from `lowest` to twice that, and the integer k, for which `size` is m * 2^k."""
    is_subnormal = size.test("olt", least_normal(size))
    bits = (size if is_normal else size.unless(is_subnormal, size * 2.0**64)).as_integer()
    k = bits - to_bits(lowest, size.type) >> fraction_bits(size)
    m = (bits - (k << fraction_bits(size))).as_float()
    return m, k if is_normal else k.unless(is_subnormal, k - 64)


def common_scale(larger: Term) -> tuple[Term, Term]:
    """A power of two that brings `larger` to where its square is in range, and its inverse."""
    exponent = (larger.as_integer() >> fraction_bits(larger)).clamp(1, 2 * bias(larger) - 1)
    return power_of_two(2 * bias(larger) - exponent), power_of_two(exponent)
