"""Graphs and arrays for the mapper's tests, with no IR."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from random import Random

from neura.mapping.graph import Edge, Graph, Node
from neura.target.architecture import parse_array
from neura.target.array import Array


def grid(columns: int, rows: int, registers: int = 32, more: str = "", **keys: object) -> Array:
    """`keys` go in `per_cgra_defaults`, and `more` is further sections."""
    entries = ", ".join(f"{k}: {v}" for k, v in {"columns": columns, "rows": rows, **keys}.items())
    return parse_array(
        f"per_cgra_defaults: {{{entries}}}\ntile_defaults: {{num_registers: {registers}}}\n{more}"
    )


def graph_on(array: Array, count: int, edges: Sequence[Edge] = (), **nodes: Node) -> Graph:
    """`count` ops that run anywhere. `n2=Node(...)` replaces the third."""
    plain = Node("add", frozenset(array.tile_by_id))
    return Graph(tuple(nodes.get(f"n{k}", plain) for k in range(count)), tuple(edges))


def chain(count: int) -> list[Edge]:
    return [Edge(a, b) for a, b in pairwise(range(count))]


def ring(count: int, distance: int = 1) -> list[Edge]:
    return [*chain(count), Edge(count - 1, 0, distance)]


def random_graph(seed: int, count: int, array: Array, mixed: bool = False) -> Graph:
    """Ops with one or two recent sources, and a recurrence.

    `mixed` adds latencies, ops with two results, memory orders and ops held to one tile.
    """
    random, anywhere = Random(seed), frozenset(array.tile_by_id)
    nodes, edges = [], []
    for k in range(count):
        node = Node("add", anywhere, units=("add",))
        if mixed and random.random() < 0.3:
            holds = random.choice(["tile", "unit", "nothing"])
            node = node._replace(latency=random.randint(2, 3), holds=holds)
        if mixed and random.random() < 0.2:
            node = node._replace(tiles=frozenset([random.choice(sorted(anywhere))]))
        nodes.append(node)
        sources = {random.randrange(max(0, k - 4), k) for _ in range(random.randint(1, 2)) if k}
        edges += [Edge(s, k, result=int(mixed and random.random() < 0.15)) for s in sorted(sources)]
    edges.append(Edge(random.randrange(min(3, count)), 0, 1))
    if mixed:
        first, second = random.randrange(count), random.randrange(count)
        distance = random.randint(int(first >= second), 3)
        edges.append(Edge(first, second, distance, delay=random.randint(0, 1)))
    return Graph(tuple(nodes), tuple(edges))


def stream(loads: int, array: Array, memory: frozenset[int]) -> Graph:
    """A counter, the loads that it indexes, and a chain that adds them up."""
    anywhere = Node("add", frozenset(array.tile_by_id))
    nodes = [anywhere, *[Node("load", memory)] * loads, *[anywhere] * loads]
    edges = [Edge(0, 1 + k) for k in range(loads)]
    edges += [Edge(1 + k, 1 + loads + k) for k in range(loads)]
    edges += [Edge(loads + k, loads + k + 1) for k in range(1, loads)]
    return Graph(tuple(nodes), tuple(edges))
