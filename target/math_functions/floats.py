"""Takes floats apart and puts them together: signs, exponents and leading bits."""

from __future__ import annotations

import math

from ..arithmetic import to_bits
from ..types import F64
from .terms import Term

FRACTION_BITS, BIAS = 52, 1023
ROUNDER = 1.5 * 2**52
"""Adding it rounds to an integer, which the low bits of the sum then hold."""


def sign_bit(x: Term) -> Term:
    return x.as_integer() & 1 << x.type.bits - 1


def with_sign(magnitude: Term, y: Term) -> Term:
    """`magnitude` times the sign of `y`."""
    return (magnitude.as_integer() ^ sign_bit(y)).as_float()


def is_ordinary(size: Term) -> Term:
    """Whether a value is finite and above 0."""
    return size.test("ogt", 0) & size.test("olt", math.inf)


def on_grid(x: Term, unit: float) -> Term:
    """The nearest multiple of a power of two, for an x below 2^51 of them."""
    return x + ROUNDER * unit - ROUNDER * unit


def leading(x: Term, bits: int = 26) -> Term:
    """The first bits of a double. The product of two such halves is exact."""
    return (x.as_integer() & -(1 << 53 - bits)).as_float()


def power_of_two(biased: Term) -> Term:
    """2^k, from an integer whose low 12 bits hold k + 1023."""
    return (biased << FRACTION_BITS).as_float()


def scaled(x: Term, biased: Term) -> Term:
    """x * 2^k for an x near 1, rounded once. It takes two steps, as 2^k may be out of range."""
    doubled = biased + BIAS
    half = doubled >> 1
    return x * power_of_two(half) * power_of_two(doubled - half)


def scaled_by(x: Term, k: Term) -> Term:
    """As `scaled`, for any integer k."""
    return scaled(x, k.clamp(-2000, 2000) + BIAS)


def decompose(size: Term, single: bool, lowest: float = 1.0) -> tuple[Term, Term]:
    """The m from `lowest` to twice that, and the integer k, for which `size` is m * 2^k."""
    is_subnormal = size.test("olt", 2.0**-1022)
    bits = (size if single else size.unless(is_subnormal, size * 2.0**64)).as_integer()
    k = bits - to_bits(lowest, F64) >> FRACTION_BITS
    m = (bits - (k << FRACTION_BITS)).as_float()
    return m, k if single else k.unless(is_subnormal, k - 64)


def common_scale(larger: Term) -> tuple[Term, Term]:
    """A power of two that brings `larger` to where its square is in range, and its inverse."""
    exponent = (larger.as_integer() >> FRACTION_BITS).clamp(1, 2 * BIAS - 1)
    return power_of_two(2 * BIAS - exponent), power_of_two(exponent)
