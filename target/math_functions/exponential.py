"""Exponentials and hyperbolic functions."""

from __future__ import annotations

from decimal import Decimal
from typing import NamedTuple

from .floats import (
    bias,
    by_type,
    on_grid,
    power_of_two,
    rounder,
    scaled,
    with_sign,
)
from .pairs import Pair, Plain
from .polynomials import LN2, LN10, fit, pieces, polynomial, series
from .terms import Term

SINGLE_REACH = 110


def reach_of(x: Term) -> int:
    """Beyond it, e^x is 0 or infinite."""
    return by_type(x, SINGLE_REACH, 750)


class Power(NamedTuple):
    """mantissa * 2^k. `rounded` is k + bias + rounder."""

    mantissa: Pair
    rounded: Term

    def scale(self, x: Pair, shift: int = 0) -> Term:
        """x * 2^(k + shift)"""
        biased = self.rounded.as_integer() + shift if shift else self.rounded.as_integer()
        return x.value * power_of_two(biased) if isinstance(x, Plain) else scaled(x.value, biased)

    @property
    def value(self) -> Term:
        return self.scale(self.mantissa)

    @property
    def unit(self) -> Term:
        """What 1 is beside the mantissa: 2^-k, or for a large k some negligible number."""
        k = self.rounded
        return power_of_two(
            2 * bias(k) - k.at_most(rounder(k) + bias(k) + by_type(k, 60, 200)).as_integer()
        )


def _rounded(twos: Term) -> tuple[Term, Term]:
    """The nearest integer k, first as `Power` holds it."""
    rounded = twos + (rounder(twos) + bias(twos))
    return rounded, rounded - (rounder(twos) + bias(twos))


def _reduced(x: Pair) -> tuple[Term, Term, Term]:
    """k as `Power` holds it, and the two parts of x - k * ln(2), by Cody and Waite's method."""
    rounded, k = _rounded(x.value * float(1 / LN2))
    first, second = pieces(LN2, 2, by_type(k, 15, 40))
    return rounded, x.high - k * first, x.low - k * second if x.low else k * -second


def _short_power(x: Term) -> Power:
    """e^x for an f32, with no more digits than a result needs."""
    rounded, high, low = _reduced(Pair(x))
    r = high + low
    square = polynomial(r, fit(lambda r: series(lambda n: r / (n + 2)) / 2, -0.347, 0.347, 5), 1)
    return Power(Pair(x.like(1), high + (low + r * r * square)), rounded)


def power_of_e(x: Pair) -> Power:
    """e^x = 2^k * e^r with |r| <= ln(2) / 2, for an x within reach."""
    if isinstance(x, Plain):
        return _single_power(x.value, Decimal(1))
    rounded, high, low = _reduced(by_type(x.high, x.normalized(), x))
    # 1 + r + r^2 / 2 is exact for these first places of r.
    coarse = on_grid(high, by_type(high, 2.0**-11, 2.0**-25))
    fine = high - coarse + low
    r = coarse + fine
    cubic = polynomial(
        r, fit(lambda r: series(lambda n: r / (n + 3)) / 6, -0.347, 0.347, by_type(r, 4, 9)), 1
    )
    tail = fine + fine * ((coarse + r) * 0.5) + r * r * r * cubic
    return Power(Pair(coarse * (coarse * 0.5 + 1) + 1, tail), rounded)


def _single_power(x: Term, ln_base: Decimal) -> Power:
    twos = x if ln_base == LN2 else x * float(ln_base / LN2)
    rounded, k = _rounded(twos)
    coefficients = fit(lambda r: (r * LN2).exp(), -0.5, 0.5, 6)
    return Power(Plain(polynomial(twos - k, coefficients)), rounded)


def exponential(x: Term, ln_base: Decimal, single: bool) -> Term:
    reach = float((SINGLE_REACH if single else reach_of(x)) / ln_base)
    x = x.clamp(-reach, reach)
    if single:
        return _single_power(x, ln_base).value
    if ln_base == 1 and x.type.bits == 32:
        return _short_power(x).value
    return power_of_e(Pair(x) if ln_base == 1 else Pair(x) * ln_base).value


def exp(x: Term, single: bool) -> Term:
    return exponential(x, Decimal(1), single)


def exp2(x: Term, single: bool) -> Term:
    return exponential(x, LN2, single)


def exp10(x: Term, single: bool) -> Term:
    return exponential(x, LN10, single)


def _single_expm1(x: Term, factor: int = 1) -> Term:
    """e^(factor * x) - 1, with no cancellation near 0."""
    twos = x * float(factor / LN2)
    rounded, k = _rounded(twos)
    r, scale = twos - k, power_of_two(rounded.as_integer())
    coefficients = fit(lambda r: LN2 * series(lambda n: r * LN2 / (n + 1)), -0.5, 0.5, 5)
    return scale * r * polynomial(r, coefficients) - (1 - scale)


def expm1(x: Term, single: bool) -> Term:
    if single:
        return _single_expm1(x.clamp(-40, SINGLE_REACH))
    power = power_of_e(Pair(x.clamp(-40, reach_of(x))))
    near_zero = x - (0 - x * x * (x * (1 / 6) + 0.5))  # written so that -0 stays
    return power.scale(power.mantissa + -power.unit).unless(
        abs(x).test("olt", by_type(x, 2.0**-8, 2.0**-20)), near_zero
    )


def odd_function(found: Term, x: Term, cubic: float) -> Term:
    """`found`, the value at |x|, with the sign of x. Near 0, where `found` has lost its digits by
    cancellation, the series x + cubic * x^3 takes over."""
    size = abs(x)
    near_zero = size + size * size * size * cubic
    return with_sign(found.unless(size.test("olt", by_type(x, 2.0**-7, 2.0**-14)), near_zero), x)


def tanh(x: Term, single: bool) -> Term:
    if single:
        grown = _single_expm1(x.clamp(-20, 20), 2)
        return grown / (grown + 2)
    power = power_of_e(Pair(abs(x).at_most(20) * 2))
    rise, run = (power.mantissa.plus_smaller(unit) for unit in (-power.unit, power.unit))
    return odd_function((rise / run).value, x, -1 / 3)


def _half_sum(x: Term, sign: int, single: bool) -> Term:
    """(e^|x| + sign * e^-|x|) / 2"""
    size = abs(x).at_most(SINGLE_REACH if single else reach_of(x))
    power = power_of_e(Plain(size) if single else Pair(size))
    mantissa = power.mantissa
    inverse = mantissa.like(power.unit * power.unit * sign) / mantissa
    return power.scale(mantissa.plus_smaller(inverse), -1)


def cosh(x: Term, single: bool) -> Term:
    return _half_sum(x, 1, single)


def sinh(x: Term, single: bool) -> Term:
    if single:
        grown = _single_expm1(abs(x).at_most(SINGLE_REACH))
        return with_sign((grown + grown / (grown + 1)) * 0.5, x)
    return odd_function(_half_sum(x, -1, single), x, 1 / 6)
