"""Gives the fields of the words in word.py their values, for one configuration."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from ...support.errors import NeuraError
from ..arithmetic import wrap
from ..circuits import Operation, msb_of
from ..fabric import REGISTERS_PER_FILE
from ..ops import BUILT_IN, OPS
from ..types import Signature, ValueType
from .limits import arguments_of, check_limits, literal_words, literals_of, signed_bits
from .model import (
    LOOPS,
    MOVES,
    RETURNS,
    Action,
    Global,
    Immediate,
    Instruction,
    Operand,
    Parameter,
    Port,
    Register,
    Side,
    Value,
)
from .wiring import Wiring, error_in
from .word import BOUNDS, USUAL_MSB, Stage, TileWord

Values: TypeAlias = dict[str, Any]
"""By the name of the field."""


def _operation(action: Action) -> Operation:
    return action.name, action.kind


class Assembly:
    """Slots and laps are counted from the configuration's first step."""

    def __init__(self, wiring: Wiring, words: Mapping[int, TileWord]) -> None:
        self._config, self._array, self._tile_words = wiring.config, wiring.array, words
        check_limits(self._config, self._array.limits)
        self.words: dict[tuple[int, int], Values] = defaultdict(dict)
        """By tile id and slot."""
        self.ops: dict[tuple[int, int], Instruction] = {}
        """The op that each of those starts."""
        self.extension: list[int] = []
        """What a tile would have to hold beyond its word, for ops that have no circuit."""
        self.external: list[tuple[Instruction, str]] = []
        """Those ops, each with the reason."""
        self._arguments = {each: k for k, each in enumerate(self._config.arguments)}
        self._loops = {a.loop: a for a in self._config.actions if a.name in LOOPS}
        self._children: dict[int | None, list[int]] = defaultdict(list)
        for loop in sorted(self._loops):
            self._children[self._loops[loop].parent].append(loop)
        self._preorder = {loop: k for k, loop in enumerate(self._below(None))}
        self._ranks = sorted({a.rank for a in self._config.actions if a.name == "assert"})
        self._finishing: dict[tuple[int, int], Instruction] = {}
        for number, instruction in sorted(
            enumerate(self._config.instructions), key=lambda e: e[1].id
        ):
            if instruction.action.name in MOVES:
                _check_move(wiring, number)
            self._add(instruction)
        self.launch = dict(self._launch())

    def _below(self, parent: int | None) -> Iterator[int]:
        waiting = self._children[parent][::-1]
        while waiting:
            yield (loop := waiting.pop())
            waiting += self._children[loop][::-1]

    def _place(self, word: TileWord, step: int) -> tuple[int, int]:
        return word.tile.id, (step - self._config.first_step) % self._config.ii

    def _add(self, instruction: Instruction) -> None:
        tile, action = self._array.tile_at(instruction.x, instruction.y), instruction.action
        assert tile
        word = self._tile_words[tile.id]
        start, end = (self._place(word, t) for t in (instruction.time_step, instruction.last_step))
        for source in action.sources:
            if isinstance(source, Register):
                self.words[start][f"{_name(source)}_read"] = source.number % REGISTERS_PER_FILE
        if action.name not in MOVES:
            self.ops[start] = instruction
            self.words[start] |= self._op(instruction, word)
        if action.result_types and self._finishing.setdefault(end, instruction) is not instruction:
            raise error_in(instruction, f"finishes in the same slot as {self._finishing[end]}")
        for destination in instruction.destinations:
            port, moved = destination.port, action.name in MOVES
            choice = _name(action.sources[0]) if moved else f"result{destination.result}"
            # A fused op that has no circuit may have more results than the crossbar has inputs.
            self.words[end][f"to_{_name(port)}"] = (
                choice if moved or choice in word.results else word.results[-1]
            )
            if isinstance(port, Register):
                self.words[end][f"{_name(port)}_write"] = port.number % REGISTERS_PER_FILE

    def _op(self, instruction: Instruction, word: TileWord) -> Values:
        action, bits = instruction.action, self._array.word_bits
        values: Values = {
            "prologue": (instruction.time_step - self._config.first_step) // self._config.ii,
            "number": self._number(action),
        }
        for name, lanes in zip(word.literals, literals_of(action), strict=False):
            values[name] = wrap(lanes[0], bits)
            if len(set(lanes)) > 1:
                self.extension += lanes[1:]
            self.extension += [lane >> bits for lane in lanes if signed_bits(lane) > bits]
        for name, argument in zip(word.arguments, arguments_of(action), strict=False):
            values[name] = self._arguments[argument]
        values |= self._stage(word.main, action, action, [])
        try:
            values["msb"] = self._msb(action)
            if action.body:
                values |= self._members(instruction, word)
        except NeuraError as error:
            values["external"] = 1
            self.external.append((instruction, error.message))
            for member in action.body:
                self.extension += [list(OPS).index(member.name), *range(len(member.sources))]
        return values

    def _number(self, action: Action) -> int:
        if action.name in LOOPS:
            return self._preorder[action.loop]
        return self._ranks.index(action.rank) if action.name == "assert" else action.first_result

    def _stage(self, stage: Stage, action: Action, whole: Action, names: Sequence[str]) -> Values:
        """`whole` is the op that holds the constants, and `names` are those of its values."""
        values: Values = {"opcode": _operation(action)}
        for k, (source, type) in enumerate(zip(action.sources, action.source_types, strict=True)):
            values[f"source{k}"] = (
                names[source.number] if isinstance(source, Value) else _input(source, type, whole)
            )
        bits, indices = self._array.word_bits, action.source_types[-len(action.strides) :]
        for k, (stride, type) in enumerate(zip(action.strides, indices, strict=False)):
            # An index is signed, so a set i1 is -1, while its word is 1.
            values[f"stride{k}"] = wrap(-stride if type.bits == 1 else stride, bits)
        if action.offset:
            values["offset"] = wrap(action.offset, bits)
        return {stage.prefix + name: value for name, value in values.items()}

    def _msb(self, action: Action) -> int:
        """The code of the type that the op computes in or accesses. Raises if it has no circuit."""
        row, bits = OPS[action.name], self._array.word_bits
        if row.arithmetic and action.name != "part":
            signature = Signature(action.source_types, action.result_types[0], action.kind)
            return msb_of(action.name, signature, bits) ^ USUAL_MSB
        if action.name == "call":
            raise NeuraError(f"the special function '{action.callee}' has no circuit")
        if action.name not in BUILT_IN:
            raise NeuraError(f"the op {action.opcode} has no circuit")
        for type in (*action.source_types, *action.result_types):
            if type.lanes or (type.kind != "ptr" and type.bits > bits):
                raise NeuraError(f"the op {action.opcode} on {type} has no circuit")
        if not row.memory or action.name == "memset":
            return 0
        accessed = (action.result_types or action.source_types)[0]
        return min(accessed.bits, bits) - 1 ^ USUAL_MSB

    def _members(self, instruction: Instruction, word: TileWord) -> Values:
        action, stages = instruction.action, iter(word.members)
        names = [f"operand{k}" for k in range(len(action.sources))]
        values: Values = {"latency": instruction.latency}
        for member in action.body:
            stage = next((s for s in stages if _operation(member) in s.operations), None)
            if stage is None or len(action.outputs) > len(word.results):
                body = "-".join(each.name for each in action.body)
                raise NeuraError(f"the tile has no circuit for the fused op '{body}'")
            values |= self._stage(stage, member, action, names)
            values[f"{stage.prefix}msb"] = self._msb(member)
            names += [stage.result] * len(member.result_types)
        if instruction.latency not in word.fused_latencies:
            raise NeuraError(f"no fused op of the tile has a latency of {instruction.latency}")
        return values | {f"result{k}_from": names[value] for k, value in enumerate(action.outputs)}

    def _launch(self) -> Iterator[tuple[str, int]]:
        config = self._config

        def named(loops: Sequence[int | None]) -> int:
            """The field for the last of some loops."""
            return 0 if not loops or loops[-1] is None else self._preorder[loops[-1]] + 1

        depth, final_slot = divmod(config.last_step - config.first_step, config.ii)
        yield from {"last_slot": config.ii - 1, "final_slot": final_slot, "depth": depth}.items()
        yield "returns", int(any(action.name in RETURNS for action in config.actions))
        yield "results", config.result_count
        yield "last_root", named(self._children[None])
        for loop, k in self._preorder.items():
            action = self._loops[loop]
            siblings = self._children[action.parent]
            yield f"loop{k}_parent", named([action.parent])
            yield f"loop{k}_previous", named(siblings[: siblings.index(loop)])
            yield f"loop{k}_last_child", named(self._children[loop])
            for name, bound in zip(BOUNDS, action.sources[-3:], strict=True):
                if isinstance(bound, Immediate):
                    yield f"loop{k}_{name}", wrap(bound.payload, self._array.word_bits)
                else:
                    assert isinstance(bound, Parameter | Global)
                    yield f"loop{k}_{name}", self._arguments[bound]
                    yield f"loop{k}_{name}_is_argument", 1


def _name(port: Operand) -> str:
    assert isinstance(port, Port)
    return port.direction if isinstance(port, Side) else f"file{port.number // REGISTERS_PER_FILE}"


def _input(source: Operand, type: ValueType, whole: Action) -> str:
    if isinstance(source, Port | Value):
        return _name(source)
    if isinstance(source, Immediate):
        return f"literal{literals_of(whole).index(literal_words(source.payload, type))}"
    return f"argument{arguments_of(whole).index(source)}"


def _check_move(wiring: Wiring, number: int) -> None:
    """A move has no prologue. It needs none, since what it passes on is false before round 0."""
    move, write = wiring.config.instructions[number], wiring.last_write(number, 0)
    if write and write.step < move.time_step - wiring.config.ii:
        writer = wiring.config.instructions[write.writer]
        raise error_in(move, f"passes on what {writer} gives in a later round")
