"""The banked data memory, and the logic that stalls the array while a bank has words to serve.

Every access is a range of bytes, and so a range of rows in each bank. A bank orders its work by a
key: first the rows that loads want, once each, then the rows of each store in turn. In each clock
it serves the least key that is left, so the array waits for exactly as long as the busiest bank.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from amaranth.hdl import Cat, Const, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from ...target.array import Array
from ...target.circuits import timing_of
from ...target.instructions.bitstream import format_of
from ...target.instructions.word import ADDRESS_BITS
from ..bus import bank_rows
from ..units.stages import any_of
from .operations import LOADS
from .signals import Logic, choose, divided


def access_ports(array: Array) -> wiring.Signature:
    """From a tile. `fault` answers at once, and `loaded` has a whole word from `address` on."""
    bits = array.word_bits
    request = {"read": 1, "write": 1, "address": ADDRESS_BITS, "size": bits, "data": bits}
    answer = {"fault": In(1), "loaded": In(bits)}
    return wiring.Signature({name: Out(width) for name, width in request.items()} | answer)


def has_registered_reads(array: Array) -> bool:
    """Whether every load has a cycle to spare, so that a bank can be an ordinary SRAM."""
    words = format_of(array).words.values()
    if any(stage.names.intersection(LOADS) for word in words for stage in word.members):
        return False
    return all(timing_of(array, name)[0] > 1 for name in LOADS if array.supports(name))


class _Request(NamedTuple):
    is_active: Value
    turn: Value
    """0 for a load, else the number of the port, from 1."""
    start: Value
    """In bytes from the scratchpad's first."""
    end: Value
    pattern: Value
    """The data, rotated so that a byte's place in it is its address modulo the word."""
    first_rows: list[Value]
    """In each bank."""
    end_rows: list[Value]


class _Served(NamedTuple):
    """What a bank does in this clock."""

    is_reading: Value
    word: Value
    data: Value
    has_more: Value


class Scratchpad(wiring.Component):
    """Requests must stay as they are while `stall` is set. With `has_registered_reads`, `loaded`
    answers the request of the array's last cycle, and else that of this one."""

    def __init__(self, array: Array, count: int) -> None:
        self._array, self._is_registered = array, has_registered_reads(array)
        self._banks, self._rows = array.memory.banks or 1, bank_rows(array)
        self._word_bytes = array.bank_word_bytes
        self._byte_bits = self._word_bytes.bit_length() - 1
        self._run_bits = (array.memory.interleave_bytes // self._word_bytes).bit_length() - 1
        """A bank holds runs of 2 ** this words that are neighbours in memory."""
        self._row_bits = (self._rows + (1 << self._run_bits)).bit_length()
        self._address_bits = (self._rows * self._banks * self._word_bytes + 16).bit_length()
        super().__init__({"ports": In(access_ports(array)).array(count), "stall": Out(1)})

    def elaborate(self, platform: object) -> Logic:
        m = Logic()
        parts = [m.part(f"port_{k}") for k in range(len(self.ports))]
        requests = [self._request(part, k) for k, part in enumerate(parts)]
        banks = [self._bank(m, bank, requests) for bank in range(self._banks)]
        m.d.comb += self.stall.eq(any_of([bank.has_more for bank in banks]))
        for part, port, request in zip(parts, self.ports, requests, strict=True):
            part.d.comb += port.loaded.eq(self._gather(part, request.start, banks))
        return m

    def _request(self, m: Logic, number: int) -> _Request:
        port: Any = self.ports[number]
        memory, bits, width = self._array.memory, self._array.word_bits, self._address_bits
        start = m.wire("offset", port.address - memory.origin, ADDRESS_BITS)
        end = m.wire("limit", start + port.size)
        is_wanted = m.wire("is_wanted", (port.read | port.write) & port.size.any())
        m.d.comb += port.fault.eq(is_wanted & (end > memory.capacity))
        start, end = m.wire("start", start, width), m.wire("end", end, width)
        shift = Cat(Const(0, 3), start[: bits.bit_length() - 4])
        return _Request(
            m.wire("is_active", is_wanted & ~port.fault),
            m.wire("turn", Mux(port.write, number + 1, 0), len(self.ports).bit_length()),
            start,
            end,
            m.wire("pattern", (Cat(port.data, port.data) << shift)[bits : 2 * bits]),
            self._rows_below(m, "first", start[self._byte_bits :]),
            self._rows_below(m, "end", (end + self._word_bytes - 1)[self._byte_bits : width]),
        )

    def _rows_below(self, m: Logic, name: str, word: Value) -> list[Value]:
        """How many rows of each bank lie below a word."""
        lap, own = divided(word[self._run_bits :], self._banks)
        bank = m.wire(f"{name}_bank", own)
        before = m.wire(f"{name}_before", Cat(Const(0, self._run_bits), lap), self._row_bits)
        within = m.wire(f"{name}_within", before | word[: self._run_bits], self._row_bits)
        after = m.wire(f"{name}_after", before + (1 << self._run_bits), self._row_bits)
        rows = [
            Mux(bank == k, within, before) if self._run_bits else before for k in range(self._banks)
        ]
        rows[:-1] = (Mux(bank > k, after, row) for k, row in enumerate(rows[:-1]))
        return [m.wire(f"{name}_{k}", row) for k, row in enumerate(rows)]

    def _bank(self, outer: Logic, bank: int, requests: Sequence[_Request]) -> _Served:
        m = outer.part(f"arbiter_{bank}")
        cursor = Signal(self._row_bits + len(requests[0].turn))
        spans = [(Cat(r.first_rows[bank], r.turn), Cat(r.end_rows[bank], r.turn)) for r in requests]
        waits = [
            m.wire(f"waits_{k}", request.is_active & (first != end) & (end > cursor))
            for k, (request, (first, end)) in enumerate(zip(requests, spans, strict=True))
        ]
        nothing = (1 << len(cursor)) - 1
        firsts = [Mux(waits[k], first, nothing) for k, (first, _) in enumerate(spans)]
        lowest = m.least("lowest", firsts)
        key = m.wire("key", Mux(lowest < cursor, cursor, lowest))
        following = m.wire("following", key + 1, len(key))
        serves = m.wire("serves", any_of(waits))
        m.d.sync += cursor.eq(Mux(self.stall, Mux(serves, following, cursor), 0))
        has_more = any_of([waits[k] & (end > following) for k, (_, end) in enumerate(spans)])
        row, turn = key[: self._row_bits], key[self._row_bits :]
        run = row[self._run_bits :] * self._banks + bank
        word = m.wire("word", Cat(row[: self._run_bits], run), self._address_bits - self._byte_bits)
        is_reading = m.wire("is_reading", serves & (turn == 0))

        cells = Memory(shape=8 * self._word_bytes, depth=self._rows, init=[])
        outer.submodules[f"bank_{bank}"] = cells
        read = cells.read_port(domain="sync" if self._is_registered else "comb")
        write = cells.write_port(granularity=8)
        m.d.comb += read.addr.eq(Mux(serves, row, 0)), write.addr.eq(read.addr)
        if self._is_registered:
            m.d.comb += read.en.eq(is_reading)
        data, covered = self._stored(m, word, m.wire("writer", turn - 1, len(turn)), requests)
        m.d.comb += write.data.eq(data), write.en.eq(Mux(serves & turn.any(), covered, 0))
        return _Served(is_reading, word, read.data, m.wire("has_more", has_more))

    def _stored(
        self, m: Logic, word: Value, port: Value, requests: Sequence[_Request]
    ) -> tuple[Value, Value]:
        """What a port's store has for a word, and which of the word's bytes it covers."""
        start = m.wire("start", choose(port, [request.start for request in requests]))
        end = m.wire("end", choose(port, [request.end for request in requests]))
        pattern = m.wire("pattern", choose(port, [request.pattern for request in requests]))
        low, every = self._byte_bits, Const(-1, self._word_bytes)
        head = Mux(word == start[low:], every << start[:low], every)
        tail = Mux(word == end[low:], ~(every << end[:low]), every)
        lanes = [pattern[k : k + 8 * self._word_bytes] for k in range(0, len(pattern), 8 << low)]
        return choose(word, lanes), (head & tail)[: self._word_bytes]

    def _gather(self, m: Logic, start: Value, banks: Sequence[_Served]) -> Value:
        """A load keeps each of its words from the clock in which a bank reads it."""
        bits, size, pieces = self._array.word_bits, self._word_bytes, []

        def late(name: str, value: Value) -> Value:
            return m.held(name, value) if self._is_registered else m.wire(name, value)

        for k in range(-(-(bits // 8 + size - 1) // size)):
            word = m.wire(f"word_{k}", start[self._byte_bits :] + k, len(banks[0].word))
            bank = m.wire(f"bank_{k}", divided(word[self._run_bits :], self._banks)[1])
            is_read = choose(bank, [each.is_reading for each in banks])
            arrives = is_read & (choose(bank, [each.word for each in banks]) == word)
            data = choose(late(f"source_{k}", bank), [each.data for each in banks])
            kept = Signal(8 * size, name=f"kept_{k}", reset_less=True)
            pieces.append(m.wire(f"piece_{k}", Mux(late(f"arrives_{k}", arrives), data, kept)))
            m.d.sync += kept.eq(pieces[-1])
        shift = Cat(Const(0, 3), late("skipped", start[: self._byte_bits]))
        loaded = m.wire("gathered", Cat(pieces) >> shift, bits)
        if not self._is_registered:
            return loaded
        # In a stall the banks already serve the next cycle's loads.
        last = Signal(bits, name="last_loaded", reset_less=True)
        steady = m.wire("steady", Mux(m.held("has_stalled", self.stall), last, loaded))
        m.d.sync += last.eq(steady)
        return steady
