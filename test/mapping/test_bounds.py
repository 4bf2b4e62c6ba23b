import networkx as nx
import pytest
from graph_helpers import chain, graph_on, grid, random_graph, ring, stream

from neura.mapping.bounds import bounds, resource_bound, windows
from neura.mapping.cuts import least_ii
from neura.mapping.graph import Edge, Node
from neura.support.errors import NeuraError

ARRAY = grid(2, 2)


def test_a_recurrence_is_its_latency_over_its_distance():
    found = bounds(graph_on(ARRAY, 7, ring(7, distance=2)))
    assert (found.rec_mii, found.res_mii, sorted(found.cycle)) == (4, 2, list(range(7)))


def test_a_memory_order_counts_its_delay():
    edges = [*chain(3), Edge(2, 0, 1, delay=0)]
    assert bounds(graph_on(ARRAY, 3, edges)).rec_mii == 2


@pytest.mark.parametrize("seed", range(40))
def test_the_recurrence_bound_agrees_with_listing_every_cycle(seed):
    graph = random_graph(seed, 9, ARRAY, mixed=True)
    graph = graph._replace(edges=(*graph.edges, Edge(8, seed % 8, 1 + seed % 3)))
    lines = nx.DiGraph(
        (a, b)
        for a, first in enumerate(graph.edges)
        for b, second in enumerate(graph.edges)
        if first.target == second.source
    )

    def ratio(cycle):
        edges = [graph.edges[k] for k in cycle]
        return -(-sum(map(graph.latency, edges)) // sum(edge.distance for edge in edges))

    found = bounds(graph)
    assert found.rec_mii == max([1, *map(ratio, nx.simple_cycles(lines))])
    assert found.rec_mii == 1 or ratio(found.cycle) == found.rec_mii


def test_a_long_recurrence_needs_no_recursion():
    assert bounds(graph_on(ARRAY, 20_000, ring(20_000))).rec_mii == 20_000


def test_a_cycle_within_one_round_is_refused():
    with pytest.raises(NeuraError, match="cycle within one round"):
        bounds(graph_on(ARRAY, 2, ring(2, distance=0)))


def test_overlapping_sets_of_tiles_share_their_slots():
    demand = {frozenset({0, 1}): 4, frozenset({1, 2}): 4, frozenset(range(16)): 1}
    assert resource_bound(demand) == (3, frozenset({0, 1, 2}))


@pytest.mark.parametrize(("holds", "res_mii"), [("tile", 8), ("unit", 8), ("nothing", 2)])
def test_a_long_op_stays_on_one_tile(holds, res_mii):
    divide = Node("div", frozenset({0, 1}), 4, holds, ("div",))
    assert bounds(graph_on(ARRAY, 3, n0=divide, n1=divide, n2=divide)).res_mii == res_mii


def test_windows_give_each_op_its_slack():
    graph = graph_on(ARRAY, 4, [*chain(3), Edge(3, 2)])
    assert windows(graph, 1) == ([0, 1, 2, 0], [0, 1, 2, 1], 3)


def test_values_must_fit_the_links_out_of_the_memory_tiles():
    array = grid(4, 4)
    graph = stream(14, array, frozenset({0, 1, 2, 3, 4, 8, 12}))
    assert (bounds(graph).ii, least_ii(graph, array)) == (2, 3)
