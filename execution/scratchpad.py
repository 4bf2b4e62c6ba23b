"""The data memory of an array that could be built: where objects lie, and when banks stall."""

from __future__ import annotations

from bisect import bisect, insort
from collections.abc import Callable

from ..support.limits import MAX_MEMORY_BYTES
from ..target.arithmetic import Function, Trap
from ..target.array import Array
from ..target.types import Payload, ValueType

_MAX_ALIGNMENT = 64
LOW_BITS = 2**32 - 1
"""The part of an address that is physical. The bits above it number the object."""


def is_flat(array: Array) -> bool:
    """Whether the array sees where objects lie, so that they need physical addresses."""
    return bool(array.memory.banks or array.memory.capacity or array.word_bits < 64)


class Allocator:
    """Gives out physical addresses, first fit, from `memory.origin` on."""

    def __init__(self, array: Array) -> None:
        self._memory = array.memory
        self._capacity = (array.memory.capacity or 2 * MAX_MEMORY_BYTES) * len(array.fabrics)
        origin = array.memory.origin
        self._holes = [(origin, min(origin + self._capacity, LOW_BITS))]
        """The free stretches as (start, end), in order."""
        self._blocks: dict[int, tuple[int, int]] = {}
        """By the object's number. The padding before an object is part of its block."""

    def place(self, number: int, size: int, name: str, bank_offset: int | None) -> int:
        """The address of a new object, at `bank_offset` into the banks' period if there is room."""
        alignment = min(size & -size, _MAX_ALIGNMENT) or 1
        wishes = [] if bank_offset is None else [(self._memory.period, bank_offset)]
        for modulus, rest in (*wishes, (alignment, 0), (min(alignment, 8), 0)):
            for k, (start, end) in enumerate(self._holes):
                if (address := start + (rest - start) % modulus) + size <= end:
                    self._holes[k] = address + size, end
                    self._blocks[number] = start, address + size
                    return address
        used = sum(end - start for start, end in self._blocks.values())
        raise Trap(
            f"{name} of {size} bytes does not fit in the scratchpad: {used} of its "
            f"{self._capacity} bytes ('memory.capacity') are in use"
        )

    def release(self, number: int) -> None:
        start, end = self._blocks.pop(number)
        k = bisect(self._holes, (start, end))
        while k < len(self._holes) and self._holes[k][0] == end:
            end = self._holes.pop(k)[1]
        while k and self._holes[k - 1][1] == start:
            k -= 1
            start = self._holes.pop(k)[0]
        insort(self._holes, (start, end))


def counters(count: int) -> memoryview:
    """Zeroed 64-bit words, which native code can share."""
    return memoryview(bytearray(8 * count)).cast("q")


class Banks:
    """Collects the accesses of one cycle, and counts the cycles for which they stall the array."""

    def __init__(self, array: Array) -> None:
        self.memory, self.word_bytes = array.memory, array.bank_word_bytes
        self._pointer_bytes = array.word_bits // 8
        self._loaded: set[int] = set()
        self._stored: list[int] = []
        self.served = counters(array.memory.banks or 1)
        """The words that each bank has served."""
        self.stalls = 0
        self.on_stall: Callable[[int, int], None] | None = None
        """Is told the cycle of the launch, stalls left out, and how long it stalls."""

    def _words(self, address: int, size: int) -> range:
        start = address & LOW_BITS
        return range(start - start % self.word_bytes, start + size if size else 0, self.word_bytes)

    def loaded_bytes(self, type: ValueType) -> int:
        """Of a pointer, the array reads only one word."""
        return self._pointer_bytes if type.kind == "ptr" else type.size

    def loader(self, plain: Function, type: ValueType) -> Function:
        """`plain`, as an access through the banks. One that traps takes no bank."""
        size = self.loaded_bytes(type)

        def load(address: int) -> Payload:
            payload = plain(address)
            self._loaded.update(self._words(address, size))
            return payload

        return load

    def storer(self, plain: Function, type: ValueType) -> Function:
        def store(payload: Payload, address: int) -> None:
            plain(payload, address)
            self._stored += self._words(address, type.size)

        return store

    def filler(self, plain: Function) -> Function:
        def fill(address: int, byte: int, size: int) -> None:
            plain(address, byte, size)
            self._stored += self._words(address, size)

        return fill

    def settle(self, cycle: int) -> None:
        """Ends a cycle. A bank serves one word in each, which the loads of that word share."""
        if not (self._loaded or self._stored):
            return
        busy, served = dict[int, int](), self.served
        for bank in map(self.memory.bank_of, (*self._loaded, *self._stored)):
            busy[bank] = busy.get(bank, 0) + 1
            served[bank] += 1
        self._loaded.clear()
        self._stored.clear()
        if waited := max(busy.values()) - 1:
            self.stalls += waited
            if self.on_stall:
                self.on_stall(cycle, waited)

    def take_words(self) -> list[tuple[int, bool]]:
        """Hands over the words of this cycle so far, and whether each is written."""
        words = [*((word, False) for word in self._loaded), *((w, True) for w in self._stored)]
        self._loaded.clear()
        self._stored.clear()
        return words
