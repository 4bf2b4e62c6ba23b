"""Reads and writes the keys of an array that could be built: word, memory, host and limits."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ...support.document import Entry
from ...support.limits import MAX_BANKS, MAX_BUS_BITS, MAX_LATENCY, MAX_MEMORY_BYTES
from ..array import Array
from ..hardware import BUILT_LIMITS, Host, InstructionLimits, Scratchpad

HARDWARE_KEYS = ("word_bits", "memory", "instruction")
"""Those in `per_cgra_defaults`."""

_MAX_LIMIT = 4096


def with_hardware(array: Array, cgra_keys: dict[str, Entry], host_section: Entry) -> Array:
    word_bits = cgra_keys["word_bits"].integer(32, 64, 64)
    if word_bits not in (32, 64):
        raise cgra_keys["word_bits"].error(f"'word_bits' must be 32 or 64, not {word_bits}")
    host = _read_host(host_section)
    return replace(
        array,
        word_bits=word_bits,
        memory=_read_memory(cgra_keys["memory"]),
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


def _read_memory(section: Entry) -> Scratchpad:
    keys = section.fields(*Scratchpad._fields)
    interleave = keys["interleave_bytes"].integer(1, MAX_MEMORY_BYTES, 4)
    if interleave.bit_count() != 1:
        message = f"'interleave_bytes' must be a power of two, not {interleave}"
        raise keys["interleave_bytes"].error(message)
    return Scratchpad(
        _optional(keys["banks"], 1, MAX_BANKS),
        interleave,
        _optional(keys["capacity"], 1, MAX_MEMORY_BYTES),
    )


def _read_limits(section: Entry, usual: InstructionLimits) -> InstructionLimits:
    keys = section.fields(*InstructionLimits._fields)
    same_register = keys.pop("same_register").boolean(usual.same_register)
    given = {name: entry.integer(0, _MAX_LIMIT) for name, entry in keys.items() if entry}
    return usual._replace(same_register=same_register, **given)
