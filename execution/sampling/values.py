"""Draws the contents of memory."""

from __future__ import annotations

from collections.abc import Sequence
from random import Random
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...target.arithmetic import Trap, fit
from ...target.types import Payload, ValueType
from ..data import unpacked
from ..memory import data_type, encode

_PERIOD = 8191
"""A long array repeats after this many values. It is prime, so no two rows are alike."""


class Style(NamedTuple):
    """The integers of one object. Its floats are negative too only if some of those are."""

    integers: Sequence[int]
    slope: int = 0
    """What each element adds to the one before, as the row starts of a sparse matrix do."""

    @property
    def is_signed(self) -> bool:
        return self.integers[0] < 0

    def draw(self, type: ValueType, random: Random, position: int = 0) -> Payload:
        if type.lanes:
            return tuple(self.draw(type.element, random, position) for _ in range(type.lanes))
        if type.kind == "ptr":
            raise Trap("an input cannot hold pointers")
        if type.kind == "float":
            return fit(random.uniform(-2.0 if self.is_signed else 0.125, 2), type)
        return fit(random.choice(self.integers) + self.slope * position, type)

    def draw_bytes(self, size: int, random: Random) -> bytes:
        """For memory that is copied with no type: finite as floats of any width."""
        words = (
            0x3F << 24 | random.getrandbits(24) if self.is_signed else random.choice(self.integers)
            for _ in range(0, size, 4)
        )
        return b"".join((word % 2**32).to_bytes(4, "little") for word in words)[:size]

    def draw_encoded(self, type: ValueType, count: int, random: Random) -> NDArray[np.uint8]:
        """The bytes of `count` values of `type`."""
        block = encode([self.draw(type, random, k) for k in range(min(count, _PERIOD))], type)
        return np.resize(np.frombuffer(block, np.uint8), count * type.size)

    def draw_array(self, type: ValueType, count: int, random: Random) -> Any:
        """The `data` of a buffer with `count` values of `type`."""
        return unpacked(self.draw_encoded(type, count, random).data, data_type(type), as_array=True)
