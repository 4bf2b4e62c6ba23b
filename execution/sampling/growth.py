"""Memory that comes into being where a run touches it.

A C pointer has neither a size nor an element type. So the function is run once on such memory, and
what it found there becomes the input.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from random import Random
from typing import Any

import numpy as np

from ...support.limits import MAX_GLOBAL_BYTES
from ...target.types import Payload, ValueType
from ..data import unpacked
from ..memory import (
    DATA_TYPES,
    Loader,
    Memory,
    Storer,
    data_type,
    encode,
)
from .values import Style

_SAMPLE = 1024
"""After this many accesses, all of one type, an object is taken for an array of that type."""


@dataclass
class _Growth:
    """What an object held before the run, which of its bytes are settled, and how it was used."""

    style: Style
    is_open_ended: bool
    first: bytearray = field(default_factory=bytearray)
    settled: bytearray = field(default_factory=bytearray)
    uses: Counter[ValueType] = field(default_factory=Counter)
    length: int = 0
    """How far the run has reached. Up to `filled`, which may be further, all is settled."""
    filled: int = 0

    def reach(self, end: int) -> None:
        for table in (self.first, self.settled):
            table.extend(bytes(max(0, end - len(table))))


class GrowthMonitor:
    """The `Monitor` that draws the first contents of bytes when a run first touches them."""

    def __init__(self, memory: Memory, random: Random) -> None:
        self._memory, self._random = memory, random
        self._growing: dict[int, _Growth] = {}

    def add(self, address: int, style: Style) -> None:
        """An object that is empty grows as far as it is used."""
        size = len(self._memory.contents(address))
        self._growing[address] = _Growth(style, not size, length=size)

    def types_used(self, address: int) -> set[ValueType]:
        return set(self._growing[address].uses)

    def first_contents(
        self, address: int, type: ValueType | None = None, least: int = 0
    ) -> dict[str, Any]:
        """The buffer, of `least` bytes or more, that would have given the same run."""
        growth = self._growing[address]
        # A struct of integers and floats is given as integers, which keep any bits.
        kinds = {each.kind for each in growth.uses}
        usable = [each for each in growth.uses if len(kinds) == 1 or each.kind == "int"]
        type = type or max(usable, key=growth.uses.__getitem__, default=DATA_TYPES["i8"])
        count = -(-max(least, growth.length) // type.size)
        # What the run passed over gets values too, so that a wrong read of it shows.
        self._fill(address, type, count * type.size)
        content = growth.first[: count * type.size]
        return {"type": str(type), "data": unpacked(content, type, as_array=True)}

    def _fill(self, base: int, type: ValueType, end: int) -> None:
        """Settles all bytes before `end` at once."""
        growth, content = self._growing[base], self._memory.contents(base)
        if end <= growth.filled:
            return
        growth.reach(end)
        if end > len(content):
            self._memory.extend(base, end)
        drawn = growth.style.draw_encoded(type, end // type.size, self._random)
        is_open = ~np.frombuffer(growth.settled, np.bool_)[:end]
        for table in (growth.first, content):
            np.copyto(np.frombuffer(table, np.uint8)[:end], drawn, where=is_open)
        growth.settled[:end], growth.filled = b"\1" * end, end

    def loader(self, plain: Loader, type: ValueType) -> Loader:
        seen = set[int]()

        def load(address: int) -> Payload:
            if address not in seen:
                seen.add(address)
                self._settle(address, type.size, type)
            return plain(address)

        return load

    def storer(self, plain: Storer, type: ValueType) -> Storer:
        seen, drawn = set[int](), data_type(type) if type.kind == "ptr" else type

        def store(payload: Payload, address: int) -> None:
            if address not in seen:
                seen.add(address)
                self._settle(address, type.size, drawn)
            plain(payload, address)

        return store

    def note(self, address: int, size: int, writes: bool) -> None:
        self._settle(address, size, None)

    def _settle(self, address: int, size: int, type: ValueType | None) -> None:
        base, start = self._memory.start_of(address), self._memory.offset_of(address)
        if size <= 0 or (growth := self._growing.get(base)) is None:
            return
        if (end := start + size) <= growth.filled:
            if end > growth.length:
                growth.length = end
            return
        content = self._memory.contents(base)
        if end > len(content):
            if not growth.is_open_ended or end > MAX_GLOBAL_BYTES:
                return  # the access itself will trap
            self._memory.extend(base, end)
        growth.length = max(growth.length, end)
        growth.reach(end)
        if type:
            growth.uses[data_type(type)] += 1
            if len(growth.uses) == 1 and growth.uses[type] > _SAMPLE and growth.is_open_ended:
                self._fill(base, type, min(2 * end - 2 * end % size, MAX_GLOBAL_BYTES))
        while (low := growth.settled.find(0, start, end)) >= 0:
            high = growth.settled.find(1, low, end)
            high = end if high < 0 else high
            if type and high - low == size:
                drawn = encode([growth.style.draw(type, self._random, start // size)], type)
            else:
                drawn = growth.style.draw_bytes(high - low, self._random)
            content[low:high] = growth.first[low:high] = drawn
            growth.settled[low:high] = b"\1" * (high - low)
            start = high
