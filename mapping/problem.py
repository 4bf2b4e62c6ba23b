"""A graph and a part of an array, indexed for searching."""

from __future__ import annotations

from collections.abc import Collection
from functools import cached_property
from heapq import heappop, heappush
from typing import NamedTuple

from ..target.array import Array
from .bounds import windows
from .graph import Graph, Node

UNREACHABLE = 10**6
NO_DEADLINE = 10**9
START, FINISH = 0, 1


class Wire(NamedTuple):
    """A link as one of its ends sees it."""

    link: int
    """Its place in `Problem.links`."""
    tile: int
    """The other end."""
    latency: int


class Distances(dict[int, list[int]]):
    """Cycles between one tile and each other over `wires`, found when first asked for."""

    def __init__(self, wires: list[list[Wire]], stopover: int) -> None:
        """A value spends `stopover` cycles on each tile that it passes."""
        self._wires, self._stopover = wires, stopover

    def __missing__(self, origin: int) -> list[int]:
        found = self[origin] = self.from_any([origin])
        return found

    def from_any(self, origins: Collection[int]) -> list[int]:
        """The cycles to each tile from the nearest of the origins, by Dijkstra's algorithm."""
        found = [0 if tile in origins else UNREACHABLE for tile in range(len(self._wires))]
        heap = sorted((0, origin) for origin in origins)
        while heap:
            cycles, tile = heappop(heap)
            cycles += self._stopover * (tile not in origins)
            for _, other, latency in self._wires[tile]:
                if cycles + latency < found[other]:
                    found[other] = cycles + latency
                    heappush(heap, (cycles + latency, other))
        return found


class Problem:
    """What every search reads. Tiles and links go by their places in `tiles` and `links`."""

    def __init__(
        self,
        graph: Graph,
        array: Array,
        region: Collection[int] | None = None,
        spatial_only: bool = False,
    ) -> None:
        self.array, self.spatial_only = array, spatial_only
        self.tiles = [tile for tile in array.tiles if region is None or tile.id in region]
        self.index = {tile.id: k for k, tile in enumerate(self.tiles)}
        self.links = [k for k in array.links if k.source in self.index and k.target in self.index]
        self.leaving: list[list[Wire]] = [[] for _ in self.tiles]
        self.entering: list[list[Wire]] = [[] for _ in self.tiles]
        for k, link in enumerate(self.links):
            source, target = self.index[link.source], self.index[link.target]
            self.leaving[source].append(Wire(k, target, link.latency))
            self.entering[target].append(Wire(k, source, link.latency))
        self.stopover = int(array.bypass_limit == 0)
        """The cycles that a value spends on each tile that it passes."""
        self.hops_from = Distances(self.leaving, self.stopover)
        self.hops_to = Distances(self.entering, self.stopover)

        self.edges_at: list[list[int]] = [[] for _ in graph.nodes]
        """The edges into and out of each node."""
        self.nets: list[list[int]] = []
        """The edges that carry each value."""
        self.net_of = [-1] * len(graph.edges)
        self.inputs: list[set[tuple[int, int]]] = [set() for _ in graph.nodes]
        """The values that each node reads, as (net, distance)."""
        self._index_edges(graph)
        self.graph = graph._replace(nodes=self._narrowed(graph))
        """The graph, with only those tiles of the region for each node that can feed it."""
        indices = {n.tiles: sorted(map(self.index.__getitem__, n.tiles)) for n in self._kinds()}
        self.allowed = [indices[node.tiles] for node in self.graph.nodes]
        self.claims = self._claims()
        """For each node, the parts of its tile that it takes, as (part, steps after its start)."""
        self.parts = 1 + max((part for own in self.claims for part, _ in own), default=0)

    def _kinds(self) -> Collection[Node]:
        return {node.tiles: node for node in self.graph.nodes}.values()

    def _index_edges(self, graph: Graph) -> None:
        nets: dict[tuple[int, int], int] = {}
        for k, edge in enumerate(graph.edges):
            for node in {edge.source, edge.target}:
                self.edges_at[node].append(k)
            if edge.is_value:
                net = self.net_of[k] = nets.setdefault((edge.source, edge.result), len(nets))
                if net == len(self.nets):
                    self.nets.append([])
                self.nets[net].append(k)
                self.inputs[edge.target].add((net, edge.distance))

    def ports_in(self, tile: int) -> int:
        """How many values can reach a tile's unit in one cycle."""
        return len(self.entering[tile]) + self.tiles[tile].register_files

    def ports_out(self, tile: int) -> int:
        return len(self.leaving[tile]) + self.tiles[tile].register_files

    def _narrowed(self, graph: Graph) -> tuple[Node, ...]:
        known: dict[tuple[frozenset[int], int, int], frozenset[int]] = {}
        outputs = [0] * len(graph.nodes)
        for edges in self.nets:
            outputs[graph.edges[edges[0]].source] += 1
        nodes = []
        for node, inputs, written in zip(graph.nodes, self.inputs, outputs, strict=True):
            if (key := (node.tiles, len(inputs), written)) not in known:
                known[key] = frozenset(
                    id
                    for id, k in self.index.items()
                    if id in node.tiles
                    and self.ports_in(k) >= len(inputs)
                    and self.ports_out(k) >= written
                )
            nodes.append(node._replace(tiles=known[key]))
        return tuple(nodes)

    def _claims(self) -> list[tuple[tuple[int, int], ...]]:
        nodes = self.graph.nodes
        if self.spatial_only:
            return [((START, 0),)] * len(nodes)
        overlaps = any(node.latency > 1 and node.holds != "tile" for node in nodes)
        held = dict.fromkeys(n.units for n in nodes if n.latency > 1 and n.holds == "unit")
        unit_parts = {units: FINISH + 1 + k for k, units in enumerate(held)}
        claims = []
        for node in nodes:
            steps = range(node.latency)
            own = [(START, step) for step in (steps if node.holds == "tile" else steps[:1])]
            if overlaps:
                own += [(FINISH, step) for step in (steps if node.holds == "tile" else steps[-1:])]
            if node.holds == "unit" and node.latency > 1:
                own += [(unit_parts[node.units], step) for step in steps]
            claims.append(tuple(own))
        return claims

    def period(self, ii: int) -> int:
        """After how many steps a tile or a link is the same resource again."""
        return 1 if self.spatial_only else ii

    def horizon(self, ii: int) -> int:
        """The longest schedule for the solver: the shortest, two IIs and one crossing."""
        crossing = max(hops for hops in self.hops_from[0] if hops < UNREACHABLE)
        return windows(self.graph, ii).length + 2 * ii + crossing

    def last_step(self, ii: int) -> int:
        """The last step in which the array's prologue lets an op or a move start."""
        laps = self.array.limits.prologue
        return NO_DEADLINE if laps is None else (laps + 1) * ii - 1

    def spare_steps(self, ii: int) -> int:
        """How much longer than the shortest one the prologue lets a schedule be."""
        if self.array.limits.prologue is None:
            return NO_DEADLINE
        return self.last_step(ii) - max(windows(self.graph, ii).latest, default=0)

    def barring_limit(self, ii: int) -> str | None:
        """The key of an instruction limit that rules out an II which the recurrences allow."""
        if self.spare_steps(ii) < 0:
            return "prologue"
        if not self.array.limits.same_register:
            # A value that goes back to its own op takes a move, and so a second step.
            for edge, span in zip(self.graph.edges, self.offsets(ii), strict=True):
                if edge.is_value and edge.source == edge.target and span < 2:
                    return "same_register"
        return None

    def move_capacity(self, tile: int) -> tuple[int, int]:
        """The moves that a tile can make in a slot without an op, and in one with an op."""
        limits, ports = self.array.limits, self.ports_out(tile)
        alone = ports if limits.moves is None else min(ports, limits.moves)
        beside = limits.moves_beside_op
        return alone, alone if beside is None else min(alone, beside)

    @cached_property
    def are_moves_limited(self) -> bool:
        return any(self.move_capacity(k)[1] < self.ports_out(k) for k in range(len(self.tiles)))

    def offsets(self, ii: int) -> list[int]:
        """For each edge, what to add to its target's start less its source's to get its span.

        The span of a value is the length of its route. That of an order must not be negative.
        """
        nodes = self.graph.nodes
        return [
            e.distance * ii - (nodes[e.source].latency - 1 if e.delay is None else e.delay)
            for e in self.graph.edges
        ]
