"""What bounds an array that could be built: its scratchpad, its host's bus and its tiles' word."""

from __future__ import annotations

from math import lcm
from typing import NamedTuple


class Scratchpad(NamedTuple):
    """The data memory. With neither banks nor a capacity it is ideal."""

    banks: int | None = None
    """None where any number of tiles reach memory in one cycle."""
    interleave_bytes: int = 4
    capacity: int | None = None
    """In bytes."""

    def bank_of(self, address: int) -> int:
        return address // self.interleave_bytes % (self.banks or 1)

    @property
    def period(self) -> int:
        """The bytes after which the banks repeat."""
        return self.interleave_bytes * (self.banks or 1)

    @property
    def origin(self) -> int:
        """The address of its first byte. That is in bank 0, and is not the null pointer."""
        return lcm(self.period, 64)


class Host(NamedTuple):
    """The processor that launches kernels, and runs the code between them."""

    bus_bits: int | None = None
    """None where arguments are free, and a configuration loads in II cycles."""
    cycles_per_op: int = 1


class InstructionLimits(NamedTuple):
    """What one slot of a tile's control memory, and one launch, can hold. None is no limit."""

    operands: int | None = None
    """The sources of one op, constants included."""
    literals: int | None = None
    """The different literals among them."""
    literal_bits: int | None = None
    """Of a literal, which the tile sign-extends to a word. None is the whole word."""
    argument_slots: int | None = None
    """The different arguments, sizes of arguments and addresses of globals among them."""
    arguments: int | None = None
    """Those of a whole launch, each of which is one word."""
    results: int | None = None
    """The words that a launch gives back."""
    indices: int | None = None
    """Of one GEP or indexed access."""
    stride_bits: int | None = None
    """Of each of its strides, which are signed."""
    offset_bits: int | None = None
    """Of its constant offset, which is signed."""
    moves: int | None = None
    """The moves of a tile in one slot."""
    moves_beside_op: int | None = None
    """Those in a slot in which the tile also starts an op."""
    counters: int | None = None
    """The loops in a kernel's tree of counters."""
    prologue: int | None = None
    """The most laps of II cycles that an instruction waits before its round 0."""
    fused_grants: int | None = None
    """The negations and grants inside one fused op."""
    same_register: bool = True
    """Whether an op may write a register that it reads."""

    @property
    def are_set(self) -> bool:
        return self != InstructionLimits()


BUILT_LIMITS = InstructionLimits(
    operands=5,
    literals=3,
    argument_slots=4,
    arguments=64,
    results=16,
    indices=3,
    stride_bits=20,
    offset_bits=20,
    counters=8,
    prologue=63,
    fused_grants=4,
)
"""For the limits that a file with a host bus leaves out, since a bitstream's words are finite."""
