"""A run makes the buffers for tensor results, if the function's marks tell their sizes."""

import numpy as np
import pytest

from neura.driver import api


def test_a_size_by_a_variable_dimension_is_left_to_the_caller():
    source = """func.func @f(%x: memref<?x?xf32>, %n: index) -> tensor<?xf32> {
      %size = memref.dim %x, %n : memref<?x?xf32>
      %empty = tensor.empty(%size) : tensor<?xf32>
      %one = arith.constant 1.0 : f32
      %ones = linalg.fill ins(%one : f32) outs(%empty : tensor<?xf32>) -> tensor<?xf32>
      return %ones : tensor<?xf32>
    }"""
    module, x = api.parse(source), np.zeros((2, 5), np.float32)
    with pytest.raises(api.NeuraError, match="sizes of result 0 depend on more than"):
        module.interpret(x, 1)
    assert module.interpret(x, 1, np.zeros(5, np.float32)).args[2].tolist() == [1] * 5


@pytest.mark.parametrize(
    "sizes",
    [
        "3",
        "[3]",
        *(f"[array<i64{terms}>]" for terms in ("", ": 0, 1", ": 0, 1, 1, 0", ": 0, 1, 0, 1")),
    ],
)
def test_marks_that_are_no_sums_of_sizes_are_refused(sizes):
    marks = f"{{neura.result = 0, neura.sizes = {sizes}}}"
    source = f"func.func @f(%x: memref<?xf32>, %y: memref<?xf32> {marks}) {{ return }}"
    with pytest.raises(api.NeuraError, match=r":1:1: error: the 'neura.sizes' of argument 1"):
        api.parse(source).interpret(np.zeros(2, np.float32))


def test_a_result_that_is_no_buffer_is_refused():
    with pytest.raises(api.NeuraError, match=r"argument 0 has 'neura.result', but is no memref"):
        api.parse("func.func @f(%y: f32 {neura.result = 0}) { return }").interpret()
