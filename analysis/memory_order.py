"""The pairs of accesses in a kernel that must stay in order, and the least rounds between them."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from xdsl.ir import Operation

from neura.analysis.access import Access, accesses_in
from neura.analysis.dependence import Dependences, Meeting, conflicting_pairs
from neura.analysis.linear import Linear
from neura.analysis.rounds import Level, RoundModel, rounds_left, rounds_spent

_FARTHEST = 1 << 20


class Order(NamedTuple):
    """`first` in one round may touch what `second` does `distance` rounds later, and no sooner."""

    first: Operation
    second: Operation
    distance: int


class _Orderer:
    def __init__(self, unit: Operation) -> None:
        self.dependences = Dependences()
        self.model = RoundModel(unit, self.dependences.domains)
        self.position = {op: k for k, op in enumerate(unit.walk())}
        self._distances: dict[object, int | None] = {}

    def distance(self, first: Access, second: Access) -> int | None:
        is_ahead = self.position[first.op] < self.position[second.op]
        key = self.dependences.question(first, second), is_ahead
        if key not in self._distances:
            assert first.op.parent is not None and second.op.parent is not None
            places = product(
                self.model.places(first.op.parent), self.model.places(second.op.parent)
            )
            found = (n for a, b in places for n in self._distances_at(first, a, second, b))
            self._distances[key] = min(found, default=None)
        return self._distances[key]

    def _meeting(
        self, first: Access, a: Level, second: Access, b: Level, fixed: Level, same_round: bool
    ) -> Meeting:
        meeting = self.dependences.meeting(
            first, second, lambda atom: self.model.varies(atom, fixed, same_round)
        )
        meeting.facts += [fact for level in a.path for fact in level.facts]
        meeting.facts += [meeting.later(fact) for level in b.path for fact in level.facts]
        return meeting

    def _distances_at(self, first: Access, a: Level, second: Access, b: Level) -> Iterator[int]:
        """The least distance within one iteration of the shared loops, and across each of them."""
        shared = [level for level in a.path if level in b.path]
        floor = self._floor_within(first, a, second, b, shared[-1])
        if floor is not None:
            meeting = self._meeting(first, a, second, b, shared[-1], a is b)
            if meeting.can_happen():
                left, spent = (
                    rounds_left(a.path[len(shared) :]),
                    rounds_spent(b.path[len(shared) :]),
                )
                yield meeting.least(
                    left + meeting.later(spent) + self._between(a, b, shared), floor, _FARTHEST
                )
                if a is b and not floor:
                    return
        for depth in range(1, len(shared)):
            meeting, level = (
                self._meeting(first, a, second, b, shared[depth - 1], False),
                shared[depth],
            )
            skipped = meeting.later(level.iteration) - level.iteration - 1
            meeting.facts.append(skipped)
            if meeting.can_happen():
                left = rounds_left(a.path[depth:]) - rounds_left([level])
                spent = meeting.later(rounds_spent(b.path[depth:]) - rounds_spent([level]))
                yield meeting.least(left + skipped * level.pitch + spent + 1, 1, _FARTHEST)

    def _floor_within(
        self, first: Access, a: Level, second: Access, b: Level, shared: Level
    ) -> int | None:
        """The least rounds from one to the other in an iteration of `shared`. None: no way there."""
        if self.model.is_counted and a is not b:
            leaves = shared.leaves()
            return 1 if leaves.index(a) < leaves.index(b) else None
        start, end = first.op.parent, second.op.parent
        assert start is not None and end is not None
        if start is end:
            return 0 if self.position[first.op] < self.position[second.op] else None
        return self.model.back_edges_between(start, end, shared)

    def _between(self, a: Level, b: Level, shared: list[Level]) -> Linear:
        """The rounds of the sibling counters that stand between two places."""
        if not self.model.is_counted or a is b:
            return Linear()
        siblings = shared[-1].children
        start, end = (siblings.index(level.path[len(shared)]) for level in (a, b))
        return Linear(1 + sum(level.span + 1 for level in siblings[start + 1 : end]))


def memory_order(unit: Operation) -> list[Order]:
    """The orders of a function or kernel in the Neura dialect, before it is flattened."""
    pairs = [(a, b) for a, b in conflicting_pairs(accesses_in(unit)) if a.op is not b.op]
    if not pairs:
        return []
    orderer = _Orderer(unit)
    pairs.sort(key=lambda pair: [orderer.position[access.op] for access in pair])
    distances = ((a.op, b.op, orderer.distance(a, b)) for a, b in pairs)
    return [Order(a, b, distance) for a, b, distance in distances if distance is not None]
