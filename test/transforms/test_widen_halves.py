"""On an array with f32 units, halves are computed in f32 and keep every bit."""

import random

import pytest
from helpers import ROOT, assert_same_behaviour, buffer

from neura.dialects.printer import print_module
from neura.driver import api
from neura.target.arithmetic import from_bits, to_bits, wrap
from neura.target.types import BF16, F16, F32

WORDS = ROOT / "test" / "lit" / "words" / "words.yaml"
COUNT = 120
RESULTS = {
    **{name: f"arith.{name} %x, %y : H" for name in ("addf", "mulf", "divf", "maximumf")},
    "exp": "math.exp %x : H",
    "fma": "math.fma %x, %y, %x : H",
    "narrow": "arith.truncf %f : f32 to H",
    "signed": "arith.sitofp %n : i64 to H",
    "unsigned": "arith.uitofp %w : i32 to H",
    "chosen": "arith.select %less, %x, %y : H",
    "last": "arith.negf %carried : H",
}


def program(type):
    """Stores each result's bits, since floats would compare equal whatever NaN they are."""
    stores = "".join(
        f"%{name} = {op}\n%{name}_bits = arith.bitcast %{name} : H to i16\n"
        f"affine.store %{name}_bits, %out[%i, {k}] : memref<{COUNT}x{len(RESULTS)}xi16>\n"
        for k, (name, op) in enumerate(RESULTS.items())
    )
    return f"""
    func.func @kernel(%a: memref<{COUNT}xi16>, %b: memref<{COUNT}xi16>, %c: memref<{COUNT}xi32>,
                      %d: memref<{COUNT}xi64>, %out: memref<{COUNT}x{len(RESULTS)}xi16>) -> H {{
      %first = arith.constant 0.1 : H
      %r = affine.for %i = 0 to {COUNT} iter_args(%carried = %first) -> H {{
        %p = affine.load %a[%i] : memref<{COUNT}xi16>
        %q = affine.load %b[%i] : memref<{COUNT}xi16>
        %w = affine.load %c[%i] : memref<{COUNT}xi32>
        %n = affine.load %d[%i] : memref<{COUNT}xi64>
        %x = arith.bitcast %p : i16 to H
        %y = arith.bitcast %q : i16 to H
        %f = arith.bitcast %w : i32 to f32
        %less = arith.cmpf olt, %x, %y : H
        {stores}
        %wide = arith.extf %x : H to f32
        %wide_bits = arith.bitcast %wide : f32 to i32
        affine.store %wide_bits, %c[%i] : memref<{COUNT}xi32>
        affine.yield %y : H
      }}
      return %r : H
    }}""".replace("H", str(type))


@pytest.mark.parametrize("type", [F16, BF16], ids=str)
def test_every_result_keeps_its_bits(type):
    draw, infinity = random.Random(0), to_bits(float("inf"), type)
    edges = [0, 1, 3, (1 << type.fraction_bits) - 1, infinity - 1, infinity, infinity + 1]

    def half():
        return draw.choice([draw.choice(edges), draw.getrandbits(15)]) | draw.getrandbits(1) << 15

    def near_a_tie():
        bits = half()
        tie = (from_bits(bits, type) + from_bits(bits + 1, type)) / 2
        usual = to_bits(tie, F32) + draw.choice([-1, 0, 1])
        return draw.choice([usual, usual, usual, 0x7F800001, 0x477FF000, 0x477FEFFF])

    def integer():
        tie = (2 * draw.randrange(128, 256) + 1) << draw.randrange(54)
        return draw.choice([1, -1]) * (tie + draw.choice([-1, 0, 1]))

    kinds = [(16, half), (16, half), (32, near_a_tie), (64, integer)]
    args = [buffer(f"i{n}", [wrap(one(), n) for _ in range(COUNT)]) for n, one in kinds]
    args.append(buffer("i16", [0] * COUNT * len(RESULTS)))
    after = assert_same_behaviour(program(type), "--widen-halves", args, array=WORDS)
    lines = [line for line in print_module(after).splitlines() if f" {type}" in line]
    assert all(any(op in line for op in ("bitcast", "func", "return", "const")) for line in lines)


@pytest.mark.parametrize("optimize", [False, True])
def test_a_running_sum_fits_the_array(optimize):
    module = api.parse(
        """func.func @kernel(%a: memref<9xf16>) -> f16 {
          %zero = arith.constant 0.0 : f16
          %sum = affine.for %i = 0 to 9 iter_args(%s = %zero) -> f16 {
            %x = affine.load %a[%i] : memref<9xf16>
            %next = arith.addf %s, %x : f16
            affine.yield %next : f16
          }
          return %sum : f16
        }""",
        array=WORDS,
    )
    program = module.compile(optimize=optimize, effort="low").program
    assert program.simulate([buffer("f16", [2048, *[1] * 8])]).results == [2048]
    actions = [each.action for k in program.kernels.values() for each in k.config.instructions]
    assert {a.result_types for a in actions if a.name == "fadd"} == {(F32,)}
