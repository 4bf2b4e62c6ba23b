"""The op table's arithmetic on NumPy arrays, bit for bit, for work on a model's weights.

Payloads are those of `arithmetic`, as arrays of int64 or float64. A case that is rare in weights,
such as a NaN or a division by zero, raises `Irregular`, and is left to the scalar arithmetic.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial
from typing import Any, TypeAlias

import numpy as np

from .arithmetic import Function
from .float_formats import largest_exponent
from .math_functions.formulas import domain_of, formula_of
from .math_functions.terms import runner
from .special import SPECIAL_FUNCTIONS
from .types import F32, Signature, ValueType

Values: TypeAlias = Any
"""A NumPy array or scalar."""


class Irregular(Exception):
    """The op, the type or one of the values has no arithmetic here."""


def require(condition: Values) -> None:
    if not np.all(condition):
        raise Irregular


def is_regular(type: ValueType) -> bool:
    return type.kind != "ptr" and not type.lanes and type.bits <= 64


def from_stored(stored: Values, type: ValueType) -> Values:
    """The payloads for signed integers that have the bits of elements in memory."""
    if type.kind == "int":
        return (stored != 0 if type.bits == 1 else stored).astype(np.int64)
    if type.is_brain:
        return from_stored(stored.astype(np.int32) << 16, F32)
    values = stored.view(f"f{type.size}").astype(np.float64)
    require(values == values)
    return values


def to_stored(values: Values, type: ValueType) -> Values:
    """The inverse of `from_stored`."""
    require((values := np.asarray(values)) == values)
    if type.is_brain:
        return (to_stored(values, F32) >> 16).astype(np.int16)
    return values.astype(f"{type.kind[0]}{type.size}").view(f"i{type.size}")


def _fit(values: Values, type: ValueType) -> Values:
    """Wraps or rounds."""
    if type.kind == "int":
        spare, values = 64 - type.bits, values.astype(np.int64)
        return values & 1 if type.bits == 1 else values << spare >> spare
    if not type.is_half:
        return values.astype(f"f{type.size}").astype(np.float64)
    top = largest_exponent(type)
    last_place = np.maximum(np.frexp(values)[1], 2 - top) - type.fraction_bits - 1
    rounded = np.ldexp(np.rint(np.ldexp(values, -last_place)), last_place)
    return np.where(abs(rounded) >= 2.0 ** (top + 1), np.copysign(np.inf, values), rounded)


def _signed(values: Values, type: ValueType) -> Values:
    return -values if type.bits == 1 else values


def _unsigned(values: Values, type: ValueType) -> Values:
    return values.astype(np.uint64) & np.uint64((1 << type.bits) - 1)


def _remainder(a: Values, b: Values) -> Values:
    require(b)
    return np.fmod(a, b)


def _quotient(a: Values, b: Values) -> Values:
    return (a - _remainder(a, b)) // b


def _shift(shift: Function, a: Values, amount: Values) -> Values:
    """NumPy too moves every bit out when the amount is the width or more."""
    return shift(a, np.where(amount < 0, 64, amount).astype(a.dtype))


def _extreme(pick: Function, a: Values, b: Values) -> Values:
    """With -0 below +0."""
    return np.where(a == b, np.copysign(a, pick(np.copysign(1, a), np.copysign(1, b))), pick(a, b))


def _to_float(values: Values) -> Values:
    """Only of integers that a double holds, since others would be rounded twice."""
    require(abs(doubles := values.astype(np.float64)) < 2.0**53)
    return doubles


def _to_int(values: Values) -> Values:
    require(abs(values) < 2.0**63)
    return values


_ON_SIGNED: dict[str, Function] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": _quotient,
    "rem": _remainder,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "abs": np.abs,
    "smin": np.minimum,
    "smax": np.maximum,
    "sitofp": _to_float,
    "shl": partial(_shift, np.left_shift),
    "ashr": partial(_shift, np.right_shift),
    **dict.fromkeys(("sext", "extsi", "trunc", "index_to_int", "int_to_index"), np.positive),
}
_ON_UNSIGNED: dict[str, Function] = {
    "udiv": _quotient,
    "urem": _remainder,
    "umin": np.minimum,
    "umax": np.maximum,
    "lshr": partial(_shift, np.right_shift),
    "uitofp": _to_float,
    **dict.fromkeys(("zext", "extui"), np.positive),
}
_ON_FLOATS: dict[str, Function] = {
    "fadd": np.add,
    "fsub": np.subtract,
    "fmul": np.multiply,
    "fdiv": np.divide,
    "fneg": np.negative,
    "fabs": np.abs,
    "sqrt": np.sqrt,
    "fmin": partial(_extreme, np.minimum),
    "fmax": partial(_extreme, np.maximum),
    "fpext": np.positive,
    "fptrunc": np.positive,
    "fptosi": _to_int,
    "fptoui": _to_int,
}
_RELATIONS: dict[str, Function] = {
    "eq": np.equal,
    "ne": np.not_equal,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
}


def _number(values: Values, type: ValueType) -> Values:
    require(values == values)
    return values


def _on(read: Callable[[Values, ValueType], Values], compute: Function, of: Signature) -> Function:
    return lambda *sources: _fit(
        compute(*map(read, map(np.asarray, sources), of.sources)), of.result
    )


def _comparison(signature: Signature) -> Function:
    kind, is_float = signature.kind, signature.sources[0].kind == "float"
    fixed = np.bool_(kind in ("ord", "true"))  # of the kinds that only ask for NaNs
    read = _number if is_float else _unsigned if kind[0] == "u" else _signed
    return _on(read, _RELATIONS.get(kind[-2:], lambda a, b: fixed), signature)


def _special(name: str, signature: Signature) -> Function:
    count = len(signature.sources)
    compute = runner(formula_of(name, signature.sources), count, bulk_evaluator)
    if (domain := domain_of(name, signature.result)) is None:
        return compute

    def within_domain(values: Values) -> Values:
        require(runner(domain[0], 1, bulk_evaluator)(values))
        return compute(values)

    return within_domain


@cache
def bulk_evaluator(name: str, signature: Signature) -> Function:
    """As `ops.evaluator`. Call the function where NumPy's floating-point warnings are off."""
    require([*map(is_regular, (*signature.sources, signature.result))])
    key, source = signature.kind if name == "cast" else name, signature.sources[0]
    if name == "sel":
        return np.where
    if name in ("icmp", "fcmp"):
        return _comparison(signature)
    if key == "bitcast":
        return lambda values: from_stored(to_stored(values, source), signature.result)
    if source.kind == "float" and key in _ON_FLOATS:
        return _on(_number, _ON_FLOATS[key], signature)
    if name in SPECIAL_FUNCTIONS:
        return _special(name, signature)
    require(key in _ON_SIGNED or key in _ON_UNSIGNED)
    if key in _ON_SIGNED:
        return _on(_signed, _ON_SIGNED[key], signature)
    return _on(_unsigned, _ON_UNSIGNED[key], signature)
