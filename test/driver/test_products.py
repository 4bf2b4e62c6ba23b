"""The search blocks products, and the instructions give the source's bits at every size."""

import random

import pytest
from helpers import assert_same_outcome, buffer, transform

from neura.driver import api
from neura.driver.summary import summary_of
from neura.execution.interpreter import interpret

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
