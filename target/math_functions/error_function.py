"""The error function and its complement."""

from __future__ import annotations

from decimal import Decimal
from itertools import zip_longest

from neura.target.math_functions.exponential import power_of_e
from neura.target.math_functions.floats import with_sign
from neura.target.math_functions.pairs import wide
from neura.target.math_functions.polynomials import PI, fit, polynomial, series
from neura.target.math_functions.terms import Term


def _erf_ratio(z: Decimal) -> Decimal:
    """erf(x) / x, where z = x^2."""
    return 2 / PI.sqrt() * (-z).exp() * series(lambda n: 2 * z / (2 * n + 1))


def _erf(x: Decimal) -> Decimal:
    return x * _erf_ratio(x * x)


def _expansion(low: float, high: float, degree: int) -> tuple[float, float, list[Decimal]]:
    """The middle of a range, erf there, and the polynomial for what erf adds around it."""
    middle, radius = (low + high) / 2, (high - low) / 2
    base = float(_erf(Decimal(middle)))
    rest = fit(lambda u: _erf(Decimal(middle) + u) - Decimal(base), -radius, radius, degree)
    return middle, base, rest


def erf(x: Term, single: bool) -> Term:
    if single:  # one polynomial in x^2, centred to keep it well conditioned
        coefficients = fit(lambda u: _erf_ratio(8 + u), -8, 8, 17)
        return (x * polynomial((x * x).at_most(16) - 8, coefficients)).clamp(-1, 1)
    # Three ranges share the ops of one polynomial, and select its coefficients. Past 6, erf is 1.
    size = abs(x).at_most(6)
    is_near, is_far = size.test("olt", 0.75), size.test("ogt", 1.75)
    near = fit(lambda z: _erf_ratio(z) - 1, 0, 0.5625, 10)
    (centre, base, middle), (far_centre, far_base, far) = (
        _expansion(0.75, 1.75, 17),
        _expansion(1.75, 6, 32),
    )
    u = (size * size).where(is_near, size - x.like(far_centre).where(is_far, centre))

    def chosen(a: Decimal | None, b: Decimal | None, c: Decimal) -> Term:
        outer = x.like(float(c)).where(is_far, float(b or 0))
        return outer.unless(is_near, float(a or 0)) if b else outer

    rest = polynomial(u, [chosen(*row) for row in zip_longest(near, middle, far)], horner=3)
    found = (size + size * rest).where(is_near, x.like(far_base).where(is_far, base) + rest)
    return with_sign(found, x)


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
    reach, knee = 10.5 if single else 27.3, Decimal("1.5")

    def correction(v: Decimal) -> Decimal:
        at = 3 * (1 + v) / (1 - v)
        return (_inverse_scaled(at) - PI.sqrt() * at - knee / (at + knee)) / at

    size = abs(x).at_most(reach)
    a = wide(size, single)
    coefficients = fit(correction, -1, (reach - 3) / (reach + 3), 11 if single else 27)
    rest = size * polynomial((size - 3) / (size + 3), coefficients)
    divisor = (a * PI.sqrt() + a.like(knee) / (a + knee)).plus_tail(rest)
    power = power_of_e(-(a * a))
    quotient = power.mantissa / divisor
    mirrored = a.like(2).plus_smaller(quotient.times_exactly(-power.scale(a.like(1))))
    return power.scale(quotient).unless(x.test("olt", 0), mirrored.value)
