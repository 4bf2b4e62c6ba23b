"""Operands as text: `$3`, `EAST`, `#1.500000`, `arg0`, and `%2` inside a fused op."""

from __future__ import annotations

import math
import re
import struct
from collections.abc import Callable

from ..arithmetic import fit
from ..float_formats import pack_floats, unpack_floats
from ..types import Payload, ValueType
from .model import (
    Global,
    Immediate,
    Operand,
    Parameter,
    Register,
    Side,
    Value,
)

_NUMBERED: dict[str, Callable[[int], Operand]] = {"$": Register, "%": Value, "arg": Parameter}


def operand_text(operand: Operand, type: ValueType | None = None) -> str:
    """A global is written as the literal 0; a further key gives its name."""
    match operand:
        case Register(number):
            return f"${number}"
        case Side(direction):
            return direction
        case Value(number):
            return f"%{number}"
        case Parameter(number):
            return f"arg{number}"
        case Global():
            return "#0"
    assert type is not None
    return f"#{_literal_text(operand.payload, type)}"


def _literal_text(payload: Payload, type: ValueType) -> str:
    if type.lanes:
        return f"<{','.join(_literal_text(lane, type.element) for lane in payload)}>"
    if type.kind != "float":
        return str(payload)
    if not math.isfinite(payload):
        return "0x" + pack_floats([payload], type)[::-1].hex().upper()
    shorter = (f"{payload:f}", f"{payload:.9g}")
    return next((t for t in shorter if fit(float(t), type) == payload), repr(payload))


def parse_operand(text: str, type: ValueType) -> Operand:
    """The inverse of `operand_text`. Raises ValueError for any other text."""
    if match := re.fullmatch(r"(\$|%|arg)([0-9]{1,6})", text):
        return _NUMBERED[match[1]](int(match[2]))
    if re.fullmatch(r"[A-Z][A-Z0-9_]*", text):
        return Side(text)
    if not text.startswith("#"):
        raise ValueError(f"'{text}' is not a register, a direction, a literal or an argument")
    try:
        return Immediate(_parse_literal(text[1:], type))
    except (ValueError, struct.error):
        raise ValueError(f"'{text}' is not a literal of type {type}") from None


def _parse_literal(text: str, type: ValueType) -> Payload:
    if type.lanes:
        lanes = text.removeprefix("<").removesuffix(">").split(",")
        if len(lanes) != type.lanes:
            raise ValueError(text)
        return tuple(_parse_literal(lane, type.element) for lane in lanes)
    if type.kind != "float":
        return fit(int(text), type)
    if text.startswith("0x"):
        (value,) = unpack_floats(bytes.fromhex(text[2:])[::-1], type)
        return value
    return fit(float(text), type)
