"""The true values of the math functions, from mpmath and fractions, and C's special values."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from fractions import Fraction

import mpmath

from neura.target.arithmetic import from_bits, to_bits
from neura.target.types import ValueType

_FORMATS = {"f32": (24, -149, 128), "f64": (53, -1074, 1024)}
"""The bits of the significand, the exponent of the least float, and that of infinity."""
inf, nan = math.inf, math.nan
Number = Fraction | float
"""A float stands for a zero, an infinity or a NaN."""


def _odd_integer(y: float) -> bool:
    return abs(y) % 2 == 1


def _limit_of_pow(x: float, y: float) -> float | None:
    if x == 1 or y == 0 or (x == -1 and math.isinf(y)):
        return 1.0
    if math.isnan(x) or math.isnan(y):
        return nan
    if math.isinf(y):
        return inf if (abs(x) > 1) == (y > 0) else 0.0
    if x < 0 and math.isfinite(x) and y % 1:
        return nan
    if x == 0 or abs(y * math.log2(abs(x))) > 1200:
        size = inf if (abs(x) > 1) == (y > 0) else 0.0
        return math.copysign(size, x) if _odd_integer(y) else size
    return None


def _limit_of_atan2(y: float, x: float) -> Number | None:
    if y and x and math.isfinite(y) and math.isfinite(x):
        return None
    angle = math.atan2(y, x)  # only to tell which multiple of 45 degrees
    return _fraction(round(angle * 4 / math.pi) * mpmath.pi / 4) if abs(angle) > 0 else angle


def _limit(name: str, x: float) -> float | None:
    """The value where Annex F of the C standard gives it, or where it is far out of range."""
    odd = ("expm1", "log1p", "sqrt", "cbrt", "sin", "tan", "asin", "atan", "sinh", "tanh", "erf")
    if math.isnan(x) or (x == 0 and name in (*odd, "asinh", "atanh")):
        return x
    if x == 0 and name == "rsqrt":
        return math.copysign(inf, x)
    if name in ("sin", "cos", "tan") and math.isinf(x):
        return nan
    if abs(x) > 1200:
        sign, grown = math.copysign(1, x), inf if x > 0 else 0.0
        far = {"exp": grown, "exp2": grown, "exp10": grown, "expm1": grown - 1, "cosh": inf}
        return {**far, "sinh": sign * inf, "tanh": sign, "erf": sign, "erfc": 1 - sign}.get(name)
    return None


def _fraction(value: mpmath.mpf) -> Number:
    if not isinstance(value, mpmath.mpf):  # a complex number
        return nan
    if not mpmath.isfinite(value) or not value:
        return float(value)
    mantissa, exponent = value.man_exp
    return int(mpmath.sign(value)) * abs(int(mantissa)) * Fraction(2) ** int(exponent)


_ANALYTIC: dict[str, Callable[..., mpmath.mpf]] = {
    "exp2": lambda x: mpmath.power(2, x),
    "exp10": lambda x: mpmath.power(10, x),
    "log2": lambda x: mpmath.log(x, 2),
    "rsqrt": lambda x: 1 / mpmath.sqrt(x) if x > 0 else mpmath.nan,
    "cbrt": lambda x: mpmath.sign(x) * mpmath.cbrt(abs(x)),
    "pow": mpmath.power,
    "powi": mpmath.power,
    "logb": lambda x: mpmath.mpf(math.frexp(x)[1] - 1) if 0 < abs(x) < inf else mpmath.log(abs(x)),
}
_ROUNDINGS: dict[str, Callable[[Fraction], int]] = {
    "floor": math.floor,
    "ceil": math.ceil,
    "trunc": math.trunc,
    "roundeven": round,
    "round": lambda x: math.trunc(x + Fraction(1 if x > 0 else -1, 2)),
}


def _rational(name: str, type: str, x: float, y: float = 0.0, z: float = 0.0) -> Number | None:
    if name in _ROUNDINGS:
        return math.copysign(_ROUNDINGS[name](Fraction(x)), x) if math.isfinite(x) else x
    match name:
        case "copysign":
            return math.copysign(x, y)
        case "fdim":
            is_finite = math.isfinite(x) and math.isfinite(y)
            return 0.0 if x <= y else Fraction(x) - Fraction(y) if is_finite else x - y
        case "ldexp":
            n = max(-3000, min(int(y), 3000))
            return Fraction(x) * Fraction(2) ** n if 0 < abs(x) < inf else x
        case "nextafter":
            if not (x < y or x > y):
                return y if x == y else nan
            held = ValueType.parse(type)
            if x == 0:
                return math.copysign(from_bits(1, held), y)
            return float(from_bits(to_bits(x, held) + (1 if (x < y) == (x > 0) else -1), held))
        case "fmod" | "remainder":
            if not (math.isfinite(x) and 0 < abs(y) < inf):
                return x if math.isfinite(x) and math.isinf(y) else nan
            whole = (math.trunc if name == "fmod" else round)(Fraction(x) / Fraction(y))
            return Fraction(x) - whole * Fraction(y) or math.copysign(0, x)
        case "fma":
            if not (math.isfinite(x) and math.isfinite(y) and x and y):
                return x * y + z
            return Fraction(x) * Fraction(y) + Fraction(z) or 0.0 if math.isfinite(z) else z
    return None


def true_value(name: str, type: str, row: Sequence[float]) -> Number:
    """Exact for the functions that IEEE 754 defines, and else right to 160 bits."""
    with mpmath.workprec(160):
        found = _rational(name, type, *row)
        if name in ("pow", "powi"):
            found = _limit_of_pow(*row)
        elif name == "atan2":
            found = _limit_of_atan2(*row)
        elif name == "hypot":
            found = inf if any(map(math.isinf, row)) else None
        elif found is None:
            found = _limit(name, *row)
        if found is None:
            function = _ANALYTIC.get(name) or getattr(mpmath, name)
            found = _fraction(function(*map(mpmath.mpf, row)))
    return Fraction(found) if isinstance(found, float) and 0 < abs(found) < inf else found


def _unit(value: Fraction, type: str) -> Fraction:
    """The distance between the floats around a value."""
    bits, least, _ = _FORMATS[type]
    exponent = value.numerator.bit_length() - value.denominator.bit_length()
    exponent += abs(value) >= Fraction(2) ** exponent
    return Fraction(2) ** max(exponent - bits, least)


def rounded(value: Number, type: str) -> float:
    """The nearest float, with ties to even."""
    if isinstance(value, float):
        return value
    unit = _unit(value, type)
    size = round(abs(value) / unit) * unit
    return (inf if size >= 2 ** _FORMATS[type][2] else float(size)) * (1 if value > 0 else -1)


def ulps(got: float, wanted: Number, type: str) -> float:
    """The error in units of the last place. Below 1, `got` is one of the two floats around
    `wanted`. It is infinite if a zero, an infinity or a NaN is wrong."""
    nearest = rounded(wanted, type)
    if isinstance(wanted, float) or not math.isfinite(got) or math.isinf(nearest):
        return 0.0 if repr(got) == repr(nearest) else inf
    if (math.copysign(1, got) > 0) != (wanted > 0):
        return inf
    # At an exact power of two, the float below is a whole unit away too.
    error = abs(Fraction(got) - wanted) / _unit(wanted * (1 - Fraction(1, 2**100)), type)
    return float(min(error, 2**64))
