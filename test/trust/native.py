"""Runs a generated kernel on this machine, as `neura compile --check` does."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from neura.dialects.functions import select_function
from neura.driver import api
from neura.driver.check.native import NativeFunction
from neura.execution.data import Input, Outcome


def native_outcomes(c_text: str, inputs: list[list[Any]]) -> list[Outcome]:
    """What `kernel` gives on each list of arguments. Each run starts with fresh globals."""
    with TemporaryDirectory() as scratch:
        (path := Path(scratch, "kernel.c")).write_text(c_text)
        module = api.load(path)
        with NativeFunction(module.ir, select_function(module.ir), *module.source) as native:
            return [native.run(Input(args)) for args in inputs]
