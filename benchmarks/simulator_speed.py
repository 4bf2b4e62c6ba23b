"""Prints how fast the simulator's two engines run long kernels and short launches."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

from neura.driver import api
from neura.execution.engines import EngineName
from neura.tools import collect_rarely

PRODUCT = """
func.func @kernel(%c: memref<NxNxf32>, %a: memref<NxNxf32>, %b: memref<NxNxf32>, %times: index) {
  affine.for %t = 0 to %times {
    affine.for %i = 0 to N { affine.for %j = 0 to N { affine.for %k = 0 to N {
      %x = affine.load %a[%i, %k] : memref<NxNxf32>
      %y = affine.load %b[%k, %j] : memref<NxNxf32>
      %z = affine.load %c[%i, %j] : memref<NxNxf32>
      %product = arith.mulf %x, %y : f32
      %sum = arith.addf %z, %product : f32
      affine.store %sum, %c[%i, %j] : memref<NxNxf32>
    } } }
  }
  return
}""".replace("N", "32")

HISTOGRAM = """
func.func @kernel(%bins: memref<1024xi32>, %keys: memref<1024xi32>, %times: index) {
  %one = arith.constant 1 : i32
  affine.for %t = 0 to %times { affine.for %i = 0 to 1024 {
    %key = affine.load %keys[%i] : memref<1024xi32>
    %bin = arith.index_cast %key : i32 to index
    %old = memref.load %bins[%bin] : memref<1024xi32>
    %new = arith.addi %old, %one : i32
    memref.store %new, %bins[%bin] : memref<1024xi32>
  } }
  return
}"""

LAUNCHES = """
func.func @kernel(%sum: memref<1xi32>, %row: memref<1024xi32>, %times: index) {
  %zero = arith.constant 0 : i32
  affine.for %t = 0 to %times {
    %total = affine.for %i = 0 to 16 iter_args(%so_far = %zero) -> i32 {
      %x = affine.load %row[%i + %t mod 1000] : memref<1024xi32>
      %next = arith.addi %so_far, %x : i32
      affine.yield %next : i32
    }
    affine.store %total, %sum[0] : memref<1xi32>
  } {neura.host}
  return
}"""

MATRIX = {"type": "f32", "data": [k % 7 / 8 for k in range(1024)]}
KEYS = {"type": "i32", "data": [k * k % 1024 for k in range(1024)]}
CASES: dict[str, tuple[str, list[Any], int, int]] = {
    "f32 matrix product": (PRODUCT, [MATRIX] * 3, 2, 2000),
    "histogram": (HISTOGRAM, [KEYS] * 2, 30, 10_000),
    "short launches": (LAUNCHES, [{"type": "i32", "data": [0]}, KEYS], 2000, 50_000),
}
"""The source, its buffers, and how often its outermost loop runs in Python and in native code."""


def seconds(run: Callable[[], object]) -> float:
    start = time.process_time()
    run()
    return time.process_time() - start


def speed(compiled: api.Compiled, args: list[Any], engine: EngineName, by_launch: bool) -> str:
    """Of one whole run, with compiling and the profile."""
    machine = compiled.program.simulation(engine=engine)
    taken = seconds(partial(machine.run, args, compiled.program.function))
    if by_launch:
        return f"{taken / sum(k.launches for k in machine.profile().kernels) * 1e6:.0f} µs a launch"
    return f"{machine.firings / taken / 1e6:.1f}"


def row(name: str, array: str) -> str:
    source, buffers, few, many = CASES[name]
    compiled, by_launch = api.parse(source, array=array).compile(effort="low"), source is LAUNCHES
    python = speed(compiled, [*buffers, few], "python", by_launch)
    native = speed(compiled, [*buffers, many], "native", by_launch)
    return f"| {name} | {array} | {python} | {native} |"


if __name__ == "__main__":
    collect_rarely()
    print("| Program | Array | Python, million firings/s | Native, million firings/s |")
    print("|---|---|---:|---:|")
    for name in CASES:
        for array in ("ideal4x4", "banked4x4"):
            print(row(name, array), flush=True)
