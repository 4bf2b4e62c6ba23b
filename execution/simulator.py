"""Runs instruction files cycle by cycle, under the host program that launches them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeAlias

from xdsl.dialects.builtin import ModuleOp

from ..dialects.functions import select_function
from ..dialects.location import location_of
from ..dialects.neura import LaunchOp
from ..support.errors import Location, NeuraError
from ..support.limits import DEFAULT_MAX_CYCLES
from ..target.arithmetic import Trap, fit
from ..target.array import Array, uniform_array
from ..target.instructions.bitstream import bitstream_bits
from ..target.instructions.model import MOVES, Constant, Instruction
from ..target.instructions.wiring import Wiring
from ..target.timing import Residency, Timing
from ..target.types import Payload, ValueType
from .behaviours import Launch
from .circuit import Circuit
from .data import Input, Outcome
from .interpreter import Interpreter, run_function
from .memory import Memory
from .profile import KernelProfile, Profile
from .scratchpad import Allocator, Banks, is_flat

if TYPE_CHECKING:
    from .timeline import Timeline
    from .trace import Trace

Sources: TypeAlias = Mapping[LaunchOp, Mapping[int, Location]]
"""For each launch, the place in the source of each instruction, by its id."""


def timing_of(wiring: Wiring) -> Timing:
    config = wiring.config
    length = config.last_step - config.first_step + 1
    bits = bitstream_bits(config, wiring.array)
    return Timing(config.ii, length, bits, len(config.arguments), config.result_count)


class Simulation(Interpreter):
    """The host, whose clock counts cycles, together with the arrays that it launches kernels on."""

    def __init__(
        self,
        host: ModuleOp,
        kernels: Mapping[str, Wiring],
        max_cycles: int = DEFAULT_MAX_CYCLES,
        trace: Trace | None = None,
        sources: Sources | None = None,
        array: Array | None = None,
    ) -> None:
        """`array` is the whole grid, where the kernels' own arrays are only parts of it."""
        super().__init__(host, max_cycles)
        self.array = array or next((each.array for each in kernels.values()), uniform_array())
        self.timing_rule = self.array.timing_rule
        self.memory = Memory(Allocator(self.array) if is_flat(self.array) else None)
        self.trace, self.sources = trace, sources or {}
        self.stalls = 0
        """The cycles that CGRAs have waited for their banks, or for data from another CGRA."""
        self.cgra = 0
        """The CGRA that takes the next launch. Each has a configuration of its own loaded."""
        self.timeline: Timeline | None = None
        self.firings = 0
        """The instructions that have fired, moves included."""
        self.host, self.wirings = host, kernels
        self.timings = {name: timing_of(wiring) for name, wiring in kernels.items()}
        self._kernels: dict[str, _Kernel] = {}
        slots = self.array.ctrl_mem_items if self.array.host.bus_bits else 0
        self._resident = defaultdict[int, Residency](lambda: Residency(slots))
        self._tallies: dict[LaunchOp, KernelProfile] = {}
        self._loading = self._passing = self._skipped = 0

    def run(self, args: Input | Sequence[Any], function: str | None = None) -> Outcome:
        """Calls a function of the host program on `args`, which are as in an input file."""
        outcome = run_function(self, select_function(self.host, function), args)
        return replace(outcome, cycles=self.clock, profile=self.profile())

    def profile(self) -> Profile:
        """Of the run so far. The host's ops have taken what nothing else has added to the clock."""
        kernels = tuple({id(tally): tally for tally in self._tallies.values()}.values())
        array = sum(kernel.cycles for kernel in kernels)
        launches = array + sum(kernel.stalls for kernel in kernels) + self._passing
        host = self.clock - self._skipped - launches - self._loading
        return Profile(array, self.stalls, host, self._passing, self._loading, kernels)

    def skip_to(self, cycle: int, lane: int) -> None:
        """Sets the clock, forward or back, with no work done, to go on in a timeline's lane."""
        if self.timeline:
            self.timeline.advance(self.clock, "host")
            self.timeline.move(lane, cycle)
        self._skipped += cycle - self.clock
        self.clock = cycle

    def tally(self, op: LaunchOp) -> KernelProfile:
        """Launches of one configuration for one place in the source are counted together."""
        if op not in self._tallies:
            key = op.kernel, location_of(op) if op in self.sources else None
            same = (each for each in self._tallies.values() if (each.name, each.source) == key)
            self._tallies[op] = next(same, KernelProfile(*key))
        return self._tallies[op]

    @property
    def launched(self) -> set[str]:
        """The kernels that have been launched."""
        return set(self._kernels)

    def fired(self, name: str) -> set[int]:
        """The ids of a kernel's instructions that do work, and have done it on true values."""
        return self._kernels[name].fired if name in self._kernels else set()

    def unload(self, cgras: Sequence[int]) -> None:
        """Makes these CGRAs load their next configuration, whichever it is."""
        for cgra in cgras:
            self._resident.pop(cgra, None)

    def overrun(self) -> Trap:
        return Trap(f"the run is past its limit of {self.limit} cycles")

    def launch(self, op: LaunchOp, arguments: Sequence[Payload]) -> Sequence[Payload]:
        name = op.kernel
        if name not in self.wirings:
            raise Trap(f"there is no instruction file for the kernel '{name}'")
        rule, timing = self.timing_rule, self.timings[name]
        loading = rule.load(timing) if self._resident[self.cgra].load(name, timing.ii) else 0
        start, stalls, before, after = (
            self.clock,
            self.stalls,
            rule.start(timing),
            rule.finish(timing),
        )
        self.clock += loading + before
        results = self.run_kernel(op, arguments)
        if timeline := self.timeline:
            timeline.advance(start, "host")
            timeline.advance(start + loading, "configuration", op)
            timeline.advance(start + loading + before, "launch", op)
            timeline.advance(self.clock - (self.stalls - stalls), "array", op)
            timeline.advance(self.clock, "stalls", op)
            timeline.advance(self.clock + after, "launch", op)
        self.clock += after
        self._loading += loading
        self._passing += before + after
        return results

    def run_kernel(self, op: LaunchOp, arguments: Sequence[Payload]) -> Sequence[Payload]:
        """Runs a kernel whose configuration is loaded."""
        if (name := op.kernel) not in self._kernels:
            self._kernels[name] = _Kernel(name, self.wirings[name], self)
        return self._kernels[name].run(op, arguments)


class _Kernel:
    """One configuration, ready to be launched any number of times."""

    def __init__(self, name: str, wiring: Wiring, machine: Simulation) -> None:
        self._name, self._wiring, self._machine = name, wiring, machine
        self._config = wiring.config
        self._banks = Banks(wiring.array)
        actions = (each.action for each in self._config.instructions)
        banks = self._banks if wiring.array.memory.banks else None
        self._launch = Launch(machine, actions, banks=banks)
        self._circuit = Circuit(wiring, self._launch)
        self.fired = self._circuit.fired
        self._lead = self._config.first_step - self._circuit.origin
        """The cycles of lap 0 that lie before the first instruction, and so are not counted."""
        self._sources: Mapping[int, Location] = {}
        """Of the launch that is running."""

    def run(self, op: LaunchOp, arguments: Sequence[Payload]) -> Sequence[Payload]:
        machine, launch, circuit, ii = self._machine, self._launch, self._circuit, self._config.ii
        start, zero = machine.clock, machine.clock - self._lead
        self._sources, idle = machine.sources.get(op, {}), circuit.idle_firings
        launch.start(arguments)
        laps = circuit.laps([self._constant(*constant) for constant in circuit.constants])
        banks, depth = self._banks, circuit.depth
        banks.stalls = 0
        if machine.trace:
            banks.on_stall = machine.trace.stall
            laps = machine.trace.watch(laps, self._wiring, machine.cgra, zero, circuit.origin)
        settled = depth + launch.rounds.count
        lap, unchanged, previous, failures = 0, 0, None, launch.failures
        allowed = machine.limit - zero - ii
        while lap * ii + banks.stalls <= allowed:
            try:
                results = next(laps)
            except NeuraError:
                raise
            except Exception as error:  # a trap, or arithmetic on what a corrupt file describes
                raise self._fault(error, zero + lap * ii + banks.stalls) from None
            lap += 1
            if failures and (failure := failures.first):
                if lap > failure.round + depth:
                    step = failure.culprit.time_step - circuit.origin + failure.round * ii
                    raise self._error(failure.culprit, zero + step + banks.stalls, failure.trap)
            elif launch.last_round is not None:
                if lap > launch.last_round + depth:
                    timing = machine.timings[self._name]
                    cycles = machine.timing_rule.launch(timing, lap - depth)
                    machine.clock = start + cycles + banks.stalls
                    machine.stalls += banks.stalls
                    machine.firings += lap * len(self._config.instructions)
                    tally, firings = machine.tally(op), lap * circuit.workers
                    tally.launches += 1
                    tally.cycles += cycles
                    tally.stalls += banks.stalls
                    tally.firings += firings
                    tally.useful_firings += firings - (circuit.idle_firings - idle)
                    return launch.results(len(op.results))
            elif lap > settled:
                # Once no result changes for as long as any is under way, none ever will.
                unchanged, previous = unchanged + 1 if results == previous else 0, results
                if unchanged > circuit.longest_delay + 2:
                    raise Trap(
                        f"the kernel '{self._name}' never returns: "
                        f"no value in it changes after cycle {zero + lap * ii + banks.stalls}"
                    )
        raise self._overrun(zero + banks.stalls)

    def _constant(self, operand: Constant, type: ValueType, user: Instruction) -> Payload:
        try:
            return fit(self._launch.constant(operand), type)
        except (Trap, TypeError) as error:
            cause = error if isinstance(error, Trap) else f"an argument is not of type {type}"
            raise self._error(user, self._machine.clock, cause) from None

    def _error(self, instruction: Instruction, cycle: int, cause: object) -> NeuraError:
        own = instruction.location
        source = self._sources.get(instruction.id, own)
        is_elsewhere = own and source and own.file != source.file
        notes = [f"the instruction is at {own}"] if is_elsewhere else []
        return NeuraError(f"{instruction} in cycle {cycle}: {cause}", source, notes)

    def _fault(self, error: Exception, lap_start: int) -> Exception:
        if (instruction := self._circuit.culprit(error)) is None:
            return error
        slot = (instruction.time_step - self._circuit.origin) % self._config.ii
        cause = error if isinstance(error, Trap) else f"its sources do not suit it ({error})"
        return self._error(instruction, lap_start + slot, cause)

    def _overrun(self, zero: int) -> NeuraError:
        """Names the first op that would fire at the limit or after it."""
        limit, ii = max(self._machine.limit, self._machine.clock), self._config.ii

        def next_firing(instruction: Instruction) -> int:
            first = zero + instruction.time_step - self._circuit.origin
            return max(first, limit + (first - limit) % ii)

        ops = (each for each in self._config.instructions if each.action.name not in MOVES)
        late = min(ops, key=next_firing)
        return self._error(late, next_firing(late), self._machine.overrun())
