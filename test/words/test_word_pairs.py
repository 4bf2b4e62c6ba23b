"""Random 64-bit expressions, before and after they are narrowed to words."""

from __future__ import annotations

import random
from pathlib import Path

import pytest
from helpers import assert_same_outcome, buffer, run, transform

from neura.execution.interpreter import interpret

ARRAY = Path(__file__).parent.parent / "lit/words/words.yaml"
_BINARY = ("addi", "subi", "muli", "andi", "ori", "xori", "minsi", "maxsi", "minui", "maxui")
_PREDICATES = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")
_EDGES = [0, 1, -1, 7, 0xFFFF, 2**31 - 1, -(2**31), 2**31, 2**32 - 1, 2**32, 2**63 - 1, -(2**63)]
_ROWS = 40


def _program(numbers: random.Random) -> str:
    """Stores both words of each of some values, which are made from those before."""
    lines, values = [], ["%long", "%signed", "%unsigned", "%byte", "%whole", "%index", "%given"]
    for k in range(6):
        a, b, c = (numbers.choice(values[numbers.choice((0, 0, -2)) :]) for _ in range(3))
        if numbers.random() < 0.3:
            lines.append(f"{(b := f'%c{k}')} = arith.constant {numbers.choice(_EDGES)} : i64")
        match numbers.randrange(7):
            case 0:
                amount = numbers.choice((0, 1, 15, 31, 32, 33, 63))
                lines.append(f"%n{k} = arith.constant {amount} : i64")
                made = f"arith.{numbers.choice(('shli', 'shrsi', 'shrui'))} {a}, %n{k}"
            case 1:
                lines.append(f"%n{k} = arith.andi {b}, %c63 : i64")
                made = f"arith.{numbers.choice(('shli', 'shrsi', 'shrui'))} {a}, %n{k}"
            case 2:
                lines.append(f"%t{k} = arith.cmpi {numbers.choice(_PREDICATES)}, {a}, {b} : i64")
                made = f"arith.select %t{k}, {c}, {a}"
            case 3:
                top = numbers.choice(("%signed", "%byte"))
                made = numbers.choice(
                    (f"math.absi {a}", f"arith.divsi {top}, %odd", f"arith.remsi {top}, %odd")
                )
            case _:
                made = f"arith.{numbers.choice(_BINARY)} {a}, {b}"
        values.append(f"%v{k}")
        lines.append(f"%v{k} = {made} : i64")
        lines.append(f"%h{k} = arith.shrui %v{k}, %c32 : i64")
        for place, word in enumerate((f"v{k}", f"h{k}"), 2 * k):
            lines.append(f"%w{word} = arith.trunci %{word} : i64 to i32")
            lines.append(f"affine.store %w{word}, %out[%i, {place}] : memref<{_ROWS}x12xi32>")
    body = "\n".join(lines)
    return f"""
    func.func @kernel(%l: memref<{_ROWS}xi64>, %w: memref<{_ROWS}x2xi32>, %f: memref<{_ROWS}xf32>,
                      %out: memref<{_ROWS}x12xi32>, %given: i64) {{
      %one = arith.constant 1 : i64
      affine.for %i = 0 to {_ROWS} {{
        %c32 = arith.constant 32 : i64
        %c63 = arith.constant 63 : i64
        %long = affine.load %l[%i] : memref<{_ROWS}xi64>
        %x = affine.load %w[%i, 0] : memref<{_ROWS}x2xi32>
        %y = affine.load %w[%i, 1] : memref<{_ROWS}x2xi32>
        %z = affine.load %f[%i] : memref<{_ROWS}xf32>
        %signed = arith.extsi %x : i32 to i64
        %unsigned = arith.extui %y : i32 to i64
        %short = arith.trunci %y : i32 to i8
        %byte = arith.extsi %short : i8 to i64
        %odd = arith.ori %byte, %one : i64
        %whole = arith.fptosi %z : f32 to i64
        %index = arith.index_cast %i : index to i64
        {body}
      }}
      return
    }}"""


@pytest.mark.parametrize("seed", range(8))
def test_both_words_of_an_expression_are_right(seed: int) -> None:
    numbers = random.Random(seed)
    source = _program(numbers)

    def some(bits: int, count: int) -> list[int]:
        drawn = (numbers.choice((*_EDGES, numbers.getrandbits(64))) for _ in range(count))
        return [(each + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1) for each in drawn]

    floats = [float(numbers.choice((1, -1)) * 2 ** numbers.uniform(-2, 62)) for _ in range(_ROWS)]
    args = [
        buffer("i64", some(64, _ROWS)),
        buffer("i32", some(32, 2 * _ROWS), [_ROWS, 2]),
        buffer("f32", floats),
        buffer("i32", [0] * 12 * _ROWS, [_ROWS, 12]),
        numbers.choice((-5, 0, 1000)),
    ]
    narrowed = transform(source, "--lower-to-data-flow", ARRAY)
    assert "data<i64" not in str(narrowed)
    assert_same_outcome(interpret(narrowed, args), run(source, args))
