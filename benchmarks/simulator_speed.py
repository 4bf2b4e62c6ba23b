"""Prints how fast the simulator and the interpreter run some of the benchmark kernels."""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from neura.dialects.functions import select_function
from neura.driver import api
from neura.execution.data import read_input
from neura.execution.interpreter import Interpreter, interpret, run_function

KERNELS = Path(__file__).parent / "kernels"
DEFAULT = ["fir", "gemm", "dtw", "biquad", "crc32", "spmv_csr"]
REPEATS = 20


def seconds(run: Callable[[], object]) -> float:
    """The least CPU time of several runs."""

    def once() -> float:
        start = time.process_time()
        run()
        return time.process_time() - start

    return min(once() for _ in range(REPEATS))


def row(name: str) -> str:
    module = api.load(KERNELS / name / "kernel.ll")
    args, program = read_input(KERNELS / name / "input.json"), module.compile().program
    (simulation := program.simulation()).run(args, program.function)
    run_function(machine := Interpreter(module.ir), select_function(module.ir), args)
    firings = simulation.firings / seconds(partial(program.simulate, args)) / 1e6
    ops = machine.clock / seconds(partial(interpret, module.ir, args)) / 1e6
    return f"| {name} | {simulation.firings:,} | {firings:.1f} | {ops:.1f} |"


if __name__ == "__main__":
    print("| Kernel | Firings | Simulator, million firings/s | Interpreter, million ops/s |")
    print("|---|---:|---:|---:|")
    print(*map(row, sys.argv[1:] or DEFAULT), sep="\n")
