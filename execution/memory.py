"""A byte memory whose objects lie far apart, so that a stray access hits nothing.

The high bits of an address number its object. The low bits are the offset into it, or, in a
scratchpad, the physical address, which is all that hardware sees.
"""

from __future__ import annotations

import struct
from collections.abc import Callable, Collection, Sequence
from functools import cache
from math import prod
from typing import Protocol, Self, TypeAlias, cast

from ..support.limits import MAX_MEMORY_BYTES
from ..target.arithmetic import Trap, from_bits, wrap
from ..target.float_formats import pack_floats, unpack_floats
from ..target.types import F32, I64, Payload, ValueType
from .scratchpad import Allocator

Loader: TypeAlias = Callable[[int], Payload]
Storer: TypeAlias = Callable[[Payload, int], None]

DATA_TYPES = {
    name: ValueType.parse(name) for name in ("i8", "i16", "i32", "i64", "f16", "bf16", "f32", "f64")
}
"""The types in which files give the contents of memory."""

_SHIFT = 40
_MASK = (1 << _SHIFT) - 1
_MAX_OBJECTS = 1 << 63 - _SHIFT  # an address is a positive i64
_INT_FORMATS = {8: "b", 16: "h", 32: "i", 64: "q"}


def object_of(address: int) -> int:
    """The number of the object that an address lies in."""
    return address >> _SHIFT


def address_in(number: int, offset: int) -> int:
    return (number << _SHIFT) + offset


def data_type(type: ValueType) -> ValueType:
    """The one of `DATA_TYPES` in which files give values of `type`."""
    if type.kind == "ptr":
        return I64
    return DATA_TYPES.get(str(type.element), DATA_TYPES["i8"])


class MemRef(int):
    """The address of a memref's first element, which also knows its sizes and byte strides."""

    sizes: tuple[int, ...]
    strides: tuple[int, ...]

    def __new__(cls, address: int, sizes: Sequence[int], strides: Sequence[int]) -> Self:
        self = super().__new__(cls, address)
        if isinstance(address, cls) and type(address) is not cls:  # it says where it comes from
            self = int.__new__(type(address), address)
            vars(self).update(vars(address))
        self.sizes, self.strides = tuple(sizes), tuple(strides)
        return self

    @classmethod
    def dense(cls, address: int, sizes: Sequence[int], element_size: int) -> Self:
        """A memref in row-major order."""
        strides = [element_size * prod(sizes[k + 1 :]) for k in range(len(sizes))]
        return cls(address, sizes, strides)

    def addresses(self) -> list[int]:
        """The address of each element, in row-major order."""
        found = [self + 0]
        for size, stride in zip(self.sizes, self.strides, strict=True):
            found = [address + k * stride for address in found for k in range(size)]
        return found


@cache
def _layout(type: ValueType) -> struct.Struct | None:
    """How `struct` reads the type, for the widths that it knows."""
    code = (
        {32: "f", 64: "d"}.get(type.bits) if type.kind == "float" else _INT_FORMATS.get(type.bits)
    )
    return struct.Struct(f"<{type.lanes or 1}{code}") if code else None


def encode(payloads: Sequence[Payload], type: ValueType) -> bytes:
    """The bytes of values that lie side by side."""
    if type.lanes:
        return encode([lane for vector in payloads for lane in vector], type.element)
    if type.kind == "float":
        return pack_floats(payloads, type)
    if code := _INT_FORMATS.get(type.bits):
        return struct.pack(f"<{len(payloads)}{code}", *payloads)
    mask = (1 << type.bits) - 1
    return b"".join((payload & mask).to_bytes(type.size, "little") for payload in payloads)


def decode(data: bytes, type: ValueType) -> list[Payload]:
    """The inverse of `encode`."""
    if not type.lanes and type.kind == "float":
        return unpack_floats(data, type)
    if not type.lanes and (code := _INT_FORMATS.get(type.bits)):
        return list(struct.unpack(f"<{len(data) // type.size}{code}", data))
    pieces = [data[start : start + type.size] for start in range(0, len(data), type.size)]
    if type.lanes:
        return [tuple(decode(piece, type.element)) for piece in pieces]
    return [wrap(int.from_bytes(piece, "little"), type.bits) for piece in pieces]


class Monitor(Protocol):
    """Sees each access before it happens."""

    def note(self, address: int, size: int, writes: bool) -> None: ...
    def loader(self, plain: Loader, type: ValueType) -> Loader: ...
    def storer(self, plain: Storer, type: ValueType) -> Storer: ...


class Memory:
    """The objects of one run. Every access outside a live object raises `Trap`."""

    def __init__(self, allocator: Allocator | None = None) -> None:
        self.allocator = allocator
        self.bases: dict[int, int] = {}
        """In a scratchpad, the physical address of each live object, by its number."""
        self._objects: dict[int, bytearray] = {}
        self._names: dict[int, str] = {}
        self._count = 0
        self._used = 0
        self.monitor: Monitor | None = None
        self.on_change: Callable[[int], None] = lambda number: None
        """Is told the number of each object that is made, lengthened or freed."""

    @property
    def numbers(self) -> Collection[int]:
        """Of the live objects."""
        return self._objects.keys()

    def allocate(self, size: int, name: str, bank_offset: int | None = None) -> int:
        """The address of `size` new bytes, all 0. Errors call the object `name`."""
        address = self._place(size, name, bank_offset)
        self._objects[self._count] = bytearray(size)
        self.on_change(self._count)
        return address

    def adopt(self, content: memoryview, name: str, bank_offset: int | None = None) -> int:
        """As `allocate`, for an object whose bytes are those of a writable view, and no copy."""
        address = self._place(len(content), name, bank_offset)
        self._objects[self._count] = cast(bytearray, content)
        self.on_change(self._count)
        return address

    def _place(self, size: int, name: str, bank_offset: int | None) -> int:
        if size < 0:
            raise Trap(f"{name} cannot have {size} bytes")
        self._take(size, name, self._count + 1 < _MAX_OBJECTS)
        self._count += 1
        if self.allocator:
            self.bases[self._count] = self.allocator.place(self._count, size, name, bank_offset)
        self._names[self._count] = name
        return self.start_of(self._count << _SHIFT)

    def start_of(self, address: int) -> int:
        """The address of the object that `address` lies in."""
        number = int(address) >> _SHIFT
        return address_in(number, self.bases.get(number, 0))

    def offset_of(self, address: int) -> int:
        """How far into its object an address lies."""
        return int(address) - self.start_of(address)

    def extend(self, address: int, size: int) -> None:
        """Lengthens an object to `size` bytes."""
        content = self.contents(address)
        self._take(size - len(content), self._names[address >> _SHIFT])
        content.extend(bytes(size - len(content)))
        self.on_change(address >> _SHIFT)

    def _take(self, size: int, name: str, has_address: bool = True) -> None:
        if self._used + size > MAX_MEMORY_BYTES or not has_address:
            limit = MAX_MEMORY_BYTES // 2**20
            raise Trap(f"{name} of {size} bytes takes the run past its {limit} MiB of memory")
        self._used += size

    def free(self, address: int) -> None:
        number = address >> _SHIFT
        if self.offset_of(address) or number not in self._objects:
            raise Trap(f"address {address:#x} is not the start of a live object")
        self._used -= len(self._objects.pop(number))
        del self._names[number]
        if self.allocator:
            self.allocator.release(number)
            del self.bases[number]
        self.on_change(number)

    def contents(self, address: int) -> bytearray:
        """The bytes of the object that an address lies in. To use them is no access of the run."""
        return self._objects[address >> _SHIFT]

    def read(self, address: int, size: int) -> bytes:
        data, start = self._span(address, size, "load")
        return bytes(data[start : start + size])

    def write(self, address: int, content: bytes) -> None:
        data, start = self._span(address, len(content), "store")
        data[start : start + len(content)] = content

    def fill(self, address: int, byte: int, size: int) -> None:
        data, start = self._span(address, size, "store")
        data[start : start + size] = bytes([byte & 255]) * size

    def copy(self, destination: int, source: int, size: int) -> None:
        self.write(destination, self.read(source, size))

    def loader(self, type: ValueType) -> Loader:
        """The function from an address to the value of `type` there."""
        plain = self._loader(type)
        return self.monitor.loader(plain, type) if self.monitor else plain

    def storer(self, type: ValueType) -> Storer:
        """The function that writes a value of `type` at an address."""
        plain = self._storer(type)
        return self.monitor.storer(plain, type) if self.monitor else plain

    def _loader(self, type: ValueType) -> Loader:
        def load_any(address: int) -> Payload:
            return decode(self.read(address, type.size), type)[0]

        if type.lanes or (layout := _layout(type)) is None:
            return load_any
        objects, bases, unpack = self._objects, self.bases, layout.unpack_from

        def load_placed(address: int) -> Payload:
            try:
                if (offset := (address & _MASK) - bases[number := address >> _SHIFT]) >= 0:
                    (value,) = unpack(objects[number], offset)
                    if value == value:
                        return value
            except (KeyError, struct.error):
                pass
            return load_any(address)

        def load(address: int) -> Payload:
            try:
                return unpack(objects[address >> _SHIFT], address & _MASK)[0]
            except (KeyError, struct.error):
                return unpack(*self._span(address, type.size, "load"))[0]

        def load_single(address: int) -> Payload:
            try:
                value = unpack(objects[address >> _SHIFT], address & _MASK)[0]
            except (KeyError, struct.error):
                value = load(address)
            if value == value:
                return value
            # `struct` quiets a signalling NaN when it widens it.
            return from_bits(int.from_bytes(self.read(address, 4), "little"), type)

        return load_placed if self.allocator else load_single if type == F32 else load

    def _storer(self, type: ValueType) -> Storer:
        if type.lanes or (layout := _layout(type)) is None:
            return lambda payload, address: self.write(address, encode([payload], type))
        objects, bases, pack = self._objects, self.bases, layout.pack_into

        def store_placed(payload: Payload, address: int) -> None:
            try:
                offset = (address & _MASK) - bases[number := address >> _SHIFT]
                if offset >= 0 and payload == payload:
                    return pack(objects[number], offset, payload)
            except (KeyError, struct.error):
                pass
            return self.write(address, encode([payload], type))

        def store(payload: Payload, address: int) -> None:
            try:
                if payload == payload:  # `struct` would quiet a signalling NaN
                    return pack(objects[address >> _SHIFT], address & _MASK, payload)
            except (KeyError, struct.error):
                pass
            return self.write(address, encode([payload], type))

        return store_placed if self.allocator else store

    def _span(self, address: int, size: int, access: str) -> tuple[bytearray, int]:
        if not size:
            return bytearray(), 0
        if self.monitor:
            self.monitor.note(address, size, access == "store")
        address = wrap(address, 64)  # the quick paths leave a sum that has overflowed to this one
        data, start = self._objects.get(address >> _SHIFT), self.offset_of(address)
        if data is None or size < 0 or start < 0 or start + size > len(data):
            raise self._fault(address, size, access)
        return data, start

    def _fault(self, address: int, size: int, access: str) -> Trap:
        nearest = address + (1 << _SHIFT - 1) >> _SHIFT
        what = f"out-of-bounds {access} of {size} bytes"
        if nearest not in self._objects:
            return Trap(f"{what} at address {address:#x}, which is in no live object")
        offset, name = address - self.start_of(nearest << _SHIFT), self._names[nearest]
        return Trap(f"{what} at byte {offset} of {name}, which has {len(self._objects[nearest])}")
