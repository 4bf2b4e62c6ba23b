"""f16 and bf16 held as the f32 of the same value: rounding, and the way to and from 16 bits."""

from __future__ import annotations

import math

from xdsl.dialects.builtin import f32, i16, i32
from xdsl.ir import Attribute

from ...dialects.float_literals import FLOAT_TYPES
from ...target.types import F32, ValueType
from ..llvm.emitter import Value

_SIGN, _EXPONENT, _QUIET = 1 << 31, 0xFF << 23, 1 << 22
_REBIAS = 2.0 ** (127 - 15)
"""The ratio of an f16 to the f32 with the same exponent field and fraction."""
_SHIFT = F32.fraction_bits - 10


def _float(bits: Value) -> Value:
    return bits.cast("bitcast", f32)


def widened(half: Value, type: ValueType) -> Value:
    """Keeps every bit of a NaN."""
    bits = half.as_integer()
    if type.is_brain:
        return _float(bits.cast("extui", i32) << 16)
    moved = bits.cast("extsi", i32) << _SHIFT
    finite = _float(moved & (_SIGN | 0x7FFF << _SHIFT)) * _REBIAS
    return finite.where((bits & 0x7C00).test("ne", 0x7C00), _float(moved | _EXPONENT))


def narrowed(x: Value, element: Attribute) -> Value:
    """The inverse of `widened`."""
    bits = x.as_integer()
    top = bits.shift_right(16)
    if not FLOAT_TYPES[element.name].is_brain:
        size = (x * (1 / _REBIAS)).as_integer().where(abs(x).test("olt", math.inf), bits)
        top = top & 0x8000 | size.shift_right(_SHIFT) & 0x7FFF
    return top.cast("trunci", i16).cast("bitcast", element)


def rounded(x: Value, type: ValueType) -> Value:
    """The nearest value of `type`, ties to even.

    The cases are computed side by side, which keeps a running sum's recurrence short.
    """
    bits, dropped = x.as_integer(), F32.fraction_bits - type.fraction_bits
    is_odd = bits.shift_right(dropped) & 1
    normal = _float(bits + ((1 << dropped - 1) - 1) + is_odd & -1 << dropped)
    nan = _float(bits & -1 << dropped | _QUIET)
    if type.is_brain:
        return normal.where(x.test("ord", x), nan)
    # The last place of a sum near 0.75 is that of a subnormal f16.
    size = abs(x)
    small = _float((size + 0.5 - 0.5).as_integer() | bits & _SIGN)
    large = (x * math.inf).where(x.test("ord", x), nan)
    in_range = size.test("olt", 65520.0)
    return normal.where(in_range & size.test("oge", 2.0**-14), small.where(in_range, large))


def with_sticky_bit(n: Value, is_signed: bool) -> Value:
    """An integer that an f32 holds exactly, and that rounds to the same bf16 as `n`.

    This is rounding to odd: the lowest bit that is kept says whether any below it was set.
    """
    size, found = abs(n) if is_signed else n, n
    for length in range(24, n.bits, 14):
        low = (1 << length - 10) - 1
        found = found.where(size.test("ult", 1 << length), (n | (n & low) + low) & ~low)
    return found
