"""Records a simulation as a VCD waveform, with one time unit for each cycle.

Each tile has a signal `op`, the id of the instruction that starts on its unit, and one for each
register and incoming link in use. A value shows from the cycle in which it can be read. A false
value is `x`, and a float shows its bits. On an array with banks, `stall` is 1 during a stall.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

from ..support.errors import NeuraError
from ..support.limits import MAX_TRACE_CHANGES
from ..target.instructions.model import MOVES
from ..target.instructions.wiring import Wiring
from ..target.types import I64, Payload, ValueType
from .memory import encode


class _Signal(NamedTuple):
    cgra: int
    x: int
    y: int
    """Both are -1 for a signal of the whole CGRA."""
    name: str


class _Probe(NamedTuple):
    """A signal that one instruction sets in every lap from `first_lap` on."""

    signal: _Signal
    delay: int
    """From the start of the lap in which the instruction fires."""
    first_lap: int
    position: int | None
    """Among the lap's results; None for the signal `op`, which shows `id`."""
    id: int
    type: ValueType
    lasts: bool


class _Launch(NamedTuple):
    """What one launch has done, by cycles that count from its lap 0 and leave out its stalls."""

    zero: int
    changes: dict[int, dict[_Signal, str]]
    stalls: dict[int, int]
    stall_signal: _Signal

    def timed(self) -> Iterator[tuple[int, dict[_Signal, str]]]:
        """The changes by the cycles of the run."""
        start = self.zero
        for cycle in sorted({*self.changes, *self.stalls}):
            yield start + cycle, self.changes[cycle]
            if waited := self.stalls.get(cycle):
                yield start + cycle, {self.stall_signal: "1"}
                start += waited
                yield start + cycle, {self.stall_signal: "0"}


class Trace:
    """Give one to a `Simulation`, and call `to_vcd` when it has run or failed."""

    def __init__(self) -> None:
        self._launches: list[_Launch] = []
        self._widths: dict[_Signal, int] = {}
        self._count = 0

    @property
    def has_launch(self) -> bool:
        return bool(self._widths)

    def watch(
        self, laps: Iterator[Sequence[Payload]], wiring: Wiring, cgra: int, zero: int, origin: int
    ) -> Iterator[tuple[Payload, ...]]:
        """Passes on the laps of a launch whose lap 0, at time step `origin`, is at cycle `zero`."""
        probes = list(_probes(wiring, cgra, origin))
        launch = _Launch(zero, defaultdict(dict), {}, _Signal(cgra, -1, -1, "stall"))
        self._launches.append(launch)
        first = launch.changes[wiring.config.first_step - origin]
        if wiring.array.memory.banks:
            self._widths[launch.stall_signal], first[launch.stall_signal] = 1, "0"
        for probe in probes:
            self._widths[probe.signal] = max(self._widths.get(probe.signal, 1), probe.type.size * 8)
            if probe.lasts:  # a launch starts with every register false
                first[probe.signal] = "x"
        for lap, results in enumerate(laps):
            self._count += len(probes)
            if self._count > MAX_TRACE_CHANGES:
                raise NeuraError(
                    f"the trace is longer than the limit of {MAX_TRACE_CHANGES} values"
                )
            for probe in probes:
                if lap >= probe.first_lap:
                    self._set(probe, lap * wiring.config.ii + probe.delay, results)
            yield tuple(results)

    def stall(self, cycle: int, waited: int) -> None:
        """Notes a stall of the launch that is being watched."""
        self._launches[-1].stalls[cycle] = waited

    def _set(self, probe: _Probe, cycle: int, results: Sequence[Payload]) -> None:
        payload = probe.id if probe.position is None else results[probe.position]
        bits = "x"
        if payload is not None:
            bits = f"{int.from_bytes(encode([payload], probe.type), 'little'):b}"
        changes = self._launches[-1].changes
        changes[cycle][probe.signal] = bits
        if not probe.lasts:
            changes[cycle + 1].setdefault(probe.signal, "x")

    def to_vcd(self) -> str:
        codes = {signal: f"s{k}" for k, signal in enumerate(sorted(self._widths))}
        lines = ["$timescale 1 ns $end"]
        for cgra, signals in groupby(codes, lambda signal: signal.cgra):
            lines.append(f"$scope module cgra_{cgra} $end")
            for (x, y), own in groupby(signals, lambda signal: (signal.x, signal.y)):
                wires = [f"$var wire {self._widths[s]} {codes[s]} {s.name} $end" for s in own]
                scope = [f"$scope module tile_{x}_{y} $end", *wires, "$upscope $end"]
                lines += scope if x >= 0 else wires
            lines.append("$upscope $end")
        lines += ["$enddefinitions $end", "#0", "$dumpvars"]
        lines += [*(f"bx {code}" for code in codes.values()), "$end"]
        now = dict.fromkeys(codes, "x")
        changes = defaultdict[int, dict[_Signal, str]](dict)
        for launch in self._launches:
            for cycle, values in launch.timed():
                changes[cycle] |= values
        for cycle, values in sorted(changes.items()):
            if changed := [(s, bits) for s, bits in values.items() if now[s] != bits]:
                lines += [f"#{cycle}", *(f"b{bits} {codes[s]}" for s, bits in changed)]
                now.update(changed)
        return "\n".join(lines) + "\n"


def _probes(wiring: Wiring, cgra: int, origin: int) -> Iterator[_Probe]:
    config = wiring.config
    actions = [instruction.action for instruction in config.instructions]
    counts = (1 if action.name in MOVES else len(action.result_types) for action in actions)
    positions = list(accumulate(counts, initial=0))
    for instruction in config.instructions:
        if instruction.action.name not in MOVES:
            lap, slot = divmod(instruction.time_step - origin, config.ii)
            signal = _Signal(cgra, instruction.x, instruction.y, "op")
            yield _Probe(signal, slot, lap, None, instruction.id, I64, False)
    for write in wiring.writes:
        lap = (config.instructions[write.writer].time_step - origin) // config.ii
        y, x = divmod(write.cell.tile, config.columns)
        is_register = write.cell.slot is None
        name = write.cell.port.replace("$", "r") if is_register else f"from_{write.cell.port}"
        yield _Probe(
            _Signal(cgra, x, y, name),
            write.step + 1 - origin - lap * config.ii,
            lap,
            positions[write.writer] + write.result,
            0,
            wiring.type_of(write) or I64,
            is_register,
        )
