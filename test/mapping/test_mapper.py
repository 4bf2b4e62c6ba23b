"""`map_graph` runs the legality check on its result, so a test that returns has a legal one."""

import itertools

import pytest
from graph_helpers import chain, graph_on, grid, random_graph, ring, stream

from neura.mapping import annealing, heuristic, lookahead, search
from neura.mapping.bounds import windows
from neura.mapping.graph import DoesNotFit, Edge, Mapping, Node, Place
from neura.mapping.mapper import map_graph
from neura.mapping.registers import Hold, assign
from neura.mapping.search import Options, Strategy, register_strategy
from neura.support.errors import NeuraError

HOLE = "tile_overrides: [{tile_x: 1, tile_y: 1, existence: false}]"
CUT = (
    "link_overrides: [{src_tile_x: 0, src_tile_y: 0, dst_tile_x: 1, dst_tile_y: 0, existence: no}]"
)
ARRAYS = {
    "1x1": grid(1, 1, 64, ctrl_mem_items=40),
    "1x4": grid(1, 4, 8),
    "2x2": grid(2, 2, 8),
    "ring": grid(3, 3, 8, base_topology="ring"),
    "king": grid(3, 3, 8, base_topology="king_mesh"),
    "torus": grid(3, 3, 8, base_topology="torus"),
    "hole": grid(4, 3, 8, HOLE),
    "cut": grid(2, 3, 8, CUT),
    "slow links": grid(3, 2, 16, "link_defaults: {latency: 2}"),
    "no bypass": grid(3, 3, 16, bypass_limit=0),
    "one bypass": grid(3, 3, 3, bypass_limit=1),
}


@pytest.mark.parametrize("name", ARRAYS)
def test_tight_arrays_map_at_the_bound(name):
    result = map_graph(random_graph(5, 16, ARRAYS[name]), ARRAYS[name])
    assert (result.ii, result.proof) == (result.bounds.ii, "bound")


@pytest.mark.parametrize("strategy", ["heuristic", "backtrack_mapping", "exhaustive", "exact"])
@pytest.mark.parametrize("name", ["2x2", "hole", "slow links", "no bypass"])
def test_every_strategy_handles_latencies_orders_and_pins(name, strategy):
    graph = random_graph(len(name), 9, ARRAYS[name], mixed=True)
    result = map_graph(graph, ARRAYS[name], Options(strategy, effort="low"))
    assert result.bounds.ii <= result.ii <= result.bounds.ii + 3


def test_exhaustive_is_never_worse_than_the_default_and_sometimes_better():
    gains = []
    for array, seed in itertools.product([grid(2, 2, 1), grid(1, 3, 2)], range(18, 22)):
        graph = random_graph(seed, 12, array, mixed=seed % 2)
        default = map_graph(graph, array, Options(effort="low"))
        found = map_graph(graph, array, Options("exhaustive", effort="low"))
        assert found.ii <= default.ii and found.length <= default.length
        further = found.attempts[len(default.attempts) :]
        assert len(further) <= default.ii - found.ii + 1
        gains.append(default.ii - found.ii)
    assert any(gains)


@pytest.mark.parametrize(("ops", "ii"), [(16, 1), (31, 2)])
def test_a_nearly_full_array(ops, ii):
    array = grid(4, 4)
    edges = [*chain(ops), *(Edge(k, k + 3) for k in range(0, ops - 3, 4))]
    assert map_graph(graph_on(array, ops, edges), array).ii == ii


def test_one_memory_tile():
    array = grid(4, 4, 8)
    assert map_graph(stream(6, array, frozenset({0})), array).ii == 6


def test_a_larger_array_never_gives_a_higher_ii():
    iis = []
    for size in (2, 3, 4, 6, 8, 16, 40):
        array = grid(size, size, 8)
        iis.append(map_graph(random_graph(3, 45, array), array, Options(effort="low")).ii)
    assert iis == sorted(iis, reverse=True)
    assert iis[0] > iis[-1]


def test_the_schedule_is_shortened():
    array = grid(4, 4)
    graph = random_graph(0, 50, array)
    quick, usual = (map_graph(graph, array, Options(effort=e)) for e in ("low", "default"))
    assert quick.ii == usual.ii
    assert quick.length > usual.length <= windows(graph, usual.ii).length + 2


def test_the_seed_alone_decides_the_mapping():
    array = grid(4, 4)
    graph = random_graph(0, 50, array)
    first, again, other = (map_graph(graph, array, Options(seed=s)).mapping for s in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("loads", [14, 20, 21])
def test_two_cores_give_the_result_of_one(loads, monkeypatch):
    array = grid(4, 4)
    graph = stream(loads, array, frozenset({0, 1, 2, 3, 4, 8, 12}))
    monkeypatch.setattr(heuristic, "_LARGE", 10)
    results = []
    for has_two in (True, False):
        monkeypatch.setattr(lookahead, "has_second_core", lambda has_two=has_two: has_two)
        result = map_graph(graph, array, Options(effort="low"))
        results.append((result.mapping, result.proof, [attempt.ii for attempt in result.attempts]))
    assert results[0] == results[1]
    assert len(results[0][2]) == 2


def test_the_solver_guides_where_annealing_stalls(monkeypatch):
    monkeypatch.setattr(annealing, "anneal", lambda *_: None)
    monkeypatch.setattr(annealing, "settle", lambda *_: None)
    array = grid(4, 4)
    result = map_graph(random_graph(0, 44, array), array)
    assert (result.ii, result.found_by) == (3, "negotiation from the solver's schedule")


@pytest.mark.parametrize("strategy", ["heuristic", "backtrack_mapping", "exact"])
def test_spatial_only(strategy):
    array = grid(4, 4)
    result = map_graph(random_graph(1, 10, array), array, Options(strategy, spatial_only=True))
    assert len({place.tile for place in result.mapping.places}) == 10


def test_files_are_dealt_out_where_first_fit_fails():
    holds = [Hold(1 << w, 1 << r, 0) for w, r in [(0, 1), (2, 3), (2, 4), (0, 4), (5, 1), (5, 3)]]
    files = [register // 8 for register in assign(holds, 16)]
    for (a, first), (b, second) in itertools.combinations(zip(files, holds, strict=True), 2):
        assert a != b or not (first.write & second.write or first.reads & second.reads)
    assert assign(holds, 8) is None


class Clock:
    """Gains a second each time that it is read."""

    def __init__(self, monkeypatch):
        self.now = 0
        monkeypatch.setattr(search.time, "monotonic", self.read)

    def read(self):
        self.now += 1
        return self.now


def test_the_time_limit_keeps_the_best_so_far(monkeypatch):
    array = grid(4, 4)
    graph = random_graph(0, 62, array)
    Clock(monkeypatch)
    result = map_graph(graph, array, Options(time_limit=40))
    assert (result.bounds.ii, result.ii, result.proof) == (4, 9, "unproved")
    with pytest.raises(NeuraError, match="found no mapping within the time limit of 3 s"):
        map_graph(graph, array, Options(time_limit=3))


def test_a_long_search_shows_progress(monkeypatch):
    array, lines = grid(2, 2), []
    Clock(monkeypatch)
    map_graph(graph_on(array, 8, chain(8)), array, Options(progress=lines.append))
    assert lines[0] == "mapping 8 ops: trying II 2 (bound 2), 3 s"


@register_strategy("one-tile")
class OneTile(Strategy):
    def map_at(self, ii):
        graph = self.problem.graph
        if ii < len(graph.nodes):
            return None
        return Mapping(ii, tuple(Place(0, k) for k in range(ii)), ((),) * len(graph.edges))


def test_a_plugin_adds_a_strategy_and_is_checked_like_the_rest():
    array = grid(2, 2)
    assert map_graph(graph_on(array, 3), array, Options("one-tile")).ii == 3
    with pytest.raises(NeuraError, match="the strategy 'one-tile' made an illegal mapping"):
        map_graph(graph_on(array, 3, chain(3)), array, Options("one-tile"))


def refusal(graph, array, **options):
    with pytest.raises(NeuraError) as caught:
        map_graph(graph, array, Options(**options))
    return caught.type is DoesNotFit, str(caught.value)


def test_the_bound_exceeds_the_control_memory():
    array = grid(2, 1, ctrl_mem_items=3)
    assert refusal(graph_on(array, 7), array) == (
        True,
        "error: the II is at least 4, which exceeds ctrl_mem_items (3)\n"
        "note: 7 ops (7 add) on 2 tiles need II 4",
    )


def test_the_bound_exceeds_max_ii():
    array = grid(2, 2)
    assert refusal(graph_on(array, 3, ring(3)), array, max_ii=2)[1] == (
        "error: the II is at least 3, which exceeds max-ii (2)\n"
        "note: the recurrence add -> add -> add needs II 3"
    )


def test_too_few_ports():
    array = grid(1, 1, 8)
    message = refusal(graph_on(array, 3, [Edge(0, 2), Edge(1, 2)]), array)[1]
    assert "'add' reads 2 values at once, but no tile that runs it has the ports" in message


def test_too_few_registers():
    array = grid(1, 1, 1, ctrl_mem_items=3)
    can_split, message = refusal(graph_on(array, 2, [Edge(0, 0, 1), Edge(1, 1, 1)]), array)
    assert can_split
    assert "note: at II 3: the registers of tile (0, 0) are short" in message


def test_no_way_between_two_tiles():
    array = grid(2, 1, more=CUT)
    graph = graph_on(
        array, 2, chain(2), n0=Node("load", frozenset({0})), n1=Node("mul", frozenset({1}))
    )
    assert (
        "no links lead from a tile that runs 'load' to one that runs 'mul'"
        in refusal(graph, array)[1]
    )


def test_spatial_only_needs_a_tile_for_each_op():
    array = grid(2, 2)
    assert "5 ops share 4 tiles" in refusal(graph_on(array, 5), array, spatial_only=True)[1]
