"""The rule by which cycles are counted. The simulator and every estimate take it from here.

A program takes each launch from its first instruction to its last, the time to load each
configuration that is not the current one, and the time of each op that the host runs.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple, TypeVar

_Count = TypeVar("_Count", int, float)
"""Exact in a run. In an estimate it may be a mean."""


class Timing(NamedTuple):
    """The shape of a kernel's modulo schedule."""

    ii: int
    length: int
    """The steps of one round."""


@dataclass(frozen=True)
class TimingRule:
    cycles_per_host_op: int = 1

    def launch(self, kernel: Timing, rounds: _Count) -> _Count:
        """A round starts every II cycles, and the last one runs to its end."""
        return max(rounds - 1, 0) * kernel.ii + kernel.length

    def load(self, kernel: Timing) -> int:
        """The tiles fill their control memories in parallel, one slot a cycle."""
        return kernel.ii

    def host(self, ops: int) -> int:
        return ops * self.cycles_per_host_op


IDEAL = TimingRule()
"""For an array whose memory never stalls it, and whose host passes values at no cost."""
