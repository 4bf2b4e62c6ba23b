"""Which of an array's `InstructionLimits` an action or a configuration breaks.

Folding, fusion, code generation and the encoder all ask here.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...support.errors import Location, NeuraError
from ..float_formats import pack_floats
from ..hardware import InstructionLimits
from ..patterns import GLUE
from ..types import Payload, ValueType
from .model import (
    LOOPS,
    MOVES,
    Action,
    Configuration,
    Constant,
    Global,
    Immediate,
    Instruction,
    Parameter,
    Port,
    Register,
)


class Breach(NamedTuple):
    """A limit that is exceeded."""

    key: str
    need: str
    """What is over it, as a predicate: `has 6 sources`."""

    def error(
        self, subject: str, limits: InstructionLimits, location: Location | None
    ) -> NeuraError:
        return NeuraError(self.message(subject, limits), location)

    def message(self, subject: str, limits: InstructionLimits) -> str:
        stated = str(getattr(limits, self.key)).lower()
        return f"{subject} {self.need}, but instruction.{self.key} is {stated}"


def signed_bits(number: int) -> int:
    """The width of the narrowest two's complement field that holds a number."""
    return (~number if number < 0 else number).bit_length() + 1 if number else 0


def fits(count: int, limit: int | None) -> bool:
    return limit is None or count <= limit


def literal_words(payload: Payload, type: ValueType) -> tuple[int, ...]:
    """Each lane of a literal as a signed integer. A float gives its bits."""
    lanes = payload if type.lanes else (payload,)
    if type.kind != "float":
        return tuple(lanes)
    return tuple(
        int.from_bytes(pack_floats([x], type.element), "little", signed=True) for x in lanes
    )


def literals_of(action: Action) -> list[tuple[int, ...]]:
    """The different literals of an op and its members, as `literal_words`, by first use."""
    found = (
        literal_words(source.payload, type)
        for each in action.walk()
        for source, type in zip(each.sources, each.source_types, strict=False)
        if isinstance(source, Immediate)
    )
    return list(dict.fromkeys(found))


def arguments_of(action: Action) -> list[Parameter | Global]:
    """The different words of the launch that an op and its members read, by first use."""
    sources = (source for each in action.walk() for source in each.sources)
    return list(dict.fromkeys(s for s in sources if isinstance(s, Parameter | Global)))


def _operand_count(action: Action) -> int:
    """A fused op's operands are its ports, and one for each different constant inside it."""
    if not action.body:
        return len(action.sources)
    ports = sum(not isinstance(source, Constant) for source in action.sources)
    return ports + len(literals_of(action)) + len(arguments_of(action))


def _over(limits: InstructionLimits, needs: Iterable[tuple[str, int, str]]) -> Iterator[Breach]:
    """Of (key, amount, wording), those whose amount is over the key's limit."""
    for key, amount, wording in needs:
        if not fits(amount, getattr(limits, key)):
            yield Breach(key, wording.format(amount, s="s" * (amount != 1)))


def _widest(numbers: Iterable[int]) -> int:
    return max(map(signed_bits, numbers), default=0)


def action_breaches(action: Action, limits: InstructionLimits) -> Iterator[Breach]:
    """The limits that an op breaks wherever it runs."""
    literals, members = literals_of(action), list(action.walk())
    words = (word for literal in literals for word in literal)
    strides = (stride for each in members for stride in each.strides)
    needs = (
        ("literal_bits", _widest(words), "has a literal of {} bit{s}"),
        ("stride_bits", _widest(strides), "has a stride of {} bit{s}"),
        ("offset_bits", _widest(each.offset for each in members), "has an offset of {} bit{s}"),
        ("indices", sum(len(each.strides) for each in members), "has {} index term{s}"),
        ("operands", _operand_count(action), "has {} source{s}"),
        ("literals", len(literals), "has {} literal{s}"),
        ("fused_grants", sum(m.name in GLUE for m in action.body), "takes in {} grant{s}"),
        ("argument_slots", len(arguments_of(action)), "reads {} argument{s}"),
    )
    return _over(limits, needs)


def launch_breaches(
    limits: InstructionLimits, arguments: int = 0, results: int = 0, counters: int = 0
) -> Iterator[Breach]:
    """The limits that a kernel with so many of each breaks."""
    needs = (
        ("arguments", arguments, "takes {} argument{s}"),
        ("results", results, "gives {} result{s}"),
        ("counters", counters, "has {} counted loop{s}"),
    )
    return _over(limits, needs)


def slot_breaches(limits: InstructionLimits, moves: int, has_op: bool) -> Iterator[Breach]:
    """The limits that one slot of a tile breaks."""
    needs = (
        ("moves", moves, "has {} move{s} in one slot"),
        ("moves_beside_op", moves * has_op, "has {} move{s} in the slot of an op"),
    )
    return _over(limits, needs)


def prologue_breaches(limits: InstructionLimits, step: int, ii: int) -> Iterator[Breach]:
    """Of an op or a move that starts at `step`."""
    return _over(limits, [("prologue", step // ii, "waits {} lap{s} for its first round")])


def register_breaches(
    limits: InstructionLimits, read: Iterable[int], written: Iterable[int]
) -> Iterator[Breach]:
    """Of an op that reads and writes these registers."""
    if not limits.same_register and (both := set(read).intersection(written)):
        yield Breach("same_register", f"reads and writes ${min(both)}")


def _registers(operands: Iterable[object]) -> Iterator[int]:
    return (operand.number for operand in operands if isinstance(operand, Register))


def breaches(
    config: Configuration, limits: InstructionLimits
) -> Iterator[tuple[str, Breach, Location | None]]:
    """Each limit that a configuration breaks, with what breaks it and where that is."""
    moved: dict[tuple[int, int, int], dict[Port, Instruction]] = defaultdict(dict)
    busy = set()
    for each in config.instructions:
        slot, ports = (each.x, each.y, each.time_step % config.ii), each.destinations
        found = list(prologue_breaches(limits, each.time_step, config.ii))
        if each.action.name in MOVES:
            moved[slot].update((destination.port, each) for destination in ports)
        else:
            busy.add(slot)
            written = _registers(destination.port for destination in ports)
            found += action_breaches(each.action, limits)
            found += register_breaches(limits, _registers(each.action.sources), written)
        yield from ((str(each), breach, each.location) for breach in found)
    for slot, moves in moved.items():
        for breach in slot_breaches(limits, len(moves), slot in busy):
            yield f"tile {slot[:2]}", breach, [*moves.values()][-1].location
    loops = {action.loop for action in config.actions if action.name in LOOPS}
    for breach in launch_breaches(limits, len(config.arguments), config.result_count, len(loops)):
        yield "the kernel", breach, config.instructions[0].location


def check_limits(config: Configuration, limits: InstructionLimits) -> None:
    """Raises the first limit that a configuration breaks."""
    if limits.are_set:
        for subject, breach, location in breaches(config, limits):
            raise breach.error(subject, limits, location)
