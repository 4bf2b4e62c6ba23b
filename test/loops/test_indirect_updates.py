"""--merge-indirect-updates"""

import random

import pytest
from helpers import assert_same_behaviour, buffer

PASSES = "--affine-loop-unroll=unroll-factor=8 --merge-indirect-updates"


def program(kind, order="%old, %term", more=""):
    return f"""
    func.func @f(%keys: memref<19xi32>, %terms: memref<19xi32>, %bins: memref<2x3xi32>) {{
      affine.for %i = 0 to 19 {{
        %key = affine.load %keys[%i] : memref<19xi32>
        %term = affine.load %terms[%i] : memref<19xi32>
        %k = arith.index_cast %key : i32 to index
        %row = affine.apply affine_map<(i) -> (i mod 2)>(%i)
        %old = memref.load %bins[%row, %k] : memref<2x3xi32>
        %new = arith.{kind} {order} : i32
        memref.store %new, %bins[%row, %k] : memref<2x3xi32>
        {more}
      }}
      return
    }}"""


def merge(source, changes=True):
    choose = random.Random(0)
    runs = [
        [
            buffer("i32", choose.choices(range(3), k=19), [19]),
            buffer("i32", choose.choices(range(-9, 40), k=19), [19]),
            buffer("i32", choose.choices(range(-9, 40), k=6), [2, 3]),
        ]
        for _ in range(4)
    ]
    return assert_same_behaviour(source, PASSES, *runs, changes=changes)


@pytest.mark.parametrize("kind", ["addi", "subi", "muli", "andi", "xori", "minsi", "maxui"])
def test_colliding_updates_all_count(kind):
    assert "arith.select" in str(merge(program(kind)))


@pytest.mark.parametrize(
    "source",
    [
        program("subi", order="%term, %old"),
        program("addi", more="affine.store %old, %terms[%i] : memref<19xi32>"),
        program("addi", more="affine.store %term, %bins[0, 1] : memref<2x3xi32>"),
    ],
    ids=["not associative", "the old value is used", "another access"],
)
def test_what_must_stay_in_order(source):
    merge(source, changes=False)
