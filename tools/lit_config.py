"""A lit configuration for any suite of Neura tests. In a `lit.cfg.py`:

from neura.tools.lit_config import configure

configure(config)
"""

from __future__ import annotations

import os
import shlex
import sys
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
    python = shlex.quote(sys.executable)
    for command, module in _MODULES.items():
        word = rf"(?<![^\s|;&]){command}(?![^\s|;&])"
        config.substitutions.append((word, f"{python} -P -m {module}"))
    config.substitutions.append(("%python", python))
