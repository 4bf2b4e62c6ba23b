"""Each circuit gives the op table's bits, in the cycle that the array file says."""

import itertools
import random
from dataclasses import replace
from functools import cache

import pytest

from neura.rtl.cxxrtl import build
from neura.rtl.units.alu import Alu
from neura.rtl.units.stages import Step, schedule
from neura.support.errors import NeuraError
from neura.target.architecture import parse_array
from neura.target.arithmetic import Trap
from neura.target.array import uniform_array
from neura.target.circuits import (
    NARROWING,
    WIDENING,
    datapaths_of,
    from_word,
    msb_of,
    operations_of,
    timing_of,
    to_word,
)
from neura.target.ops import OPS, evaluator
from neura.target.types import F32, F64, I1, I32, I64, Signature, ValueType
from neura.target.units import all_units

OPERATIONS = operations_of(all_units())
OPCODES = {operation: 3 + k for k, operation in enumerate(OPERATIONS)}
NAMES = sorted({name for name, _ in OPERATIONS})
FAMILIES = {"div": 9, "fdiv": 8, "mul": 3, "fmul": 2, "add": 3, "fmul_fadd": 7, "fadd_fadd": 12}

FLOATS = [
    sign << 31 | magnitude
    for sign in (0, 1)
    for magnitude in (
        *(0, 1, 2, 3, 0x003FFFFF, 0x00400000, 0x007FFFFF, 0x00800000, 0x00800001, 0x00FFFFFF),
        *(0x33800000, 0x33800001, 0x3EFFFFFF, 0x3F000000, 0x3F7FFFFF, 0x3F800000, 0x3F800001),
        *(0x3FC00000, 0x40400000, 0x4B7FFFFF, 0x4F000000, 0x5F000000, 0x6A800001, 0x73000000),
        *(0x7F000000, 0x7F7FFFFF, 0x7F800000, 0x7F800001, 0x7FC00000, 0x7FE12345),
    )
]


def array_of(word_bits: int, timing: str):
    array = replace(uniform_array(), word_bits=word_bits)
    if timing == "combinational":
        return array
    by_unit = {name: FAMILIES.get(OPS[name].units[0], 4) for name in NAMES}
    latencies = tuple((by_unit | {"urem": 3}).items())  # too few to set a loop's cycles apart
    return replace(array, latencies=latencies, pipelined=frozenset(NAMES * (timing == "pipelined")))


@cache
def model_of(array):
    return build(lambda: Alu(array, OPCODES), repr(("units", array, OPCODES)))


def signatures(name: str, kind: str, word_bits: int) -> list[Signature]:
    definition = OPS[name]
    ints = [ValueType("int", n) for n in (1, 2, 8, 13, 16, 31, 32, 33, 64) if n <= word_bits]
    pairs = list(itertools.combinations_with_replacement(ints, 2))
    if kind == "bitcast":
        pairs = [(I32, F32), (F32, I32)]
    elif (kind or name) in NARROWING:
        pairs = [(wide, narrow) for narrow, wide in pairs]
    elif kind.endswith("tofp"):
        pairs = [(type, F32) for type in ints]
    elif kind.startswith("fpto"):
        pairs = [(F32, type) for type in ints]
    elif name == "sel":
        return [Signature((I1, type, type), type) for type in (*ints, F32)]
    elif (kind or name) not in WIDENING:
        types = [F32] if definition.domain == "float" else ints
        pairs = [(type, I1 if name.endswith("cmp") else type) for type in types]
    return [Signature((source,) * definition.sources, result, kind) for source, result in pairs]


def corners(type: ValueType) -> list[int]:
    top = 1 << type.bits - 1
    return FLOATS if type == F32 else [0, 1, 2, -1, type.bits - 1, type.bits, top - 1, top]


def random_bits(rng: random.Random, type: ValueType, earlier: list[int]) -> int:
    """Uniform bits seldom tie, cancel or underflow, so most are runs of ones, or near others."""
    bits = rng.getrandbits(type.bits)
    if rng.random() < 0.5:
        bits = sum(rng.choice((1, -1)) << rng.randrange(type.bits) for _ in range(3))
    if type != F32:
        return bits >> rng.randrange(type.bits) * (rng.random() < 0.5)
    other = earlier[-1] >> 23 & 255 if earlier else rng.randrange(256)
    aim = rng.choice((other, 127 - other, other + 127, 381 - other, 0, 140, rng.randrange(256)))
    exponent = min(254, max(0, aim + rng.choice((0, 1, -1, rng.randint(-26, 26)))))
    if earlier and rng.random() < 0.1:
        return earlier[-1] + rng.randint(-4, 4) ^ rng.getrandbits(1) << 31
    return rng.getrandbits(1) << 31 | exponent << 23 | bits & 0x7FFFFF


def cases(rng: random.Random, word_bits: int, count: int, corner_count: int):
    """Each is an operation, its signature and its sources' payloads."""
    for name, kind in OPERATIONS:
        every = signatures(name, kind, word_bits)
        rounds = OPS[name].units[0] in ("fadd", "fmul", "fdiv", "fadd_fadd", "fmul_fadd")
        for signature in every:
            types = signature.sources
            rows = list(itertools.product(*map(corners, types[:2])))
            share = corner_count * (10 if rounds else 1) // len(every)
            rows = rng.sample(rows, min(len(rows), max(share, 8)))
            rows = [(*row, *(rng.choice(corners(type)) for type in types[2:])) for row in rows]
            for _ in range(count * (10 if rounds else 1) // len(every) + 1):
                rows.append(row := [])
                for type in types:
                    row.append(random_bits(rng, type, row))
            for row in rows:
                yield (name, kind), signature, list(map(from_word, row, types))


def check(array, count: int, corner_count: int, seed: int = 0) -> int:
    """Starts the cases as closely as the timing allows, with stalls and garbage in between."""
    rng, bits = random.Random(seed), array.word_bits
    ports = ("enable", "start", "opcode", "msb", "sources__0", "sources__1", "sources__2")
    starts, wanted, step, last = {}, {}, 0, -1
    for operation, signature, payloads in cases(rng, bits, count, corner_count):
        latency, pipelined = timing_of(array, operation[0])
        step = max(step, last + 2 - latency)
        words = [to_word(*each, bits) for each in zip(payloads, signature.sources, strict=True)]
        try:
            result = to_word(evaluator(operation[0], signature)(*payloads), signature.result, bits)
        except Trap:
            result = None
        selectors = OPCODES[operation], msb_of(operation[0], signature, bits)
        starts[step] = (1, 1, *selectors, *words, *[rng.getrandbits(bits)] * (3 - len(words)))
        wanted[last := step + latency - 1] = result, step, operation, signature, words
        step += 1 if pipelined else latency
    rows, cycle_of = [], []
    for step in range(last + 1):
        noise = [rng.getrandbits(6), *[rng.getrandbits(bits)] * 4]
        if rng.random() < 0.05:
            rows.append((0, 1, *noise))
        cycle_of.append(len(rows))
        rows.append(starts.get(step, (1, 0, *noise)))
    with model_of(array).start() as sim:
        columns = dict(zip(ports, zip(*rows, strict=True), strict=True))
        out = sim.play(columns, ["result", "done", "trap"])
    assert [step for step, cycle in enumerate(cycle_of) if out["done"][cycle]] == list(wanted)
    wrong = {}
    for last, (result, first, operation, signature, words) in wanted.items():
        got = None if out["trap"][cycle_of[first]] else out["result"][cycle_of[last]]
        if got != result:
            wrong.setdefault(operation, f"{signature} {list(map(hex, words))}: {got}, not {result}")
    assert not wrong, "\n".join(f"{operation} {text}" for operation, text in wrong.items())
    return len(wanted)


@pytest.mark.parametrize(
    ("word_bits", "timing", "count"),
    [(32, "combinational", 400), (64, "iterative", 60), (32, "pipelined", 60)],
)
def test_every_op_agrees_with_the_op_table(word_bits: int, timing: str, count: int) -> None:
    assert check(array_of(word_bits, timing), count, count) > 100 * count


def test_every_scalar_op_has_a_circuit() -> None:
    lacking = {
        definition.opcode(kind)
        for definition in OPS.values()
        if definition.arithmetic and definition.units and set(definition.units) <= all_units()
        for kind in definition.kinds or ("",)
        if (definition.name, kind) not in OPERATIONS and definition.units != ("vfmul",)
    }
    assert lacking == {"CAST_FPEXT", "CAST_FPTRUNC"}


def test_clear_drops_the_ops_in_flight() -> None:
    with model_of(array_of(32, "pipelined")).start() as sim:
        sim["enable"], sim["opcode"] = 1, OPCODES["div", ""]
        for clears in (0, 1):
            inputs = {"start": [1] + [0] * 11, "clear": [0, 0, clears] + [0] * 9}
            assert sum(sim.play(inputs, ["done"])["done"]) == 1 - clears


def test_work_is_spread_over_the_stages() -> None:
    spans = schedule([Step(4)] * 32, 8)
    assert [span.first for span in spans] == [k // 4 for k in range(32)]
    assert schedule([Step(4), Step(4, 32), Step(4)], 10) == [(0, 0), (1, 8), (9, 9)]
    assert schedule([Step(4), Step(4, 32), Step(4)], 2) == [(0, 0), (0, 1), (1, 1)]


@pytest.mark.parametrize(
    ("name", "type", "message"),
    [
        ("fadd", F64, "the op FADD on f64 has no circuit"),
        ("add", I64, "the op ADD on i64 has no circuit"),
        ("vadd", ValueType("int", 8, 4), "the op VADD on 4xi8 has no circuit"),
        ("pow", F32, "the op POW has no circuit"),
    ],
)
def test_an_op_with_no_circuit_is_refused_by_name(name: str, type: ValueType, message: str) -> None:
    with pytest.raises(NeuraError, match=message):
        msb_of(name, Signature((type, type), type), 32)


@pytest.mark.parametrize(("host", "latencies"), [("{bus_bits: 32}", [8, 3]), ("{}", [8, 1, 3])])
def test_a_built_array_times_all_division_alike(host: str, latencies: list[int]) -> None:
    array = parse_array(f"host: {host}\nmulti_cycle: {{latencies: {{div: 8, urem: 3}}}}")
    datapaths = datapaths_of(array, operations_of(frozenset({"div"})))
    assert [datapath.latency for datapath in datapaths] == latencies
