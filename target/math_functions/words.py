"""The high word of a product, for arrays whose multipliers give only the low one."""

from __future__ import annotations

from typing import Any, TypeVar

_Word = TypeVar("_Word", bound=Any)


def high_product(a: _Word, b: _Word, is_signed: bool) -> _Word:
    """From four products of 16 x 16 bits, as in Warren's Hacker's Delight.

    The words are the `Term`s of a formula, or values whose operators emit ops.
    """

    def upper(word: Any) -> Any:
        return word >> 16 if is_signed else word.shift_right(16)

    (a0, a1), (b0, b1) = ((each & 0xFFFF, upper(each)) for each in (a, b))
    middle = a1 * b0 + (a0 * b0).shift_right(16)
    high: _Word = a1 * b1 + upper(middle) + upper(a0 * b1 + (middle & 0xFFFF))
    return high
