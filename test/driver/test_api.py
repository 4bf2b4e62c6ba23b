"""The Python API, on NumPy arrays."""

import numpy as np
import pytest
from samples import DOT

from neura.driver import api

SHIFT = """llvm.func @kernel(%to: !llvm.ptr, %from: !llvm.ptr, %n: i64) {
  "llvm.intr.memmove"(%to, %from, %n) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i64) -> ()
  llvm.return
}"""


def test_compile_save_load_and_simulate(tmp_path):
    module, x = api.parse(DOT), np.arange(24, dtype=np.int32)
    text, compiled = str(module), module.compile(unroll=2)
    outcome = compiled.simulate(x, x[::-1].copy())
    assert outcome.results == module.interpret(x, x[::-1].copy()).results == [x @ x[::-1]]
    compiled.save(tmp_path)
    assert api.load_compiled(tmp_path).simulate(x, x).cycles == outcome.cycles
    assert str(module) == text and "affine.for" not in str(module.run_passes("--lower-affine"))


def test_a_slice_of_another_argument_overlaps_it():
    data = np.array([250, 2, 3, 4], dtype=np.uint8)
    part, whole, _ = api.parse(SHIFT).interpret(data[1:], data, np.int64(2)).args
    assert (part.tolist(), whole.tolist(), whole.dtype) == ([250, 2, 4], [250, 250, 2, 4], np.uint8)
    assert data.tolist() == [250, 2, 3, 4]


def test_arrays_that_cannot_be_arguments():
    data, module = np.zeros(4, dtype=np.int8), api.parse(SHIFT)
    with pytest.raises(api.NeuraError, match="overlaps argument 0 but is not a contiguous part"):
        module.interpret(data[:3], data[1:], 0)
    with pytest.raises(api.NeuraError, match="float32 or float64, not complex64"):
        module.interpret(data.astype(np.complex64), data, 0)


def test_a_memref_result_is_an_array():
    source = (
        "func.func @f(%m: memref<?x2xf32>) -> memref<?x2xf32> {\n return %m : memref<?x2xf32>\n}"
    )
    given = np.arange(6, dtype=np.float32).reshape(2, 3).T
    (result,) = api.parse(source).interpret(given).results
    assert result.dtype == np.float32 and np.array_equal(result, given)
