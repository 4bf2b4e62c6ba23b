"""The rounds of a kernel's tree of counters or loop controls."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..analysis.integers import length_of
from ..target.arithmetic import Trap


class LoopRange(NamedTuple):
    """One loop's place in the tree, and its bounds in one launch."""

    parent: int | None
    start: int
    end: int
    step: int

    @property
    def trips(self) -> int:
        if not self.step:
            raise Trap("a loop's step cannot be 0")
        return length_of(range(self.start, self.end, self.step))


class Span(NamedTuple):
    """Where a loop lies within one step of its parent, in rounds."""

    first: int
    length: int
    period: int


class Rounds:
    """Each round is one step of one leaf, in source order; a loop with no trips takes one round.

    Loops are numbered so that a parent comes before its children, and siblings in order.
    """

    def __init__(self, loops: Mapping[int, LoopRange]) -> None:
        self.loops = loops
        self._children: dict[int | None, list[int]] = defaultdict(list)
        for number in sorted(loops):
            self._children[loops[number].parent].append(number)
        period: dict[int | None, int] = defaultdict(int)
        for number in sorted(loops, reverse=True):
            period[loops[number].parent] += max(1, loops[number].trips * (period[number] or 1))
        self.count = period[None] or 1
        self.paths: dict[int | None, Sequence[Span]] = {None: ()}
        """For each loop, the spans from its outermost ancestor's down to its own."""
        taken: dict[int | None, int] = defaultdict(int)
        for number in sorted(loops):
            parent, each = loops[number].parent, period[number] or 1
            span = Span(taken[parent], loops[number].trips * each, each)
            self.paths[number] = (*self.paths[parent], span)
            taken[parent] += max(1, span.length)

    def index(self, number: int, round: int) -> int | None:
        """A loop's index in a round, or None if the round is not inside the loop."""
        trip = 0
        for first, length, period in self.paths[number]:
            round -= first
            if not 0 <= round < length:
                return None
            trip, round = divmod(round, period)
        loop = self.loops[number]
        return loop.start + trip * loop.step

    @property
    def spine(self) -> int | None:
        """The deepest loop that every leaf is or descends from."""
        found = None
        while len(children := self._children[found]) == 1:
            found = children[0]
        return found
