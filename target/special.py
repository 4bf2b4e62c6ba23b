"""The math functions that an array may offer as `call-<name>` units, with C's special values."""

from __future__ import annotations

import math
from collections.abc import Callable

from neura.target.arithmetic import Function, float_quotient


def _total(function: Function, sign: Function = lambda *_: 1.0) -> Function:
    """Gives NaN and infinity where Python's math raises."""

    def compute(*sources: float) -> float:
        try:
            return float(function(*sources))
        except ValueError:
            return math.nan
        except OverflowError:
            return math.copysign(math.inf, sign(*sources))

    return compute


def _with_pole(function: Function, pole: float = 0.0) -> Function:
    return _total(lambda x: -math.inf if x == pole else function(x))


def _rounding(function: Callable[[float], int]) -> Function:
    return lambda x: math.copysign(function(x), x) if math.isfinite(x) else x


def _power_sign(base: float, exponent: float) -> float:
    return base if exponent % 2 == 1 else 1.0


def _power(base: float, exponent: float) -> float:
    if base == 0 and exponent < 0:
        raise OverflowError
    return math.pow(base, exponent)


def _fma(a: float, b: float, c: float) -> float:
    from fractions import Fraction

    if not all(map(math.isfinite, (a, b, c))):
        return c if math.isfinite(a) and math.isfinite(b) else a * b + c
    exact = Fraction(a) * Fraction(b) + Fraction(c)
    return float(exact) if exact else a * b + c


_sqrt = _total(math.sqrt)
scaled = _total(math.ldexp, lambda x, _: x)

SPECIAL_FUNCTIONS: dict[str, tuple[int, Function]] = {
    "exp": (1, _total(math.exp)),
    "exp2": (1, _total(math.exp2)),
    "exp10": (1, _total(lambda x: math.pow(10, x))),
    "expm1": (1, _total(math.expm1)),
    "log": (1, _with_pole(math.log)),
    "log2": (1, _with_pole(math.log2)),
    "log10": (1, _with_pole(math.log10)),
    "log1p": (1, _with_pole(math.log1p, -1.0)),
    "sqrt": (1, _sqrt),
    "rsqrt": (1, lambda x: float_quotient(1.0, _sqrt(x))),
    "cbrt": (1, math.cbrt),
    "hypot": (2, _total(math.hypot)),
    "pow": (2, _total(_power, _power_sign)),
    "sin": (1, _total(math.sin)),
    "cos": (1, _total(math.cos)),
    "tan": (1, _total(math.tan)),
    "asin": (1, _total(math.asin)),
    "acos": (1, _total(math.acos)),
    "atan": (1, math.atan),
    "atan2": (2, math.atan2),
    "sinh": (1, _total(math.sinh, lambda x: x)),
    "cosh": (1, _total(math.cosh)),
    "tanh": (1, math.tanh),
    "erf": (1, math.erf),
    "floor": (1, _rounding(math.floor)),
    "ceil": (1, _rounding(math.ceil)),
    "trunc": (1, _rounding(math.trunc)),
    "round": (1, _rounding(lambda x: int(abs(x)) + (abs(x) % 1 >= 0.5))),
    "roundeven": (1, _rounding(round)),
    "copysign": (2, math.copysign),
    "fmod": (2, _total(math.fmod)),
    "fma": (3, _total(_fma, lambda a, b, c: a * b + c)),
}
"""Each function's number of sources and its meaning in double precision."""

EXACT_FUNCTIONS = frozenset(
    ("ceil", "copysign", "floor", "fmod", "round", "roundeven", "trunc", "sqrt", "fma", "ldexp")
)
"""Those that are exact or correctly rounded, and so give the bits of any C library."""
