"""Distribution goes on through the loops around a cut, with buffers that those index too."""

import pytest
from helpers import assert_same_outcome, transform

from neura.analysis.loops import outermost_loops
from neura.execution.interpreter import interpret
from neura.transforms.loops.distribute import distribute_nest
from neura.transforms.loops.nests import affine_loops

NEST = """func.func @f(%a: memref<3x4xi32>) {
  affine.for %i = 0 to 3 { affine.for %j = 0 to 4 {
    %0 = affine.load %a[ROW, %j] : memref<3x4xi32>
    %1 = arith.muli %0, %0 : i32
    %2 = arith.addi %1, %1 : i32
    %3 = arith.muli %2, %2 : i32
    %4 = arith.addi %3, %3 : i32
    affine.store %4, %a[%i, %j] : memref<3x4xi32> } }
  return }"""


@pytest.mark.parametrize(
    ("row", "nests"), [("%i", 2), ("2 - %i", 1)], ids=["own row", "an earlier iteration's row"]
)
def test_the_loop_around_is_cut_too_where_that_is_legal(row, nests):
    before = transform(NEST.replace("ROW", row))
    after = before.clone()
    assert distribute_nest(affine_loops(after)[0])
    assert len(outermost_loops(after)) == nests and "memref.alloca() : memref<3x4xi32>" in str(
        after
    )
    args = [{"type": "i32", "data": list(range(12))}]
    assert_same_outcome(interpret(after, args), interpret(before, args))
