"""The manual's commands run, its examples are true, and its links lead somewhere."""

import json
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import typer.main
from helpers import ROOT

from neura.target.architecture import parse_array
from neura.tools import cli

PAGES = {path.name: path for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
# What the commands print, for pages that do not show it in a `text` block.
PRINTED = {
    "area-energy.md": "control_memory",
    "banks.md": "4 loads on bank 0 need II 4",
    "explore.md": "sweep",
    "extending.md": '"results": [27]',
    "files.md": "LOAD_INDEXED, [arg0]",
    "hardware.md": 'rtl.json:"cycles"',
    "loops.md": "step 4",
    "mapping.md": "least II",
    "models.md": "the result is PyTorch's",
    "multi-cgra.md": "estimated_cycles",
    "neura-opt.md": "compiled_ii",
    "report.md": "fmul_fadd",
    "taskflow.md": "check passed",
    "zeonica.md": "checked on the input",
}


def blocks(page, language):
    text = PAGES[page].read_text("utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.S | re.M)


def shell(script):
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    done = subprocess.run(
        ["sh", "-ec", "exec 2>&1\n" + script],
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


def missing_lines(shown, printed):
    """The lines of a page's sample output that were not printed, in that order.

    `...` stands for any text. Runs of blanks are alike, and so are all numbers, since each better
    mapping changes them; with NEURA_EXACT_MANUAL set, numbers count too.
    """

    def plain(text):
        text = text if os.environ.get("NEURA_EXACT_MANUAL") else re.sub(r"\d+([.,]\d+)*", "0", text)
        return [" ".join(line.split()) for line in text.splitlines()]

    rest, missing = plain(printed), []
    for line, wanted in zip(shown.splitlines(), plain(shown), strict=True):
        pattern = ".*".join(map(re.escape, wanted.split("...")))
        found = [i for i, candidate in enumerate(rest) if re.fullmatch(pattern, candidate)]
        if not found:
            missing.append(line)
        elif wanted != "...":
            rest = rest[found[0] + 1 :]
    return missing


@pytest.fixture(autouse=True)
def beside_the_examples(tmp_path, monkeypatch):
    for folder in ("benchmarks", "examples"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh")])
def test_commands(page):
    printed = shell("".join(blocks(page, "sh")))
    shown = "".join(blocks(page, "text"))
    assert shown or page in PRINTED
    assert PRINTED.get(page, "") in printed
    assert not missing_lines(shown, printed), printed
    if page == "running.md":
        source, *_, array = printed.splitlines()
        assert json.loads(source).items() < json.loads(array).items()
        assert "$enddefinitions" in Path("bins.vcd").read_text()
    if page == "walkthrough.md":
        assert blocks(page, "c") == [Path("examples/dot.c").read_text()]
        assert json.loads(Path("outcome.json").read_text())["results"] == [sum(range(256))]
        assert "<svg" in Path("dot.html").read_text("utf-8")
        assert "module neura_cgra" in Path("hardware/cgra.v").read_text()


def test_the_readme_lists_every_page_and_extra():
    readme = PAGES["README.md"].read_text("utf-8")
    assert set(re.findall(r"\(docs/([\w-]+\.md)", readme)) == set(PAGES) - {"README.md"}
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    assert [extra for extra in project["optional-dependencies"] if f"`{extra}`" not in readme] == []


def test_every_option_is_in_the_manual():
    manual = "".join(path.read_text("utf-8") for path in PAGES.values())
    main = typer.main.get_command(cli.app)
    commands = [main, *main.commands.values()]
    flags = {flag for command in commands for option in command.params for flag in option.opts}
    flags = {flag for flag in flags if flag.startswith("-")}
    assert "--check" in flags
    assert {flag for flag in flags if not re.search(rf"[ `]{flag}(?![a-z-])", manual)} == set()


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
