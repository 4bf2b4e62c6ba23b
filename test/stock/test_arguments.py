"""Memrefs with a layout or dynamic sizes as they enter and leave a function."""

import pytest
from helpers import buffer, transform

from neura.driver import api
from neura.execution.interpreter import interpret

STORAGE = buffer("i32", range(12))
ANY = "memref<?x?xi32, strided<[?, ?], offset: ?>>"


def outcomes(text, args):
    yield interpret(api.parse(text).on_buffers().ir, args)
    for optimize in (True, False):
        yield api.parse(text).compile(optimize=optimize, effort="low").program.simulate(args)


@pytest.mark.parametrize(
    ("type", "shape", "wanted"),
    [
        ("memref<2x2xi32, strided<[1, 3]>>", None, [0, 3, 1, 4]),
        ("memref<2x2xi32, strided<[4, 2], offset: 5>>", None, [5, 7, 9, 11]),
        ("memref<2x2xi32, affine_map<(i, j) -> (i + j * 4 + 1)>>", None, [1, 5, 2, 6]),
        ("memref<3x4xi32, affine_map<(i, j) -> (j, i)>>", None, [0, 3, 1, 4]),
        (ANY, [3, 4], [0, 1, 4, 5]),
    ],
)
def test_the_data_is_the_storage_that_a_layout_steps_over(type, shape, wanted):
    text = f"""func.func @kernel(%a: {type}, %o: memref<2x2xi32>) {{
      affine.for %i = 0 to 2 {{ affine.for %j = 0 to 2 {{
        %x = affine.load %a[%i, %j] : {type}
        affine.store %x, %o[%i, %j] : memref<2x2xi32>
      }} }}
      return
    }}"""
    for outcome in outcomes(text, [buffer("i32", range(12), shape), buffer("i32", [0] * 4)]):
        assert outcome.args[1]["data"] == wanted


@pytest.mark.parametrize(
    ("body", "type", "wanted"),
    [
        (
            "memref.subview %a[1, 1] [2, 2] [1, 2] : memref<3x4xi32> to",
            "memref<2x2xi32, strided<[4, 2], offset: 5>>",
            [5, 7, 9, 11],
        ),
        ("memref.subview %a[0, %n] [%n, %n] [%n, 1] : memref<3x4xi32> to", ANY, [2, 3, 10, 11]),
        (
            "memref.transpose %a (i, j) -> (j, i) : memref<3x4xi32> to",
            "memref<4x3xi32, strided<[1, 4]>>",
            [0, 4, 8, 1, 5, 9, 2, 6, 10, 3, 7, 11],
        ),
    ],
)
def test_a_view_is_returned(body, type, wanted):
    text = f"""func.func @kernel(%a: memref<3x4xi32>, %n: index) -> {type} {{
      %v = {body} {type}
      return %v : {type}
    }}"""
    for outcome in outcomes(text, [STORAGE, 2]):
        assert outcome.results[0]["data"] == wanted


def test_a_tensor_of_dynamic_size_is_carried():
    text = """func.func @kernel(%a: tensor<?xi32>, %n: index) -> tensor<?xi32> {
      %r = affine.for %i = 0 to %n iter_args(%t = %a) -> (tensor<?xi32>) {
        %u = linalg.add ins(%t, %a : tensor<?xi32>, tensor<?xi32>)
                        outs(%t : tensor<?xi32>) -> tensor<?xi32>
        affine.yield %u : tensor<?xi32>
      }
      return %r : tensor<?xi32>
    }"""
    for outcome in outcomes(text, [buffer("i32", [1, 2, 3]), 4, buffer("i32", [0] * 3)]):
        assert outcome.args[2]["data"] == [5, 10, 15]


def test_the_last_of_a_loops_buffers_is_returned():
    text = """func.func @kernel(%a: memref<4xi32>, %n: index) -> memref<4xi32> {
      %r = affine.for %i = 0 to %n iter_args(%old = %a) -> (memref<4xi32>) {
        %new = memref.alloc() : memref<4xi32>
        affine.for %j = 0 to 4 {
          %x = affine.load %old[%j] : memref<4xi32>
          %y = affine.load %old[3 - %j] : memref<4xi32>
          %z = arith.addi %x, %y : i32
          affine.store %z, %new[%j] : memref<4xi32>
        }
        affine.yield %new : memref<4xi32>
      }
      return %r : memref<4xi32>
    }"""
    for outcome in outcomes(text, [buffer("i32", [1, 2, 3, 4]), 3]):
        assert outcome.results[0]["data"] == [20] * 4
        assert outcome.args[0]["data"] == [1, 2, 3, 4]
    with pytest.raises(api.NeuraError, match=r"3:9: error: .*\nnote: run --rotate-buffers first"):
        transform(text, "--assign-accelerator --lower-affine --lower-memref-to-neura")
