"""The values that the array computes with."""

from __future__ import annotations

import re
from typing import Any, Literal, NamedTuple, TypeAlias

Payload: TypeAlias = Any
"""A signed int (0 or 1 for i1), a float, a byte address, or a tuple of these for a vector."""

_FRACTION_BITS = {16: 10, 32: 23, 64: 52}


class ValueType(NamedTuple):
    """A scalar type, or a vector of `lanes` scalars. Written `i32`, `bf16`, `ptr` or `4xi32`."""

    kind: Literal["int", "float", "ptr"]
    bits: int
    lanes: int = 0
    is_brain: bool = False
    """Tells bf16, which has the exponent of an f32, from IEEE's f16."""

    @property
    def element(self) -> ValueType:
        return ValueType(self.kind, self.bits, 0, self.is_brain)

    @property
    def is_half(self) -> bool:
        """Whether it is f16 or bf16, or a vector of them."""
        return self.bits == 16 and self.kind == "float"

    @property
    def fraction_bits(self) -> int:
        """Those that a float stores after its point."""
        return 7 if self.is_brain else _FRACTION_BITS[self.bits]

    @property
    def size(self) -> int:
        """The bytes that a value takes in memory."""
        return (self.bits + 7) // 8 * max(1, self.lanes)

    def __str__(self) -> str:
        scalar = "ptr" if self.kind == "ptr" else f"{'b' * self.is_brain}{self.kind[0]}{self.bits}"
        return f"{self.lanes}x{scalar}" if self.lanes else scalar

    @staticmethod
    def parse(text: str) -> ValueType:
        """The inverse of `str()`. Raises ValueError for any other text."""
        match = re.fullmatch(
            r"(?:([1-9]\d{0,3})x)?(?:ptr|i([1-9]\d{0,2})|f(16|32|64)|(bf16))", text
        )
        if not match:
            raise ValueError(f"'{text}' is not a value type")
        lanes, int_bits, float_bits = (int(group or 0) for group in match.groups()[:3])
        if match[4]:
            return BF16._replace(lanes=lanes)
        if int_bits:
            return ValueType("int", int_bits, lanes)
        return ValueType("float", float_bits, lanes) if float_bits else ValueType("ptr", 64, lanes)


I1 = ValueType("int", 1)
I32 = ValueType("int", 32)
I64 = ValueType("int", 64)
F16 = ValueType("float", 16)
BF16 = ValueType("float", 16, is_brain=True)
F32 = ValueType("float", 32)
F64 = ValueType("float", 64)
PTR = ValueType("ptr", 64)


class Signature(NamedTuple):
    """What an op's arithmetic depends on, besides the values of its sources."""

    sources: tuple[ValueType, ...]
    result: ValueType
    kind: str = ""
    """The comparison or cast, for the ops that have kinds."""
