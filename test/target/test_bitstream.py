"""The instruction word and its bitstream."""

from dataclasses import replace

import pytest

from neura.driver.api import load_compiled, parse
from neura.support.errors import Location, NeuraError
from neura.target.architecture import parse_array
from neura.target.instructions.bitstream import (
    assemble,
    bitstream_bits,
    decode,
    encode,
    estimated_bits,
    format_of,
)
from neura.target.instructions.fields import Layout, number, selector
from neura.target.instructions.model import Action, Configuration, Destination, Instruction
from neura.target.instructions.operands import parse_operand
from neura.target.types import F64, I32, ValueType

AXPY = """
func.func @kernel(%x: memref<30xf32>, %y: memref<30xf32>, %a: f32) {
  affine.for %i = 1 to 30 {
    %0 = affine.load %x[%i - 1] : memref<30xf32>
    %1 = affine.load %y[%i] : memref<30xf32>
    %2 = arith.mulf %0, %a : f32
    %3 = arith.addf %2, %1 : f32
    affine.store %3, %y[%i] : memref<30xf32>
  }
  return
}
"""


def array_with(bus_bits=64, more=""):
    return parse_array(f"per_cgra_defaults: {{rows: 2, {more}}}\nhost: {{bus_bits: {bus_bits}}}")


def op(name, sources, type=I32, step=0, to="$0", **settings):
    operands = tuple(parse_operand(source, type) for source in sources.split())
    action = Action(name, operands, (type,) * len(operands), () if "mov" in name else (type,))
    targets = (Destination(parse_operand(to, type)),)
    return Instruction(step, 0, 0, step, action, targets, location=Location("a.c", 7), **settings)


def config_of(*instructions, ii=1):
    return Configuration(4, 2, ii, instructions)


@pytest.fixture(scope="module")
def compiled():
    return parse(AXPY, array=array_with()).compile()


@pytest.fixture(scope="module")
def config(compiled):
    return next(iter(compiled.program.kernels.values())).config


def test_a_layout_puts_usual_bits_first_and_reads_back_what_it_packs():
    layout = Layout([number("far", 12, (1, 4), signed=True), selector("pick", "abc", 0)])
    assert layout.spans == {"pick": [range(2)], "far": [range(2, 6), range(6, 14)]}
    assert layout.pack({"far": -3, "pick": "b"}) < 2**6
    for value in (-2048, -1, 1, 2047):
        assert layout.unpack(layout.pack({"far": value})) == {"far": value}
    with pytest.raises(ValueError, match="no room for 2048 in 'far'"):
        layout.pack({"far": 2048})


@pytest.mark.parametrize("bus_bits", [8, 33, 64, 512])
def test_the_decoder_finds_every_field_that_the_encoder_set(config, bus_bits):
    array = array_with(bus_bits)
    stream, bits = encode(config, array), bitstream_bits(config, array)
    assert bits % bus_bits == 0 and len(stream) == -(-bits // 8)
    assert bits / 2 < estimated_bits(array, config.ii, len(assemble(config, array).ops)) < bits * 2

    def used(values):
        return {name: value for name, value in values.items() if value}

    assembly, decoded = assemble(config, array), decode(stream, array)
    assert decoded.ii == config.ii and decoded.launch == used(assembly.launch)
    assert decoded.words == {key: used(values) for key, values in assembly.words.items()}


def test_a_usual_op_with_its_routes_is_one_bus_word():
    array = array_with(more="word_bits: 32")
    array = replace(array, ctrl_mem_items=8)
    alone = bitstream_bits(config_of(op("add", "EAST $1"), ii=2), array)
    both = config_of(op("add", "EAST $1"), op("mul", "NORTH $0", step=1, to="EAST"), ii=2)
    assert bitstream_bits(both, array) - alone == 64


def test_a_compiled_folder_holds_the_bitstreams(compiled, tmp_path):
    for _ in range(2):  # the second time it replaces them
        compiled.program.save(tmp_path / "out")
    program = load_compiled(tmp_path / "out").program
    for name, wiring in program.kernels.items():
        stored = (tmp_path / "out" / "kernels" / f"{name}.bin").read_bytes()
        assert stored == encode(wiring.config, program.array)


def test_ops_with_no_circuit_still_have_a_cost():
    array, vector = array_with(), ValueType("int", 32, 4)
    splat, lanes = (config_of(op("vadd", f"$0 #<{k}>", vector)) for k in ("1,1,1,1", "1,2,3,4"))
    assert bitstream_bits(lanes, array) > bitstream_bits(splat, array)
    double = config_of(op("fadd", "$0 #0.1", F64))
    assert decode(encode(double, array), array).words[0, 0]["external"] == 1


@pytest.mark.parametrize(
    ("instructions", "message"),
    [
        ([op("add", "$0 #300")], "has a literal of 10 bits, but instruction.literal_bits is 8"),
        (
            [op("mul", "#1 #1", latency=2, to="EAST"), op("add", "#1 #1", step=1)],
            "finishes in the same slot as MUL",
        ),
        ([op("add", "#1 #1"), op("data_mov", "$0", step=5, to="EAST")], "in a later round"),
    ],
)
def test_what_does_not_encode_is_refused_at_its_line(instructions, message):
    array = array_with(more="instruction: {literal_bits: 8}")
    with pytest.raises(NeuraError, match=f"a.c:7:1: error: .*{message}"):
        encode(config_of(*instructions, ii=2), array)


def test_a_stream_that_is_not_the_arrays_is_refused(config):
    array = array_with()
    stream, format = encode(config, array), format_of(array)
    header, *rest = format.split(stream)
    damaged = {
        "whole number of records": stream[:-1],
        "does not start with a header": format.join(rest),
        "has version 2": format.join([header._replace(payload=header.payload + 1), *rest]),
        "outside the configuration": format.join([header, rest[0]._replace(slot=19)]),
        "another array": encode(config, array_with(more="instruction: {literals: 4}")),
    }
    for message, each in damaged.items():
        with pytest.raises(NeuraError, match=message):
            decode(each, array)
