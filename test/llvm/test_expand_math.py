import itertools
import math
from fractions import Fraction
from pathlib import Path

import pytest
from array_helpers import param_file
from helpers import assert_same_behaviour, assert_same_outcome, buffer, run, transform
from math_accuracy import arguments, program, random_rows, special_rows, values, worst
from math_reference import rounded, true_value, ulps

from neura.driver import api
from neura.support.errors import NeuraError
from neura.target.special import EXACT_FUNCTIONS, SPECIAL_FUNCTIONS

both_types = pytest.mark.parametrize("type", ["f32", "f64"])


def check(name: str, type: str, rows: list) -> None:
    """The expansion and the interpreter give the same bits, and those are right."""
    got = values(name, type, rows)
    assert list(map(repr, got)) == list(map(repr, values(name, type, rows, expand=False)))
    if name in EXACT_FUNCTIONS:
        for y, row in zip(got, rows, strict=True):
            assert repr(y) == repr(rounded(true_value(name, type, row), type)), row
    else:
        error, row = worst(name, type, rows, got)
        assert error < 1, row


@both_types
@pytest.mark.parametrize("name", SPECIAL_FUNCTIONS)
def test_a_function_is_right_over_its_whole_range(name: str, type: str) -> None:
    check(name, type, [*special_rows(name, type), *random_rows(name, type, 200)])


def exact_cases(type: str) -> dict[str, list[tuple[float, ...]]]:
    """Arguments, and then the result."""
    bits, least, most, tens = (24, -149, 127, 10) if type == "f32" else (53, -1074, 1023, 22)
    twos = [*range(least, most, 23), *range(-4, 11), most]
    powers = [(x, n, x**n) for x in range(-12, 13) for n in range(24) if abs(x**n) < 2**bits]
    return {
        "pow": [*powers, (0.25, -1.5, 8), (81, 0.25, 3), (10, tens, 10**tens), (0.375, 1, 0.375)],
        "exp2": [(k, 2.0**k) for k in twos],
        "log2": [(2.0**k, k) for k in twos],
        "exp10": [(k, 10**k) for k in range(tens + 1)],
        "log10": [(10**k, k) for k in range(tens + 1)],
        "sqrt": [(k * k, k) for k in range(1, 4096, 45)],
        "rsqrt": [(4.0**k, 0.5**k) for k in range(-60, 60, 7)],
        "cbrt": [(k**3, k) for k in range(-99, 256, 3)],
        "hypot": [(m * m - n * n, 2 * m * n, m * m + n * n) for m in range(14) for n in range(m)],
        **{name: [(0, 1)] for name in ("exp", "cos", "cosh", "erfc")},
        **{name: [(1, 0)] for name in ("log", "acos", "acosh")},
    }


@both_types
@pytest.mark.parametrize("name", exact_cases("f32"))
def test_a_result_that_is_a_float_is_exact(name: str, type: str) -> None:
    cases = exact_cases(type)[name]
    assert values(name, type, [case[:-1] for case in cases]) == [case[-1] for case in cases]


def test_roots_that_are_nearly_ties() -> None:
    roots = [1 + k / 97 for k in range(97)]
    rows = [[y * math.nextafter(y, 2)] for y in roots] + [[4 - k * 2.0**-51] for k in range(9)]
    check("sqrt", "f64", rows + [[1 + k * 2.0**-52] for k in range(9)])
    check("sqrt", "f32", [[x] for k in range(9) for x in (1 + k * 2.0**-23, 4 - k * 2.0**-22)])


def test_a_fused_product_is_rounded_once() -> None:
    near_one, tiny = 1 + 2.0**-12, 2.0**-537
    check("fma", "f32", [[near_one, near_one, c] for c in (2.0**-80, -(2.0**-80), 0.0)])
    rows = [[1 + 2.0**-26, 1 + 2.0**-27, c] for c in (5e-324, -5e-324, 1e-60, 0.0)]
    rows += [[1.5e308, 2.0, -1.5e308], [1e-200, 1e-200, 1.0], [-1e-200, 1e-200, 0.0]]
    # Subnormal results, which are ties in their first 53 bits.
    halves = [(1 + 2.0**-30, 1 - 2.0**-30), (1 + 2.0**-29, 1 - 2.0**-29 + 2.0**-53), (1.0, 1.0)]
    units = (1, 2, -3, 2**51 + 1, 2**51 + 2, 2**52 - 1)
    rows += [[a * tiny, b * tiny / 2, k * 5e-324] for a, b in halves for k in units]
    check("fma", "f64", rows)


@pytest.mark.parametrize("step", ["math.fma %x, %x, %s", "math.powf %s, %three"])
def test_a_step_of_a_recurrence_fits_the_control_memory(step: str) -> None:
    source = f"""
    func.func @kernel(%xs: memref<4xf64>, %start: f64) -> f64 {{
      %three = arith.constant 3.0 : f64
      %last = affine.for %i = 0 to 4 iter_args(%s = %start) -> f64 {{
        %x = affine.load %xs[%i] : memref<4xf64>
        %next = {step} : f64
        affine.yield %next : f64
      }}
      return %last : f64
    }}"""
    args = [buffer("f64", [0.1, -0.7, 1e-9, 3.3]), 1.5]
    assert_same_outcome(
        api.parse(source).compile().program.simulate(args), run(source, args), 1e-14
    )


@pytest.mark.parametrize("name", ["sin", "cos", "tan"])
def test_large_angles(name: str) -> None:
    # The last two are very close to multiples of pi / 2.
    check(name, "f64", [[1.7e9], [2.0**40], [-(2.0**47)], [45.553093477052], [14461176.67027838]])
    check(name, "f32", [[16367173 * 2.0**72], *([1.25 * 2.0**k] for k in range(20, 128))])
    rows = [[1e22], [-1e300], [2.0**47 + 1], [6381956970095103 * 2.0**797]]
    assert worst(name, "f64", rows, values(name, "f64", rows, expand=False))[0] < 1
    with pytest.raises(NeuraError, match=rf"test.mlir:6:\d+: error: .*'{name}' takes angles up to"):
        values(name, "f64", rows)


def test_an_angle_out_of_reach_stops_the_array() -> None:
    compiled, source = api.parse(program("sin", "f64")).compile().program, program("sin", "f64")
    args = arguments("f64", [[1.7e9], [math.inf], [-0.0], [2.0**47]])
    assert_same_outcome(compiled.simulate(args), run(source, args))
    with pytest.raises(NeuraError, match=r"'sin' takes angles up to 2\^47"):
        compiled.simulate(arguments("f64", [[1.0], [1e22]]))


@both_types
def test_remainders_of_large_quotients(type: str) -> None:
    rows = [[rounded(Fraction(x), type), y] for x in (1e17, -1e38, 7.5) for y in (3.0, 2.0**-140)]
    check("fmod", type, rows)
    check("remainder", type, [*rows, *([k / 2, 1.0] for k in range(-8, 9))])


@pytest.mark.parametrize(("name", "x"), [("sin", 1e22), ("exp", 0.3), ("tanh", 0.7), ("log", 9.0)])
def test_a_constant_argument_is_folded_to_the_value_at_run_time(name: str, x: float) -> None:
    source = f"""
    func.func @kernel() -> f64 {{
      %x = arith.constant {x:e} : f64
      %y = math.{name} %x : f64
      return %y : f64
    }}"""
    names = [op.name for op in assert_same_behaviour(source, "--expand-math").walk()]
    assert names[2:] == ["arith.constant", "arith.constant", "func.return"]


@pytest.mark.parametrize(("name", "op"), [("exp", "math.exp"), ("erfc", "neura.erfc")])
def test_a_function_with_a_unit_stays_one_op(tmp_path: Path, name: str, op: str) -> None:
    array = param_file(tmp_path, additionalFunc={f"call-{name}": [5]})
    source, args = program(name, "f32"), arguments("f32", [[0.5], [-3.0]])
    names = [each.name for each in transform(source, "--expand-math", array).walk()]
    assert names.count(op) == 1
    assert "arith.mulf" not in names
    compiled = api.parse(source, array=array).compile().program
    assert_same_outcome(compiled.simulate(args), run(source, args))


@both_types
@pytest.mark.parametrize("n", [-16, -3, -1, 0, 1, 2, 3, 4, 5, 7, 16])
def test_a_small_whole_exponent_becomes_products(n: int, type: str) -> None:
    source = program("pow", type).replace("%x1 = affine.load", "%unused = affine.load")
    source = source.replace("%y =", f"%x1 = arith.constant {n}.0 : {type}\n%y =")
    assert str(transform(source, "--expand-math")).count("arith.divf") <= 3
    rows = [[x, n] for (x,) in (*special_rows("exp", type), *random_rows("exp", type, 100))]
    got = run(source, arguments(type, rows), "--expand-math").args[2]["data"]
    error, row = worst("pow", type, rows, got)
    assert error < 1, row


@both_types
@pytest.mark.parametrize("name", ["ldexp", "powi"])
def test_a_function_of_a_float_and_an_integer(name: str, type: str) -> None:
    source = f"""
    func.func @kernel(%n: i32, %xs: memref<?x{type}>, %count: index) {{
      affine.for %i = 0 to %count {{
        %x = affine.load %xs[%i] : memref<?x{type}>
        %y = llvm.intr.{name}(%x, %n) : ({type}, i32) -> {type}
        affine.store %y, %xs[%i] : memref<?x{type}>
      }}
      return
    }}"""
    xs = [x for (x,) in (*special_rows("exp", type), *random_rows("exp", type, 20))]
    for n in (0, 1, -3, 40, -140, -1060, 2090, 2**31 - 1, -(2**31)):
        args = [n, buffer(type, xs), len(xs)]
        assert_same_behaviour(source, "--expand-math", args)
        for x, y in zip(xs, run(source, args).args[1]["data"], strict=True):
            error = ulps(y, true_value(name, type, [x, n]), type)
            assert error <= 0.5 if name == "ldexp" else error < 1, (x, n)


def test_vectors() -> None:
    source = """
    llvm.func @kernel(%x: vector<2xf64>, %n: i32) -> vector<2xf64> {
      %s = llvm.intr.sin(%x) : (vector<2xf64>) -> vector<2xf64>
      %p = llvm.intr.powi(%s, %n) : (vector<2xf64>, i32) -> vector<2xf64>
      %r = llvm.frem %x, %p : vector<2xf64>
      llvm.return %r : vector<2xf64>
    }"""
    assert "intr.sin" not in str(assert_same_behaviour(source, "--expand-math", [[0.5, -1e9], 3]))
    with pytest.raises(NeuraError, match="'sin' takes angles"):
        run(source, [[0.5, 1e22], 3], "--expand-math")


@pytest.mark.parametrize("op", ["ceildivsi", "floordivsi", "ceildivui"])
def test_rounded_division(op: str) -> None:
    source = f"""
    func.func @kernel(%a: i8, %b: i8) -> i8 {{
      %q = arith.{op} %a, %b : i8
      return %q : i8
    }}"""
    pairs = itertools.product((-128, -7, -6, 0, 1, 7, 127), (-128, -2, 1, 3, 127))
    after = assert_same_behaviour(source, "--expand-math", *map(list, pairs))
    assert op not in str(after)


def test_functions_with_integers() -> None:
    source = """
    llvm.func @kernel(%x: f32, %n: i32) -> i64 {
      %scaled = llvm.intr.ldexp(%x, %n) : (f32, i32) -> f32
      %power = llvm.intr.powi(%scaled, %n) : (f32, i32) -> f32
      %whole = llvm.intr.lround(%power) : (f32) -> i64
      llvm.return %whole : i64
    }"""
    for passes in ("", "--expand-math"):
        assert run(source, [-0.3125, 3], passes).results == [-16]
