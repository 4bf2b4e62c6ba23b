"""Energy is the profile's counts times a table."""

import json
from pathlib import Path

import numpy as np
import pytest

from neura.driver import api
from neura.execution.energy import load_energy_table
from neura.support.errors import NeuraError
from neura.target.ops import OPS
from neura.tools.cli import main

SCALE = """
func.func @kernel(%a: memref<8xf32>, %k: f32) {
  affine.for %i = 0 to 8 {
    %x = affine.load %a[%i] : memref<8xf32>
    %y = arith.mulf %x, %k : f32
    affine.store %y, %a[%i] : memref<8xf32>
  }
  return
}"""
TABLE = """source: mine
units: {fmul: 2, add: 1, mul: 3, cmp: 7}
opcodes: {ICMP: 5, ICMP_EQ: 6e0}
other_op: 0
per_bit: {link: 1, register_read: 0.5, register_write: .25, bank: 2, control_memory: 0}
"""


@pytest.fixture(scope="module")
def compiled() -> api.Compiled:
    return api.parse(SCALE).compile(unroll=1)


def written(folder: Path, text: str) -> Path:
    (path := folder / "table.yaml").write_text(text)
    return path


def test_a_run_is_priced_by_the_users_table(compiled: api.Compiled, tmp_path: Path) -> None:
    table = written(tmp_path, TABLE.replace("add: 1, ", ""))
    profile = compiled.simulate(np.ones(8, np.float32), 2.0, energy_table=table).profile
    counts = profile.counts
    assert profile.energy.parts == {
        "ops": 8 * 2,
        "links": 64 * counts.link_transfers,
        "registers": 32 * counts.register_reads + 16 * counts.register_writes,
        "banks": 16 * 32 * 2,
        "control_memory": 0,
    }
    compiled.save(tmp_path / "build")
    arguments = {"args": [{"type": "f32", "shape": [8], "data": [1] * 8}, 2]}
    (tmp_path / "in.json").write_text(json.dumps(arguments))
    files = ["--input", f"{tmp_path}/in.json", "-o", f"{tmp_path}/out.json"]
    assert main(["simulate", f"{tmp_path}/build", *files, "--energy-table", str(table)]) == 0
    energy = json.loads((tmp_path / "out.json").read_text())["profile"]["energy"]
    assert (energy["total"], energy["source"]) == (profile.energy.total, "mine")


def test_the_default_table_says_what_it_is_and_prices_every_op(compiled: api.Compiled) -> None:
    energy = compiled.simulate(np.ones(8, np.float32), 2.0).profile.energy
    assert "estimate" in energy.source and energy.by_opcode["FMUL"] == pytest.approx(8 * 3.7)
    assert energy.parts["control_memory"] > 0
    table = load_energy_table()
    assert all(table.firing(op.opcode(k)) > 0 for op in OPS.values() for k in op.kinds or [""])


def test_the_most_particular_entry_wins(tmp_path: Path) -> None:
    table = load_energy_table(written(tmp_path, TABLE))
    opcodes = ("ICMP_EQ", "ICMP_NE", "FCMP_OEQ", "MUL_ADD", "EXP")
    assert list(map(table.firing, opcodes)) == [6, 5, 7, 4, 0]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("fmul: 2", "fmull: 2", "2:9: error: unknown unit 'fmull'\nnote: did you mean 'fmul'?"),
        ("fmul: 2", "fmul: -2", "2:15: error: 'fmul' must be a number from 0 to 1e+12, not '-2'"),
        ("fmul: 2", "fmul: .nan", "2:15: error: 'fmul' must be a number"),
        ("fmul: 2", "fmul: 1e999", "2:15: error: 'fmul' must be a number"),
        ("ICMP:", "ICMP_XX:", "3:11: error: unknown opcode 'ICMP_XX'"),
        ("ICMP:", "FUSED_OP:", "3:11: error: unknown opcode 'FUSED_OP'"),
        ("link: 1, ", "", "5:10: error: 'link' is missing"),
        ("source: mine\n", "", "1:1: error: 'source' is missing"),
        ("other_op: 0\n", "", "1:1: error: the table has no energy for EXP"),
    ],
)
def test_a_bad_table_is_refused(tmp_path: Path, old: str, new: str, message: str) -> None:
    path = written(tmp_path, TABLE.replace(old, new))
    with pytest.raises(NeuraError) as caught:
        load_energy_table(path).firing("EXP")
    assert str(caught.value).startswith(f"{path}:{message}")
