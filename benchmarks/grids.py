"""Compiles the affine kernels and the models for grids of CGRAs, and checks each simulation.

python benchmarks/grids.py [NAME]...
"""

import sys
import time
from pathlib import Path

import numpy as np
import suite
from xdsl.dialects.builtin import IntegerAttr

from neura.analysis.cost import TYPICAL_SIZE
from neura.driver import api
from neura.driver.task_schedule import estimated_makespan
from neura.target.architecture import parse_array, preset_text

MODELS = Path(__file__).parent.parent / "examples" / "models"
SIDES = (1, 2, 4)
RUN_TIME_SIZES = {"dynamic_rotate": 5, "mlp model": 6}
"""The rows of their inputs, which an estimate has to be told."""
MANY_TASKS = 200
ANALYTICAL = """--expand-math --convert-affine-to-taskflow
    --resource-aware-task-optimization=estimation-mode=analytical --allocate-cgra-to-task
    --construct-hyperblock-from-task --fuse-hyperblocks"""


def grid(side):
    """So many rows and columns of the benchmark array."""
    one = preset_text("ideal4x4")
    return parse_array(f"multi_cgra_defaults: {{rows: {side}, columns: {side}}}\n{one}")


def compiled(module, name, passes, **options):
    if name in RUN_TIME_SIZES:
        module.ir.attributes[TYPICAL_SIZE] = IntegerAttr(RUN_TIME_SIZES[name], 64)
    return module.run_passes(passes).compile(**options).program


def run_kernel(name, array, passes=""):
    program = compiled(api.load(suite.source_of(name), array=array), name, passes)
    return program, suite.checked(name, program.simulate(suite.input_of(name))).cycles


def run_model(name, array, passes="", **options):
    model = name.removesuffix(" model")
    module = api.load(MODELS / f"{model}.mlir", array=array)
    program = compiled(module.on_buffers() if passes else module, name, passes, **options)
    outcome = api.Compiled(program).simulate(*np.load(MODELS / f"{model}-input.npz").values())
    wanted = np.load(MODELS / f"{model}-result.npy")
    np.testing.assert_allclose(outcome.results[0], wanted, rtol=1e-4, atol=1e-5)
    return program, outcome.cycles


def many_tasks(count):
    """Layers that each read the whole of the last, so that none can be fused with its neighbour."""
    row, matrix = "memref<16xi32>", "memref<16x16xi32>"
    layers = (
        f"""affine.for %i = 0 to 16 {{
          %sum = affine.for %j = 0 to 16 iter_args(%s = %zero) -> i32 {{
            %w = affine.load %m[%i, %j] : {matrix}
            %x = affine.load {("%a", "%b")[k % 2]}[%j] : {row}
            %p = arith.{("muli", "xori", "maxsi", "subi", "ori")[k % 5]} %w, %x : i32
            %t = arith.addi %s, %p : i32
            affine.yield %t : i32 }}
          affine.store %sum, {("%b", "%a")[k % 2]}[%i] : {row} }}"""
        for k in range(count)
    )
    header = f"func.func @kernel(%m: {matrix}, %a: {row}, %b: {row})"
    return f"{header} {{ %zero = arith.constant 0 : i32 {' '.join(layers)} return }}"


def main(names):
    cases = {name: run_kernel for name in suite.NAMES if suite.source_of(name).suffix == ".mlir"}
    cases |= {f"{name} model": run_model for name in ("mlp", "cnn", "attention")}
    columns = {f"{side} x {side}": (side, "") for side in SIDES} | {"Analytical": (2, ANALYTICAL)}
    print(f"| Program | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for name in names or cases:
        cells = []
        for side, passes in columns.values():
            program, cycles = cases[name](name, grid(side), passes)
            estimate = estimated_makespan(program.host)
            cells.append(f"{cycles:,}" + (f" ({estimate / cycles - 1:+.0%})" if estimate else ""))
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    if not names:
        start = time.process_time()
        program = api.parse(many_tasks(MANY_TASKS), array=grid(4)).compile().program
        seconds, kernels = time.process_time() - start, len(set(program.names.values()))
        print(f"\n{MANY_TASKS} tasks on 4 x 4: {seconds:.0f} s, {kernels} configurations")


if __name__ == "__main__":
    main(sys.argv[1:])
