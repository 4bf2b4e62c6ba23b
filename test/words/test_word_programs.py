"""Whole programs on an array with 32-bit words: what runs, what is checked and what is refused."""

from __future__ import annotations

import math
from typing import Any

import pytest
from helpers import assert_same_behaviour, assert_same_outcome, buffer, run
from math_accuracy import WORDS

from neura.driver import api
from neura.support.errors import NeuraError

_ROWS = """
func.func @kernel(%n: index, %starts: memref<?xTYPE>, %data: memref<?xi32>) -> i32 {
  %one = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %all = affine.for %i = 0 to %n iter_args(%sum = %zero) -> i32 {
    %a = affine.load %starts[%i] : memref<?xTYPE>
    %b = affine.load %starts[%i + 1] : memref<?xTYPE>
    %from = arith.index_cast %a : TYPE to index
    %to = arith.index_cast %b : TYPE to index
    %row = scf.for %j = %from to %to step %one iter_args(%part = %sum) -> i32 {
      %x = memref.load %data[%j] : memref<?xi32>
      %next = arith.addi %part, %x : i32
      scf.yield %next : i32
    }
    affine.yield %row : i32
  }
  return %all : i32
}"""


def _loop(type: str, body: str, init: str = "0") -> str:
    """`body`, on line 6, makes %next from %x, which is loaded, and %carried."""
    return f"""func.func @kernel(%n: index, %a: memref<?xi32>) -> {type} {{
      %init = arith.constant {init} : {type}
      %last = affine.for %i = 0 to %n iter_args(%carried = %init) -> {type} {{
        %x = affine.load %a[%i] : memref<?xi32>
        %wide = arith.extsi %x : i32 to i64
        {body}
        affine.yield %next : {type}
      }}
      return %last : {type}
    }}"""


_COUNT = """%c1 = arith.constant 1 : i64 %odd = arith.andi %wide, %c1 : i64
            %next = arith.addi %carried, %odd : i64"""
_DATA = buffer("i32", [3, -5, 2**31 - 1, 8, -(2**31), 1])


def _simulated(source: str, args: list[Any], **options: Any) -> Any:
    compiled = api.parse(source, array=WORDS).compile(effort="low", **options)
    return compiled.program.simulate(args)


@pytest.mark.parametrize("options", [{"unroll": 1}, {"optimize": False}])
@pytest.mark.parametrize(
    ("source", "args"),
    [
        (_ROWS.replace("TYPE", "i32"), [3, buffer("i32", [0, 2, 2, 6]), _DATA]),
        (_ROWS.replace("TYPE", "i64"), [3, buffer("i64", [0, 2, 2, 6]), _DATA]),
        (_loop("i64", _COUNT), [6, _DATA]),
        (_loop("i64", _COUNT, str(2**32 - 2)), [6, _DATA]),
        (_loop("i64", _COUNT, str(2**40)), [0, _DATA]),
    ],
    ids=["int rows", "long rows", "count", "count past a word", "no trips"],
)
def test_sizes_and_counts_compile(source: str, args: list[Any], options: dict[str, Any]) -> None:
    assert_same_outcome(_simulated(source, args, **options), run(source, args))


def test_the_host_stops_at_a_size_beyond_a_word() -> None:
    with pytest.raises(NeuraError, match=r":3:.*must be from -2147483648 to .*'word_bits'"):
        _simulated(_loop("i64", _COUNT), [2**32 + 1, _DATA], unroll=1)


@pytest.mark.parametrize("options", [{}, {"optimize": False}])
@pytest.mark.parametrize(
    "source",
    [
        _loop("i64", "%next = arith.addi %carried, %wide : i64"),
        _loop("i64", "%p = arith.muli %wide, %wide : i64 %next = arith.remsi %p, %wide : i64"),
        _loop(
            "f64", "%f = arith.sitofp %x : i32 to f64 %next = arith.addf %carried, %f : f64", "0.0"
        ),
    ],
    ids=["sum", "division", "double"],
)
def test_wide_data_is_refused_at_its_line(source: str, options: dict[str, Any]) -> None:
    with pytest.raises(NeuraError, match=r":6:\d+: error: .*'word_bits'"):
        api.parse(source, array=WORDS).compile(**options)


@pytest.mark.parametrize(
    ("start", "end"),
    [("", ""), ("--run-stages=last=kernels", ""), ("", "--leverage-predicated-value")],
)
def test_blocks_whose_constants_are_folded_compile(start: str, end: str) -> None:
    source, args = _loop("i64", _COUNT, str(2**32 - 2)), [6, _DATA]
    folded = api.parse(source).run_passes(
        f"{start} --assign-accelerator --lower-to-cfg --lower-memref-to-neura --lower-llvm-to-neura"
        f" --canonicalize-cast --promote-input-arg-to-const --fold-constant {end}"
    )
    assert "rhs_value" in str(folded)
    assert_same_outcome(_simulated(str(folded), args), run(source, args))


def test_ops_that_are_not_lowered_are_not_passed_over() -> None:
    module = api.parse(_loop("i64", _COUNT), array=WORDS)
    with pytest.raises(NeuraError, match="is not an op of the array"):
        module.run_passes("--assign-accelerator --split-wide-integers")


def test_a_graph_that_came_ready_made_is_checked() -> None:
    graph = api.parse(_loop("i64", _COUNT)).run_passes("--lower-to-data-flow")
    with pytest.raises(NeuraError, match=r"works on i64.*'word_bits'"):
        api.parse(str(graph), array=WORDS).compile(effort="low")


@pytest.mark.parametrize("kind", ["olt", "ole", "ogt", "uge"])
def test_detours_through_doubles_keep_their_results(kind: str) -> None:
    source = f"""func.func @kernel(%x: f32) -> (f32, i1) {{
      %half = arith.constant 0.5 : f64
      %tenth = arith.constant 0.1 : f64
      %wide = arith.extf %x : f32 to f64
      %product = arith.mulf %wide, %half : f64
      %y = arith.truncf %product : f64 to f32
      %test = arith.cmpf {kind}, %wide, %tenth : f64
      return %y, %test : f32, i1
    }}"""
    runs = [[x] for x in (0.1, 0.099999994, 3 * 2.0**-149, -7.0, math.inf)]
    passes = "--narrow-floats --canonicalize"
    after = assert_same_behaviour(source, passes, *runs, tested="--narrow-floats", array=WORDS)
    assert "f64" not in str(after)
