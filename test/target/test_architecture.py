import json

import pytest
from helpers import ROOT

from neura.support.errors import NeuraError
from neura.target.architecture import load_array, parse_array, preset_names
from neura.target.architecture.common import load_latencies
from neura.target.architecture.writer import to_architecture_file
from neura.target.array import uniform_array

FILES = [*preset_names(), *ROOT.glob("benchmarks/arrays/*")]
FUSE_ALL = ["ctrl_flow", "nonlinear"]
EVERYTHING = """
architecture: {name: ignored, anything: [1, 2]}
multi_cgra_defaults: {rows: 2, columns: 2}
cgra_defaults: {rows: 3, columns: 3, base_topology: ring, ctrl_mem_items: 9, bypass_limit: 2}
tile_defaults: &usual {num_registers: 16, fu_types: [add, load, call-lut, complex-A]}
link_defaults: {latency: 2}
tile_overrides:
  - {tile_x: 0, tile_y: 0, <<: *usual, num_registers: 8}
  - {cgra_x: 1, cgra_y: 0, tile_x: 2, tile_y: 2, existence: false}
link_overrides:
  - {src_tile_x: 0, src_tile_y: 0, dst_tile_x: 1, dst_tile_y: 1, bandwidth: 64}
  - {src_cgra_x: 0, src_cgra_y: 0, dst_cgra_x: 1, dst_cgra_y: 0,
     src_tile_x: 2, src_tile_y: 0, dst_tile_x: 0, dst_tile_y: 0, latency: 5}
kernel: "a: b # c"
multi_cycle: {strategy: inclusive, latencies: {mul: 3, mac: 2}, pipelined: [mul]}
fusion:
  strategies: [nonlinear]
  patterns: [{name: mac, ops: [mul, add], class: A}]
vector: {division_factor: 2}
mapping: {spatial_only: true}
"""


def param(**keys):
    return parse_array(json.dumps(keys, indent="\t"), "param.json")


def ends(array):
    return [(link.source, link.target) for link in array.links]


@pytest.mark.parametrize(
    "text", ["", "tile_defaults:\nlink_overrides:\n", "tile_defaults: {fu_types: all}"]
)
def test_defaults(text):
    array = parse_array(text)
    assert array == load_array() == uniform_array(4, 4)
    assert (len(array.links), array.ctrl_mem_items, array.tiles[0].registers) == (48, 20, 64)
    assert array.supports("neura.fmul_fadd")
    assert not array.supports("exp")


@pytest.mark.parametrize(
    ("topology", "tiles", "links"),
    [("mesh", 16, 48), ("king mesh", 16, 84), ("ring", 12, 24), ("torus", 16, 64)],
)
def test_topologies(topology, tiles, links):
    array = parse_array(f"per_cgra_defaults: {{base_topology: {topology}}}")
    assert (len(array.tiles), len(array.links)) == (tiles, links)


def test_links_are_numbered_by_source_then_direction():
    array = uniform_array(3, 3, "king_mesh")
    assert [link.target for link in array.links if link.source == 4] == [3, 5, 1, 7, 0, 2, 6, 8]
    assert [link.id for link in array.links] == list(range(40))
    wrapping = uniform_array(3, 1, "torus").links[0]
    assert (wrapping.target, wrapping.direction, wrapping.arrival) == (2, "WEST", "EAST")


def test_overrides_inherit_what_they_do_not_name():
    array = parse_array(
        "per_cgra_defaults: {rows: 1}\n"
        "tile_overrides:\n"
        "- {tile_x: 0, tile_y: 0, fu_types: [mul]}\n"
        "- {tile_x: 0, tile_y: 0, num_registers: 8}\n"
        "- {tile_x: 1, tile_y: 0, existence: false}\n"
        "link_overrides:\n"
        "- {src_tile_x: 0, src_tile_y: 0, dst_tile_x: 3, dst_tile_y: 0, latency: 2}\n"
        "- {src_tile_x: 3, src_tile_y: 0, dst_tile_x: 2, dst_tile_y: 0, existence: false}\n"
    )
    assert array.tiles[0][3:] == ({"mul"}, 8)
    assert ends(array) == [(0, 3), (2, 3)]
    assert array.links[0][3:] == (2, 32, "TILE_3_0", "TILE_0_0")
    assert array.tiles_for("mul_add") == {2, 3}


def test_arrays_read_back_from_their_own_yaml():
    whole = parse_array(EVERYTHING)
    derived = [whole.joined([(0, 0), (1, 0), (1, 1)]), whole.resized(5, 2, {(0, 0), (4, 1)})]
    for array in [whole, *derived, *map(load_array, FILES), uniform_array(2, 5, "torus")]:
        assert parse_array(to_architecture_file(array)) == array


def test_joined_cgras_keep_their_own_overrides_and_bridges():
    array = parse_array(EVERYTHING).joined([(0, 0), (1, 0), (0, 1)])
    assert (array.columns, array.rows, len(array.tiles)) == (6, 6, 26)
    assert array.tile_at(5, 2) is array.tile_at(3, 3) is None
    latencies = {(link.source, link.target): link.latency for link in array.links}
    assert (latencies[2, 3], latencies[3, 2], latencies[12, 18]) == (5, 2, 2)


def test_resizing_numbers_tiles_and_links_anew():
    assert uniform_array().resized(2, 3) == uniform_array(2, 3)
    assert uniform_array().resized(8, 5) == uniform_array(8, 5)
    assert ends(uniform_array().resized(2, 2, {(0, 0), (0, 1)})) == [(0, 2), (2, 0)]


def test_crlf_and_bom(tmp_path):
    path = tmp_path / "arch.yaml"
    path.write_text("\ufeff" + EVERYTHING, encoding="utf-8", newline="\r\n")
    assert load_array(path) == parse_array(EVERYTHING)


def test_param_defaults():
    array = param(row=2, column=3)
    assert array.tiles_for("load_indexed") == array.tiles_for("store") == {0, 3}
    assert len(array.tiles_for("div")) == len(array.tiles_for("counter")) == 6
    assert not any(map(array.supports, ["fmul_fadd", "vadd"]))


def test_param_capabilities():
    array = param(
        additionalFunc={"load": [1], "store": [2], "div": [5], "complex": [3], "complex-BrT": [4]},
        vectorizationMode="interleaved",
        optLatency={"div": 4, "rem": 5, "load": 2},
        optPipelined=["load"],
        **{"vectorFactorForIdiv ": 4},
    )
    assert [array.tiles_for(op) for op in ("load_indexed", "memset", "urem")] == [{1}, {2}, {5}]
    assert array.tiles_for("fused_op", ["complex-BrT"]) == {3, 4}
    assert array.tiles_for("add", vector=True) == {0, 2, 5, 7, 8, 10, 13, 15}
    assert [array.latency_of(op) for op in ("udiv", "rem", "load_indexed", "add")] == [
        4,
        5,
        2,
        None,
    ]
    assert (array.pipelined, array.division_factor) == ({"load", "load_indexed"}, 4)
    assert parse_array(to_architecture_file(array)) == array


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ({"heterogeneity": False}, {}),
        ({"diagonalVectorization": True}, {"vectorizationMode": "interleaved"}),
        ({"diagonalVectorization": False}, {"vectorizationMode": "all"}),
        ({"diagonalVectorization": False, "vectorizationMode": "none"}, {}),
        ({"heterogeneity": True, "fusionStrategy": []}, {}),
        (
            {"heterogeneity": True},
            {"fusionStrategy": FUSE_ALL, "additionalFunc": {"complex": [5, 7, 13, 15]}},
        ),
        (
            {"heterogeneity": True, "additionalFunc": {"complex-BrT": [2]}},
            {"fusionStrategy": FUSE_ALL, "additionalFunc": {"complex-BrT": [2]}},
        ),
    ],
)
def test_older_param_keys(older, newer):
    assert param(**older) == param(**newer)


@pytest.mark.parametrize("op", ["load", "store"])
@pytest.mark.parametrize(
    ("text", "cycles"),
    [
        ("{OP: 8}", (8, 8)),
        ("{neura.OP: 8}", (8, 8)),
        ("{OP_indexed: 2}", (None, 2)),
        ("{OP: 8, OP_indexed: 1}", (8, 1)),
        ("{OP_indexed: 2, OP: 8}", (8, 2)),
    ],
)
def test_the_timing_of_an_access_covers_its_indexed_form(tmp_path, op, text, cycles):
    text, ops = text.replace("OP", op), (op, f"{op}_indexed")
    array = parse_array(f"multi_cycle: {{latencies: {text}, pipelined: [{op}]}}")
    assert tuple(map(array.latency_of, ops)) == cycles and array.pipelined == set(ops)
    assert parse_array(to_architecture_file(array)) == array
    (tmp_path / "latency.yaml").write_text(text)
    assert tuple(map(load_latencies(tmp_path / "latency.yaml", ()).get, ops)) == cycles


def test_param_tiles_and_links():
    array = param(
        row=2,
        column=2,
        parameterizableCGRA=True,
        tiles={
            "0": {"supportAllFUs": True, "accessMem": True},
            "1": {"supportAllFUs": False, "supportedFUs": ["Add", "Ld"]},
            "2": {"supportAllFUs": True, "accessMem": False},
            "3": {"disabled": True},
        },
        links=[{"srcTile": 0, "dstTile": 1}, {"srcTile": 1, "dstTile": 2}],
    )
    assert [array.tiles_for(op) for op in ("load", "store", "mul")] == [{0, 1}, {0}, {0, 2}]
    assert ends(array) == [(0, 1), (1, 2)]


def test_param_settings_and_the_note_on_keys_without_effect():
    array = param(
        heuristicMapping=False,
        isStaticElasticCGRA=True,
        bypassConstraint=1,
        fusionStrategy=["ctrl_flow"],
        fusionPattern={"4": ["phi", "add", "icmp", "br"]},
        supportDVFS=True,
        precisionAware=False,
        enablePowerGating=True,
    )
    assert (array.exhaustive, array.spatial_only, array.bypass_limit) == (True, True, 1)
    assert (array.patterns[0].name, array.patterns[0].recurrence) == ("phi-add-icmp-br", True)
    assert array.notes == ("switched on, but without effect here: supportDVFS, enablePowerGating",)


@pytest.mark.parametrize(
    ("text", "error"),
    [
        (
            "tile_default: {}",
            "1:1: error: unknown key 'tile_default'\nnote: did you mean 'tile_defaults'?",
        ),
        (
            "tile_defaults:\n  fu_types: [fmull]",
            "2:14: error: unknown unit 'fmull'\nnote: did you mean 'fmul'?",
        ),
        (
            "cgra_defaults: {base_topology: tours}",
            "unknown topology 'tours'\nnote: did you mean 'torus'?",
        ),
        (
            "cgra_defaults: {rows: 0}",
            "1:23: error: 'rows' must be an integer from 1 to 4096, not '0'",
        ),
        ("cgra_defaults: {rows: [4]}", "'rows' must be an integer from 1 to 4096, not a list"),
        ("cgra_defaults: {rows: 99, columns: 99}", "an array has at most 4096 tiles, not 9801"),
        ("cgra_defaults: {rows: 2, rows: 3}", "1:26: error: the key 'rows' is given twice"),
        ("tile_overrides: [{tile_x: 1, tile_y: 4}]", "4 rows\nnote: the nearest tile is (1, 3)"),
        ("tile_overrides: [{tile_x: 1}]", "1:18: error: 'tile_y' is missing"),
        ("tile_overrides: {tile_x: 1}", "'tile_overrides' must be a list, not a map"),
        ("multi_cycle: {latencies: {lod: 2}}", "unknown op 'lod'\nnote: did you mean 'load'?"),
        ("fusion: {patterns: [{ops: [mul]}]}", "1:21: error: a pattern has 2 to 16 ops, not 1"),
        ("tile_defaults: {operations: [add]}", "1:17: error: unknown key 'operations'; list a"),
        ("tile_overrides: [{operations: [add]}]", "units under 'fu_types'"),
        ("just words", "'the file' must be a map, not 'just words'"),
        ("kernel: [a", "2:1: error: while parsing a flow sequence"),
        ("kernel: \0", "1:1: error: unacceptable character"),
        ("- " * 100_000, "values nest deeper than the limit of 64"),
    ],
    ids=lambda value: value[:30],
)
def test_yaml_errors(text, error):
    with pytest.raises(NeuraError) as caught:
        parse_array(text, "a.yaml")
    assert str(caught.value).startswith("a.yaml:")
    assert error in str(caught.value)


@pytest.mark.parametrize(
    ("keys", "error"),
    [
        ({"colum": 4}, "param.json:2:2: error: unknown key 'colum'\nnote: did you mean 'column'?"),
        ({"additionalFunc": {"load": [16]}}, "a tile id is from 0 to 15, not '16'"),
        (
            {"additionalFunc": {"stor": [1]}},
            "unknown capability 'stor'\nnote: did you mean 'store'?",
        ),
        ({"heterogeneity": 1}, "'heterogeneity' must be true or false, not '1'"),
        ({"fusionStrategy": ["linear"]}, "did you mean 'nonlinear'?"),
        ({"heuristicMapping": "no"}, "'heuristicMapping' must be true or false, not 'no'"),
    ],
)
def test_param_errors(keys, error):
    with pytest.raises(NeuraError) as caught:
        param(**keys)
    assert error in str(caught.value)
