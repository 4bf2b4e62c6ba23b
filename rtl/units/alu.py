"""A tile's arithmetic: its datapaths side by side, and the wrap that their results share."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from traceback import extract_tb
from typing import Any

from amaranth.hdl import Cat, Const, EnableInserter, Fragment, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...support.errors import Location, NeuraError
from ...target.array import Array
from ...target.circuits import Datapath, Operation, datapaths_of
from ...target.ops import OPS
from . import compare, floats, integer
from .stages import Span, Stages, any_of, schedule

_CIRCUITS: dict[str, Callable[..., Value]] = {
    circuit.__name__: circuit
    for circuit in (
        *(integer.adder, integer.multiplier, integer.divider, integer.logic, integer.shifter),
        *(integer.absolute, integer.selector, integer.resizer, compare.comparator),
        *(floats.to_float, floats.to_integer, floats.float_sign, floats.float_adder),
        *(floats.float_multiplier, floats.float_divider),
        *(floats.float_add_add, floats.float_multiply_add),
    )
}


def _source_count(operations: Sequence[Operation]) -> int:
    return max((OPS[name].sources or 0 for name, _ in operations), default=0)


def _ports(word_bits: int, sources: int) -> dict[str, Any]:
    return {
        "enable": In(1, init=1),
        "clear": In(1),
        "msb": In(range(word_bits)),
        "sources": In(word_bits).array(sources),
        "trap": Out(1),
        "done": Out(1),
        "result": Out(word_bits),
    }


class Unit(wiring.Component):
    """One datapath. Bit k of `starts` starts its operation k. The other ports are as on `Alu`, but
    `result` has yet to be wrapped to `result_msb`, and both mean something only while `done`."""

    def __init__(self, datapath: Datapath, word_bits: int) -> None:
        self.datapath, self.word_bits = datapath, word_bits
        own = {"starts": In(len(datapath.operations)), "result_msb": Out(range(word_bits))}
        super().__init__(_ports(word_bits, _source_count(datapath.operations)) | own)

    def elaborate(self, platform: object) -> Module:
        m, latency = Module(), self.datapath.latency
        busy = [self.starts.any(), *(Signal(name=f"busy_{k}") for k in range(1, latency))]
        for stage in range(1, latency):
            m.d.sync += busy[stage].eq(Mux(self.enable, busy[stage - 1], busy[stage]) & ~self.clear)
        spans = None
        if latency > 1:
            spans = schedule(self._build(trial := Module(), busy, None).steps, latency)
            Fragment.get(trial, platform)  # or Amaranth warns that it is unused
        m.submodules.stages = EnableInserter(self.enable)(inner := Module())
        self._build(inner, busy, spans)
        m.d.comb += self.done.eq(busy[-1])
        return m

    def _build(self, m: Module, busy: Sequence[Value], spans: Sequence[Span] | None) -> Stages:
        decoded = dict(zip(self.datapath.operations, self.starts, strict=True))
        stages = Stages(m, self.datapath, self.word_bits, decoded, busy, spans)
        stages.common.msb = self.msb
        stages.common.result = self._circuit(stages)[: self.word_bits]
        stages.stage = self.datapath.latency - 1
        m.d.comb += self.result.eq(stages.common.result), self.result_msb.eq(stages.common.msb)
        m.d.comb += self.trap.eq(busy[0] & stages.trap)
        return stages

    def _circuit(self, stages: Stages) -> Value:
        definition = OPS[self.datapath.operations[0][0]]
        if definition.circuit is None:
            return _CIRCUITS[self.datapath.circuit](stages, *self.sources)
        sources = [
            source[:32] if definition.domain == "float" else integer.as_signed(source, self.msb)
            for source in self.sources
        ]
        try:
            return Value.cast(definition.circuit(stages, *sources)) | Const(0, self.word_bits)
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            message = f"cannot build the circuit of the op {definition.opcode()}: {cause}"
            own = extract_tb(error.__traceback__)[1:2]  # the plugin's frame, if the call got there
            place = Location(own[0].filename, own[0].lineno or 1) if own else None
            raise NeuraError(message, place) from None


class Alu(wiring.Component):
    """The circuits for the operations in `opcodes`, with the array's latencies unless it is
    `combinational`. `target/circuits.py` says how values lie in words.

    An op starts in a cycle in which `start` is set. `trap` tells in that cycle that it has no
    result. After its latency less one, `done` is set for a cycle, outside which `result` is 0.
    The schedule sees to it that no two ops finish together. While `enable` is low, no register
    moves; `clear` drops the ops in flight.
    """

    def __init__(
        self, array: Array, opcodes: Mapping[Operation, int], combinational: bool = False
    ) -> None:
        self.opcodes, self.word_bits = opcodes, array.word_bits
        self.datapaths = datapaths_of(array, opcodes, combinational)
        # Wide enough for any op of the table, so that no other opcode is taken for one of these.
        own = {"start": In(1), "opcode": In(max([255, *opcodes.values()]).bit_length())}
        super().__init__(_ports(array.word_bits, max(3, _source_count([*opcodes]))) | own)

    def elaborate(self, platform: object) -> Module:
        m, units = Module(), [Unit(datapath, self.word_bits) for datapath in self.datapaths]
        for number, unit in enumerate(units):
            m.submodules[f"{unit.datapath.circuit}_{number}"] = unit
            lines = [self.opcode == self.opcodes[each] for each in unit.datapath.operations]
            m.d.comb += unit.starts.eq(Mux(self.start, Cat(lines), 0))
            m.d.comb += unit.enable.eq(self.enable), unit.clear.eq(self.clear)
            m.d.comb += unit.msb.eq(self.msb)
            m.d.comb += [own.eq(self.sources[k]) for k, own in enumerate(unit.sources)]
        result, msb = Signal.like(self.result), Signal.like(self.msb)
        m.d.comb += [
            result.eq(any_of([Mux(unit.done, unit.result, 0) for unit in units])),
            msb.eq(any_of([Mux(unit.done, unit.result_msb, 0) for unit in units])),
            self.result.eq(integer.wrap(result, msb)),
            self.done.eq(any_of([unit.done for unit in units])),
            self.trap.eq(any_of([unit.trap for unit in units])),
        ]
        return m
