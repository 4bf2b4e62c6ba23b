"""How long a graph's recurrences are, and what fusing some ops would do to them."""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, TypeAlias

from neura.dialects.neura import ArrayOp
from neura.mapping.bounds import recurrence_bound
from neura.mapping.graph import Node
from neura.transforms.fusion.edges import orders_of, readers

_MAX_STEPS = 10_000
"""The steps of one search for paths, which keep the work linear on very large graphs."""

_Steps: TypeAlias = Iterable[tuple[ArrayOp, int]]


class Dependence(NamedTuple):
    target: ArrayOp
    cycles: int
    distance: int


def _longest(starts: _Steps, onward: Callable[[ArrayOp], _Steps]) -> dict[ArrayOp, int] | None:
    """The longest path to each op that the starts lead to. None if that takes too many steps."""
    lengths: dict[ArrayOp, int] = {}
    queue = deque(starts)
    for _ in range(_MAX_STEPS):
        if not queue:
            return lengths
        op, length = queue.popleft()
        if op not in lengths or length > lengths[op]:
            lengths[op] = length
            queue.extend((target, length + weight) for target, weight in onward(op))
    return None


def _reached_from_cycles(onward: Mapping[ArrayOp, _Steps]) -> set[ArrayOp]:
    waiting = Counter(target for steps in onward.values() for target, _ in steps)
    free = [op for op in onward if not waiting[op]]
    for op in free:
        for target, _ in onward.get(op, ()):
            waiting[target] -= 1
            if not waiting[target]:
                free.append(target)
    return {op for op, count in waiting.items() if count}


class Recurrences:
    """Weighs a path as its cycles less `ii` for each round that it spans, so no cycle is above 0.

    `nodes` may change, as long as no recurrence gets longer.
    """

    def __init__(self, nodes: Mapping[ArrayOp, Node]) -> None:
        self.nodes = nodes
        self.ii = self.bound()

    def dependences(self, op: ArrayOp) -> list[Dependence]:
        latency = self.nodes[op].latency
        found = [Dependence(user, latency, d) for value in op.values for user, d in readers(value)]
        for order in orders_of(op):
            if order.first.owner is op and isinstance(later := order.second.owner, ArrayOp):
                found.append(Dependence(later, order.delay, order.distance))
        return [dependence for dependence in found if dependence.target in self.nodes]

    def bound(self) -> int:
        """The RecMII of the graph as it is now."""
        number = {op: k for k, op in enumerate(self.nodes)}
        arcs = [
            (number[op], number[d.target], *d[1:]) for op in number for d in self.dependences(op)
        ]
        return recurrence_bound(len(number), arcs)[0]

    def _steps(self, op: ArrayOp) -> list[tuple[ArrayOp, int]]:
        return [(d.target, d.cycles - d.distance * self.ii) for d in self.dependences(op)]

    @cached_property
    def _through(self) -> dict[ArrayOp, dict[ArrayOp, tuple[int, int]]]:
        """For each op, the longest paths from and to each reader of a carried value."""
        forward = {op: self._steps(op) for op in self.nodes}
        backward: dict[ArrayOp, list[tuple[ArrayOp, int]]] = {op: [] for op in forward}
        for op, steps in forward.items():
            for target, weight in steps:
                backward[target].append((op, weight))
        core = _reached_from_cycles(forward) & _reached_from_cycles(backward)
        heads = {d.target for op in core for d in self.dependences(op) if d.distance} & core
        found: dict[ArrayOp, dict[ArrayOp, tuple[int, int]]] = defaultdict(dict)
        for head in heads:
            away = _longest([(head, 0)], lambda op: [s for s in forward[op] if s[0] in core]) or {}
            back = _longest([(head, 0)], lambda op: [s for s in backward[op] if s[0] in core]) or {}
            for op in away.keys() & back.keys():
                found[op][head] = away[op], back[op]
        return found

    def longest_within(self, members: Sequence[ArrayOp]) -> int:
        """The cycles of the longest recurrence through an edge between members, or 0 if none.

        This is of the graph as it was at the first call. A recurrence over several rounds counts
        `ii` cycles less for each further round.
        """
        lengths = [
            self.ii + away + self.nodes[source].latency + self._through[op][head][1]
            for op in members
            for source in members
            if any(operand.owner is source for operand in op.operands)
            for head, (away, _) in self._through[source].items()
            if head in self._through[op]
        ]
        return max([0, *lengths])

    def _returns(self, start: _Steps, stops: Collection[ArrayOp]) -> dict[ArrayOp, int] | None:
        return _longest(start, lambda op: () if op in stops else self._steps(op))

    def has_own_recurrence(self, op: ArrayOp, others: Collection[ArrayOp]) -> bool:
        """Whether an op lies on a recurrence that passes none of `others`."""
        reached = self._returns(self._steps(op), others)
        return reached is None or op in reached

    def _inner_chains(self, members: Sequence[ArrayOp]) -> dict[tuple[ArrayOp, ArrayOp], int]:
        """The cycles from the start of one member to the end of another that it leads to."""

        def onward(op: ArrayOp) -> _Steps:
            users = (user for user in members if any(v.owner is op for v in user.operands))
            return [(user, self.nodes[user].latency) for user in users]

        return {
            (first, last): cycles
            for first in members
            for last, cycles in (
                _longest([(first, self.nodes[first].latency)], onward) or {}
            ).items()
        }

    def _longest_new(
        self, members: Sequence[ArrayOp], replaced: Collection[ArrayOp], latency: int
    ) -> float:
        """The longest recurrence that a fused op would make, or make longer."""
        chains, longest = self._inner_chains(members), -float("inf")
        for last in replaced:
            entries = [first for first in members if chains.get((first, last), 0) < latency]
            added = latency - self.nodes[last].latency
            exits = [
                (d.target, d.cycles + max(0, added) - d.distance * self.ii)
                for d in self.dependences(last)
                if d.distance or d.target not in members
            ]
            if entries and (reached := self._returns(exits, replaced)) is None:
                return float("inf")
            longest = max([longest, *(reached[op] for op in entries if reached and op in reached)])
        return longest

    def allows(
        self,
        members: Sequence[ArrayOp],
        replaced: Collection[ArrayOp],
        latency: int,
        may_trade: bool = True,
    ) -> bool:
        """Whether one op of `latency` for the members makes no cycle and lengthens no recurrence.

        With `may_trade`, it may make recurrences that are shorter than the longest it shortens.
        """
        longest = self._longest_new(members, replaced, latency)
        if longest <= 1 - self.ii:  # no II is below 1
            return True
        return may_trade and longest < 0 and longest + self.ii < self._shortened(members, latency)

    def _shortened(self, members: Sequence[ArrayOp], latency: int) -> int:
        """As `longest_within`, of the graph as it is now, where the fused op is the faster."""
        lengths = [0]
        for last in members:
            reached = self._returns(self._steps(last), [last]) or {}
            for (first, end), cycles in self._inner_chains(members).items():
                if end is last and cycles > latency and first in reached:
                    lengths.append(self.ii + reached[first] + cycles - self.nodes[last].latency)
        return max(lengths)
