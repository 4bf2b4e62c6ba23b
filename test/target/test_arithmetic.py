"""The op table's arithmetic, against NumPy's fixed-width types."""

import itertools
import math

import numpy as np
import pytest

from neura.target.arithmetic import FLOAT_COMPARISONS, Trap
from neura.target.ops import OpDef, evaluator, parse_opcode, register_op
from neura.target.types import F32, F64, I1, I32, I64, Signature, ValueType

I8 = ValueType("int", 8)
BYTES = [-128, -127, -7, -1, 0, 1, 3, 7, 100, 127]
FLOATS = [0.0, -0.0, 0.1, -1.5, 3e38, 1e-45, math.inf, -math.inf, math.nan]


def compute(name, sources, result, *payloads, kind=""):
    return evaluator(name, Signature(tuple(sources), result, kind))(*payloads)


def as_unsigned(function):
    return lambda a, b: function(a.view(np.uint8), b.view(np.uint8)).view(np.int8)


@pytest.mark.parametrize(
    ("name", "oracle"),
    [
        ("add", np.add),
        ("sub", np.subtract),
        ("mul", np.multiply),
        ("rem", np.fmod),
        ("div", lambda a, b: np.trunc(a / b).astype(np.int16).astype(np.int8)),
        ("udiv", as_unsigned(np.floor_divide)),
        ("urem", as_unsigned(np.remainder)),
        ("umin", as_unsigned(np.minimum)),
        ("umax", as_unsigned(np.maximum)),
        ("smin", np.minimum),
        ("xor", np.bitwise_xor),
    ],
)
def test_integers_wrap_at_their_width(name, oracle):
    pairs = [(a, b) for a, b in itertools.product(BYTES, BYTES) if b]
    wanted = oracle(*(np.array(column, np.int8) for column in zip(*pairs, strict=True)))
    assert [compute(name, [I8, I8], I8, a, b) for a, b in pairs] == wanted.tolist()


@pytest.mark.parametrize(
    ("name", "oracle"),
    [("fadd", np.add), ("fsub", np.subtract), ("fmul", np.multiply), ("fdiv", np.divide)],
)
def test_f32_rounds_and_keeps_special_values(name, oracle):
    for a, b in itertools.product(np.array(FLOATS, np.float32), repeat=2):
        with np.errstate(all="ignore"):
            wanted = float(oracle(a, b))
        assert repr(compute(name, [F32, F32], F32, float(a), float(b))) == repr(wanted)


@pytest.mark.parametrize(
    ("name", "kind", "source", "result", "payloads", "wanted"),
    [
        ("lshr", "", I8, I8, (-128, 3), 16),
        ("ashr", "", I8, I8, (-128, 3), -16),
        ("shl", "", I8, I8, (3, 7), -128),
        ("shl", "", I8, I8, (3, -1), 0),
        ("icmp", "ult", I8, I1, (-1, 1), 0),
        ("icmp", "slt", I1, I1, (1, 0), 1),
        ("sext", "", I1, I32, (1,), -1),
        ("zext", "", I8, I32, (-1,), 255),
        ("cast", "trunc", I32, I1, (3,), 1),
        ("cast", "uitofp", I8, F32, (-1,), 255.0),
        ("cast", "sitofp", I64, F32, (2**62 + 2**38 + 1,), float(2**62 + 2**39)),
        ("cast", "fptosi", F64, I32, (-2.9,), -2),
        ("cast", "bitcast", F32, I32, (-2.0,), -(2**30)),
        ("cast", "bitcast", I32, I8._replace(lanes=4), (0x04030201,), (1, 2, 3, 4)),
        ("fmax", "maxnum", F32, F32, (math.nan, 2.0), 2.0),
        ("fmin", "minimum", F32, F32, (0.0, -0.0), -0.0),
        ("fmul_fadd", "", F32, F32, (1 + 2**-12, 1 + 2**-12, -1.0), 2**-11),
        ("log", "", F32, F32, (0.0,), -math.inf),
        ("exp", "", F64, F64, (1e4,), math.inf),
        ("round", "", F64, F64, (-2.5,), -3.0),
        ("vadd", "", I8._replace(lanes=2), I8._replace(lanes=2), ((127, 1), (1, 1)), (-128, 2)),
    ],
)
def test_edge_cases(name, kind, source, result, payloads, wanted):
    got = compute(name, [source] * len(payloads), result, *payloads, kind=kind)
    assert repr(got) == repr(wanted)


def test_only_unordered_comparisons_hold_for_nan():
    holding = [k for k in FLOAT_COMPARISONS if compute("fcmp", [F32] * 2, I1, math.nan, 1, kind=k)]
    assert holding == ["ueq", "ugt", "uge", "ult", "ule", "une", "uno", "true"]


def test_division_by_zero_traps():
    with pytest.raises(Trap, match="division by zero"):
        compute("urem", [I8, I8], I8, 1, 0)


def test_opcodes_read_back():
    definition, kind = parse_opcode("CAST_INDEX_TO_INT")
    assert definition.opcode(kind) == "CAST_INDEX_TO_INT"
    assert parse_opcode("ICMP_SOMEHOW") is None


def test_an_op_is_defined_once():
    with pytest.raises(ValueError, match="the op 'add' is already defined"):
        register_op(OpDef("add", ("add",), 2))
