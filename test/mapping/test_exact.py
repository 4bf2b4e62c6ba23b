from dataclasses import replace
from itertools import product

import pytest
from graph_helpers import graph_on, grid, random_graph

from neura.mapping import exact, heuristic
from neura.mapping.bounds import bounds, windows
from neura.mapping.graph import Edge, Graph, Hop, Mapping, Place
from neura.mapping.legality import violations
from neura.mapping.mapper import map_graph
from neura.mapping.problem import Problem
from neura.mapping.sat.solve import solve_mapping
from neura.mapping.search import Attempt, Options, Search
from neura.target.hardware import InstructionLimits

TINY = [
    grid(2, 1, registers=1),
    grid(2, 1, registers=2),
    grid(3, 1, registers=0),
    grid(3, 1, registers=1, bypass_limit=0),
    grid(2, 1, registers=1, more="link_defaults: {latency: 2}"),
]


def walks(array, tile, steps):
    """Every sequence of hops from a tile that lasts `steps`."""
    if steps <= 0:
        yield from [()] * (steps == 0)
        return
    for register in range(array.tile_by_id[tile].registers):
        yield from ((Hop(tile, register), *rest) for rest in walks(array, tile, steps - 1))
    for link in (link for link in array.links if link.source == tile):
        for rest in walks(array, link.target, steps - link.latency):
            yield (Hop(link.id),) * link.latency + rest


def brute_force(graph, array, ii, horizon, spatial_only):
    """Whether any places and routes at all pass the legality check."""

    def can_route(places, routes):
        partial = Graph(graph.nodes, graph.edges[: len(routes)])
        if violations(partial, array, Mapping(ii, places, routes), spatial_only):
            return False
        if len(routes) == len(graph.edges):
            return True
        edge = graph.edges[len(routes)]
        tile, start = places[edge.source]
        steps = places[edge.target].time + edge.distance * ii - start - graph.latency(edge) + 1
        options = walks(array, tile, steps) if edge.is_value else [()]
        return any(can_route(places, (*routes, route)) for route in options)

    choices = [
        [Place(tile, time) for tile in node.tiles for time in range(horizon - node.latency + 1)]
        for node in graph.nodes
    ]
    in_order = (
        places
        for places in product(*choices)
        if all(
            places[e.target].time + e.distance * ii >= places[e.source].time for e in graph.edges
        )
    )
    return any(can_route(places, ()) for places in in_order)


def solve(graph, array, ii, horizon, spatial_only):
    problem = Problem(graph, array, spatial_only=spatial_only)
    search = Search(problem, bounds(graph), Options())
    search.attempts.append(Attempt(ii))
    found = solve_mapping(search, problem, ii, horizon, 100_000)
    assert (found is None) == (ii in search.refuted)
    return found


def test_the_model_agrees_with_brute_force():
    answers = []
    for seed in range(60):
        array, spatial_only = TINY[seed % len(TINY)], seed % 7 == 0
        graph = random_graph(seed, 3, array, mixed=seed % 2 == 0)
        for ii in range(least := bounds(graph).rec_mii, least + 2):
            horizon = windows(graph, ii).length + 1
            found = solve(graph, array, ii, horizon, spatial_only)
            assert bool(found) == brute_force(graph, array, ii, horizon, spatial_only), (seed, ii)
            assert not found or not violations(graph, array, found, spatial_only)
            answers.append(bool(found))
    assert 30 < sum(answers) < len(answers) - 30


ON_A_LINE = [(Edge(0, 2),), (Edge(1, 1, 1),), (Edge(0, 2), Edge(2, 0, 2))]
"""With an op on each of three tiles, values pass the middle one or return to it."""
LIMITED = [
    grid(3, 1, registers=1, instruction="{moves_beside_op: 0}"),
    grid(3, 1, registers=2, instruction="{moves: 1, same_register: false}"),
    grid(3, 1, registers=1, instruction="{same_register: false}"),
    grid(3, 1, registers=1, instruction="{prologue: 0}"),
]


def test_the_model_agrees_with_brute_force_on_instruction_limits():
    barred = set()
    for array, seed in product(LIMITED, range(6)):
        graph = random_graph(seed, 3, array, mixed=seed == 5)
        if seed < len(ON_A_LINE):
            nodes = (node._replace(tiles=frozenset([k])) for k, node in enumerate(graph.nodes))
            graph = Graph(tuple(nodes), ON_A_LINE[seed])
        for ii in range(least := bounds(graph).rec_mii, least + 3):
            if Problem(graph, array).spare_steps(ii) >= 0:
                horizon = windows(graph, ii).length + 1
                found = solve(graph, array, ii, horizon, False)
                assert bool(found) == brute_force(graph, array, ii, horizon, False), (seed, ii)
                assert not found or not violations(graph, array, found)
                free = replace(array, limits=InstructionLimits())
                if not found and solve(graph, free, ii, horizon, False):
                    barred.add(array)
    assert barred == set(LIMITED)


def triangle():
    """On a line, three ops that each read the others cannot all be neighbours, so II 1 fails."""
    array = grid(3, 1, registers=8)
    return graph_on(array, 3, [Edge(0, 1), Edge(0, 2), Edge(1, 2), Edge(2, 0, 3)]), array


def test_the_solver_proves_an_ii_above_the_bound():
    result = map_graph(*triangle(), Options("exact"))
    assert (result.bounds.ii, result.ii, result.proof) == (1, 2, "solver")
    assert result.horizon == Problem(*triangle()).horizon(1)


def test_the_bound_is_a_proof():
    array = grid(2, 2)
    result = map_graph(random_graph(0, 8, array), array, Options("exact"))
    assert (result.ii, result.proof, result.horizon) == (result.bounds.ii, "bound", None)


def test_out_of_budget_the_best_mapping_is_unproved(monkeypatch):
    monkeypatch.setitem(exact._CONFLICTS, "low", 0)
    result = map_graph(*triangle(), Options("exact", effort="low"))
    assert (result.ii, result.proof) == (2, "unproved")


@pytest.mark.parametrize("seed", range(4))
def test_the_solver_finds_the_least_ii_unaided(seed, monkeypatch):
    array = grid(2, 2, registers=8)
    graph = random_graph(seed, 8, array, mixed=True)
    aided = map_graph(graph, array, Options("exact"))
    monkeypatch.setattr(heuristic.Heuristic, "run", lambda self: None)
    alone = map_graph(graph, array, Options("exact"))
    assert (alone.ii, alone.found_by) == (aided.ii, "the complete SAT model")
