"""What the settings of an architecture file do to whole programs."""

import json

import pytest
from helpers import buffer
from samples import DOT

from neura.driver import api
from neura.target.architecture import parse_array

CHASE = """
func.func @kernel(%next: memref<4xi32>) -> i32 {
  %zero = arith.constant 0 : i32
  %last = affine.for %i = 0 to 50 iter_args(%at = %zero) -> i32 {
    %index = arith.index_cast %at : i32 to index
    %to = memref.load %next[%index] : memref<4xi32>
    affine.yield %to : i32
  }
  return %last : i32
}
"""


def run_dot(**keys):
    array = parse_array(json.dumps({"row": 2, "column": 2} | keys), "param.json")
    program = api.parse(DOT, array=array).compile().program
    outcome = program.simulate([buffer("i32", range(24)), buffer("i32", [2] * 24)])
    assert outcome.results == [552]
    return program, outcome.cycles


def test_a_chain_of_indexed_loads_pays_the_latency_of_load():
    array = parse_array("multi_cycle: {latencies: {load: 8}}")
    program = api.parse(CHASE, array=array).compile().program
    outcome = program.simulate([buffer("i32", [1, 2, 3, 0])])
    assert outcome.results == [2] and outcome.cycles >= 50 * 8


def test_the_exhaustive_search_takes_no_more_cycles():
    assert run_dot(heuristicMapping=False)[1] <= run_dot()[1]


@pytest.mark.parametrize("is_on", [False, True])
def test_heterogeneity_makes_fused_ops(is_on):
    program, _ = run_dot(heterogeneity=is_on, diagonalVectorization=is_on)
    assert any(op.name == "neura.fused_op" for op in program.mapped.walk()) == is_on
