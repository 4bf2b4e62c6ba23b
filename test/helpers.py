"""Runs programs before and after passes. A source is MLIR text, or the path of any input file."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from xdsl.dialects.builtin import ModuleOp

from neura.dialects.context import make_context
from neura.dialects.parser import parse_module
from neura.execution.comparison import difference
from neura.execution.data import Outcome
from neura.execution.interpreter import interpret

ROOT = Path(__file__).parent.parent
KERNELS = ROOT / "benchmarks" / "kernels"
MAX_STEPS = 10_000_000


def buffer(type: str, data: Sequence[float], shape: Sequence[int] | None = None) -> dict[str, Any]:
    """An argument for a pointer or a memref."""
    return {"type": type, "data": list(data), **({"shape": list(shape)} if shape else {})}


def source_of(kernel: str) -> Path:
    """A benchmark kernel's source, in a form that needs no C compiler."""
    affine = KERNELS / kernel / "kernel.mlir"
    return affine if affine.exists() else affine.with_suffix(".ll")


def transform(source: str | Path, passes: str = "", array: Path | None = None) -> ModuleOp:
    """The verified module after `passes`, on the array that the file `array` describes."""
    ctx = make_context(array)
    if isinstance(source, Path):
        from neura.frontend.load import load

        module = load(ctx, source)
    else:
        module = parse_module(ctx, source, "test.mlir")
    if passes:
        from neura.transforms.manager import run_passes

        run_passes(ctx, module, passes)
        module.verify()
    return module


def run(
    source: str | Path,
    args: Sequence[Any] = (),
    passes: str = "",
    *,
    function: str | None = None,
    array: Path | None = None,
) -> Outcome:
    """What the program gives on `args`, after `passes`."""
    return interpret(transform(source, passes, array), args, function, MAX_STEPS)


def assert_same_outcome(got: Outcome, wanted: Outcome, tolerance: float = 0.0) -> None:
    found = difference(got, wanted, tolerance)
    assert found is None, found


def assert_same_behaviour(
    source: str | Path,
    passes: str,
    args: Sequence[Any] = (),
    *more_args: Sequence[Any],
    function: str | None = None,
    array: Path | None = None,
    tolerance: float = 0.0,
) -> ModuleOp:
    """Checks that `passes` change no outcome on any list of arguments, and gives their output."""
    before, after = transform(source, "", array), transform(source, passes, array)
    for each in (args, *more_args):
        wanted = interpret(before, each, function, MAX_STEPS)
        assert_same_outcome(interpret(after, each, function, MAX_STEPS), wanted, tolerance)
    return after
