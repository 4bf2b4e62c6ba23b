"""What an instruction file says: enough to run a kernel with no IR at hand."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

from ...support.errors import Location
from ..ops import OPS
from ..types import Payload, ValueType

MOVES = ("data_mov", "ctrl_mov")
LOOPS = ("counter", "loop_control")
RETURNS = ("return_value", "return_void")


@dataclass(frozen=True)
class Register:
    """A register of the instruction's own tile: `$3`."""

    number: int


@dataclass(frozen=True)
class Side:
    """The link to or from a neighbour: `EAST`. A source names the side that it comes from."""

    direction: str


@dataclass(frozen=True)
class Value:
    """A value inside a fused op: `%2`. Its sources come first, then its members' results."""

    number: int


@dataclass(frozen=True)
class Immediate:
    """A literal: `#3`."""

    payload: Payload


@dataclass(frozen=True)
class Parameter:
    """An argument of the launch, `arg0`, or the size of one of its dimensions."""

    number: int
    dimension: int | None = None


@dataclass(frozen=True)
class Global:
    """The address of a global variable."""

    name: str


Port: TypeAlias = Register | Side
Constant: TypeAlias = Immediate | Parameter | Global
Operand: TypeAlias = Port | Value | Constant


@dataclass(frozen=True)
class Action:
    """What an op does, wherever and whenever it runs."""

    name: str
    """A row of the op table, or a move."""
    sources: tuple[Operand, ...] = ()
    source_types: tuple[ValueType, ...] = ()
    result_types: tuple[ValueType, ...] = ()
    kind: str = ""
    strides: tuple[int, ...] = ()
    offset: int = 0
    loop: int = 0
    """Which loop a counter or loop control counts. Sibling loops run in this order."""
    parent: int | None = None
    """The loop around that one."""
    first_result: int = 0
    """Which of the launch's results a return's first source is."""
    size: int = 0
    """The bytes that an alloca sets aside."""
    callee: str = ""
    body: tuple[Action, ...] = ()
    outputs: tuple[int, ...] = ()
    """The values of a fused op's body that are its results."""
    message: str = ""
    """What an assertion says when it fails."""
    rank: int = 0
    """An assertion's place in source order, among those of its kernel."""

    @property
    def opcode(self) -> str:
        return self.name.upper() if self.name in MOVES else OPS[self.name].opcode(self.kind)

    def walk(self) -> Iterator[Action]:
        """This action and those fused into it."""
        yield self
        for member in self.body:
            yield from member.walk()


@dataclass(frozen=True)
class Destination:
    """Where one of an instruction's results goes."""

    port: Port
    result: int = 0


@dataclass(frozen=True)
class Instruction:
    """An action on tile (x, y) that starts at `time_step + k * II` in round k."""

    id: int
    x: int
    y: int
    time_step: int
    action: Action
    destinations: tuple[Destination, ...] = ()
    latency: int = 1
    location: Location | None = field(default=None, compare=False)
    """Its place in an instruction file, or that of its op in the source."""

    @property
    def last_step(self) -> int:
        """The step in which it writes its results."""
        return self.time_step + self.latency - 1

    def __str__(self) -> str:
        return f"{self.action.opcode} (id {self.id}) on tile ({self.x}, {self.y})"


@dataclass(frozen=True)
class Configuration:
    """The contents of the control memories for one kernel."""

    columns: int
    rows: int
    ii: int
    instructions: tuple[Instruction, ...]

    @property
    def actions(self) -> Iterator[Action]:
        """Those of the instructions, and those fused into them."""
        return (action for each in self.instructions for action in each.action.walk())

    @cached_property
    def arguments(self) -> tuple[Parameter | Global, ...]:
        """What the host passes to a launch, a word each: arguments by number, then globals."""
        sources = {source for action in self.actions for source in action.sources}
        parameters = (source for source in sources if isinstance(source, Parameter))
        variables = (source for source in sources if isinstance(source, Global))
        return (
            *sorted(
                parameters, key=lambda p: (p.number, -1 if p.dimension is None else p.dimension)
            ),
            *sorted(variables, key=lambda variable: variable.name),
        )

    @cached_property
    def result_count(self) -> int:
        returns = (action for action in self.actions if action.name == "return_value")
        return max((action.first_result + len(action.sources) for action in returns), default=0)

    @cached_property
    def first_step(self) -> int:
        return min(instruction.time_step for instruction in self.instructions)

    @cached_property
    def last_step(self) -> int:
        return max(instruction.last_step for instruction in self.instructions)
