"""The passes on IR. A mapping is right if its instructions give what the source gives."""

import re

import pytest
from array_helpers import TO_GRAPH, loop
from helpers import assert_same_outcome, buffer, run, transform

from neura.dialects.neura import accelerated_ops
from neura.dialects.placement import locations_of, mapping_info_of
from neura.dialects.printer import print_module
from neura.driver.program import build_program
from neura.support.errors import NeuraError
from neura.target.architecture import load_array

SOURCE = loop("%p = arith.muli %x, %z; %y = arith.addi %p, %k; %t = arith.addi %s, %p")
ARGS = [buffer("i32", range(8)), buffer("i32", range(3, 11)), 5]
SLOW = "latencies: {mul: 7, load_indexed: 2, store_indexed: 2}"


@pytest.fixture(scope="module")
def graph():
    return print_module(transform(SOURCE, TO_GRAPH))


@pytest.fixture
def mapped(graph, tmp_path):
    """Maps the loop, verifies it, and simulates it. Gives the function."""

    def map_with(options="", array="", before=""):
        path = tmp_path / "arch.yaml"
        path.write_text(array)
        module = transform(graph, f"{before} --map-to-accelerator='{options}'", path)
        transform(print_module(module), "--verify-mapping", path)
        outcome = build_program(module, load_array(path), "kernel").simulate(ARGS)
        assert_same_outcome(outcome, run(SOURCE, ARGS))
        return accelerated_ops(module)[0]

    return map_with


def ops_named(function, name):
    return [op for op in function.walk() if op.name == f"neura.{name}"]


def tiles_in_use(function):
    locs = (loc for op in function.walk() for loc in locations_of(op))
    return [(loc.x, loc.y) for loc in locs if loc.resource == "tile"]


@pytest.mark.parametrize(
    ("options", "found_by"),
    [
        ("backtrack-config=simple", "(1, 1)"),
        ("mapping-strategy=heuristic backtrack-config=greedy", "(all, 1)"),
        ("backtrack-config=exhaustive effort=low", "(all, all)"),
        ("backtrack-config=customized", "(5, 3)"),
        ("backtrack-config=customized=3,2", "(3, 2)"),
        ("mapping-strategy=backtrack_mapping", "(5, 3)"),
        (
            "mapping-strategy=backtrack_mapping max-location-to-try=7 max-backtrack-depth=2",
            "(7, 2)",
        ),
        ("mapping-strategy=exhaustive backtrack-config=exhaustive effort=low", "(all, all)"),
    ],
)
def test_each_named_search_runs_alone(mapped, capsys, options, found_by):
    mapped(f"{options} statistics=true")
    assert f"found by backtracking {found_by}\n" in capsys.readouterr().err


def test_the_default_is_silent_and_at_the_bound(mapped, capsys):
    info = mapping_info_of(mapped(before="--insert-data-mov"))
    assert (info.ii, info.strategy) == (info.rec_mii, "heuristic")
    assert capsys.readouterr().err == ""


def test_exact_records_its_proof(mapped):
    assert mapping_info_of(mapped("mapping-strategy=exact")).proof == "bound"


def test_valid_tiles(mapped):
    function = mapped("x-tiles=6 y-tiles=2 valid-tiles=3_0,4_0,4_1")
    assert set(tiles_in_use(function)) == {(3, 0), (4, 0), (4, 1)}


@pytest.mark.parametrize(
    ("options", "array"), [("mapping-mode=spatial-only", ""), ("", "mapping: {spatial_only: true}")]
)
def test_spatial_only(mapped, options, array):
    tiles = tiles_in_use(mapped(f"{options} x-tiles=6 y-tiles=6", array))
    assert len(tiles) == len(set(tiles))


@pytest.mark.parametrize(
    "array",
    [
        "per_cgra_defaults: {rows: 1, columns: 1, ctrl_mem_items: 32}",
        "per_cgra_defaults: {base_topology: ring}\ntile_defaults: {num_registers: 8}",
        "per_cgra_defaults: {rows: 3, columns: 3, base_topology: torus, bypass_limit: 0}",
        "link_defaults: {latency: 2}",
    ],
)
def test_other_arrays(mapped, array):
    info = mapping_info_of(mapped(array=array))
    assert info.ii <= max(info.rec_mii, info.res_mii) + 1


@pytest.mark.parametrize("before", ["", "--init-exec-latency"])
@pytest.mark.parametrize(
    ("timing", "holds_the_ii", "steps", "parts"),
    [
        ("strategy: exclusive", True, 7, 0),
        ("strategy: inclusive", True, 7, 0),
        ("pipelined: [mul]", False, 7, 0),
        ("strategy: distributed", False, 1, 8),
    ],
)
def test_multi_cycle_strategies(mapped, before, timing, holds_the_ii, steps, parts):
    function = mapped(array=f"multi_cycle: {{{timing}, {SLOW}}}", before=before)
    assert (mapping_info_of(function).ii >= 7) == holds_the_ii
    assert len(locations_of(ops_named(function, "mul")[0])) == steps
    assert len(ops_named(function, "part")) == parts


def test_mapping_again_replaces_the_mapping(mapped):
    function = mapped("x-tiles=2 y-tiles=2", before="--map-to-accelerator")
    assert mapping_info_of(function).x_tiles == 2


def error_of(text, passes, array=None):
    with pytest.raises(NeuraError) as caught:
        transform(text, passes, array)
    return str(caught.value)


def test_a_missing_unit_is_named_at_its_op(graph, tmp_path):
    path = tmp_path / "arch.yaml"
    path.write_text("tile_defaults: {fu_types: [add, cmp, logic, phi, grant, return, mem_indexed]}")
    line = next(k for k, text in enumerate(graph.splitlines(), 1) if "neura.mul" in text)
    assert error_of(graph, "--map-to-accelerator", path).endswith(
        f":{line}:5: error: no tile can run 'neura.mul'\n"
        "note: arch.yaml gives no tile the unit 'mul'; add it to fu_types"
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("mapping-strategy=exakt", "unknown mapping strategy 'exakt'\nnote: did you mean 'exact'?"),
        ("mapping-mode=spatial", "mapping-mode is one of spatial-only, spatial-temporal; not"),
        ("backtrack-config=customized=0,1", "the number of locations to try is 1 or more, not 0"),
        ("backtrack-config=gredy", "did you mean 'greedy'?"),
        ("effort=max", "effort is one of low, default, high; not 'max'"),
        ("time-limit=0", "time-limit is more than 0 seconds, not 0"),
        ("x-tiles=-1", "an array has 1 to 4096 tiles, not -1 x 4"),
        ("valid-tiles=0-0", "a valid tile is written x_y, such as 1_0, not '0-0'"),
        ("valid-tiles=4_0", "the tile 4_0 is outside the grid of 4 x 4"),
    ],
)
def test_bad_options(graph, options, message):
    assert message in error_of(graph, f"--map-to-accelerator='{options}'")


def test_a_pin_outside_the_array(graph):
    pinned = re.sub(r'("neura.mul"\(.*?\))', r"\1 {placement = {x = 4, y = 0}}", graph)
    message = "'neura.mul' is pinned to tile (4, 0), which the array lacks"
    assert message in error_of(pinned, "--map-to-accelerator")


def test_control_flow_cannot_be_mapped():
    message = error_of(SOURCE, "--assign-accelerator --map-to-accelerator")
    assert "run --transform-ctrl-to-data-flow first" in message


@pytest.mark.parametrize(
    ("pattern", "edit", "message"),
    [
        (r", mapping_info = \{.*?\}", "", "there is no mapping to verify"),
        (r"compiled_ii = \d+", "compiled_ii = 0", "an II is 1 or more, not 0"),
        (r"index_per_ii = 0", "index_per_ii = 1", "and index_per_ii 0, not"),
        (r", x = \d+", ", x = 9", "the array has no tile (9, "),
        (r"per_tile_register_id = \d+", "per_tile_register_id = 64", "has no register 64"),
        (r'"link"', '"wire"', "a resource is a tile, a link or a register, not 'wire'"),
        (r'\{id = \d+(?=[^{}]*"link")', "{id = 99", "link 99 does not leave tile"),
        (r", mapping_locs = \[.*?\]", "", "has no mapping_locs"),
    ],
)
def test_an_edited_mapping_is_refused(graph, pattern, edit, message):
    text = print_module(transform(graph, "--map-to-accelerator"))
    assert message in error_of(re.sub(pattern, edit, text, count=1), "--verify-mapping")
