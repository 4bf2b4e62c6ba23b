"""A memory that tells which ranges of bytes have been read and written, for tasks on a grid."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import reduce
from operator import or_

from ..support.ranges import Range, joined
from ..target.arithmetic import wrap
from ..target.types import Payload, ValueType
from .memory import Loader, Memory, Storer, address_in, object_of
from .scratchpad import Allocator

MARKED_SIZES = tuple(1 << bit for bit in range(8))
BLOCK_BYTES = 256

_RUN = re.compile(rb"[^\0]+")
_HAS_BIT = {size: bytes(bool(byte & size) for byte in range(256)) for size in MARKED_SIZES}


class Marks:
    """The shadow of one object, which native code shares."""

    def __init__(self, start: int, size: int) -> None:
        self._start = start
        self.pairs = bytearray(2 * size)
        """For each byte, the sizes of the reads that start there, ORed; then those of writes."""
        self.blocks = bytearray(size // BLOCK_BYTES + 2)
        """1 for each block that has a mark, so that a task pays only for what it touches."""

    def note(self, address: int, size: int, writes: bool) -> None:
        offset, pairs = address - self._start, self.pairs
        if not (pairs[2 * offset + writes] | pairs[2 * offset + 1]) & size:
            pairs[2 * offset + writes] |= size
            self.blocks[offset // BLOCK_BYTES] = 1

    def take(self, read: list[Range], written: list[Range]) -> None:
        """Adds the ranges that have been marked to the two lists, and clears the marks."""
        end = 0
        while (first := self.blocks.find(1, end)) >= 0:
            end = self.blocks.find(0, first)
            places = slice(2 * first * BLOCK_BYTES, 2 * end * BLOCK_BYTES)
            pairs, start = self.pairs[places], self._start + first * BLOCK_BYTES
            read += _covered(pairs[::2], start)
            written += _covered(pairs[1::2], start)
            self.pairs[places], self.blocks[first:end] = bytes(len(pairs)), bytes(end - first)


def _covered(marks: bytearray, start: int) -> Iterator[Range]:
    """Spreads each mark over the bytes of its access, by shifting all as one long integer."""
    covered, present = 0, reduce(or_, set(marks.translate(None, b"\0")), 0)
    for size in (size for size in MARKED_SIZES if size & present):
        spread = int.from_bytes(marks.translate(_HAS_BIT[size]), "little")
        for bit in range(size.bit_length() - 1):
            spread |= spread << (8 << bit)
        covered |= spread
    runs = _RUN.finditer(covered.to_bytes(covered.bit_length() // 8 + 1, "little"))
    return ((start + run.start(), start + run.end()) for run in runs)


class WatchedMemory(Memory):
    """Notes each access, apart from one that reads back just what another has written."""

    def __init__(self, allocator: Allocator | None) -> None:
        super().__init__(allocator)
        self._marks: dict[int, Marks] = {}
        self._reads: set[Range] = set()
        self._writes: set[Range] = set()
        """These two have the accesses of other sizes, and those to objects that are gone."""

    def take_accesses(self) -> tuple[list[Range], list[Range]]:
        """What has been read and what written since the last call, each in order."""
        read, written = list(self._reads), list(self._writes)
        self._reads.clear()
        self._writes.clear()
        for marks in self._marks.values():
            marks.take(read, written)
        return joined(read), joined(written)

    def marks_of(self, number: int) -> Marks:
        if number not in self._marks:
            start = self.start_of(address_in(number, 0))
            self._marks[number] = Marks(start, len(self.contents(start)))
        return self._marks[number]

    def free(self, address: int) -> None:
        super().free(address)
        if marks := self._marks.pop(object_of(address), None):
            marks.take(read := list[Range](), written := list[Range]())
            self._reads.update(read)
            self._writes.update(written)

    def _note(self, address: int, size: int, writes: bool) -> None:
        """Of an access that has been made, and so lies inside an object."""
        if (number := object_of(address)) not in self._marks:
            number = object_of(address := wrap(address, 64))
        if size in MARKED_SIZES:
            self.marks_of(number).note(address, size, writes)
        elif size and (access := (int(address), int(address) + size)) not in self._writes:
            (self._writes if writes else self._reads).add(access)

    def read(self, address: int, size: int) -> bytes:
        content = super().read(address, size)
        self._note(address, size, False)
        return content

    def write(self, address: int, content: bytes) -> None:
        super().write(address, content)
        self._note(address, len(content), True)

    def fill(self, address: int, byte: int, size: int) -> None:
        super().fill(address, byte, size)
        self._note(address, size, True)

    def loader(self, type: ValueType) -> Loader:
        plain, note, size = super().loader(type), self._note, type.size

        def load(address: int) -> Payload:
            payload = plain(address)
            note(address, size, False)
            return payload

        return load

    def storer(self, type: ValueType) -> Storer:
        plain, note, size = super().storer(type), self._note, type.size

        def store(payload: Payload, address: int) -> None:
            plain(payload, address)
            note(address, size, True)

        return store
