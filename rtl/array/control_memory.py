"""Control memories, and the loader that fills them from a bitstream."""

from __future__ import annotations

from typing import Any

from amaranth.hdl import Cat, Const, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from ...target.array import Array
from ...target.instructions.bitstream import HEADER_PLACE, format_of
from .signals import Logic, wrapped


def load_ports(array: Array, owner: int) -> wiring.Signature:
    """From the loader to one control memory."""
    format, depth = format_of(array), array.ctrl_mem_items
    return wiring.Signature(
        {
            "erase": Out(depth),
            "write": Out(1),
            "row": Out(range(depth)),
            "chunk": Out(range(len(format.places[owner]))),
            "payload": Out(format.payload_bits),
        }
    )


class ControlMemory(wiring.Component):
    """The words of one tile, or of the sequencer.

    A row that was erased reads as 0, and its first write clears the chunks that it leaves out. So
    a bitstream need not carry zeros. With `registered`, `word` is that of the `row` at the last
    `fetch`, and 0 from `stop` on. Otherwise it follows `row` at once.
    """

    def __init__(self, array: Array, owner: int, registered: bool = True) -> None:
        format, self._depth, self._registered = format_of(array), array.ctrl_mem_items, registered
        bits, step = format.layouts[owner].bits, format.payload_bits
        self._widths = [min(step, bits - start) for start in range(0, bits, step)]
        ports = {"load": In(load_ports(array, owner)), "row": In(range(self._depth))}
        super().__init__(ports | {"fetch": In(1), "stop": In(1), "word": Out(bits)})

    def elaborate(self, platform: object) -> Logic:
        m, load, chunks = Logic(), self.load, []
        filled = Signal(self._depth)
        m.d.sync += filled.eq(filled & ~load.erase | load.write << load.row)
        is_first = m.wire("is_first", ~filled.bit_select(load.row, 1))
        for k, width in enumerate(self._widths):
            m.submodules[f"chunk_{k}"] = memory = Memory(shape=width, depth=self._depth, init=[])
            write = memory.write_port()
            read = memory.read_port(domain="sync" if self._registered else "comb")
            m.d.comb += [
                write.addr.eq(load.row),
                write.data.eq(Mux(load.chunk == k, load.payload, 0)),
                write.en.eq(load.write & (is_first | (load.chunk == k))),
                read.addr.eq(self.row),
            ]
            if self._registered:
                m.d.comb += read.en.eq(self.fetch)
            chunks.append(read.data)
        counts = filled.bit_select(self.row, 1)
        if self._registered:
            counts = m.held("counts", counts & ~self.stop, self.fetch | self.stop)
        m.d.comb += self.word.eq(Cat(Mux(counts, chunk, 0) for chunk in chunks))
        return m


class Loader:
    """Gathers bus words into records. A header takes the next rows of the ring, and erases them."""

    def __init__(self, m: Logic, array: Array, takes: Value, data: Value) -> None:
        self._m, self._format, depth = m, format_of(array), array.ctrl_mem_items
        record, is_whole = self._gather(takes, data)
        address_bits = self._format.place_bits + self._format.slot_bits
        self._place = m.wire("place", record[: self._format.place_bits])
        slot = m.wire("slot", record[self._format.place_bits : address_bits])
        self._payload, self._is_whole = m.wire("payload", record[address_bits:]), is_whole
        is_header = m.wire("is_header", is_whole & (self._place == HEADER_PLACE))
        free = Signal(range(depth))
        m.d.sync += free.eq(Mux(is_header, wrapped(free + slot + 1, depth), free))
        self.first_row = m.held("first_row", free, is_header)
        """Of the configuration that was loaded last."""
        self.is_foreign = m.held("is_foreign", self._payload != self._format.header, is_header)
        """Whether its header was of another version or array."""
        rows = m.wire("rows", ~(Const(-2, depth + 1) << slot)[:depth] << free, 2 * depth)
        self._erase = m.wire("erase", Mux(is_header, rows[:depth] | rows[depth:], 0))
        self._row = m.wire("row", wrapped(self.first_row + slot, depth))

    def _gather(self, takes: Value, data: Value) -> tuple[Value, Value]:
        m, words = self._m, self._format.record_bits // len(data)
        if words == 1:
            return data, takes
        count, earlier = Signal(range(words)), Signal((words - 1) * len(data))
        record, is_last = m.wire("record", Cat(earlier, data)), count == words - 1
        with m.If(takes):
            m.d.sync += count.eq(Mux(is_last, 0, count + 1)), earlier.eq(record[len(data) :])
        return record, m.wire("is_whole", takes & is_last)

    def feed(self, load: Any, owner: int) -> None:
        """Drives the `load_ports` of one control memory."""
        places = self._format.places[owner]
        is_own = (self._place >= places.start) & (self._place < places.stop)
        self._m.d.comb += [
            load.erase.eq(self._erase),
            load.write.eq(self._is_whole & is_own),
            load.row.eq(self._row),
            load.chunk.eq(self._place - places.start),
            load.payload.eq(self._payload),
        ]
