"""Writes a float with the digits that MLIR gives it."""

from __future__ import annotations

import math

from xdsl.dialects.builtin import AnyFloat

from .float_literals import float_bytes

_SHORT = 6
_FULL = {16: 5, 32: 9, 64: 17}
"""The digits that tell all floats of a width apart."""
_MOST_ZEROS = 3
"""Past this many zeros around the digits, an exponent is written."""


def _digits(value: float, count: int) -> tuple[str, int]:
    """At most `count` digits of a positive value, and the power of ten of the first.

    LLVM cuts the exact value to about `count` digits before it rounds, so that 0.01 as an f32
    has no short form. Its estimate of log2(10) is 196/59.
    """
    numerator, denominator = value.as_integer_ratio()
    places = denominator.bit_length() - 1
    exact = numerator * 5**places
    cut = max(0, (exact.bit_length() - (count * 196 + 58) // 59) * 59 // 196)
    kept = exact // 10**cut
    excess = max(0, len(str(kept)) - count)
    text = str((kept + 10**excess // 2) // 10**excess)
    return text.rstrip("0"), len(text) - 1 + excess + cut - places


def _full_text(value: float, count: int) -> str:
    digits, power = _digits(value, count)
    zeros = power + 1 - len(digits)
    if zeros > _MOST_ZEROS or power >= count or -power > _MOST_ZEROS:
        return f"{digits[0]}.{digits[1:] or 0}E{power:+}"
    if power < 0:
        return f"0.{'0' * (-power - 1)}{digits}"
    return f"{digits[: power + 1]}.{digits[power + 1 :]}" if zeros < 0 else ""


def float_text(value: float, type: AnyFloat) -> str:
    """Six digits if they keep every bit, else all digits, else the bits in hexadecimal."""
    bits = float_bytes([value], type)
    if math.isfinite(value):
        sign = "-" if math.copysign(1, value) < 0 else ""
        digits, power = _digits(abs(value), _SHORT) if value else ("0", 0)
        short = f"{sign}{digits[0]}.{digits[1:]:0<{_SHORT}}e{power:+03}"
        if type.pack((float(short),)) == bits:
            return short
        if full := _full_text(abs(value), _FULL.get(type.bitwidth, _FULL[64])):
            return sign + full
    return f"0x{bits[::-1].hex().upper()}"
