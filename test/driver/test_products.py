"""The search blocks products, and the instructions give the source's bits at every size."""

import random

import pytest
from helpers import assert_same_outcome, buffer, transform

from neura.analysis.loops import outermost_loops
from neura.driver import api
from neura.driver.summary import summary_of
from neura.execution.interpreter import interpret
from neura.target.architecture import parse_array
from neura.transforms.loops.nests import chain_of
from neura.transforms.tuning.blocking import Blocking
from neura.transforms.tuning.factors import Extent
from neura.transforms.tuning.op_counts import OpCounts

PRODUCT = """func.func @kernel(%a: MATRIX, %b: MATRIX, %c: MATRIX)
    attributes {neura.typical_size = 16} {
  linalg.matmul ins(%a, %b : MATRIX, MATRIX) outs(%c : MATRIX)
  return }"""


def matrices(n, m, p):
    numbers = random.Random(n)
    shapes = (n, p), (p, m), (n, m)
    return [
        buffer("f32", [numbers.uniform(-2, 2) for _ in range(r * c)], [r, c]) for r, c in shapes
    ]


@pytest.mark.parametrize(
    ("shape", "sizes"),
    [("20x20", [(20, 20, 20)]), ("?x?", [(1, 1, 1), (5, 9, 3), (7, 3, 11), (16, 16, 16)])],
)
def test_a_product_is_blocked_and_exact(tmp_path, shape, sizes):
    (source := tmp_path / "k.mlir").write_text(PRODUCT.replace("MATRIX", f"memref<{shape}xf32>"))
    module = api.load(source, array="ideal4x4")
    program = module.compile(effort="low").program
    assert any("blocked by" in line for line in summary_of(program))
    loops = transform(source, "--lower-high-level-ops")
    for args in (matrices(*size) for size in sizes):
        assert_same_outcome(outcome := program.simulate(args), interpret(loops, args))
    assert outcome.cycles < sizes[-1][0] ** 3 / 3


def test_one_more_row_fills_the_memory_tiles_of_a_large_array():
    """160 accesses take six cycles of 31 tiles, and so do the 176 of nine rows."""
    nest = """func.func @kernel(%a: M, %b: M, %c: M) {
      affine.for %i = 0 to 64 { affine.for %k = 0 to 64 { affine.for %j = 0 to 64 {
        %x = affine.load %a[%i, %k] : M  %y = affine.load %b[%k, %j] : M
        %s = affine.load %c[%i, %j] : M
        %p = arith.mulf %x, %y : f32  %t = arith.addf %s, %p : f32
        affine.store %t, %c[%i, %j] : M } } }
      return }"""
    edge = [(x, y) for x in range(16) for y in range(16) if not (x and y)]
    tiles = ", ".join(
        f"{{tile_x: {x}, tile_y: {y}, fu_types: [mem, mem_indexed]}}" for x, y in edge
    )
    array = parse_array(
        "per_cgra_defaults: {rows: 16, columns: 16}\n"
        f"tile_defaults: {{fu_types: [add, fadd, fmul, fmul_fadd]}}\ntile_overrides: [{tiles}]"
    )
    module = api.parse(nest.replace(": M", ": memref<64x64xf32>"))
    counts = OpCounts(chain_of(outermost_loops(module.ir)[0]), array)
    model = Blocking(counts, [Extent(64, True)] * 3)
    ((cycles, _, factors),) = model.one_larger((8, 8, 4), 512)
    assert factors == (9, 8, 4)
    assert cycles < 0.95 * min(model.predictions(512))[0]
    assert not list(Blocking(counts, [Extent(64, False)] * 3).one_larger((8, 8, 4), 512))


def test_sums_are_not_shortened_at_the_price_of_a_higher_ii():
    """With each sum's additions fused in pairs, the products would take slots of their own."""
    nest = """func.func @kernel(%a: M, %b: M, %c: M) {
      %zero = arith.constant 0.0 : f32
      affine.for %i = 0 to 64 { affine.for %j = 0 to 64 {
        %sum = affine.for %k = 0 to 64 iter_args(%s = %zero) -> f32 {
          %x = affine.load %a[%i, %k] : M  %y = affine.load %b[%k, %j] : M
          %p = arith.mulf %x, %y : f32  %t = arith.addf %s, %p : f32
          affine.yield %t : f32 }
        affine.store %sum, %c[%i, %j] : M } }
      return }"""
    module = api.parse(nest.replace(": M", ": memref<64x64xf32>"))
    blocked = module.run_passes("--affine-loop-block=factors=2,4,8")
    graph = blocked.lower(stop_after="dataflow", skip=("tune-loops", "split-to-fit"))
    assert sum(op.name == "neura.fmul_fadd" for op in graph.ir.walk()) == 64
