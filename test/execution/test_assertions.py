"""A failed assertion stops the run with its message, at every stage and in any schedule."""

from __future__ import annotations

from pathlib import Path

import pytest
from helpers import assert_same_outcome, buffer, run

from neura.driver import api
from neura.support.errors import NeuraError

GATHER = """
func.func @kernel(%ids: memref<16xindex>, %table: memref<8xi32>, %out: memref<16xi32>) {
  %c8 = arith.constant 8 : index
  %c100 = arith.constant 100 : i32
  %zero = arith.constant 0 : i32
  affine.for %i = 0 to 16 {
    %k = affine.load %ids[%i] : memref<16xindex>
    %square = arith.muli %k, %k : index
    %slow = arith.maxui %square, %k : index
    %limit = arith.muli %c8, %c8 : index
    %ok = arith.cmpi ult, %slow, %limit : index
    cf.assert %ok, "row: \\"k\\" # {out of range}"
    %v = memref.load %table[%k] : memref<8xi32>
    %nonzero = arith.cmpi ne, %v, %zero : i32
    cf.assert %nonzero, "no divisor"
    %q = arith.divsi %c100, %v : i32
    affine.store %q, %out[%i] : memref<16xi32>
  }
  return
}
"""
# The load and the division are the same in every trip, but must wait for the first assertion.
INVARIANT = """
func.func @kernel(%a: memref<8xi32>, %sums: memref<4xi32>, %k: index, %d: i32) {
  %c4 = arith.constant 4 : index
  %c100 = arith.constant 100 : i32
  affine.for %i = 0 to 8 {
    %x = affine.load %a[%i] : memref<8xi32>
    %odd = arith.trunci %x : i32 to i1
    scf.if %odd {
      %inside = arith.cmpi ult, %k, %c4 : index
      %big = arith.cmpi sge, %d, %x : i32
      %ok = arith.andi %inside, %big : i1
      cf.assert %ok, "bad argument"
    }
    %q = arith.divsi %c100, %d : i32
    %s = affine.load %sums[symbol(%k)] : memref<4xi32>
    %t = arith.addi %s, %q : i32
    affine.store %t, %sums[symbol(%k)] : memref<4xi32>
  }
  return
}
"""
SEARCH = """
llvm.func @kernel(%p: !llvm.ptr, %n: i64) -> i64 {
  %c0 = llvm.mlir.constant(0 : i64) : i64
  %c1 = llvm.mlir.constant(1 : i64) : i64
  %positive = llvm.icmp "sgt" %n, %c0 : i64
  cf.assert %positive, "empty"
  llvm.br ^loop(%c0 : i64)
^loop(%i: i64):
  %ok = llvm.icmp "slt" %i, %n : i64
  cf.assert %ok, "no end mark"
  %at = llvm.getelementptr %p[%i] : (!llvm.ptr, i64) -> !llvm.ptr, i64
  %x = llvm.load %at : !llvm.ptr -> i64
  %next = llvm.add %i, %c1 : i64
  %found = llvm.icmp "eq" %x, %c0 : i64
  llvm.cond_br %found, ^end, ^loop(%next : i64)
^end:
  llvm.return %i : i64
}
"""
# Trip (0, 3) fails. Any other order of the trips would first read out of bounds.
NEST = """
func.func @kernel(%ids: memref<4x4xindex>, %table: memref<8xi32>, %out: memref<4x4xi32>) {
  %c7 = arith.constant 7 : index
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 4 {
      %k = affine.load %ids[%i, %j] : memref<4x4xindex>
      %v = memref.load %table[%k] : memref<8xi32>
      affine.store %v, %out[%i, %j] : memref<4x4xi32>
      %ok = arith.cmpi ne, %k, %c7 : index
      cf.assert %ok, "the rest is invalid"
    }
  }
  return
}
"""


def _gather(**changed: int) -> list[object]:
    ids = [changed.get(f"i{i}", i % 7) for i in range(16)]
    return [buffer("i64", ids), buffer("i32", [1, 2, 3, 4, 5, 6, 7, 0]), buffer("i32", [0] * 16)]


def _invariant(k: int, d: int, first: int = 1) -> list[object]:
    return [buffer("i32", [first, 2, 4, 6, 8, 10, 12, 14]), buffer("i32", [0] * 4), k, d]


CASES = {
    "gather": (
        GATHER,
        [_gather()],
        [
            (_gather(i5=4000), 'row: "k" # {out of range}'),
            (_gather(i15=8), "out of range"),
            (_gather(i2=7, i3=4000), "no divisor"),
            (_gather(i2=4000, i3=7), "out of range"),
        ],
    ),
    "invariant": (
        INVARIANT,
        [_invariant(3, 5), _invariant(0, -5, first=0)],
        [(_invariant(4000, 5), "bad argument"), (_invariant(1, 0), "bad argument")],
    ),
    "search": (
        SEARCH,
        [[buffer("i64", [3, 2, 0]), 3], [buffer("i64", [0]), 1]],
        [([buffer("i64", [3, 2, 1]), 3], "no end mark"), ([buffer("i64", [1]), 0], "empty")],
    ),
    "nest": (
        NEST,
        [_gather()],
        [(_gather(i3=7, i4=4000), "the rest is invalid")],
    ),
}
PASSES = [
    "",
    "--affine-loop-unroll --cse --affine-scalrep --affine-loop-invariant-code-motion",
    "--affine-loop-interchange --convert-if-to-select --affine-loop-unroll-jam",
    "--affine-loop-tile=tile-size=2",
    "--lower-to-data-flow --insert-data-mov",
]


def _check(name: str, execute) -> None:
    source, passing, failing = CASES[name]
    for args in passing:
        assert_same_outcome(execute(args), run(source, args))
    for args, message in failing:
        with pytest.raises(NeuraError, match=r":\d+:\d+: error: .*assertion failed") as caught:
            execute(args)
        assert message in str(caught.value)


@pytest.mark.parametrize("passes", PASSES)
@pytest.mark.parametrize("name", CASES)
def test_after_passes(name: str, passes: str) -> None:
    _check(name, lambda args: run(CASES[name][0], args, passes))


@pytest.mark.parametrize("optimize", [True, False])
@pytest.mark.parametrize("name", CASES)
def test_on_the_array(name: str, optimize: bool, tmp_path: Path) -> None:
    api.parse(CASES[name][0]).compile(optimize=optimize, effort="low").save(tmp_path / "build")
    _check(name, api.load_compiled(tmp_path / "build").program.simulate)
    _check(name, lambda args: run(tmp_path / "build" / "mapped.mlir", args))


def test_a_trap_that_no_assertion_guards_is_still_reported() -> None:
    with pytest.raises(NeuraError, match="LOAD_INDEXED"):
        api.parse(NEST).compile(effort="low").program.simulate(_gather(i2=4000, i8=7))


def test_unrolling_does_not_repeat_an_assertion_that_stays_the_same() -> None:
    source = """
    func.func @kernel(%a: memref<8xi32>, %x: i32, %ok: i1) {
      affine.for %i = 0 to 8 {
        cf.assert %ok, "not ok"
        affine.store %x, %a[%i] : memref<8xi32>
      }
      return
    }"""
    passes = "--affine-loop-unroll --lower-to-data-flow"
    assert str(api.parse(source).run_passes(passes)).count("neura.assert") == 1
    with pytest.raises(NeuraError, match="not ok"):
        run(source, [buffer("i32", [0] * 8), 3, 0], passes)
