"""The dynamic energy of a run: its counts of events, times a table of picojoules."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from ..support.document import Entry, read_document
from ..support.errors import Location, NeuraError
from ..target.array import Array
from ..target.built import as_built, tile_kinds
from ..target.ops import OPS, known_units, parse_opcode
from .data import Outcome
from .profile import Counts, Energy

DEFAULT_TABLE = Path(__file__).with_name("energy.yaml")
_PER_BIT = ("link", "register_read", "register_write", "bank", "control_memory")
_MOST_PICOJOULES = 1e12


@dataclass(frozen=True)
class EnergyTable:
    """Picojoules for each kind of event. `energy.yaml` explains the fields."""

    source: str
    units: dict[str, float]
    opcodes: dict[str, float]
    other_op: float | None
    per_bit: dict[str, float]
    location: Location

    def firing(self, opcode: str) -> float:
        found = parse_opcode(opcode)
        assert found
        definition = found[0]
        for key in (opcode, definition.name.upper()):
            if key in self.opcodes:
                return self.opcodes[key]
        if definition.units and self.units.keys() >= set(definition.units):
            return math.fsum(self.units[unit] for unit in definition.units)
        if self.other_op is None:
            note = "give it under 'opcodes', or its units under 'units', or give 'other_op'"
            message = f"the table has no energy for {opcode}, which the program runs"
            raise NeuraError(message, self.location, [note])
        return self.other_op

    def energy(self, counts: Counts, array: Array) -> Energy:
        kinds = tile_kinds(as_built(array))
        control_bits = sum(kind.word.layout.bits * len(kind.tiles) for kind in kinds)
        by_opcode = {opcode: n * self.firing(opcode) for opcode, n in counts.firings.items() if n}

        def moved(key: str, count: int, bits: float = array.word_bits) -> float:
            return count * bits * self.per_bit[key]

        parts = {
            "ops": math.fsum(by_opcode.values()),
            "links": moved("link", counts.link_transfers),
            "registers": moved("register_read", counts.register_reads)
            + moved("register_write", counts.register_writes),
            "banks": moved("bank", sum(counts.bank_accesses), 8 * array.bank_word_bytes),
            "control_memory": moved(
                "control_memory", counts.control_reads, control_bits / len(array.tiles)
            ),
        }
        return Energy(parts, dict(sorted(by_opcode.items())), self.source)


def with_energy(outcome: Outcome, array: Array, table: EnergyTable | None = None) -> Outcome:
    """The outcome of a simulation, with the energy in its profile."""
    if not outcome.profile:
        return outcome
    energy = (table or _default_table()).energy(outcome.profile.counts, array)
    return replace(outcome, profile=replace(outcome.profile, energy=energy))


def load_energy_table(path: Path | str | None = None) -> EnergyTable:
    """Reads a table from a YAML or JSON file. None gives the default one."""
    return _default_table() if path is None else _read(read_document(Path(path)))


@cache
def _default_table() -> EnergyTable:
    return _read(read_document(DEFAULT_TABLE))


def _read(document: Entry) -> EnergyTable:
    keys = document.fields("source", "units", "opcodes", "other_op", "per_bit")
    opcodes = {op.opcode(kind) for op in OPS.values() for kind in op.kinds} | {*map(str.upper, OPS)}
    opcodes.remove("FUSED_OP")  # it costs what its members do
    return EnergyTable(
        keys["source"].text(),
        {key.choice("unit", known_units()): _picojoules(v) for key, v in keys["units"].pairs()},
        {key.choice("opcode", opcodes): _picojoules(v) for key, v in keys["opcodes"].pairs()},
        _picojoules(keys["other_op"]) if keys["other_op"] else None,
        {name: _picojoules(value) for name, value in keys["per_bit"].fields(*_PER_BIT).items()},
        document.location,
    )


def _picojoules(entry: Entry) -> float:
    return entry.number(0, _MOST_PICOJOULES)
