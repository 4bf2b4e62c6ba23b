"""Rounding to f16, bf16, f32 and f64, and their bytes.

The payload of a narrow float is the double of the same value. That of a NaN is the double with the
same sign and leading fraction bits, so that it keeps whether it signals. C's conversions between
widths, which `struct` and `array` use, would quiet it.
"""

from __future__ import annotations

import math
import struct
from array import array
from collections.abc import Callable, Sequence
from functools import cache

from .types import F32, F64, ValueType

_DOUBLE, _LONG = struct.Struct("<d"), struct.Struct("<q")
_CODES = {16: "e", 32: "f", 64: "d"}


def double_bits(value: float) -> int:
    """The signed number with the bits of a double."""
    return int(_LONG.unpack(_DOUBLE.pack(value))[0])


def double_from_bits(bits: int) -> float:
    return float(_DOUBLE.unpack(_LONG.pack(bits))[0])


def largest_exponent(type: ValueType) -> int:
    """It is also the bias. The least normal number is 2^(1 - this)."""
    return (1 << type.bits - type.fraction_bits - 2) - 1


@cache
def rounder(type: ValueType) -> Callable[[float], float]:
    """What rounds a double to the nearest value of `type`, ties to even, and quiets a NaN.

    A sum, product, quotient or root of narrow floats may be computed as a double first: that has
    more than twice their precision, so rounding twice gives what rounding once would.
    """
    if not type.is_half:
        return float if type == F64 else lambda value: array("f", (value,))[0]
    precision, top = type.fraction_bits + 1, largest_exponent(type)
    overflow = math.ldexp(2 - 2.0**-precision, top)

    def rounded(value: float) -> float:
        if abs(value) < overflow:
            last_place = max(math.frexp(value)[1], 2 - top) - precision
            size = math.ldexp(round(math.ldexp(value, -last_place)), last_place)
            return math.copysign(size, value)
        if value == value:
            return math.copysign(math.inf, value)
        return narrowed_nan(value * 1.0, type)

    return rounded


def narrowed_nan(value: float, type: ValueType) -> float:
    """The NaN of `type` with the leading bits of `value`."""
    return _nan(_nan_bits(value, type), type)


def _nan(bits: int, type: ValueType) -> float:
    fraction = (bits & (1 << type.fraction_bits) - 1) << F64.fraction_bits - type.fraction_bits
    return double_from_bits(-(bits >> type.bits - 1) << 63 | 0x7FF << 52 | fraction)


def _nan_bits(value: float, type: ValueType) -> int:
    wide, sign, one = double_bits(value), 1 << type.bits - 1, 1 << type.fraction_bits
    fraction = wide >> F64.fraction_bits - type.fraction_bits & one - 1
    return (wide < 0) * sign | sign - one | (fraction or one >> 1)


def pack_floats(values: Sequence[float], type: ValueType) -> bytes:
    """The bytes of floats that lie side by side, with every bit of each NaN."""
    numbers = [*map(rounder(type), values)] if type.is_half else values
    if type.is_brain:  # the upper half of an f32
        data = bytearray(memoryview(pack_floats(numbers, F32)).cast("H")[1::2])
    else:
        data = bytearray(struct.pack(f"<{len(values)}{_CODES[type.bits]}", *numbers))
    if type != F64 and any(map(math.isnan, values)):
        size = type.size
        for k, value in enumerate(values):
            if value != value:
                data[size * k : size * (k + 1)] = _nan_bits(value, type).to_bytes(size, "little")
    return bytes(data)


def unpack_floats(data: bytes, type: ValueType) -> list[float]:
    """The inverse of `pack_floats`."""
    if type.is_brain:
        wide = bytearray(2 * len(data))
        wide[2::4], wide[3::4] = data[::2], data[1::2]
        return unpack_floats(bytes(wide), F32)
    size = type.size
    values = list(struct.unpack(f"<{len(data) // size}{_CODES[type.bits]}", data))
    if type != F64 and any(map(math.isnan, values)):
        for k, value in enumerate(values):
            if value != value:
                values[k] = _nan(int.from_bytes(data[size * k : size * (k + 1)], "little"), type)
    return values
