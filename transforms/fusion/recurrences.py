"""How long a graph's recurrences are, and what fusing some ops would do to them."""

from __future__ import annotations

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, TypeAlias

from neura.dialects.neura import ArrayOp
from neura.mapping.bounds import recurrence_bound
from neura.mapping.graph import Node
from neura.transforms.fusion.edges import orders_of, predecessors, readers

# Limits on one search for paths, which keep the work linear. Past them, a match is left unfused.
_MAX_REGION = 512
_MAX_STEPS = 4096

_Steps: TypeAlias = Iterable[tuple[ArrayOp, int]]
_Chains: TypeAlias = dict[tuple[ArrayOp, ArrayOp], int]


class Dependence(NamedTuple):
    target: ArrayOp
    cycles: int
    distance: int


def _longest(
    starts: _Steps, onward: Callable[[ArrayOp], _Steps], place: Callable[[ArrayOp], int]
) -> dict[ArrayOp, int] | None:
    """The longest path to each op that the starts lead to. None if that takes too many steps.

    `place` numbers the ops roughly along the paths, so that few are visited twice.
    """
    lengths: dict[ArrayOp, int] = {}
    queue: list[int] = []
    queued: dict[int, ArrayOp] = {}
    arrivals = starts
    for _ in range(_MAX_STEPS):
        for op, length in arrivals:
            if length > lengths.get(op, -math.inf):
                lengths[op] = length
                if (number := place(op)) not in queued:
                    queued[number] = op
                    heapq.heappush(queue, number)
        if not queue:
            return lengths
        op = queued.pop(heapq.heappop(queue))
        arrivals = [(target, lengths[op] + weight) for target, weight in onward(op)]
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
        self._dependences: dict[ArrayOp, list[Dependence]] = {}
        self._places = {op: k for k, op in enumerate(nodes)}
        self._place = self._places.__getitem__
        self.ii = self.bound()

    def follow(self, members: Sequence[ArrayOp], new: ArrayOp) -> None:
        """Takes note that an op now does the work of the members, the last of which is gone."""
        self._places[new] = self._places.pop(members[-1])
        for op in (*members, *predecessors(new)):
            self._dependences.pop(op, None)

    def dependences(self, op: ArrayOp) -> list[Dependence]:
        if op not in self._dependences:
            self._dependences[op] = self._read_dependences(op)
        return self._dependences[op]

    def _read_dependences(self, op: ArrayOp) -> list[Dependence]:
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
        for steps in (*forward.values(), *backward.values()):
            steps[:] = [step for step in steps if step[0] in core]
        for head in heads:
            away = _longest([(head, 0)], forward.__getitem__, self._place) or {}
            back = _longest([(head, 0)], backward.__getitem__, lambda op: -self._place(op)) or {}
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

    def _region(
        self, starts: Iterable[ArrayOp], goals: Iterable[ArrayOp], stops: Collection[ArrayOp]
    ) -> Collection[ArrayOp] | None:
        """Ops that include every path from a start to a goal: the smaller of the two cones."""
        ahead, behind = list(dict.fromkeys(starts)), list(goals)
        ahead_set, behind_set = set(ahead), set(behind)
        for k in range(_MAX_REGION):
            if k == len(ahead) or k == len(behind):
                return ahead_set if k == len(ahead) else behind_set
            later = () if ahead[k] in stops else (d.target for d in self.dependences(ahead[k]))
            earlier = (op for op in predecessors(behind[k]) if op not in stops)
            for found, cone, seen in ((later, ahead, ahead_set), (earlier, behind, behind_set)):
                cone += (new := [op for op in dict.fromkeys(found) if op not in seen])
                seen.update(new)
        return None

    def _paths(
        self, starts: _Steps, goals: Collection[ArrayOp], stops: Collection[ArrayOp]
    ) -> dict[ArrayOp, int] | None:
        """The longest path to each goal that is reached without passing a stop. None if unknown."""
        starts = list(starts)
        if (region := self._region((op for op, _ in starts), goals, stops)) is None:
            return None

        def onward(op: ArrayOp) -> _Steps:
            return () if op in stops else [step for step in self._steps(op) if step[0] in region]

        lengths = _longest([start for start in starts if start[0] in region], onward, self._place)
        return lengths and {op: lengths[op] for op in goals if op in lengths}

    def has_own_recurrence(self, op: ArrayOp, others: Collection[ArrayOp]) -> bool:
        """Whether an op may lie on a recurrence that passes none of `others`."""
        return self._paths(self._steps(op), [op], others) != {}

    def _inner_chains(self, members: Sequence[ArrayOp]) -> _Chains:
        """The cycles from the start of one member to the end of another that it leads to."""

        def onward(op: ArrayOp) -> _Steps:
            users = (user for user in members if any(v.owner is op for v in user.operands))
            return [(user, self.nodes[user].latency) for user in users]

        chains: _Chains = {}
        for first in members:
            reached = _longest([(first, self.nodes[first].latency)], onward, self._place) or {}
            chains |= {(first, last): cycles for last, cycles in reached.items()}
        return chains

    def _longest_new(
        self, members: Sequence[ArrayOp], replaced: Collection[ArrayOp], latency: int
    ) -> float:
        """The longest recurrence that a fused op would make, or make longer."""
        chains, longest = self._inner_chains(members), -math.inf
        for last in replaced:
            entries = [first for first in members if chains.get((first, last), 0) < latency]
            if not entries:
                continue
            added = max(0, latency - self.nodes[last].latency)
            exits = (
                (d.target, d.cycles + added - d.distance * self.ii)
                for d in self.dependences(last)
                if d.distance or d.target not in members
            )
            if (reached := self._paths(exits, entries, replaced)) is None:
                return math.inf
            longest = max([longest, *reached.values()])
        return longest

    def _longest_shortened(self, members: Sequence[ArrayOp], latency: int) -> float:
        """The longest recurrence that a fused op would make shorter."""
        chains, longest = self._inner_chains(members), -math.inf
        for last in members:
            firsts = [first for first in members if chains.get((first, last), 0) > latency]
            for first, length in (self._paths(self._steps(last), firsts, [last]) or {}).items():
                longest = max(longest, length + chains[first, last] - self.nodes[last].latency)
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
        return may_trade and longest < 0 and longest < self._longest_shortened(members, latency)
