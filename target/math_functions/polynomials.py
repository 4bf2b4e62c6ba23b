"""Fits polynomials when they are needed, in exact enough arithmetic, and evaluates them."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from decimal import Decimal

from .terms import Term

Curve = Callable[[Decimal], Decimal]
PI = Decimal("3.14159265358979323846264338327950288419716939937510582097494")
LN2 = Decimal("0.693147180559945309417232121458176568075500134360255254120680")
LN10 = Decimal("2.302585092994045684017991454684364207601101488628772976033327")


def series(ratio: Callable[[int], Decimal]) -> Decimal:
    """1 + a1 + a2 + ..., where `ratio(n)` is a(n) / a(n - 1)."""
    total = term = Decimal(1)
    for n in range(1, 1000):
        term *= ratio(n)
        if total + term == total:
            break
        total += term
    return total


def fit(curve: Curve, low: float, high: float, degree: int) -> list[Decimal]:
    """The coefficients, lowest first, of the polynomial through the curve's Chebyshev points."""
    angles = [math.pi * (k + 0.5) / (degree + 1) for k in range(degree + 1)]
    # Rounding the points makes the fit the same with any C library.
    points = [Decimal(f"{low + (high - low) * (1 + math.cos(a)) / 2:.7f}") for a in angles]
    differences = [curve(point) for point in points]
    for order in range(1, degree + 1):
        for k in range(degree, order - 1, -1):
            span = points[k] - points[k - order]
            differences[k] = (differences[k] - differences[k - 1]) / span
    coefficients = list[Decimal]()
    for point, difference in zip(points[::-1], differences[::-1], strict=True):
        raised = zip([difference, *coefficients], [*coefficients, Decimal(0)], strict=True)
        coefficients = [higher - point * lower for higher, lower in raised]
    return coefficients


def polynomial(x: Term, coefficients: Sequence[Decimal | Term], horner: int = 0) -> Term:
    """Estrin's scheme, whose chain of ops grows with the logarithm of the degree. The first
    `horner` terms are added by Horner's rule, which rounds less."""
    terms = [c if isinstance(c, Term) else x.like(float(c)) for c in coefficients]
    if horner:
        return x * polynomial(x, terms[1:], horner - 1) + terms[0]
    while len(terms) > 1:
        pairs = [terms[k : k + 2] for k in range(0, len(terms), 2)]
        terms = [x * pair[1] + pair[0] if len(pair) == 2 else pair[0] for pair in pairs]
        x = x * x
    return terms[0]


def pieces(number: Decimal, count: int, bits: int) -> list[float]:
    """Doubles that add up to `number`. All but the last have `bits` bits, to multiply exactly."""
    found = list[float]()
    for _ in range(count - 1):
        fraction, exponent = math.frexp(float(number))
        found.append(math.ldexp(int(fraction * 2**bits), exponent - bits))
        number -= Decimal(found[-1])
    return [*found, float(number)]
