"""`neura export`, with no Zeonica: its files, and their runs on a model with random delays."""

import json
import math
from dataclasses import replace
from functools import cache

import elastic
import numpy as np
import pytest
import yaml
from helpers import assert_same_outcome, buffer, source_of
from trust.affine_programs import affine_program
from trust.choices import Choices

from neura.driver import api
from neura.driver.export import export
from neura.execution.data import Input, Outcome, read_input
from neura.target.architecture import parse_array
from neura.target.export import PROFILES
from neura.target.export.profile import Profile
from neura.target.export.zeonica import ZEONICA
from neura.tools.cli import main

_HISTOGRAM = """func.func @kernel(%n: index, %samples: memref<?xi32>, %bins: memref<4xi32>) {
  %one = arith.constant 1 : i32
  affine.for %i = 0 to %n {
    %sample = affine.load %samples[%i] : memref<?xi32>
    %bin = arith.index_cast %sample : i32 to index
    %old = memref.load %bins[%bin] : memref<4xi32>
    %new = arith.addi %old, %one : i32
    memref.store %new, %bins[%bin] : memref<4xi32>
  }
  return
}"""
_SAMPLES = np.array([2, 2, 2, 0, 2, 3, 3, 3, 3, 1, 2, 2] * 2, np.int32)
_SCALE = """func.func @kernel(%a: memref<2xf32>, %x: f32) -> f32 {
  %old = affine.load %a[0] : memref<2xf32>
  %new = arith.mulf %old, %x : f32
  affine.store %new, %a[1] : memref<2xf32>
  return %old : f32
}"""


def _exported(module, input, unroll=1, target="zeonica"):
    return export(module.ir, module.context, None, target, input, unroll, "low")


def _runs(exported, count=2):
    return [exported.outcome_of(*elastic.run(exported.files, seed)) for seed in range(count)]


@cache
def _histogram(target="zeonica", unroll=1, array=None):
    module = api.parse(_HISTOGRAM, array=array and parse_array(array))
    return module.export(target, len(_SAMPLES), _SAMPLES, np.zeros(4, np.int32), unroll=unroll)


def _loses_updates(exported):
    return any((run.args[2] != np.bincount(_SAMPLES)).any() for run in _runs(exported, 12))


@pytest.mark.parametrize(
    "kernel",
    [
        *("distance3", "dynamic_rotate", "early_exit", "fill_and_copy", "gcd_while"),
        *("guarded_divide", "insertion_sort", "overlap", "padding_if", "scatter_gather"),
        *("struct_fields", "switch_table", "task_hazards", "triangular_solve", "vector_divide"),
        "zero_trips",
    ],
)
def test_kernels_give_the_native_result_whatever_the_delays(kernel):
    source = source_of(kernel)
    exported = _exported(api.load(source), read_input(source.with_name("input.json")))
    native = json.loads(source.with_name("expected.json").read_text())
    for outcome in (exported.expected, *_runs(exported)):
        assert_same_outcome(outcome, Outcome(native["results"], native["args"]))


@pytest.mark.parametrize("seed", range(3))
def test_random_programs(seed):
    program = affine_program(Choices(seed), "affine")
    module = api.parse(program.text)
    exported = _exported(module, input := Input(program.inputs[0]))
    assert_same_outcome(_runs(exported, 1)[0], api.interpret(module.ir, input))


@pytest.mark.parametrize(
    ("unroll", "array"),
    [(1, None), (2, None), (2, "per_cgra_defaults: {rows: 2, columns: 3, base_topology: torus}")],
)
def test_repeated_bins_lose_no_update(unroll, array):
    assert not _loses_updates(_histogram("zeonica", unroll, array))


def test_the_model_notices_order_that_only_time_keeps(monkeypatch):
    monkeypatch.setitem(PROFILES, "timed", replace(ZEONICA, name="timed", is_elastic=False))
    assert _loses_updates(_histogram("timed", 2))


def test_another_target_is_a_profile_and_a_writer(monkeypatch, tmp_path):
    def write(config, array):
        return {"instructions.txt": " ".join(each.action.opcode for each in config.instructions)}

    source = _SCALE.replace("mulf", "divf")
    opcodes = {**ZEONICA.opcodes, "FDIV": "fdiv"}
    monkeypatch.setitem(PROFILES, "mine", Profile("mine", opcodes, write, "plain4x4", slots=32))
    api.parse(source).export("mine", np.ones(2, np.float32), 3.0).save(tmp_path)
    assert "FDIV" in (tmp_path / "instructions.txt").read_text().split()


def test_an_op_that_cannot_be_expanded_is_refused(monkeypatch):
    opcodes = {name: own for name, own in ZEONICA.opcodes.items() if name != "FMUL"}
    monkeypatch.setitem(PROFILES, "mine", replace(ZEONICA, name="mine", opcodes=opcodes))
    with pytest.raises(api.NeuraError, match=r":3:\d+: error: mine has no FMUL"):
        api.parse(_SCALE).export("mine", np.ones(2, np.float32), 3.0)


def test_the_fastest_unroll_factor_is_chosen():
    module, ones = api.load(source_of("dot")), np.ones(512, np.int32)
    chosen, plain = (module.export("zeonica", ones, ones, unroll=u) for u in (None, 1))
    assert chosen.unroll > 1 and chosen.expected.cycles < plain.expected.cycles / 2
    assert _runs(chosen, 1)[0].results == [512]


def test_results_and_globals():
    source = """memref.global @total : memref<i32> = dense<5>
    func.func @kernel(%x: i8, %y: f32) -> (i8, f32) {
      %total = memref.get_global @total : memref<i32>
      %old = memref.load %total[] : memref<i32>
      %low = arith.trunci %old : i32 to i8
      %less = arith.subi %x, %low : i8
      %new = arith.extsi %less : i8 to i32
      memref.store %new, %total[] : memref<i32>
      return %less, %y : i8, f32
    }"""
    exported = api.parse(source).export("zeonica", 3, -0.5, globals={"total": np.int32([7])})
    for outcome in _runs(exported):
        assert outcome.results == [-4, -0.5] and outcome.globals["total"].tolist() == [-4]
    places = json.loads(exported.files["memory.json"])["places"]
    assert [place["name"] for place in places] == ["total", "result 0", "result 1"]


@pytest.fixture
def neura(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def command(source, args, line="export k.mlir --to zeonica --input in.json -o out"):
        (tmp_path / "k.mlir").write_text(source)
        (tmp_path / "in.json").write_text(json.dumps({"args": args}))
        return main(line.split()), *capsys.readouterr()

    return command


def test_the_files(neura, tmp_path):
    for x in (math.nan, -1.5):  # the second export replaces the first
        status, printed, _ = neura(_SCALE, [buffer("f32", [2, 0]), x])
        assert status == 0 and "checked on the input" in printed
        files = {path.name: path.read_text() for path in (tmp_path / "out").iterdir()}
        assert "NaN" not in files["memory.json"] + files["memory-after.json"]  # Go refuses that
    assert "runtimecfg.LoadRuntime" in files["main.go"]
    two, minus_three, padding = 0x40000000, 0xC0400000, [0] * 16
    assert json.loads(files["memory.json"]) == {
        "tile": [0, 0],
        "returns": "f32",
        "places": [{"argument": 0, "name": "argument 0", "type": "f32", "address": 16, "words": 2}],
        "words": [*padding, two, 0],
    }
    after, expected = (json.loads(files[name]) for name in ("memory-after.json", "expected.json"))
    assert after.pop("cycles") == expected.pop("cycles") > 0
    assert after == {"returned": two, "words": [*padding, two, minus_three]}
    assert expected["results"] == [2.0] and expected["args"][0]["data"] == [2.0, -3.0]

    spec = yaml.safe_load(files["arch_spec.yaml"])
    device = spec["simulator"].pop("device")
    assert spec == {
        "cgra_defaults": {"rows": 4, "columns": 4},
        "tile_defaults": {"num_registers": 32},
        "simulator": {"execution_policy": "in_order_dataflow", "enable_fifo_model": False},
    }
    assert device["memory_mode"] == "shared" and len(device["memory_share"]) == 7
    assert device["memory_share"][1] == {"tile_x": 1, "tile_y": 0, "group": 0}

    cores = yaml.safe_load(files["instructions.yaml"])["array_config"]["cores"]
    slots = [slot for core in cores for slot in core["entries"][0]["instructions"]]
    ops = [op for slot in slots for op in slot["operations"]]
    keys = {"opcode", "id", "time_step", "invalid_iterations", "src_operands", "dst_operands"}
    assert all(op.keys() == keys for op in ops) and len({op["id"] for op in ops}) == len(ops)
    sources = {op["opcode"]: op["src_operands"] for op in ops}
    assert (len(sources["LOAD"]), len(sources["STORE"])) == (1, 2)
    assert sources["FMUL"][1] == {"operand": f"#{0xBFC00000 - 2**32}", "color": "RED"}

    status, _, error = neura(_SCALE, [], "simulate out --input in.json")
    assert status == 1 and "this folder is an export" in error


def test_a_file_of_the_user_is_not_replaced(neura, tmp_path):
    (tmp_path / "out").mkdir()
    (own := tmp_path / "out" / "main.go").write_text("package mine")
    status, _, error = neura(_SCALE, [buffer("f32", [2, 0]), 1])
    assert status == 1 and "'neura export' did not write it" in error
    assert [*own.parent.iterdir()] == [own] and own.read_text() == "package mine"


_ASSERTION = """func.func @kernel(%a: memref<1xi32>, %most: i32) {
  %x = affine.load %a[0] : memref<1xi32>
  %fits = arith.cmpi sle, %x, %most : i32
  cf.assert %fits, "too large"
  return
}"""
_UNALIGNED = """llvm.func @kernel(%p: !llvm.ptr, %bytes: i32) -> i32 {
  %q = llvm.getelementptr %p[%bytes] : (!llvm.ptr, i32) -> !llvm.ptr, i8
  %x = llvm.load %q : !llvm.ptr -> i32
  llvm.return %x : i32
}"""


def _returning(type):
    return f"func.func @kernel(%x: {type}) -> {type} {{\n return %x : {type}\n}}"


def _updating(type):
    return _SCALE.replace("-> f32", "").replace("return %old : f32", "return").replace("f32", type)


@pytest.mark.parametrize(
    ("source", "args", "place", "cause"),
    [
        (_updating("f64"), [buffer("f64", [1, 2]), 3], "2:", "works on f64, which has 64 bits"),
        (_updating("f16"), [buffer("f16", [1, 2]), 3], "2:", "load of f16 is narrower than a word"),
        (_returning("i64"), [1], "1:1", "returns i64, and zeonica has only words of 32 bits"),
        (_returning("memref<1xi32>"), [buffer("i32", [1])], "1:1", "returns an address"),
        (_UNALIGNED, [buffer("i32", [1, 2]), 2], "3:", "not aligned to a word"),
        (_ASSERTION, [buffer("i32", [9]), 8], "4:", "too large"),
        (_HISTOGRAM, [1, buffer("i32", [4], [1]), buffer("i32", [0] * 4)], "6:", "out"),
    ],
    ids=["f64", "narrow", "i64", "address", "unaligned", "assertion", "bounds"],
)
def test_refusals_name_the_cause_and_its_place(neura, tmp_path, source, args, place, cause):
    status, _, error = neura(source, args)
    assert status == 1 and error.startswith(f"k.mlir:{place}") and cause in error
    assert not (tmp_path / "out").exists()


def test_what_is_refused_on_one_input_runs_on_another():
    unaligned = _exported(api.parse(_UNALIGNED), Input([buffer("i32", [1, 2]), 4]))
    assert _runs(unaligned)[0].results == [2]
    assert _runs(_exported(api.parse(_ASSERTION), Input([buffer("i32", [8]), 8])))[0].results == []


@pytest.mark.parametrize(
    ("target", "array", "message"),
    [
        ("zeonika", None, "did you mean 'zeonica'"),
        ("zeonica", "multi_cgra_defaults: {rows: 2}", "zeonica runs one CGRA"),
        ("zeonica", "per_cgra_defaults: {memory: {capacity: 64}}", "64"),
    ],
)
def test_targets_and_arrays_that_are_refused(target, array, message):
    with pytest.raises(api.NeuraError, match=message):
        _histogram(target, 1, array)


def test_an_array_file_of_zeonica_is_read():
    array = "cgra_defaults: {rows: 2}\ntile_defaults: {local_memory_words: 2048}"
    assert "local_memory_words" in parse_array(array).notes[0]
    assert "rows: 2" in _histogram("zeonica", 1, array).files["arch_spec.yaml"]


def test_a_mapped_program_is_refused():
    with pytest.raises(api.NeuraError, match="already lowered for our own array"):
        api.parse(_SCALE).lower().export("zeonica", np.ones(2, np.float32), 3.0)
