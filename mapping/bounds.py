"""ResMII and RecMII, what sets them, and the ASAP and ALAP times that an II allows."""

from __future__ import annotations

import math
from collections import Counter, deque
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

from ..support.errors import NeuraError
from .graph import Graph
from .traffic import bank_bound

Arc: TypeAlias = tuple[int, int, int, int]
"""Source, target, latency and distance."""


class Bounds(NamedTuple):
    rec_mii: int
    res_mii: int
    cycle: tuple[int, ...]
    """The edges, in order, of a recurrence that sets `rec_mii`; empty if that is 1."""
    scarce_tiles: frozenset[int]
    """The tiles whose load sets `res_mii`."""
    scarce_nodes: tuple[int, ...]
    """The nodes that make that load."""
    bank_mii: int = 1
    """Below this II a mapping may exist, but its stalls make a round last as long."""

    @property
    def ii(self) -> int:
        return max(self.rec_mii, self.res_mii)

    def with_banks(self, largest_ii: int) -> int:
        """The first II worth trying. Where the banks need too high a one, the array must stall."""
        return max(self.ii, self.bank_mii) if self.bank_mii <= largest_ii else self.ii


def arcs_of(graph: Graph) -> list[Arc]:
    return [(e.source, e.target, graph.latency(e), e.distance) for e in graph.edges]


def bounds(graph: Graph) -> Bounds:
    """No mapping has a lower II than `bounds(graph).ii`. Every node must have a tile."""
    try:
        rec_mii, cycle = recurrence_bound(len(graph.nodes), arcs_of(graph))
    except NeuraError as error:
        raise NeuraError(error.message, graph.location) from None
    res_mii, tiles, nodes = _scarcest(graph)
    bank_mii = bank_bound(graph.traffic)[0] if graph.traffic else 1
    return Bounds(rec_mii, res_mii, cycle, tiles, nodes, bank_mii)


def _scarcest(graph: Graph) -> tuple[int, frozenset[int], tuple[int, ...]]:
    """The highest of the bounds by the tiles' slots and by each unit that ops hold."""
    groups: dict[tuple[str, ...] | None, dict[int, int]] = {None: {}}
    found = []
    for k, node in enumerate(graph.nodes):
        groups[None][k] = node.slots
        if node.holds == "unit":
            groups.setdefault(node.units, {})[k] = node.latency
    for slots in groups.values():
        demand = Counter[frozenset[int]]()
        by_length: dict[int, Counter[frozenset[int]]] = {}
        for k, count in slots.items():
            demand[graph.nodes[k].tiles] += count
        for length in sorted(set(slots.values()) - {1}):
            by_length[length] = Counter(graph.nodes[k].tiles for k in slots if slots[k] >= length)
        # An op's slots are on one tile, so long ops count whole: 3 on 2 tiles take as long as 4.
        for length, counts in {1: demand, **by_length}.items():
            ii, tiles = resource_bound(counts)
            nodes = (k for k in slots if slots[k] >= length and graph.nodes[k].tiles <= tiles)
            found.append((ii * length, tiles, tuple(nodes)))
    return max(found, key=lambda bound: bound[0])


_MAX_UNIONS = 256


def resource_bound(demand: Mapping[frozenset[int], int]) -> tuple[int, frozenset[int]]:
    """From the slots wanted on each set of tiles: the least II, and the tiles that set it.

    By Hall's theorem the fullest union of those sets decides.
    """
    unions = dict.fromkeys([frozenset[int]().union(*demand), *demand])
    for tiles in demand:
        if len(unions) < _MAX_UNIONS:
            unions |= dict.fromkeys([tiles | other for other in unions if tiles & other])

    def load(tiles: frozenset[int]) -> float:
        return sum(count for own, count in demand.items() if own <= tiles) / (len(tiles) or 1)

    fullest = max(unions, key=load)
    return max(1, math.ceil(load(fullest))), fullest


def recurrence_bound(count: int, arcs: Sequence[Arc]) -> tuple[int, tuple[int, ...]]:
    """The maximum cycle ratio, rounded up, and the arcs of a cycle that has it."""
    ii, critical = 1, tuple[int, ...]()
    while cycle := longest_paths(count, arcs, ii)[1]:
        latency, distance = (sum(arcs[k][field] for k in cycle) for field in (2, 3))
        if not distance:
            raise NeuraError("ops depend on each other in a cycle within one round")
        ii, critical = -(-latency // distance), cycle
    return ii, critical


def longest_paths(count: int, arcs: Sequence[Arc], ii: int) -> tuple[list[int], tuple[int, ...]]:
    """Each node's earliest start from 0, or else the arcs of a cycle that is too long for `ii`."""
    leaving: list[list[tuple[int, int, int]]] = [[] for _ in range(count)]
    for k, (source, target, latency, distance) in enumerate(arcs):
        leaving[source].append((k, target, latency - distance * ii))
    start, cause = [0] * count, [-1] * count
    # Visiting along the arcs settles an acyclic graph in one pass.
    forward = 2 * sum(source < target for source, target, *_ in arcs) >= len(arcs)
    queue = deque(range(count) if forward else reversed(range(count)))
    queued, raised = [True] * count, 0
    while queue:
        source = queue.popleft()
        queued[source] = False
        for k, target, weight in leaving[source]:
            if start[source] + weight <= start[target]:
                continue
            start[target], cause[target] = start[source] + weight, k
            raised += 1
            if raised % count == 0 and (cycle := _cycle_among(cause, arcs)):
                return start, cycle
            if not queued[target]:
                queued[target] = True
                queue.append(target)
    return start, ()


def _cycle_among(cause: list[int], arcs: Sequence[Arc]) -> tuple[int, ...]:
    """A cycle of the arcs that last raised each node. Any such cycle has positive weight."""
    walk_of = [-1] * len(cause)
    for first in range(len(cause)):
        node = first
        while walk_of[node] < 0 and cause[node] >= 0:
            walk_of[node], node = first, arcs[cause[node]][0]
        if walk_of[node] == first:
            cycle = [cause[node]]
            while (source := arcs[cycle[-1]][0]) != node:
                cycle.append(cause[source])
            return tuple(reversed(cycle))
    return ()


class Windows(NamedTuple):
    """When each node can start in the shortest schedule that the edges alone allow."""

    earliest: list[int]
    latest: list[int]
    length: int


def windows(graph: Graph, ii: int) -> Windows:
    """`ii` must be at least the recurrence bound."""
    count, arcs = len(graph.nodes), arcs_of(graph)
    earliest = longest_paths(count, arcs, ii)[0]
    # One more node stands for the end of the round.
    backward = [(b, a, latency, distance) for a, b, latency, distance in arcs]
    backward += [(count, k, node.latency, 0) for k, node in enumerate(graph.nodes)]
    tails = longest_paths(count + 1, backward, ii)[0][:count]
    length = max((head + tail for head, tail in zip(earliest, tails, strict=True)), default=0)
    return Windows(earliest, [length - tail for tail in tails], length)
