"""Seeded graphs and arrays for the mapper's benchmarks."""

from __future__ import annotations

from collections.abc import Sequence
from random import Random

from neura.mapping.graph import Edge, Graph, Node
from neura.target.architecture import parse_array
from neura.target.array import Array
from neura.target.fabric import Point, Shape

_PLAIN = "add, mul, cmp, sel, phi, grant, counter"
_MIX = {"load": 20, "store": 8, "phi": 7, "add": 35, "mul": 20, "sel": 10}


def mesh(size: int) -> Array:
    """A square mesh with 32 registers a tile, and memory on the left column and the bottom row."""
    shape = Shape(size, size)
    return _array(shape, 32, [point for point in shape.points() if 0 in point])


def _array(
    shape: Shape, registers: int, memory: Sequence[Point], removed: Sequence[Point] = ()
) -> Array:
    overrides = [f"{{tile_x: {x}, tile_y: {y}, fu_types: [{_PLAIN}, mem]}}" for x, y in memory]
    overrides += [f"{{tile_x: {x}, tile_y: {y}, existence: false}}" for x, y in removed]
    return parse_array(
        f"per_cgra_defaults: {{columns: {shape.columns}, rows: {shape.rows}, "
        f"base_topology: {shape.topology}, ctrl_mem_items: 32}}\n"
        f"tile_defaults: {{num_registers: {registers}, fu_types: [{_PLAIN}]}}\n"
        f"tile_overrides: [{', '.join(overrides)}]\n"
    )


def random_array(random: Random) -> Array:
    """3 to 16 tiles of any topology, with 8 to 32 registers, and memory on 1 to 4 of them."""
    columns, rows = random.choice([(4, 1), (2, 2), (3, 2), (3, 3), (4, 2), (4, 4)])
    shape = Shape(columns, rows, random.choice(["mesh", "mesh", "king_mesh", "ring", "torus"]))
    memory = [(0, y) for y in range(random.randint(1, rows))]
    removed = [(columns - 1, rows - 1)] * (rows > 1 and random.random() < 0.3)
    return _array(shape, random.choice([8, 16, 32]), memory, removed)


def random_graph(random: Random, size: int, array: Array) -> Graph:
    """A loop body: counters, the loads and stores that they index, arithmetic, and recurrences.

    As in real code, an op reads recent values. A store ends a statement, and half of the
    statements share no value with the one before.
    """
    counters = 1 + size // 40
    names, edges, values = ["counter"] * counters, list[Edge](), list[int]()
    carried: tuple[int, int] | None = None  # a phi, and the last op of its recurrence so far
    for node in range(counters, size):
        name = random.choices(list(_MIX), list(_MIX.values()))[0] if values else "load"
        name = "add" if name == "phi" and carried else name
        count = {"load": 0, "store": 1, "phi": 0, "sel": 3}.get(name, random.randint(1, 2))
        sources = [
            values[-1 - min(int(random.expovariate(0.5)), len(values) - 1)] for _ in range(count)
        ]
        if name in ("load", "store"):
            sources.append(node * counters // size)
        elif name == "phi":
            carried = node, node
        elif carried:
            sources[0], carried = carried[1], (carried[0], node)
            if random.random() < 0.7:
                edges.append(Edge(node, carried[0], 1))
                carried = None
        names.append(name)
        edges += [Edge(source, node) for source in dict.fromkeys(sources)]
        if name == "store" and random.random() < 0.5:
            values.clear()
        elif name not in ("store", "phi"):
            values.append(node)
    if carried:
        edges.append(Edge(carried[1], carried[0], 1))
    nodes = tuple(Node(f"neura.{name}", array.tiles_for(name)) for name in names)
    return Graph(nodes, tuple(edges))


def random_case(seed: int) -> tuple[Graph, Array]:
    """6 to 20 ops on a small array."""
    random = Random(seed)
    array = random_array(random)
    return random_graph(random, random.randint(6, 20), array), array
