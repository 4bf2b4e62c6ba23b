"""Runs a launch: counts slots and laps, holds the arguments and results, and decides when it ends.

Rounds overlap, so a later round may return or trap before an earlier one does. As in the
simulator, the earliest round wins, and the launch ends when that round has finished.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import lcm
from typing import Any, NamedTuple

from amaranth.hdl import Cat, Const, Mux, Signal, Value
from amaranth.lib.memory import Memory

from ...target.array import Array
from ...target.instructions.bitstream import LAUNCH, format_of
from ...target.instructions.fields import bits_for
from ...target.instructions.word import limit_of
from ..bus import Cause
from ..units.stages import any_of
from .control_memory import ControlMemory, Loader
from .loops import loop_tree
from .signals import Fields, Logic, choose, divided, wrapped
from .tile import TileCircuit, clock_ports


class Arguments:
    """The launch's arguments side by side, which the host writes a bus word at a time."""

    def __init__(self, m: Logic, array: Array, takes: Value, address: Value, data: Value) -> None:
        self._m, self._bits, count = m, array.word_bits, limit_of(array, "arguments")
        self._number_bits = bits_for(count)
        width = lcm(len(data), self._bits)
        depth = max(1, -(-count * self._bits // width))
        m.submodules.words = self._memory = Memory(shape=width, depth=depth, init=[])
        write, lanes = self._memory.write_port(granularity=len(data)), width // len(data)
        row, lane = divided(address[: (depth * lanes - 1).bit_length()], lanes)
        m.d.comb += write.addr.eq(row), write.data.eq(data.replicate(lanes))
        m.d.comb += write.en.eq((takes & (address < depth * lanes)) << lane)

    def read(self, number: Value) -> Value:
        port, bits = self._memory.read_port(domain="comb"), self._bits
        row, lane = divided(number[: self._number_bits], len(port.data) // bits)
        self._m.d.comb += port.addr.eq(row)
        words = [port.data[k : k + bits] for k in range(0, len(port.data), bits)]
        return self._m.wire("argument", choose(lane, words))


class _Deadline(NamedTuple):
    """The end of the earliest round in which something has happened."""

    is_set: Value
    is_due: Value
    """In this lap."""
    is_earlier: Value
    """Whether what happens in this cycle comes before all that has."""
    is_same: Value


class Sequencer:
    """`starts` launches the configuration that begins in `first_row`."""

    def __init__(
        self, m: Logic, array: Array, loader: Loader, starts: Value, first_row: Value, stall: Value
    ) -> None:
        self._m, self._array, self._starts, depth = m, array, starts, array.ctrl_mem_items
        self.busy, self.finishing = Signal(name="busy"), Signal(name="finishing")
        self.clock: Any = clock_ports(array).create(path=("clock",))
        clock = self.clock
        base = m.wire("base", Mux(starts, first_row, m.held("held_base", first_row, starts)))
        m.submodules.control_memory = memory = ControlMemory(array, LAUNCH, registered=False)
        loader.feed(memory.load, LAUNCH)
        self._launch = Fields(m, format_of(array).layouts[LAUNCH], memory.word)
        self._ends_lap = m.wire(
            "ends_lap", clock.advance & (clock.slot == self._launch["last_slot"])
        )
        next_slot = m.wire("next_slot", Mux(starts | self._ends_lap, 0, clock.slot + 1), len(base))
        m.d.comb += [
            memory.row.eq(base),
            clock.clear.eq(starts),
            clock.advance.eq(self.busy & ~stall),
            clock.stop.eq(self.finishing),
            clock.next_row.eq(wrapped(base + next_slot, depth)),
        ]
        m.d.sync += [
            self.busy.eq(starts | self.busy & ~self.finishing),
            clock.slot.eq(Mux(starts | clock.advance, next_slot, clock.slot)),
            clock.lap.eq(Mux(starts, 0, clock.lap + (self._ends_lap & ~clock.lap[-1]))),
        ]

    def run(self, tiles: Sequence[TileCircuit], arguments: Arguments) -> None:
        """Serves the tiles, and sets `results`, `trap`, `trap_tile` and `trap_slot`."""
        m, launch, clock = self._m, self._launch, self.clock
        loops = m.part("loops")
        tree = loop_tree(loops, self._array, launch, arguments.read, self._starts, self._ends_lap)
        self._remember(loops, tree.events, tiles)
        for tile in tiles:
            m.d.comb += [
                getattr(tile.clock, n).eq(getattr(clock, n)) for n in clock.signature.members
            ]
            for number, word in zip(tile.argument_numbers, tile.arguments, strict=True):
                m.d.comb += word.eq(arguments.read(number))
        counted_out = ~launch["returns"] & tree.is_last_round
        end, is_short = self._returns([tile for tile in tiles if tile.can_return], counted_out)
        failure, cause = self._traps(tiles)
        is_due = Mux(failure.is_set, failure.is_due, end.is_due)
        is_over = is_due & (clock.slot == launch["final_slot"]) | tree.has_zero_step
        m.d.comb += self.finishing.eq(clock.advance & is_over)
        otherwise = Mux(is_short, Cause.NO_RESULT, Cause.NONE)
        cause = Mux(tree.has_zero_step, Cause.ZERO_STEP, Mux(failure.is_set, cause, otherwise))
        self.trap = m.held("trap", Mux(self._starts, 0, cause), self._starts | self.finishing)

    def _remember(self, m: Logic, events: Value, tiles: Sequence[TileCircuit]) -> None:
        """A ring of the loops' events, as many laps long as an op can be behind."""
        if not len(events):
            return
        now = Signal(len(self.clock.lap) - 1)
        m.submodules.history = history = Memory(shape=len(events), depth=1 << len(now), init=[])
        write = history.write_port()
        m.d.comb += write.en.eq(self._starts | self._ends_lap)
        m.d.comb += write.addr.eq(now + 1), write.data.eq(events)
        m.d.sync += now.eq(now + write.en)
        for tile in tiles:
            if tile.word.runs("counter") or tile.word.runs("loop_control"):
                read = history.read_port(domain="comb")
                m.d.comb += read.addr.eq(now - tile.prologue), tile.events.eq(read.data)

    def _deadline(self, m: Logic, happens: Value, prologue: Value, rank: Value) -> _Deadline:
        """An op that is `prologue` laps behind is in a round that ends in `depth` less as many."""
        depth, advance = self._launch["depth"], self.clock.advance
        new = m.wire("new", Cat(rank, (depth - prologue)[: len(depth)]))
        was_set, old = Signal(name="was_set"), Signal(len(new), name="old")
        is_earlier = m.wire("is_earlier", happens & (~was_set | (new < old)))
        key, is_set = m.wire("key", Mux(is_earlier, new, old)), m.wire("is_set", was_set | happens)
        laps = key[len(rank) :]
        with m.If(self._starts):
            m.d.sync += was_set.eq(0)
        with m.Elif(advance):
            m.d.sync += was_set.eq(is_set)
            m.d.sync += old.eq(Cat(key[: len(rank)], laps - (self._ends_lap & laps.any())))
        return _Deadline(is_set, is_set & (laps == 0), is_earlier, happens & (new == key))

    def _returns(self, tiles: Sequence[TileCircuit], counted_out: Value) -> tuple[_Deadline, Value]:
        """Also gives whether the ending round leaves a result out."""
        m, bits, count = (
            self._m.part("returns"),
            self._array.word_bits,
            limit_of(self._array, "results"),
        )
        nothing = ~Const(0, len(self.clock.lap) - 1)
        ages = [Mux(tile.returns, ~tile.prologue, nothing) for tile in tiles]
        prologue = m.wire("prologue", ~m.least("oldest", ages or [nothing]))
        happens = m.wire("happens", any_of([counted_out, *(tile.returns for tile in tiles)]))
        end = self._deadline(m, happens, prologue, Cat())
        counts = [m.wire("counts", tile.prologue == prologue) for tile in tiles]
        offered, words = (
            m.wire(
                name,
                any_of([Mux(c, getattr(t, name), 0) for c, t in zip(counts, tiles, strict=True)]),
                width,
            )
            for name, width in (("given", count), ("results", count * bits))
        )
        known = Signal(count, name="known")
        kept = m.wire("kept", Mux(end.is_earlier, 0, known), count)
        fresh = m.wire("fresh", Mux(end.is_same & self.clock.advance, offered & ~kept, 0), count)
        m.d.sync += known.eq(Mux(self.clock.advance, kept | fresh, known))
        self.results = Cat(
            m.held(f"result_{k}", words.word_select(k, bits), fresh[k]) for k in range(count)
        )
        due = ~(Const(-1, count + 1) << self._launch["results"])[:count]
        return end, m.wire("is_short", (due & ~(kept | fresh)).any())

    def _traps(self, tiles: Sequence[TileCircuit]) -> tuple[_Deadline, Value]:
        """Within a round the assertions come first, in source order."""
        m, keys = self._m.part("traps"), []
        rank_bits = max(len(tile.rank) for tile in tiles) + 1
        id_bits, cause_bits = tiles[-1].word.tile.id.bit_length(), len(Value.cast(tiles[0].trap))
        for tile in tiles:
            cause = Value.cast(tile.trap)
            rank = m.wire("rank", Mux(cause == Cause.ASSERTION, tile.rank, -1), rank_bits)
            id = Const(tile.word.tile.id, id_bits)
            keys.append(m.wire("key", Cat(cause, id, rank, ~tile.prologue, cause == Cause.NONE)))
        first = m.least("first", keys)
        rank = first[cause_bits + id_bits :][:rank_bits]
        prologue = ~first[cause_bits + id_bits + rank_bits : -1]
        failure = self._deadline(m, ~first[-1], prologue, rank)
        takes = failure.is_earlier & self.clock.advance
        self.trap_tile = m.held("trap_tile", first[cause_bits:][:id_bits], takes)
        self.trap_slot = m.held("trap_slot", self.clock.slot, takes)
        return failure, Mux(takes, first[:cause_bits], m.held("cause", first[:cause_bits], takes))
