"""Writes C and LLVM IR to files, and checks C against native execution."""

from __future__ import annotations

import json
from functools import cache
from pathlib import Path
from typing import Any

from helpers import assert_same_outcome
from trust.native import native_outcomes
from xdsl.dialects.builtin import ModuleOp

from neura.dialects.context import make_context
from neura.dialects.verifier import verify
from neura.driver import api
from neura.execution.data import Outcome
from neura.execution.interpreter import interpret
from neura.frontend.load import SourceOptions, load
from neura.transforms.manager import run_passes


def file(folder: Path, text: str, suffix: str = ".ll") -> Path:
    (path := folder / f"k{suffix}").write_text(text)
    return path


@cache
def _native_outcomes(c: str, inputs: str) -> list[Outcome]:
    """One native build serves all the flags and passes that a source is tried with."""
    return native_outcomes(c, json.loads(inputs))


def checked(folder: Path, c: str, passes: str, *inputs: list[Any], cflags: str = "") -> ModuleOp:
    """The module after `passes`, which must behave as `int kernel(int, int, pointers...)` does."""
    ctx = make_context()
    module = load(ctx, file(folder, c, ".c"), SourceOptions(cflags=cflags))
    run_passes(ctx, module, passes)
    verify(module)
    for args, wanted in zip(inputs, _native_outcomes(c, json.dumps(inputs)), strict=True):
        assert_same_outcome(interpret(module, args, None, 10**6), wanted)
    return module


def outcomes(path: Path, args: list[Any], function: str | None = None) -> list[Outcome]:
    """What a file gives in the interpreter, and from a compiled folder."""
    module = api.load(path, function=function)
    interpreted = interpret(module.ir, args, function, 10**6)
    module.compile().save(folder := path.with_name("build"))
    return [interpreted, api.load_compiled(folder).program.simulate(args)]


def count(module: ModuleOp, name: str) -> int:
    return sum(op.name == name for op in module.walk())
