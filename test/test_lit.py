"""Runs the lit suite, a folder at a time, so that pytest is the one test command."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT

from neura.transforms.registry import flag_name, pass_places

FOLDERS = [*sorted((ROOT / "test" / "lit").iterdir()), ROOT / "examples" / "plugin" / "test"]


@pytest.mark.parametrize("folder", [*filter(Path.exists, FOLDERS)], ids=lambda path: path.name)
def test_lit(folder: Path) -> None:
    lit = [sys.executable, "-c", "from lit.main import main; main()"]
    command = [*lit, "--verbose", "--workers=1", "--skip-test-time-recording", str(folder)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def test_each_pass_has_a_lit_test() -> None:
    """A pass counts if a RUN line names it in a file that has FileCheck look at some output."""
    flags = set[str]()
    for path in (ROOT / "test" / "lit").rglob("*.*"):
        text = path.read_text("utf-8")
        words = " ".join(re.findall(r"\bRUN:(.*)", text)).split()
        if "FileCheck" in words and "REQUIRES:" not in text:  # that one may be skipped
            flags |= {flag_name(word) for word in words if word.startswith("-")}
    assert not sorted(pass_places().keys() - flags)
