"""--transform-to-steer-control and --remove-predicated-type."""

import pytest
from array_helpers import FLATTEN, TO_GRAPH, TO_NEURA, op_counts, simulated_ii, yaml_file
from helpers import KERNELS, assert_same_behaviour, buffer

from neura.execution.data import read_input

STEER = "--transform-to-steer-control --remove-predicated-type"

POWER = """
func.func @kernel(%x: i64, %n: index) -> i64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%p = %x) -> (i64) {
    %q = arith.muli %p, %p : i64
    scf.yield %q : i64
  }
  return %r : i64
}"""

TRIANGLE = """
func.func @kernel(%m: memref<4xi32>, %n: index) {
  affine.for %i = 0 to %n {
    %zero = arith.constant 0 : i32
    %sum = affine.for %j = 0 to affine_map<(i) -> (i)>(%i) iter_args(%s = %zero) -> i32 {
      %x = affine.load %m[%j] : memref<4xi32>
      %t = arith.addi %s, %x : i32
      affine.yield %t : i32
    }
    %old = affine.load %m[%i] : memref<4xi32>
    %new = arith.addi %old, %sum : i32
    affine.store %new, %m[%i] : memref<4xi32>
  }
  return
}"""


def assert_steered(module):
    counts = op_counts(module)
    assert not any(counts[name] for name in ("phi", "phi_start", "grant_predicate"))
    assert "neura.data" not in str(module)


def test_a_loop_becomes_carries_and_a_steer():
    module = assert_same_behaviour(
        POWER, f"{TO_GRAPH} {STEER}", [3, 0], [3, 1], [3, 5], tested=STEER
    )
    assert_steered(module)
    counts = op_counts(module)
    assert (counts["carry"], counts["false_steer"]) == (2, 1)
    assert counts["true_steer"] == counts["grant_once"] == counts["extract_predicate"] == 0


@pytest.mark.parametrize(
    "flatten",
    [
        FLATTEN,
        f"{FLATTEN} --simplify-data-flow",
        f"{FLATTEN} --fuse-loop-control",
        "--transform-ctrl-to-data-flow",
        '--transform-ctrl-to-data-flow="gate-carried=false"',
    ],
)
@pytest.mark.parametrize("name", ["gemv", "compact", "spmv_csr", "switch_table", "early_exit"])
def test_any_flat_graph_can_be_steered(name, flatten):
    args = read_input(KERNELS / name / "input.json")
    passes = f"{TO_NEURA} {flatten} {STEER}"
    assert_steered(assert_same_behaviour(KERNELS / name / "kernel.ll", passes, args, tested=STEER))


def test_a_nest_holds_its_outer_index_in_an_invariant():
    args = [[buffer("i32", [1, 2, 3, 4], [4]), n] for n in (0, 1, 4)]
    module = assert_same_behaviour(TRIANGLE, f"{TO_GRAPH} {STEER}", *args, tested=STEER)
    assert_steered(module)
    assert op_counts(module)["invariant"] >= 1


@pytest.mark.parametrize(
    ("source", "args"), [(POWER, [3, 4]), (TRIANGLE, [buffer("i32", [1, 2, 3, 4], [4]), 4])]
)
def test_steered_graphs_map_with_a_tile_for_each_op(tmp_path, source, args):
    array = yaml_file(tmp_path, "per_cgra_defaults: {rows: 6, columns: 6}")
    passes = f"{TO_GRAPH} {STEER}"
    assert simulated_ii(source, passes, args, array, "mapping-mode=spatial-only effort=low") <= 12
