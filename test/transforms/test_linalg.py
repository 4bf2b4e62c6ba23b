"""Linalg on tensors gives NumPy's results, and views and copies keep their meaning."""

from functools import partial

import numpy as np
import pytest
from helpers import assert_same_behaviour, buffer, transform
from numpy.lib.stride_tricks import sliding_window_view

from neura.dialects.printer import print_module
from neura.driver import api
from neura.support.errors import NeuraError

CONVERT = "--linalg-to-affine-conversion"


def check(body, expected, *shapes, dynamic=False):
    """In `body`, %a, %b and %c are the inputs, of types A, B and C, and %r : R the result."""
    random = np.random.default_rng(0)
    inputs = [random.integers(-9, 9, shape).astype(np.float32) for shape in shapes]
    wanted = np.asarray(expected(*inputs), np.float32)

    def type_of(array):
        return f"tensor<{''.join('?x' if dynamic else f'{n}x' for n in array.shape)}f32>"

    types = dict(zip("ABC", map(type_of, inputs), strict=False))
    arguments = ", ".join(f"%{name.lower()}: {name}" for name in types)
    text = f"""func.func @f({arguments}) -> R {{ %zero = arith.constant 0.0 : f32
      {body}
      return %r : R }}"""
    text = text.translate(str.maketrans(types | {"R": type_of(wanted)}))
    lowered = api.parse(str(api.parse(text).run_passes(CONVERT)))
    *after, result = lowered.interpret(*inputs, np.full_like(wanted, 99)).args
    np.testing.assert_allclose(result, wanted, rtol=1e-6)
    np.testing.assert_equal(after, inputs)


def named(name, settings=""):
    return f"%r = linalg.{name} {settings} ins(%a, %b : A, B) outs(%c : C) -> R"


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize(
    ("name", "subscripts", "shapes"),
    [
        ("dot", "k,k->", [(3,), (3,), ()]),
        ("matvec", "mk,k->m", [(2, 3), (3,), (2,)]),
        ("matmul", "mk,kn->mn", [(2, 3), (3, 4), (2, 4)]),
        ("matmul_transpose_a", "km,kn->mn", [(3, 2), (3, 4), (2, 4)]),
        ("matmul_transpose_b", "mk,nk->mn", [(2, 3), (4, 3), (2, 4)]),
        ("batch_matmul", "bmk,bkn->bmn", [(2, 1, 3), (2, 3, 4), (2, 1, 4)]),
    ],
)
def test_contractions(name, subscripts, shapes, dynamic):
    check(named(name), lambda a, b, c: c + np.einsum(subscripts, a, b), *shapes, dynamic=dynamic)


STEPS = "{strides = dense<[2, 1]> : vector<2xi64>, dilations = dense<[1, 2]> : vector<2xi64>}"


def windows(image, axis):
    """Of 2 x 2 elements under STEPS, in two new last dimensions."""
    every = sliding_window_view(image, (2, 3), axis=(axis, axis + 1))[..., ::2]
    return every.take(range(0, every.shape[axis], 2), axis)


@pytest.mark.parametrize(
    ("name", "subscripts", "shapes"),
    [
        ("conv_2d_nchw_fchw", "nchwyx,fcyx->nfhw", [(1, 2, 4, 5), (3, 2, 2, 2), (1, 3, 2, 3)]),
        ("conv_2d_nhwc_hwcf", "nhwcyx,yxcf->nhwf", [(1, 4, 5, 2), (2, 2, 2, 3), (1, 2, 3, 3)]),
        ("conv_2d_nhwc_fhwc", "nhwcyx,fyxc->nhwf", [(1, 4, 5, 2), (3, 2, 2, 2), (1, 2, 3, 3)]),
        ("depthwise_conv_2d_nchw_chw", "nchwyx,cyx->nchw", [(1, 2, 4, 5), (2, 2, 2), (1, 2, 2, 3)]),
    ],
)
def test_convolutions(name, subscripts, shapes):
    def expected(a, b, c):
        return c + np.einsum(subscripts, windows(a, subscripts.index("h")), b)

    check(named(name, STEPS), expected, *shapes)


@pytest.mark.parametrize(
    ("kind", "fold"), [("max", np.maximum), ("min", np.minimum), ("sum", np.add)]
)
def test_pooling(kind, fold):
    def expected(a, _, c):
        return fold(c, fold.reduce(windows(a, 1), axis=(4, 5)))

    check(named(f"pooling_nhwc_{kind}", STEPS), expected, (1, 4, 5, 2), (2, 2), (1, 2, 3, 2))


PAD = """%r = tensor.pad %a low[1, 0] high[2, 1] {
  ^bb0(%i: index, %j: index): tensor.yield %zero : f32 } : A to R"""
GENERIC = """%r = linalg.generic {{
  indexing_maps = [affine_map<(i, j) -> ({})>, affine_map<(i, j) -> ({})>],
  iterator_types = ["parallel", "reduction"]}} ins(%a : A) outs(%b : B) {{
  ^bb0(%x: f32, %y: f32): {} linalg.yield %z : f32 }} -> R""".format
SHAPE_FREE = {
    "transpose": (
        "%r = linalg.transpose ins(%a : A) outs(%b : B) permutation = [1, 2, 0]",
        lambda a, _: a.transpose(1, 2, 0),
        [(2, 3, 4), (3, 4, 2)],
    ),
    "broadcast": (
        "%r = linalg.broadcast ins(%a : A) outs(%b : B) dimensions = [0, 2]",
        lambda a, b: np.broadcast_to(a[None, :, None], b.shape),
        [(3,), (2, 3, 4)],
    ),
    "reduce": (
        "%r = linalg.reduce { arith.subf } ins(%a : A) outs(%b : B) dimensions = [0]",
        lambda a, b: b - a.sum(0),
        [(3, 4), (4,)],
    ),
    "map": (
        "%r = linalg.map { arith.subf } ins(%a, %b : A, B) outs(%a : A)",
        np.subtract,
        [(3,), (3,)],
    ),
    "an output that is read again": (
        "%s = linalg.matmul ins(%a, %a : A, A) outs(%a : A) -> A\n"
        "%r = linalg.sub ins(%s, %a : A, A) outs(%s : A) -> R",
        lambda a: a @ a,
        [(3, 3)],
    ),
    "an argument as the result": ("%r = tensor.cast %a : A to R", lambda a: a, [(2, 3)]),
    "pad": (PAD, partial(np.pad, pad_width=[(1, 2), (0, 1)]), [(2, 3)]),
    "concat": (
        "%r = tensor.concat dim(1) %a, %b : (A, B) -> R",
        lambda *x: np.hstack(x),
        [(2, 3), (2, 1)],
    ),
    "a transpose that is flattened": (
        "%t = linalg.transpose ins(%a : A) outs(%b : B) permutation = [1, 0]\n"
        "%r = tensor.collapse_shape %t [[0, 1]] : B into R",
        lambda a, _: a.T.ravel(),
        [(2, 3), (3, 2)],
    ),
    "outputs that share elements": (
        GENERIC("i, j", "i + j", "%z = arith.addf %x, %y : f32"),
        lambda a, b: b + [np.trace(a[::-1], k) for k in range(-1, 3)],
        [(2, 3), (4,)],
    ),
    "a gather": (
        GENERIC(
            "i, j",
            "i",
            """%j = linalg.index 1 : index  %i = linalg.index 0 : index
          %z = tensor.extract %a[%j, %i] : A""",
        ),
        lambda a, _: a[-1],
        [(3, 3), (3,)],
    ),
}
STATIC = {
    "slices": (
        "%s = tensor.extract_slice %a[1, 1] [1, 2] [1, 2] : A to tensor<2xf32>\n"
        "%r = tensor.insert_slice %s into %a[0, 0] [2, 1] [2, 1] : tensor<2xf32> into A",
        lambda a: np.column_stack([[a[1, 1], a[1, 0], a[1, 3]], a[:, 1:]]),
        [(3, 4)],
    ),
    "a reshape of a result": (
        "%n = linalg.negf ins(%a : A) outs(%a : A) -> A\n"
        "%f = tensor.collapse_shape %n [[0, 1]] : A into tensor<12xf32>\n"
        "%r = tensor.expand_shape %f [[0, 1]] output_shape [2, 6] : tensor<12xf32> into R",
        lambda a: -a.reshape(2, 6),
        [(3, 4)],
    ),
    "constants": (
        "%k = arith.constant dense<[1.0, 2.0]> : A  %s = arith.constant dense<3.0> : A\n"
        "%m = linalg.mul ins(%a, %k : A, A) outs(%a : A) -> A\n"
        "%r = linalg.max ins(%m, %s : A, A) outs(%a : A) -> R",
        lambda a: np.maximum(a * [1, 2], 3),
        [(2,)],
    ),
}


@pytest.mark.parametrize(
    ("name", "dynamic"),
    [*((name, False) for name in SHAPE_FREE | STATIC), *((name, True) for name in SHAPE_FREE)],
)
def test_ops(name, dynamic):
    body, expected, shapes = (SHAPE_FREE | STATIC)[name]
    check(body, expected, *shapes, dynamic=dynamic)


def test_calls_several_results_and_narrow_integers():
    module = api.parse("""
    ml_program.global private mutable @global_seed(dense<0> : tensor<i64>) : tensor<i64>
    func.func @norm(%a: tensor<?xi8>) -> tensor<i32> {
      %zero = arith.constant dense<0> : tensor<i32>
      %r = linalg.dot ins(%a, %a : tensor<?xi8>, tensor<?xi8>)
        outs(%zero : tensor<i32>) -> tensor<i32>
      return %r : tensor<i32>
    }
    func.func @kernel(%a: tensor<2xi8>) -> (tensor<i32>, i32, tensor<i32>) {
      %any = tensor.cast %a : tensor<2xi8> to tensor<?xi8>
      %r = call @norm(%any) : (tensor<?xi8>) -> tensor<i32>
      %x = tensor.extract %r[] : tensor<i32>
      return %r, %x, %r : tensor<i32>, i32, tensor<i32>
    }""")
    outcome = module.interpret(np.int8([-100, 90]), np.zeros((), np.int32), np.zeros((), np.int32))
    assert [*outcome.results, *map(int, outcome.args[1:])] == [18100] * 3


def test_linalg_on_memrefs_works_in_place():
    module = api.parse("""func.func @f(%a: memref<2x2xi32>, %b: memref<2x2xi32>) {
      linalg.matmul ins(%a, %a : memref<2x2xi32>, memref<2x2xi32>) outs(%b : memref<2x2xi32>)
      return
    }""")
    a = np.int32([[1, 2], [3, 4]])
    np.testing.assert_equal(module.interpret(a, a + 1).args[1], a @ a + a + 1)


@pytest.mark.parametrize(
    ("op", "error"),
    [
        (
            "arith.addf %a, %a : tensor<2xf32>",
            "cannot give buffers to the tensors of 'arith.addf'\n"
            "note: lower it first: mlir-opt --convert-elementwise-to-linalg",
        ),
        (
            "linalg.copy ins(%a : tensor<2xf32>) outs(%b : tensor<3xf32>) -> tensor<3xf32>",
            "'linalg.copy': loop 0 has the sizes 2 and 3",
        ),
        (
            "linalg.conv_1d ins(%b, %a : tensor<3xf32>, tensor<2xf32>) "
            "outs(%b : tensor<3xf32>) -> tensor<3xf32>",
            "'linalg.conv_1d': it reaches outside operand 0, a tensor<3xf32>",
        ),
    ],
)
def test_refusals(op, error):
    with pytest.raises(NeuraError) as raised:
        transform(
            f"func.func @f(%a: tensor<2xf32>, %b: tensor<3xf32>) {{\n%r = {op}\nreturn }}", CONVERT
        )
    assert str(raised.value) == f"test.mlir:2:1: error: {error}"


VIEWS = """
!window = memref<?x3xi32, strided<[?, 2], offset: ?>>
!row = memref<3xi32, strided<[2], offset: ?>>
func.func @f(%m: memref<?x?xi32>, %out: memref<3xi32>, %k: index, %n: index) -> (i32, i32, index) {
  %c0 = arith.constant 0 : index
  %window = memref.subview %m[%k, 1] [%n, 3] [%n, 2] : memref<?x?xi32> to !window
  %row = memref.subview %window[1, 0] [1, 3] [1, 1] : !window to !row
  memref.copy %row, %out : !row to memref<3xi32>
  %flat = memref.collapse_shape %m [[0, 1]] : memref<?x?xi32> into memref<?xi32>
  %x = affine.load %flat[%k + 8] : memref<?xi32>
  %pairs = memref.expand_shape %flat [[0, 1]] output_shape [%n, 14]
    : memref<?xi32> into memref<?x14xi32>
  memref.store %x, %row[%n] : !row
  %y = memref.load %pairs[%k, %n] : memref<?x14xi32>
  %size = memref.dim %window, %c0 : !window
  return %x, %y, %size : i32, i32, index
}"""


@pytest.mark.parametrize(
    "passes",
    [
        "--convert-copy-to-affine-loops --fold-subview",
        "--fold-subview --convert-copy-to-affine-loops --fold-subview",
    ],
)
def test_views_and_copies(passes):
    runs = ([buffer("i32", range(28), [4, 7]), buffer("i32", [0] * 3, [3]), k, 2] for k in (0, 1))
    text = print_module(assert_same_behaviour(VIEWS, passes, *runs, tested=passes))
    assert not any(word in text for word in ("subview", "_shape", "copy"))
