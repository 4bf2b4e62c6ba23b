"""The simulator's timing and faults, on instructions written by hand."""

import io
import math
import re
from dataclasses import replace
from functools import partial

import pytest
from engines import on_both_engines
from helpers import buffer, transform
from vcd.reader import TokenKind, tokenize

from neura.execution.simulator import Simulation
from neura.execution.trace import Trace
from neura.support.errors import NeuraError
from neura.target.architecture import parse_array
from neura.target.instructions.model import Action, Configuration, Destination, Instruction
from neura.target.instructions.operands import operand_text, parse_operand
from neura.target.instructions.reader import read_configuration
from neura.target.instructions.wiring import Wiring
from neura.target.instructions.writer import to_yaml
from neura.target.types import F32, F64, I32, I64, PTR, ValueType

HOST = """func.func @f(%m: memref<?xi64>, %n: i64) -> ({types}) {{
  {results} neura.launch @k(%m, %n) : (memref<?xi64>, i64) -> ({types})
  return {returned}
}}"""
HOST_OPS = 2


def op(name, x, step, sources="", targets="", latency=1, **settings):
    """An instruction on tile (x, 0). Every value is an i64, and arg0 is the address."""
    types = tuple(PTR if text == "arg0" else I64 for text in sources.split())
    gives_value = not name.startswith(("store", "return", "data_mov"))
    operands = tuple(map(parse_operand, sources.split(), types))
    action = Action(name, operands, types, (I64,) * gives_value, **settings)
    ports = tuple(Destination(parse_operand(text, I64)) for text in targets.split())
    return Instruction(10 * step + x, x, 0, step, action, ports, latency)


def simulate(ii, ops, data=(), n=0, array="{}", max_cycles=10_000, trace=None):
    returns = any(each.action.name == "return_value" for each in ops)
    parts = ("i64", "%r =", "%r : i64") if returns else ("", "", "")
    host = transform(HOST.format(**dict(zip(("types", "results", "returned"), parts, strict=True))))
    wiring = Wiring(Configuration(4, 4, ii, tuple(ops)), parse_array(array))
    make, args = (
        partial(Simulation, host, {"k": wiring}, max_cycles, trace),
        [buffer("i64", data), n],
    )
    return make().run(args) if trace else on_both_engines(make, args)


def counter(x, step, targets):
    return op("counter", x, step, "#0 arg1 #1", targets)


def store(x, step, value, index):
    return op("store_indexed", x, step, f"{value} arg0 {index}", strides=(8,))


FILL = [counter(0, 0, "EAST"), store(1, 1, "#7", "WEST")]


@pytest.mark.parametrize(("ii", "n", "rounds"), [(1, 3, 3), (3, 3, 3), (2, 0, 1)])
def test_cycles_are_the_host_the_configuration_and_the_launch(ii, n, rounds):
    outcome = simulate(ii, FILL, [0] * 4, n)
    assert outcome.args[0]["data"] == [7] * n + [0] * (4 - n)
    assert outcome.cycles == HOST_OPS + ii + (rounds - 1) * ii + 2


def test_a_launch_is_counted_from_its_first_instruction():
    late = [replace(each, time_step=each.time_step + 5) for each in FILL]
    assert simulate(3, late, [0] * 4, 3) == simulate(3, FILL, [0] * 4, 3)


def test_a_configuration_is_loaded_only_when_it_changes():
    launch = "neura.launch @{}(%m, %n) : (memref<?xi64>, i64) -> ()\n"
    body = "".join(map(launch.format, "aaba"))
    host = transform(f"func.func @f(%m: memref<?xi64>, %n: i64) {{\n{body}return\n}}")
    array = parse_array("{}")
    kernels = {
        k: Wiring(Configuration(4, 4, ii, tuple(FILL)), array)
        for k, ii in zip("ab", (3, 5), strict=True)
    }
    assert Simulation(host, kernels).run([buffer("i64", [0]), 1]).cycles == 5 + (3 + 5 + 3) + 4 * 2


def test_a_link_holds_a_value_for_one_cycle_and_a_register_keeps_it():
    ops = [counter(0, 0, "EAST $0"), store(1, 2, "#7", "WEST"), store(0, 2, "#9", "$0")]
    assert simulate(3, ops, [0], 1).args[0]["data"] == [9]


@pytest.mark.parametrize(("load_step", "wanted"), [(1, 5), (2, 7)])
def test_a_load_sees_a_store_one_cycle_later(load_step, wanted):
    ops = [
        op("store", 0, 1, "#7 arg0"),
        op("load", 1, load_step, "arg0", "$0"),
        op("return_value", 1, 3, "$0"),
    ]
    assert simulate(4, ops, [5]).results == [wanted]


def test_an_instruction_writes_false_before_its_time_step():
    # At step 1 the constant of step 3 has its slot. If it left $0 alone, the phi would see 5.
    ops = [
        op("grant_once", 0, 0, "#5", "$0"),
        op("constant", 0, 4, "#6", "$0"),
        op("phi", 0, 2, "$0 #9", "EAST"),
        op("return_value", 1, 3, "WEST"),
    ]
    assert simulate(3, ops).results == [9]


def test_the_earliest_round_that_returns_wins():
    ops = [
        counter(0, 0, "EAST"),
        op("grant_predicate", 1, 1, "#111 WEST", "EAST"),  # true from round 1 on
        op("return_value", 2, 2, "WEST"),
        op("return_value", 3, 9, "#222"),
    ]
    outcome = simulate(1, ops, n=5)
    assert (outcome.results, outcome.cycles) == ([222], HOST_OPS + 1 + 10)


@pytest.mark.parametrize("ii", [1, 2, 3])
@pytest.mark.parametrize(("latency", "link"), [(1, 4), (3, 1), (5, 3)])
def test_slow_ops_and_links_are_pipelines(ii, latency, link):
    ops = [
        counter(0, 0, "EAST"),
        op("sub", 1, link, "#3 WEST", "EAST", latency),
        store(2, 2 * link + latency - 1, "WEST", "WEST"),
    ]
    outcome = simulate(ii, ops, [9] * 5, 4, f"link_defaults: {{latency: {link}}}")
    assert outcome.args[0]["data"] == [0, 1, 2, 3, 9]
    assert outcome.cycles == HOST_OPS + ii + 3 * ii + 2 * link + latency


def test_a_fused_op_runs_its_body_with_predicates():
    members = [op("grant_predicate", 0, 0, "%0 %0").action, op("div", 0, 0, "#6 %1").action]
    fused = op("fused_op", 1, 1, "WEST", "EAST", body=tuple(members), outputs=(2,))
    ops = [counter(0, 0, "EAST"), fused, store(2, 2, "#1", "WEST")]
    assert simulate(1, ops, [0] * 7, 4).args[0]["data"] == [0, 0, 1, 1, 0, 0, 1]


@pytest.mark.parametrize(
    ("ops", "message"),
    [
        (FILL, "STORE_INDEXED (id 11) on tile (1, 0) in cycle 9: out-of-bounds store of 8 bytes"),
        (
            [counter(0, 0, "EAST"), op("div", 1, 1, "#1 WEST")],
            "DIV (id 11) on tile (1, 0) in cycle 5: division by zero",
        ),
        (
            [
                op("phi_start", 0, 0, "#0 $0", "$8"),
                op("add", 0, 1, "$8 #1", "$0"),
                op("return_void", 1, 0, "$0"),
            ],
            "PHI_START (id 0) on tile (0, 0) in cycle 100: the run is past its limit of 100 cycles",
        ),
        ([op("return_void", 0, 0, "$0")], "the kernel 'k' never returns: no value in it changes"),
        ([op("constant", 0, 0, "arg7")], "there is no arg7 among 2 arguments"),
        ([op("counter", 0, 0, "#0 #1 #0")], "a loop's step cannot be 0"),
        ([op("constant", 0, 0, "#1", "WEST")], "writes WEST, but no link goes there"),
        ([op("not", 0, 0, "SOUTH")], "reads SOUTH, but no link comes from there"),
        ([op("not", 0, 0, "$64")], "names $64, but the tile has 64"),
        ([op("not", 0, 0, "#1"), op("not", 0, 2, "#1")], "uses the unit in slot 0, as does id 0"),
        ([op("add", 0, 0, "$0 $1")], "uses the read port of register file 0 in slot 0"),
        ([op("not", 0, 0, "#1", "$0"), op("data_mov", 0, 0, "EAST", "$0")], "uses $0 in slot 0"),
        ([op("exp", 0, 0, "#1")], "needs the unit call-exp"),
    ],
)
def test_faults_name_the_op_the_tile_and_the_cycle(ops, message):
    with pytest.raises(NeuraError, match=re.escape(message)):
        simulate(2, ops, [0, 0], 3, max_cycles=100)


def test_a_value_of_the_wrong_type_is_refused_before_the_run():
    half = replace(
        op("constant", 0, 0, "#1", "EAST"),
        action=Action("constant", (parse_operand("#0.5", F32),), (F32,), (F32,)),
    )
    with pytest.raises(NeuraError, match=re.escape("needs i64 from $3, which holds f32")):
        simulate(1, [half, op("data_mov", 1, 1, "WEST", "$3"), op("not", 1, 2, "$3")])


def test_the_limit_is_exact():
    cycles = simulate(3, FILL, [0] * 4, 3).cycles
    assert simulate(3, FILL, [0] * 4, 3, max_cycles=cycles).cycles == cycles
    with pytest.raises(NeuraError, match="past its limit"):
        simulate(3, FILL, [0] * 4, 3, max_cycles=cycles - 1)


def test_the_trace_is_a_vcd_of_each_link_cycle_by_cycle():
    simulate(2, FILL, [0] * 4, 3, trace=(trace := Trace()))
    names, changes, now = {}, [], 0
    for token in tokenize(io.BytesIO(trace.to_vcd().encode())):
        if token.kind is TokenKind.VAR:
            names[token.var.id_code] = token.var.reference
        elif token.kind is TokenKind.CHANGE_TIME:
            now = token.time_change
        elif token.kind is TokenKind.CHANGE_VECTOR and names[token.data.id_code] == "from_WEST":
            changes.append((now, token.data.value))
    assert changes == [(0, "x"), (5, 0), (6, "x"), (7, 1), (8, "x"), (9, 2), (10, "x")]


@pytest.mark.parametrize(
    ("payload", "type", "text"),
    [
        (3.0, F32, "#3.000000"),
        (-0.0, F32, "#-0.000000"),
        (2.0**-30, F32, "#9.31322575e-10"),
        (1 / 3, F64, "#0.3333333333333333"),
        (-math.inf, F32, "#0xFF800000"),
        (-7, I32, "#-7"),
        ((1, -2), ValueType("int", 8, 2), "#<1,-2>"),
    ],
)
def test_literals_keep_every_bit(payload, type, text):
    literal = parse_operand(text, type)
    assert (repr(literal.payload), operand_text(literal, type)) == (repr(payload), text)


FUSED = op("fused_op", 2, 2, "WEST", "$1", 3, body=(op("add", 0, 0, "%0 #2").action,), outputs=(1,))
WRITTEN = Configuration(4, 4, 2, (*FILL, FUSED))


def test_a_file_reads_back_as_it_was_written(tmp_path):
    (path := tmp_path / "k.yaml").write_text(to_yaml(WRITTEN))
    assert read_configuration(path) == WRITTEN


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            '"COUNTER"',
            '"COUNTR"',
            "k.yaml:14:27: error: unknown opcode 'COUNTR'\nnote: did you mean",
        ),
        ("time_step: 1", "time_step: 2", "time_step 2 has index_per_ii 0 and invalid_iterations 1"),
        ("strides: [8]", "strides: []", "has 3 sources, which do not fit 0 strides"),
        ("strides:", "stride:", "unknown key 'stride'"),
        ('"#7"', '"#seven"', "'#seven' is not a literal of type i64"),
        ('"#7"', '"%0"', "there is no value %0 here"),
        ('"#0"', '"$0"', "COUNTER takes literals or arguments as its bounds"),
        ('"EAST"', '"arg0"', "'arg0' is not a register or a direction"),
        ('"ADD"', '"FADD"', "FADD works on float values of one type"),
        ("outputs: [1]", "outputs: [2]", "'outputs' must be an integer from 0 to 1, not '2'"),
        ("loop: 0", "parent: 0", "the parent of loop 0 must be a loop below it, not 0"),
        ("compiled_ii: 2", "compiled_ii: 0", "'compiled_ii' must be an integer from 1 to"),
    ],
)
def test_corrupt_files_are_refused(tmp_path, old, new, message):
    (path := tmp_path / "k.yaml").write_text(to_yaml(WRITTEN).replace(old, new, 1))
    with pytest.raises(NeuraError) as error:
        read_configuration(path)
    assert message in str(error.value)
