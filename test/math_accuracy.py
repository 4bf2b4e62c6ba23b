"""Measures the error and the size of each expanded math function.

`python test/math_accuracy.py [NAME...]` prints the table in docs/math.md.
"""

from __future__ import annotations

import itertools
import math
import random
import sys
from collections.abc import Sequence
from pathlib import Path

from helpers import buffer, transform
from math_reference import true_value, ulps

from neura.execution.interpreter import interpret
from neura.target.arithmetic import fit, from_bits
from neura.target.math_functions.trigonometric import LARGEST_ANGLE
from neura.target.special import SPECIAL_FUNCTIONS
from neura.target.types import ValueType

Row = Sequence[float]
WORDS = Path(__file__).parent / "lit/words/words.yaml"
"""An array with 32-bit words, on which f32 functions expand without doubles."""
_EDGES = {
    "f32": (2.0**-149, 2.0**-126, 2.0**128 - 2.0**104, 1 - 2.0**-24, 1 + 2.0**-23),
    "f64": (5e-324, sys.float_info.min, sys.float_info.max, 1 - 2.0**-53, 1 + 2.0**-52),
}


def program(name: str, type: str) -> str:
    """Applies a function of the C library to each row of an array."""
    count, callee = SPECIAL_FUNCTIONS[name], name + "f" * (type == "f32")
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


def arguments(type: str, rows: Sequence[Row]) -> list[object]:
    inputs = buffer(type, [x for row in rows for x in row], [len(rows), len(rows[0])])
    return [len(rows), inputs, buffer(type, [0.0] * len(rows), [len(rows)])]


def values(
    name: str, type: str, rows: Sequence[Row], expand: bool = True, array: Path | None = None
) -> list[float]:
    """What the expansion gives for each row, or else the interpreter."""
    module = transform(program(name, type), "--expand-math" if expand else "", array)
    assert any(op.name == "func.call" for op in module.walk()) != expand
    return [float(y) for y in interpret(module, arguments(type, rows)).args[2]["data"]]


def _within_domain(name: str, type: str, row: Row) -> bool:
    is_limited = name in ("sin", "cos", "tan") and type == "f64"
    return not (is_limited and LARGEST_ANGLE < abs(row[0]) < math.inf)


def special_rows(name: str, type: str) -> list[Row]:
    """Every combination of zeros, infinities, NaN, the ends of the range and a few plain values."""
    count = SPECIAL_FUNCTIONS[name]
    sizes = (0.0, 1.0, math.inf, *(*_EDGES[type], 0.5, 3.0, 2.0, 2.5)[: (9, 7, 3)[count - 1]])
    rows = itertools.product([math.nan, *sizes, *(-size for size in sizes)], repeat=count)
    return [row for row in rows if _within_domain(name, type, row)]


def random_rows(name: str, type: str, count: int) -> list[Row]:
    """Arguments of every size, with more of them where functions are hard to get right."""
    numbers, held = random.Random(0), ValueType.parse(type)
    uniform, reach = numbers.uniform, {"f32": 104, "f64": 745}[type]
    kinds = (
        lambda: from_bits(numbers.getrandbits(held.bits), held),
        lambda: uniform(0, 1),
        lambda: uniform(0, 4),
        lambda: uniform(0, 30),
        lambda: uniform(0, reach),
        lambda: 2 ** uniform(-60, 47),
        lambda: 1 + uniform(-1, 1) * 2 ** uniform(-54, 0),
        lambda: int(2 ** uniform(0, 46)) * (math.pi / 2),
        lambda: _EDGES[type][0] * 2 ** uniform(0, 80),
    )

    def number() -> float:
        return float(fit(numbers.choice(kinds)() * numbers.choice((1, 1, -1)), held))

    def row(is_related: bool) -> Row:
        found = [number() for _ in range(SPECIAL_FUNCTIONS[name])]
        if is_related and name == "pow" and 0 < abs(found[0]) != 1:  # a result within range
            found = [abs(found[0]), uniform(-reach, reach) / math.log(abs(found[0]))]
        elif is_related and len(found) == 2:
            found[1] = found[0] * uniform(-4, 4)
        elif is_related and len(found) == 3:  # a sum that cancels
            found[2] = -found[0] * found[1] * (1 + number() % 2**-20)
        return tuple(fit(x, held) for x in found)

    rows = (row(k % 2 == 0) for k in itertools.count())
    return list(itertools.islice((r for r in rows if _within_domain(name, type, r)), count))


def worst(name: str, type: str, rows: Sequence[Row], got: Sequence[float]) -> tuple[float, Row]:
    """The largest error, and the arguments that give it."""
    pairs = zip(got, rows, strict=True)
    return max((ulps(y, true_value(name, type, row), type), row) for y, row in pairs)


def size(name: str, type: str, array: Path | None = None) -> int:
    ops = transform(program(name, type), "--expand-math", array).walk()
    return sum(op.dialect_name() in ("arith", "math", "cf") and bool(op.operands) for op in ops)


def _cells(name: str, type: str, array: Path | None = None) -> str:
    rows = [*special_rows(name, type), *random_rows(name, type, 5000)]
    error = worst(name, type, rows, values(name, type, rows, array=array))[0]
    return f"{size(name, type, array)} | {error:.2f}"


if __name__ == "__main__":
    print("| Function | f32 ops | f32 ulp | f64 ops | f64 ulp | 32-bit ops | 32-bit ulp |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for function in sys.argv[1:] or SPECIAL_FUNCTIONS:
        cells = _cells(function, "f32"), _cells(function, "f64"), _cells(function, "f32", WORDS)
        print(f"| {' | '.join([function, *cells])} |", flush=True)
