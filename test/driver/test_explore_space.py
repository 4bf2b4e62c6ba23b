"""The arrays and the kernels that a sweep is given."""

import json
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT
from samples import DOT

from neura.driver.explore import Space
from neura.driver.explore.kernel_list import Kernel, kernel_names, read_kernels
from neura.driver.explore.space import Key
from neura.frontend.options import SourceOptions
from neura.target.architecture import load_array, parse_array
from neura.tools.cli import main


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("dot.mlir").write_text(DOT)


def arrays(*args, **kwargs):
    return [design.array for design in Space(*args, **kwargs).designs()]


def test_the_changes_of_shape():
    shapes = {"size": ["3x2"], "topology": ["king_mesh"], "units": ["no-div+call-exp"]}
    left, edge, three = arrays(**shapes, registers=[8], memory_tiles=["left", "edge", 3])
    ports = [sorted(array.tiles_for("load")) for array in (left, edge, three)]
    assert ports == [[0, 3], [0, 1, 2, 3], [0, 1, 3]]
    assert left.supports("exp") and not left.supports("div")
    assert len(left.links) == 22 and {tile.registers for tile in left.tiles} == {8}


def test_files_presets_and_arrays_are_taken_as_they_are():
    files = ["banked4x4", *sorted((ROOT / "benchmarks" / "arrays").iterdir())]
    space = Space([*files, parse_array("multi_cgra_defaults: {rows: 2}")])
    *designs, grid = space.designs()
    for file, design in zip(files, designs, strict=True):
        assert design.settings == {"base": Path(file).stem}
        assert parse_array(design.text).fabrics == load_array(file).fabrics
    assert len(grid.array.fabrics) == 2


@pytest.mark.parametrize(
    ("key", "value", "read"),
    [
        ("banks", 2, lambda a: a.memory.banks),
        ("banks", None, lambda a: a.memory.banks),
        ("word_bits", 64, lambda a: a.word_bits),
        ("cgra_defaults.ctrl_mem_items", 5, lambda a: a.ctrl_mem_items),
        ("latencies.mul", 3, lambda a: dict(a.latencies)["mul"]),
        ("latencies", {"add": 2}, lambda a: dict(a.latencies)),
        ("pipelined", ["mul"], lambda a: [*a.pipelined]),
        ("instruction.literals", 2, lambda a: a.limits.literals),
        ("bus_bits", np.int64(16), lambda a: a.host.bus_bits),
        ("link_defaults.latency", 2, lambda a: a.links[0].latency),
        ("multi_cgra_defaults.rows", 2, lambda a: len(a.fabrics)),
        ("tile_overrides.0.num_registers", 8, lambda a: a.tiles[0].registers),
    ],
)
def test_any_key_can_be_set(key, value, read):
    assert [*map(read, arrays(["banked4x4"], {key: [value]}))] == [value]


def test_a_key_changes_nothing_else_in_any_kind_of_file():
    Path("a.yaml").write_bytes(b"\xef\xbb\xbfcgra_defaults:\r\n  rows: 2\r\n")
    Path("b.json").write_text(json.dumps({"row": 3, "column": 1}))
    found = arrays(["a.yaml", "b.json"], {"banks": [2, 4, 2]})
    assert [(a.rows, a.memory.banks) for a in found] == [(2, 2), (2, 4), (3, 2), (3, 4)]


def test_a_key_leaves_the_aliases_of_its_value_alone():
    (array,) = arrays(["banked4x4"], [Key.parse("tile_overrides.0.fu_types=[add]")])
    assert array.tiles[0].units == {"add"} and len(array.tiles_for("load")) == 6


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--size 4", "a size is COLUMNSxROWS with 1 to 4096 tiles, not '4'"),
        ("--topology tours", "unknown topology 'tours'\nnote: did you mean 'torus'"),
        ("--units no-dvi", "unknown unit 'dvi'"),
        ("--registers 0", "registers, not 0"),
        (f"--set bus_bits={','.join(map(str, range(10_001)))}", "1 to 10000 arrays, not 10001"),
        ("--set bank=1", "file has no key 'bank'\nnote: did you mean 'banks'"),
        ("--set banks", "--set takes KEY=VALUE,VALUE, not 'banks'"),
        ("--set banks=", "'banks' has no values"),
        ("--set banks=2,many", "--set:1:9: error: 'banks' must be an integer"),
        ("--set banks=2,many --search 1", "note: in default with banks=many"),
        ("--set rows=2", "write multi_cgra_defaults.rows or per_cgra_defaults.rows"),
        ("--set banks=1 --set memory.banks=2", "'memory.banks' overwrites 'banks'"),
        ("--set num_registers=8 --registers 16", "--registers overwrites 'num_registers'"),
        ("--set kernel=f", "'kernel' names a function, and is no hardware"),
        ("--array banked4x4 --set tile_overrides.9.existence=no", "has no item '9'"),
        ("--array banked4x4 --architecture-spec plain4x4", "but not both"),
        ("--against speed", "against area, energy or tiles, not 'speed'"),
        ("--search 0", "a search tries 1 to 1000 arrays, not 0"),
        ("--no-trim", "are for --search"),
        ("--function f --function g", "1 kernels need as many --function names, not 2"),
        ("--skip-pass nothing", "has no pass 'nothing'"),
    ],
    ids=lambda text: text[:30],
)
def test_bad_flags_are_refused_before_anything_is_written(flags, message, capsys):
    assert main(["explore", "dot.mlir", "-o", "out", *flags.split()]) == 1
    assert message in capsys.readouterr().err
    assert not Path("out").exists()


def test_a_listed_kernel_adds_to_the_flags_of_the_command():
    Path("set").mkdir()
    Path("set/k.yaml").write_text(
        "- {source: a.c, function: g, includes: inc, defines: [N=2], unroll: 4, runs: 9}\n"
        "- {source: a.c, input: a.npz, cflags: -O1, fast_math: false}\n"
    )
    usual = SourceOptions("f", None, ["top"], ["M"], "-g")
    first, second = read_kernels(Path("set/k.yaml"), usual, {"unroll": 2, "fast_math": True})
    assert first.reading == ("g", None, (str(Path("set/inc")), "top"), ("M", "N=2"), "-g")
    assert (first.options, first.runs) == ({"unroll": 4, "fast_math": True}, 9)
    assert (second.source, second.input) == (Path("set/a.c"), Path("set/a.npz"))
    assert second.reading.cflags == "-g -O1" and not second.options["fast_math"]
    assert kernel_names([first, second]) == ["a:g", "a:f"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "k.yaml:1:1: error: the file lists no kernels"),
        ("- {source: dot.mlir, unrol: 2}", "k.yaml:1:22: error: unknown key 'unrol'"),
        ('- {source: "a\\0"}', "k.yaml:1:12: error: 'source' cannot hold the character NUL"),
        ("- {runs: 2}", "k.yaml:1:3: error: 'source' is missing"),
        ("\n- {source: dot.mlir, skip: [cs]}", "k.yaml:2:3: error: the pipeline has no pass"),
        ("- {source: dot.mlir, input: out/arrays.csv}", "is an input (listed in 'k.yaml')"),
    ],
)
def test_a_bad_list_of_kernels(text, message, capsys):
    Path("k.yaml").write_text(text)
    Path("out/points").mkdir(parents=True)
    Path("out/arrays.csv").write_text('{"args": []}')
    assert main(["explore", "--kernels", "k.yaml", "-o", "out"]) == 1
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        ("a/x.c a/y.c", ["x", "y"]),
        ("a/x.c b/x.c", ["a", "b"]),
        ("x.c x.ll", ["x.c", "x.ll"]),
        ("x.c x.c", ["x", "x (2)"]),
    ],
)
def test_kernels_get_the_shortest_names_that_tell_them_apart(paths, names):
    assert kernel_names([Kernel(Path(p), SourceOptions(), {}) for p in paths.split()]) == names
