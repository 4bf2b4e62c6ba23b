"""Reads and writes the keys of an array that could be built: word, memory, host and limits."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from ...support.document import Entry
from ...support.errors import NeuraError, did_you_mean
from ...support.limits import MAX_BANKS, MAX_BUS_BITS, MAX_LATENCY, MAX_MEMORY_BYTES
from ..array import Array
from ..hardware import BUILT_LIMITS, Host, InstructionLimits, Scratchpad

HARDWARE_KEYS = ("word_bits", "memory", "instruction")
"""Those in `per_cgra_defaults`."""

_MAX_LIMIT = 4096
_LEAST = {
    "operands": 3,  # those of a select, or of a counter
    "literals": 1,
    "literal_bits": 4,
    "argument_slots": 1,
    "arguments": 4,  # an address, and buffers for a value, an index and a result
    "results": 1,
    "indices": 1,
    "stride_bits": 2,  # for a stride of 1
    "moves": 1,
}
"""Below these, even a small program may have no code. The other limits may be 0."""


def with_hardware(
    array: Array, cgra_keys: dict[str, Entry], host_section: Entry, is_strict: bool
) -> Array:
    word_bits = cgra_keys["word_bits"].integer(32, 64, 64)
    if word_bits not in (32, 64):
        raise cgra_keys["word_bits"].error(f"'word_bits' must be 32 or 64, not {word_bits}")
    host = _read_host(host_section)
    # Release 0.1.0 opened a file with anything under `memory`, but none with these keys.
    is_strict |= any((cgra_keys["word_bits"], cgra_keys["instruction"], host_section))
    memory, notes = _read_memory(cgra_keys["memory"], is_strict)
    return replace(
        array,
        word_bits=word_bits,
        memory=memory,
        notes=(*array.notes, *notes),
        host=host,
        limits=_read_limits(cgra_keys["instruction"], _usual_limits(host)),
    )


def hardware_keys(array: Array) -> dict[str, Any]:
    """The keys of `per_cgra_defaults` that depart from their defaults."""
    keys = {
        "word_bits": array.word_bits != 64 and array.word_bits,
        "memory": _changed(array.memory._asdict(), Scratchpad()._asdict()),
        "instruction": _changed(array.limits._asdict(), InstructionLimits()._asdict()),
    }
    return {key: value for key, value in keys.items() if value}


def host_keys(array: Array) -> dict[str, Any]:
    return _changed(array.host._asdict(), Host()._asdict())


def _changed(own: dict[str, Any], usual: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in own.items() if value != usual[key]}


def _usual_limits(host: Host) -> InstructionLimits:
    return BUILT_LIMITS if host.bus_bits else InstructionLimits()


def _optional(entry: Entry, least: int, most: int) -> int | None:
    return entry.integer(least, most) if entry else None


def _read_host(section: Entry) -> Host:
    keys = section.fields(*Host._fields)
    return Host(
        _optional(keys["bus_bits"], 8, MAX_BUS_BITS),
        keys["cycles_per_op"].integer(1, MAX_LATENCY, 1),
    )


def _read_memory(section: Entry, is_strict: bool) -> tuple[Scratchpad, list[str]]:
    """The scratchpad, and a note on each value that is passed over rather than refused."""
    values, notes = dict[str, int](), list[str]()

    @contextmanager
    def leniently() -> Iterator[None]:
        try:
            yield
        except NeuraError as error:
            if is_strict:
                raise
            notes.append(f"{error.location}: {error.message}, so it has no effect")

    with leniently():
        for key, entry in section.pairs():
            if entry.name in Scratchpad._fields and entry:
                with leniently():
                    values[entry.name] = _memory_value(entry)
            elif is_strict and entry and did_you_mean(entry.name, Scratchpad._fields):
                raise key.unknown("key", Scratchpad._fields)
    return Scratchpad(**values), notes


def _memory_value(entry: Entry) -> int:
    value = entry.integer(1, MAX_BANKS if entry.name == "banks" else MAX_MEMORY_BYTES)
    if entry.name == "interleave_bytes" and value.bit_count() != 1:
        raise entry.error(f"'interleave_bytes' must be a power of two, not {value}")
    return value


def idle_memory_keys(section: Entry, memory: Scratchpad) -> list[str]:
    """Those under `memory` that say nothing about this scratchpad."""
    heeded = Scratchpad._fields if memory.banks else ("banks", "capacity")
    with suppress(NeuraError):  # it is no map, which has a note of its own
        return [entry.name for _, entry in section.pairs() if entry and entry.name not in heeded]
    return []


def _read_limits(section: Entry, usual: InstructionLimits) -> InstructionLimits:
    keys = section.fields(*InstructionLimits._fields)
    same_register = keys.pop("same_register").boolean(usual.same_register)
    given = {
        name: entry.integer(_LEAST.get(name, 0), 64 if name.endswith("_bits") else _MAX_LIMIT)
        for name, entry in keys.items()
        if entry
    }
    return usual._replace(same_register=same_register, **given)
