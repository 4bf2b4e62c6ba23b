"""The instruction word of each tile, and the word that describes a launch, for a given array.

A tile's word says all that the tile does in one slot: the op that it starts, and where the crossbar
takes the value for each outgoing link and register file from. Every width follows from the array's
units, links, registers and `limits`. docs/hardware.md lists the fields.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from ..array import Array
from ..circuits import Operation
from ..fabric import REGISTERS_PER_FILE, Tile
from ..ops import BUILT_IN, OPS
from ..patterns import BRANCH, GLUE, Pattern, op_names
from ..units import provides
from .fields import RARE, Field, Layout, bits_for, number, selector
from .model import LOOPS

ADDRESSING = ("gep", "load", "load_indexed", "store", "store_indexed")
ADDRESS_BITS = 32
"""The scratchpad ignores the bits of an address above these."""
BOUNDS = ("start", "end", "step")
USUAL_MSB = 31
"""The field `msb` holds a type's top bit XOR this, so that it is 0 for 32 bits."""

_DEPTH_BITS = 17


def numbered(stem: str, count: int) -> list[str]:
    return [f"{stem}{k}" for k in range(count)]


def limit_of(array: Array, key: str) -> int:
    """A limit of an array with a host bus, which has every one that sizes a field."""
    limit: int | None = getattr(array.limits, key)
    if key.endswith("_bits"):
        return array.word_bits if limit is None else min(limit, array.word_bits)
    assert limit is not None
    return limit


class Stage(NamedTuple):
    """A place for one op: the tile's own, or a member of its fused op."""

    prefix: str
    """Of the names of its fields."""
    operations: tuple[Operation, ...]
    sources: int
    inputs: tuple[str, ...]
    """What a source may be."""

    @property
    def names(self) -> set[str]:
        return {name for name, _ in self.operations}

    @property
    def result(self) -> str:
        return f"{self.prefix}result"


def _with_kinds(names: Iterable[str]) -> tuple[Operation, ...]:
    wanted = set(names)
    return tuple((name, kind) for name in OPS if name in wanted for kind in OPS[name].kinds or [""])


def _places(pattern: Pattern, counted: Sequence[int]) -> Iterator[tuple[int, str]]:
    """Each place that an op can have among the `counted` ones, in any topological order."""
    before: list[set[int]] = [set() for _ in pattern.ops]
    for first, second in sorted(pattern.edges):
        before[second] |= before[first] | {first}
    for k in counted:
        earlier, later = before[k].intersection(counted), [j for j in counted if k in before[j]]
        for place in range(len(earlier), len(counted) - len(later)):
            yield from ((place, name) for name in op_names(pattern.ops[k]))


class TileWord:
    """The word of one tile."""

    def __init__(self, array: Array, tile: Tile) -> None:
        self.array, self.tile = array, tile
        self.incoming = [link.arrival for link in array.links if link.target == tile.id]
        self.outgoing = [link.direction for link in array.links if link.source == tile.id]
        self.files = numbered("file", tile.register_files)
        self.literals = numbered("literal", limit_of(array, "literals"))
        self.arguments = numbered("argument", limit_of(array, "argument_slots"))
        self.patterns = [
            pattern
            for pattern in array.patterns
            if provides(tile.units, "fused_op", [pattern.unit])
        ]
        self.main = Stage(
            "",
            _with_kinds(filter(self.runs, OPS)),
            limit_of(array, "operands"),
            (*self.incoming, *self.files, *self.literals, *self.arguments),
        )

    def runs(self, name: str) -> bool:
        return provides(self.tile.units, name, OPS[name].units)

    @cached_property
    def members(self) -> list[Stage]:
        """A fused op's members take these in order, and skip any that lack their op.

        Each place of the declared patterns has a stage, and after it come stages for the negations
        and grants that a match may take in. One access to memory may stand at any place.
        """
        places: dict[int, set[str]] = {}
        accesses: set[str] = set()
        for pattern in self.patterns:
            names = [op_names(opcode) for opcode in pattern.ops]
            plain = [k for k, own in enumerate(names) if not OPS[own[0]].memory]
            accesses.update(n for own in names for n in own if OPS[n].memory and self.runs(n))
            for place, name in _places(pattern, [k for k in plain if pattern.ops[k] != BRANCH]):
                places.setdefault(place, set()).add(name)
        row = [places[place] for place in sorted(places)]
        glue = [set(GLUE)] * limit_of(self.array, "fused_grants")
        stages: list[Stage] = []
        inputs = (*numbered("operand", self.main.sources), *self.literals, *self.arguments)
        for own in [*row, accesses, *row] if accesses else row:
            for group in (own, *glue):
                widest = max(OPS[name].sources or self.main.sources for name in group)
                stages.append(Stage(f"member{len(stages)}_", _with_kinds(group), widest, inputs))
                inputs = (*inputs, stages[-1].result)
        return stages

    @cached_property
    def results(self) -> list[str]:
        """A loop control gives two, and a fused op may give one for each of its members."""
        longest = max((len(pattern.ops) for pattern in self.patterns), default=0)
        fused = longest and longest + limit_of(self.array, "fused_grants")
        return numbered("result", max(1 + self.runs("loop_control"), fused))

    @cached_property
    def fused_latencies(self) -> list[int]:
        return sorted({self.array.pattern_latency(pattern) for pattern in self.patterns})

    @property
    def reaches_memory(self) -> bool:
        return any(OPS[name].memory for name in self.main.names & BUILT_IN)

    def indices_of(self, stage: Stage) -> int:
        is_addressing = not stage.names.isdisjoint(ADDRESSING)
        return is_addressing * min(limit_of(self.array, "indices"), max(stage.sources - 1, 0))

    @cached_property
    def layout(self) -> Layout:
        return Layout([*self._op(), *self._routes(), *self._constants(), *self._fused()])

    def _stage(self, stage: Stage, tier: int) -> Iterator[Field]:
        array, prefix = self.array, stage.prefix
        yield selector(f"{prefix}opcode", stage.operations, tier)
        for k in range(stage.sources):
            yield selector(f"{prefix}source{k}", stage.inputs, tier + (k > 2) + 2 * (k > 3))
        yield number(f"{prefix}msb", bits_for(array.word_bits), (tier + 2, 6))
        for k in range(self.indices_of(stage)):
            usual = (tier + 1 + 2 * (k > 1), 4 if k else 8), (tier + 3, 8)
            yield number(f"{prefix}stride{k}", limit_of(array, "stride_bits"), *usual, signed=True)
        if not stage.names.isdisjoint(ADDRESSING):
            bits = limit_of(array, "offset_bits")
            yield number(f"{prefix}offset", bits, (tier + 1, 10), (tier + 3, 4), signed=True)

    def _op(self) -> Iterator[Field]:
        array = self.array
        yield from self._stage(self.main, 0)
        yield number("prologue", bits_for(limit_of(array, "prologue") + 1), (0, 2), (1, 2), (3, 2))
        counts = (
            limit_of(array, "counters") * any(map(self.runs, LOOPS)),
            limit_of(array, "results") * self.runs("return_value"),
            len(array.tiles) * array.ctrl_mem_items * self.runs("assert"),
        )
        yield number("number", bits_for(max(counts)), (1, 2), (3, 2))
        yield number("external", 1, (3, 1))
        if self.runs("alloca"):
            yield number("address", array.word_bits)

    def _routes(self) -> Iterator[Field]:
        choices = (*self.results, *self.incoming, *self.files)
        yield from (selector(f"to_{direction}", choices, 0) for direction in self.outgoing)
        for k, file in enumerate(self.files):
            bits = bits_for(min(REGISTERS_PER_FILE, self.tile.registers - k * REGISTERS_PER_FILE))
            # The mapper takes low registers of low files first.
            usual = ((0, 2 - k), (1, 1)) if k < 2 else ((k - 1, 1),)
            yield selector(f"to_{file}", choices, (k > 1) + (k > 3))
            yield number(f"{file}_write", bits, *usual, (3, 2))
            yield number(f"{file}_read", bits, *usual, (3, 2))

    def _constants(self) -> Iterator[Field]:
        bits, index = limit_of(self.array, "literal_bits"), limit_of(self.array, "arguments")
        for k, name in enumerate(self.literals):
            tiers = ((2, 32),) if not k else ((1 + k, 10), (5, 22))
            yield number(name, bits, *tiers, signed=True)
        for k, name in enumerate(self.arguments):
            yield number(name, bits_for(index), (3 if k else 1, 4), (3, 2))

    def _fused(self) -> Iterator[Field]:
        if self.members:
            last = self.members[-1]
            yield selector("latency", self.fused_latencies, 2)
            for name in self.results:
                yield selector(f"{name}_from", (*last.inputs, last.result), 2)
            for stage in self.members:
                yield from self._stage(stage, RARE - 3)


def launch_layout(array: Array) -> Layout:
    """The word from which the sequencer runs a configuration: its schedule's shape and its loops.

    Loops are numbered in preorder, and a field names loop k as k + 1, so that 0 is none.
    """
    slot, counters = bits_for(array.ctrl_mem_items), limit_of(array, "counters")
    loop = bits_for(counters + 1)
    bound = max(limit_of(array, "literal_bits"), bits_for(limit_of(array, "arguments")) + 1)
    fields = [
        number("last_slot", slot, (-1, slot)),
        number("final_slot", slot, (-1, slot)),
        number("depth", _DEPTH_BITS, (-1, 6)),
        number("returns", 1, (-1, 1)),
        number("results", bits_for(limit_of(array, "results") + 1), (-1, 3)),
        number("last_root", loop, (-1, loop)),
    ]
    for k in range(counters):
        tier = min(k, RARE - 1)
        for name in ("parent", "previous", "last_child"):
            fields.append(number(f"loop{k}_{name}", loop, (tier, loop)))
        for name, usual in zip(BOUNDS, (4, 12, 5), strict=True):
            fields.append(number(f"loop{k}_{name}", bound, (tier, usual), signed=True))
            fields.append(number(f"loop{k}_{name}_is_argument", 1, (tier, 1)))
    return Layout(fields)
