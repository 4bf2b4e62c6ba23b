"""What the host and the array say to each other. docs/hardware.md gives the protocol."""

from __future__ import annotations

from enum import IntEnum

from ..target.array import Array


class Command(IntEnum):
    """The array takes one in each cycle in which it is not busy."""

    IDLE = 0
    LOAD = 1
    """`data` is the next word of a bitstream."""
    ARGUMENT = 2
    """`data` is bus word number `address` of the arguments."""
    START = 3
    """Launches the configuration that begins in row `address` of the control memories."""
    RESULT = 4
    """`read_data` is bus word number `address` of the results, in this cycle."""
    READ = 5
    """`read_data` is one beat of the scratchpad, in the next cycle."""
    WRITE = 6
    WRITE_BYTE = 7


class Cause(IntEnum):
    """Why a launch failed."""

    NONE = 0
    DIVISION = 1
    ADDRESS = 2
    ASSERTION = 3
    NO_CIRCUIT = 4
    ZERO_STEP = 5
    NO_RESULT = 6
    BITSTREAM = 7


def beat_bytes(array: Array) -> int:
    """What a READ or WRITE moves: the most that fits in both a bus word and a bank's word."""
    assert array.host.bus_bits
    return min(array.bank_word_bytes, 1 << (array.host.bus_bits // 8).bit_length() - 1)


def bank_rows(array: Array) -> int:
    """The words in each bank."""
    assert array.memory.capacity
    laps = -(-array.memory.capacity // array.memory.period)
    return laps * array.memory.interleave_bytes // array.bank_word_bytes
