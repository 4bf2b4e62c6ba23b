"""Takes the launches of one configuration from start to end, on whichever engine suits them."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Protocol

from ..dialects.neura import LaunchOp
from ..support.errors import Location, NeuraError
from ..target.arithmetic import Trap, fit, identity_of
from ..target.instructions.model import MOVES, Immediate, Instruction, Parameter
from ..target.instructions.wiring import Wiring
from ..target.types import Payload
from .behaviours import Launch
from .circuit import Circuit, Firing, Need
from .engines import laps_to_repay, suits_native
from .launcher import Launcher
from .ledger import Ledger
from .python_engine import PythonEngine
from .scratchpad import Banks

_FIRST_LOOK = 1024
"""The lap from which a launch with no end in sight is suspected of having none."""
_LAPS_PER_LAUNCH = 2
"""What starting a launch costs the Python engine more than the native one."""


def error_in_cycle(
    sources: Mapping[int, Location], instruction: Instruction, cycle: int, cause: object
) -> NeuraError:
    """At the instruction's place in the source, if `sources` has it."""
    own = instruction.location
    source = sources.get(instruction.id, own)
    is_elsewhere = own and source and own.file != source.file
    notes = [f"the instruction is at {own}"] if is_elsewhere else []
    return NeuraError(f"{instruction} in cycle {cycle}: {cause}", source, notes)


class Engine(Protocol):
    """Runs the statements of a circuit."""

    lap: int
    """The laps that the launch has finished."""

    def start(self, arguments: Sequence[Payload]) -> None:
        """Begins a launch, on the payloads of the constants that are no literals."""

    def advance(self, stop: int, last_start: int) -> None:
        """Runs at least one lap. It goes no further than `stop` laps, than a lap that starts after
        cycle `last_start` of the launch, or than one in which the launch's end comes in sight."""

    def results(self) -> list[Payload]:
        """Those of the firings in the last lap."""

    def true_counts(self) -> list[int]:
        """For each of the circuit's counters, over all launches."""

    def culprit(self, error: BaseException) -> Firing | None:
        """The firing that raised an error out of `advance`."""


class Kernel:
    """One configuration, ready to be launched any number of times."""

    def __init__(self, op: LaunchOp, wiring: Wiring, machine: Launcher) -> None:
        self._name, self._wiring, self._machine = op.kernel, wiring, machine
        self._config, self._op = wiring.config, op
        self._banks = Banks(wiring.array)
        self._launch = Launch(
            machine,
            (each.action for each in self._config.instructions),
            banks=self._banks if wiring.array.memory.banks else None,
            word_bits=wiring.array.word_bits,
        )
        self._circuit = circuit = Circuit(wiring, self._launch)
        self._lead = self._config.first_step - circuit.origin
        """The cycles of lap 0 that lie before the first instruction, and so are not counted."""
        self._literals = {
            name: self._constant(need)
            for name, need in circuit.constants.items()
            if isinstance(need.operand, Immediate)
        }
        self._arguments = [name for name in circuit.constants if name not in self._literals]
        self._fetchers = [self._fetcher(circuit.constants[name]) for name in self._arguments]
        self._timing = machine.timings[self._name]
        self._python = PythonEngine(circuit, self._literals, self._arguments, bool(machine.trace))
        self._engine: Engine = self._python
        self._may_switch = machine.engine != "python" and suits_native(self._config)
        self._python_laps = 0
        """The work of earlier launches, which has not repaid compiling so far."""
        self._ledgers: dict[int, Ledger] = {}
        self._ledger = self._ledger_of(op)
        self._reading = self._counts()
        """The counts that the ledgers have been given."""

    @property
    def is_native(self) -> bool:
        return self._engine is not self._python

    def run(self, op: LaunchOp, arguments: Sequence[Payload]) -> Sequence[Payload]:
        machine, launch, banks = self._machine, self._launch, self._banks
        if op is not self._op:
            self._op, ledger = op, self._ledger_of(op)
            if ledger is not self._ledger:
                self._take_reading()
                self._ledger = ledger
        launch.start(arguments)
        try:
            self._given = [fetch(arguments) for fetch in self._fetchers]
        except (IndexError, TypeError):  # the longer way says what is wrong
            self._given = [self._constant(self._circuit.constants[k]) for k in self._arguments]
        self._engine.start(self._given)
        banks.stalls, start = 0, machine.clock
        if trace := machine.trace:
            banks.on_stall, where = trace.stall, (start - self._lead, self._circuit.origin)
            self._python.watch(lambda laps: trace.watch(laps, self._wiring, machine.cgra, *where))
        laps = self._run_to_end(start - self._lead)
        cycles = machine.timing_rule.launch(self._timing, laps - self._circuit.depth)
        machine.clock = start + cycles + banks.stalls
        machine.stalls += banks.stalls
        machine.firings += laps * len(self._config.instructions)
        if self._engine is self._python:
            self._python_laps += laps + _LAPS_PER_LAUNCH
        else:
            machine.leave_native(machine.clock - start)
        self._ledger.laps += laps
        tally = self._ledger.tally
        tally.launches += 1
        tally.cycles += cycles
        tally.stalls += banks.stalls
        return launch.results(len(op.results))

    def _run_to_end(self, zero: int) -> int:
        """Gives the laps that the launch takes. Its lap 0 starts in the cycle `zero`."""
        machine, launch, circuit, banks = self._machine, self._launch, self._circuit, self._banks
        ii, depth, failures = circuit.ii, circuit.depth, launch.failures
        watch = None
        while True:
            lap, failure = self._engine.lap, failures and failures.first
            last_round = failure.round if failure else launch.last_round
            if last_round is None:
                watch = watch or _Watch(self._first_look(zero))
                if lap == watch.next_lap and watch.sees_no_change(self._engine, circuit):
                    raise Trap(
                        f"the kernel '{self._name}' never returns: "
                        f"no value in it changes after cycle {zero + lap * ii + banks.stalls}"
                    )
                stop = watch.next_lap
            elif lap >= (stop := last_round + depth + 1):
                if not failure:
                    return lap
                step = failure.culprit.time_step - circuit.origin + failure.round * ii
                raise self._error(failure.culprit, zero + step + banks.stalls, failure.trap)
            if self._may_switch:
                stop = self._switch_by(stop, last_round is not None)
            if self._engine is not self._python:
                machine.enter_native()
            if lap * ii + banks.stalls > (last_start := machine.limit - zero - ii):
                raise self._overrun(zero + banks.stalls)
            try:
                self._engine.advance(stop, last_start)
            except NeuraError:
                raise
            except Exception as error:  # a trap, or arithmetic on what a corrupt file describes
                raise self._fault(error, zero) from None

    def _first_look(self, zero: int) -> int:
        """Not while counters run. Before a low limit, so that the error tells the cause."""
        settled = self._circuit.depth + self._launch.rounds.count
        return max(
            settled + 1, min(_FIRST_LOOK, (self._machine.limit - zero) // self._circuit.ii // 2)
        )

    def _switch_by(self, stop: int, is_certain: bool) -> int:
        """Changes to native code once the Python engine has cost, or is certain to cost, what
        compiling does (the ski-rental rule). Gives the lap at which to think again."""
        lap, is_forced = self._python.lap, self._machine.engine == "native"
        due = 0 if is_forced else laps_to_repay(self._circuit) - self._python_laps
        if lap < due and not (is_certain and stop > due):
            return min(stop, due)
        from .native.engine import NativeEngine

        native = NativeEngine(self._circuit, self._literals, self._arguments)
        native.start(self._given)
        native.take_over(self._python)
        self._engine, self._may_switch = native, False
        return stop

    def _counts(self) -> list[int]:
        """As a `Ledger` has them."""
        trues = self._engine.true_counts()
        return trues + self._banks.served.tolist() if self._launch.banks else trues

    def _ledger_of(self, op: LaunchOp) -> Ledger:
        if id(tally := self._machine.tally(op)) not in self._ledgers:
            tiles = {(each.x, each.y) for each in self._config.instructions}
            self._ledgers[id(tally)] = Ledger(tally, self._circuit, len(tiles))
        return self._ledgers[id(tally)]

    def _take_reading(self) -> None:
        before, self._reading = self._reading, self._counts()
        self._ledger.add(before, self._reading)

    def count(self) -> None:
        """Brings the profile up to date."""
        self._take_reading()
        for ledger in self._ledgers.values():
            ledger.report()

    @property
    def fired(self) -> set[int]:
        """The ids of the instructions that have done work on true values."""
        counts = self._engine.true_counts()
        return {f.owner.id for f in self._circuit.firings if f.works and counts[f.counters.start]}

    def _fetcher(self, need: Need) -> Callable[[Sequence[Payload]], Payload]:
        """The function from a launch's arguments to a constant. Most are integers or addresses."""
        operand, type, _ = need
        is_integer = type.kind != "float" and type.bits > 1 and not type.lanes
        if not (is_integer and isinstance(operand, Parameter) and operand.dimension is None):
            return lambda _: self._constant(need)
        number, bias, mask = operand.number, 1 << type.bits - 1, (1 << type.bits) - 1
        return lambda arguments: (arguments[number] + bias & mask) - bias

    def _constant(self, need: Need) -> Payload:
        try:
            return fit(self._launch.constant(need.operand), need.type)
        except (Trap, TypeError) as error:
            cause = error if isinstance(error, Trap) else f"an argument is not of type {need.type}"
            raise self._error(need.user, self._machine.clock, cause) from None

    def _error(self, instruction: Instruction, cycle: int, cause: object) -> NeuraError:
        return error_in_cycle(self._machine.sources.get(self._op, {}), instruction, cycle, cause)

    def _fault(self, error: Exception, zero: int) -> Exception:
        if (firing := self._engine.culprit(error)) is None:
            return error
        step = self._engine.lap * self._circuit.ii + self._circuit.slot_of(firing.owner)
        cause = error if isinstance(error, Trap) else f"its sources do not suit it ({error})"
        return self._error(firing.owner, zero + step + self._banks.stalls, cause)

    def _overrun(self, zero: int) -> NeuraError:
        """Names the first op that would fire at the limit or after it."""
        limit, ii = max(self._machine.limit, self._machine.clock), self._config.ii

        def next_firing(instruction: Instruction) -> int:
            first = zero + instruction.time_step - self._circuit.origin
            return max(first, limit + (first - limit) % ii)

        ops = (each for each in self._config.instructions if each.action.name not in MOVES)
        late = min(ops, key=next_firing)
        return self._error(late, next_firing(late), self._machine.overrun())


class _Watch:
    """Finds a launch that will never end. It looks ever more rarely, so that it costs nothing."""

    def __init__(self, first_lap: int) -> None:
        self.next_lap = first_lap
        self._seen: Hashable = None
        self._unchanged = 0

    def sees_no_change(self, engine: Engine, circuit: Circuit) -> bool:
        """Once no result changes for as long as any is under way, none ever will."""
        seen = identity_of(tuple(engine.results()))
        if self._seen in (None, seen):
            self.next_lap, self._seen, self._unchanged = engine.lap + 1, seen, self._unchanged + 1
        else:
            self.next_lap, self._seen, self._unchanged = 2 * engine.lap, None, 0
        return self._unchanged > circuit.longest_route + 2
