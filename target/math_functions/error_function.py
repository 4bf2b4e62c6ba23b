"""The error function and its complement."""

from __future__ import annotations

from decimal import Decimal
from itertools import zip_longest

from .. import arithmetic
from .exponential import power_of_e
from .floats import by_type, with_sign
from .pairs import Pair, wide
from .polynomials import PI, fit, polynomial, series
from .terms import Term


def _erf_ratio(z: Decimal) -> Decimal:
    """erf(x) / x, where z = x^2."""
    return 2 / PI.sqrt() * (-z).exp() * series(lambda n: 2 * z / (2 * n + 1))


def _erf(x: Decimal) -> Decimal:
    return x * _erf_ratio(x * x)


def _around(x: Term, low: float, high: float, slope: float, degree: int) -> list[Decimal]:
    """The middle of a range; the value there and the slope of a line near erf; and the polynomial
    for what erf adds to that line."""
    middle, radius = Decimal(low + high) / 2, (high - low) / 2
    base, tilt = Decimal(arithmetic.fit(float(_erf(middle)), x.type)), Decimal(slope)
    rest = fit(lambda u: _erf(middle + u) - base - tilt * u, -radius, radius, degree)
    return [middle, base, tilt, *rest]


def erf(x: Term, single: bool) -> Term:
    if single:  # one polynomial in x^2, centred to keep it well conditioned
        coefficients = fit(lambda u: _erf_ratio(8 + u), -8, 8, 17)
        return (x * polynomial((x * x).at_most(16) - 8, coefficients)).clamp(-1, 1)
    # Three ranges share the ops of one polynomial, and select its coefficients. Later, erf is 1.
    reach, degrees = by_type(x, (4, (5, 8, 13)), (6, (10, 18, 33)))
    size = abs(x).at_most(reach)
    is_near, is_far = size.test("olt", 0.6875), size.test("ogt", 1.625)
    outer = zip_longest(
        _around(x, 1.625, reach, 0, degrees[2]),
        _around(x, 0.6875, 1.625, 0.25, degrees[1]),
        fillvalue=0,
    )
    middle, base, slope, *terms = (x.like(float(a)).where(is_far, float(b)) for a, b in outer)
    near = fit(lambda z: _erf_ratio(z) - 1, 0, 0.473, degrees[0])
    near += [Decimal(0)] * (degrees[1] - degrees[0])
    terms[: len(near)] = [t.unless(is_near, float(c)) for t, c in zip(terms, near, strict=False)]
    rest = polynomial((size * size).where(is_near, size - middle), terms, horner=3)
    found = Pair(base).plus_smaller((size - middle) * slope).plus_tail(rest).value
    return with_sign(found.unless(is_near, size + size * rest), x)


def _inverse_scaled(x: Decimal) -> Decimal:
    """exp(-x^2) / erfc(x). For a large x, by Laplace's continued fraction."""
    if x < 4:
        return (-x * x).exp() / (1 - _erf(x))
    fraction = x
    for n in range(200, 0, -1):
        fraction = x + n / (2 * fraction)
    return PI.sqrt() * fraction


def erfc(x: Term, single: bool) -> Term:
    """exp(-x^2) / erfc(x) is within 2% of sqrt(pi) * x + 1.5 / (x + 1.5). A polynomial in
    v = (x - 3) / (x + 3) gives the rest."""
    reach, degree = (10.5, 11) if single or x.type.bits == 32 else (27.3, 27)
    knee = Decimal("1.5")

    def correction(v: Decimal) -> Decimal:
        at = 3 * (1 + v) / (1 - v)
        return (_inverse_scaled(at) - PI.sqrt() * at - knee / (at + knee)) / at

    size = abs(x).at_most(reach)
    a = wide(size, single)
    coefficients = fit(correction, -1, (reach - 3) / (reach + 3), degree)
    rest = size * polynomial((size - 3) / (size + 3), coefficients)
    divisor = (a * PI.sqrt() + a.like(knee) / (a + knee)).plus_tail(rest)
    power = power_of_e(-(a * a))
    quotient = power.mantissa / divisor
    mirrored = a.like(2).plus_smaller(quotient.times_exactly(-power.scale(a.like(1))))
    return power.scale(quotient).unless(x.test("olt", 0), mirrored.value)
