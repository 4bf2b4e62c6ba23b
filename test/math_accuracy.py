"""Measures the error and the size of each expanded math function.

`python test/math_accuracy.py` prints the table in docs/inputs.md. The reference is the C library's
double-precision result, so an error of 1 ulp in f64 may be the library's own.
"""

from __future__ import annotations

import math
import random
from collections.abc import Sequence

from helpers import buffer, transform

from neura.execution.interpreter import interpret
from neura.target.arithmetic import round_f32
from neura.target.special import SPECIAL_FUNCTIONS

_ALL = (1e-320, 1e308)
_ANGLES = (1e-9, 2.0**30)
MAGNITUDES = {
    **dict.fromkeys(SPECIAL_FUNCTIONS, _ALL),
    **dict.fromkeys(("exp", "exp2", "exp10", "expm1", "sinh", "cosh", "tanh"), (1e-9, 1100.0)),
    **dict.fromkeys(("sin", "cos", "tan"), _ANGLES),
    **dict.fromkeys(("asin", "acos", "erf"), (1e-9, 8.0)),
    **dict.fromkeys(("fmod", "fma"), (1e-7, 1e7)),
    "pow": (1e-2, 1e2),
}
"""The sizes of the arguments that are sampled."""


def program(name: str, type: str) -> str:
    """Applies a function of the C library to each row of an array."""
    count, callee = SPECIAL_FUNCTIONS[name][0], name + "f" * (type == "f32")
    types, rows = ", ".join([type] * count), f"memref<?x{count}x{type}>"
    loads = "\n".join(f"%x{k} = affine.load %in[%i, {k}] : {rows}" for k in range(count))
    return f"""
    func.func private @{callee}({types}) -> {type}
    func.func @kernel(%n: index, %in: {rows}, %out: memref<?x{type}>) {{
      affine.for %i = 0 to %n {{
        {loads}
        %y = func.call @{callee}({", ".join(f"%x{k}" for k in range(count))}) : ({types}) -> {type}
        affine.store %y, %out[%i] : memref<?x{type}>
      }}
      return
    }}"""


def expanded(name: str, type: str, rows: Sequence[Sequence[float]]) -> list[float]:
    module, count = transform(program(name, type), "--expand-math"), len(rows)
    assert not any(op.name == "func.call" for op in module.walk())
    inputs = buffer(type, [x for row in rows for x in row], [count, len(rows[0])])
    outcome = interpret(module, [count, inputs, buffer(type, [0.0] * count, [count])])
    return [float(y) for y in outcome.args[2]["data"]]


def samples(name: str, type: str, count: int) -> list[list[float]]:
    """Half are spread over all magnitudes, and half evenly between -4 and 4."""
    numbers, (low, high) = random.Random(0), MAGNITUDES[name]
    low, high = (max(low, 1e-45), min(high, 3e38)) if type == "f32" else (low, high)

    def sample(k: int) -> float:
        size = math.exp(numbers.uniform(math.log(low), math.log(high)))
        x = numbers.uniform(-4, 4) if k % 2 else numbers.choice((size, -size))
        return round_f32(x) if type == "f32" else x

    return [[sample(k) for _ in range(SPECIAL_FUNCTIONS[name][0])] for k in range(count)]


def ulps(got: float, wanted: float, type: str) -> float:
    """The error in units of the last place. Infinite if only one is NaN, or zeros differ."""
    rounded = round_f32(wanted) if type == "f32" else wanted
    if not math.isfinite(rounded) or not math.isfinite(got) or wanted == 0:
        return 0.0 if repr(got) == repr(rounded) else math.inf
    unit = max(math.ulp(wanted) * 2**29, 2.0**-149) if type == "f32" else math.ulp(wanted)
    return abs(got - wanted) / unit


def worst(name: str, type: str, rows: Sequence[Sequence[float]]) -> tuple[float, Sequence[float]]:
    """The largest error, and the arguments that give it."""
    pairs = zip(expanded(name, type, rows), rows, strict=True)
    return max((ulps(got, SPECIAL_FUNCTIONS[name][1](*row), type), row) for got, row in pairs)


def size(name: str, type: str) -> int:
    ops = transform(program(name, type), "--expand-math --cse").walk()
    return sum(op.dialect_name() in ("arith", "math") and bool(op.operands) for op in ops)


if __name__ == "__main__":
    print("| Function | f32 ops | f32 ulp | f64 ops | f64 ulp |\n|---|---|---|---|---|")
    for function in SPECIAL_FUNCTIONS:
        cells = (
            f"{size(function, t)} | {worst(function, t, samples(function, t, 20_000))[0]:.1f}"
            for t in ("f32", "f64")
        )
        print(f"| {function} | {' | '.join(cells)} |", flush=True)
