"""What the mapper takes and gives: a graph of ops, and where and when everything happens."""

from __future__ import annotations

from typing import Literal, NamedTuple

from ..support.errors import Location, NeuraError
from .traffic import Traffic


class Node(NamedTuple):
    """An op that takes a tile."""

    name: str
    tiles: frozenset[int]
    """The ids of the tiles that may run it."""
    latency: int = 1
    holds: Literal["tile", "unit", "nothing"] = "tile"
    """What it keeps from other ops between the step in which it starts and that of its result."""
    units: tuple[str, ...] = ()
    location: Location | None = None

    @property
    def slots(self) -> int:
        """The slots in which no other op can start on its tile."""
        return self.latency if self.holds == "tile" else 1


class Edge(NamedTuple):
    """A value, or a memory order, from `source` in one round to `target`, `distance` rounds on."""

    source: int
    target: int
    distance: int = 0
    result: int = 0
    """Which of the source's results it carries."""
    delay: int | None = None
    """For a memory order, which needs no route: the least cycles between the two starts."""

    @property
    def is_value(self) -> bool:
        return self.delay is None


class Graph(NamedTuple):
    """Edges name nodes by their place in `nodes`."""

    nodes: tuple[Node, ...]
    edges: tuple[Edge, ...]
    location: Location | None = None
    traffic: Traffic | None = None
    """Its accesses, if it has any and the memory has banks."""

    def latency(self, edge: Edge) -> int:
        """The least cycles from the start of an edge's source to the start of its target."""
        return self.nodes[edge.source].latency if edge.delay is None else edge.delay


class Place(NamedTuple):
    """The id of an op's tile, and the step in which the op starts."""

    tile: int
    time: int


class Hop(NamedTuple):
    """Where a value is during one step: on the link `id`, or in a register of the tile `id`."""

    id: int
    register: int | None = None


class Mapping(NamedTuple):
    ii: int
    places: tuple[Place, ...]
    """One for each node."""
    routes: tuple[tuple[Hop, ...], ...]
    """One for each edge, from the source's last step on. That of a memory order is empty."""

    def length(self, graph: Graph) -> int:
        """The steps from the start of a round's first op to the end of its last."""
        ends = (p.time + node.latency for p, node in zip(self.places, graph.nodes, strict=True))
        return max(ends, default=0) - min((place.time for place in self.places), default=0)


class DoesNotFit(NeuraError):
    """The array has the units that the graph needs but not the room. A smaller graph may map."""
