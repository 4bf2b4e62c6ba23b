"""The pairs of accesses in a kernel that must stay in order, and the least rounds between them."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import islice, pairwise, product
from typing import NamedTuple, TypeVar

from xdsl.ir import Operation

from ..dialects.location import location_of
from ..mapping.graph import DoesNotFit
from ..support.limits import MAX_ACCESS_PAIRS
from .access import Access, data_accesses_in
from .alias_classes import in_different_classes
from .dependence import Dependences
from .dependence_problem import DependenceProblem
from .linear import Linear
from .rounds import Level, RoundModel

_Item = TypeVar("_Item")

_FARTHEST = 1 << 20
_DEEPEST = 10
"""Under more loops than this the test grows slow, so accesses are taken to meet at once."""
_MOST_TRIPS = 64
"""No schedule gains by knowing that a loop of run-time length has more trips than this."""


class Order(NamedTuple):
    """`first` in one round may touch what `second` does `distance` rounds later, and no sooner."""

    first: Operation
    second: Operation
    distance: int


class _Clock:
    """Lower bounds on the rounds that loops take, in a launch in which a dependence arises."""

    def __init__(self, model: RoundModel, problem: DependenceProblem) -> None:
        self.model, self.problem = model, problem
        self._spans: dict[Level, int] = {}

    def span(self, level: Level) -> int:
        """From a loop's first round to its last."""
        if level not in self._spans:
            trips = self._least_trips(level) if level.is_certain else 0
            self._spans[level] = trips and trips * self.pitch(level) - 1 - self._cut(level)
        return self._spans[level]

    def _least_trips(self, level: Level) -> int:
        if (last := level.last) is None or not last.terms:
            return max(0, last.constant + 1) if last else 0
        if any(self.model.varies(atom, self.model.root) for atom in last.atoms()):
            return 0
        return self.problem.least(last + 1, 0, _MOST_TRIPS)

    def pitch(self, level: Level) -> int:
        """From the start of one iteration to the start of the next."""
        turns = level.turn * max(0, len(level.children) - 1)
        return 1 + turns + sum(map(self.span, level.children))

    def _cut(self, level: Level) -> int:
        """What the last iteration may save by leaving early."""
        return sum(self.span(child) for child in level.children if not child.runs_in_last)

    def passing(self, siblings: Sequence[Level]) -> int:
        """The rounds of counters that run one after another."""
        return sum(self.span(level) + 1 for level in siblings)

    def left(self, path: Sequence[Level]) -> Linear:
        """Until the last round of an iteration of `path[0]`, from an iteration of `path[-1]`."""
        total = Linear()
        for outer, level in pairwise(path):
            if level.last is not None:
                total += (level.last - level.iteration) * self.pitch(level) - self._cut(level)
            total += outer.turn and self.passing(outer.children[outer.children.index(level) + 1 :])
        return total

    def spent(self, path: Sequence[Level]) -> Linear:
        """Since the first round of an iteration of `path[0]`, in an iteration of `path[-1]`."""
        total = Linear()
        for outer, level in pairwise(path):
            total += level.iteration * self.pitch(level)
            total += outer.turn and self.passing(outer.children[: outer.children.index(level)])
        return self.problem.later(total)


class AccessRun(NamedTuple):
    """An access in an iteration of an innermost level."""

    access: Access
    level: Level


class Orderer:
    """Finds the least rounds between two accesses that touch the same byte."""

    def __init__(self, unit: Operation) -> None:
        self.dependences = Dependences()
        self.model = RoundModel(unit, self.dependences.domains)
        self.position = {op: k for k, op in enumerate(unit.walk())}
        self._distances: dict[Hashable, int | None] = {}
        self._meetings: dict[Hashable, bool] = {}

    def pairs(self, accesses: list[Access]) -> Iterator[tuple[Access, Access]]:
        found = self.dependences.pairs(
            accesses, lambda atom: self.model.varies(atom, self.model.root)
        )
        return (
            (a, b) for a, b in found if a.op is not b.op and not in_different_classes(a.op, b.op)
        )

    def question(self, first: Access, second: Access) -> Hashable:
        """Equal for pairs that are the same distance apart."""
        is_ahead = self.position[first.op] < self.position[second.op]
        return self.dependences.question(first, second), is_ahead

    def distance(self, first: Access, second: Access) -> int | None:
        if (key := self.question(first, second)) not in self._distances:
            runs = product(self.runs(first), self.runs(second))
            pairs = (pair for pair in runs if self._may_meet(*pair))
            found = (distance for a, b in pairs for distance in self._distances_of(a, b))
            self._distances[key] = min(found, default=None)
        return self._distances[key]

    def _may_meet(self, a: AccessRun, b: AccessRun) -> bool:
        """Whether the two touch the same byte at all, in any rounds and in either order.

        Most pairs of an unrolled body never do, and this one test spares two for each loop.
        """
        if max(len(a.level.path), len(b.level.path)) > _DEEPEST:
            return True
        both = (a, b), (b, a)
        key = frozenset((self.question(x.access, y.access), x.level, y.level) for x, y in both)
        if key not in self._meetings:
            self._meetings[key] = self.problem(a, b, self.model.root).is_feasible()
        return self._meetings[key]

    def runs(self, access: Access) -> list[AccessRun]:
        assert access.op.parent is not None
        return [AccessRun(access, level) for level in self.model.places(access.op.parent)]

    def problem(
        self, a: AccessRun, b: AccessRun, fixed: Level, same_round: bool = False
    ) -> DependenceProblem:
        problem = self.dependences.problem(
            a.access, b.access, lambda atom: self.model.varies(atom, fixed, same_round)
        )
        problem.facts += [fact for level in a.level.path for fact in level.facts]
        problem.facts += [problem.later(fact) for level in b.level.path for fact in level.facts]
        return problem

    def _distances_of(self, a: AccessRun, b: AccessRun) -> Iterator[int]:
        """The least distance within one iteration of the shared loops, and across each of them."""
        if max(len(a.level.path), len(b.level.path)) > _DEEPEST:
            yield 0 if self._floor(a, b, self.model.root) == 0 else 1
            return
        depth = sum(level in b.level.path for level in a.level.path) - 1
        if (distance := self._within(a, b, depth)) is not None:
            yield distance
        while depth and (distance is None or distance > 1):
            if (distance := self._across(a, b, depth)) is not None:
                yield distance
            depth -= 1

    def _within(self, a: AccessRun, b: AccessRun, depth: int) -> int | None:
        """In one iteration of the deepest level that the two share."""
        shared, from_path, to_path = a.level.path[depth], a.level.path[depth:], b.level.path[depth:]
        if (floor := self._floor(a, b, shared)) is None:
            return None
        problem = self.problem(a, b, shared, a.level is b.level)
        if not problem.is_feasible():
            return None
        clock = _Clock(self.model, problem)
        rounds = clock.left(from_path) + clock.spent(to_path)
        if shared.turn and shared.children:
            # `left` runs to the end of the iteration and `spent` from its start.
            rounds -= clock.pitch(shared) - 1
        return problem.least(rounds, floor, _FARTHEST)

    def _across(self, a: AccessRun, b: AccessRun, depth: int) -> int | None:
        """From one iteration of the shared level at `depth` to a later one."""
        level, problem = a.level.path[depth], self.problem(a, b, a.level.path[depth - 1])
        skipped = problem.later(level.iteration) - level.iteration - 1
        problem.facts.append(skipped)
        if not problem.is_feasible():
            return None
        clock = _Clock(self.model, problem)
        ends = clock.left(a.level.path[depth:]) + clock.spent(b.level.path[depth:])
        return problem.least(ends + skipped * clock.pitch(level) + 1, 1, _FARTHEST)

    def _floor(self, a: AccessRun, b: AccessRun, shared: Level) -> int | None:
        """The least rounds from one to the other in an iteration of `shared`. None: no way."""
        if self.model.is_counted and a.level is not b.level:
            leaves = shared.leaves()
            return 1 if leaves.index(a.level) < leaves.index(b.level) else None
        return self.floor_in_round(a.access.op, b.access.op, shared)

    def floor_in_round(self, first: Operation, second: Operation, shared: Level) -> int | None:
        assert first.parent is not None and second.parent is not None
        if first.parent is second.parent:
            return 0 if self.position[first] < self.position[second] else None
        return self.model.back_edges_between(first.parent, second.parent, shared)


def limited(found: Iterable[_Item], unit: Operation) -> list[_Item]:
    """Pairs of accesses, unless there are too many to order."""
    pairs = list(islice(found, MAX_ACCESS_PAIRS + 1))
    if len(pairs) > MAX_ACCESS_PAIRS:
        message = f"more than the limit of {MAX_ACCESS_PAIRS} pairs of accesses may conflict"
        raise DoesNotFit(message, location_of(unit))
    return pairs


def memory_order(unit: Operation) -> list[Order]:
    """The orders of a function or kernel in the Neura dialect that still has its blocks."""
    accesses = data_accesses_in(unit)
    if not any(access.writes for access in accesses):
        return []
    orderer = Orderer(unit)
    pairs = limited(orderer.pairs(accesses), unit)
    pairs.sort(key=lambda pair: [orderer.position[access.op] for access in pair])
    distances = ((a.op, b.op, orderer.distance(a, b)) for a, b in pairs)
    return [Order(a, b, distance) for a, b, distance in distances if distance is not None]
