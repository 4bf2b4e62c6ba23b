"""Each pass of an export, by running the program before and after it."""

import math
import random
import struct
from itertools import product

import numpy as np
import pytest
from helpers import assert_same_behaviour, buffer, run, source_of, transform
from math_accuracy import WORDS

from neura.execution.data import read_input
from neura.execution.interpreter import interpret
from neura.support.errors import NeuraError
from neura.target.arithmetic import FLOAT_COMPARISONS, INT_COMPARISONS
from neura.transforms.dataflow.ctrl_to_data_flow import TransformCtrlToDataFlow
from neura.transforms.pipelines.stages import STAGES

_TO_GRAPH = "--lower-to-data-flow"
_INTS = [0, 1, -1, 2, 7, -7, 31, 127, -128, 255, 65535, 2**24 + 1, 2**31 - 1, -(2**31), -(2**30)]
_FLOATS = [0.0, -0.0, 1.0, -1.5, 3.0, 1e-45, -1e-40, 2.0**-126, 3.4e38, math.inf, -math.inf]


def _each_pair(type, body, result):
    """`body` makes %r from %a and %b, for each pair of two arrays."""
    return f"""func.func @kernel(%n: i32, %x: memref<?x{type}>, %y: memref<?x{type}>,
                                 %z: memref<?x{result}>) -> i32 {{
      %end = arith.index_cast %n : i32 to index
      affine.for %i = 0 to %end {{
        %a = affine.load %x[%i] : memref<?x{type}>
        %b = affine.load %y[%i] : memref<?x{type}>
        {body}
        affine.store %r, %z[%i] : memref<?x{result}>
      }}
      return %n : i32
    }}"""


def _check(passes, type, body, pairs, result=None):
    xs, ys = zip(*pairs, strict=True)
    args = [len(xs), buffer(type, xs), buffer(type, ys), buffer(result or type, [0] * len(xs))]
    source = _each_pair(type, body, result or type)
    return assert_same_behaviour(source, f"{_TO_GRAPH} {passes}", args, array=WORDS)


def _float_pairs(count):
    numbers = random.Random(1)
    drawn = (struct.unpack("<2f", numbers.randbytes(8)) for _ in range(count))
    return [*product([*_FLOATS, math.nan], repeat=2), *drawn]


def _as_bits(tests):
    """Packs the outcomes of several comparisons into %r."""
    lines = ["%s0 = arith.constant 0 : i32"]
    for k, test in enumerate(tests):
        lines += [f"%t{k} = {test}", f"%w{k} = arith.extui %t{k} : i1 to i32"]
        lines += [f"%d{k} = arith.addi %s{k}, %s{k} : i32"]
        lines += [f"%s{k + 1} = arith.addi %d{k}, %w{k} : i32"]
    return "\n".join(lines).replace(f"%s{len(tests)} ", "%r ")


@pytest.mark.parametrize("op", ["remsi", "divui", "remui", "minsi", "maxsi", "minui", "maxui"])
def test_integer_expansions(op):
    pairs = [(a, b) for a, b in product(_INTS, repeat=2) if b and (a, b) != (-(2**31), -1)]
    _check("--legalize-opcodes", "i32", f"%r = arith.{op} %a, %b : i32", pairs)


@pytest.mark.parametrize("amount", ["%b", "%three", "%last"])
def test_arithmetic_shifts(amount):
    body = "%three = arith.constant 3 : i32\n%last = arith.constant 31 : i32\n"
    body += f"%r = arith.shrsi %a, {amount} : i32"
    _check("--legalize-opcodes", "i32", body, product(_INTS, (0, 1, 17, 31)))


@pytest.mark.parametrize("other", ["%b", 0, 7, -1, 2**31 - 1, -(2**31)])
def test_integer_comparisons(other):
    name = other if other == "%b" else "%k"
    body = _as_bits([f"arith.cmpi {kind}, %a, {name} : i32" for kind in INT_COMPARISONS])
    literal = f"%k = arith.constant {other} : i32\n" * (name == "%k")
    _check(
        "--legalize-opcodes", "i32", literal + body, product(_INTS, _INTS if not literal else [0])
    )


def test_float_comparisons():
    body = _as_bits([f"arith.cmpf {kind}, %a, %b : f32" for kind in FLOAT_COMPARISONS])
    _check("--legalize-opcodes", "f32", body, _float_pairs(0), "i32")


@pytest.mark.parametrize("op", ["divf", "minnumf", "maxnumf", "minimumf", "maximumf"])
def test_float_expansions(op):
    pairs = _float_pairs(400 if op == "divf" else 0)
    _check("--legalize-opcodes", "f32", f"%r = arith.{op} %a, %b : f32", pairs)


@pytest.mark.parametrize("op", ["sitofp", "uitofp"])
def test_conversions_to_float(op):
    numbers = random.Random(2)
    drawn = [numbers.getrandbits(32) - 2**31 >> numbers.randrange(9) for _ in range(100)]
    body = f"%r = arith.{op} %a : i32 to f32"
    _check("--legalize-opcodes", "i32", body, product([*_INTS, *drawn], [0]), "f32")


@pytest.mark.parametrize(("op", "far"), [("fptosi", -(2.0**31)), ("fptoui", 2.0**32 - 256)])
def test_conversions_to_integers(op, far):
    values = [0.0, -0.0, 1e-40, 0.99, -0.99, 1.0, 2.5, 2.0**23 + 1, 2.0**30, far, far / 777]
    body = f"%r = arith.{op} %a : f32 to i32"
    _check("--legalize-opcodes", "f32", body, product(values, [0.0]), "i32")


@pytest.mark.parametrize("op", ["addi", "muli", "divsi", "remui", "maxsi"])
def test_narrow_integers(op):
    body = f"""%p = arith.trunci %a : i32 to i8
      %q = arith.trunci %b : i32 to i8
      %s = arith.{op} %p, %q : i8
      %less = arith.cmpi slt, %s, %q : i8
      %t = arith.select %less, %s, %p : i8
      %r = arith.extsi %t : i8 to i32"""
    after = _check("--promote-integers", "i32", body, product(_INTS, (1, 7, -7, 127, 385)))
    assert "i8" not in str(after)


def test_bound_arguments_are_no_longer_read():
    source = _each_pair("i32", "%r = arith.addi %a, %n : i32", "i32")
    buffers = [buffer("i32", [1, 2, 3]) for _ in range(3)]
    assert_same_behaviour(source, "--bind-arguments=values=0:2", [2, *buffers])
    assert run(source, [0, *buffers], "--bind-arguments=values=0:2").args[3]["data"] == [3, 4, 3]


@pytest.mark.parametrize("kernel", ["gcd_while", "insertion_sort", "switch_table"])
def test_exclusive_phis(kernel):
    flags = [*STAGES["source"], *STAGES["dataflow"]]
    last = next(k for k, f in enumerate(flags) if f.startswith(TransformCtrlToDataFlow.name))
    passes = " ".join(f"--{flag}" for flag in flags[: last + 1]) + ",exclusive-phis"
    source = source_of(kernel)
    assert_same_behaviour(source, passes, read_input(source.with_name("input.json")))


_HISTOGRAM = _each_pair(
    "i32",
    """%bin = arith.index_cast %a : i32 to index
    %old = memref.load %y[%bin] : memref<?xi32>
    %r = arith.addi %old, %n : i32
    memref.store %r, %y[%bin] : memref<?xi32>""",
    "i32",
)
_FLATTEN = f'--bind-arguments=values=0:4 {_TO_GRAPH} --flatten-memory="places=1:4,2:20,3:36 end=52"'


@pytest.mark.parametrize("passes", [_FLATTEN, f"{_FLATTEN} --make-order-physical"])
def test_a_flat_memory_ends_as_the_arguments_do(passes):
    data = [[2, 2, 0, 2], [10, 20, 30, 40], [0, 0, 0, 0]]
    before = run(_HISTOGRAM, [4, *(buffer("i32", each) for each in data)])
    flat = transform(_HISTOGRAM, passes, WORDS)
    assert ("placement" in str(flat)) == passes.endswith("physical")
    after = interpret(flat, [buffer("i32", [0, *np.ravel(data).tolist()])])
    assert after.results == before.results
    assert after.args[0]["data"] == [0, *(x for each in before.args[1:] for x in each["data"])]


@pytest.mark.parametrize(
    ("passes", "message"),
    [
        ("--flatten-memory", "only a function that is one graph has a flat memory"),
        (
            f"{_TO_GRAPH} --flatten-memory",
            "argument 0 is neither a scalar that is bound nor placed",
        ),
        (f"{_TO_GRAPH} --flatten-memory=places=here", "a place is written as 0:64 or @table:128"),
        (f"{_TO_GRAPH} --flatten-memory=end=6", "the end is a positive multiple of 4, not 6"),
        (f"{_TO_GRAPH} --make-order-physical", "a fence needs a flat memory"),
        ("--bind-arguments=values=0:1.5", "cannot bind '0:1.5'"),
    ],
)
def test_passes_out_of_their_place(passes, message):
    with pytest.raises(NeuraError, match=message):
        transform(_HISTOGRAM, passes, WORDS)
