"""A configuration as the words that the host sends over its bus. docs/hardware.md has the format.

A bitstream is a row of records, each a whole number of bus words, lowest bit first:

    place | slot | payload

The first is the header. Each of the others fills one chunk of one word of a control memory. A chunk
that is all zeros is not sent, so the cost of a load follows what the configuration uses.
"""

from __future__ import annotations

import zlib
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from ...support.errors import NeuraError
from ..array import Array
from .assembler import Assembly, Values
from .fields import Layout, bits_for, number
from .model import Configuration
from .wiring import Wiring, error_in
from .word import TileWord, launch_layout

VERSION = 1
HEADER = Layout([number("version", 8), number("fingerprint", 24)])
HEADER_PLACE, EXTENSION_PLACE = 0, 1
LAUNCH = -1
"""Stands for the sequencer where a tile's id is due."""

_LEAST_PAYLOAD = 40


class Record(NamedTuple):
    place: int
    """Which chunk of which tile's word."""
    slot: int
    payload: int


class Format:
    """The records of one array. Raises if it has no host bus."""

    def __init__(self, array: Array) -> None:
        if not array.host.bus_bits:
            raise NeuraError("only an array with 'host.bus_bits' has bitstreams")
        self.bus_bits = array.host.bus_bits
        self.words = {tile.id: TileWord(array, tile) for tile in array.tiles}
        self.layouts = {LAUNCH: launch_layout(array)}
        self.layouts |= {id: word.layout for id, word in self.words.items()}
        self.slot_bits, self.place_bits = bits_for(array.ctrl_mem_items), 1
        while True:  # a wider address leaves smaller chunks, of which there are then more
            address = self.place_bits + self.slot_bits
            self.record_bits = -(-(address + _LEAST_PAYLOAD) // self.bus_bits) * self.bus_bits
            self.payload_bits = self.record_bits - address
            chunks = (-(-layout.bits // self.payload_bits) for layout in self.layouts.values())
            self._ends = list(accumulate(chunks, initial=EXTENSION_PLACE + 1))
            if self._ends[-1] <= 1 << self.place_bits:
                break
            self.place_bits += 1
        self.places = dict(zip(self.layouts, map(range, self._ends, self._ends[1:]), strict=False))
        """Those of each tile's chunks."""
        described = [(id, list(layout.fields.values())) for id, layout in self.layouts.items()]
        shape = self.record_bits, self.slot_bits, array.word_bits, described
        self.header = HEADER.pack(
            {"version": VERSION, "fingerprint": zlib.crc32(repr(shape).encode()) >> 8}
        )
        """Its payload. The fingerprint tells this array's words from another's."""

    def chunks(self, word: int) -> Iterator[int]:
        while word:
            yield word & (1 << self.payload_bits) - 1
            word >>= self.payload_bits

    def owner(self, place: int) -> int:
        """The tile to which a place belongs."""
        if place >= self._ends[-1]:
            raise ValueError(f"the array has no place {place}")
        return list(self.places)[bisect(self._ends, place) - 1]

    def join(self, records: list[Record]) -> bytes:
        digits = "".join(
            f"{(payload << self.slot_bits | slot) << self.place_bits | place:0{self.record_bits}b}"
            for place, slot, payload in reversed(records)
        )
        return int(digits, 2).to_bytes(-(-len(digits) // 8), "little")

    def split(self, stream: bytes) -> list[Record]:
        """Raises ValueError unless the stream is whole records, of which the first is a header."""
        if len(stream) * 8 < self.record_bits or len(stream) * 8 % self.record_bits >= 8:
            raise ValueError(f"it is not a whole number of records of {self.record_bits} bits")
        records = []
        for whole in split_bits(stream, self.record_bits):
            rest, place = divmod(whole, 1 << self.place_bits)
            payload, slot = divmod(rest, 1 << self.slot_bits)
            records.append(Record(place, slot, payload))
        if records[0].place != HEADER_PLACE:
            raise ValueError("it does not start with a header")
        return records


def split_bits(stream: bytes, bits: int) -> list[int]:
    """A stream as numbers of so many bits. What is left over pads its last byte."""
    digits = f"{int.from_bytes(stream, 'little'):0{len(stream) * 8}b}"
    return [int(digits[end - bits : end], 2) for end in range(len(digits), bits - 1, -bits)]


@lru_cache(maxsize=8)
def format_of(array: Array) -> Format:
    return Format(array)


def assemble(config: Configuration, array: Array) -> Assembly:
    return Assembly(Wiring(config, array), format_of(array).words)


def _records(config: Configuration, array: Array, allocas: Mapping[int, int]) -> list[Record]:
    format, assembly = format_of(array), assemble(config, array)
    records = [Record(HEADER_PLACE, config.ii - 1, format.header)]
    for (tile, slot), values in sorted({(LAUNCH, 0): assembly.launch, **assembly.words}.items()):
        op = assembly.ops.get((tile, slot), config.instructions[0])
        try:
            word = needed = format.layouts[tile].pack(values)
            if values.get("opcode") == ("alloca", ""):  # the length must not depend on the address
                field = format.layouts[tile].fields["address"]
                needed |= format.layouts[tile].pack({"address": (1 << field.bits) - 1})
                word |= format.layouts[tile].pack(
                    {"address": allocas.get(op.id, 0) % 2**field.bits}
                )
        except ValueError as error:
            raise error_in(op, f"does not encode: the instruction word {error}") from None
        for k, used in enumerate(format.chunks(needed)):
            if used:
                payload = word >> k * format.payload_bits & (1 << format.payload_bits) - 1
                records.append(Record(format.places[tile][k], slot, payload))
    bits = array.word_bits
    extension = sum(value % (1 << bits) << k * bits for k, value in enumerate(assembly.extension))
    return records + [Record(EXTENSION_PLACE, 0, payload) for payload in format.chunks(extension)]


def encode(config: Configuration, array: Array, allocas: Mapping[int, int] | None = None) -> bytes:
    """Raises at the first instruction that does not fit the array's word.

    `allocas` gives the address of each ALLOCA by its id, which is known only when a run starts.
    """
    return format_of(array).join(_records(config, array, allocas or {}))


def bitstream_bits(config: Configuration, array: Array) -> int:
    """What the host sends to load a configuration. 0 on an array with no host bus."""
    if not array.host.bus_bits:
        return 0
    return len(_records(config, array, {})) * format_of(array).record_bits


def estimated_bits(array: Array, ii: int, ops: int) -> int:
    """`bitstream_bits` for a kernel that is not mapped yet, as fitted to the benchmarks."""
    if not array.host.bus_bits:
        return 0
    format = format_of(array)
    words = min(len(array.tiles) * ii, 3 * ops // 2)
    chunks = (380 + 86 * ops + 90 * ii) // format.payload_bits
    return max(words + 2, chunks) * format.record_bits


class Decoded(NamedTuple):
    """What a bitstream puts in the control memories. Fields that are 0 are left out."""

    ii: int
    launch: Values
    words: dict[tuple[int, int], Values]
    """By tile id and slot."""


def decode(stream: bytes, array: Array) -> Decoded:
    """Raises for a stream that is damaged, of another version, or for another array."""
    format = format_of(array)
    try:
        header, *records = format.split(stream)
        _check_header(header, format)
        words: dict[tuple[int, int], int] = defaultdict(int)
        for place, slot, payload in records:
            if place == HEADER_PLACE or slot > header.slot:
                raise ValueError("a record lies outside the configuration")
            if place != EXTENSION_PLACE:
                tile = format.owner(place)
                words[tile, slot] |= (
                    payload << format.places[tile].index(place) * format.payload_bits
                )
        values = {key: format.layouts[key[0]].unpack(word) for key, word in words.items()}
    except ValueError as error:
        raise NeuraError(f"this is no bitstream for the array: {error}") from None
    return Decoded(header.slot + 1, values.pop((LAUNCH, 0), {}), values)


def _check_header(header: Record, format: Format) -> None:
    version = HEADER.unpack(header.payload).get("version", 0)
    if version != VERSION:
        raise ValueError(f"it has version {version}, and this release reads version {VERSION}")
    if header.payload != format.header:
        raise ValueError("its instruction words are those of another array")
