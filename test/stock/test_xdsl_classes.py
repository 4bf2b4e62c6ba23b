"""A stock op is an instance of xDSL's class, and one that xDSL's constructor builds works here."""

import numpy as np
import pytest
from helpers import transform
from xdsl.dialects import affine, func, get_all_dialects, memref
from xdsl.dialects.arith import AddiOp, ConstantOp
from xdsl.dialects.builtin import (
    AffineMapAttr,
    DenseArrayBase,
    DenseIntElementsAttr,
    IndexType,
    MemRefType,
    ModuleOp,
    TensorType,
    i32,
    i64,
)
from xdsl.dialects.linalg import ops
from xdsl.dialects.linalg.attrs import IteratorTypeAttr
from xdsl.ir import Block, Region
from xdsl.ir.affine import AffineMap

from neura.dialects.context import DIALECTS, make_context
from neura.dialects.printer import print_module
from neura.dialects.verifier import verify
from neura.driver import api

SHARED = (
    "affine",
    "arith",
    "cf",
    "func",
    "linalg",
    "math",
    "memref",
    "ml_program",
    "scf",
    "tensor",
)


@pytest.mark.parametrize("name", SHARED)
def test_ours_are_subclasses(name):
    ours, theirs = DIALECTS[name](), get_all_dialects()[name]()
    classes = {kind.name: kind for kind in (*theirs.operations, *theirs.attributes)}
    for kind in (*ours.operations, *ours.attributes):
        assert issubclass(kind, classes.get(kind.name, object)), kind.name


def named(kind):
    return lambda *values: kind(values[:-1], values[-1:], [values[-1].type])


def window(kind):
    ones = DenseIntElementsAttr.from_list(TensorType(i64, [2]), [1, 1])
    return lambda a, b, c: kind([a, b], [c], [c.type], strides=ones, dilations=ones)


def adding():
    block = Block(arg_types=[i32, i32])
    block.add_ops([total := AddiOp(*block.args), ops.YieldOp(total)])
    return Region(block)


def generic(a, b):
    maps = [AffineMapAttr(AffineMap.identity(1))] * 2
    return ops.GenericOp([a], [b], adding(), maps, [IteratorTypeAttr.parallel()], [b.type])


def listed(*values):
    return DenseArrayBase.from_list(i64, values)


def pooled(a, _, c):
    return np.maximum(c, np.lib.stride_tricks.sliding_window_view(a, (2, 2), (2, 3)).max((4, 5)))


def einsum(subscripts):
    """For a window as large as the image, so that the output has one position."""
    return lambda a, b, c: c + np.einsum(subscripts, a, b).reshape(c.shape)


ROW, IMAGE, GROUPS = (4,), (1, 2, 2, 2), (1, 2, 2, 2, 2)
BUILT = {
    "add": (named(ops.AddOp), [ROW] * 3, lambda a, b, _: a + b),
    "sub": (named(ops.SubOp), [ROW] * 3, lambda a, b, _: a - b),
    "mul": (named(ops.MulOp), [ROW] * 3, lambda a, b, _: a * b),
    "max": (named(ops.MaxOp), [ROW] * 3, lambda a, b, _: np.maximum(a, b)),
    "min": (named(ops.MinOp), [ROW] * 3, lambda a, b, _: np.minimum(a, b)),
    "copy": (named(ops.CopyOp), [ROW] * 2, lambda a, _: a),
    "fill": (named(ops.FillOp), [None, ROW], lambda a, b: np.full_like(b, a)),
    "matmul": (named(ops.MatmulOp), [(2, 3), (3, 4), (2, 4)], lambda a, b, c: c + a @ b),
    "generic": (generic, [ROW] * 2, lambda a, b: a + b),
    "transpose": (
        lambda a, b: ops.TransposeOp(a, b, listed(1, 0)),
        [(2, 3), (3, 2)],
        lambda a, _: a.T,
    ),
    "broadcast": (
        lambda a, b: ops.BroadcastOp(a, b, listed(0)),
        [ROW, (2, 4)],
        lambda a, b: a + 0 * b,
    ),
    "reduce": (
        lambda a, b: ops.ReduceOp(a, b, listed(0), adding()),
        [(2, 4), ROW],
        lambda a, b: b + a.sum(0, np.int32),
    ),
    "pooling": (window(ops.PoolingNchwMaxOp), [(1, 1, 3, 3), (2, 2), (1, 1, 2, 2)], pooled),
    "nchw": (window(ops.Conv2DNchwFchwOp), [IMAGE, (3, 2, 2, 2), (1, 3, 1, 1)], "nchw,fchw->nf"),
    "hwcf": (window(ops.Conv2DNhwc_HwcfOp), [IMAGE, (2, 2, 2, 3), (1, 1, 1, 3)], "nhwc,hwcf->nf"),
    "nhwgc": (
        window(ops.Conv2DNhwgcGfhwcOp),
        [GROUPS, (2, 3, 2, 2, 2), (1, 1, 1, 2, 3)],
        "nhwgc,gfhwc->ngf",
    ),
}


def module_of(build, types):
    block = Block(arg_types=types)
    built = build(*block.args)
    *_, last = built = built if isinstance(built, list) else [built]
    block.add_ops([*built, func.ReturnOp(*last.results)])
    return ModuleOp([func.FuncOp("f", (types, last.result_types), Region(block))])


@pytest.mark.parametrize("name", BUILT)
def test_an_op_from_xdsls_constructor(name):
    build, shapes, expected = BUILT[name]
    types = [i32 if shape is None else TensorType(i32, shape) for shape in shapes]
    random = np.random.default_rng(0)
    inputs = [random.integers(-9, 9, shape, np.int32) for shape in shapes]
    wanted = (einsum(expected) if isinstance(expected, str) else expected)(*inputs)
    arguments = [*inputs, np.zeros_like(wanted)]
    unverified = api.Module(module_of(build, types), make_context(), None)
    np.testing.assert_equal(unverified.interpret(*arguments).args[-1], wanted)

    verify(module := module_of(build, types))
    text = print_module(module)
    assert print_module(transform(print_module(module, generic=True))) == text
    np.testing.assert_equal(api.parse(text).interpret(*arguments).args[-1], wanted)
    if name in ("matmul", "pooling"):
        np.testing.assert_equal(unverified.compile().simulate(*arguments).args[-1], wanted)


def test_quantized_matmul():
    types = [TensorType(i32, (2, 2))] * 2 + [i32, i32, TensorType(i32, (2, 2))]
    verify(module := module_of(named(ops.QuantizedMatmulOp), types))
    a, b, c = np.arange(12, dtype=np.int32).reshape(3, 2, 2)
    for text in (print_module(module), print_module(module, generic=True)):
        result = api.parse(text).interpret(a, b, 1, 2, c, 0 * c).args[-1]
        np.testing.assert_equal(result, c + (a - 1) @ (b - 2))


def test_memref_ops_from_xdsls_constructors():
    def build(a, b, tag):
        zero, two = (ConstantOp.from_int_and_width(n, IndexType()) for n in (0, 2))
        aligned = memref.AssumeAlignmentOp(a, 4)
        start = memref.DmaStartOp.get(aligned, [two], b, [zero], two, tag, [zero])
        return [zero, two, aligned, start, memref.RankOp.from_memref(a)]

    verify(module := module_of(build, [MemRefType(i32, ROW)] * 3))
    a = np.arange(4, dtype=np.int32)
    for each in (api.Module(module, make_context(), None), api.parse(print_module(module))):
        np.testing.assert_equal(each.compile().simulate(a, 0 * a, 0 * a).args[1], [2, 3, 0, 0])


def test_xdsls_accessors_work_on_what_is_read():
    module = transform("""
    func.func @f(%a: memref<2x3xf32>, %x: memref<3xf32>, %y: memref<2xf32>, %t: memref<1xi32>) {
      %i = arith.constant 0 : index
      linalg.matvec ins(%a, %x : memref<2x3xf32>, memref<3xf32>) outs(%y : memref<2xf32>)
      linalg.broadcast ins(%x : memref<3xf32>) outs(%a : memref<2x3xf32>) dimensions = [0]
      memref.dma_start %x[%i], %y[%i], %i, %t[%i] : memref<3xf32>, memref<2xf32>, memref<1xi32>
      %s = affine.parallel (%k) = (0) to (4) reduce ("addi") -> index { affine.yield %k : index }
      return
    }""")
    block = module.body.block.first_op.body.block
    (a, x, y, tag), (_, matvec, broadcast, start, parallel, _) = block.args, block.ops
    assert (list(matvec.inputs), list(matvec.outputs), list(matvec.res)) == ([a, x], [y], [])
    assert matvec.get_static_loop_ranges() == (2, 3)
    assert [kind.data for kind in matvec.get_iterator_types()] == ["parallel", "reduction"]
    assert (broadcast.input, broadcast.init, broadcast.hidden_region) == (x, a, broadcast.body)
    assert (start.src, start.dest, start.tag) == (x, y, tag)
    assert isinstance(parallel, affine.ParallelOp)
