"""--fuse-classes: the built-in strategies, users' patterns, and when a match is left alone."""

import re

import pytest
from array_helpers import (
    TO_GRAPH,
    TO_NEURA,
    bounds_of,
    fused_ops,
    loop,
    loop_arguments,
    op_counts,
    param_file,
    simulated_ii,
    yaml_file,
)
from helpers import assert_same_behaviour, buffer, transform

from neura.dialects.neura import TOKEN
from neura.support.errors import NeuraError
from neura.target.architecture import parse_array
from neura.target.patterns import STRATEGIES

FUSE = f"{TO_GRAPH} --fuse-classes"
EVERY_TILE = list(range(16))

SUM_OF_THREES = """
func.func @kernel() -> f32 {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c10 = arith.constant 10 : i64
  %zero = arith.constant 0.0 : f32
  %three = arith.constant 3.0 : f32
  cf.br ^loop(%c0, %zero : i64, f32)
^loop(%i: i64, %s: f32):
  %t = arith.addf %s, %three : f32
  %next = arith.addi %i, %c1 : i64
  %more = arith.cmpi slt, %next, %c10 : i64
  cf.cond_br %more, ^loop(%next, %t : i64, f32), ^end
^end:
  return %t : f32
}"""

BODIES = {
    "mul-add-add": "%p = arith.muli %two, %x; %q = arith.addi %three, %x; %y = arith.addi %p, %q",
    "mul-add": "%p = arith.muli %x, %z; %y = arith.subi %k, %p",
    "cmp-br": "%y = arith.xori %x, %z",
    "phi-add-add": "%u = arith.addi %s, %x; %t = arith.subi %u, %z",
    "phi-add": "%t = arith.addi %s, %x",
    "cmp-sel": "%c = arith.cmpi slt, %x, %z; %y = arith.select %c, %x, %k",
    "add-add": "%u = arith.addi %x, %z; %y = arith.subi %u, %k",
}


def with_strategy(folder, strategy, tiles=EVERY_TILE, **keys):
    return param_file(folder, fusionStrategy=[strategy], additionalFunc={"complex": tiles}, **keys)


def with_patterns(folder, *patterns, **keys):
    declared = {f"p{k}": {"class": "Own"} | pattern for k, pattern in enumerate(patterns)}
    return param_file(
        folder, fusionPattern=declared, additionalFunc={"complex-Own": EVERY_TILE}, **keys
    )


def fuse(body, array, type="i32", changes=True):
    source, args = loop(body, type), loop_arguments(type)
    return assert_same_behaviour(source, FUSE, args, array=array, changes=changes)


def members(op):
    return [member.definition.name for member in op.members]


@pytest.mark.parametrize(
    ("strategy", "pattern"),
    [(strategy, pattern) for strategy, patterns in STRATEGIES.items() for pattern in patterns],
    ids=lambda value: getattr(value, "name", value),
)
def test_each_built_in_pattern(tmp_path, strategy, pattern):
    module = fuse(BODIES[pattern.name], with_strategy(tmp_path, strategy))
    found = [op for op in fused_ops(module) if op.pattern_name == pattern.name]
    assert {op.fusion_class for op in found} == {pattern.fusion_class}
    assert all(len(op.members) >= len(pattern.ops) for op in found)


@pytest.mark.parametrize("type", ["i32", "f32"])
def test_twice_x_plus_three_plus_x_is_one_op(tmp_path, type):
    body = BODIES["mul-add-add"].replace("muli", f"mul{type[0]}").replace("addi", f"add{type[0]}")
    module = fuse(body, with_strategy(tmp_path, "nonlinear"), type)
    (op,) = [op for op in fused_ops(module) if any("mul" in name for name in members(op))]
    assert (op.fusion_class, len(op.members), len(op.operands)) == ("CoT", 3, 1)


@pytest.mark.parametrize(
    "patterns",
    [
        {"0": ["phi", "add", "icmp", "br"], "1": ["phi", "add"]},
        {"0": ["phi", "add"], "1": ["phi", "add", "icmp", "br"]},
        {"0": ["add", "icmp", "br", "phi"]},
    ],
)
def test_fused_recurrences_run_a_round_each_cycle(tmp_path, patterns):
    array = with_strategy(tmp_path, "ctrl_flow", fusionPattern=patterns)
    assert simulated_ii(SUM_OF_THREES, FUSE, array=array) == 1


def test_a_recurrence_pattern_fits_only_recurrences(tmp_path):
    array = with_patterns(tmp_path, {"ops": ["phi", "mul", "add"], "recurrence": True})
    closed = fuse("%p = arith.muli %s, %k; %t = arith.addi %p, %x", array)
    body = "%p = arith.muli %s, %k; %y = arith.addi %p, %x; %t = arith.xori %s, %y"
    open = fuse(body, array, changes=False)
    assert [members(op) for op in fused_ops(closed)] == [
        ["phi_start", "mul", "add", "grant_predicate"]
    ]
    assert not fused_ops(open)


def test_a_small_graph_with_its_latency(tmp_path):
    diamond = {"ops": ["xor", "mul", "shl", "or"], "edges": [[0, 1], [0, 2], [1, 3], [2, 3]]}
    array = with_patterns(tmp_path, diamond | {"latency": 3})
    body = "%u = arith.xori %x, %z; %p = arith.muli %u, %k; %q = arith.shli %u, %two; "
    body += "%y = arith.ori %q, %p"
    (op,) = fused_ops(fuse(body, array))
    assert (members(op), op.latency, op.pattern_name) == (["xor", "mul", "shl", "or"], 3, "p0")
    assert simulated_ii(loop(body), FUSE, loop_arguments(), array) == 4


def test_an_exact_name_does_not_cover_its_family(tmp_path):
    array = with_patterns(tmp_path, {"ops": ["mul", "neura.add"]})
    assert not fused_ops(fuse(BODIES["mul-add"], array, changes=False))


def test_an_inner_value_with_other_users_is_a_further_result(tmp_path):
    array = with_patterns(tmp_path, {"ops": ["mul", "xor"]})
    body = "%y = arith.muli %x, %z; %u = arith.xori %y, %k; %t = arith.ori %s, %u"
    (op,) = fused_ops(fuse(body, array))
    assert len(op.results) == 2
    assert simulated_ii(loop(body), FUSE, loop_arguments(), array) == 4


def test_no_cycle_is_made(tmp_path):
    array = with_patterns(tmp_path, {"ops": ["mul", "xor"]})
    body = "%p = arith.muli %x, %z; %q = arith.shli %p, %z; %y = arith.xori %p, %q"
    assert not fused_ops(fuse(body, array, changes=False))


def test_two_matches_that_would_close_a_cycle_together_are_not_both_fused(tmp_path):
    array = with_patterns(tmp_path, {"ops": ["mul", "xor"]})
    body = "%p = arith.muli %x, %z; %q = arith.muli %x, %k; %u = arith.xori %p, %q; "
    body += "%v = arith.xori %q, %p; %y = arith.subi %u, %v"
    assert len(fused_ops(fuse(body, array))) == 1


def test_a_slow_pattern_stays_off_a_recurrence(tmp_path):
    array = with_patterns(tmp_path, {"ops": ["mul", "xor"], "latency": 3})
    body = "%p = arith.muli %s, %k; %t = arith.xori %p, %x"
    assert not fused_ops(fuse(body, array, changes=False))


def test_scarce_tiles_take_only_what_leaves_the_ii_alone(tmp_path):
    chain = [f"%u{k} = arith.muli %v{k}, %k; %v{k + 1} = arith.subi %u{k}, %z" for k in range(8)]
    body = "; ".join(["%v0 = arith.xori %x, %z", *chain, "%y = arith.xori %v8, %z"])
    array = with_strategy(tmp_path, "nonlinear", tiles=[5])
    module = fuse(body, array)
    assert bounds_of(module, array).ii == len(fused_ops(module)) == 2
    assert op_counts(module)["mul"] == 8


def test_a_class_with_no_tiles_is_not_fused(tmp_path):
    array = param_file(tmp_path, fusionStrategy=["nonlinear"], additionalFunc={"complex-BrT": [5]})
    assert {op.fusion_class for op in fused_ops(fuse(BODIES["mul-add"], array))} == {"BrT"}


HISTOGRAM = """
func.func @kernel(%keys: memref<8xi32>, %counts: memref<4xi32>) {
  %one = arith.constant 1 : i32
  affine.for %i = 0 to 8 {
    %key = affine.load %keys[%i] : memref<8xi32>
    %k = arith.index_cast %key : i32 to index
    %old = memref.load %counts[%k] : memref<4xi32>
    %new = arith.addi %old, %one : i32
    memref.store %new, %counts[%k] : memref<4xi32>
  }
  return
}"""


@pytest.mark.parametrize("ops", [["load", "add"], ["add", "store"], ["load", "add", "store"]])
def test_fused_accesses_keep_their_order(tmp_path, ops):
    array = with_patterns(tmp_path, {"ops": ops, "recurrence": len(ops) == 3})
    args = [buffer("i32", [1, 1, 1, 3, 3, 0, 1, 1], [8]), buffer("i32", [0] * 4, [4])]
    (op,) = fused_ops(assert_same_behaviour(HISTOGRAM, FUSE, args, array=array))
    assert op.result_types[-1] == TOKEN
    assert simulated_ii(
        HISTOGRAM, f"{TO_GRAPH} --fuse-loop-control --fuse-classes", args, array
    ) == 4 - len(ops)


def test_a_store_and_a_load_that_must_follow_it_are_not_fused(tmp_path):
    source = """
    func.func @kernel(%m: memref<4xi32>, %i: index, %j: index, %v: i32) -> i32 {
      %u = arith.xori %v, %v : i32
      %k = arith.index_cast %u : i32 to index
      memref.store %v, %m[%k] : memref<4xi32>
      %x = memref.load %m[%k] : memref<4xi32>
      return %x : i32
    }"""
    array = with_patterns(tmp_path, {"ops": ["cast", "store", "load"], "edges": [[0, 1], [0, 2]]})
    args = [buffer("i32", [1, 2, 3, 4], [4]), 0, 0, 9]
    assert not fused_ops(assert_same_behaviour(source, FUSE, args, array=array, changes=False))


def test_patterns_in_a_yaml_file(tmp_path):
    array = yaml_file(
        tmp_path,
        "tile_overrides: [{tile_x: 1, tile_y: 1, fu_types: [complex-Mac]}]\n"
        "fusion: {patterns: [{name: mac, class: Mac, ops: [mul, add]}]}",
    )
    (op,) = fused_ops(fuse(BODIES["mul-add"], array))
    assert (op.pattern_name, op.units) == ("mac", ("complex-Mac",))


def test_a_function_with_branches_is_refused(tmp_path):
    with pytest.raises(
        NeuraError, match="--fuse-classes works on a dataflow graph\nnote: run --tr"
    ):
        transform(SUM_OF_THREES, f"{TO_NEURA} --fuse-classes", with_strategy(tmp_path, "nonlinear"))


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("ops: [add]", "a pattern has 2 to 16 ops, not 1"),
        ("ops: [add, mull]", "names the unknown op 'mull'\nnote: did you mean 'mul'?"),
        ("ops: [counter, add]", "'counter' cannot be part of the pattern 'counter-add'"),
        ("ops: [add, add], edges: [[1, 0]]", "its 2 ops, counted from 0; not from 1 to 0"),
        ("ops: [add, add, add], edges: [[0, 1]]", "must connect all its ops"),
        ("ops: [br, add]", "'br' in the pattern 'br-add' must follow one op and feed none"),
    ],
)
def test_a_bad_pattern_is_refused(pattern, message):
    with pytest.raises(NeuraError, match=rf"a\.yaml:1:\d+: error: .*{re.escape(message)}"):
        parse_array(f"fusion: {{patterns: [{{{pattern}}}]}}", "a.yaml")


@pytest.mark.parametrize(("tile", "count"), [(1, 1), (3, 0)])
def test_a_recurrence_is_not_sent_to_far_tiles(tmp_path, tile, count):
    source = HISTOGRAM.replace(
        "%new = arith.addi %old,", "%p = arith.muli %old, %key : i32 %new = arith.addi %p,"
    )
    array = param_file(
        tmp_path, fusionPattern={"mac": {"ops": ["mul", "add"]}}, additionalFunc={"complex": [tile]}
    )
    assert len(fused_ops(transform(source, FUSE, array))) == count
