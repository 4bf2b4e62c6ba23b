"""The keys of an array that could be built, the notes on idle keys, and the presets."""

import json

import pytest
from helpers import ROOT, source_of

from neura.driver import api
from neura.driver.summary import summary_of
from neura.support.errors import NeuraError
from neura.target.architecture import load_array, parse_array, preset_names
from neura.target.architecture.writer import to_architecture_file
from neura.target.hardware import BUILT_LIMITS, Host, InstructionLimits, Scratchpad

LEAST = {"operands": 3, "literals": 1, "literal_bits": 4, "argument_slots": 1, "arguments": 4}
LEAST |= {"results": 1, "indices": 1, "stride_bits": 2, "offset_bits": 0, "moves": 1}
LEAST |= {"moves_beside_op": 0, "counters": 0, "prologue": 0}


def cgra(keys, more=""):
    return parse_array(f"per_cgra_defaults: {keys}\n{more}", "a.yaml")


def test_every_key_is_read_and_written():
    limits = LEAST | {"same_register": False}
    memory = {"banks": 3, "interleave_bytes": 16, "capacity": 4096}
    keys = {"word_bits": 32, "memory": memory, "instruction": limits}
    array = cgra(json.dumps(keys), "host: {bus_bits: 16, cycles_per_op: 3}")
    assert (array.word_bits, array.memory, array.host) == (32, Scratchpad(**memory), Host(16, 3))
    assert array.limits == BUILT_LIMITS._replace(**limits)
    again = parse_array(to_architecture_file(array))
    assert (again, again.notes, array.notes) == (array, (), ())


def test_only_a_host_bus_brings_limits():
    assert cgra("{word_bits: 32, memory: {banks: 2}}").limits == InstructionLimits()
    assert cgra("{}", "host: {bus_bits: 32}").limits == BUILT_LIMITS


@pytest.mark.parametrize(("key", "least"), LEAST.items())
def test_each_limit_has_a_least_value(key, least):
    with pytest.raises(NeuraError, match=rf"a.yaml:1:\d+: error: '{key}' must be .* from {least} "):
        cgra(f"{{instruction: {{{key}: {least - 1}}}}}")


@pytest.mark.parametrize(
    ("keys", "more", "error"),
    [
        ("{word_bits: 48}", "", "1:32: error: 'word_bits' must be 32 or 64, not 48"),
        ("{instruction: {move: 2}}", "", "unknown key 'move'\nnote: did you mean 'moves'"),
        ("{instruction: {same_register: 0}}", "", "must be true or false, not '0'"),
        ("{instruction: {literal_bits: 65}}", "", "from 4 to 64, not '65'"),
        ("{}", "host: {bus_bits: 4}", "2:18: error: 'bus_bits' must be an integer from 8"),
        ("{}", "host: {bus: 64}", "unknown key 'bus'"),
        ("{word_bits: 32, memory: {banks: 0}}", "", "'banks' must be an integer from 1 to 1024"),
        ("{word_bits: 32, memory: {interleave_bytes: 6}}", "", "a power of two, not 6"),
        ("{memory: {bank: 8}}", "host: {bus_bits: 8}", "did you mean 'banks'"),
    ],
)
def test_errors(keys, more, error):
    with pytest.raises(NeuraError, match=error):
        cgra(keys, more)


@pytest.mark.parametrize(
    ("memory", "read", "note"),
    [
        ("{banks: 4, ports: 2}", Scratchpad(4), "here: per_cgra_defaults.memory.ports"),
        ("{banks: 4, capacity: 32KB}", Scratchpad(4), "not '32KB', so it has no effect"),
        ("{banks: 0, capacity: 64}", Scratchpad(capacity=64), "a.yaml:1:37: 'banks' must be"),
        ("{interleave_bytes: 8}", Scratchpad(None, 8), "per_cgra_defaults.memory.interleave_bytes"),
        ("[sram, dram]", Scratchpad(), "'memory' must be a map, not a list"),
        ("shared", Scratchpad(), "'memory' must be a map, not 'shared'"),
        ("{a: 1, a: 2}", Scratchpad(), "given twice"),
    ],
)
def test_a_file_of_the_first_release_opens_whatever_it_has_under_memory(memory, read, note):
    array = cgra(f"{{memory: {memory}}}")
    assert array.memory == read
    assert len(array.notes) == 1 and note in array.notes[0]


def test_one_note_names_the_idle_keys():
    text = """
    architecture: {name: mine}
    extensions:
    multi_cgra_defaults: {rows: ROWS, memory: {capacity: 2048}}
    cgra_defaults: {memory: {banks: 4}, simulator: x}
    link_defaults: {bandwidth: 32}
    link_overrides: [{src_tile_x: 0, src_tile_y: 0, dst_tile_x: 1, dst_tile_y: 1, bandwidth: 8}]
    tile_overrides: [{tile_x: 0, tile_y: 0, memory: 1}, {tile_x: 1, tile_y: 0, memory: 2}]
    """
    idle = (
        "read, but without effect here: architecture, multi_cgra_defaults.memory, "
        "cgra_defaults.simulator, {}tile_overrides.memory, link_overrides.bandwidth"
    )
    assert parse_array(text.replace("ROWS", "1")).notes == (
        idle.format("link_defaults.bandwidth, "),
    )
    assert parse_array(text.replace("ROWS", "2")).notes == (idle.format(""),)


def test_idle_keys_of_param_json():
    keys = {"targetLoopsID": [1], "opcodeOffset": 0, "DVFSIslandDim": 2, "links": []}
    keys |= {"fusionPattern": {"a": ["phi", "add"]}}
    (note,) = parse_array(json.dumps(keys), "param.json").notes
    assert note.endswith("here: targetLoopsID, links, fusionPattern")


@pytest.mark.parametrize("name", [*preset_names(), *sorted(ROOT.glob("benchmarks/arrays/*"))])
def test_the_shipped_arrays_have_no_note(name):
    array = load_array(name)
    assert array.notes == parse_array(to_architecture_file(array)).notes == ()


def test_a_latency_covers_the_indexed_form_unless_that_has_its_own():
    array = parse_array("multi_cycle: {latencies: {store_indexed: 4, store: 3, load: 2}}")
    assert [*map(array.latency_of, ("load_indexed", "store", "store_indexed"))] == [2, 3, 4]


def test_presets():
    ideal, banked, plain = map(load_array, ("ideal4x4", "banked4x4", "plain4x4"))
    assert (ideal.memory, banked.memory.banks, banked.word_bits) == (Scratchpad(), 8, 32)
    special = ("counter", "loop_control", "load_indexed", "fmul_fadd", "fadd_fadd")
    assert all(map(ideal.supports, special)) and not any(map(plain.supports, special))


def test_a_file_wins_over_a_preset_but_a_folder_does_not(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "plain4x4").write_text("per_cgra_defaults: {rows: 2}")
    (tmp_path / "banked4x4").mkdir()
    assert (load_array("plain4x4").rows, load_array("banked4x4").memory.banks) == (2, 8)


def test_an_unknown_name_suggests_the_nearest():
    with pytest.raises(NeuraError, match="no such file or preset\nnote: did you mean 'banked4x4'"):
        api.parse("", array="banked")


@pytest.mark.parametrize(
    ("array", "line"),
    [
        ("plain4x4", "memory is ideal: no access waits"),
        ("banked4x4", "memory has 262,144 bytes in 8 banks, interleaved by 4 bytes"),
    ],
)
def test_the_summary_describes_memory(array, line):
    program = api.load(source_of("dot"), array=array).compile(unroll=1).program
    assert list(summary_of(program))[-1].startswith(line)
