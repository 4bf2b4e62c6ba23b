"""The manual's commands run, its examples are true, and its links lead somewhere."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT

from neura.target.architecture import parse_array

PAGES = {path.name: path for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
PRINTED = {
    "architecture.md": "check passed",
    "area-energy.md": "control_memory",
    "banks.md": "4 loads on bank 0 need II 4",
    "checking.md": "same results as the source, run natively",
    "compiling.md": "the store to bins at line 2 may feed the next iteration's load",
    "explore.md": "sweep",
    "extending.md": '"results": [27]',
    "hardware.md": 'rtl.json:"cycles"',
    "loops.md": "step 4",
    "mapping.md": "least II",
    "models.md": "the result is PyTorch's",
    "multi-cgra.md": "estimated_cycles",
    "neura-opt.md": "compiled_ii",
    "report.md": "fmul_fadd",
    "running.md": None,  # its commands write files
    "taskflow.md": "check passed",
    "zeonica.md": "checked on the input",
}


def blocks(page, language):
    text = PAGES[page].read_text("utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.S | re.M)


def shell(script):
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    done = subprocess.run(
        ["sh", "-ec", script], env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


@pytest.fixture(autouse=True)
def beside_the_examples(tmp_path, monkeypatch):
    for folder in ("benchmarks", "examples"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh")])
def test_commands(page):
    printed = shell("".join(blocks(page, "sh")))
    if PRINTED[page]:
        assert PRINTED[page] in printed
    else:
        source, array = (json.loads(Path(f"{n}.json").read_text()) for n in ("source", "array"))
        assert source.items() < array.items() and array["cycles"]
        assert "$enddefinitions" in Path("dot.vcd").read_text()
        assert "<svg" in Path("dot.html").read_text("utf-8")


def test_the_first_command_prints_what_the_readme_shows():
    command, printed, *_ = re.findall(
        r"^```\n(.*?)^```", PAGES["README.md"].read_text(), re.S | re.M
    )
    assert shell(command.rpartition(".venv/bin/")[2]) == printed


@pytest.mark.parametrize("page", ["python-api.md", "zeonica.md", "loops.md", "explore.md"])
def test_python(page):
    code = "".join(blocks(page, "python"))
    assert "assert " in code
    exec(code, {})


@pytest.mark.parametrize("page", ["architecture.md", "heterogeneous.md"])
def test_architecture_files(page):
    (text,) = blocks(page, "yaml")
    assert parse_array(text) != parse_array("")


def test_the_tutorial_shows_the_example_plugin():
    files = "absdiff.py", "test/lit.cfg.py", "pyproject.toml"
    text = "".join((ROOT / "examples" / "plugin" / name).read_text("utf-8") for name in files)
    shown = blocks("extending.md", "(?:python|toml)")
    assert shown and all(block in text for block in shown)


def anchors(path):
    headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_links(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "x", PAGES[page].read_text("utf-8"), flags=re.S)
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = PAGES[page].parent / file if file else PAGES[page]
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"
