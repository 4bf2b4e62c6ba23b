"""xDSL's own passes can be named in a pipeline, and keep the meaning of our IR."""

import numpy as np
import pytest
from helpers import assert_same_behaviour, buffer, transform

from neura.dialects.printer import print_module
from neura.driver import api
from neura.support.errors import NeuraError
from neura.transforms.pipelines.compile import add_to_stage
from neura.transforms.pipelines.stages import STAGES
from neura.transforms.registry import flag_of, make_pass

LOOPS = """
func.func @f(%m: memref<16xi32>, %x: i32, %c: i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.addi %c2, %c2 : index
  %three = arith.constant 3 : i32
  %nine = arith.muli %three, %three : i32
  %unused = arith.muli %x, %x : i32
  scf.for %i = %c0 to %c2 step %c1 {
    %k = arith.addi %i, %c4 : index
    %twice = arith.addi %x, %x : i32
    %again = arith.addi %x, %x : i32
    %v = scf.if %c -> i32 {
      %sum = arith.addi %twice, %again : i32
      %more = arith.addi %sum, %x : i32
      scf.yield %more : i32
    } else {
      scf.yield %nine : i32
    }
    memref.store %v, %m[%k] : memref<16xi32>
  }
  affine.for %i = 0 to 3 {
    affine.store %x, %m[%i * 2 + 8] : memref<16xi32>
  }
  return
}"""
LINALG = """
func.func @f(%a: memref<2x2xf32>, %b: memref<2x2xf32>, %c: memref<2x2xf32>) {
  linalg.matmul ins(%a, %b : memref<2x2xf32>, memref<2x2xf32>) outs(%c : memref<2x2xf32>)
  linalg.div ins(%c, %b : memref<2x2xf32>, memref<2x2xf32>) outs(%a : memref<2x2xf32>)
  linalg.transpose ins(%a : memref<2x2xf32>) outs(%b : memref<2x2xf32>) permutation = [1, 0]
  return
}"""


@pytest.mark.parametrize(
    "passes",
    [
        *("--dce", "--licm", "--scf-for-loop-unroll", "--scf-for-loop-range-folding"),
        *("--constant-fold-interp", "--control-flow-hoist", "--xdsl-lower-affine", "--xdsl-cse"),
        *("--xdsl-canonicalize", "--xdsl-convert-scf-to-cf"),
        "--convert-arith-to-varith --convert-varith-to-arith",
    ],
)
def test_same_behaviour_on_loops(passes):
    arguments = ([buffer("i32", range(16)), 7, c] for c in (0, 1))
    after = print_module(assert_same_behaviour(LOOPS, passes, *arguments))
    assert after != print_module(transform(LOOPS))
    assert print_module(transform(after)) == after


@pytest.mark.parametrize(
    "passes", ["--convert-linalg-to-loops", "--linalg-generalize-named-ops", "--dce"]
)
def test_same_behaviour_on_linalg(passes):
    arguments = np.arange(1, 13, dtype=np.float32).reshape(3, 2, 2)
    before = api.parse(LINALG)
    after = api.parse(str(before.run_passes(passes)))
    assert ("linalg.matmul" in str(after)) == (passes == "--dce")
    np.testing.assert_equal(after.interpret(*arguments).args, before.interpret(*arguments).args)


def test_a_dialect_that_a_pass_brings_is_printed_and_read_back():
    text = print_module(transform(LOOPS, "--convert-arith-to-varith"))
    assert "varith.add" in text
    assert print_module(transform(text)) == text
    assert "varith" not in print_module(transform(text, "--convert-varith-to-arith"))


def test_new_ops_have_a_place():
    assert "unknown" not in print_module(transform(LOOPS, "--xdsl-lower-affine"), debuginfo=True)


@pytest.mark.parametrize(
    ("flag", "field", "value"),
    [
        (
            "--scf-parallel-loop-tiling=parallel-loop-tile-sizes=2,4",
            "parallel_loop_tile_sizes",
            (2, 4),
        ),
        ("--arith-add-fastmath=flags=fast", "flags", "fast"),
        ("--arith-add-fastmath=flags=nnan,nsz", "flags", ("nnan", "nsz")),
        ("--convert-scf-to-openmp=schedule=dynamic", "schedule", "dynamic"),
        ("--convert-scf-to-openmp=collapse=2", "collapse", 2),
        ("--convert-scf-to-openmp=collapse=", "collapse", None),
        ("--xdsl-cse", "name", "xdsl-cse"),
    ],
)
def test_options(flag, field, value):
    assert getattr(step := make_pass(flag), field) == value
    assert make_pass(flag_of(step)) == step


def test_ours_win():
    assert type(make_pass("--cse")).__module__.startswith("neura.")


def test_errors():
    with pytest.raises(NeuraError, match="takes static or dynamic or auto, not 'soon'"):
        make_pass("--convert-scf-to-openmp=schedule=soon")
    with pytest.raises(
        NeuraError, match=r"test.mlir:.*xDSL's pass --convert-arith-to-riscv failed"
    ):
        transform(
            "func.func @f(%x: i32) -> i32 {\n%y = arith.maxsi %x, %x : i32\nreturn %y : i32 }",
            "--convert-arith-to-riscv",
        )


@pytest.mark.parametrize(
    "before", ["--convert-affine-to-taskflow", "--lower-to-data-flow", "--convert-scf-to-cf"]
)
def test_they_respect_the_effects_of_our_ops(before):
    arguments = ([buffer("i32", range(16)), 7, c] for c in (0, 1))
    passes = f"{before} --dce --licm --constant-fold-interp"  # with little that they may change
    assert_same_behaviour(LOOPS, passes, *arguments, tested=before)


def test_in_a_stage_of_the_compiler(monkeypatch):
    monkeypatch.setitem(STAGES, "source", list(STAGES["source"]))
    add_to_stage("source", "scf-for-loop-unroll", "dce")
    module, memory = api.parse(LOOPS), np.arange(16, dtype=np.int32)
    wanted = module.interpret(memory, 7, 1).args
    np.testing.assert_equal(module.compile().simulate(memory, 7, 1).args, wanted)
