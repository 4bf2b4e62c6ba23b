"""Turns what an engine has counted into the profile of a kernel."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from operator import add, sub

from ..target.ops import OPS
from .circuit import Circuit
from .profile import Counts, KernelProfile


class Ledger:
    """The raw counts of one configuration's launches from one place in the source."""

    def __init__(self, tally: KernelProfile, circuit: Circuit, tiles: int) -> None:
        self.tally, self._circuit, self._tiles = tally, circuit, tiles
        self.laps = 0
        self._counts: Sequence[int] = ()
        """The true results by the circuit's counters, and then the words of each bank."""

    def add(self, before: Sequence[int], after: Sequence[int]) -> None:
        """Takes two readings of the counts, between which only these launches have run."""
        change = map(sub, after, before)
        self._counts = list(map(add, self._counts, change) if self._counts else change)

    def report(self) -> None:
        """Brings the tally up to date. That waits until it is needed, to keep launches short."""
        circuit, tally, counts = self._circuit, self.tally, self._counts
        firings, accesses, workers = Counter[str](), 0, list[int]()
        for firing in circuit.firings:
            true = counts[firing.counters.start]
            firings[firing.action.opcode] += true
            accesses += true * bool(OPS[firing.action.name].memory)
            workers += [true] * firing.works
        tally.firings, tally.useful_firings = self.laps * len(workers), sum(workers)
        traffic = {
            kind: sum(counts[counter] * uses for counter, uses in causes.items())
            for kind, causes in circuit.traffic.items()
        }
        tally.counts = Counts(
            dict(sorted((+firings).items())),
            bank_accesses=tuple(counts[circuit.counters :]) or (accesses,),
            control_reads=self._tiles * tally.cycles,
            **traffic,
        )
