"""Banks in the mapper: the bound, the table of stalls against counting, and every strategy."""

from collections import Counter
from random import Random

import pytest
from graph_helpers import graph_on, grid

from neura.mapping.graph import Edge
from neura.mapping.mapper import map_graph
from neura.mapping.search import Options
from neura.mapping.stalls import table_of
from neura.mapping.traffic import Access, Condition, Loop, Placement, Traffic, Unknown, bank_bound
from neura.target.hardware import Scratchpad

EIGHT, ONE_LOOP = Scratchpad(8), (Loop(None, 64),)
FREE, AT_0 = Placement(None, 4), Placement(0, 4)


def traffic(accesses, objects=(AT_0,), variables=ONE_LOOP, memory=EIGHT):
    return Traffic(memory, 4, 64, tuple(variables), tuple(accesses), tuple(objects))


def column(count, stride=32, start=12, writes=False):
    """Accesses a long row apart."""
    return [Access(k, 0, start + 4096 * k, ((1, stride),), writes) for k in range(count)]


@pytest.mark.parametrize(
    ("given", "bound", "words"),
    [
        (traffic(column(12)), 12, "12 loads on bank 3"),
        (traffic(column(12), [Placement(8)]), 12, "12 loads on bank 5"),
        (traffic(column(2, writes=True), [FREE]), 2, "2 stores on one bank"),
        (traffic(column(12, stride=4)), 2, "12 loads on 8 banks"),  # stages can part these
        (traffic([Access(k, 0, k, ((1, 32),)) for k in range(4)]), 1, "1 load on bank 0"),
        (traffic([Access(k, 0, k, ((1, 32),), True) for k in range(4)]), 4, "4 stores on bank 0"),
    ],
)
def test_the_bound(given, bound, words):
    assert bank_bound(given) == (bound, words)


def counted_stalls(given, ii, times):
    """Of one launch of a nest of two loops, cycle by cycle."""
    outer, inner = given.variables
    words = {}
    for round in range(outer.trips * inner.trips):
        values = round, *divmod(round, inner.trips)
        for k, access in enumerate(given.accesses):
            if access.conditions and values[2] != inner.trips - 1:
                continue
            start = 2**20 * given.memory.period * access.object + given.objects[access.object][0]
            address = start + access.offset + sum(values[v] * n for v, n in access.strides)
            word = address // 4 * 4, k if access.writes else None
            words.setdefault(times[access.node] + round * ii, set()).add(word)
    served = (Counter(given.memory.bank_of(word) for word, _ in own) for own in words.values())
    return sum(max(banks.values()) - 1 for banks in served)


@pytest.mark.parametrize("seed", range(40))
def test_the_table_counts_the_stalls_of_a_short_launch_exactly(seed):
    random = Random(seed)
    memory = Scratchpad(random.choice((1, 2, 3, 5, 8)), random.choice((4, 8, 16)))
    loops = Loop(None, random.randint(1, 6)), Loop(1, random.randint(2, 9))
    paces = [((1, 4000), (2, random.choice((1, 2, 4, 8, 32, -4)))) for _ in range(3)]
    accesses = [
        Access(k, object, 4 * random.randrange(3), paces[object], random.random() < 0.3)
        for k, object in enumerate(random.choices(range(3), k=9))
    ]
    accesses[0] = accesses[0]._replace(writes=True, conditions=(Condition(2, -1),))
    objects = [Placement(4 * random.randrange(memory.period // 4)) for _ in paces]
    given, ii = traffic(accesses, objects, loops, memory), random.randint(1, 3)
    times = [random.randrange(4 * ii) for _ in accesses]
    stalls = table_of(given, ii, times).stalls * loops[0].trips * loops[1].trips
    assert stalls == pytest.approx(counted_stalls(given, ii, times))


def graph_with(given, array):
    """Each access feeds an op of its own."""
    count = len(given.accesses)
    graph = graph_on(array, 2 * count, [Edge(k, count + k) for k in range(count)])
    return graph._replace(traffic=given)


@pytest.mark.parametrize("strategy", ["heuristic", "backtrack_mapping", "exhaustive", "exact"])
def test_each_strategy_gives_the_accesses_of_a_bank_a_slot_each(strategy):
    array = grid(3, 3)
    result = map_graph(graph_with(traffic(column(4)), array), array, Options(strategy))
    assert (result.ii, result.bounds.bank_mii, result.stalls) == (4, 4, 0)
    assert len({place.time % 4 for place in result.mapping.places[:4]}) == 4


def test_the_array_stalls_where_the_banks_need_more_than_the_largest_ii():
    array = grid(3, 3)
    result = map_graph(graph_with(traffic(column(4)), array), array, Options(max_ii=2))
    assert result.ii + result.stalls == pytest.approx(4, abs=0.1)


def test_streams_of_one_pace_get_offsets_that_part_them():
    array = grid(3, 3)
    streams = traffic([Access(k, k, 0, ((1, 32),)) for k in range(4)], [FREE] * 4)
    result = map_graph(graph_with(streams, array), array)
    assert (result.ii, result.stalls, len(set(result.offsets))) == (1, 0, 4)


def test_unknown_banks_are_spread_over_the_slots_and_raise_no_ii():
    array = grid(3, 3)
    gathers = [Access(k, 0, 0, ((2 + k, 4),)) for k in range(4)]
    given = traffic(gathers, variables=[Loop(None, 64), *[Unknown((1,))] * 4])
    assert map_graph(graph_with(given, array), array).ii == 1
    spread = map_graph(graph_with(given, array), array, Options(min_ii=4))
    assert spread.stalls == 0


def test_an_earlier_mapping_stays_unless_the_offsets_make_it_stall():
    array = grid(3, 3)
    streams = [Access(k, k, 0, ((1, 4),)) for k in range(2)]
    earlier = map_graph(graph_with(traffic(streams, [FREE] * 2), array), array)

    def placed(*offsets):
        graph = graph_with(traffic(streams, map(Placement, offsets)), array)
        return map_graph(graph, array, earlier=earlier)

    assert placed(*earlier.offsets).mapping is earlier.mapping
    lag = earlier.mapping.places[1].time - earlier.mapping.places[0].time
    crowded = placed(0, 4 * lag % 32)
    assert crowded.mapping != earlier.mapping and crowded.stalls == 0
