"""The costs that guide placement, and the wide fan-out that needs them."""

from random import Random

from graph_helpers import graph_on, grid, random_graph

from neura.mapping import heuristic
from neura.mapping.graph import Edge, Graph, Node
from neura.mapping.layout import Layout
from neura.mapping.mapper import map_graph
from neura.mapping.placement import place
from neura.mapping.problem import Problem
from neura.mapping.search import Options
from neura.mapping.wiring import Wiring


def wiring_of(array, edges, tiles, period):
    wiring = Wiring(Problem(graph_on(array, len(tiles), edges), array), period)
    for node, tile in enumerate(tiles):
        wiring.add(node, tile)
    return wiring


def test_a_shared_value_takes_each_link_once():
    wiring = wiring_of(grid(5, 1), [Edge(0, k) for k in (1, 2, 3)], [0, 2, 4, 4], period=4)
    assert sorted(wiring.loads()) == [0] * 4 + [1] * 4


def test_a_reader_is_cheaper_beside_another():
    wiring = wiring_of(grid(5, 1), [Edge(0, 1), Edge(0, 2)], [2, 4, 0], period=4)
    wiring.remove(2)
    costs = wiring.costs(2)
    assert costs[2] < costs[4] < costs[0] / 2


def test_only_a_crowded_link_gets_a_toll():
    edges = [Edge(0, 3), Edge(1, 4), Edge(2, 5)]
    wiring = wiring_of(grid(3, 1), edges, [0, 0, 0, 1, 1, 2], period=3)
    wiring.update_tolls()
    assert [toll > 0 for toll in wiring.tolls] == [load == 3 for load in wiring.loads()]
    assert wiring.tolls.any()


def test_only_a_full_tile_gets_a_rent():
    wiring = wiring_of(grid(3, 1), [], [0, 0, 0, 1, 1, 2], period=2)
    wiring.update_rents()
    assert wiring.rents[0] > wiring.rents[1] > wiring.rents[2] == 0


def blocked_product(array, rows, columns, depth):
    """A block of C += A B under one counter, with memory on the left column and the bottom row."""
    anywhere = frozenset(tile.id for tile in array.tiles)
    memory = frozenset(tile.id for tile in array.tiles if 0 in (tile.x, tile.y))
    nodes, edges = [], []

    def op(name, *sources):
        edges.extend(Edge(source, len(nodes)) for source in sources)
        nodes.append(Node(name, memory if name in ("load", "store") else anywhere))
        return len(nodes) - 1

    counter = op("counter")
    a, b = (
        [[op("load", counter) for _ in range(depth)] for _ in range(n)] for n in (rows, columns)
    )
    for row in a:
        for column in b:
            total = op("load", counter)
            for x, y in zip(row, column, strict=True):
                total = op("mul_add", x, y, total)
            op("store", total, counter)
    return Graph(tuple(nodes), tuple(edges))


def test_placing_leaves_every_value_time_to_travel():
    array = grid(6, 6, 32)
    layout = Layout(Problem(blocked_product(array, 3, 3, 3), array), 4, Random(0))
    place(layout, 30, lambda: None)
    assert not layout.late
    assert layout.wiring.excess().max() <= 1
    assert all(tile in own for tile, own in zip(layout.tiles, layout.problem.allowed, strict=True))


def test_a_blocked_product_maps_at_the_bound():
    array = grid(8, 8, 32)
    result = map_graph(blocked_product(array, 4, 5, 6), array, Options(effort="low"))
    assert (result.ii, result.proof) == (7, "bound")


def test_placing_first_keeps_recurrences_latencies_and_orders(monkeypatch):
    monkeypatch.setattr(heuristic, "_PLACED_FIRST_FROM", 0)
    array = grid(4, 4, 16, "link_defaults: {latency: 2}")
    result = map_graph(random_graph(2, 44, array, mixed=True), array)
    assert result.ii <= result.bounds.ii + 1
    assert result.found_by == "negotiation"
