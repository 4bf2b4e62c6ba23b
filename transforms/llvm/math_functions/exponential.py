"""Exponentials, logarithms, powers and roots."""

from __future__ import annotations

import math
from decimal import Decimal
from typing import NamedTuple

from xdsl.dialects.builtin import f64

from neura.dialects.semantics import constant_of
from neura.transforms.llvm.emitter import Value
from neura.transforms.llvm.math_functions.exact import nearest, with_sign
from neura.transforms.llvm.math_functions.polynomials import fit, pieces, polynomial, series

_LN2 = Decimal("0.693147180559945309417232121458176568075500134360255254120680")
_LN10 = Decimal("2.302585092994045684017991454684364207601101488628772976033327")
_FRACTION_BITS, _BIAS = 52, 1023
_SMALLEST_NORMAL = 2.0**-1022
ROUNDER = 1.5 * 2**52
"""Adding it rounds to an integer, which the low bits of the sum then hold."""


def _power_of_two(biased: Value) -> Value:
    return (biased << _FRACTION_BITS).cast("bitcast", f64)


def _growth(r: Decimal) -> Decimal:
    """(e^r - 1) / r"""
    return series(lambda n: r / (n + 1))


def _growth_base_2(r: Decimal) -> Decimal:
    return _LN2 * _growth(r * _LN2)


class _Power(NamedTuple):
    """(1 + excess) * 2^k, where the low bits of `biased` hold k + 1023."""

    excess: Value
    biased: Value

    def value(self, single: bool, shift: int = 0) -> Value:
        """The power times 2^shift."""
        biased = self.biased + shift if shift else self.biased
        if single:
            return (self.excess + 1) * _power_of_two(biased)
        # In two steps, because 2^k alone may be out of range.
        doubled = biased + _BIAS
        half = doubled >> 1
        return (self.excess + 1) * _power_of_two(half) * _power_of_two(doubled - half)

    def less_one(self) -> Value:
        """For a k within range."""
        scale = _power_of_two(self.biased)
        return scale * self.excess - (1 - scale)


def _reduce(x: Value, ln_base: Decimal, degree: int) -> _Power:
    """base^x, for a bounded x. `degree` also says whether a double's precision is wanted."""
    twos = x if ln_base == _LN2 else x * float(ln_base / _LN2)
    rounded = twos + (ROUNDER + _BIAS)
    k = rounded - (ROUNDER + _BIAS)
    if degree < 10 or ln_base == _LN2:
        r, coefficients = twos - k, fit(_growth_base_2, -0.5, 0.5, degree)
    else:
        high, low = pieces(_LN2 / ln_base, 2, 40)
        r, coefficients = x - k * high - k * low, fit(_growth, -0.347, 0.347, degree)
        r = r if ln_base == 1 else r * float(ln_base)
    return _Power(r * polynomial(r, coefficients), rounded.as_integer())


def _exponential(x: Value, ln_base: Decimal, single: bool, degree: int = 5) -> Value:
    reach = (160 if single else 1080) * float(_LN2 / ln_base)
    return _reduce(x.clamp(-reach, reach), ln_base, degree if single else 11).value(single)


def exp(x: Value, single: bool) -> Value:
    return _exponential(x, Decimal(1), single)


def exp2(x: Value, single: bool) -> Value:
    return _exponential(x, _LN2, single)


def exp10(x: Value, single: bool) -> Value:
    return _exponential(x, _LN10, single)


def _natural(x: Value, low: float, high: float, single: bool) -> _Power:
    return _reduce(x.clamp(low, high), Decimal(1), 5 if single else 11)


def expm1(x: Value, single: bool) -> Value:
    power = _natural(x, -40, 100 if single else 711, single)
    return (
        power.less_one()
        if single
        else power.less_one().unless(x.test("ogt", 40), power.value(single))
    )


def tanh(x: Value, single: bool) -> Value:
    grown = _natural(x + x, -40, 40, single).less_one()
    return grown / (grown + 2)


def cosh(x: Value, single: bool) -> Value:
    half = _natural(abs(x), 0, 100 if single else 712, single).value(single, -1)
    return half + 0.25 / half


def sinh(x: Value, single: bool) -> Value:
    size = abs(x)
    power = _natural(size, 0, 100 if single else 712, single)
    grown = power.less_one()
    found = (grown + grown / (grown + 1)) * 0.5
    return with_sign(
        found if single else found.unless(size.test("ogt", 40), power.value(single, -1)), x
    )


def ldexp(x: Value, n: Value) -> Value:
    """In three steps, each of which a double can hold."""
    n = n.resize(64, signed=True).clamp(-2200, 2200)
    third = n * 21845 >> 16
    step = _power_of_two(third + _BIAS)
    return x * _power_of_two(n - third - third + _BIAS) * step * step


def _log_ratio(z: Decimal) -> Decimal:
    """ln((1 + s) / (1 - s)) / s, where z = s^2."""
    return 2 * series(lambda n: z * (2 * n - 1) / (2 * n + 1))


def _normalized(x: Value, single: bool) -> tuple[Value, Value | None]:
    """A subnormal x times 2^64, and whether it was one."""
    if single:
        return x, None
    is_tiny = x.test("olt", _SMALLEST_NORMAL)
    return x.unless(is_tiny, x * 2.0**64), is_tiny


def _logarithm(x: Value, ln_base: Decimal, single: bool, degree: int = 3) -> Value:
    """For a finite x above 0. It is 2^k * m with m near 1."""
    scaled, is_tiny = _normalized(x, single)
    bits = scaled.as_integer()
    k = bits - 0x3FE6A09E667F3BCD >> _FRACTION_BITS  # the bits of the root of 1/2
    m = (bits - (k << _FRACTION_BITS)).cast("bitcast", f64)
    twos = (k if is_tiny is None else k.unless(is_tiny, k - 64)).cast("sitofp", f64)
    s = (m - 1) / (m + 1)
    coefficients = fit(_log_ratio, 0, 0.0295, degree if single else 7)
    rest = s * polynomial(s * s, [c / float(ln_base) for c in coefficients])
    return (twos if ln_base == _LN2 else twos * float(_LN2 / ln_base)) + rest


def _with_log_limits(found: Value, x: Value) -> Value:
    outside = x.like(-math.inf).where(x.test("oeq", 0), math.nan)
    return found.where(x.test("ogt", 0), outside).unless(x.test("oeq", math.inf), x)


def log(x: Value, single: bool) -> Value:
    return _with_log_limits(_logarithm(x, Decimal(1), single), x)


def log2(x: Value, single: bool) -> Value:
    return _with_log_limits(_logarithm(x, _LN2, single), x)


def log10(x: Value, single: bool) -> Value:
    return _with_log_limits(_logarithm(x, _LN10, single), x)


def log1p(x: Value, single: bool) -> Value:
    total = x + 1
    lost = (x - (total - 1)) / total
    found = _with_log_limits(_logarithm(total, Decimal(1), single) + lost, total)
    return found.unless(x.test("oeq", 0), x)


def _whole_power(x: Value, n: int) -> Value:
    if n == 1:
        return x
    root = _whole_power(x, n // 2)
    return root * root * x if n % 2 else root * root


def power(x: Value, y: Value, single: bool) -> Value:
    known = constant_of(y.ssa)
    if isinstance(known, float) and known.is_integer() and 1 <= abs(known) <= 16:
        return _whole_power(x if known > 0 else 1 / x, int(abs(known)))
    base, size = abs(x), abs(y)
    twos = y * _with_log_limits(_logarithm(base, _LN2, single, 5), base)
    found = _exponential(twos, _LN2, single, 7)
    is_whole, half = nearest(size).test("oeq", size), size * 0.5
    found = with_sign(found, x).where(is_whole & nearest(half).test("one", half), found)
    is_real = is_whole | x.test("uge", 0) | x.test("oeq", -math.inf)
    is_one = x.test("oeq", 1) | y.test("oeq", 0) | x.test("oeq", -1) & size.test("oeq", math.inf)
    return found.where(is_real, math.nan).unless(is_one, 1)


def _is_ordinary(x: Value) -> Value:
    return x.test("ogt", 0) & x.test("olt", math.inf)


def sqrt(x: Value, single: bool) -> Value:
    """Halving the exponent is right to 3.5%; each of Heron's steps doubles the digits."""
    scaled, is_tiny = _normalized(x, single)
    root = ((scaled.as_integer() >> 1) + 0x1FF769E5B00CB024).cast("bitcast", f64)
    for _ in range(3 if single else 4):
        root = (root + scaled / root) * 0.5
    root = root if is_tiny is None else root.unless(is_tiny, root * 2.0**-32)
    return root.where(_is_ordinary(x), x.unless(x.test("olt", 0), math.nan))


def cbrt(x: Value, single: bool) -> Value:
    size = abs(x)
    root = _reduce(_logarithm(size, _LN2, single) * (1 / 3), _LN2, 7).value(single=True)
    root -= (root - size / (root * root)) * (1 / 3)
    return with_sign(root, x).where(_is_ordinary(size), x)


def hypot(x: Value, y: Value, single: bool) -> Value:
    a, b = abs(x), abs(y)
    if single:
        found = sqrt(x * x + y * y, single)
    else:
        larger = a.op("maximumf", b)
        ratio = a.op("minimumf", b) / larger
        found = (larger * sqrt(ratio * ratio + 1, single)).unless(larger.test("oeq", 0), 0)
    return found.unless(a.test("oeq", math.inf) | b.test("oeq", math.inf), math.inf)
