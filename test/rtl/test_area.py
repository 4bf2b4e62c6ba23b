"""Area by synthesis, and by the table of parts."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from neura.driver import api
from neura.rtl.synthesis import DEFAULT_LIBERTY, Library
from neura.rtl.units.alu import Unit
from neura.support.errors import NeuraError
from neura.target.architecture import parse_array
from neura.target.circuits import Datapath
from neura.tools.cli import main

SMALL = """
per_cgra_defaults:
  rows: 1
  columns: 2
  word_bits: 32
  ctrl_mem_items: 6
  memory: {banks: 2, capacity: 1024}
  instruction: {operands: 3, indices: 1, arguments: 8, results: 2, counters: 2, prologue: 7}
host: {bus_bits: 32}
multi_cycle: {latencies: {fadd: 3, fsub: 3}, pipelined: [fadd, fsub]}
tile_defaults: {num_registers: 8, fu_types: [add, fadd, phi, mem, counter, return, vfmul]}
"""
TIMED_LIBERTY = Path("/usr/share/qflow/tech/osu018/osu018_stdcells.lib")


def by_table(text: str):
    return api.area(parse_array(text), method="table")


def test_the_table_is_near_synthesis(tmp_path: Path, capsys: pytest.CaptureFixture[str]) -> None:
    """If this fails after a change to the hardware, run benchmarks/area_table.py."""
    (file := tmp_path / "small.yaml").write_text(SMALL)
    assert main(["area", "--architecture-spec", str(file), "-o", f"{tmp_path}/area.json"]) == 0
    true, table = json.loads((tmp_path / "area.json").read_text()), by_table(SMALL)
    assert true["method"] == "synthesis"
    assert table.logic == pytest.approx(true["total"] - true["parts"]["sram"], rel=0.1)
    assert true["parts"]["sram"] == pytest.approx(1024 * 8 * 8.05, rel=0.001)
    assert sum(true["parts"].values()) == pytest.approx(true["total"], abs=len(true["parts"]))
    ((kind,),) = (cgra["kinds"] for cgra in true["cgras"])
    assert (kind["tiles"], list(kind["units"])) == ([[0, 0], [1, 0]], ["add", "fadd"])
    # A register is at least its flip-flops.
    assert 8 * 32 * 20 < kind["parts"]["registers"] < 8 * 32 * 50
    printed = capsys.readouterr().out
    assert "unit fadd" in printed and "left out: vfmul" in printed


@pytest.mark.parametrize(
    ("old", "new", "part", "factor"),
    [
        ("ctrl_mem_items: 6", "ctrl_mem_items: 12", "control_memory", 1.8),
        ("num_registers: 8", "num_registers: 16", "registers", 1.9),
        ("word_bits: 32", "word_bits: 64", "crossbar", 1.9),
        ("[add,", "[add, mul,", "units", 1.5),
        ("banks: 2", "banks: 8", "bank_logic", 2),
        ("host:", "multi_cgra_defaults: {rows: 3}\nhost:", "sram", 2.99),
    ],
)
def test_a_part_grows_with_its_key(old: str, new: str, part: str, factor: float) -> None:
    assert by_table(SMALL.replace(old, new)).parts[part] > factor * by_table(SMALL).parts[part]


def test_an_ideal_array_has_an_area_and_says_what_is_assumed() -> None:
    area = by_table("")
    assert [len(kind.tiles) for kind, _ in area.cgras[0].kinds] == [4, 8, 4]
    assert area.sram == 0 < area.total
    assert "the file gives no number of banks; the logic is that for 16" in area.notes


def test_without_the_extra_the_table_serves() -> None:
    script = """import sys
sys.modules["amaranth"] = None
from neura.tools.cli import main
print(main(["area"]), main(["area", "--method", "synthesis"]), "xdsl" in sys.modules)"""
    done = subprocess.run([sys.executable, "-P", "-c", script], capture_output=True, text=True)
    assert "by table" in done.stdout and done.stdout.endswith("0 1 False\n")
    assert "pip install '.[rtl]'" in done.stderr


def test_too_large_an_array_is_not_synthesized() -> None:
    with pytest.raises(NeuraError, match="4096 pairs of a memory tile and a bank, and synthesis"):
        api.area(parse_array("per_cgra_defaults: {rows: 8, columns: 8}"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("cell (buf_1) {", "cell (buf_1 {", ":9:1: error: Yosys cannot map to this Liberty file"),
        ("area :", "size :", ":1:1: error: the library's cells have no areas"),
    ],
)
def test_a_bad_library_is_refused(tmp_path: Path, old: str, new: str, message: str) -> None:
    (file := tmp_path / "my cells; [x].lib").write_text(
        DEFAULT_LIBERTY.read_text().replace(old, new)
    )
    with pytest.raises(NeuraError) as caught:
        api.area(parse_array(SMALL), liberty=file)
    assert str(caught.value).startswith(f"{file}{message}")


@pytest.mark.skipif(not (shutil.which("sta") and TIMED_LIBERTY.exists()), reason="needs OpenSTA")
def test_a_pipeline_shortens_the_critical_path() -> None:
    library, adder = Library(TIMED_LIBERTY), Datapath("float_adder", (("fadd", ""),))
    whole, staged = (
        library.synthesize(Unit(datapath, 32)).critical_path.nanoseconds
        for datapath in (adder, adder._replace(latency=4, pipelined=True))
    )
    assert 1 < staged < whole / 2
