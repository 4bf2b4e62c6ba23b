"""Rounding, signs, exponents, remainders and fused products, for which one result is right."""

from __future__ import annotations

import math

from ..types import I32, I64, ValueType
from .floats import (
    bias,
    by_type,
    decompose,
    fraction_bits,
    half_bits,
    is_ordinary,
    least_normal,
    power_of_two,
    scaled_by,
    sign_bit,
    with_sign,
)
from .terms import Term


def copysign(x: Term, y: Term) -> Term:
    return with_sign(abs(x), y)


def nearest(magnitude: Term) -> Term:
    """Adding a number whose last place is 1 rounds away the fraction."""
    whole = 2.0**magnitude.type.fraction_bits
    return (magnitude + whole - whole).where(magnitude.test("olt", whole), magnitude)


def _down(rounded: Term, x: Term) -> Term:
    return rounded.unless(rounded.test("ogt", x), rounded - 1)


def roundeven(x: Term) -> Term:
    return with_sign(nearest(abs(x)), x)


def floor(x: Term) -> Term:
    return _down(roundeven(x), x)


def ceil(x: Term) -> Term:
    return -floor(-x)


def trunc(x: Term) -> Term:
    size = abs(x)
    return with_sign(_down(nearest(size), size), x)


def round_away(x: Term) -> Term:
    size = abs(x)
    even = nearest(size)
    return with_sign(even.unless((size - even).test("oeq", 0.5), even + 1), x)


def fdim(x: Term, y: Term) -> Term:
    return (x - y).unless(x.test("ole", y), 0)


def nextafter(x: Term, y: Term) -> Term:
    """Floats of one sign are in the order of their bits."""
    bits = x.as_integer()
    step = bits.like(-1).where(x.test("olt", y) ^ x.test("ogt", 0), 1)
    least = (sign_bit(y) | 1).cast("bitcast", x.type)
    found = (bits + step).cast("bitcast", x.type).unless(x.test("oeq", 0), least)
    return found.unless(x.test("oeq", y), y).unless(x.test("uno", y), math.nan)


def logb(x: Term, single: bool) -> Term:
    size = abs(x)
    exponent = decompose(size, single)[1].to_float()
    return exponent.where(is_ordinary(size), size.unless(size.test("oeq", 0), -math.inf))


def ldexp(x: Term, n: Term, single: bool) -> Term:
    if single:
        return x * power_of_two(n.clamp(-300, 300) + bias(x))
    m, k = decompose(abs(x), single)
    found = scaled_by(m, k + n.clamp(-2200, 2200))
    return with_sign(found, x).where(is_ordinary(abs(x)), x)


def _integer_parts(size: Term, type: ValueType) -> tuple[Term, Term]:
    """The significand as an integer, and the biased exponent. That of a subnormal is 1."""
    bits, width = size.as_integer().extended(type), size.type.fraction_bits
    exponent = (bits >> width).at_least(1)
    return bits - (exponent - 1 << width), exponent


def _modulo(a: Term, b: Term, in_words: bool) -> Term:
    """a mod b, for an a and b without sign.

    With a = p * 2^(e + d) and b = m * 2^e, that is (p * 2^d mod m) * 2^e. Modular exponentiation
    by repeated squaring finds it in the same few steps for every d.
    """
    single = a.type.bits == 32 and not in_words
    (p, top), (m, exponent) = (_integer_parts(x, I32 if in_words else I64) for x in (a, b))
    m, distance, one = m.at_least(1), (top - exponent).at_least(0), p.like(1)

    def product(u: Term, v: Term) -> Term:
        if single:
            return (u * v).op("rem", m)
        # The product overflows, but not its distance from a multiple of m that floats estimate.
        estimate = u.to_float() * v.to_float() * (1 / m.to_float())
        return (u * v - estimate.to_integer() * m).op("rem", m)

    squarings = 2 if single else by_type(p, 3, 5)  # keeps the first shift within the width
    power = (one << (distance >> squarings)).op("urem", m)
    for _ in range(squarings):
        power = product(power, power)
    odd_bits = distance & (1 << squarings) - 1
    rest = product(power, p << odd_bits if single else product(p.op("rem", m), one << odd_bits))
    rest = rest if single else rest + (rest >> m.type.bits - 1 & m)
    width = a.type.fraction_bits
    unit = (exponent << width).cast("trunc", a.as_integer().type).as_float()
    found = (rest.cast("sitofp", a.type) * 2.0**-width * unit).unless(a.test("olt", b), a)
    return found.where(a.test("olt", math.inf) & b.test("ogt", 0), math.nan)


def fmod(x: Term, y: Term, in_words: bool = False) -> Term:
    return with_sign(_modulo(abs(x), abs(y), in_words), x)


def remainder(x: Term, y: Term, in_words: bool = False) -> Term:
    """Dividing by 2y keeps whether the quotient is odd, which decides a tie."""
    b = abs(y)
    rest = _modulo(abs(x), b + b, in_words)
    once = rest - b
    lower = once.unless((once + once).test("oge", b), once - b)
    return with_sign(lower.where(rest.test("ogt", b - rest), rest), x)


def _odd_sum(a: Term, b: Term) -> Term:
    """Of the two doubles around an inexact sum, the odd one. Rounding that to fewer bits gives
    what rounding the exact sum would."""
    total = a + b
    bits, rest_a, rest_b = total.as_integer(), total - b, total - a
    is_inexact, is_low = (a.test(how, rest_a) | b.test(how, rest_b) for how in ("one", "ogt"))
    outward, inward = (bits | 1).as_float(), (bits - 1 | 1).as_float()
    return outward.where(is_low ^ total.test("olt", 0), inward).where(is_inexact, total)


def _halves(x: Term) -> tuple[Term, Term]:
    dropped = fraction_bits(x) + 1 - half_bits(x)
    high = (x.as_integer() + (1 << dropped - 1) & -(1 << dropped)).as_float()
    return high, x - high


def _exact_product(a: Term, b: Term) -> tuple[Term, Term]:
    """The rounded product and its error, by Dekker's method."""
    (a_high, a_low), (b_high, b_low), rounded = _halves(a), _halves(b), a * b
    return rounded, a_high * b_high - rounded + a_high * b_low + a_low * b_high + a_low * b_low


def fma(a: Term, b: Term, c: Term, single: bool) -> Term:
    """Boldo and Melquiond's method. The chain of ops from c is kept short enough for the control
    memory, since c is usually a running sum."""
    if single:
        return _odd_sum(a * b, c)
    # A product near either end of the range is moved inward by 2^shift, and c with it.
    (m_a, k_a), (m_b, k_b) = decompose(abs(a), single), decompose(abs(b), single)
    k, lift = (k_a + k_b).clamp(*by_type(a, (-180, 134), (-1400, 1030))), by_type(a, 100, 1000)
    is_tiny, is_huge = k.test("slt", by_type(a, -90, -900)), k.test("sgt", by_type(a, 90, 960))
    shift = k.like(lift).where(is_tiny, k.like(-16).where(is_huge, 0))
    inward, outward = power_of_two(shift + bias(a)), power_of_two(bias(a) - shift)
    product, error = _exact_product(with_sign(m_a, a * b) * power_of_two(k + shift + bias(a)), m_b)
    addend = c * inward
    total, is_small = product + addend, abs(c).test("olt", 1)
    sticky = c.where(is_huge & is_small, addend)  # only its sign counts, which must not be lost
    is_larger = abs(addend).test("ogt", abs(product))
    lost = (product - (total - addend)).where(is_larger, sticky - (total - product))
    found = (total + _odd_sum(lost, error)) * outward

    # Scaling back rounds a subnormal result again. There, sums are exact, and it is enough to
    # round the two parts of the product, unless that is a tie.
    plain = a * b + c
    subnormal = plain + error * outward
    first, second = product - a * b * inward, error - error * outward * inward
    is_tie = abs(first + second).test("oeq", 2.0 ** (lift - bias(a) - fraction_bits(a))) & (
        first * second
    ).test("oeq", 0)
    is_subnormal = subnormal.test("one", 0) & abs(subnormal).test("ole", least_normal(a))
    is_usual = is_ordinary(abs(a)) & is_ordinary(abs(b))
    is_only_c = abs(c).test("uge", c.like(1).where(is_tiny, math.inf))
    instead = c.where(is_only_c, subnormal).where(is_usual, plain)
    is_other = is_only_c | is_tiny & is_subnormal & ~is_tie
    return found.where(is_usual & ~is_other, instead)
