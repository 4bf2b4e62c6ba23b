"""The formula of each math function, by name and type."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial

from ..types import F32, F64, I32, I64, ValueType
from . import (
    arcs,
    error_function,
    exact,
    exponential,
    logarithmic,
    roots,
    trigonometric,
)
from .terms import Formula, Term, trace

_IN_OWN_TYPE: dict[str, Callable[..., Term]] = {
    "ceil": exact.ceil,
    "copysign": exact.copysign,
    "fdim": exact.fdim,
    "floor": exact.floor,
    "fmod": exact.fmod,
    "nextafter": exact.nextafter,
    "remainder": exact.remainder,
    "round": exact.round_away,
    "roundeven": exact.roundeven,
    "trunc": exact.trunc,
}
_IN_DOUBLE: dict[str, Callable[..., Term]] = {
    "acos": arcs.acos,
    "acosh": logarithmic.acosh,
    "asin": arcs.asin,
    "asinh": logarithmic.asinh,
    "atan": arcs.atan,
    "atan2": arcs.atan2,
    "atanh": logarithmic.atanh,
    "cbrt": roots.cbrt,
    "cos": trigonometric.cos,
    "cosh": exponential.cosh,
    "erf": error_function.erf,
    "erfc": error_function.erfc,
    "exp": exponential.exp,
    "exp10": exponential.exp10,
    "exp2": exponential.exp2,
    "expm1": exponential.expm1,
    "fma": exact.fma,
    "hypot": roots.hypot,
    "ldexp": exact.ldexp,
    "log": logarithmic.log,
    "log10": logarithmic.log10,
    "log1p": logarithmic.log1p,
    "log2": logarithmic.log2,
    "logb": exact.logb,
    "pow": logarithmic.power,
    "powi": logarithmic.powi,
    "rsqrt": roots.rsqrt,
    "sin": trigonometric.sin,
    "sinh": exponential.sinh,
    "sqrt": roots.sqrt,
    "tan": trigonometric.tan,
    "tanh": exponential.tanh,
}


def _in_double(function: Callable[..., Term], *arguments: Term) -> Term:
    type = arguments[0].type
    widened = (
        x.cast("fpext", F64) if x.type.kind == "float" else x.extended(I64) for x in arguments
    )
    return function(*widened, type != F64).cast("fptrunc", type)


def _in_words(function: Callable[..., Term], *arguments: Term) -> Term:
    """For an array with no doubles. An f32 is to a half what a double is to an f32."""
    type = arguments[0].type
    widened = (x.cast("fpext", F32) if x.type.kind == "float" else _as_word(x) for x in arguments)
    return function(*widened, type != F32).cast("fptrunc", type)


def _as_word(n: Term) -> Term:
    """An exponent that is beyond a word has the effect of the nearest one of its parity."""
    if n.type.bits <= 32:
        return n.extended(I32)
    return (n.clamp(-(2**31), 2**31 - 1) & -2 | n & 1).cast("trunc", I32)


def _widening(type: ValueType, word_bits: int) -> Callable[..., Term]:
    return _in_words if type.bits <= word_bits < 64 else _in_double


def _in_single(function: Callable[..., Term], *arguments: Term) -> Term:
    """Halves are computed as f32, as C and PyTorch compute them."""
    type = arguments[0].type
    if not type.is_half:
        return function(*arguments)
    widened = (x.cast("fpext", F32) if x.type.is_half else x for x in arguments)
    return function(*widened).cast("fptrunc", type)


@cache
def formula_of(name: str, types: tuple[ValueType, ...], word_bits: int = 64) -> Formula:
    """The formula of a function on arguments of these scalar types, for an array's words."""
    if name == "pow" and types[1].kind == "int":
        name = "powi"
    widened = _widening(types[0], word_bits)
    function = _IN_OWN_TYPE.get(name) or partial(widened, _IN_DOUBLE[name])
    if name in ("fmod", "remainder"):
        function = partial(function, in_words=widened is _in_words)
    # As f32, a fused product would be rounded twice, and the next float would be too near.
    return trace(function if name in ("fma", "nextafter") else partial(_in_single, function), types)


@cache
def whole_power(n: int, type: ValueType, word_bits: int = 64) -> Formula:
    """The formula of x^n, for a small n other than 0 and 1."""
    power = partial(_widening(type, word_bits), partial(logarithmic.whole_power, n))
    return trace(partial(_in_single, power), [type])


def domain_of(name: str, type: ValueType) -> tuple[Formula, str] | None:
    """For a formula that is not right everywhere, the test of its argument and what to say."""
    if name not in trigonometric.OF_REDUCED or type != F64:
        return None
    bits = trigonometric.LARGEST_ANGLE.bit_length() - 1
    message = f"'{name}' takes angles up to 2^{bits} where no tile has call-{name}"
    return trace(trigonometric.is_reducible, [type]), message
