"""What one stage of a tile does with its sources: the circuit of execution/behaviours.py."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, reduce
from typing import NamedTuple

from amaranth.hdl import Cat, Const, Mux, Value
from amaranth.lib.memory import Memory

from ...target.circuits import circuit_of
from ...target.instructions.model import LOOPS, RETURNS
from ...target.instructions.word import ADDRESS_BITS, USUAL_MSB, Stage, TileWord
from ..bus import Cause
from ..units.alu import Alu
from ..units.integer import as_unsigned
from ..units.stages import any_of
from .loops import Event
from .signals import FALSE, Fields, Logic, Token, assign, either, merged

LOADS = ("load", "load_indexed")
STORES = ("store", "store_indexed")
_TRUE = Const(1)


class Context(NamedTuple):
    """What a tile's stages share."""

    word: TileWord
    fields: Fields
    is_live: Value
    """Whether the op has reached its round 0."""
    is_first: Value
    """Whether this is that round."""
    advance: Value
    clear: Value


class Access(NamedTuple):
    """A request to the scratchpad. Stores and memsets write `data` over and over."""

    read: Value
    write: Value
    address: Value
    size: Value
    data: Value


class Operations:
    """Builds just the circuits for the stage's own operations, as submodules of `m`."""

    def __init__(self, m: Logic, stage: Stage, sources: Sequence[Token], tile: Context) -> None:
        self._m, self._stage, self._tile = m, stage, tile
        self._bits = tile.word.array.word_bits
        self.sources = [*sources, *[FALSE] * 4]
        self._decoder = decoder = m.part("decoder")
        self._lines: dict[tuple[str, ...], Value] = {}
        used = Cat(self._field(f"source{k}").any() for k in range(len(sources)))
        self.used = decoder.wire("used", used)
        trues = Cat(source.true for source in sources)
        self.fires = decoder.wire("fires", tile.is_live & (trues == self.used))
        """Whether the op is in a round of its own, and all its sources are true."""
        self.msb = decoder.wire("top_bit", self._field("msb") ^ USUAL_MSB, len(self._field("msb")))
        self.traps: list[tuple[Value, Cause]] = []

    def _field(self, name: str) -> Value:
        return self._tile.fields[self._stage.prefix + name]

    def _code(self, name: str, kind: str = "") -> int:
        return self._tile.fields.code(f"{self._stage.prefix}opcode", (name, kind))

    def has(self, *names: str) -> bool:
        return not self._stage.names.isdisjoint(names)

    def runs(self, *names: str) -> Value:
        """Whether the op of this slot is one of these."""
        if names not in self._lines:
            lines = [self._field("opcode") == self._code(n) for n in names if self.has(n)]
            self._lines[names] = self._decoder.wire(f"is_{names[0]}", any_of(lines))
        return self._lines[names]

    def arithmetic(self, combinational: bool) -> Token:
        """The result that the units finish in this cycle."""
        opcodes = {op: self._code(*op) for op in self._stage.operations if circuit_of(*op)}
        if not opcodes:
            return FALSE
        self._m.submodules.alu = alu = Alu(self._tile.word.array, opcodes, combinational)
        self._m.d.comb += [
            alu.enable.eq(self._tile.advance),
            alu.clear.eq(self._tile.clear),
            alu.start.eq(self.fires),
            alu.opcode.eq(self._field("opcode")),
            alu.msb.eq(self.msb),
            *(
                own.eq(source.payload)
                for own, source in zip(alu.sources, self.sources, strict=False)
            ),
        ]
        self.traps.append((alu.trap, Cause.DIVISION))
        return Token(alu.result, alu.done)

    def immediate(self) -> Iterator[tuple[str, Token]]:
        """Each op that needs no unit, memory or state, with its result if it runs in this slot."""
        m, (a, b, c, *_), is_first = self._m.part("predicates"), self.sources, self._tile.is_first

        def first_true() -> Token:
            own = self.sources[: self._stage.sources or 1]
            return reduce(lambda later, source: either(source.true, source, later), own[::-1])

        def phi_start() -> Token:
            ports = self._stage.inputs
            constants = [*self._tile.word.literals, *self._tile.word.arguments]
            flags = Const(sum(2 << ports.index(name) for name in constants), len(ports) + 1)
            is_constant = flags.bit_select(self._field("source0"), 1) if self._stage.sources else 0
            return either(~is_first & (is_constant | ~a.true), b, a)

        builders: dict[str, Callable[[], Token]] = {
            "constant": lambda: a,
            "part": lambda: a,
            "grant_once": lambda: a.only_if(is_first),
            "grant_predicate": lambda: a.only_if(b.holds),
            "true_steer": lambda: a.only_if(b.holds),
            "false_steer": lambda: a.only_if(b.true & ~b.holds),
            "phi": first_true,
            "phi_start": phi_start,
            "carry": lambda: either(b.holds, c, a),
            "merge": lambda: either(a.holds, b, c).only_if(a.true),
            "extract_predicate": lambda: Token(a.true, _TRUE),
            "gep": lambda: Token(self._address, self.fires),
            "alloca": lambda: Token(self._field("address"), self.fires),
        }
        for name in filter(self.has, builders):
            result = builders[name]().only_if(self._tile.is_live & self.runs(name))
            yield name, m.token(f"{name}_result", result, self._bits)
        self.traps.append((self.runs("assert") & self.fires & ~a.holds, Cause.ASSERTION))

    def stateful(self, slot: Value, event: Value) -> Iterator[tuple[str, int, Token]]:
        """The ops that keep a value from round to round, each with a result and its number.

        A tile has one such value for each slot. `event` is what the op's loop does in its round.
        """
        if not self.has("grant_always", "invariant", *LOOPS):
            return
        m, bits, is_first = self._m.part("counters"), self._bits, self._tile.is_first
        depth, (a, b, c, d, *_) = self._tile.word.array.ctrl_mem_items, self.sources
        m.submodules.state = state = Memory(shape=bits + 1, depth=depth, init=[])
        read, write = state.read_port(domain="comb"), state.write_port()
        kept = Token(read.data[:bits], read.data[bits])
        is_control = self.runs("loop_control")
        start, step = (Mux(is_control, x.payload, y.payload) for x, y in ((b, a), (d, c)))
        stepped = kept.payload + Mux(event == Event.STEPS, step, 0)
        index = Token(Mux(event == Event.STARTS, start, stepped), event != Event.OUTSIDE)
        values = {
            "grant_always": Token(Mux(a.true, a.payload, Mux(is_first, 0, kept.payload)), _TRUE),
            "invariant": either(~is_first & b.holds, kept, a),
            **dict.fromkeys(LOOPS, m.token("index", index, bits)),
        }
        running = {n: self._tile.is_live & self.runs(n) for n in filter(self.has, values)}
        results = {n: m.token(n, values[n].only_if(runs), bits) for n, runs in running.items()}
        m.d.comb += read.addr.eq(slot), write.addr.eq(slot)
        m.d.comb += write.en.eq(self._tile.advance & any_of([*running.values()]))
        m.d.comb += assign(Token(write.data[:bits], write.data[bits]), merged([*results.values()]))
        yield from ((name, 0, result) for name, result in results.items())
        if "loop_control" in running:
            yield "loop_control", 1, Token(index.true, running["loop_control"])

    @cached_property
    def _address(self) -> Value:
        m, is_store = self._m.part("address"), self.runs(*STORES)
        count = self._tile.word.indices_of(self._stage)
        base, *indices = (
            Mux(is_store, self.sources[k + 1].payload, self.sources[k].payload)
            for k in range(count + 1)
        )
        terms = (
            (index * self._field(f"stride{k}"))[: self._bits] for k, index in enumerate(indices)
        )
        return m.wire("address", sum(terms, base + self._field("offset")), self._bits)

    def access(self) -> Access | None:
        """All zeros unless this slot has a true access."""
        if not self.has(*LOADS, *STORES, "memset"):
            return None
        (a, b, c, *_), fills, address = self.sources, self.runs("memset"), self._address
        m, bits = self._m.part("access"), self._bits
        read = m.wire("read", self.fires & self.runs(*LOADS))
        write = m.wire("write", self.fires & self.runs(*STORES, "memset"))
        stored = as_unsigned(m.wire("stored", a.payload, bits), self.msb)
        data = Mux(fills, m.wire("byte", b.payload, 8).replicate(bits // 8), stored)
        size = Mux(fills, c.payload, self.msb[3:] + 1)
        return Access(
            read,
            write,
            m.wire("at", Mux(read | write, address, 0), ADDRESS_BITS),
            m.wire("size", Mux(read | write, size, 0), bits),
            m.wire("data", Mux(write, data, 0), bits),
        )

    def returned(self, count: int) -> tuple[Value, Value, Value]:
        """Whether a return fires; then which of the launch's results it gives, and their words."""
        m, first = self._m.part("returns"), self._field("number")[: (count - 1).bit_length()]
        gives = m.wire("gives", self.fires & self.runs("return_value"))
        words = Cat(source.payload for source in self.sources[: min(count, self._stage.sources)])
        shift = Cat(Const(0, self._bits.bit_length() - 1), first)
        return (
            m.wire("returns", self.fires & self.runs(*RETURNS)),
            m.wire("given", Mux(gives, self.used, 0) << first, count),
            m.wire("words", Mux(gives, words, 0) << shift, count * self._bits),
        )
