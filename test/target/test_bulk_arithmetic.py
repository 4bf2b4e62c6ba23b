"""Arithmetic on whole arrays has the bits of the op table's, or declines."""

import math
import random

import numpy as np
import pytest

from neura.target import arithmetic
from neura.target.bulk_arithmetic import Irregular, bulk_evaluator
from neura.target.ops import OPS, evaluator
from neura.target.special import SPECIAL_FUNCTIONS
from neura.target.types import BF16, F16, F32, F64, I1, I32, I64, Signature, ValueType

INTEGERS, FLOATS = (I1, ValueType("int", 8), I32, I64), (F16, BF16, F32, F64)
ON_INTEGERS = "add sub mul div rem udiv urem and or xor shl lshr ashr smin smax umin umax abs"
EDGES = [0.0, -0.0, 1.0, -1.0, 2.5, math.inf, -math.inf, math.nan, 65519.9, 65520.0, 6e-8, 1e-40]


def draw(type, rng, is_plain):
    if type.kind == "int":
        edges = [0, -1, 1, 2 ** (type.bits - 1), type.bits, rng.getrandbits(64)]
        return arithmetic.fit(rng.randrange(1, 9) if is_plain else rng.choice(edges), type)
    wide = rng.choice([*EDGES, *(rng.gauss(0, 10**k) for k in range(-3, 9))])
    return arithmetic.fit(rng.uniform(0.1, 0.9) if is_plain else wide, type)


def assert_same_bits(name, sources, result, kind="", rows=40):
    signature, rng = Signature(tuple(sources), result, kind), random.Random(name)
    scalar, bulk = evaluator(name, signature), bulk_evaluator(name, signature)

    def check(table):
        with np.errstate(all="ignore"):
            got = np.broadcast_to(bulk(*map(np.array, zip(*table, strict=True))), len(table))
        for value, row in zip(got.tolist(), table, strict=True):
            if value == value:  # no NaN can be stored
                assert arithmetic.identity_of(value) == arithmetic.identity_of(scalar(*row)), row

    lift = name == "acosh"
    plain = [[draw(type, rng, True) + lift for type in sources] for _ in range(8)]
    check([[1] * len(sources)] if I1 in sources else plain)
    for _ in range(rows):
        try:
            check([[draw(type, rng, False) for type in sources]])
        except Irregular:
            continue


@pytest.mark.parametrize("type", INTEGERS, ids=str)
def test_integers(type):
    for name in ON_INTEGERS.split():
        assert_same_bits(name, [type] * OPS[name].sources, type)
    for kind in arithmetic.INT_COMPARISONS:
        assert_same_bits("icmp", [type, type], I1, kind)
    for other in INTEGERS:
        for kind in ("extsi", "extui") if other.bits > type.bits else ("trunc",):
            assert_same_bits("cast", [type], other, kind)
    for other in FLOATS:
        for kind in ("sitofp", "uitofp"):
            assert_same_bits("cast", [type], other, kind)


@pytest.mark.parametrize("type", FLOATS, ids=str)
def test_floats(type):
    for name in ("fadd", "fsub", "fmul", "fdiv", "fneg", "fabs", "fmin", "fmax"):
        for kind in OPS[name].kinds or [""]:
            assert_same_bits(name, [type] * OPS[name].sources, type, kind, 200)
    for kind in arithmetic.FLOAT_COMPARISONS:
        assert_same_bits("fcmp", [type, type], I1, kind)
    for other in FLOATS:
        assert_same_bits("cast", [type], other, "fpext" if other.bits > type.bits else "fptrunc")
    for other in INTEGERS:
        assert_same_bits("cast", [type], other, "fptosi")
    assert_same_bits("cast", [type], bits := ValueType("int", type.bits), "bitcast")
    assert_same_bits("cast", [bits], type, "bitcast")


@pytest.mark.parametrize("type", [BF16, F32, F64], ids=str)
def test_math_functions(type):
    for name, count in SPECIAL_FUNCTIONS.items():
        assert_same_bits(name, [type] * count, type, rows=3)
