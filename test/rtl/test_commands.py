"""`neura rtl` and `neura simulate --engine rtl`, from source files to users' own tools."""

import json
import shutil
import subprocess
import sys
from unittest.mock import patch

import pytest
from helpers import ROOT
from rtl_helpers import NARROW, array_of
from trust.hardware import compare

from neura.driver.api import load_compiled, parse
from neura.execution.data import Input
from neura.rtl.verilog import write_rtl
from neura.support.errors import NeuraError
from neura.target.architecture import load_array
from neura.target.instructions.bitstream import decode, format_of
from neura.tools.cli import main

SOURCE = """
func.func @kernel(%x: memref<12xi32>, %y: memref<12xi32>, %d: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %bias = arith.constant 1000 : i32
  %sum = affine.for %i = 0 to 12 iter_args(%so_far = %zero) -> i32 {
    %0 = affine.load %x[%i] : memref<12xi32>
    %1 = arith.addi %0, %bias : i32
    %2 = arith.divsi %1, %d : i32
    affine.store %2, %y[11 - %i] : memref<12xi32>
    %3 = arith.addi %so_far, %2 : i32
    affine.yield %3 : i32
  }
  return %sum : i32
}
"""
X = {"type": "i32", "data": list(range(12))}
ARGS = [X, X, 1]
SUM = sum(range(1000, 1012))


def needs(tool):
    return pytest.mark.skipif(not shutil.which(tool), reason=f"{tool} is not installed")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rtl")
    parse(SOURCE, array=array_of(NARROW)).compile(unroll=1).save(folder / "build")
    (folder / "in.json").write_text(json.dumps({"args": ARGS}))
    return folder


def simulate(folder, *options, build="build"):
    files = "--input", folder / "in.json", "--output", folder / "out.json"
    assert main(["simulate", *map(str, (folder / build, *files, *options))]) == 0
    return json.loads((folder / "out.json").read_text())


@pytest.fixture(scope="module")
def bench(folder):
    simulate(folder, "--engine", "rtl", "--testbench", folder / "bench")
    return folder / "bench"


def test_the_rtl_gives_the_simulators_output_and_a_waveform(folder):
    from vcd.reader import TokenKind, tokenize

    modelled = simulate(folder)
    built = simulate(folder, "--engine", "rtl", "--waveform", folder / "run.vcd")
    profile = built.pop("profile")
    assert "FUSED_OP" in next((folder / "build" / "kernels").glob("*.asm")).read_text()
    assert built == {key: modelled[key] for key in built} and built["results"] == [SUM]
    assert "counts" not in profile and profile["array"] == modelled["profile"]["array"]
    with (folder / "run.vcd").open("rb") as file:
        times = sum(token.kind is TokenKind.CHANGE_TIME for token in tokenize(file))
    assert times == 2 * (built["cycles"] - profile["host"])


def test_a_trap_names_its_line_as_the_simulator_does(folder):
    program = load_compiled(folder / "build").program
    assert compare(program, Input([X, X, 0])) == "alike"
    with pytest.raises(NeuraError, match=r"<string>:8:.* DIV .*division by zero"):
        program.simulate([X, X, 0], engine="rtl")


def test_flipping_one_bit_of_a_bitstream_changes_the_result(folder):
    shutil.copytree(folder / "build", folder / "flipped")
    (path,) = (folder / "flipped" / "kernels").glob("*.bin")
    stream, array = path.read_bytes(), array_of(NARROW)
    words = decode(stream, array).words
    place = next(key for key, values in words.items() if values.get("literal0") == 1000)

    def flipped(bit):
        return (int.from_bytes(stream, "little") ^ 1 << bit).to_bytes(len(stream), "little")

    def makes_it_1001(bit):
        try:
            return decode(flipped(bit), array).words[place].get("literal0") == 1001
        except (NeuraError, KeyError):
            return False

    path.write_bytes(flipped(next(filter(makes_it_1001, range(8 * len(stream))))))
    assert simulate(folder, "--engine", "rtl", build="flipped")["results"] == [SUM + 12]
    assert simulate(folder, build="flipped")["results"] == [SUM]

    in_header = format_of(array).record_bits - format_of(array).payload_bits + 9
    for damaged, message in [
        (flipped(in_header), "hardware refuses"),
        (stream[:-3], "no bitstream"),
    ]:
        path.write_bytes(damaged)
        with pytest.raises(NeuraError, match=message):
            load_compiled(folder / "flipped").program.simulate(ARGS, engine="rtl")


@needs("iverilog")
def test_the_bench_passes_under_icarus_and_fails_on_a_wrong_word(bench):
    def run():
        return subprocess.run(["vvp", "bench"], cwd=bench, capture_output=True, text=True)

    subprocess.run(["iverilog", "-o", "bench", "testbench.v", "cgra.v"], cwd=bench, check=True)
    assert (done := run()).returncode == 0 and "PASS: 1 launches" in done.stdout
    steps = (bench / "steps.hex").read_text().splitlines()
    for kind, what in [("0", "cycle count"), ("4", "result"), ("5", "memory")]:
        k = next(k for k, step in enumerate(steps) if step.startswith(kind))
        wrong = f"{steps[k][:-1]}{int(steps[k][-1], 16) ^ 1:x}"
        (bench / "steps.hex").write_text("\n".join([*steps[:k], wrong, *steps[k + 1 :]]))
        assert (
            done := run()
        ).returncode and f"line {k + 1} of steps.hex: the {what}" in done.stdout


@needs("verilator")
def test_verilator_finds_nothing_to_warn_of(bench, tmp_path):
    with_empty_signals = array_of(
        "per_cgra_defaults: {rows: 1, columns: 1, ctrl_mem_items: 1, word_bits: 32}\n"
        "tile_defaults: {num_registers: 1, fu_types: [fadd]}"
    )
    write_rtl(with_empty_signals, tmp_path)
    lint = ["verilator", "--lint-only", "--top-module", "neura_cgra", "cgra.v"]
    for folder in (bench, tmp_path):
        done = subprocess.run(lint, cwd=folder, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")


def test_what_a_file_leaves_ideal_is_filled_in_and_said(tmp_path, capsys):
    (tmp_path / "a.yaml").write_text(
        "per_cgra_defaults:\n  {rows: 1, columns: 1, instruction: {counters: 0, prologue: 0}}\n"
        "tile_defaults: {num_registers: 1, fu_types: [add, counter, call-exp]}"
    )
    command = ["rtl", "-o", str(tmp_path / "out"), "--architecture-spec"]
    assert main([*command, str(tmp_path / "a.yaml")]) == 0
    notes = capsys.readouterr().err
    assert "no 'host.bus_bits', so it is 64" in notes and "left out: exp" in notes
    assert "module neura_cgra(" in (tmp_path / "out" / "cgra.v").read_text()
    assert load_array(tmp_path / "out" / "cgra.yaml").memory.capacity == 262144
    assert main([*command, str(tmp_path / "out" / "cgra.yaml")]) == 1
    assert "would replace this file" in capsys.readouterr().err


def test_the_written_file_describes_the_written_divider(tmp_path):
    timing = "per_cgra_defaults: {rows: 1, columns: 1}\nmulti_cycle: {latencies: {div: 4}}"
    with patch("neura.rtl.verilog.design_text", return_value="") as design:
        assert any("one divider" in note for note in write_rtl(array_of(timing), tmp_path))
    design.assert_called_once_with(load_array(tmp_path / "cgra.yaml"))


def test_the_engine_names_the_keys_that_an_array_lacks():
    compiled = parse(SOURCE, array=array_of("host: {bus_bits: 32}")).compile(optimize=False)
    with pytest.raises(NeuraError, match=r"no 'per_cgra_defaults\.memory\.banks' and no "):
        compiled.program.simulate(ARGS, engine="rtl")
    with pytest.raises(NeuraError, match="only the engine 'rtl' writes a waveform"):
        compiled.simulate(engine="python", waveform="run.vcd")


PLUGIN_ARRAY = """
per_cgra_defaults:
  rows: 1
  columns: 2
  word_bits: 32
  memory: {banks: 1, capacity: 256}
  instruction: {counters: 1, results: 1, arguments: 4, indices: 1, operands: 3, argument_slots: 1}
host: {bus_bits: 32}
multi_cycle: {latencies: {absdiff: 2}}
tile_defaults:
  num_registers: 16
  fu_types: [add, logic, phi, grant, return, counter, extract_predicate, mem_indexed, absdiff]
"""


def test_a_plugins_op_runs_on_its_circuit_and_is_refused_without_one(tmp_path):
    def neura(plugin, *args):
        command = [sys.executable, "-P", "-m", "neura.tools.cli", *args, "--load-plugin", plugin]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    example = ROOT / "examples" / "plugin"
    plugin, bare = example / "absdiff.py", tmp_path / "bare.py"
    bare.write_text(plugin.read_text().replace("circuit=absdiff_circuit,", ""))
    (tmp_path / "a.yaml").write_text(PLUGIN_ARRAY)
    options = "--architecture-spec", "a.yaml", "--unroll", "1", "-o", "sad"
    assert neura(plugin, "compile", example / "sad.mlir", *options).returncode == 0
    run = "simulate", "sad", "--input", example / "input.json", "--engine"
    modelled, built = (json.loads(neura(plugin, *run, each).stdout) for each in ("python", "rtl"))
    assert (built["results"], built["cycles"]) == ([27], modelled["cycles"])
    refused = neura(bare, *run, "rtl")
    assert refused.returncode == 1 and "the op ABSDIFF has no circuit" in refused.stderr


@pytest.mark.parametrize(
    ("type", "op", "message"),
    [
        ("f64", "arith.mulf %x, %x", "FMUL on f64"),
        ("f16", "arith.addf %x, %x", "FADD on f16"),
        ("vector<2xi32>", "arith.addi %x, %x", "on 2xi32"),
        ("f32", "math.exp %x", "EXP"),
    ],
)
def test_a_program_with_an_op_that_has_no_circuit_is_refused_at_its_line(type, op, message):
    source = f"""func.func @kernel(%a: memref<4x{type}>) {{
      affine.for %i = 0 to 4 {{
        %x = affine.load %a[%i] : memref<4x{type}>
        %y = {op} : {type}
        affine.store %y, %a[%i] : memref<4x{type}>
      }}
      return
    }}"""
    array = array_of(
        "per_cgra_defaults: {memory: {banks: 1, capacity: 256}}\nhost: {bus_bits: 32}\n"
        "tile_overrides: [{tile_x: 1, tile_y: 1, fu_types: [call-exp]}]"
    )
    program = parse(source, array=array).compile(unroll=1, effort="low").program
    with pytest.raises(NeuraError, match=f"<string>:[34]:.*{message} has no circuit"):
        program.simulate([], engine="rtl")
