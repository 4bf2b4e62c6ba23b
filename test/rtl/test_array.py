"""The generated array against the simulator, on instructions that are made by hand or at random."""

import random
import re
from collections import Counter
from dataclasses import replace

import pytest
from helpers import buffer, transform
from rtl_helpers import NARROW, ODD, RandomKernel, array_of, program_of

from neura.rtl.bus import Command
from neura.rtl.engine import model_of
from neura.support.errors import NeuraError
from neura.target.instructions.model import Action, Configuration, Destination, Global, Instruction
from neura.target.instructions.operands import parse_operand
from neura.target.types import F64, I32, I64, PTR, ValueType

both_arrays = pytest.mark.parametrize("text", [NARROW, ODD], ids=["narrow", "odd"])


def arguments(n=2, sizes=(512, 7000)):
    numbers = random.Random(0)
    return [*(buffer("i8", [numbers.randrange(-128, 128) for _ in range(k)]) for k in sizes), n]


ARGUMENTS = arguments()


def action(name, sources, types, *results, **settings):
    operands = tuple(map(parse_operand, sources.split(), types))
    return Action(name, operands, types, results, **settings)


def kernel(array, *ops, ii=None, x=0):
    """The ops one after another on a tile. Each is an action, its step and its latency."""
    made = [
        Instruction(
            k,
            x,
            0,
            step,
            op,
            (Destination(parse_operand("$0", I32)),) * len(op.result_types),
            latency,
        )
        for k, (op, step, latency) in enumerate(ops)
    ]
    return Configuration(array.columns, array.rows, ii or made[-1].last_step + 1, tuple(made))


def alike(program, args=ARGUMENTS, **options):
    modelled = program.simulate(args, engine="python", **options)
    built = program.simulate(args, engine="rtl", **options)
    assert (built.results, built.args) == (modelled.results, modelled.args)
    assert (built.cycles, built.profile.parts) == (modelled.cycles, modelled.profile.parts)
    return built


def _cause(error):
    """A launch that never ends is found out by the simulator alone."""
    if re.search("never returns|past its limit", error.message):
        return "endless"
    return "short" if "result" in error.message else error.message.partition(": ")[2]


@both_arrays
def test_random_instructions_run_alike(text):
    array, seen = array_of(text), Counter()
    for seed in range(80):
        made = RandomKernel(array, seed)
        program = program_of(array, {"k": made.config}, "kk", made.results)
        args = [*ARGUMENTS[:2], seed % 4]
        try:
            program.simulate(args, 400, engine="python")
        except NeuraError as error:
            with pytest.raises(NeuraError) as built:
                program.simulate(args, 400, engine="rtl")
            assert _cause(built.value) == _cause(error), seed
            seen[_cause(error)[:9]] += 1
        else:
            outcome = alike(program, args)
            seen.update(stalls=bool(outcome.profile.stalls), results=bool(outcome.results))
            seen.update(stores=outcome.args != args)
    assert min(seen["stalls"], seen["stores"]) > 10
    assert seen["results"] and seen["the asser"] and (seen["short"] or text == ODD)


@both_arrays
def test_accesses_of_every_width_at_every_offset(text):
    array = array_of(text)
    latency = array.latency_of("load") or 1
    for bits in (1, 8, 16, 24, 32, 33, 64)[: 5 if array.word_bits == 32 else None]:
        type = ValueType("int", bits)
        for offset in range(9):
            load = action("load_indexed", "arg0", (PTR,), type, offset=offset)
            store = action("store_indexed", "$0 arg1", (type, PTR), offset=9 - offset)
            done = action("return_value", "$0", (type,))
            config = kernel(array, (load, 0, latency), (store, latency, 1), (done, latency + 1, 1))
            alike(program_of(array, {"k": config}, results=[type]), arguments(sizes=(24, 24)))


@both_arrays
def test_configurations_stay_resident_in_a_ring(text):
    array, type = array_of(text), ValueType("int", array_of(text).word_bits)
    stores = [action("store_indexed", f"#{k} arg0", (type, PTR), offset=8 * k) for k in range(4)]
    kernels = {
        name: kernel(array, (store, 0, 1), (replace(store, offset=40), ii - 1, 1))
        for name, store, ii in zip("abcd", stores, (5, 7, 4, 11), strict=True)
    }
    once = alike(program_of(array, kernels, "ab")).profile.configuration
    assert alike(program_of(array, kernels, "abba")).profile.configuration == once
    alike(program_of(array, kernels, "abacbdabcdcadbb"))


def test_a_fused_op_may_load():
    array = array_of(ODD)
    body = (
        action("load_indexed", "arg0", (PTR,), I64, offset=3),
        action("xor", "%0 #85", (I64,) * 2, I64),
    )
    fused = action("fused_op", "", (), I64, I64, body=body, outputs=(1, 0))
    config = kernel(
        array,
        (replace(fused, result_types=(I64,), outputs=(1,)), 0, 2),
        (action("return_value", "$0", (I64,)), 2, 1),
        x=1,
    )
    first = int.from_bytes(
        bytes(k & 255 for k in ARGUMENTS[0]["data"][3:11]), "little", signed=True
    )
    assert alike(program_of(array, {"k": config}, results=[I64])).results == [first ^ 85]


def test_an_allocas_address_is_patched_into_the_bitstream():
    array = array_of(ODD)
    ops = action("alloca", "", (), PTR, size=8), action("store", "#77 $0", (I64, PTR))
    ops += action("load", "$0", (PTR,), I64), action("return_value", "$0", (I64,))
    config = kernel(array, *((op, k, 1) for k, op in enumerate(ops)))
    assert alike(program_of(array, {"k": config}, results=[I64])).results == [77]


def test_globals_lie_where_the_simulator_puts_them():
    array, names = array_of(NARROW), ("zeta", "alpha")
    given = Action("return_value", tuple(map(Global, names)), (I32, I32))
    program = program_of(array, {"k": kernel(array, (given, 0, 1))}, results=[I32, I32])
    variables = transform("".join(f"llvm.mlir.global @{name}(0 : i32) : i32\n" for name in names))
    program.host.body.block.add_ops(op.clone() for op in variables.ops)
    zeta, alpha = alike(program).results
    assert alpha == zeta + 4


@pytest.mark.parametrize("source", ["arg0", "arg1"])
def test_a_32_bit_pointer_comes_back_into_its_own_object(source):
    array, offset = array_of(NARROW), 64 * (source == "arg0")  # the same address both times
    moved = action("gep", source, (PTR,), PTR, offset=offset)
    config = kernel(array, (moved, 0, 1), (action("return_value", "$0", (PTR,)), 1, 1))
    alike(program_of(array, {"k": config}, results=[PTR]), arguments(sizes=(64, 64)))


@pytest.mark.parametrize(
    ("op", "latency", "message"),
    [
        (action("load_indexed", "arg0", (PTR,), I64, offset=8190), 1, r"\(0, 0\) .* out-of-bounds"),
        (action("load_indexed", "arg0", (PTR,), I64, offset=-1), 1, "out-of-bounds"),
        (action("memset", "arg0 #0 #-1", (PTR, I64, I64)), 1, "out-of-bounds"),
        (action("counter", "#0 #4 #0", (I64,) * 3, I64), 1, "a loop's step cannot be 0"),
        (action("fcmp", "#1.0 #2.0", (F64,) * 2, I64, kind="olt"), 1, "FCMP_OLT on f64 has no"),
        (action("add", "#1 #2", (I64,) * 2, I64), 3, "latency 3, and the array's unit has 1"),
    ],
)
def test_what_cannot_run_is_an_error(op, latency, message):
    array = array_of(ODD)
    with pytest.raises(NeuraError, match=message):
        program_of(array, {"k": kernel(array, (op, 0, latency))}).simulate(ARGUMENTS, engine="rtl")


@both_arrays
def test_the_host_reaches_the_scratchpad_over_the_bus(text):
    array = array_of(text)
    first, read = array.memory.origin + 8, Command.READ
    commands = [Command.WRITE, Command.WRITE_BYTE, read, Command.IDLE]
    steps = {
        "command": commands,
        "address": [first, first + 1, first, 0],
        "data": [0x1234, 0xAB, 0, 0],
    }
    with model_of(array).start() as hardware:
        assert hardware.play(steps, ["read_data"])["read_data"][-1] == 0xAB34
