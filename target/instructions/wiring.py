"""Connects a configuration to an array's links and registers, and checks that it fits."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable
from typing import NamedTuple

from ...support.errors import NeuraError
from ..array import Array
from ..fabric import REGISTERS_PER_FILE, Link, Tile
from ..ops import OPS
from ..types import ValueType
from .model import MOVES, Configuration, Instruction, Port, Register
from .operands import operand_text


class Cell(NamedTuple):
    """Something that holds a value at a tile: a register, or an incoming link in one slot."""

    tile: int
    port: str
    slot: int | None = None
    """A link holds a value for one cycle, so each slot in which it delivers is a cell."""


class Write(NamedTuple):
    """Result `result` of instruction number `writer` is in `cell` from step `step` + 1 on."""

    cell: Cell
    step: int
    writer: int
    result: int


def error_in(instruction: Instruction, message: str) -> NeuraError:
    return NeuraError(f"{instruction} {message}", instruction.location)


class Wiring:
    """`reads[n][k]` is the cell behind source k of instruction n, or None for a constant."""

    def __init__(self, config: Configuration, array: Array) -> None:
        self.config, self.array = config, array
        self._outgoing = {(link.source, link.direction): link for link in array.links}
        self._incoming = {(link.target, link.arrival): link for link in array.links}
        self._holders: dict[Hashable, tuple[Hashable, Instruction]] = {}
        self.reads: list[list[Cell | None]] = []
        self.writes: list[Write] = []
        if config.ii > array.ctrl_mem_items:
            limit = f"ctrl_mem_items is {array.ctrl_mem_items}"
            raise error_in(config.instructions[0], f"is in a kernel of II {config.ii}, but {limit}")
        for number, instruction in enumerate(config.instructions):
            self._connect(number, instruction)
        self._writes_to: dict[Cell, list[Write]] = defaultdict(list)
        for write in sorted(self.writes, key=self._slot):
            self._writes_to[write.cell].append(write)
        self._types: dict[Write, ValueType | None] = {}
        self._check_types()

    def _slot(self, write: Write) -> int:
        return write.step % self.config.ii

    def _connect(self, number: int, instruction: Instruction) -> None:
        if (tile := self.array.tile_at(instruction.x, instruction.y)) is None:
            raise error_in(instruction, "is on a tile that the array does not have")
        name = instruction.action.name
        if name not in MOVES:
            if OPS[name].units and not self._runs(tile, instruction):
                raise error_in(instruction, f"needs the unit {' and '.join(OPS[name].units)}")
            self._claim(instruction, "the unit", instruction.time_step, number)
        self.reads.append(
            [
                self._read(instruction, tile, source) if isinstance(source, Port) else None
                for source in instruction.action.sources
            ]
        )
        for destination in instruction.destinations:
            cell, step = self._written(instruction, tile, destination.port)
            # The C++ Neura repeats a move for each route that shares it.
            holder = instruction.action.sources if name in MOVES else number
            port = operand_text(destination.port)
            self._claim(instruction, port, instruction.last_step, (holder, destination.result))
            self.writes.append(Write(cell, step, number, destination.result))

    def _runs(self, tile: Tile, instruction: Instruction) -> bool:
        action = instruction.action
        is_vector = any(type.lanes for type in (*action.source_types, *action.result_types))
        return is_vector or tile.id in self.array.tiles_for(action.name)

    def _claim(self, instruction: Instruction, what: str, step: int, holder: Hashable) -> None:
        slot = step % self.config.ii
        key = instruction.x, instruction.y, what, slot
        first, other = self._holders.setdefault(key, (holder, instruction))
        if first != holder:
            raise error_in(instruction, f"uses {what} in slot {slot}, as does id {other.id}")

    def _register(self, instruction: Instruction, tile: Tile, number: int, access: str) -> Cell:
        if number >= tile.registers:
            raise error_in(instruction, f"names ${number}, but the tile has {tile.registers}")
        step = instruction.time_step if access == "read" else instruction.last_step
        port = f"the {access} port of register file {number // REGISTERS_PER_FILE}"
        self._claim(instruction, port, step, number)
        return Cell(tile.id, f"${number}")

    def _read(self, instruction: Instruction, tile: Tile, port: Port) -> Cell:
        if isinstance(port, Register):
            return self._register(instruction, tile, port.number, "read")
        if (tile.id, port.direction) not in self._incoming:
            raise error_in(instruction, f"reads {port.direction}, but no link comes from there")
        return Cell(tile.id, port.direction, instruction.time_step % self.config.ii)

    def _written(self, instruction: Instruction, tile: Tile, port: Port) -> tuple[Cell, int]:
        if isinstance(port, Register):
            return self._register(instruction, tile, port.number, "write"), instruction.last_step
        link: Link | None = self._outgoing.get((tile.id, port.direction))
        if link is None:
            raise error_in(instruction, f"writes {port.direction}, but no link goes there")
        arrival = instruction.last_step + link.latency
        return Cell(link.target, link.arrival, arrival % self.config.ii), arrival - 1

    def last_write(self, number: int, source: int) -> Write | None:
        """The write that a source sees. Every instruction writes in every round, if only false."""
        cell = self.reads[number][source]
        if cell is None or not (writes := self._writes_to.get(cell)):
            return None
        slot = self.config.instructions[number].time_step % self.config.ii
        return writes[bisect_left(writes, slot, key=self._slot) - 1]

    def type_of(self, write: Write | None) -> ValueType | None:
        """The type of what is written, traced back through moves. None if it is always false."""
        trail: list[Write] = []
        while write and write not in self._types:
            action = self.config.instructions[write.writer].action
            is_move = action.name in MOVES
            self._types[write] = None if is_move else action.result_types[write.result]
            if is_move:
                trail.append(write)
                write = self.last_write(write.writer, 0)
        type = self._types[write] if write else None
        self._types.update(dict.fromkeys(trail, type))
        return type

    def _check_types(self) -> None:
        for number, instruction in enumerate(self.config.instructions):
            action = instruction.action
            for k, due in enumerate(() if action.name in MOVES else action.source_types):
                if (found := self.type_of(self.last_write(number, k))) not in (None, due):
                    port = operand_text(action.sources[k])
                    raise error_in(instruction, f"needs {due} from {port}, which holds {found}")
