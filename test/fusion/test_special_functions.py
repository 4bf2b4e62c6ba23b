"""Calls as single ops on `call-<name>` tiles, from the source file to the simulation."""

import pytest
from array_helpers import param_file
from helpers import assert_same_outcome, buffer, run

from neura.dialects.neura import ArrayOp
from neura.dialects.placement import locations_of
from neura.driver import api
from neura.support.errors import NeuraError

LOOP = """
void kernel(const float *__restrict x, float *__restrict y) {
  for (int i = 0; i < 3; i++) y[i] = lut(x[i]);
}"""
DEFINED = "float lut(float x) { return x > 0 ? x * x + 1 : 0; }" + LOOP
DECLARED = "float lut(float x);" + LOOP
ARGS = [buffer("f32", [0.5, -2.0, 3.25]), buffer("f32", [0, 0, 0])]


def compiled(folder, name, text, **units):
    (source := folder / name).write_text(text)
    array = param_file(folder, additionalFunc={f"call-{k}": tiles for k, tiles in units.items()})
    return api.load(source, array=array).compile().program


def tiles_of(program, name):
    ops = (op for op in program.mapped.walk() if isinstance(op, ArrayOp) and op.name == name)
    return {location.id for op in ops for location in locations_of(op)}


@pytest.mark.parametrize("name", ["k.c", "mangled.cpp"])
@pytest.mark.parametrize("tiles", [[6], []])
def test_a_call_runs_on_its_unit_or_is_inlined(tmp_path, name, tiles):
    program = compiled(tmp_path, name, DEFINED, lut=tiles)
    assert tiles_of(program, "neura.call") == set(tiles)
    assert_same_outcome(program.simulate(ARGS), run(tmp_path / name, ARGS))


@pytest.mark.parametrize("call", ["expf", "__builtin_expf"])
@pytest.mark.parametrize("tiles", [[9], []])
def test_a_math_function_runs_on_its_unit_or_is_expanded(tmp_path, call, tiles):
    program = compiled(tmp_path, "k.c", "float expf(float);" + LOOP.replace("lut", call), exp=tiles)
    assert tiles_of(program, "neura.exp") == set(tiles)
    assert_same_outcome(program.simulate(ARGS), run(tmp_path / "k.c", ARGS), 1e-5)


def test_with_no_body_and_no_unit_the_error_names_the_key(tmp_path):
    message = r"k.cpp:3:\d+: error: 'lut' has no body here.*\nnote: define it, or add 'call-lut' to"
    with pytest.raises(NeuraError, match=message):
        compiled(tmp_path, "k.cpp", DECLARED)


def test_with_a_unit_and_no_body_it_maps_but_does_not_simulate(tmp_path):
    program = compiled(tmp_path, "k.c", DECLARED, lut=[6])
    assert tiles_of(program, "neura.call") == {6}
    with pytest.raises(NeuraError, match="the special function 'lut' has no body"):
        program.simulate(ARGS)
