"""Tells native code where the bytes of a run's objects are, and the marks that watch them."""

from __future__ import annotations

import ctypes

from ...target.types import Payload
from ..accesses import WatchedMemory
from ..memory import Memory, address_in
from ..overlap import Derived, OverlapMonitor, derived
from ..scratchpad import counters

ENTRY_WORDS = 5
"""For each object: its bytes, its address, its size, and on a grid its marks' two parts."""


def pointer_to(buffer: bytearray | memoryview) -> int:
    return ctypes.addressof(ctypes.c_char.from_buffer(buffer)) if len(buffer) else 0


class ObjectTable:
    """`header` has the number of entries, the entries, and the monitor's `stored_span`."""

    def __init__(self, memory: Memory) -> None:
        self._memory, self._entries = memory, counters(0)
        self.header = counters(3)
        self.is_watched = isinstance(memory, WatchedMemory)
        for number in memory.numbers:
            self(number)
        self._records: dict[object, memoryview] = {}
        """For each origin: its buffer, that one's size, its marks, and its rivals' marks up to a 0.
        In native code, an origin is the address of this record."""
        monitor = memory.monitor
        self.has_origins = isinstance(monitor, OverlapMonitor)
        if isinstance(monitor, OverlapMonitor):
            self.header[2] = pointer_to(monitor.stored_span)
            for origin in monitor.origins:
                marks = [pointer_to(each.marks) for each in (origin, *origin.rivals)]
                record = self._records[origin] = counters(3 + len(marks))
                for k, word in enumerate((origin.buffer, len(origin.marks), *marks)):
                    record[k] = word
            self._origins = {pointer_to(self._records[each]): each for each in monitor.origins}

    @staticmethod
    def of(memory: Memory) -> ObjectTable:
        """The kernels of a run share one table, which its memory keeps up to date."""
        if not isinstance(memory.on_change, ObjectTable):
            memory.on_change = ObjectTable(memory)
        return memory.on_change

    def __call__(self, number: int) -> None:
        """Enters an object that is new, has grown or has been freed."""
        if number >= self.header[0]:
            old, self._entries = self._entries, counters(2 * (number + 1) * ENTRY_WORDS)
            self._entries[: len(old)] = old
            self.header[0], self.header[1] = 2 * (number + 1), pointer_to(self._entries)
        memory, entry = self._memory, [0] * ENTRY_WORDS
        if number in memory.numbers:
            content = memory.contents(start := memory.start_of(address_in(number, 0)))
            entry[:3] = pointer_to(content), start, len(content)
            if isinstance(memory, WatchedMemory):
                marks = memory.marks_of(number)
                entry[3:] = pointer_to(marks.pairs), pointer_to(marks.blocks)
        for k, word in enumerate(entry, number * ENTRY_WORDS):
            self._entries[k] = word

    def origin_of(self, payload: Payload) -> int:
        return pointer_to(self._records[payload.origin]) if isinstance(payload, Derived) else 0

    def with_origin(self, payload: int, origin: int) -> int:
        return derived(payload, self._origins[origin]) if origin else payload
