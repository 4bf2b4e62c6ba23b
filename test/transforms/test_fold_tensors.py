"""--fold-tensor-constants gives the bits that a run gives, and leaves what it cannot know."""

import numpy as np
import pytest
from helpers import ROOT

from neura.driver import api
from neura.support.errors import NeuraError

FOLD = "--fold-tensor-constants"
WEIGHTS = np.random.default_rng(0).normal(size=(2, 3)).astype(np.float32)


def model(body, result):
    """`body` makes %r of the constant %w."""
    return api.parse(f"""!w = tensor<2x3xf32>  !r = tensor<{result}>
    #id = affine_map<(i, j) -> (i, j)>
    func.func @f() -> !r {{
      %w = arith.constant dense<"0x{WEIGHTS.tobytes().hex()}"> : !w
      %zero = arith.constant 0.0 : f32
      %e = tensor.empty() : !r
      {body}
      return %r : !r }}""")


def each(ops, element="f32"):
    """An elementwise op, whose `ops` make %y of %x."""
    return (
        f"""%r = linalg.generic {{indexing_maps = [#id, #id],
      iterator_types = ["parallel", "parallel"]}} ins(%w : !w) outs(%e : !r) {{
      ^bb0(%x: f32, %old: {element}): {ops}
      linalg.yield %y : {element} }} -> !r""",
        f"2x3x{element}",
    )


def work_in(module):
    idle = "builtin.module", "func.func", "func.return", "arith.constant", "tensor.empty"
    return [op.name for op in module.ir.walk() if op.name not in idle]


TRANSPOSED = "%r = linalg.transpose ins(%w : !w) outs(%e : !r) permutation = [1, 0]"
PRODUCT = "%r = linalg.matmul_transpose_b ins(%w, %w : !w, !w) outs(%e : !r) -> !r"
PADDED = """%r = tensor.pad %w low[1, 0] high[0, 2] {
  ^bb0(%i: index, %j: index): tensor.yield %zero : f32 } : !w to !r"""
GATHERED = """%i = linalg.index 0 : index  %j = linalg.index 1 : index
  %k = arith.muli %i, %j : index  %y = tensor.extract %w[%i, %k] : !w"""
FOLDED = {
    "transpose": (TRANSPOSED, "3x2xf32"),
    "product": (PRODUCT, "2x2xf32"),
    "pad": (PADDED, "3x5xf32"),
    "reshape": ("%r = tensor.collapse_shape %w [[0, 1]] : !w into !r", "6xf32"),
    "slice": ("%r = tensor.extract_slice %w[0, 0] [2, 2] [1, 2] : !w to !r", "2x2xf32"),
    "concat": ("%r = tensor.concat dim(1) %w, %w : (!w, !w) -> !r", "2x6xf32"),
    "half": each("%y = arith.truncf %x : f32 to f16", "f16"),
    "brain": each("%y = arith.truncf %x : f32 to bf16", "bf16"),
    "integer": each("%y = arith.fptosi %x : f32 to i8", "i8"),
    "mask": each("%y = arith.cmpf ogt, %x, %zero : f32", "i1"),
    "math": each("%t = math.exp %x : f32  %y = math.rsqrt %t : f32"),
    "gather": each(GATHERED),
}


@pytest.mark.parametrize("name", FOLDED)
def test_what_depends_only_on_constants_becomes_one(name):
    after = api.parse(str((before := model(*FOLDED[name])).run_passes(FOLD)))
    assert work_in(before) and not work_in(after)
    assert after.interpret().results[0].tobytes() == before.interpret().results[0].tobytes()


def test_a_nan_is_left_to_the_run():
    after = model(*each("%y = math.sqrt %x : f32")).run_passes(FOLD)
    assert "math.sqrt" in work_in(after)
    assert (np.isnan(after.interpret().results[0]) == (WEIGHTS < 0)).all()


def test_an_assertion_that_fails_still_stops_the_run():
    ops = '%ok = arith.cmpf ogt, %x, %zero : f32  cf.assert %ok, "sign"  %y = arith.negf %x : f32'
    with pytest.raises(NeuraError, match="sign"):
        model(*each(ops)).run_passes(FOLD).interpret()


def test_the_padding_of_a_scalar_is_left_alone():
    body = """%one = arith.constant dense<1.0> : !r
      %r = tensor.pad %one low[] high[] { tensor.yield %zero : f32 } : !r to !r"""
    assert "tensor.pad" in work_in(model(body, "f32").run_passes(FOLD))


def test_a_small_source_makes_no_large_constant():
    padded = PADDED.replace("high[0, 2]", "high[97, 97]")
    assert "tensor.pad" in work_in(model(padded, "100x100xf32").run_passes(FOLD))


def test_an_export_keeps_its_bits():
    before = api.load(ROOT / "examples" / "models" / "mlp.mlir")
    after, x = before.run_passes(FOLD), np.linspace(-1, 1, 16, dtype=np.float32).reshape(2, 8)
    assert "linalg.transpose" in set(work_in(before)) - set(work_in(after))
    assert after.interpret(x).results[0].tobytes() == before.interpret(x).results[0].tobytes()
