"""What compiling does across the layers of a model: fusion, layouts and the reuse of buffers."""

import numpy as np
import pytest

from neura.driver import api
from neura.target.architecture import parse_array

RANDOM = np.random.default_rng(0)


def numbers(*shape):
    return RANDOM.integers(-4, 5, shape).astype(np.float32)


def products(count, rows, size, ending="%r = tensor.cast %y : !x to !x", result="!x"):
    """`count` times a product with %w and a ReLU. `ending` makes %r of the last, %y."""
    layers = (
        f"""%p{k} = linalg.matmul ins(%x{k}, %w : !x, !w) outs(%zeros : !x) -> !x
        {"%y" if k == count - 1 else f"%x{k + 1}"} = linalg.map {{ arith.maximumf }}
          ins(%p{k}, %zeros : !x, !x) outs(%zeros : !x)"""
        for k in range(count)
    )
    return f"""!x = tensor<{rows}x{size}xf32>  !w = tensor<{size}x{size}xf32>
    func.func @f(%x0: !x, %w: !w) -> {result} {{
      %zeros = arith.constant dense<0.0> : !x
      {" ".join(layers)}
      {ending}
      return %r : {result} }}"""


def tasks_of(source):
    module = api.parse(source).lower(stop_after="tasks")
    names = [op.name for op in module.ir.walk()]
    return names.count("taskflow.task"), names.count("memref.alloc")


def test_an_elementwise_op_joins_the_product_before_it():
    assert tasks_of(products(2, 4, 32)) == (2, 1)


def test_a_long_product_stays_out_of_a_later_reduction():
    pooling = """%sums = arith.constant dense<0.0> : tensor<4xf32>
    %r = linalg.reduce { arith.addf } ins(%y : !x) outs(%sums : tensor<4xf32>) dimensions = [1]"""
    assert tasks_of(products(1, 4, 32, pooling, "tensor<4xf32>")) == (2, 1)
    assert tasks_of(products(1, 4, 4, pooling, "tensor<4xf32>")) == (1, 0)


@pytest.mark.parametrize("cgras", [1, 2])
def test_dead_buffers_make_room_for_later_ones(cgras):
    memory = f"memory: {{capacity: {1280 // cgras}}}"
    array = parse_array(
        f"per_cgra_defaults: {{{memory}}}\nmulti_cgra_defaults: {{columns: {cgras}}}"
    )
    # Each tensor takes 256 bytes. The steps mirror their input, so that they cannot be fused.
    steps = (
        f"""%m{k} = tensor.extract_slice %x{k}[63] [64] [-1] : !x to !x
        %x{k + 1} = linalg.add ins(%x{k}, %m{k} : !x, !x) outs(%x0 : !x) -> !x"""
        for k in range(6)
    )
    source = f"func.func @f(%x0: !x) -> !x {{ {' '.join(steps)} return %x6 : !x }}"
    module, x = api.parse(f"!x = tensor<64xf32> {source}", array=array), numbers(64)
    (result,) = module.compile(unroll=1, effort="low").simulate(x).results
    assert result.tolist() == ((x + x[::-1]) * 32).tolist()
    with pytest.raises(api.NeuraError, match="the program's data takes 1792 bytes"):
        module.compile(unroll=1, effort="low", skip=("reuse-buffers",))


def test_weights_get_the_layout_that_spreads_them_over_the_banks():
    # As written, both terms of a sum and the same terms of the next lie in one bank.
    source = f"""!w = tensor<2x4x8x8xf32>  !y = tensor<4x8xf32>
    func.func @f(%y: !y) -> !y {{
      %w = arith.constant dense<"0x{(w := numbers(2, 4, 8, 8)).tobytes().hex()}"> : !w
      %a = tensor.extract_slice %w[0, 0, 0, 0] [1, 4, 8, 1] [1, 1, 1, 1] : !w to !y
      %b = tensor.extract_slice %w[1, 0, 0, 0] [1, 4, 8, 1] [1, 1, 1, 1] : !w to !y
      %p = linalg.mul ins(%y, %a : !y, !y) outs(%y : !y) -> !y
      %r = linalg.add ins(%p, %b : !y, !y) outs(%y : !y) -> !y
      return %r : !y }}"""
    module, y = api.parse(source, array="banked4x4"), numbers(4, 8)
    plain, chosen = (
        module.compile(unroll=1, effort="low", skip=skip).simulate(y)
        for skip in (("choose-weight-layouts",), ())
    )
    assert np.array_equal(chosen.results[0], y * w[0, ..., 0] + w[1, ..., 0])
    assert chosen.cycles < plain.cycles


def test_the_grids_passes_take_a_model_that_is_called_main():
    array = parse_array("multi_cgra_defaults: {columns: 2}")
    module = api.parse(products(1, 2, 2).replace("@f", "@main"), array=array).on_buffers()
    passes = "--convert-affine-to-taskflow --allocate-cgra-to-task=estimation-mode=analytical"
    x, w = numbers(2, 2), numbers(2, 2)
    (result,) = module.run_passes(passes).compile(unroll=1, effort="low").simulate(x, w).results
    assert np.array_equal(result, np.maximum(x @ w, 0))
