"""The math functions that an array may offer as `call-<name>` units, and their values.

Python's `math` serves only where IEEE 754 leaves no choice. The other functions run the formulas of
`math_functions`, as their expansions do, so no result depends on the machine's C library.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

from .arithmetic import Arithmetic, Function, floating
from .types import F64, I64, Signature

if TYPE_CHECKING:
    from .math_functions.terms import Evaluator

SPECIAL_FUNCTIONS: dict[str, int] = {
    **dict.fromkeys(("exp", "exp2", "exp10", "expm1", "log", "log2", "log10", "log1p"), 1),
    **dict.fromkeys(("sqrt", "rsqrt", "cbrt", "sin", "cos", "tan", "asin", "acos", "atan"), 1),
    **dict.fromkeys(("sinh", "cosh", "tanh", "asinh", "acosh", "atanh", "erf", "erfc"), 1),
    **dict.fromkeys(("floor", "ceil", "trunc", "round", "roundeven", "logb"), 1),
    **dict.fromkeys(("pow", "hypot", "atan2", "copysign", "fmod", "remainder"), 2),
    **dict.fromkeys(("fdim", "nextafter"), 2),
    "fma": 3,
}
"""Each function's number of sources."""

EXACT_FUNCTIONS = frozenset(
    {"ceil", "floor", "round", "roundeven", "trunc", "copysign", "fdim", "nextafter"}
    | {"fma", "fmod", "ldexp", "logb", "remainder", "sqrt"}
)
"""Those that are exact or correctly rounded, and so give the bits of any C library."""


def _rounding(function: Callable[[float], int]) -> Function:
    return lambda x: math.copysign(function(x), x) if math.isfinite(x) else x


def scaled(x: float, n: int) -> float:
    """C's `ldexp`."""
    try:
        return math.ldexp(x, n)
    except OverflowError:
        return math.copysign(math.inf, x)


_QUICK: dict[str, Function] = {
    "floor": _rounding(math.floor),
    "ceil": _rounding(math.ceil),
    "trunc": _rounding(math.trunc),
    "round": _rounding(lambda x: int(abs(x)) + (abs(x) % 1 >= 0.5)),
    "roundeven": _rounding(round),
    "copysign": math.copysign,
}
"""What gives the bits of a formula in less time. An f32 result needs no rounding."""


def special_arithmetic(name: str, evaluator: Evaluator) -> Arithmetic:
    """The arithmetic of a function, from that of the ops in its formula."""

    def build(signature: Signature) -> Function:
        if name == "sqrt":  # a double's root, rounded again, is a float's
            return floating(lambda x: math.nan if x < 0 else math.sqrt(x))(signature)
        return _QUICK.get(name) or _formula(name, signature, evaluator)

    return build


def _formula(name: str, signature: Signature, evaluator: Evaluator) -> Function:
    # Imported late: most runs call no math function.
    from .math_functions.formulas import formula_of
    from .math_functions.terms import runner, trace
    from .math_functions.trigonometric import LARGEST_ANGLE, OF_REDUCED, reduce_exactly

    compute = runner(formula_of(name, signature.sources), len(signature.sources), evaluator)
    if name not in OF_REDUCED or signature.result != F64:
        return compute
    finish = runner(trace(OF_REDUCED[name], [F64, I64, F64, F64]), 4, evaluator)
    return lambda x: (
        finish(x, *reduce_exactly(abs(x))) if LARGEST_ANGLE < abs(x) < math.inf else compute(x)
    )
