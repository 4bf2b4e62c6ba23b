"""Every strategy keeps the limits on moves, registers and the prologue."""

import pytest
from graph_helpers import chain, graph_on, grid, random_graph

from neura.mapping.graph import DoesNotFit, Edge, Hop, Mapping, Place
from neura.mapping.legality import violations
from neura.mapping.mapper import map_graph
from neura.mapping.search import Options


def limited(keys, **more):
    return grid(3, 3, instruction=f"{{{keys}}}", **more)


@pytest.mark.parametrize("strategy", ["heuristic", "backtrack_mapping", "exhaustive", "exact"])
@pytest.mark.parametrize(
    "keys", ["moves: 1", "moves_beside_op: 0", "same_register: false", "prologue: 0"]
)
def test_each_strategy_keeps_a_limit_that_it_would_break(strategy, keys):
    free, tight, options = grid(3, 3), limited(keys), Options(strategy, effort="low")
    size = 9 if strategy == "exact" else 24
    graphs = (random_graph(seed, size, free) for seed in range(40))
    graph = next(g for g in graphs if violations(g, tight, map_graph(g, free, options).mapping))
    result = map_graph(graph, tight, options)
    assert not violations(graph, tight, result.mapping)


def link(array, source, target):
    return Hop(next(k.id for k in array.links if (k.source, k.target) == (source, target)))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("moves: 1", "tile (1, 0) has 2 moves in one slot, but instruction.moves is 1"),
        ("moves_beside_op: 1", "has 2 moves in the slot of an op, but instruction.moves_beside_op"),
        ("prologue: 0", "'add' waits 1 lap for its first round, but instruction.prologue is 0"),
        (
            "same_register: false",
            "'add' reads and writes $0, but instruction.same_register is false",
        ),
        ("moves: 2, moves_beside_op: 2, prologue: 1", None),
    ],
)
def test_the_check_names_the_key(keys, message):
    """A value passes through tile 1 to two others, while an op there reads its own result."""
    array = limited(keys)
    graph = graph_on(array, 4, [Edge(0, 1), Edge(0, 2), Edge(3, 3, 1)])
    places = Place(0, 0), Place(2, 2), Place(4, 2), Place(1, 1)
    routes = (*((link(array, 0, 1), link(array, 1, end)) for end in (2, 4)), (Hop(1, 0),) * 2)
    found = [
        violation.message for violation in violations(graph, array, Mapping(2, places, routes))
    ]
    assert message in found[0] if message else not found


def test_an_op_that_reads_its_own_result_needs_a_second_step():
    array = limited("same_register: false")
    result = map_graph(graph_on(array, 1, [Edge(0, 0, 1)]), array)
    assert (result.bounds.ii, result.ii, result.raised_by) == (1, 2, "same_register")


def test_a_short_prologue_raises_the_ii():
    array = limited("prologue: 1", ctrl_mem_items=4)
    assert map_graph(graph_on(array, 8, chain(8)), array).ii == 4
    with pytest.raises(DoesNotFit, match=r"instruction\.prologue rules out each lower II"):
        map_graph(graph_on(array, 9, chain(9)), array)
