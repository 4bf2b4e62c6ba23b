"""What an op costs on each tile, in links and slots, whatever its step.

A value is one tree, so a further reader pays for its way from the nearest tile that has the value.
The capacities are priced by Lagrangian relaxation: a link's *toll* rises while a global routing
(over tiles alone) crowds it, and a tile's *rent* while it has more ops than slots. So the move of
one op feels a bottleneck that all share, such as the few links into the memory tiles.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from .cost_map import UNIT
from .problem import UNREACHABLE, Problem

_FAR = 0.5
"""What each link after the first costs on top: only long routes get in each other's way."""
_BRANCH_SHARE, _STAR_SHARE = 0.9, 0.4
"""A reader of a shared value pays for its branch, and for its share of the way from the source."""
_FAN_OUT_SHARING = 0.8
_CROWDED, _JAMMED = 0.7, 1.5
"""A toll rises with the share of the link's slots that are wanted, between these two."""
_TOLL_STEP, _TOLL_KEPT = 0.8, 0.985
_DETOUR = 2
"""In links: how far the global routing goes round a full link."""
_RENT_STEP, _RENT_KEPT = 0.7, 0.99
_SPARE_SLOTS = 0.2
"""The rent of a tile that is just full still creeps up, which leaves ops some room to move."""
_WEIGHT_STEPS = 1024
"""Weights are whole multiples of its inverse, which keeps their sums exact."""


def _from_nearest(ways: NDArray[np.float64]) -> Callable[[frozenset[int]], NDArray[np.float64]]:
    """For a set of tiles, the least of their rows. Most moves leave a value on the same tiles."""
    return lru_cache(1 << 10)(lambda tiles: np.minimum.reduce(ways.take(list(tiles), 0)))


def edge_share(readers: int) -> float:
    """How much of its route one edge of a value pays for, as the routes share links."""
    return float(readers**-_FAN_OUT_SHARING)


class Wiring:
    """Follows the ops' tiles through `add` and `remove`. Tolls and rents are in links."""

    def __init__(self, problem: Problem, period: int) -> None:
        self._problem, self._period, self._count = problem, period, len(problem.tiles)
        edges, nodes = problem.graph.edges, problem.graph.nodes
        self.tiles = [0] * len(nodes)
        self.slots = [1 if problem.spatial_only else node.slots for node in nodes]
        self.tolls, self.rents = np.zeros(len(problem.links)), np.zeros(self._count)
        self._sources = [edges[net[0]].source for net in problem.nets]
        self._readers: list[dict[int, int]] = [{} for _ in problem.nets]
        """For each value, how many ops read it on each tile."""
        self._read: list[list[int]] = [[] for _ in nodes]
        self._shared_in: list[list[int]] = [[] for _ in nodes]
        self._shared_out: list[list[int]] = [[] for _ in nodes]
        self._partners: list[list[tuple[int, int]]] = [[] for _ in nodes]
        """The other end of each of an op's edges, and the first row of that way in the table."""
        weights: list[list[float]] = [[] for _ in nodes]
        for net, source in enumerate(self._sources):
            readers = dict.fromkeys(edges[k].target for k in problem.nets[net])
            readers.pop(source, None)
            is_shared = len(readers) > 1
            share = _STAR_SHARE * edge_share(len(readers)) if is_shared else 1
            self._shared_out[source] += [net] * is_shared
            for reader in readers:
                self._read[reader].append(net)
                self._shared_in[reader] += [net] * is_shared
                self._partners[reader].append((source, 0))
                self._partners[source].append((reader, self._count))
                for end in (source, reader):
                    weights[end].append(round(share * _WEIGHT_STEPS) / _WEIGHT_STEPS)
        self._weights = [np.array([*own, n]) for own, n in zip(weights, self.slots, strict=True)]
        self._table = np.zeros((2 * self._count + 1, self._count))
        """The cost of the way from each tile, of the way to each tile, and the rents."""
        self._measure()

    def add(self, node: int, tile: int) -> None:
        self.tiles[node] = tile
        for net in self._read[node]:
            readers = self._readers[net]
            readers[tile] = readers.get(tile, 0) + 1

    def remove(self, node: int) -> None:
        tile = self.tiles[node]
        for net in self._read[node]:
            readers = self._readers[net]
            readers[tile] -= 1
            if not readers[tile]:
                del readers[tile]

    def costs(self, node: int) -> NDArray[np.float32]:
        """What a removed op would cost on each tile, in the units of the cost map."""
        tiles, readers = self.tiles, self._readers
        rows = [tiles[other] + first for other, first in self._partners[node]]
        rows.append(-1)
        costs: NDArray[np.float64] = self._weights[node].dot(self._table.take(rows, 0))
        for net in self._shared_in[node]:
            costs += self._branch_from(frozenset((tiles[self._sources[net]], *readers[net])))
        for net in self._shared_out[node]:
            costs += self._branch_to(frozenset(readers[net]))
        return costs.astype(np.float32)

    def excess(self) -> NDArray[np.int64]:
        """By how many slots each tile is overfull."""
        return np.bincount(np.repeat(self.tiles, self.slots), minlength=self._count) - self._period

    def update_rents(self) -> None:
        rise = _RENT_STEP * (self.excess() + _SPARE_SLOTS) / self._period
        self.rents = np.maximum(_RENT_KEPT * self.rents + rise, 0)
        self._table[-1] = np.rint(self.rents * UNIT)

    def update_tolls(self) -> None:
        wanted = np.minimum(np.array(self.loads()) / self._period, _JAMMED)
        tolls = np.maximum(_TOLL_KEPT * self.tolls + _TOLL_STEP * (wanted - _CROWDED), 0)
        if (tolls != self.tolls).any():
            self.tolls = tolls
            self._measure()

    def loads(self) -> list[int]:
        """The values on each link, if each tree grows to its nearest reader first."""
        entering, lengths, far = self._problem.entering, self._lengths, self._far
        loads, crowding = [0] * len(lengths), round(_DETOUR * UNIT / self._period)
        for source, readers in zip(self._sources, self._readers, strict=True):
            tree = [self.tiles[source]]
            for tile in sorted(readers, key=far[tree[0]].__getitem__):
                away = far[min([(far[other][tile], other) for other in tree])[1]]
                while 0 < (left := away[tile]) < UNREACHABLE:
                    tree.append(tile)
                    ways = [
                        (away[other] + lengths[link] + crowding * loads[link], link, other)
                        for link, other, _ in entering[tile]
                        if away[other] < left
                    ]
                    _, link, tile = min(ways)
                    loads[link] += 1
        return loads

    def _measure(self) -> None:
        """Finds the cheapest way between all tiles, by the Floyd-Warshall algorithm."""
        problem = self._problem
        self._lengths = [
            min(round(((1 + _FAR) * (link.latency + problem.stopover) + toll) * UNIT), UNREACHABLE)
            for link, toll in zip(problem.links, self.tolls.tolist(), strict=True)
        ]
        far = np.full((self._count, self._count), UNREACHABLE, np.int32)
        for tile, wires in enumerate(problem.leaving):
            for link, other, _ in wires:
                far[tile, other] = self._lengths[link]
        np.fill_diagonal(far, 0)
        for via in range(self._count):
            np.minimum(far, far[:, via, None] + far[via], out=far)
        self._far: list[list[int]] = far.tolist()
        # The first link costs nothing on top, and has no stopover before it.
        ways = np.maximum(far - round((_FAR + (1 + _FAR) * problem.stopover) * UNIT), 0)
        self._table[: self._count], self._table[self._count : -1] = ways, ways.T
        branches = np.rint(self._table[:-1] * _BRANCH_SHARE)
        self._branch_from = _from_nearest(branches[: self._count])
        self._branch_to = _from_nearest(branches[self._count :])
