import pytest
from graph_helpers import chain, graph_on, grid, random_graph

from neura.mapping.backtracking import Backtracker
from neura.mapping.bounds import bounds
from neura.mapping.graph import DoesNotFit, Node
from neura.mapping.mapper import map_graph
from neura.mapping.problem import Problem
from neura.mapping.search import CONFIGS, Attempt, Limits, Options, Search


def dead_end():
    """A runs on tile 0 or 1, B on 2 or 3, C on 4. The links are 0 -> 2 and 1 -> 3 -> 4.

    Tile 0 ranks first for A, and no place for B mends that: A itself has to move.
    """
    removed = [(a, b, "false") for a in range(5) for b in (a - 1, a + 1) if 0 <= b < 5]
    links = [
        f"{{src_tile_x: {a}, src_tile_y: 0, dst_tile_x: {b}, dst_tile_y: 0, existence: {exists}}}"
        for a, b, exists in [*removed, (0, 2, "true"), (1, 3, "true"), (3, 4, "true")]
    ]
    array = grid(5, 1, more=f"link_overrides: [{', '.join(links)}]", ctrl_mem_items=3)
    a, b, c = Node("A", frozenset({0, 1})), Node("B", frozenset({2, 3})), Node("C", frozenset({4}))
    return graph_on(array, 3, chain(3), n0=a, n1=b, n2=c), array


def backtrack(graph, array, limits):
    return map_graph(graph, array, Options("backtrack_mapping", limits))


def test_the_chain_maps_at_depth_two():
    result = backtrack(*dead_end(), Limits(None, 2))
    assert (result.ii, [place.tile for place in result.mapping.places]) == (1, [1, 3, 4])
    assert result.found_by == "backtracking (all, 2)"
    assert result.attempts[0].counts["backtracks"] >= 2


@pytest.mark.parametrize("limits", [Limits(None, 1), Limits(None, 0), Limits(1, None)])
def test_the_chain_does_not_map_with_less(limits):
    with pytest.raises(DoesNotFit, match="found no free tile with routes for 'C'"):
        backtrack(*dead_end(), limits)


def test_another_place_for_the_same_op_is_not_backtracking():
    array = grid(2, 2, registers=8)
    results = [
        backtrack(random_graph(seed, 12, array), array, Limits(None, 0)) for seed in range(9)
    ]
    counts = [result.attempts[-1].counts for result in results]
    assert max(count["candidates"] for count in counts) > 12
    assert not any(count["backtracks"] for count in counts)


def test_a_named_search_tries_each_ii_in_turn():
    array = grid(2, 2, registers=8)
    result = backtrack(random_graph(1, 16, array), array, CONFIGS["simple"])
    assert result.ii > result.bounds.ii
    assert [attempt.ii for attempt in result.attempts] == [*range(result.bounds.ii, result.ii + 1)]
    assert result.proof == "unproved"


def test_a_search_that_fails_undoes_everything():
    graph, array = dead_end()
    problem = Problem(graph, array)
    search = Search(problem, bounds(graph), Options())
    search.attempts.append(Attempt(2))
    used, fresh = Backtracker(search, problem, 2), Backtracker(search, problem, 2)
    assert used.run(Limits(1, None), None) is None
    assert search.attempt.counts["backtracks"] == 2
    assert (used.resources.room, used.resources.price) == (
        fresh.resources.room,
        fresh.resources.price,
    )
    assert (used.deadlines, used.load, used.busy) == (fresh.deadlines, fresh.load, set())
    assert not any(used.router.trees)
