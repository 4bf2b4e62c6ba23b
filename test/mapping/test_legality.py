"""Each rule, broken on purpose. On 3 x 1, links 0 to 3 are 0->1, 1->0, 1->2 and 2->1."""

import pytest
from graph_helpers import graph_on, grid

from neura.mapping.graph import Edge, Hop, Mapping, Node, Place
from neura.mapping.legality import violations

ARRAY = grid(3, 1, registers=16)
ANYWHERE = frozenset({0, 1, 2})
ONE = [Edge(0, 1)]
TWO = [Edge(0, 2), Edge(1, 2)]


def broken(ii, places, edges=(), routes=(), array=ARRAY, spatial_only=False, **nodes):
    graph = graph_on(array, len(places), edges, **nodes)
    mapping = Mapping(ii, tuple(Place(*place) for place in places), tuple(map(tuple, routes)))
    return [found.message for found in violations(graph, array, mapping, spatial_only)]


def test_routes_of_one_value_share_a_link_and_a_register():
    routes = [[Hop(0), Hop(1, 0)], [Hop(0), Hop(1, 0), Hop(1, 0)]]
    assert broken(2, [(0, 0), (1, 2), (1, 3)], [Edge(0, 1), Edge(0, 2)], routes) == []


@pytest.mark.parametrize(
    ("ii", "places", "edges", "routes", "message"),
    [
        (21, [(0, 0)], [], [], "the II must be from 1 to 20, not 21"),
        (1, [(7, 0)], [], [], "the array has no tile 7"),
        (1, [(0, -1)], [], [], "a time step is 0 or more, not -1"),
        (2, [(0, 0), (0, 2)], [], [], "tile (0, 0) is used twice in slot 0"),
        (2, [(0, 0), (1, 0)], ONE, [[]], "a value written at step 0 cannot be read at step 0"),
        (2, [(0, 0), (1, 2)], ONE, [[Hop(0)]], "the route must cover steps 0 to 1, not 1 steps"),
        (2, [(0, 0), (2, 1)], ONE, [[Hop(0)]], "the route ends on tile (1, 0), not on tile (2, 0)"),
        (2, [(0, 0), (2, 1)], ONE, [[Hop(2)]], "link 2 does not leave tile (0, 0), at step 0"),
        (2, [(0, 0), (0, 1)], ONE, [[Hop(0, 16)]], "tile (0, 0), which has no register 16"),
        (2, [(0, 0), (0, 3)], ONE, [[Hop(0, 0)] * 3], "register 0 of tile (0, 0) is used twice"),
        (3, [(0, 0), (1, 1), (2, 2)], TWO, [[Hop(0), Hop(2)], [Hop(2)]], "link 2 is used twice"),
        (
            3,
            [(0, 0), (0, 1), (0, 2)],
            TWO,
            [[Hop(0, 0)] * 2, [Hop(0, 1)]],
            "the read port of register file 0 of tile (0, 0) is used twice in slot 2",
        ),
        (
            4,
            [(0, 0), (1, 1), (1, 2), (1, 3)],
            [Edge(0, 2), Edge(1, 3)],
            [[Hop(0), Hop(1, 0)], [Hop(1, 1)] * 2],
            "the write port of register file 0 of tile (1, 0) is used twice in slot 1",
        ),
        (1, [(0, 3), (1, 1)], [Edge(0, 1, 2, delay=1)], [[]], "start at step 4 or later, not at 3"),
    ],
)
def test_a_broken_rule_is_named(ii, places, edges, routes, message):
    (found,) = broken(ii, places, edges, routes)
    assert message in found


def test_two_results_of_one_op_are_two_values():
    edges = [Edge(0, 1), Edge(0, 1, result=1)]
    assert broken(1, [(0, 0), (1, 1)], edges, [[Hop(0)]] * 2) == ["link 0 is used twice in slot 0"]


def test_an_op_needs_its_unit():
    assert broken(1, [(0, 0)], n0=Node("load", frozenset({1}))) == [
        "'load' cannot run on tile (0, 0)"
    ]


@pytest.mark.parametrize(
    ("holds", "start", "is_legal"),
    [("tile", 1, False), ("tile", 3, True), ("nothing", 1, True), ("nothing", 2, False)],
)
def test_what_a_long_op_leaves_free(holds, start, is_legal):
    assert (not broken(4, [(0, 0), (0, start)], n0=Node("div", ANYWHERE, 3, holds))) == is_legal


def test_an_inclusive_op_holds_only_its_own_unit():
    divide = Node("div", ANYWHERE, 3, "unit", ("div",))
    assert broken(8, [(0, 0), (0, 1)], n0=divide) == []
    assert "the unit 'div'" in broken(8, [(0, 0), (0, 1)], n0=divide, n1=divide)[0]


def test_a_slow_link_takes_its_steps():
    slow = grid(3, 1, more="link_defaults: {latency: 2}")
    assert broken(1, [(0, 0), (1, 2)], ONE, [[Hop(0)] * 2], slow) == []
    assert broken(1, [(0, 0), (1, 1)], ONE, [[Hop(0)]], slow) == ["link 0 takes 2 steps, not 1"]


def test_pass_throughs_are_limited():
    (found,) = broken(1, [(0, 0), (2, 2)], ONE, [[Hop(0), Hop(2)]], grid(3, 1, bypass_limit=0))
    assert found == "tile (1, 0) passes 1 values through in slot 0, over the limit of 0"


def test_spatial_only_gives_a_tile_one_op():
    found = broken(2, [(0, 0), (0, 1)], spatial_only=True)
    assert found == ["tile (0, 0) is used twice in a spatial-only mapping"]
