"""How long a graph's recurrences are, and what fusing some ops would do to them.

A fused op waits for the sources of all its members and then gives all their results. So it can
make a recurrence shorter, but also longer, or close a new one through ops outside it.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache, cached_property
from typing import TypeAlias

from ...analysis.graph import Dependence, dependences_of
from ...dialects.neura import ArrayOp
from ...mapping.bounds import recurrence_bound
from ...mapping.graph import Graph, Node
from ...mapping.problem import UNREACHABLE, Distances, Problem
from ...target.array import Array
from .paths import Steps, longest_from, reached_from_cycles

_MAX_REGION = 512
"""The ops that one check may visit, which keeps the work linear. Past that, it refuses."""

_Chains: TypeAlias = dict[tuple[ArrayOp, ArrayOp], int]


class Recurrences:
    """As in modulo scheduling, an edge weighs its cycles less `ii` for each round that it spans.

    At the RecMII no cycle weighs more than 0, so longest paths are well defined. `nodes` may
    change, as long as no recurrence gets longer.
    """

    def __init__(self, nodes: Mapping[ArrayOp, Node], array: Array) -> None:
        self.nodes, self._array = nodes, array
        self._detour = cache(self._shortest_detour)
        self._before: dict[ArrayOp, dict[ArrayOp, list[Dependence]]] = defaultdict(dict)
        self._after: dict[ArrayOp, dict[ArrayOp, list[Dependence]]] = defaultdict(dict)
        for op in nodes:
            self._read_edges_into(op)
        self._places = {op: k for k, op in enumerate(nodes)}
        self._place = self._places.__getitem__
        self.ii = self.bound()

    def contract(self, replaced: Sequence[ArrayOp], new: ArrayOp) -> None:
        """Updates the edges after `new` has replaced these ops."""
        self._places[new] = self._places.pop(replaced[-1])
        users = [user for op in replaced for user in self._after[op]]
        for op in dict.fromkeys([*replaced, new, *users]):
            for source in self._before.pop(op, ()):
                del self._after[source][op]
            if op in self.nodes:
                self._read_edges_into(op)

    def _read_edges_into(self, op: ArrayOp) -> None:
        for d in dependences_of(op):
            if d.source in self.nodes:
                self._before[op][d.source] = self._after[d.source].setdefault(op, [])
                self._after[d.source][op].append(d)

    def dependences(self, op: ArrayOp) -> list[Dependence]:
        """The edges out of an op."""
        return [d for edges in self._after[op].values() for d in edges]

    def _shortest_detour(self, sources: frozenset[int], targets: frozenset[int]) -> int:
        """The cycles beyond one hop that a value needs from any of these tiles to any of those.

        0 where there is no way, which is for the mapper to report.
        """
        if sources & targets:
            return 0
        tiles = Problem(Graph((), ()), self._array)
        cycles = Distances(tiles.leaving, 0).from_any({tiles.index[tile] for tile in sources})
        nearest = min((cycles[tiles.index[tile]] for tile in targets), default=UNREACHABLE)
        return nearest - 1 if nearest < UNREACHABLE else 0

    def _cycles(self, d: Dependence, source: Node, tiles: frozenset[int] | None = None) -> int:
        """From the start of a dependence's source to that of its target, were that on `tiles`."""
        if d.delay is not None:
            return d.delay
        tiles = self.nodes[d.target].tiles if tiles is None else tiles
        return source.latency + self._detour(source.tiles, tiles)

    def _weight(self, d: Dependence, source: Node, tiles: frozenset[int] | None = None) -> int:
        return self._cycles(d, source, tiles) - d.distance * self.ii

    def bound(self) -> int:
        """The RecMII of the graph as it is now, with the hops between unlike tiles counted in."""
        number = {op: k for k, op in enumerate(self.nodes)}
        arcs = [
            (number[op], number[d.target], self._cycles(d, node), d.distance)
            for op, node in self.nodes.items()
            for d in self.dependences(op)
        ]
        return recurrence_bound(len(number), arcs)[0]

    def _steps(self, op: ArrayOp) -> list[tuple[ArrayOp, int]]:
        return [(d.target, self._weight(d, self.nodes[op])) for d in self.dependences(op)]

    @cached_property
    def _head_paths(self) -> dict[ArrayOp, dict[ArrayOp, tuple[int, int]]]:
        """For each op on a recurrence, the longest paths to it from each head, and back to that.

        A head is an op that reads a value of an earlier round, as a phi does.
        """
        forward = {op: self._steps(op) for op in self.nodes}
        backward: dict[ArrayOp, list[tuple[ArrayOp, int]]] = {op: [] for op in forward}
        for op, steps in forward.items():
            for target, weight in steps:
                backward[target].append((op, weight))
        core = reached_from_cycles(forward) & reached_from_cycles(backward)
        heads = {d.target for op in core for d in self.dependences(op) if d.distance} & core
        found: dict[ArrayOp, dict[ArrayOp, tuple[int, int]]] = defaultdict(dict)
        for steps in (*forward.values(), *backward.values()):
            steps[:] = [step for step in steps if step[0] in core]
        for head in heads:
            away = longest_from([(head, 0)], forward.__getitem__, self._place) or {}
            back = longest_from([(head, 0)], backward.__getitem__, lambda o: -self._place(o)) or {}
            for op in away.keys() & back.keys():
                found[op][head] = away[op], back[op]
        return found

    def longest_within(self, members: Sequence[ArrayOp]) -> int:
        """The cycles of the longest recurrence through an edge between members, or 0 if none.

        It measures the graph as it was at the first call. A recurrence over several rounds counts
        `ii` cycles less for each further round.
        """
        lengths = [
            self.ii + away + self.nodes[source].latency + self._head_paths[op][head][1]
            for op in members
            for source in members
            if any(operand.owner is source for operand in op.operands)
            for head, (away, _) in self._head_paths[source].items()
            if head in self._head_paths[op]
        ]
        return max([0, *lengths])

    def _region(
        self, starts: Iterable[ArrayOp], goals: Iterable[ArrayOp], stops: Collection[ArrayOp]
    ) -> Collection[ArrayOp] | None:
        """A set of ops that holds every path from a start to a goal, by bidirectional search.

        It is what the starts reach or what reaches the goals, whichever is found whole first.
        """
        ahead, behind = list(dict.fromkeys(starts)), list(goals)
        ahead_set, behind_set = set(ahead), set(behind)
        for k in range(_MAX_REGION):
            if k == len(ahead) or k == len(behind):
                return ahead_set if k == len(ahead) else behind_set
            for op in () if ahead[k] in stops else self._after[ahead[k]]:
                if op not in ahead_set:
                    ahead_set.add(op)
                    ahead.append(op)
            for op in self._before[behind[k]]:
                if op not in behind_set and op not in stops:
                    behind_set.add(op)
                    behind.append(op)
        return None

    def _paths(
        self,
        starts: Steps,
        goals: Collection[ArrayOp],
        stops: Collection[ArrayOp],
        steps: Callable[[ArrayOp], Steps],
    ) -> dict[ArrayOp, int] | None:
        """The longest path to each goal that is reached without passing a stop. None if unknown."""
        if not goals:
            return {}
        starts = list(starts)
        if (region := self._region((op for op, _ in starts), goals, stops)) is None:
            return None

        def onward(op: ArrayOp) -> Steps:
            return () if op in stops else [step for step in steps(op) if step[0] in region]

        lengths = longest_from(
            [start for start in starts if start[0] in region], onward, self._place
        )
        return lengths and {op: lengths[op] for op in goals if op in lengths}

    def has_own_recurrence(self, op: ArrayOp, others: Collection[ArrayOp]) -> bool:
        """Whether an op may lie on a recurrence that passes none of `others`."""
        return self._paths(self._steps(op), [op], others, self._steps) != {}

    def _internal_latencies(self, members: Sequence[ArrayOp]) -> _Chains:
        """The cycles from the start of one member to the end of another that it leads to."""

        def onward(op: ArrayOp) -> Steps:
            users = (user for user in members if any(v.owner is op for v in user.operands))
            return [(user, self.nodes[user].latency) for user in users]

        chains: _Chains = {}
        for first in members:
            reached = longest_from([(first, self.nodes[first].latency)], onward, self._place) or {}
            chains |= {(first, last): cycles for last, cycles in reached.items()}
        return chains

    def _longest_new(
        self, members: Sequence[ArrayOp], replaced: Collection[ArrayOp], new: Node
    ) -> float:
        """The weight of the longest recurrence that the fused op `new` would make or lengthen."""
        chains, longest = self._internal_latencies(members), -math.inf
        delay_in = {op: self._added_input_delay(op, members, new) for op in members}

        def rerouted(op: ArrayOp) -> Steps:
            for d in self.dependences(op):
                tiles = new.tiles if d.target in members else self.nodes[d.target].tiles
                yield d.target, self._weight(d, self.nodes[op], tiles)

        for last in replaced:
            exits = [d for d in self.dependences(last) if d.distance or d.target not in members]
            old = [(d.target, self._weight(d, self.nodes[last])) for d in exits]
            moved = [
                (d.target, self._weight(d, new, new.tiles if d.target in members else None))
                for d in exits
            ]
            delay_out = max((b[1] - a[1] for a, b in zip(old, moved, strict=True)), default=0)
            # In `%p = mul ...; %s = add %p, ...`, a path from the mul's source to the add's user
            # spends the mul's latency before the add starts. Fusing saves those cycles, so the
            # path may grow by as many elsewhere, in routes to and from the fused op's tiles.
            slack = {
                op: chains.get((op, last), -math.inf) - self.nodes[last].latency for op in members
            }
            entries = [op for op in members if delay_in[op] + delay_out > slack[op]]
            if (after := self._paths(moved, entries, replaced, rerouted)) is None:
                return math.inf
            chained = [op for op in after if (op, last) in chains]
            before = self._paths(old, chained, replaced, self._steps) or {}
            longer = (n for op, n in after.items() if n > before.get(op, -math.inf) + slack[op])
            longest = max([longest, *longer])
        return longest

    def _added_input_delay(self, member: ArrayOp, members: Collection[ArrayOp], new: Node) -> int:
        """The most cycles by which a member's source would take longer to reach the fused op."""
        sources = [self.nodes[op].tiles for op in self._before[member] if op not in members]
        tiles = self.nodes[member].tiles
        return max([0, *(self._detour(s, new.tiles) - self._detour(s, tiles) for s in sources)])

    def _longest_shortened(self, members: Sequence[ArrayOp], latency: int) -> float:
        """The longest recurrence that a fused op would make shorter."""
        chains, longest = self._internal_latencies(members), -math.inf
        for last in members:
            firsts = [first for first in members if chains.get((first, last), 0) > latency]
            reached = self._paths(self._steps(last), firsts, [last], self._steps) or {}
            for first, length in reached.items():
                longest = max(longest, length + chains[first, last] - self.nodes[last].latency)
        return longest

    def allows(
        self,
        members: Sequence[ArrayOp],
        replaced: Collection[ArrayOp],
        new: Node,
        may_trade: bool = True,
    ) -> bool:
        """Whether one op for the members makes no cycle and lengthens no recurrence.

        With `may_trade` it may lengthen some, if they stay shorter than one that it shortens was.
        """
        longest = self._longest_new(members, replaced, new)
        if longest <= 1 - self.ii:  # no II is below 1
            return True
        is_traded = may_trade and longest < 0
        return is_traded and longest < self._longest_shortened(members, new.latency)
