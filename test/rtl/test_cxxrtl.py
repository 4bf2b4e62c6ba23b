"""Building a design, its cache, and driving it."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from amaranth.hdl import Module
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out
from vcd.reader import TokenKind, tokenize

from neura.rtl.cache import cached, cached_text
from neura.rtl.cxxrtl import build
from neura.support.errors import NeuraError


class Summer(wiring.Component):
    """Adds up one word of its memory in each cycle."""

    address: In(2)
    total: Out(70)
    is_large: Out(1)

    def elaborate(self, platform):
        m = Module()
        m.submodules.words = words = memory.Memory(shape=16, depth=4, init=[1, 2, 3, 4])
        read, write = words.read_port(domain="comb"), words.write_port()
        m.d.comb += read.addr.eq(self.address), self.is_large.eq(self.total >= 50_000)
        m.d.comb += write.en.eq(self.total[-1])
        m.d.sync += self.total.eq(self.total + read.data)
        return m


def test_ports_are_seen_as_they_were_before_each_edge() -> None:
    with build(Summer, "summer").start() as sim:
        assert sim.play({"address": [3, 1, 0]}, ["total"]) == {"total": [0, 4, 6]}
        sim.settle()
        assert sim["total"] == 7
        assert sim.run(10**6, until="is_large") == 50_000 - 7 + 1
        sim.memory("words")[:2] = (1000).to_bytes(2, "little")
        assert sim.run(2) == 2
        assert sim["total"] == 51_001
    with build(lambda: pytest.fail("it is cached"), "summer").start() as sim:
        assert sim["total"] == 0


def test_a_waveform_is_written_even_if_the_run_fails(tmp_path: Path) -> None:
    model = build(Summer, "summer")
    with pytest.raises(KeyError), model.start(tmp_path / "run.vcd") as sim:
        sim.play({"address": [3, 1, 0]})
        sim["nothing"]
    with open(tmp_path / "run.vcd", "rb") as file:
        tokens = list(tokenize(file))
    (total,) = (t.var.id_code for t in tokens if t.kind == TokenKind.VAR and t.var.size == 70)
    changes = [token.vector_change for token in tokens if token.kind == TokenKind.CHANGE_VECTOR]
    assert [change.value for change in changes if change.id_code == total] == [0, 4, 6]
    assert [path.name for path in tmp_path.iterdir()] == ["run.vcd"]
    with pytest.raises(NeuraError, match="cannot write the waveform"), model.start(tmp_path):
        pass


def test_a_waveform_keeps_the_link_and_the_mode_of_what_it_replaces(tmp_path: Path) -> None:
    (private := tmp_path / "private.vcd").touch(0o600)
    (link := tmp_path / "link.vcd").symlink_to(private)
    with build(Summer, "summer").start(link):
        pass
    assert link.is_symlink() and "$enddefinitions" in private.read_text()
    assert private.stat().st_mode & 0o777 == 0o600


def test_one_of_several_builders_makes_a_file_and_damage_is_repaired(tmp_path, monkeypatch) -> None:
    monkeypatch.setenv("NEURA_CACHE", str(tmp_path))
    made = []

    def get(_: int = 0) -> str:
        return cached_text("entry", lambda: made.append(1) or "x" * 10**6)

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(get, range(4))) == {"x" * 10**6}
    assert len(made) == 1
    (tmp_path / "entry").write_text("x" * 1000)
    assert (len(get()), len(made)) == (10**6, 2)
    with pytest.raises(ZeroDivisionError):
        cached("other", lambda _: 1 / 0)
    assert [path.name for path in tmp_path.iterdir()] == ["entry"]


_WITH_PLUGIN = """
from dataclasses import replace
from pathlib import Path
from neura.rtl.cxxrtl import build
from neura.rtl.units.alu import Alu
from neura.support.plugins import load_plugins
from neura.target.array import uniform_array

load_plugins([Path("examples/plugin/absdiff.py")])
array = replace(uniform_array(), word_bits=32, latencies=(("absdiff", 2),), pipelined={"absdiff"})
with build(lambda: Alu(array, {("absdiff", ""): 0}), "absdiff").start() as sim:
    sim["enable"], sim["start"], sim["msb"] = 1, 1, 7
    print(sim.play({"sources__0": [3, -100, 0], "sources__1": [10, 100, 0]}, ["result"])["result"])
"""


def test_a_plugin_brings_its_circuit() -> None:
    checkout = Path(__file__).parents[2]
    command = [sys.executable, "-P", "-c", _WITH_PLUGIN]
    printed = subprocess.check_output(command, cwd=checkout, text=True)
    assert printed == f"[0, 7, {2**32 - 56}]\n"  # 200 wraps in an i8
