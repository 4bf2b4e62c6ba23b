"""The native engine against the Python one, and the choice between them."""

import math
import random
import signal
import sys
from dataclasses import replace
from functools import partial

import pytest
from engines import on_both_engines
from helpers import buffer, transform

from neura.dialects.neura import LaunchOp
from neura.execution import engines, launcher
from neura.execution.native.engine import NativeEngine
from neura.execution.profile import Counts
from neura.execution.simulator import Simulation
from neura.execution.trace import Trace
from neura.support.errors import NeuraError
from neura.target import ops
from neura.target.architecture import parse_array
from neura.target.arithmetic import from_bits, integer, wrap
from neura.target.instructions.model import (
    Action,
    Configuration,
    Destination,
    Immediate,
    Instruction,
    Register,
)
from neura.target.instructions.operands import parse_operand
from neura.target.instructions.wiring import Wiring
from neura.target.types import BF16, F16, F32, F64, I1, I32, I64, PTR, ValueType

ROOMY = "tile_defaults: {num_registers: 800}\nper_cgra_defaults: {ctrl_mem_items: 99, %s}"
BANKS = "memory: {banks: 3, interleave_bytes: 6}"
HOST = """func.func @f(%a: !llvm.ptr {{{restrict}}}, %b: !llvm.ptr, %n: i64) {{
  neura.launch @k(%a, %b, %n) : (!llvm.ptr, !llvm.ptr, i64) -> ()
  neura.launch @k(%b, %a, %n) : (!llvm.ptr, !llvm.ptr, i64) -> ()
  return
}}"""
ARGUMENT_TYPES = {"arg0": PTR, "arg1": PTR, "arg2": I64}


class Chain:
    """A kernel of one op after another on one tile, each with a register file to itself."""

    def __init__(self):
        self.instructions, self.types = [], {}

    def add(self, name, *sources, gives=None, **settings):
        """A source is an earlier result, an argument, an i64, or a payload with its type."""
        operands, types = zip(*map(self._source, sources), strict=True)
        action = Action(name, operands, types, (gives,) if gives else (), **settings)
        result = self.next_register
        self.types[result] = gives
        step, targets = len(self.instructions), (Destination(result),) if gives else ()
        self.instructions.append(Instruction(step, 0, 0, step, action, targets))
        return result

    @property
    def next_register(self):
        return Register(8 * len(self.instructions))

    def _source(self, source):
        if isinstance(source, Register):
            return source, self.types[source]
        if isinstance(source, str):
            return parse_operand(source, I64), ARGUMENT_TYPES[source]
        payload, type = source if isinstance(source, tuple) else (source, I64)
        return Immediate(payload), type

    def count(self):
        return self.add("counter", 0, "arg2", 1, gives=I64)

    def carry(self, initial, type, by):
        """A phi that takes the result of the op `by` places after it."""
        self.types[carried := Register(self.next_register.number + 8 * by)] = type
        return self.add("phi_start", initial, carried, gives=type)

    def maker(self, array="", restrict="", **options):
        config = Configuration(4, 4, len(self.instructions), tuple(self.instructions))
        wiring = Wiring(config, parse_array(ROOMY % array))
        return partial(
            Simulation, transform(HOST.format(restrict=restrict)), {"k": wiring}, **options
        )


def noise(count=512, seed=0):
    return buffer("i8", [wrap(byte, 8) for byte in random.Random(seed).randbytes(count)])


def copying(type):
    chain = Chain()
    i, place = chain.count(), {"strides": (type.size,), "offset": 1}
    value = chain.add("load_indexed", "arg0", i, gives=type, **place)
    chain.add("store_indexed", value, "arg1", i, **place)
    return chain


@pytest.fixture
def slow_paths(monkeypatch):
    """Has an entry for each time that native code has called Python."""
    calls, take = [], NativeEngine._take_slow_path
    monkeypatch.setattr(NativeEngine, "_take_slow_path", lambda self: calls.append(take(self)))
    return calls


@pytest.mark.parametrize(
    "type",
    [
        I1,
        ValueType("int", 17),
        ValueType("int", 128),
        PTR,
        F16,
        BF16,
        F32,
        F64,
        F16._replace(lanes=3),
    ],
    ids=str,
)
def test_every_type_passes_through_memory_and_the_banks(type, slow_paths):
    data = noise()
    data["data"][1:41] = [1, -128, 124, -1, 127, -1, -16, -1] * 5  # NaNs of every width
    outcome = on_both_engines(copying(type).maker(BANKS), [data, noise(seed=1), 30])
    assert not slow_paths
    if type.bits % 8 == 0:
        assert outcome.args[1]["data"][1 : 30 * type.size] == data["data"][1 : 30 * type.size]


@pytest.mark.parametrize("seed", range(6))
def test_random_chains_of_predicated_ops(seed, slow_paths):
    rng, chain = random.Random(seed), Chain()
    i = chain.count()
    values = [i, chain.add("and", i, 1, gives=I64), chain.add("and", i, 2, gives=I64)]
    names = ("grant_predicate", "false_steer", "grant_once", "grant_always", "phi", "phi_start")
    names += ("carry", "merge", "invariant", "extract_predicate", "constant", "sub")
    for k, name in enumerate(rng.sample(names * 2, 24)):
        if rng.random() < 0.3:  # the op reads its own result of the round before
            chain.types[own := chain.next_register] = I64
            values.append(own)
        sources = rng.choices([*values, 5], k=ops.OPS[name].sources or 3)
        values.append(chain.add(name, *sources, gives=I64))
        chain.add("store_indexed", values[-1], "arg0", i, strides=(24,), offset=k)
    on_both_engines(chain.maker(), [noise(), noise(), 9], switch_at=seed + 1)
    assert not slow_paths


@pytest.mark.parametrize("size", [0, 7, 5000, -1, 9000])
def test_memsets_of_any_size(size):
    chain = Chain()
    chain.add("memset", "arg0", chain.count(), size)
    args = [noise(8000), noise(8000), 4]
    if 0 <= size < 8000:
        assert on_both_engines(chain.maker(BANKS), args).args[0]["data"][:size] == [3] * size
    else:
        with pytest.raises(NeuraError, match=f"out-of-bounds store of {size} bytes"):
            on_both_engines(chain.maker(BANKS), args)


def test_the_first_failure_in_source_order_is_reported():
    chain = Chain()
    i = chain.count()
    chain.add("div", 1, chain.add("sub", i, 5, gives=I64), gives=I64)
    chain.add("assert", chain.add("icmp", i, 5, gives=I1, kind="ne"), message="not five")
    with pytest.raises(NeuraError, match="in cycle 37: the assertion failed: not five"):
        on_both_engines(chain.maker(), [noise(), noise(), 9])


@pytest.mark.parametrize(("offset", "message"), [(64, None), (40, "byte 41 .* through")])
def test_restrict_arguments_are_watched_in_native_code(offset, message, slow_paths):
    run = partial(on_both_engines, copying(I32).maker(restrict="llvm.noalias"))
    args = [noise(), {"view_of": 0, "offset": offset}, 12]
    if message:
        with pytest.raises(NeuraError, match=f"overlap, which a restrict .*{message}"):
            run(args)
    else:
        run(args)
        assert not slow_paths


def test_an_address_keeps_its_origin_in_memory():
    chain = Chain()
    i, spill = chain.count(), chain.add("alloca", 1, gives=PTR, size=8)
    chain.add("store", chain.add("gep", "arg0", i, gives=PTR, strides=(1,)), spill)
    chain.add("store", (1, ValueType("int", 8)), chain.add("load", spill, gives=PTR))
    run = partial(on_both_engines, chain.maker(restrict="llvm.noalias"))
    run([noise(), {"view_of": 0, "offset": 8}, 8])
    with pytest.raises(NeuraError, match="byte 8 of their buffer is written through"):
        run([noise(), {"view_of": 0, "offset": 8}, 9])


def test_index_sums_wrap_at_the_words_width():
    chain = Chain()
    chain.count()
    lowest = (-(2**31), I32)
    chain.add("store_indexed", (7, I32), "arg0", lowest, lowest, strides=(1, 1), offset=4)
    outcome = on_both_engines(chain.maker("word_bits: 32"), [buffer("i32", [0, 0])] * 2 + [1])
    assert outcome.args[0]["data"] == [0, 7]


def endless(step, type=I64):
    """Adds `step` for ever."""
    chain = Chain()
    total = chain.carry((step, type), type, by=1)
    chain.add("fadd" if type.kind == "float" else "add", total, (step, type), gives=type)
    chain.add("return_void", chain.add("grant_predicate", total, 0, gives=type))
    return chain


@pytest.mark.parametrize("step", [math.nan, from_bits(0x7F800001, F32), 2.0**125])
def test_a_kernel_that_settles_never_returns(step):
    with pytest.raises(NeuraError, match="never returns"):
        on_both_engines(endless(step, F32).maker(), [None, None, 0])


def test_the_default_limit_is_that_of_the_engine(monkeypatch):
    monkeypatch.setattr(launcher, "DEFAULT_MAX_CYCLES", 1000)
    monkeypatch.setattr(launcher, "DEFAULT_MAX_NATIVE_CYCLES", 1_000_000)
    for engine, limit in (("python", 1000), ("native", 1_000_000)):
        with pytest.raises(NeuraError, match=f"past its limit of {limit} cycles"):
            endless(1).maker()(engine=engine).run([None, None, 0])


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="it needs a timer's signal")
def test_an_interrupt_stops_native_code(monkeypatch):
    chain, start, rounds = Chain(), NativeEngine.start, 10**10
    chain.count()

    def start_and_interrupt(self, arguments):
        engines_started.append(self)
        start(self, arguments)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)

    monkeypatch.setattr(NativeEngine, "start", start_and_interrupt)
    engines_started, handler = [], signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        chain.maker(max_cycles=2 * rounds)(engine="native").run([None, None, rounds])
    signal.signal(signal.SIGVTALRM, handler)
    assert engines_started[0].lap < rounds


@pytest.mark.parametrize(("rounds", "native"), [(100, set()), (2000, {"k"})])
def test_native_code_is_used_where_it_repays_compiling(rounds, native):
    machine = copying(I32).maker()()
    machine.run([noise(9000), noise(9000), rounds])
    assert machine.native_kernels == native


def test_what_only_the_python_engine_runs(monkeypatch):
    chain, args = copying(I32), [noise(9000), noise(9000), 2000]

    def is_left_to_python(message, **options):
        (machine := chain.maker(**options)()).run(args)
        with pytest.raises(NeuraError, match=message):
            chain.maker(**options)(engine="native")
        return not machine.native_kernels

    assert is_left_to_python("only the Python engine writes a trace", trace=Trace())
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "llvmlite", None)
        patch.setattr(engines, "has_native", engines.has_native.__wrapped__)
        assert is_left_to_python(r"pip install '\.\[fast\]'")
    monkeypatch.setitem(ops.OPS, "twice", ops.OpDef("twice", (), 1, integer(lambda x: 2 * x)))
    chain.add("twice", 1, gives=I64)
    assert is_left_to_python("the plugin's op 'twice'")
    with pytest.raises(NeuraError, match="no engine 'nativ'"):
        chain.maker()(engine="nativ")


@pytest.mark.parametrize(("array", "accesses"), [("", (12,)), ("memory: {banks: 2}", (12, 12))])
def test_the_counts_are_those_of_true_values(array, accesses):
    chain = copying(I32)
    count, load, store = chain.instructions
    east, west = (parse_operand(side, I32) for side in ("EAST", "WEST"))
    move = Instruction(9, 1, 0, 2, Action("data_mov", (west,), (I32,)), (Destination(west),))
    sources = (east, *store.action.sources[1:])
    store = replace(store, time_step=3, action=replace(store.action, sources=sources))
    chain.instructions = [count, replace(load, destinations=(Destination(east),)), move, store]
    profile = on_both_engines(chain.maker(array), [noise(), noise(), 3]).profile
    firings = {"COUNTER": 6, "LOAD_INDEXED": 6, "STORE_INDEXED": 6}
    assert profile.counts == Counts(firings, 12, 12, 6, accesses, 2 * profile.array)


def test_launches_from_two_places_are_counted_apart():
    make = copying(I32).maker(BANKS)
    launches = [op for op in make.args[0].walk() if isinstance(op, LaunchOp)]
    args = [noise(), noise(), 3]
    together = on_both_engines(make, args).profile
    apart = on_both_engines(partial(make, sources={op: {} for op in launches}), args).profile
    assert [kernel.counts.firings["COUNTER"] for kernel in apart.kernels] == [3, 3]
    assert apart.counts == together.counts
