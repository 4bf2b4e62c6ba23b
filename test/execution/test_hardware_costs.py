"""Banks, capacity and the host's bus in the simulator, on instructions written by hand."""

from dataclasses import replace
from functools import partial

import pytest
from engines import on_both_engines
from helpers import buffer, transform

from neura.execution.memory import Memory
from neura.execution.scratchpad import Allocator
from neura.execution.simulator import Simulation
from neura.execution.trace import Trace
from neura.support.errors import NeuraError
from neura.target.architecture import parse_array
from neura.target.arithmetic import Trap
from neura.target.instructions.bitstream import encode
from neura.target.instructions.model import Action, Configuration, Destination, Instruction
from neura.target.instructions.operands import parse_operand
from neura.target.instructions.wiring import Wiring
from neura.target.timing import Residency
from neura.target.types import I32, PTR, ValueType

BANKED = "per_cgra_defaults: {word_bits: 32, memory: {banks: 4, capacity: 256}}\n"
ROUNDS = 3
I8 = ValueType("int", 8)


def instruction(x, y, name, sources, types, result=None, **settings):
    operands = tuple(map(parse_operand, sources.split(), types))
    action = Action(name, operands, types, (result,) if result else (), **settings)
    targets = (Destination(parse_operand("$0", I32)),) if result else ()
    return Instruction(4 * y + x, x, y, 0, action, targets)


def load(x, offset, type=I32, argument=0):
    return instruction(x, 0, "load_indexed", f"arg{argument}", (PTR,), type, offset=offset)


def store(x, offset, type=I32):
    return instruction(x, 1, "store_indexed", "#7 arg0", (type, PTR), offset=offset)


def run(accesses, array=BANKED, args=None, launches="a", iis=(1,), place="", **options):
    counter = instruction(0, 3, "counter", f"#0 #{ROUNDS} #1", (I32,) * 3, I32)
    body = "".join(f"neura.launch @{k}(%a, %b) : (!llvm.ptr, !llvm.ptr) -> ()\n" for k in launches)
    host = transform(f"func.func @f(%a: !llvm.ptr, %b: !llvm.ptr {place}) {{\n{body}return\n}}")
    kernels = {
        name: Wiring(Configuration(4, 4, ii, (counter, *accesses)), parse_array(array))
        for name, ii in zip("abc", iis, strict=False)
    }
    make, args = (
        partial(Simulation, host, kernels, **options),
        args or [buffer("i32", range(16))] * 2,
    )
    outcome = make().run(args) if "trace" in options else on_both_engines(make, args, switch_at=1)
    assert sum(outcome.profile.parts.values()) == outcome.cycles
    return outcome


@pytest.mark.parametrize(
    ("accesses", "stalls"),
    [
        ([load(0, 0), load(1, 4), store(0, 8), store(1, 12)], 0),
        ([load(0, 0), load(1, 16), load(2, 32), load(3, 4)], 2),
        ([load(0, 0), load(1, 0), load(2, 2, I8)], 0),
        ([load(0, 0), store(0, 0)], 1),
        ([store(0, 0, I8), store(1, 1, I8)], 1),
        ([load(0, 2), load(1, 20)], 1),
    ],
    ids=["distinct", "one-bank", "one-word", "load-and-store", "two-stores", "spanning"],
)
def test_the_busiest_bank_stalls_the_array(accesses, stalls):
    ideal, banked = run(accesses, "{}"), run(accesses)
    assert banked.args == ideal.args
    assert banked.profile.stalls == banked.profile.kernels[0].stalls == ROUNDS * stalls
    assert banked.cycles == ideal.cycles + ROUNDS * stalls


def test_accesses_in_different_cycles_do_not_meet():
    assert not run([load(0, 0), replace(load(1, 16), time_step=1)], iis=(2,)).profile.stalls


def test_an_argument_lies_where_the_compiler_put_it():
    both = [load(0, 0), load(1, 0, argument=1)]
    assert run(both).profile.stalls == ROUNDS
    assert run(both, place="{neura.bank_offset = 4}").profile.stalls == 0


def test_overlapping_arguments_keep_their_distance():
    args = [buffer("i32", range(16)), {"view_of": 0, "offset": 4}]
    both = [load(0, 0), load(1, 0, argument=1)]
    assert run(both, args=args, place="{neura.bank_offset = 4}").profile.stalls == ROUNDS


def test_a_stray_access_does_not_reach_the_neighbouring_object():
    with pytest.raises(NeuraError, match="at byte 64 of argument 0, which has 64"):
        run([load(0, 64)])
    with pytest.raises(NeuraError, match="at byte -4 of argument 1"):
        run([load(0, -4, argument=1)])


def test_data_may_fill_the_capacity_and_no_more():
    run([], args=[buffer("i32", range(33)), buffer("i32", range(31))])
    message = r"argument 1 of 128 bytes does not fit in the scratchpad: 132 of its 256 bytes"
    with pytest.raises(NeuraError, match=message):
        run([], args=[buffer("i32", range(33)), buffer("i32", range(32))])


def test_freed_neighbours_become_one_hole():
    memory = Memory(Allocator(parse_array(BANKED)))
    quarters = [memory.allocate(64, "a quarter") for _ in range(4)]
    memory.free(quarters[0])
    memory.free(quarters[2])
    with pytest.raises(Trap, match="does not fit"):
        memory.allocate(128, "a half")
    memory.free(quarters[1])
    assert memory.allocate(192, "the rest") % 2**32 == quarters[0] % 2**32


def test_stalls_count_towards_the_limit_of_cycles():
    accesses = [load(x, 16 * x) for x in range(4)]
    run(accesses, "{}", max_cycles=8)
    with pytest.raises(NeuraError, match="past its limit of 8 cycles"):
        run(accesses, max_cycles=8)


def test_a_trace_shows_each_stall():
    trace = Trace()
    outcome = run([load(0, 0), load(1, 16), load(2, 32)], trace=trace)
    now, edges = 0, []
    for line in trace.to_vcd().splitlines():
        now = int(line[1:]) if line.startswith("#") else now
        edges += [now] * (line in ("b1 s0", "b0 s0"))
    assert [edge - edges[0] for edge in edges] == [0, 2, 3, 5, 6, 8]
    assert edges[-1] == outcome.cycles - 1


@pytest.mark.parametrize(("bus_bits", "cycles"), [(16, 5), (32, 3), (64, 2)])
def test_a_launch_pays_for_its_arguments_and_to_start(bus_bits, cycles):
    both = [load(0, 0), load(1, 4, argument=1)]
    outcome = run(both, f"{BANKED}host: {{bus_bits: {bus_bits}}}", launches="aa")
    assert outcome.profile.launch == 2 * cycles


def test_the_host_takes_its_cycles_for_each_op():
    assert run([], "host: {cycles_per_op: 5}").profile.host == 5 * run([], "{}").profile.host


def test_a_load_overwrites_the_oldest_configurations():
    memory, iis = Residency(10), {"a": 4, "b": 4, "c": 3}
    loaded = [name for name in "abacbab" if memory.load(name, iis[name])]
    assert "".join(loaded) == "abcab"


def test_a_load_takes_a_cycle_for_each_bus_word_of_the_bitstream():
    array = f"{BANKED}host: {{bus_bits: 16}}"
    counter = instruction(0, 3, "counter", f"#0 #{ROUNDS} #1", (I32,) * 3, I32)
    stream = encode(Configuration(4, 4, 1, (counter, load(0, 0))), parse_array(array))
    assert run([load(0, 0)], array, launches="aa").profile.configuration == len(stream) // 2
