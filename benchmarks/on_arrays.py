"""Compiles the suite for unlike arrays, and checks each simulation against the native result.

python benchmarks/on_arrays.py [--array NAME]... [KERNEL]...
"""

from __future__ import annotations

import argparse
import json
import sys
from dataclasses import replace
from pathlib import Path

from neura.driver import api
from neura.driver.program import Program
from neura.execution.comparison import ROUNDING_TOLERANCE, difference
from neura.execution.data import Outcome, read_input
from neura.support.files import read_text
from neura.target.architecture import load_array
from neura.target.array import MULTI_CYCLE_STRATEGIES, Array

HERE = Path(__file__).parent
KERNELS = sorted(folder.name for folder in (HERE / "kernels").iterdir())
_FILES = {
    "nonlinear": "nonlinear.param.json",
    "king_mesh": "king_mesh.yaml",
    "holed_mesh": "holed_mesh.yaml",
    **dict.fromkeys(MULTI_CYCLE_STRATEGIES, "multi_cycle.param.json"),
}
ARRAYS = [*_FILES, "plain4x4"]


def array_named(name: str) -> Array:
    array = load_array(HERE / "arrays" / _FILES[name] if name in _FILES else name)
    return replace(array, multi_cycle_strategy=name) if name in MULTI_CYCLE_STRATEGIES else array


def compile_and_check(kernel: str, array: Array) -> tuple[Program, int | None]:
    """The program and its cycles. Raises `NeuraError` if it does not give the expected results."""
    folder = HERE / "kernels" / kernel
    source = next(path for name in ("kernel.ll", "kernel.mlir") if (path := folder / name).exists())
    program = api.load(source, array=array).compile().program
    outcome = program.simulate(read_input(folder / "input.json"))
    expected = json.loads(read_text(folder / "expected.json"))
    wanted = Outcome(expected["results"], expected["args"])
    if found := difference(outcome, wanted, ROUNDING_TOLERANCE):
        raise api.NeuraError(found)
    return program, outcome.cycles


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--array", action="append", choices=ARRAYS)
    parser.add_argument("kernels", nargs="*", metavar="KERNEL")
    options = parser.parse_args()
    if unknown := [name for name in options.kernels if name not in KERNELS]:
        parser.error(f"there is no kernel '{unknown[0]}'")
    arrays = {name: array_named(name) for name in options.array or ARRAYS}
    failures = []
    print(f"{'cycles':18}", *(f"{name:>12}" for name in arrays))
    for kernel in options.kernels or KERNELS:
        cells = []
        for name, array in arrays.items():
            try:
                cells.append(str(compile_and_check(kernel, array)[1]))
            except api.NeuraError as error:
                cells.append("failed")
                failures.append(f"{kernel} on {name}: {error}")
        print(f"{kernel:18}", *(f"{cell:>12}" for cell in cells), flush=True)
    print(*failures, f"{len(failures)} failed", sep="\n")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
