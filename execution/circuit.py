"""The plumbing of a wired configuration, as the statements of one lap of II cycles.

Registers, links and results that are under way become variables, and every op is a firing of its
behaviour. Each engine turns the same statements into code. For one add at II 1:

    v0 = add(c0, k0), from lap 1 on     # every read of the cycle
    c0 = v0                             # then its stores and writes
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple, TypeAlias

from ..target.arithmetic import Trap
from ..target.instructions.model import (
    MOVES,
    Action,
    Constant,
    Immediate,
    Instruction,
    Operand,
    Value,
)
from ..target.instructions.wiring import Cell, Wiring, error_in
from ..target.ops import OPS
from ..target.types import ValueType
from .behaviours import Behaviour, Launch, behaviour_of


class Firing(NamedTuple):
    """An op of an instruction, or one member of its fused op."""

    action: Action
    owner: Instruction
    behaviour: Behaviour
    sources: tuple[str, ...]
    needs: tuple[str, ...]
    """If one of these sources is false, so are the results, and the behaviour is not asked."""
    results: tuple[str, ...]
    first_lap: int
    """That of its round 0. Before it, the results are false."""
    works: bool
    """See `does_work`."""
    counters: range
    """The numbers under which its true results are counted. An op with no result has one."""

    @property
    def counts_sources(self) -> bool:
        """Whether it is true whenever its sources are, so that no result has to be looked at."""
        return self.works or not self.results


class Copy(NamedTuple):
    """A move, a write to a link or register, or one lap of a result's delay."""

    target: str
    source: str
    first_lap: int = 0


class Settle(NamedTuple):
    """The end of a cycle with accesses, when the banks may stall the array."""

    slot: int


Statement: TypeAlias = Firing | Copy | Settle


class Need(NamedTuple):
    """A constant that a launch has to supply, and the first instruction that reads it."""

    operand: Constant
    type: ValueType
    user: Instruction


class Result(NamedTuple):
    """One result of one firing, wherever it has travelled."""

    counter: int
    type: ValueType


class _Cycle(NamedTuple):
    """The statements of one slot, in the order in which they run."""

    reads: list[Statement]
    stores: list[Statement]
    writes: list[Statement]
    delays: list[Statement]


def does_work(action: Action) -> bool:
    """Whether an op stores, or computes or loads from a value that may be false."""
    if action.name in MOVES or action.body:
        return any(map(does_work, action.body))
    row, varies = OPS[action.name], not all(isinstance(s, Constant) for s in action.sources)
    return row.memory == "write" or (varies and bool(row.arithmetic or row.memory))


class Circuit:
    """A lap is II cycles, the last of which is that in which a round finishes."""

    def __init__(self, wiring: Wiring, launch: Launch) -> None:
        config = wiring.config
        self.launch, self.ii = launch, config.ii
        slack = (config.ii - 1 - config.last_step + config.first_step) % config.ii
        self.origin = config.first_step - slack
        """The time step at which lap 0 starts."""
        self.depth = self.lap_of(config.last_step)
        """The lap that finishes round 0."""
        self.variables: list[str] = []
        """All are false when a launch starts."""
        self.constants: dict[str, Need] = {}
        self.firings: list[Firing] = []
        self.counters = 0
        self._arguments: dict[tuple[Constant, ValueType], str] = {}
        self._cells: dict[Cell, str] = {}
        self._cycles = [_Cycle([], [], [], []) for _ in range(config.ii)]
        results = [
            self._instruction(instruction, reads)
            for instruction, reads in zip(config.instructions, wiring.reads, strict=True)
        ]
        self.shown = [name for names in results for name in names]
        """The results of all instructions, in their order."""
        for cell, step, writer, result in wiring.writes:
            self._write(cell, step, results[writer][result], config.instructions[writer])
        if launch.banks:
            for slot in {self.slot_of(f.owner) for f in self.firings if _memory_effect(f.action)}:
                self._cycles[slot].stores.append(Settle(slot))
        self.statements = [each for cycle in self._cycles for each in chain(*cycle)]
        self.held: dict[str, Result | None] = {}
        """What each variable holds when a lap ends. None is a value that is always false."""
        self.longest_route = 0
        """The most laps for which a result is under way."""
        self.traffic = defaultdict[str, Counter[int]](Counter)
        """For link transfers, register reads and register writes, how many each result causes."""
        self._follow_results()
        self._count_traffic()

    def lap_of(self, step: int) -> int:
        return (step - self.origin) // self.ii

    def slot_of(self, instruction: Instruction) -> int:
        """The cycle of a lap in which an instruction starts."""
        return (instruction.time_step - self.origin) % self.ii

    def _cycle(self, step: int) -> _Cycle:
        return self._cycles[(step - self.origin) % self.ii]

    def _variable(self, prefix: str) -> str:
        self.variables.append(f"{prefix}{len(self.variables)}")
        return self.variables[-1]

    def _cell(self, cell: Cell) -> str:
        if cell not in self._cells:
            self._cells[cell] = self._variable("c")
        return self._cells[cell]

    def _constant(self, operand: Operand, type: ValueType, user: Instruction) -> str:
        assert isinstance(operand, Constant)
        name = f"k{len(self.constants)}"
        # Literals share no variable, since 0.0 and -0.0 compare equal.
        if not isinstance(operand, Immediate):
            name = self._arguments.setdefault((operand, type), name)
        self.constants.setdefault(name, Need(operand, type, user))
        return name

    def _instruction(self, instruction: Instruction, reads: Sequence[Cell | None]) -> Sequence[str]:
        action = instruction.action
        sources = [
            self._cell(cell) if cell else self._constant(operand, type, instruction)
            for operand, type, cell in zip(action.sources, action.source_types, reads, strict=True)
        ]
        try:
            return self._fire(action, sources, instruction)
        except Trap as trap:
            raise error_in(instruction, f"cannot run: {trap}") from None

    def _fire(self, action: Action, sources: Sequence[str], owner: Instruction) -> Sequence[str]:
        """Adds the statements of one action, and gives the variables of its results."""
        if action.name == "fused_op":
            return self._fused(action, sources, owner)
        if action.name in MOVES:
            return [self._move(sources[0], owner)]
        behaviour, works = behaviour_of(action, self.launch, owner), does_work(action)
        results = tuple(self._variable("v") for _ in action.result_types)
        is_strict = behaviour.strict or works or not results
        needs = tuple(name for name in sources if is_strict and name not in self.constants)
        counters = range(self.counters, self.counters + (len(results) or 1))
        self.counters, first_lap = counters.stop, self.lap_of(owner.time_step)
        firing = Firing(
            action, owner, behaviour, tuple(sources), needs, results, first_lap, works, counters
        )
        cycle = self._cycle(owner.time_step)
        (cycle.stores if _memory_effect(action) == "write" else cycle.reads).append(firing)
        self.firings.append(firing)
        return results

    def _move(self, source: str, owner: Instruction) -> str:
        if need := self.constants.get(source):
            constant = Action("constant", (need.operand,), (need.type,), (need.type,))
            return self._fire(constant, [source], owner)[0]
        move = Copy(self._variable("v"), source, self.lap_of(owner.time_step))
        self._cycle(owner.time_step).reads.append(move)
        return move.target

    def _fused(self, action: Action, sources: Sequence[str], owner: Instruction) -> Sequence[str]:
        values = list(sources)
        for member in action.body:
            inner = [
                values[s.number] if isinstance(s, Value) else self._constant(s, t, owner)
                for s, t in zip(member.sources, member.source_types, strict=True)
            ]
            values += self._fire(member, inner, owner)
        # A source that is passed straight out must be latched, as a move latches it.
        return [
            values[k] if k >= len(sources) else self._move(sources[k], owner)
            for k in action.outputs
        ]

    def _write(self, cell: Cell, step: int, result: str, writer: Instruction) -> None:
        # A result lasts until its op fires again, so each further II of delay takes a variable.
        laps = (step - writer.time_step) // self.ii
        stages = [result, *(self._variable("d") for _ in range(laps))]
        for k in reversed(range(laps)):
            self._cycle(writer.time_step - 1).delays.append(Copy(stages[k + 1], stages[k]))
        self._cycle(step).writes.append(Copy(self._cell(cell), stages[-1]))

    def _follow_results(self) -> None:
        """Runs laps on the names of results, until each has reached every variable that it will."""
        held, before = self.held, None
        for firing in self.firings:
            results = map(Result, firing.counters, firing.action.result_types)
            held.update(zip(firing.results, results, strict=False))
        copies = [each for each in self.statements if isinstance(each, Copy)]
        while held != before:
            before = dict(held)
            self.longest_route += 1
            for target, source, _ in copies:
                held[target] = held.get(source)

    def _count_traffic(self) -> None:
        """Follows one more lap. Routes that share a link or a port count once."""
        held = self.held
        registers = {name for cell, name in self._cells.items() if cell.slot is None}
        links = set(self._cells.values()) - registers
        for cycle in self._cycles:
            uses = dict[tuple[str, str], Result | None]()
            for each in chain(*cycle):
                for name in registers.intersection(sources_of(each)):
                    uses["register_reads", name] = held.get(name)
                if isinstance(each, Copy):
                    result = held[each.target] = held.get(each.source)
                    if each.target in links or each.target in registers:
                        kind = "link_transfers" if each.target in links else "register_writes"
                        uses[kind, each.target] = result
            for (kind, _), result in uses.items():
                if result:
                    self.traffic[kind][result.counter] += 1


def _memory_effect(action: Action) -> str | None:
    return OPS[action.name].memory


def sources_of(statement: Statement) -> Sequence[str]:
    if isinstance(statement, Settle):
        return ()
    return (statement.source,) if isinstance(statement, Copy) else statement.sources


def targets_of(statement: Statement) -> Sequence[str]:
    if isinstance(statement, Settle):
        return ()
    return (statement.target,) if isinstance(statement, Copy) else statement.results
