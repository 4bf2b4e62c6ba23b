"""A lit configuration for any suite of Neura tests. In a `lit.cfg.py`:

from neura.tools.lit_config import configure

configure(config)
"""

from __future__ import annotations

import atexit
import os
import shlex
import shutil
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

from lit.formats import ShTest

_MODULES = {
    "neura-opt": "neura.tools.opt",
    "mlir-neura-opt": "neura.tools.opt",
    "neura-compiler": "neura.tools.opt",
    "neura": "neura.tools.cli",
    "FileCheck": "filecheck",
}
"""What runs each command that a RUN line may name."""


def configure(config: Any, name: str = "neura") -> None:
    """Makes RUN lines use the Neura that lit's own Python has, whatever is on the PATH."""
    config.name = name
    config.test_format = ShTest()
    config.suffixes = {".mlir", ".ll", ".c", ".cpp", ".test"}
    config.excludes = {"Inputs", "Output"}
    if "PYTHONPATH" in os.environ:
        config.environment["PYTHONPATH"] = os.environ["PYTHONPATH"]
    # Commands go on the PATH, as a substitution would also rewrite the word in `grep neura`.
    search_path = config.environment.get("PATH", os.defpath)
    config.environment["PATH"] = f"{_launchers()}{os.pathsep}{search_path}"
    config.substitutions.append(("%python", shlex.quote(sys.executable)))


@cache
def _launchers() -> Path:
    """A folder with a script for each command, which lasts until lit ends."""
    folder = Path(tempfile.mkdtemp(prefix="neura-lit-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    # lit's own `diff` replaces PYTHONPATH for the rest of a test.
    path = os.environ.get("PYTHONPATH")
    restore = f'export PYTHONPATH="$PYTHONPATH":{shlex.quote(path)}\n' if path else ""
    for command, module in _MODULES.items():
        if os.name == "nt":
            (folder / f"{command}.bat").write_text(f'@"{sys.executable}" -P -m {module} %*\n')
        else:
            script = f'#!/bin/sh\n{restore}exec {shlex.quote(sys.executable)} -P -m {module} "$@"\n'
            (folder / command).write_text(script)
            (folder / command).chmod(0o700)
    return folder
