"""Compiles the suite for unlike arrays, and checks each simulation against the native result.

python benchmarks/on_arrays.py [--array NAME]... [KERNEL]...
"""

from __future__ import annotations

import argparse
import sys
from dataclasses import replace
from pathlib import Path

import suite

from neura.driver import api
from neura.driver.program import Program
from neura.target.architecture import load_array
from neura.target.array import MULTI_CYCLE_STRATEGIES, Array

HERE = Path(__file__).parent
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
    program = api.load(suite.source_of(kernel), array=array).compile().program
    return program, suite.checked(kernel, program.simulate(suite.input_of(kernel))).cycles


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--array", action="append", choices=ARRAYS)
    parser.add_argument("kernels", nargs="*", metavar="KERNEL")
    options = parser.parse_args()
    if unknown := [name for name in options.kernels if name not in suite.NAMES]:
        parser.error(f"there is no kernel '{unknown[0]}'")
    arrays = {name: array_named(name) for name in options.array or ARRAYS}
    failures = []
    print(f"{'cycles':18}", *(f"{name:>12}" for name in arrays))
    for kernel in options.kernels or suite.NAMES:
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
