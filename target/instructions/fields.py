"""Named fields in a word of bits. The encoder, the decoder and the circuit all read a `Layout`."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, NamedTuple

RARE = 9
"""The tier of the bits that are seldom set."""


def bits_for(count: int) -> int:
    """The width of a number below `count`."""
    return max(count - 1, 0).bit_length()


class Field(NamedTuple):
    """All its bits are 0 when it is not in use."""

    name: str
    bits: int
    tiers: tuple[tuple[int, int], ...] = ()
    """(tier, count) for its bits from the lowest up. Those that are left over are `RARE`."""
    choices: tuple[Hashable, ...] = ()
    """What each of its codes means. With none, it holds a number."""
    signed: bool = False
    """In zigzag code (0, -1, 1, -2, ...), so that a small negative number has few bits set."""

    def code(self, value: Any) -> int:
        """Raises ValueError for a value that the field cannot hold."""
        if self.choices:
            return self.choices.index(value)
        code: int = (2 * value if value >= 0 else 2 * ~value + 1) if self.signed else value
        if not 0 <= code < 1 << self.bits:
            raise ValueError(value)
        return code

    def value(self, code: int) -> Any:
        """Raises ValueError for a code that has no meaning."""
        if not self.choices:
            return code >> 1 ^ -(code & 1) if self.signed else code
        if code >= len(self.choices):
            raise ValueError(f"'{self.name}' has no code {code}")
        return self.choices[code]


def number(name: str, bits: int, *tiers: tuple[int, int], signed: bool = False) -> Field:
    return Field(name, bits, tiers, (), signed)


def selector(name: str, choices: Iterable[Hashable], tier: int) -> Field:
    """A choice among `choices`, or of None."""
    codes = (None, *choices)
    bits = bits_for(len(codes))
    return Field(name, bits, ((tier, bits),), codes)


class Layout:
    """Orders the bits by tier, so that a usual word is 0 from some bit on and loads quickly."""

    def __init__(self, fields: Iterable[Field]) -> None:
        self.fields = {field.name: field for field in fields}
        pieces = []
        for field in self.fields.values():
            left = field.bits
            for tier, count in (*field.tiers, (RARE, field.bits)):
                if count := min(count, left):
                    pieces.append((tier, field.name, count))
                    left -= count
        self.spans: dict[str, list[range]] = {name: [] for name in self.fields}
        """Where in the word each field lies, from its lowest bits up."""
        self.bits = 0
        for _, name, count in sorted(pieces, key=lambda piece: piece[0]):
            self.spans[name].append(range(self.bits, self.bits + count))
            self.bits += count

    def pack(self, values: Mapping[str, Any]) -> int:
        """Raises ValueError, with the field's name, for a value that does not fit."""
        word = 0
        for name, value in values.items():
            try:
                code = self.fields[name].code(value)
            except (KeyError, ValueError):
                raise ValueError(f"has no room for {value} in '{name}'") from None
            for span in self.spans[name]:
                word |= (code & (1 << len(span)) - 1) << span.start
                code >>= len(span)
        return word

    def unpack(self, word: int) -> dict[str, Any]:
        """The fields that are not 0."""
        values = {}
        for name, spans in self.spans.items():
            code = 0
            for span in reversed(spans):
                code = code << len(span) | word >> span.start & (1 << len(span)) - 1
            if code:
                values[name] = self.fields[name].value(code)
        return values
