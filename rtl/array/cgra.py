"""The top of the circuit: tiles, links, scratchpad and sequencer, behind the host's bus."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from amaranth.hdl import Mux, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...target.array import Array
from ...target.fabric import Tile
from ...target.instructions.word import ADDRESS_BITS
from ..bus import Cause, Command, beat_bytes
from .control_memory import Loader
from .operations import Access
from .scratchpad import Scratchpad, has_registered_reads
from .sequencer import Arguments, Sequencer
from .signals import Logic, assign, choose, token_of
from .tile import TileCircuit

_STALL_BITS = 48


class Cgra(wiring.Component):
    """For an array with a host bus, banks and a capacity. Nothing of a kernel is in it.

    `make_tile` lets synthesis put black boxes in the tiles' places, to measure what is around them.
    """

    def __init__(
        self, array: Array, make_tile: Callable[[Array, Tile], TileCircuit] = TileCircuit
    ) -> None:
        self._make_tile = make_tile
        self.array = array
        # Verilog has no port of 0 bits, which one row or one tile would need.
        rows, ids = (range(max(n, 2)) for n in (array.ctrl_mem_items, array.tiles[-1].id + 1))
        super().__init__(
            {
                "command": In(range(len(Command))),
                "address": In(ADDRESS_BITS),
                "data": In(array.host.bus_bits),
                "read_data": Out(array.host.bus_bits),
                "loaded_row": Out(rows),
                "busy": Out(1),
                "finishing": Out(1),
                "stalls": Out(_STALL_BITS),
                "trap": Out(range(len(Cause))),
                "trap_tile": Out(ids),
                "trap_slot": Out(rows),
            }
        )

    def elaborate(self, platform: object) -> Logic:
        m, array = Logic(), self.array
        takes: dict[Command, Value] = {
            each: m.wire(f"takes_{each.name.lower()}", ~self.busy & (self.command == each))
            for each in Command
            if each != Command.IDLE
        }
        tiles = {tile.id: self._make_tile(array, tile) for tile in array.tiles}
        loader = Loader(m.part("loader"), array, takes[Command.LOAD], self.data)
        for tile in array.tiles:
            m.submodules[f"tile_{tile.x}_{tile.y}"] = tiles[tile.id]
            loader.feed(tiles[tile.id].load, tile.id)
        stall, loaded = self._memory(m, [*tiles.values()], takes)
        arguments = Arguments(
            m.part("arguments"), array, takes[Command.ARGUMENT], self.address, self.data
        )
        starts, first_row = takes[Command.START], self.address[: len(loader.first_row)]
        sequencer = Sequencer(m.part("sequencer"), array, loader, starts, first_row, stall)
        sequencer.run([*tiles.values()], arguments)
        self._links(m.part("links"), tiles, sequencer.clock.advance, starts)
        bus, results = len(self.data), sequencer.results
        words = [results[k : k + bus] for k in range(0, len(results) or 1, bus)]
        m.d.sync += self.stalls.eq(Mux(starts, 0, self.stalls + stall))
        m.d.comb += [
            self.read_data.eq(Mux(takes[Command.RESULT], choose(self.address, words), loaded)),
            self.loaded_row.eq(loader.first_row),
            self.busy.eq(sequencer.busy),
            self.finishing.eq(sequencer.finishing),
            self.trap.eq(Mux(loader.is_foreign, Cause.BITSTREAM, sequencer.trap)),
            self.trap_tile.eq(sequencer.trap_tile),
            self.trap_slot.eq(sequencer.trap_slot),
        ]
        return m

    def _links(
        self, m: Logic, tiles: Mapping[int, TileCircuit], advance: Value, clear: Value
    ) -> None:
        """The tile that sends has a link's first register."""
        for link in self.array.links:
            token = token_of(getattr(tiles[link.source], f"to_{link.direction}"))
            for k in range(1, link.latency):
                token = m.delayed(
                    f"link_{link.id}_{k}", token, self.array.word_bits, advance, clear
                )
            m.d.comb += assign(getattr(tiles[link.target], f"from_{link.arrival}"), token)

    def _memory(
        self, m: Logic, tiles: Sequence[TileCircuit], takes: Mapping[Command, Value]
    ) -> tuple[Value, Value]:
        """Gives the stall, and the host's last READ. Between launches the host has port 0."""
        users = [tile.memory for tile in tiles if tile.has_memory]
        m.submodules.scratchpad = scratchpad = Scratchpad(self.array, len(users) or 1)
        beat, is_byte = beat_bytes(self.array), takes[Command.WRITE_BYTE]
        host = Access(
            takes[Command.READ],
            takes[Command.WRITE] | is_byte,
            Mux(is_byte, self.address, self.address & -beat),
            Mux(is_byte, 1, beat),
            self.data,
        )
        shared = scratchpad.ports[0]
        for name, own in host._asdict().items():
            tiles_own = getattr(users[0], name) if users else 0
            m.d.comb += getattr(shared, name).eq(Mux(self.busy, tiles_own, own))
        for k, user in enumerate(users):
            if k:
                wiring.connect(m.module, user, scratchpad.ports[k])
            else:
                m.d.comb += user.fault.eq(shared.fault), user.loaded.eq(shared.loaded)
        loaded = shared.loaded[: 8 * beat]
        is_late = has_registered_reads(self.array)
        return scratchpad.stall, loaded if is_late else m.held("last_read", loaded)
