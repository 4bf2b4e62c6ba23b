"""Runs Yosys, and turns Amaranth designs into its input and into Verilog."""

from __future__ import annotations

import os
import re
import subprocess
import sys
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from amaranth.back import rtlil
from amaranth.hdl import Elaboratable, Signal
from amaranth.lib import wiring

from ..support.errors import NeuraError

# In a process of its own, since Yosys keeps global state and exits on an error.
_MAIN = "from pyosys import libyosys; libyosys.run_pass('script script.ys')"
_BLANK_CONTENTS = re.compile(
    r"  cell \$meminit_v2 .*\n(?:    parameter .*\n|    connect \\(?:ADDR|EN) .*\n|"
    r"    connect \\DATA \d+'0+\n)*  end\n"
)
"""Amaranth sets a memory to 0 at the start, which no SRAM does and which is slow to compile."""
_EMPTY_WIRE = re.compile(r"^ *wire \[-1:0\] .*\n", re.MULTILINE)
"""A signal of no bits. Nothing refers to it, but to Verilog it has two, and linters warn."""


def package_folder(name: str) -> Path:
    """Where a package is installed, without importing it."""
    spec = find_spec(name)
    assert spec and spec.origin
    return Path(spec.origin).parent


def run_tool(
    name: str, command: Sequence[str | Path], folder: Path, variables: Mapping[str, str] = {}
) -> str:
    """What a program prints when run in `folder`. If it fails, the error has its last words."""
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            env={**os.environ, **variables},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )
    except OSError as error:
        raise NeuraError(f"cannot run {name}: {error.strerror}") from None
    if done.returncode:
        lines = done.stdout.strip().splitlines()
        causes = [line for line in lines if "error" in line.lower()][:3] or lines[-3:]
        raise NeuraError(f"{name} failed with status {done.returncode}", notes=causes)
    return done.stdout


def run_yosys(script: str, files: Mapping[str, str], outputs: Sequence[str] = ()) -> dict[str, str]:
    """Runs a script in a folder that has `files`, and gives the `outputs` that it writes there."""
    with TemporaryDirectory(prefix="neura-") as name:
        folder = Path(name)
        for file, text in {**files, "script.ys": script}.items():
            (folder / file).write_text(text, encoding="utf-8")
        run_tool("Yosys", [sys.executable, "-P", "-c", _MAIN], folder)
        return {file: (folder / file).read_text(encoding="utf-8") for file in outputs}


def to_rtlil(design: Elaboratable, name: str = "top", ports: Sequence[Signal] | None = None) -> str:
    """The design in Yosys's own language. It has no paths, so it is the same on every machine."""
    return _BLANK_CONTENTS.sub("", rtlil.convert(design, name=name, ports=ports, emit_src=False))


def to_verilog(design: wiring.Component, name: str = "top") -> str:
    script = "read_rtlil in.il; proc -nomux -norom; memory_collect; write_verilog -norename out.v"
    text = run_yosys(script, {"in.il": to_rtlil(design, name)}, ["out.v"])["out.v"]
    return _EMPTY_WIRE.sub("", text)
