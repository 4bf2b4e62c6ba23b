"""Each row of the op table, translated to native code, gives the bits that its Python gives."""

import ctypes
import math
import random
from itertools import product

import pytest

from neura.execution.memory import Memory
from neura.execution.native.code import Code
from neura.execution.native.integers import typed
from neura.execution.native.jit import Library
from neura.execution.native.objects import ObjectTable, pointer_to
from neura.execution.native.state import Layout, State
from neura.execution.native.translator import Translator
from neura.execution.native.values import UNSET
from neura.target.arithmetic import Trap, fit, from_bits, identity_of, wrap
from neura.target.ops import BUILT_IN, OPS, evaluator
from neura.target.special import SPECIAL_FUNCTIONS
from neura.target.types import BF16, F16, F32, F64, I1, I32, I64, Signature, ValueType

I8, I17, I128 = (ValueType("int", bits) for bits in (8, 17, 128))
INTS, FLOATS = (I1, I8, I17, I32, I64, I128), (F16, BF16, F32, F64)
VI, VF = I32._replace(lanes=3), F32._replace(lanes=3)


def corners(type, rng):
    if type.lanes:
        return [tuple(rng.choices(corners(type.element, rng), k=type.lanes)) for _ in range(12)]
    sign, noise = 1 << type.bits - 1, [rng.getrandbits(type.bits) for _ in range(6)]
    if type.kind != "float":
        edges = (0, 1, 2, -1, -7, type.bits - 1, type.bits, sign, sign - 1, 2**24 + 1, 2**53 + 1)
        return sorted({wrap(n, type.bits) for n in (*edges, *noise)})
    infinity = sign - (one := 1 << type.fraction_bits)
    nans = (infinity + 1, sign + infinity + 5, infinity + one // 2 + 2)
    patterns = (0, sign, 1, one - 1, one, infinity - 1, infinity, sign + infinity, *nans, *noise)
    plain = (1, -1, 0.5, -2.5, 3.5, 0.1, 100.7, 2**-24, 65520, 2**31, 2**63)
    return [*(from_bits(bits, type) for bits in patterns), *(fit(float(x), type) for x in plain)]


def signatures(name):
    row = OPS[name]
    pairs = {
        "sext": [(I1, I32), (I8, I64), (I17, I128)],
        "int to float": list(product((I1, I32, I64, I128), FLOATS)),
        "float to int": list(product((F16, F32, F64), (I8, I32, I64))),
        "fpext": [(F16, F32), (BF16, F64), (F32, F64), (VF, F64._replace(lanes=3))],
        "fptrunc": [*product((F32, F64), (F16, BF16)), (F64, F32)],
        "bitcast": [(f, ValueType("int", f.bits)) for f in FLOATS] + [(VF, ValueType("int", 96))],
    }
    pairs["bitcast"] += [pair[::-1] for pair in pairs["bitcast"]]
    pairs |= dict.fromkeys(("sitofp", "uitofp"), pairs["int to float"])
    pairs |= dict.fromkeys(("fptosi", "fptoui"), pairs["float to int"])
    resized = [*pairs["sext"], (I64, I32), (I128, I17), (I32, I1)]
    listed = {
        "sel": [((I1, t, t), t) for t in (I32, F32, VF)],
        "part": [((F32,), F32)],
        "vector.reduce.add": [((VI,), I32), ((VF,), F32)],
        "vector.extract": [((VF, I32), F32)],
        "vector.insert": [((VF, F32, I32), VF)],
        "vector.slice": [((VI, I32), I32._replace(lanes=2))],
        "vector.concat": [((VI, I32), I32._replace(lanes=4))],
    }
    if name in listed:
        return [Signature(*each) for each in listed[name]]
    if row.domain == "any":
        kinds = row.kinds or [""]
        return [Signature((a,), b, k) for k in kinds for a, b in pairs.get(k or "sext", resized)]
    types = (*INTS, VI) if row.domain == "int" else (*FLOATS, VF)
    if name in SPECIAL_FUNCTIONS:
        types = (F32, F64) if name in ("sqrt", "round", "sin", "fmod", "exp") else (F32,)
    elif row.kinds:
        types = (I1, I32, I128) if row.domain == "int" else (F32,)
    is_test = name.endswith("cmp")
    return [
        Signature((t,) * row.sources, I1 if is_test else t, kind)
        for t in types
        for kind in row.kinds or [""]
    ]


def native(function, signature):
    """`function` as machine code. It gives UNSET where it would take the slow path."""
    layout = Layout(code := Code(), False)
    slots, result = [*map(layout.slot, signature.sources)], layout.slot(signature.result)
    translator, sources = Translator(code, {}), [*map(layout.load_payload, slots)]
    layout.store(result, layout.finished(translator.call(function, *sources), signature.result))
    end = f"ret {typed(code.slow, 8)}\n}}"
    text = [*code.declarations.values(), "define i8 @f(ptr %state) strictfp {", *code.lines, end]
    library, state = Library("\n".join(text)), State(layout.size, ObjectTable(Memory()))

    def run(*payloads):
        for slot, payload in zip(slots, payloads, strict=True):
            state.write(slot, payload)
        code = ctypes.CFUNCTYPE(ctypes.c_int8, ctypes.c_void_p)(library.address_of("f"))
        return UNSET if code(pointer_to(state.words)) else state.read(result)

    return run


def is_ordinary(payload):
    """Only sources that are huge, wide or subnormal may need Python for a result."""
    if isinstance(payload, tuple):
        return all(map(is_ordinary, payload))
    return not payload or not math.isfinite(payload) or 1e-300 < abs(payload) < 2**40


@pytest.mark.parametrize("name", sorted(name for name in BUILT_IN if OPS[name].arithmetic))
def test_an_op_gives_the_same_bits(name):
    rng = random.Random(name)
    for signature in signatures(name):
        python = evaluator(name, signature)
        compiled = native(python, signature)
        cases = list(product(*(corners(type, rng) for type in signature.sources)))
        for sources in rng.sample(cases, min(len(cases), 40 if name in SPECIAL_FUNCTIONS else 150)):
            got = compiled(*sources)
            try:
                wanted = python(*sources)
            except Trap:
                assert got is UNSET, (signature, sources)
            else:
                if got is not UNSET or (is_ordinary(sources) and I128 not in signature.sources):
                    assert identity_of(got) == identity_of(wanted), (signature, sources, got)
