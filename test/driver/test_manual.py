"""Runs the examples on the pages about running programs."""

import re
import shlex

import pytest
from helpers import ROOT

from neura.tools.cli import main


@pytest.fixture(autouse=True)
def beside_the_benchmarks(tmp_path, monkeypatch):
    (tmp_path / "benchmarks").symlink_to(ROOT / "benchmarks")
    monkeypatch.chdir(tmp_path)


def examples(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    found = re.findall(rf"^```{language}\n(.*?)^```", text, re.S | re.M)
    assert found
    return "".join(found)


@pytest.mark.parametrize(
    ("page", "files"),
    [
        ("running.md", ["source.json", "array.json", "dot.vcd", "dot.html"]),
        ("explore.md", ["sweep/results.csv", "sweep/pareto.svg"]),
    ],
)
def test_commands(tmp_path, page, files):
    for line in examples(page, "sh").splitlines():
        assert main(shlex.split(line)[1:]) == 0, line
    assert all((tmp_path / name).stat().st_size for name in files)


def test_python():
    exec(examples("python-api.md", "python"), names := {})
    assert names["outcome"].cycles
