"""What the functions that are not written in plain Python mean for symbolic numbers.

Operators, `abs`, `sum`, `round`, `zip` and the like need no entry: Python itself runs them.
"""

from __future__ import annotations

import math
from array import array
from collections.abc import Callable
from typing import Any

from ...target.arithmetic import from_bits, to_bits
from ...target.float_formats import double_bits, double_from_bits
from ...target.types import ValueType
from . import floats
from .code import Untranslatable
from .floats import Float, Number
from .integers import Int, Integer, bounds, within
from .values import either


def _int(value: Number) -> Integer:
    return math.trunc(value) if isinstance(value, Float) else +value


def _least(a: Number, b: Number, key: Callable[[Number], Number] | None = None) -> Number:
    if key or not isinstance(a, Int | int) or not isinstance(b, Int | int):
        return either(key(b) < key(a) if key else b < a, b, a)
    return within(either(b < a, b, a), *map(min, bounds(a), bounds(b)))


def _greatest(a: Number, b: Number, key: Callable[[Number], Number] | None = None) -> Number:
    if key or not isinstance(a, Int | int) or not isinstance(b, Int | int):
        return either(key(b) > key(a) if key else b > a, b, a)
    return within(either(b > a, b, a), *map(max, bounds(a), bounds(b)))


def _is_instance(value: Any, classes: Any) -> bool:
    example = 0 if isinstance(value, Int) else 0.0 if isinstance(value, Float) else value
    return isinstance(example, classes)


def _array(code: str, values: tuple[Number, ...]) -> list[Float]:
    if code != "f":
        raise Untranslatable
    return [*map(floats.to_single, values)]


def _to_bits(value: Any, type: ValueType) -> Any:
    return floats.narrowed(value, type) if isinstance(value, Float) else NotImplemented


def _from_bits(bits: Int, type: ValueType) -> Any:
    if type.kind != "float" or type.lanes:
        return NotImplemented
    bits = bits & (1 << type.bits) - 1
    return floats.widened(bits, type) if isinstance(bits, Int) else from_bits(bits, type)


PRIMITIVES: dict[Any, Callable[..., Any]] = {
    int: _int,
    float: floats.as_float,
    min: _least,
    max: _greatest,
    isinstance: _is_instance,
    array: _array,
    math.copysign: lambda size, sign: floats.intrinsic("copysign", size, sign),
    math.isfinite: lambda value: abs(value) < math.inf,
    math.sqrt: floats.square_root,
    math.frexp: floats.frexp,
    math.ldexp: floats.ldexp,
    double_bits: floats.bits_of_double,
    double_from_bits: floats.double_of_bits,
    to_bits: _to_bits,
    from_bits: _from_bits,
}
"""One that gives `NotImplemented` leaves the call to the function's own source."""
