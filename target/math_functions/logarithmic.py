"""Logarithms, inverse hyperbolic functions and powers."""

from __future__ import annotations

import math
from decimal import Decimal

from .exact import nearest
from .exponential import exponential, odd_function, power_of_e, reach_of
from .floats import by_type, decompose, fraction_bits, is_ordinary, leading, scaled_by, with_sign
from .pairs import Pair, Plain, wide
from .polynomials import LN2, LN10, fit, pieces, polynomial, series
from .roots import root_of
from .terms import Term

_LOWEST = math.sqrt(0.5)
_WIDEST = 0.0295
"""With m from the root of 1/2 to that of 2, s = (m - 1) / (m + 1) has a square below this."""


def _log_ratio(z: Decimal) -> Decimal:
    """ln((1 + s) / (1 - s)) / s, where z = s^2."""
    return 2 * series(lambda n: z * (2 * n - 1) / (2 * n + 1))


def _multiple(k: Term, constant: Decimal) -> Pair:
    """The product with an exponent."""
    high, low = pieces(constant, 2, by_type(k, 15, 40))
    twos = k.to_float()
    return Pair(twos) if constant == 1 else Pair(twos * high, twos * low)


def _single_logarithm(x: Term, ln_base: Decimal, degree: int = 3) -> Term:
    m, k = decompose(x, True, _LOWEST)
    s, twos = (m - 1) / (m + 1), k.to_float()
    rest = s * polynomial(s * s, [c / ln_base for c in fit(_log_ratio, 0, _WIDEST, degree)])
    return (twos if ln_base == LN2 else twos * float(LN2 / ln_base)) + rest


def _logarithm(x: Pair, ln_base: Decimal = Decimal(1)) -> Pair:
    """For a finite x above 0, which is m * 2^k with m near 1. A pair must be normalized."""
    if isinstance(x, Plain):
        return Plain(_single_logarithm(x.high, ln_base))
    m, k = decompose(x.high, x.low is not None, _LOWEST)
    # With f = m - 1, ln(m) = 2s + s^3 (2/3 + ...), and 2s = f - f^2 / 2 + s * f^2 / 2.
    f = m - 1
    s, half_square = f / (m + 1), f * f * 0.5
    rest = (
        s
        * s
        * polynomial(s * s, fit(lambda z: (_log_ratio(z) - 2) / z, 0, _WIDEST, by_type(s, 3, 6)), 1)
    )
    found = Pair(f).plus_smaller(-half_square).plus_tail(s * (half_square + rest))
    found = found.plus_tail(x.low / x.high) if x.low else found
    return _multiple(k, LN2 / ln_base).plus_smaller(
        found if ln_base == 1 else found * (1 / ln_base)
    )


def _with_limits(found: Term, x: Term) -> Term:
    """`found` if x has a finite logarithm."""
    outside = x.unless(x.test("ole", 0), x.like(-math.inf).where(x.test("oeq", 0), math.nan))
    return found.where(is_ordinary(x), outside)


def _log(x: Term, ln_base: Decimal, single: bool) -> Term:
    found = _logarithm(wide(x, single), ln_base).value
    outside = x.like(-math.inf).where(x.test("oeq", 0), math.nan)
    return found.where(x.test("ogt", 0), outside).unless(x.test("oeq", math.inf), x)


def log(x: Term, single: bool) -> Term:
    return _log(x, Decimal(1), single)


def log2(x: Term, single: bool) -> Term:
    return _log(x, LN2, single)


def log10(x: Term, single: bool) -> Term:
    return _log(x, LN10, single)


def log1p(x: Term, single: bool) -> Term:
    total = wide(x, single) + 1
    # Where the sum would lose digits of x, the series is short.
    is_small = abs(x).test("olt", 2.0**-20 if single else by_type(x, 2.0**-13, 2.0**-30))
    found = _with_limits(_logarithm(total).value, total.high)
    return found.unless(is_small, x - x * x * 0.5)


def _area(size: Term, offset: int, single: bool) -> Term:
    """ln(size + sqrt(size^2 + offset)), for an offset of 1 or -1."""
    a = wide(size, single)
    square = a * a + 1 if offset > 0 else a.plus_smaller(-1) * a.plus_smaller(1)
    total = (a + root_of(square)).normalized()
    if single:
        return _logarithm(total).value
    # The sum is then twice `size`, which may overflow.
    is_large = size.test("ogt", by_type(size, 2.0**30, 2.0**60))
    found = _logarithm(a.where(is_large, total))
    return found.plus_tail(size.like(float(LN2)).where(is_large, 0)).value


def asinh(x: Term, single: bool) -> Term:
    size = abs(x)
    return odd_function(_area(size, 1, single).where(size.test("olt", math.inf), size), x, -1 / 6)


def acosh(x: Term, single: bool) -> Term:
    outside = x.unless(x.test("ole", 1), x.like(0).where(x.test("oeq", 1), math.nan))
    return _area(x, -1, single).where(is_ordinary(x - 1), outside)


def atanh(x: Term, single: bool) -> Term:
    size = abs(x)
    one = wide(size, single).like(1)
    found = _logarithm((one.plus_smaller(size) / one.plus_smaller(-size)).normalized()).value * 0.5
    outside = x.like(math.inf).where(size.test("oeq", 1), math.nan)
    return odd_function(found.where(size.test("olt", 1), outside), x, 1 / 3)


def _precise_logarithm(x: Term) -> Pair:
    """To 67 bits, since a power multiplies the error by up to 745. For f32 those are 34 and 104."""
    m, k = decompose(x, False, _LOWEST)
    s = Pair(m - 1) / Pair(m.like(1)).plus_smaller(m)
    ratio = (s * s).polynomial(
        fit(_log_ratio, 0, _WIDEST, by_type(m, 4, 9)), exact=by_type(m, 2, 3)
    )
    return _multiple(k, LN2).plus_smaller(ratio * s)


def _positive_power(base: Term, y: Pair, single: bool) -> Term:
    if single:
        return exponential(
            y.value * _with_limits(_single_logarithm(base, LN2, 5), base), LN2, single
        )
    logarithm = _precise_logarithm(base)
    estimate, reach = y.high * _with_limits(logarithm.high, base), reach_of(base)
    is_near = abs(estimate).test("olt", reach)
    return power_of_e((logarithm * y).where(is_near, estimate.clamp(-reach, reach))).value


def power(x: Term, y: Term, single: bool) -> Term:
    base, size = abs(x), abs(y)
    found = _positive_power(base, Pair(y), single)
    is_whole, half = nearest(size).test("oeq", size), size * 0.5
    found = with_sign(found, x).where(is_whole & nearest(half).test("one", half), found)
    is_real = is_whole | x.test("uge", 0) | x.test("oeq", -math.inf)
    is_one = x.test("oeq", 1) | y.test("oeq", 0) | x.test("oeq", -1) & size.test("oeq", math.inf)
    return found.where(is_real, math.nan).unless(is_one, 1)


def powi(x: Term, n: Term, single: bool) -> Term:
    in_two = Pair((n & -256).to_float()).plus_smaller((n & 255).to_float())
    found = _positive_power(abs(x), by_type(x, in_two, Pair(n.to_float())), single)
    sign = x.as_integer() & n << x.type.bits - 1
    return (found.as_integer() ^ sign).as_float().unless(n.test("eq", 0), 1)


def _repeated(x: Pair, n: int) -> Pair:
    if n < 0:
        return x.like(1) / _repeated(x, -n)
    if n == 1:
        return x
    root = _repeated(x, n // 2)
    return root * root * x if n % 2 else root * root


def whole_power(n: int, x: Term, single: bool) -> Term:
    """x^n for a small constant n other than 0 and 1."""
    plain = _repeated(Plain(x), n).value
    if single or n in (-1, 2):
        return plain
    if 3 <= n <= by_type(x, 3, 5):
        # x^n = h^n + (x - h) (x^(n-1) + ... + h^(n-1)), and h is so short that h^n is exact. That
        # is a short chain of ops. Lifting a small result keeps it from being rounded twice.
        high, is_small = leading(x, (fraction_bits(x) + 1) // n), abs(x).test("olt", 1)
        exact, slope = high * high, x + high
        for _ in range(n - 3):
            exact, slope = exact * high, slope * x + exact
        places = by_type(x, 40, 100)
        lift, drop = (x.like(2.0**k).where(is_small, 1) for k in (places, -places))
        lifted = exact * (high * lift) + (slope * x + exact) * ((x - high) * lift)
        return (lifted * drop).where(lifted.test("one", 0), plain)
    m, k = decompose(abs(x), single)
    found = scaled_by(_repeated(Pair(m), n).value, k * n)
    return (with_sign(found, x) if n % 2 else found).where(is_ordinary(abs(x)), plain)
