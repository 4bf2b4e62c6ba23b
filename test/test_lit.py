"""Runs the lit suite, a folder at a time, so that pytest is the one test command."""

import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT

FOLDERS = [*sorted((ROOT / "test" / "lit").iterdir()), ROOT / "examples" / "plugin" / "test"]


@pytest.mark.parametrize("folder", [*filter(Path.exists, FOLDERS)], ids=lambda path: path.name)
def test_lit(folder: Path) -> None:
    lit = [sys.executable, "-c", "from lit.main import main; main()"]
    command = [*lit, "--verbose", "--workers=1", "--skip-test-time-recording", str(folder)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
