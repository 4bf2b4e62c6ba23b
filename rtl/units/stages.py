"""Divides a circuit among the cycles of its latency, so that each circuit is written only once.

A circuit is a function that marks its steps and keeps its values in `Wires`:

    w = stages.wires(a=a, b=b)
    stages.step(4)
    w.difference = w.a - w.b
    stages.step(4)
    return abs(w.difference)

A first run of it collects the steps' delays, from which the slowest stage is made as fast as it can
be. In the second run, a wire that is read in a later stage gets its registers.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple, TypeAlias

from amaranth.hdl import Const, Module, Mux, Signal, Value

from ...target.circuits import Datapath, Operation

State: TypeAlias = Mapping[str, Value]


class Step(NamedTuple):
    delay: int
    """Roughly, with a 32-bit addition as 4."""
    trips: int = 1
    """More than one for a loop that reuses its hardware."""


class Span(NamedTuple):
    """The stages in which a step starts and ends."""

    first: int
    last: int


def _pack(steps: Sequence[Step], bound: int) -> list[Span]:
    """Fills one stage after another up to a delay of `bound`. A loop has stages of its own."""
    spans, stage, load = [], -1, bound
    for delay, trips in steps:
        if trips > 1:
            cycles = -(-trips // (bound // delay))
            spans.append(Span(stage + 1, stage + cycles))
            stage, load = stage + cycles, bound
            continue
        stage, load = (stage, load + delay) if load + delay <= bound else (stage + 1, delay)
        spans.append(Span(stage, stage))
    return spans


def schedule(steps: Sequence[Step], latency: int) -> list[Span]:
    """The stages of each step. A loop gets all that are to spare, which makes it smaller."""
    if not steps:
        return []
    loop = next((k for k, step in enumerate(steps) if step.trips > 1), None)
    if loop is not None and latency < 2 + (loop > 0) + (loop < len(steps) - 1):
        spans = [Span(0, 0)] * len(steps)  # too few cycles to set any aside for the other steps
    else:
        packings = (_pack(steps, bound) for bound in count(max(step.delay for step in steps)))
        spans = next(spans for spans in packings if spans[-1].last < latency)
    if loop is None:
        return spans
    spare = latency - 1 - spans[-1].last
    return [
        Span(first + spare * (k > loop), last + spare * (k >= loop))
        for k, (first, last) in enumerate(spans)
    ]


class Wires:
    """Named values. One that is set in one stage can be read in that stage or any later one."""

    def __init__(self, stages: Stages) -> None:
        vars(self).update(_stages=stages, _copies={})

    def __setattr__(self, name: str, value: Any) -> None:
        self._copies[name] = {self._stages.stage: self._stages.wire(name, value)}

    def __getattr__(self, name: str) -> Any:
        if name not in self._copies:
            raise AttributeError(f"no wire is named '{name}'")
        return self._stages.carry(self._copies[name])


class Stages:
    """What a circuit is built with. With no `spans`, it only collects the circuit's steps."""

    def __init__(
        self,
        m: Module,
        datapath: Datapath,
        word_bits: int,
        decoded: Mapping[Operation, Value],
        busy: Sequence[Value],
        spans: Sequence[Span] | None,
    ) -> None:
        self.word_bits, self.latency = word_bits, datapath.latency
        self.stage = 0
        self.steps: list[Step] = []
        self.common = Wires(self)
        """Has `msb`, the top bit of the op's type, to which the result is wrapped."""
        self.trap: Value = Const(0)
        """Set it in the first stage to the condition on which the op has no result."""
        self._m, self._pipelined = m, datapath.pipelined
        self._decoded, self._busy, self._spans = decoded, busy, spans

    def wires(self, **values: Any) -> Wires:
        wires = Wires(self)
        for name, value in values.items():
            setattr(wires, name, value)
        return wires

    def step(self, delay: int) -> None:
        """Starts a piece of work, maybe in a new stage. Of earlier values, only wires last."""
        self.stage = self._span(Step(max(1, delay))).first

    def runs(self, *keys: str) -> Value:
        """Whether the op in this stage has one of these names or kinds."""
        return self.runs_where(lambda name, kind: name in keys or kind in keys)

    def runs_where(self, test: Callable[[str, str], bool]) -> Value:
        """Whether the name and kind of the op in this stage pass a test."""
        passing = [line for operation, line in self._decoded.items() if test(*operation)]
        if len(passing) in (0, len(self._decoded)):  # so that unused logic is optimized away
            return Const(bool(passing), 1)
        return self.carry({0: self.wire("runs", any_of(passing))})

    def repeat(self, w: Wires, trips: int, delay: int, trip: Callable[..., State]) -> None:
        """A loop over the wires of `w`, which `trip` takes by name, and gives anew if they change.

        A pipeline has hardware for every trip. Else the same few trips serve in each cycle.
        """
        names = list(w._copies)
        if self._pipelined or self.latency == 1 or trips == 1:
            for _ in range(trips):
                self.step(delay)
                for name, value in self._trip(trip, {n: getattr(w, n) for n in names}).items():
                    setattr(w, name, value)
            return
        self.stage, last = self._span(Step(delay, trips))
        each = -(-trips // (last - self.stage + 1))
        cycles = -(-trips // each)
        kept = {n: Signal(getattr(w, n).shape(), name=f"{n}_kept", reset_less=True) for n in names}
        starts = self._busy[self.stage]
        states = [{name: Mux(starts, getattr(w, name), kept[name]) for name in names}]
        for _ in range(each):
            states.append(self._trip(trip, states[-1]))
        self._m.d.sync += [kept[name].eq(states[-1][name]) for name in names]
        self.stage += cycles - 1
        for name, value in states[trips - each * (cycles - 1)].items():
            setattr(w, name, value)
        self.stage = last

    def wire(self, name: str, value: Any) -> Signal:
        signal = Signal(Value.cast(value).shape(), name=name)
        self._m.d.comb += signal.eq(value)
        return signal

    def carry(self, copies: dict[int, Signal]) -> Signal:
        """A value in this stage, from its `copies` by stage, to which this adds registers."""
        origin = min(copies)
        # With no pipeline there is one op at a time, so one register can hold the value throughout.
        wanted = self.stage if self._pipelined else min(self.stage, origin + 1)
        for stage in range(max(copies), wanted):
            name = f"{copies[origin].name}_{stage + 1}"
            register = copies[stage + 1] = Signal(copies[stage].shape(), name=name, reset_less=True)
            loads = Const(1) if self._pipelined else self._busy[stage]
            self._m.d.sync += register.eq(Mux(loads, copies[stage], register))
        return copies[wanted]

    def _span(self, step: Step) -> Span:
        self.steps.append(step)
        return Span(0, 0) if self._spans is None else self._spans[len(self.steps) - 1]

    def _trip(self, trip: Callable[..., State], state: State) -> dict[str, Value]:
        changed = {
            name: self.wire(name, value[: len(state[name])])
            for name, value in trip(**state).items()
        }
        return {**state, **changed}


def any_of(values: Sequence[Value]) -> Value:
    """The bitwise OR, as a balanced tree."""
    if len(values) < 2:
        return values[0] if values else Const(0)
    return any_of(values[: len(values) // 2]) | any_of(values[len(values) // 2 :])
