import itertools
import math
from pathlib import Path

import pytest
from helpers import assert_same_behaviour, run, transform
from math_accuracy import expanded, program, samples, worst

from neura.target.special import SPECIAL_FUNCTIONS

SPECIAL = [0.0, -0.0, 1.0, -1.0, 0.5, -2.0, 3.0, 2.5, math.inf, -math.inf, math.nan, 2.0**-149]
EXACT = ("floor", "ceil", "trunc", "round", "roundeven", "copysign", "fmod")


@pytest.mark.parametrize("type", ["f32", "f64"])
@pytest.mark.parametrize("name", SPECIAL_FUNCTIONS)
def test_error_is_within_the_stated_bound(name: str, type: str) -> None:
    special = itertools.product(SPECIAL, repeat=SPECIAL_FUNCTIONS[name][0])
    rows = [list(row) for row in special if not (name == "fmod" and row[1] == 2.0**-149)]
    bound = 0 if name in EXACT else 1 if type == "f32" else {"pow": 1500, "erf": 10}.get(name, 5)
    error, row = worst(name, type, [*rows, *samples(name, type, 100)])
    assert error <= bound, row


@pytest.mark.parametrize(("name", "arguments"), [("sin", [2.0**31]), ("fmod", [1e30, 3.0])])
def test_arguments_out_of_reach_give_nan(name: str, arguments: list[float]) -> None:
    assert math.isnan(expanded(name, "f64", [arguments])[0])


def test_a_function_with_a_unit_stays_one_op(tmp_path: Path) -> None:
    (array := tmp_path / "array.yaml").write_text("tile_defaults: {fu_types: [add, call-exp]}")
    names = [op.name for op in transform(program("exp", "f32"), "--expand-math", array).walk()]
    assert names.count("math.exp") == 1
    assert "arith.mulf" not in names


def test_a_small_whole_exponent_becomes_exact_products() -> None:
    source = """
    func.func @kernel(%x: f64) -> f64 {
      %three = arith.constant 3.0 : f64
      %y = math.powf %x, %three : f64
      return %y : f64
    }"""
    assert run(source, [-10.0], "--expand-math").results == [-1000.0]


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
