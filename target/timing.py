"""The rule by which cycles are counted. The simulator and every estimate take it from here.

A program takes each launch from its first instruction to its last, with its stalls, the time to
pass its arguments and results, the time to load each configuration that is not resident, and the
time of each op that the host runs.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

_Count = TypeVar("_Count", int, float)
"""Exact in a run. In an estimate it may be a mean."""


class Timing(NamedTuple):
    """The shape of a kernel's modulo schedule."""

    ii: int
    length: int
    """The steps of one round."""
    bits: int = 0
    """Of its bitstream."""
    arguments: int = 0
    """The words that a launch passes in."""
    results: int = 0
    stalls: float = 0.0
    """In an estimate, the cycles for which the banks hold up each round. A run counts its own."""


@dataclass(frozen=True)
class TimingRule:
    cycles_per_host_op: int = 1
    bus_bits: int | None = None
    word_bits: int = 64
    resident_slots: int = 0
    """Of the control memory. With none, as where there is no bus, each load replaces the last."""

    def launch(self, kernel: Timing, rounds: _Count) -> _Count:
        """A round starts every II cycles, and the last one runs to its end."""
        return max(rounds - 1, 0) * kernel.ii + kernel.length

    def stalled(self, kernel: Timing, rounds: float) -> float:
        """What an estimate adds to a launch for its stalls."""
        return rounds * kernel.stalls

    def load(self, kernel: Timing) -> int:
        """With no bus, the tiles fill their control memories in parallel, one slot a cycle."""
        return self._bus_words(kernel.bits) if self.bus_bits else kernel.ii

    def stay_resident(self, kernels: Sequence[Timing]) -> bool:
        """Whether kernels that take turns are each loaded only once."""
        return len(kernels) < 2 or sum(kernel.ii for kernel in kernels) <= self.resident_slots

    def start(self, kernel: Timing) -> int:
        """Passing the arguments, and one cycle to start."""
        return self._bus_words(kernel.arguments * self.word_bits) + 1 if self.bus_bits else 0

    def finish(self, kernel: Timing) -> int:
        """Fetching the results."""
        return self._bus_words(kernel.results * self.word_bits)

    def _bus_words(self, bits: int) -> int:
        return -(-bits // self.bus_bits) if self.bus_bits else 0

    def host(self, ops: int) -> int:
        return ops * self.cycles_per_host_op


IDEAL = TimingRule()
"""For an array whose memory never stalls it, and whose host passes values at no cost."""


class Residency:
    """The configurations in one CGRA's control memories, which are filled as a ring."""

    def __init__(self, slots: int) -> None:
        """With no slots to spare, as on an array with no host bus, each load replaces the last."""
        self._slots = slots
        self._resident: dict[Hashable, int] = {}

    def load(self, configuration: Hashable, ii: int) -> bool:
        """Makes a configuration resident, over the oldest. False if it was resident already."""
        if configuration in self._resident:
            return False
        while self._resident and sum(self._resident.values()) + ii > self._slots:
            del self._resident[next(iter(self._resident))]
        self._resident[configuration] = ii
        return True
