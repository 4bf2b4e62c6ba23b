"""Whole programs on banks and a host bus: results, stalls, and the estimate against the run."""

import re

import numpy as np
import pytest
from helpers import ROOT, assert_same_behaviour, buffer

from neura.analysis.cost import expected_parts, expected_timing
from neura.dialects.functions import select_function
from neura.dialects.neura import accelerated_ops
from neura.driver.api import parse
from neura.support.errors import NeuraError
from neura.target.architecture import parse_array
from neura.transforms.backend.mapped_unit import map_unit


def array(banks=8, interleave=4, slots=20, host="", more=""):
    memory = f"{{banks: {banks}, interleave_bytes: {interleave}{more}}}"
    shape = f"rows: 3, columns: 3, ctrl_mem_items: {slots}, memory: {memory}"
    return parse_array(f"per_cgra_defaults: {{{shape}}}\n{host}")


BUS = "host: {bus_bits: 64, cycles_per_op: 2}"
TYPE = "memref<96xi32>"


def added(source, other, target):
    return f"""affine.for %i = 0 to 96 {{
      %x = affine.load {source}[%i] : {TYPE}
      %y = affine.load {other}[%i] : {TYPE}
      %s = arith.addi %x, %y : i32
      affine.store %s, {target}[%i] : {TYPE}
    }}"""


def function(body):
    return f"func.func @kernel(%a: {TYPE}, %b: {TYPE}, %c: {TYPE}) {{\n{body}\nreturn\n}}"


SUM = function(added("%a", "%b", "%c"))
TURNS = function(f"""affine.for %t = 0 to 6 {{
  {added("%a", "%b", "%c")}
  {added("%c", "%b", "%a").replace("%c[%i]", "%c[95 - %i]")}
}} {{neura.host}}""")
ARGS = [np.arange(96, dtype=np.int32) * k for k in (1, 3, 5)]


def simulated(source, on, args=ARGS, **options):
    module = parse(source, array=on)
    outcome = module.compile(**options).simulate(*args)
    for got, wanted in zip(outcome.args, module.interpret(*args).args, strict=True):
        assert np.array_equal(got, wanted)
    return outcome


@pytest.mark.parametrize(("banks", "interleave"), [(8, 4), (3, 4), (6, 8)])
def test_placing_leaves_streams_no_stalls(banks, interleave):
    assert simulated(SUM, array(banks, interleave), unroll=1).profile.stalls == 0


def test_without_the_placement_they_stall():
    options = {"unroll": 2, "skip": ("place-objects",)}
    assert simulated(SUM, array(), **options).profile.stalls > 40
    assert simulated(SUM, array(), unroll=2).profile.stalls == 0


@pytest.mark.parametrize(("slots", "loads"), [(20, 1), (2, 6)])
def test_the_estimate_is_close_to_the_run_in_each_part(slots, loads):
    on = array(banks=2, slots=slots, host=BUS)
    ir = parse(TURNS, array=on).lower(unroll=1, stop_after="dataflow").ir
    timings = {}
    for kernel in accelerated_ops(ir):
        mapped = map_unit(kernel, on)
        timings[kernel] = expected_timing(kernel, mapped.source.graph, on, mapped.result)
    parts = expected_parts(select_function(ir), on.timing_rule, timings.__getitem__)
    profile = simulated(TURNS, on, unroll=1).profile
    for name, slack in {"array": 0.02, "stalls": 0.25, "launch": 0}.items():
        estimate = sum(cycles for (part, _), cycles in parts.items() if part == name)
        assert estimate == pytest.approx(profile.parts[name], rel=slack), name
    for kernel, timing in timings.items():
        assert parts["configuration", kernel] == loads * on.timing_rule.load(timing)
    # The size of a bitstream is only guessed before there is one.
    kernels = parse(TURNS, array=on).compile(unroll=1).program.simulation().timings.values()
    assert profile.configuration == loads * sum(map(on.timing_rule.load, kernels))


def test_a_slow_bus_makes_the_search_choose_a_smaller_kernel():
    def size(host):
        return len(str(parse(SUM, array=array(host=host)).lower(stop_after="tuning")))

    assert size("host: {bus_bits: 8}") < size("host: {bus_bits: 1024}")


TRANSPOSED = """
func.func @kernel(%a: memref<16x16xi32>, %b: memref<16x16xi32>) {
  %t = memref.alloc() : memref<16x16xi32>
  affine.for %i = 0 to 16 { affine.for %j = 0 to 16 {
    %v = affine.load %a[%i, %j] : memref<16x16xi32>
    affine.store %v, %t[%j, %i] : memref<16x16xi32>
  } }
  affine.for %i = 0 to 16 { affine.for %j = 0 to 15 {
    %v = affine.load %t[15 - %i, %j + 1] : memref<16x16xi32>
    affine.store %v, %b[%i, %j] : memref<16x16xi32>
  } }
  return
}"""
FLAT = (
    TRANSPOSED.replace("%t[%j, %i] : memref<16x16xi32>", "%t[%j * 16 + %i] : memref<256xi32>")
    .replace("%t[15 - %i, %j + 1] : memref<16x16xi32>", "%t[241 - %i * 16 + %j] : memref<256xi32>")
    .replace("alloc() : memref<16x16xi32>", "alloc() : memref<256xi32>")
)
SQUARES = [buffer("i32", range(256), (16, 16)), buffer("i32", [0] * 256, (16, 16))]


@pytest.fixture
def spec(tmp_path):
    (path := tmp_path / "array.yaml").write_text("per_cgra_defaults: {memory: {banks: 8}}\n")
    return path


@pytest.mark.parametrize("source", [TRANSPOSED, FLAT])
def test_padding_keeps_the_results(source, spec):
    assert_same_behaviour(source, "--pad-rows", SQUARES, array=spec)


def test_a_flat_subscript_that_runs_over_the_end_of_a_row_is_not_padded(spec):
    across = FLAT.replace("241 - %i * 16", "234 - %i * 15")
    assert_same_behaviour(across, "--pad-rows", SQUARES, array=spec, changes=False)


def test_placing_keeps_the_results(spec):
    passes = '--run-stages="last=dataflow unroll=1" --place-objects'
    assert_same_behaviour(TRANSPOSED, passes, SQUARES, array=spec)


def test_the_loop_order_follows_the_banks():
    """As written, the innermost loop keeps to one bank in each argument."""
    columns = """
    func.func @kernel(%a: memref<16x16xi32>, %b: memref<16x16xi32>) {
      affine.for %j = 0 to 16 { affine.for %i = 0 to 16 {
        %v = affine.load %a[%i, %j] : memref<16x16xi32>
        affine.store %v, %b[%i, %j] : memref<16x16xi32>
      } }
      return
    }"""
    args = [np.arange(256, dtype=np.int32).reshape(16, 16) * k for k in (1, 2)]
    profile = simulated(columns, array(), args).profile
    assert profile.array + profile.stalls < 256 / 2


def test_data_beyond_the_capacity_is_refused_with_its_place():
    message = (
        "<string>:1:1: error: the program's data takes 1152 bytes, but the scratchpad has 1024"
    )
    with pytest.raises(NeuraError, match=re.escape(message)) as caught:
        parse(SUM, array=array(more=", capacity: 1024")).compile(unroll=1)
    assert "argument 0 takes 384 bytes" in str(caught.value)
    assert simulated(SUM, array(more=", capacity: 1152"), unroll=1)


def test_merging_arguments_keeps_the_results(tmp_path):
    (spec := tmp_path / "array.yaml").write_text(BUS)
    source = ROOT / "test" / "lit" / "kernels" / "merge-launch-arguments.mlir"
    assert_same_behaviour(source, "--merge-launch-arguments", [3, 5], array=spec)


def test_objects_are_placed_for_a_mapping_that_came_ready_made():
    mapped = parse(SUM, array=array()).lower(unroll=2, skip=("place-objects",))
    assert "neura.bank_offset" not in str(mapped)
    placed = mapped.run_passes("--place-objects")
    assert str(placed).count("neura.bank_offset") == 3
    before, after = (each.generate().simulate(*ARGS).profile for each in (mapped, placed))
    assert after.array == before.array and after.stalls < before.stalls
