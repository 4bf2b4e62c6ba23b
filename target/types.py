"""The values that the array computes with."""

from __future__ import annotations

import re
from typing import Any, Literal, NamedTuple, TypeAlias

Payload: TypeAlias = Any
"""A signed int (0 or 1 for i1), a float, a byte address, or a tuple of these for a vector."""


class ValueType(NamedTuple):
    """A scalar type, or a vector of `lanes` scalars. Written `i32`, `f64`, `ptr` or `4xi32`."""

    kind: Literal["int", "float", "ptr"]
    bits: int
    lanes: int = 0

    @property
    def element(self) -> ValueType:
        return ValueType(self.kind, self.bits)

    @property
    def size(self) -> int:
        """The bytes that a value takes in memory."""
        return (self.bits + 7) // 8 * max(1, self.lanes)

    def __str__(self) -> str:
        scalar = "ptr" if self.kind == "ptr" else f"{self.kind[0]}{self.bits}"
        return f"{self.lanes}x{scalar}" if self.lanes else scalar

    @staticmethod
    def parse(text: str) -> ValueType:
        """The inverse of `str()`. Raises ValueError for any other text."""
        match = re.fullmatch(r"(?:([1-9]\d{0,3})x)?(?:ptr|i([1-9]\d{0,2})|f(32|64))", text)
        if not match:
            raise ValueError(f"'{text}' is not a value type")
        lanes, int_bits, float_bits = (int(group or 0) for group in match.groups())
        if int_bits:
            return ValueType("int", int_bits, lanes)
        return ValueType("float", float_bits, lanes) if float_bits else ValueType("ptr", 64, lanes)


I1 = ValueType("int", 1)
I32 = ValueType("int", 32)
I64 = ValueType("int", 64)
F32 = ValueType("float", 32)
F64 = ValueType("float", 64)
PTR = ValueType("ptr", 64)


class Signature(NamedTuple):
    """What an op's arithmetic depends on, besides the values of its sources."""

    sources: tuple[ValueType, ...]
    result: ValueType
    kind: str = ""
    """The comparison or cast, for the ops that have kinds."""
