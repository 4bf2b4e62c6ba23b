"""--lower-affine-to-neura: nests as chains of loop controls, in place or in kernels."""

import pytest
from array_helpers import FLATTEN, TO_NEURA, bounds_of, simulated_ii
from helpers import KERNELS, assert_same_behaviour, buffer

from neura.dialects.neura import KernelOp, LoopControlOp
from neura.execution.data import read_input

LOWER = "--lower-affine-to-neura"
TO_GRAPH = f"{LOWER} {TO_NEURA} {FLATTEN}"
AFFINE_KERNELS = sorted(path.parent.name for path in KERNELS.glob("*/kernel.mlir"))


def nest(inner: str, before: str = "", after: str = "") -> str:
    return f"""
    func.func @kernel(%m: memref<4x4xi32>, %n: index) {{
      affine.for %i = 0 to %n {{
        {before}
        affine.for %j = {inner} {{
          %x = arith.index_cast %j : index to i32
          affine.store %x, %m[%i, %j] : memref<4x4xi32>
        }}
        {after}
      }}
      return
    }}"""


def arguments(n):
    return [buffer("i32", range(10, 26), [4, 4]), n]


def count(module, kind):
    return sum(isinstance(op, kind) for op in module.walk())


@pytest.mark.parametrize(
    ("source", "kernels", "controls"),
    [
        (nest("1 to 4 step 2"), 0, 2),
        (nest("0 to %n"), 0, 2),
        (nest("2 to 2"), 0, 2),
        (nest("0 to affine_map<()[n] -> (n - 1)>()[%n]"), 1, 2),
        (nest("0 to affine_map<(i) -> (i)>(%i)"), 1, 1),
        (nest("0 to 3", after="%y = affine.load %m[%i, 0] : memref<4x4xi32>"), 1, 1),
        (nest("0 to 3", before="%y = affine.load %m[%i, 0] : memref<4x4xi32>"), 1, 1),
    ],
)
def test_a_nest_takes_as_many_loops_as_controls_can_run(source, kernels, controls):
    module = assert_same_behaviour(source, LOWER, *map(arguments, (0, 1, 4)))
    assert (count(module, KernelOp), count(module, LoopControlOp)) == (kernels, controls)
    assert simulated_ii(source, TO_GRAPH, arguments(4)) == 1


@pytest.mark.parametrize("name", AFFINE_KERNELS)
def test_every_affine_kernel_keeps_its_results(name):
    args = read_input(KERNELS / name / "input.json")
    module = assert_same_behaviour(KERNELS / name / "kernel.mlir", LOWER, args)
    assert name == "mlp" or count(module, LoopControlOp)


def test_an_accumulator_costs_two_cycles():
    source, args = KERNELS / "dot" / "kernel.mlir", read_input(KERNELS / "dot" / "input.json")
    assert bounds_of(assert_same_behaviour(source, TO_GRAPH, args)).rec_mii == 2
    assert simulated_ii(source, TO_GRAPH, args) == 2
