"""One tile: control memory, register files, crossbar, and the units that it declares."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from amaranth.hdl import Const, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from ...target.array import Array
from ...target.circuits import timing_of
from ...target.fabric import REGISTERS_PER_FILE, Tile
from ...target.instructions.bitstream import format_of
from ...target.instructions.model import RETURNS
from ...target.instructions.word import limit_of, numbered
from ..bus import Cause
from ..units.integer import wrap
from ..units.stages import any_of
from .control_memory import ControlMemory, load_ports
from .loops import EVENT_BITS
from .operations import LOADS, Access, Context, Operations
from .scratchpad import access_ports, has_registered_reads
from .signals import FALSE, Fields, Logic, Token, assign, merged, token_of, token_ports


def clock_ports(array: Array) -> wiring.Signature:
    """From the sequencer to every tile."""
    rows = range(array.ctrl_mem_items)
    return wiring.Signature(
        {
            "clear": Out(1),  # a launch starts, so every value becomes false
            "advance": Out(1),  # the array's cycle ends, which it does not in a stall
            "stop": Out(1),
            "next_row": Out(rows),
            "slot": Out(rows),
            "lap": Out(limit_of(array, "prologue").bit_length() + 1),  # stops at its top bit
        }
    )


class TileCircuit(wiring.Component):
    """`from_EAST` and `to_EAST` are links. An outgoing one is registered, and so takes a cycle.

    The sequencer answers `argument_numbers` with `arguments`, and `prologue` with the `events` of
    the loops in the op's round. Only a tile that can return or reach memory has the ports for it.
    """

    def __init__(self, array: Array, tile: Tile) -> None:
        self.array, self.word = array, format_of(array).words[tile.id]
        word, bits, results = self.word, array.word_bits, limit_of(array, "results")
        widths = {name: field.bits for name, field in word.layout.fields.items()}
        ports = {
            "load": In(load_ports(array, tile.id)),
            "clock": In(clock_ports(array)),
            "argument_numbers": Out(range(limit_of(array, "arguments"))).array(len(word.arguments)),
            "arguments": In(bits).array(len(word.arguments)),
            "prologue": Out(widths["prologue"]),
            "events": In(EVENT_BITS * limit_of(array, "counters")),
            "trap": Out(Cause),
            "rank": Out(widths["number"]),
            **{f"from_{side}": In(token_ports(bits)) for side in word.incoming},
            **{f"to_{side}": Out(token_ports(bits)) for side in word.outgoing},
        }
        self.can_return = any(map(word.runs, RETURNS))
        self.has_memory = word.reaches_memory
        if self.can_return:
            ports |= {"returns": Out(1), "given": Out(results), "results": Out(results * bits)}
        if self.has_memory:
            ports["memory"] = Out(access_ports(array))
        super().__init__(ports)

    def elaborate(self, platform: object) -> Logic:
        return _Builder(self).m


class _Builder:
    def __init__(self, ports: TileCircuit) -> None:
        self.m, self._ports, self._word = Logic(), ports, ports.word
        self._array, self._bits, self._clock = ports.array, ports.array.word_bits, ports.clock
        self._fields = fields = self._fetch()
        lap, prologue = self._clock.lap, fields["prologue"]
        self._context = Context(
            self._word,
            fields,
            self.m.wire("is_live", lap >= prologue),
            self.m.wire("is_first", lap == prologue),
            self._clock.advance,
            self._clock.clear,
        )
        self._due: list[dict[int, list[Token]]] = [defaultdict(list) for _ in self._word.results]
        """For each result, what may give it, by the cycles that this has yet to wait."""
        self._accesses: list[Access] = []
        self._traps = [(fields["external"] & self._context.is_live, Cause.NO_CIRCUIT)]
        self._crossbar, self._registers = self.m.part("crossbar"), self.m.part("registers")
        self._written = {file: self._signals(f"into_{file}") for file in self._word.files}
        inputs = {side: token_of(getattr(ports, f"from_{side}")) for side in self._word.incoming}
        inputs |= {file: self._register_file(k, file) for k, file in enumerate(self._word.files)}
        constants = self._constants()
        operands = [
            self._crossbar.token(
                name, fields.selected(f"source{k}", inputs | constants), self._bits
            )
            for k, name in enumerate(numbered("operand", self._word.main.sources))
        ]
        self._own_op(operands)
        if self._word.members:
            self._fused_op({f"operand{k}": token for k, token in enumerate(operands)} | constants)
        self._route(inputs | self._results())
        self._report()

    def _signals(self, name: str) -> Token:
        return Token(Signal(self._bits, name=name), Signal(name=f"{name}_true"))

    def _fetch(self) -> Fields:
        m, clock = self.m, self._clock
        m.submodules.control_memory = memory = ControlMemory(self._array, self._word.tile.id)
        wiring.connect(m.module, wiring.flipped(self._ports.load), memory.load)
        m.d.comb += memory.row.eq(clock.next_row), memory.stop.eq(clock.stop)
        m.d.comb += memory.fetch.eq(clock.advance | clock.clear)
        return Fields(m, self._word.layout, memory.word)

    def _register_file(self, number: int, file: str) -> Token:
        """One read port and one write port. The predicates lie apart, to be cleared at once."""
        m, fields, written = self._registers, self._fields, self._written[file]
        depth = min(REGISTERS_PER_FILE, self._word.tile.registers - number * REGISTERS_PER_FILE)
        m.submodules[file] = memory = Memory(shape=self._bits, depth=depth, init=[])
        read, write = memory.read_port(domain="comb"), memory.write_port()
        m.d.comb += [
            read.addr.eq(fields[f"{file}_read"]),
            write.addr.eq(fields[f"{file}_write"]),
            write.data.eq(written.payload),
            write.en.eq(self._clock.advance & fields[f"to_{file}"].any()),
        ]
        trues, chosen = Signal(depth, name=f"{file}_trues"), write.en << write.addr
        changed = Mux(written.true, trues | chosen, trues & ~chosen)
        m.d.sync += trues.eq(Mux(self._clock.clear, 0, changed))
        return Token(read.data, trues.bit_select(read.addr, 1))

    def _constants(self) -> dict[str, Token]:
        m, ports, word = self.m, self._ports, self._word
        words = {
            name: m.wire(f"{name}_word", self._fields[name], self._bits) for name in word.literals
        }
        for k, name in enumerate(word.arguments):
            m.d.comb += ports.argument_numbers[k].eq(self._fields[name])
            words[name] = ports.arguments[k]
        return {name: Token(payload, Const(1)) for name, payload in words.items()}

    def _give(self, name: str, token: Token, result: int = 0, spent: int = 0) -> None:
        self._due[result][timing_of(self._array, name)[0] - 1 - spent].append(token)

    def _own_op(self, operands: Sequence[Token]) -> None:
        m, ports, number = self.m, self._ports, self._fields["number"]
        op = Operations(m, self._word.main, operands, self._context)
        self._due[0][0].append(op.arithmetic(combinational=False))
        for name, token in op.immediate():
            self._give(name, token)
        event = m.wire("event", ports.events.word_select(number, EVENT_BITS))
        for name, result, token in op.stateful(self._clock.slot, event):
            self._give(name, token, result)
        if access := op.access():
            self._accesses.append(access)
            self._loads(op, access)
        if ports.can_return:
            outputs = (ports.returns, ports.given, ports.results)
            m.d.comb += [
                a.eq(b) for a, b in zip(outputs, op.returned(len(ports.given)), strict=True)
            ]
        self._traps += op.traps

    def _loads(self, op: Operations, access: Access) -> None:
        m, clock, port = self.m.part("loads"), self._clock, self._ports.memory
        spent = int(has_registered_reads(self._array))
        msb = m.held("loaded_msb", op.msb, clock.advance) if spent else op.msb
        loaded = m.wire("loaded", wrap(port.loaded, msb))
        for name in filter(op.has, LOADS):
            true = access.read & op.runs(name) & ~port.fault
            if spent:
                true = m.held(f"{name}_true", true & ~clock.clear, clock.advance | clock.clear)
            self._give(name, Token(loaded, true), spent=spent)

    def _fused_op(self, values: dict[str, Token]) -> None:
        """The members run in the op's first cycle. Registers after them make up its latency."""
        m, fields = self.m.part("fused"), self._fields
        for stage in self._word.members:
            own = m.part(stage.prefix.rstrip("_"))
            names = numbered(f"{stage.prefix}source", stage.sources)
            sources = [own.token(n, fields.selected(n, values), self._bits) for n in names]
            op = Operations(own, stage, sources, self._context)
            results = [op.arithmetic(combinational=True), *(token for _, token in op.immediate())]
            if access := op.access():
                self._accesses.append(access)
                port = self._ports.memory
                if op.has(*LOADS):
                    results.append(Token(wrap(port.loaded, op.msb), access.read & ~port.fault))
            values[stage.result] = own.token(stage.result, merged(results), self._bits)
            self._traps += op.traps
        for due, name in zip(self._due, self._word.results, strict=True):
            output = m.token(f"fused_{name}", fields.selected(f"{name}_from", values), self._bits)
            for latency in self._word.fused_latencies:
                is_due = fields["latency"] == fields.code("latency", latency)
                due[latency - 1].append(output.only_if(is_due & self._context.is_live))

    def _results(self) -> dict[str, Token]:
        """A result that is early joins a shift register, at the place for its latency."""
        m, clock, results = self.m.part("results"), self._clock, {}
        for name, due in zip(self._word.results, self._due, strict=True):
            waiting: list[Token] = []
            for wait in range(max(due, default=0), 0, -1):
                token = merged([*waiting, *due[wait]])
                waiting = [
                    m.delayed(f"{name}_{wait}", token, self._bits, clock.advance, clock.clear)
                ]
            results[name] = m.token(name, merged([*waiting, *due[0]] or [FALSE]), self._bits)
        return results

    def _route(self, values: Mapping[str, Token]) -> None:
        m, clock = self._crossbar, self._clock
        for file, written in self._written.items():
            m.d.comb += assign(written, self._fields.selected(f"to_{file}", values))
        for side in self._word.outgoing:
            sent = self._fields.selected(f"to_{side}", values)
            sent = m.delayed(f"link_{side}", sent, self._bits, clock.advance, clock.clear)
            m.d.comb += assign(getattr(self._ports, f"to_{side}"), sent)

    def _report(self) -> None:
        m, ports = self.m, self._ports
        if ports.has_memory:
            self._traps.append((ports.memory.fault, Cause.ADDRESS))
            for name, values in zip(Access._fields, zip(*self._accesses, strict=True), strict=True):
                m.d.comb += getattr(ports.memory, name).eq(any_of(values))
        cause: Value | Any = Cause.NONE
        for happens, own in reversed(self._traps):
            cause = Mux(happens, own, cause)
        m.d.comb += ports.trap.eq(cause), ports.rank.eq(self._fields["number"])
        m.d.comb += ports.prologue.eq(self._fields["prologue"])
