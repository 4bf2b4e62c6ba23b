"""Every op of MLIR's dialects that the manual lists is read, printed, run, compiled and simulated.

Each program in programs/ takes `INPUTS`, the number 3 and a buffer of zeros, and its first line
says what that buffer then holds. Most of those values come from MLIR 21's own lowering and runner.
"""

import json
import re
from pathlib import Path

import pytest
from helpers import buffer, transform

from neura.dialects.context import DIALECTS
from neura.dialects.printer import print_module
from neura.driver import api
from neura.execution.interpreter import interpret
from neura.target.architecture import load_array
from neura.target.special import SPECIAL_FUNCTIONS

PROGRAMS = {
    f"{path.stem}-{part.split()[1]}": part
    for path in sorted((Path(__file__).parent / "programs").glob("*.mlir"))
    for part in path.read_text("utf-8").split("// -----\n")
}
INPUTS = {
    "i": [(k * 7 + 3) % 11 - 4 for k in range(64)],
    "f": [((k * 7 + 3) % 11 + 1) / 16 for k in range(64)],
}
STOCK_DIALECTS = [name for name in DIALECTS if name not in ("llvm", "neura", "taskflow")]


def case(name):
    """The arguments of a program, and what its last one must hold afterwards."""
    text = PROGRAMS[name]
    wanted = json.loads(text.partition("\n")[0].partition(" gives ")[2])
    type = re.search(r"@kernel\(%a: \w+<64x(\w+)>", text)[1]
    args = [buffer(type, INPUTS[type[0]]), 3, buffer(type, [0] * len(wanted))]
    return args, wanted if type[0] == "i" else pytest.approx(wanted, rel=1e-5)


@pytest.fixture(scope="module")
def array(tmp_path_factory):
    """It has a unit for each math function, whose expansions have tests of their own."""
    units = sorted({*load_array().units, *(f"call-{name}" for name in SPECIAL_FUNCTIONS)})
    path = tmp_path_factory.mktemp("array") / "array.yaml"
    path.write_text(
        json.dumps(
            {"per_cgra_defaults": {"ctrl_mem_items": 64}, "tile_defaults": {"fu_types": units}}
        )
    )
    return load_array(path)


def test_each_op_has_a_program():
    used = {op.name for text in PROGRAMS.values() for op in transform(text).walk()}
    listed = {op.name for name in STOCK_DIALECTS for op in DIALECTS[name]().operations}
    assert listed - used == {"builtin.unregistered"}


@pytest.mark.parametrize("name", PROGRAMS)
def test_prints_back_in_both_forms_and_runs(name):
    module = transform(PROGRAMS[name])
    text, generic = print_module(module), print_module(module, generic=True)
    assert print_module(transform(text)) == text
    assert print_module(transform(generic)) == text
    args, wanted = case(name)
    for form in (text, generic):
        assert interpret(api.parse(form).on_buffers().ir, args).args[-1]["data"] == wanted


@pytest.mark.parametrize("optimize", [True, False], ids=["default", "O0"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_compiles_and_simulates(name, optimize, array):
    compiled = api.parse(PROGRAMS[name], array=array).compile(optimize=optimize, effort="low")
    args, wanted = case(name)
    transform(print_module(compiled.program.host))  # as a compiled folder is read
    assert compiled.program.simulate(args).args[-1]["data"] == wanted
