"""Turns a wired configuration into one Python generator, which runs II cycles for each item.

Only the plumbing is generated: registers and links become local variables, and every op is a call
to its behaviour. No text from the instruction file enters the source. For one add at II 1:

    def laps(constants):
        k0, = constants
        for lap in count():
            v0 = false() if lap < 1 or c0 is None else f0(c0, k0) # every read of the cycle
            c0 = v0                                               # then its stores and writes
            yield v0,
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from itertools import count, repeat
from operator import length_hint
from traceback import walk_tb
from typing import Any, NamedTuple

from ..target.arithmetic import Trap
from ..target.instructions.model import MOVES, Action, Constant, Instruction, Operand, Value
from ..target.instructions.wiring import Cell, Wiring, error_in
from ..target.ops import OPS
from ..target.types import Payload, ValueType
from .behaviours import Launch, behaviour_of

_FILE = "<circuit>"


class _Line(NamedTuple):
    text: str
    instruction: Instruction | None = None


class _Cycle(NamedTuple):
    """The statements of one slot, in the order in which they run."""

    reads: list[_Line]
    stores: list[_Line]
    writes: list[_Line]
    delays: list[_Line]


class _Source(NamedTuple):
    """An operand and the variable that holds it."""

    operand: Operand
    name: str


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
        self._launch, self._ii = launch, config.ii
        slack = (config.ii - 1 - config.last_step + config.first_step) % config.ii
        self.origin = config.first_step - slack
        """The time step at which lap 0 starts."""
        self.depth = self.lap_of(config.last_step)
        """The lap that finishes round 0."""
        self.constants: list[tuple[Constant, ValueType, Instruction]] = []
        self.longest_delay = 0
        """The most laps for which a result is under way."""
        self.fired: set[int] = set()
        """The ids of the instructions that have done work on true values."""
        self.workers = 0
        """The ops that do work, each of which fires once in a lap."""
        self._falses = repeat(None, sys.maxsize)
        """Gives a working op its false result, and so counts those at no cost to the true ones."""
        self._names: dict[str, Any] = {"count": count, "false": self._falses.__next__}
        self._variables: list[str] = []
        self._cells: dict[Cell, str] = {}
        self._cycles = [_Cycle([], [], [], []) for _ in range(config.ii)]
        self._accessing: set[int] = set()
        """The slots in which some op accesses memory."""
        results = [
            self._instruction(instruction, reads)
            for instruction, reads in zip(config.instructions, wiring.reads, strict=True)
        ]
        for cell, step, writer, result in wiring.writes:
            self._write(cell, step, results[writer][result], config.instructions[writer])
        shown = [name for names in results for name in names]
        self._lines = self._function(shown)
        exec(compile("\n".join(line.text for line in self._lines), _FILE, "exec"), self._names)
        self.laps: Callable[[Sequence[Payload]], Iterator[tuple[Payload, ...]]] = self._names[
            "laps"
        ]
        """From the payloads of `constants` to each lap's results, in the instructions' order."""

    @property
    def idle_firings(self) -> int:
        """How often one of the `workers` has fired on a false value, in all launches."""
        return sys.maxsize - length_hint(self._falses)

    def lap_of(self, step: int) -> int:
        return (step - self.origin) // self._ii

    def culprit(self, error: BaseException) -> Instruction | None:
        """The instruction that raised an error out of `laps`."""
        for frame, line in walk_tb(error.__traceback__):
            if frame.f_code.co_filename == _FILE:
                return self._lines[line - 1].instruction
        return None

    def _cycle(self, step: int) -> _Cycle:
        return self._cycles[(step - self.origin) % self._ii]

    def _variable(self, prefix: str) -> str:
        self._variables.append(f"{prefix}{len(self._variables)}")
        return self._variables[-1]

    def _cell(self, cell: Cell) -> str:
        if cell not in self._cells:
            self._cells[cell] = self._variable("c")
        return self._cells[cell]

    def _constant(self, operand: Operand, type: ValueType, user: Instruction) -> _Source:
        assert isinstance(operand, Constant)
        self.constants.append((operand, type, user))
        return _Source(operand, f"k{len(self.constants) - 1}")

    def _instruction(self, instruction: Instruction, reads: Sequence[Cell | None]) -> list[str]:
        action = instruction.action
        sources = [
            _Source(operand, self._cell(cell))
            if cell
            else self._constant(operand, type, instruction)
            for operand, type, cell in zip(action.sources, action.source_types, reads, strict=True)
        ]
        try:
            return self._fire(action, sources, instruction)
        except Trap as trap:
            raise error_in(instruction, f"cannot run: {trap}") from None

    def _fire(self, action: Action, sources: Sequence[_Source], owner: Instruction) -> list[str]:
        """Emits one action, and gives the variables of its results."""
        if action.name == "fused_op":
            return self._fused(action, sources, owner)
        first_lap, cycle = self.lap_of(owner.time_step), self._cycle(owner.time_step)
        false_if = [f"lap < {first_lap}"] if first_lap else []
        names, works = [source.name for source in sources], does_work(action)
        if action.name in MOVES:
            results, value = [self._variable("v")], names[0]
        else:
            fire, strict = behaviour_of(action, self._launch, owner)
            function = f"f{len(self._names)}"
            self._names[function] = fire
            if OPS[action.name].memory:
                self._accessing.add((owner.time_step - self.origin) % self._ii)
            if works:
                self.workers += 1
                self._note_first_firing(function, owner)
            if strict or works:
                variable = (s.name for s in sources if not isinstance(s.operand, Constant))
                false_if += [f"{name} is None" for name in variable]
            if not strict:
                names.insert(0, f"lap - {first_lap}" if first_lap else "lap")
            results = [self._variable("v") for _ in action.result_types]
            value = f"{function}({', '.join(names)})"
        if false_if:
            false = f"({'None, ' * len(results)})" if len(results) > 1 else "None"
            false = false.replace("None", "false()", works)
            value = f"{false} if {' or '.join(false_if)} else {value}"
        is_store = action.name not in MOVES and OPS[action.name].memory == "write"
        statement = f"{', '.join(results)} = {value}" if results else value
        (cycle.stores if is_store else cycle.reads).append(_Line(statement, owner))
        return results

    def _note_first_firing(self, function: str, owner: Instruction) -> None:
        """Puts a trampoline in an op's place, which removes itself so that laps stay quick."""
        fire = self._names[function]

        def first(*sources: Payload) -> Payload:
            self.fired.add(owner.id)
            self._names[function] = fire
            return fire(*sources)

        self._names[function] = first

    def _fused(self, action: Action, sources: Sequence[_Source], owner: Instruction) -> list[str]:
        values = [source.name for source in sources]
        for member in action.body:
            inner = [
                _Source(s, values[s.number])
                if isinstance(s, Value)
                else self._constant(s, t, owner)
                for s, t in zip(member.sources, member.source_types, strict=True)
            ]
            values += self._fire(member, inner, owner)
        # A source that is passed straight out must be latched, as a move latches it.
        move = Action(MOVES[0])
        return [
            values[k] if k >= len(sources) else self._fire(move, [sources[k]], owner)[0]
            for k in action.outputs
        ]

    def _write(self, cell: Cell, step: int, result: str, writer: Instruction) -> None:
        # A result lasts until its op fires again, so each further II of delay takes a variable.
        laps = (step - writer.time_step) // self._ii
        self.longest_delay = max(self.longest_delay, laps)
        stages = [result, *(self._variable("d") for _ in range(laps))]
        for k in reversed(range(laps)):
            self._cycle(writer.time_step - 1).delays.append(_Line(f"{stages[k + 1]} = {stages[k]}"))
        self._cycle(step).writes.append(_Line(f"{self._cell(cell)} = {stages[-1]}"))

    def _function(self, shown: Sequence[str]) -> list[_Line]:
        setup = [
            f"[{', '.join(f'k{k}' for k in range(len(self.constants)))}] = constants",
            " = ".join(["_", *self._variables, "None"]),
            "for lap in count():",
        ]
        if self._launch.banks:
            self._names["settle"] = self._launch.banks.settle
            for slot in self._accessing:
                self._cycles[slot].stores.append(_Line(f"settle(lap * {self._ii} + {slot})"))
        body = [line for cycle in self._cycles for part in cycle for line in part]
        body.append(_Line(f"yield ({''.join(f'{name}, ' for name in shown)})"))
        return [
            _Line("def laps(constants):"),
            *(_Line(f" {text}") for text in setup),
            *(_Line(f"  {text}", instruction) for text, instruction in body),
        ]
