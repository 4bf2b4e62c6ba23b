"""f16 and bf16, against exact fractions and NumPy, from the op table to a compiled program."""

import math
import random
from bisect import bisect_left
from fractions import Fraction
from functools import cache

import numpy as np
import pytest
from helpers import buffer, run

from neura.driver import api
from neura.driver.check import check_program
from neura.support.errors import NeuraError
from neura.target.arithmetic import from_bits, to_bits
from neura.target.float_formats import pack_floats, unpack_floats
from neura.target.ops import evaluator
from neura.target.types import BF16, F16, F32, F64, I64, Signature, ValueType

HALVES = pytest.mark.parametrize("type", [F16, BF16], ids=str)
EVERY_PATTERN = np.arange(2**16, dtype="<u2")


@cache
def sizes(type):
    """Every finite value from 0 up, in the order of their bits, and then where infinity lies."""
    wide = (EVERY_PATTERN.astype("<u4") << 16).view("<f4")
    values = (wide if type.is_brain else EVERY_PATTERN.view("<f2"))[: 2**15]
    finite = values[np.isfinite(values)].tolist()
    return [*finite, 2 * finite[-1] - finite[-2]]


def nearest(exact, type):
    table = sizes(type)
    above = min(bisect_left(table, abs(exact)), len(table) - 1)
    k = min(above, max(above - 1, 0), key=lambda k: (abs(Fraction(table[k]) - abs(exact)), k % 2))
    return (math.inf if k == len(table) - 1 else table[k]) * (-1 if exact < 0 else 1)


@HALVES
def test_every_bit_pattern_survives_memory(type):
    data = EVERY_PATTERN.tobytes()
    values = unpack_floats(data, type)
    assert values[: len(sizes(type)) - 1] == sizes(type)[:-1]
    assert pack_floats(values, type) == data
    assert ValueType.parse(f"4x{type}").element == type


@HALVES
def test_a_conversion_rounds_once(type):
    narrow, table = evaluator("cast", Signature((F64,), type, "fptrunc")), sizes(type)
    for k in [*range(0, len(table) - 1, 97), len(table) - 2]:
        tie = (table[k] + table[k + 1]) / 2
        for x in (tie, math.nextafter(tie, 0), -math.nextafter(tie, math.inf)):
            assert narrow(x) == nearest(Fraction(x), type)
    assert to_bits(narrow(-1e-300), type) == 0x8000 and narrow(1.7e308) == math.inf
    assert math.isnan(narrow(from_bits(0x7F800001, F32)))
    convert = evaluator("cast", Signature((I64,), type, "sitofp"))
    for n in (2049, 2051, 65519, 65520, (1 << 62) + (1 << 54) + 1, -(1 << 62) - (1 << 54)):
        assert convert(n) == nearest(n, type)


@HALVES
def test_arithmetic_is_correctly_rounded(type):
    exact = {
        "fadd": lambda a, b, c: a + b,
        "fmul": lambda a, b, c: a * b,
        "fdiv": lambda a, b, c: a / b,
        "fma": lambda a, b, c: a * b + c,
    }
    draw, table = random.Random(1), sizes(type)
    # The product is a tie, which only the last bits of the exact sum decide.
    tie = [1.5, 1 + 3 * 2.0**-type.fraction_bits, table[1]]
    drawn = ([draw.choice(table[1:-1]) * draw.choice((1, -1)) for _ in "abc"] for _ in range(200))
    for sources in (tie, *drawn):
        for name, compute in exact.items():
            count = 3 if name == "fma" else 2
            got = evaluator(name, Signature((type,) * count, type))(*sources[:count])
            assert got == nearest(compute(*map(Fraction, sources)), type), (name, sources)


@HALVES
def test_math_functions_give_a_neighbour_of_the_true_value(type):
    for name in ("exp", "tanh", "sqrt", "log", "erf", "floor"):
        for x in (0.1875, 1.5, 7.25):
            got, true = evaluator(name, Signature((type,), type))(x), getattr(math, name)(x)
            assert got == nearest(Fraction(true), type)
    assert evaluator("nextafter", Signature((type, type), type))(0.0, -1.0) == -sizes(type)[1]


SCALE = """
func.func @kernel(%a: memref<6xTYPE>, %s: TYPE) -> TYPE {
  %tenth = arith.constant 0.1 : TYPE
  %sum = affine.for %i = 0 to 6 iter_args(%so_far = %tenth) -> TYPE {
    %x = affine.load %a[%i] : memref<6xTYPE>
    %y = arith.mulf %x, %s : TYPE
    %z = arith.addf %y, %tenth : TYPE
    affine.store %z, %a[%i] : memref<6xTYPE>
    %next = arith.addf %so_far, %x : TYPE
    affine.yield %next : TYPE
  }
  return %sum : TYPE
}
"""


@HALVES
def test_the_array_rounds_after_each_op(type, tmp_path):
    (source := tmp_path / "scale.mlir").write_text(SCALE.replace("TYPE", str(type)))
    data = np.array([0.3, -7.7, 1e-7, 300.0, 60000.0, -0.0], "f4" if type.is_brain else "f2")
    api.load(source).compile().save(tmp_path / "build")
    outcome = api.load_compiled(tmp_path / "build").simulate(data, 3.0)

    def rounded(x):
        return nearest(Fraction(x), type) if math.isfinite(x) else x

    wanted = [rounded(rounded(rounded(x) * 3) + rounded(0.1)) for x in data.tolist()]
    assert outcome.args[0].tolist() == wanted
    with pytest.raises(NeuraError, match="cannot hold data of type"):
        run(source, [buffer("f16" if type.is_brain else "bf16", [0] * 6), 1.0])


def test_llvm_writes_a_half_as_its_own_bits(tmp_path):
    (source := tmp_path / "literals.ll").write_text("""
    define bfloat @kernel() {
      %wide = fpext half 0xH3E00 to float
      %narrow = fptrunc float %wide to bfloat
      %sum = fadd bfloat %narrow, 0xRC040
      ret bfloat %sum
    }""")
    assert run(source).results == [1.5 - 3]


def test_halves_of_c_agree_with_native_code(tmp_path):
    (source := tmp_path / "halves.c").write_text("""
    static const _Float16 table[2] = {1.5f16, 0.1f16};
    void kernel(int n, _Float16 *restrict a, double *restrict d) {
      for (int i = 0; i < n; i++) {
        a[i] = (_Float16)d[i] / a[i] + table[i & 1] * 0.7f16;
        d[i] = __builtin_isinf(a[i]) + (int)table[i & 1];
      }
    }""")
    module = api.load(source)
    report = check_program(module, module.compile().program)
    assert report.reference == "run natively" and report.tolerance == 0
