"""Refuses an array that cannot be built, and a configuration that its hardware cannot run."""

from __future__ import annotations

from collections.abc import Mapping

from ..support.errors import Location, NeuraError
from ..support.limits import MAX_RTL_MEMORY_BYTES
from ..target.array import Array
from ..target.circuits import timing_of
from ..target.instructions.assembler import Assembly
from ..target.instructions.model import Instruction


def open_keys(array: Array) -> list[str]:
    """The keys that hardware needs, and that the array's file leaves ideal."""
    given = {
        "host.bus_bits": array.host.bus_bits,
        "per_cgra_defaults.memory.banks": array.memory.banks,
        "per_cgra_defaults.memory.capacity": array.memory.capacity,
    }
    return [key for key, value in given.items() if not value]


def require_hardware(array: Array) -> None:
    place = Location(array.file) if array.file else None
    if keys := open_keys(array):
        message = f"the array cannot be built: it has no {' and no '.join(map(repr, keys))}"
        note = "'neura rtl' fills these in, and writes an architecture file to compile for"
        raise NeuraError(message, place, [note])
    if len(array.fabrics) > 1:
        count = len(array.fabrics)
        raise NeuraError(f"the hardware is one CGRA, and 'multi_cgra_defaults' has {count}", place)
    if max(array.memory.capacity or 0, array.memory.period) > MAX_RTL_MEMORY_BYTES:
        limit = MAX_RTL_MEMORY_BYTES >> 20
        raise NeuraError(
            f"the scratchpad is larger than the hardware's limit of {limit} MiB", place
        )


def require_circuits(assembly: Assembly, array: Array, sources: Mapping[int, Location]) -> None:
    """`sources` has the place in the program of each instruction, by its id."""

    def error(op: Instruction, reason: str) -> NeuraError:
        return NeuraError(f"{op} cannot run in RTL: {reason}", sources.get(op.id, op.location))

    for op, reason in assembly.external:
        raise error(op, reason)
    for op in assembly.ops.values():
        cycles = timing_of(array, op.action.name)[0]
        if op.action.result_types and not op.action.body and op.latency != cycles:
            raise error(op, f"it has latency {op.latency}, and the array's unit has {cycles}")
