"""The inverses of sine, cosine and tangent."""

from __future__ import annotations

import math
from decimal import Decimal

from .floats import by_type, common_scale, with_sign
from .pairs import Pair, Plain, wide
from .polynomials import PI, Curve, fit, pieces, polynomial, series
from .roots import root_of
from .terms import Term


def _arctangent_ratio(z: Decimal) -> Decimal:
    """atan(t) / t, where z = t^2, by Euler's series."""
    return series(lambda n: 2 * n * z / ((2 * n + 1) * (1 + z))) / (1 + z)


def _arcsine_ratio(z: Decimal) -> Decimal:
    """asin(t) / t, where z = t^2."""
    return series(lambda n: z * (2 * n - 1) ** 2 / (2 * n * (2 * n + 1)))


def _odd_series(t: Pair, z: Term, ratio: Curve, widest: float, degree: int) -> Pair:
    """t * ratio(z), for a ratio near 1."""
    coefficients = fit(lambda z: (ratio(z) - 1) / z, 0, widest, degree)
    return t.plus_tail(t.value * z * polynomial(z, coefficients, 0 if isinstance(t, Plain) else 1))


def _from_eighths(eighths: Term, angle: Pair) -> Term:
    """So many eighths of a turn, and a smaller angle."""
    if isinstance(angle, Plain):
        return eighths * (math.pi / 4) + angle.value
    high, low = pieces(PI / 4, 2, by_type(eighths, 21, 50))
    return Pair(eighths * high, eighths * low).plus_smaller(angle).value


def _direction(rise: Term, run: Term, is_left: Term | None, single: bool) -> Term:
    """The angle of a point above the axis, from the nearest multiple of 45 degrees."""
    small, large = rise.at_most(run), rise.at_least(run)
    slope = small / large
    if is_left:  # both may be 0, or both infinite
        slope = slope.unless(rise.test("oeq", run), rise.like(1).where(rise.test("ogt", 0), 0))
    is_diagonal = slope.test("ogt", math.sqrt(2) - 1)
    if single:
        t: Pair = Plain(slope.unless(is_diagonal, (slope - 1) / (slope + 1)))
    else:
        down = common_scale(large)[0]
        small, large = small * down, large * down
        above = Pair(-large).plus_smaller(small).where(is_diagonal, small)
        t = above / Pair(large).plus_smaller(small).where(is_diagonal, large)
        is_plain = slope.test("olt", by_type(rise, 2.0**-40, 2.0**-100)) | slope.test(
            "oeq", 1
        ) & rise.test("oeq", run)
        t = Pair(slope.unless(is_diagonal, 0)).where(is_plain, t)
    angle = _odd_series(
        t, t.value * t.value, _arctangent_ratio, 0.1716, 4 if single else by_type(rise, 4, 11)
    )
    eighths, is_mirrored = rise.like(1).where(is_diagonal, 0), rise.test("ogt", run)
    eighths = eighths.unless(is_mirrored, 2 - eighths)
    if is_left:
        eighths, is_mirrored = eighths.unless(is_left, 4 - eighths), is_mirrored ^ is_left
    return _from_eighths(eighths, angle.times_exactly(rise.like(-1).where(is_mirrored, 1)))


def atan(x: Term, single: bool) -> Term:
    return with_sign(_direction(abs(x), x.like(1), None, single), x)


def atan2(y: Term, x: Term, single: bool) -> Term:
    return with_sign(_direction(abs(y), abs(x), x.as_integer().test("slt", 0), single), y)


def _arcsine(size: Term, single: bool) -> tuple[Pair, Term]:
    """asin(size) up to 1/2, and past it acos(size) / 2 = asin(sqrt((1 - size) / 2)); and which."""
    is_far = size.test("ogt", 0.5)
    z = ((1 - size) * 0.5).where(is_far, size * size)
    edge = size.like(0).where(size.test("oeq", 1), math.nan)
    t = root_of(wide(z, single)).where(is_far & size.test("olt", 1), edge.where(is_far, size))
    return _odd_series(t, z, _arcsine_ratio, 0.25, 5 if single else by_type(z, 5, 13)), is_far


def asin(x: Term, single: bool) -> Term:
    angle, is_far = _arcsine(abs(x), single)
    factor = x.like(-2).where(is_far, 1)
    return with_sign(_from_eighths(x.like(2).where(is_far, 0), angle.times_exactly(factor)), x)


def acos(x: Term, single: bool) -> Term:
    angle, is_far = _arcsine(abs(x), single)
    eighths = x.like(4).where(x.test("olt", 0), 0).where(is_far, 2)
    return _from_eighths(eighths, angle.times_exactly(with_sign(x.like(2).where(is_far, -1), x)))
