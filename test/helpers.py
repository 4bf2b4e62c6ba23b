"""Runs programs before and after passes. A source is MLIR text, or the path of any input file."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from xdsl.dialects.builtin import ModuleOp

from neura.dialects.context import make_context
from neura.dialects.parser import parse_module
from neura.execution.comparison import difference
from neura.execution.data import Outcome
from neura.execution.interpreter import interpret
from neura.transforms.manager import PassManager, run_passes
from neura.transforms.registry import make_passes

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


def structure(module: ModuleOp) -> list[object]:
    """Equal for two modules that differ at most in the names of values and in locations."""
    ops = list(module.walk())
    blocks = [block for op in ops for region in op.regions for block in region.blocks]
    values = [*(v for op in ops for v in op.results), *(v for b in blocks for v in b.args)]
    numbers = {each: number for number, each in enumerate((None, *blocks, *values))}
    return [
        *(value.type for value in values),
        *((op.name, dict(op.attributes), dict(op.properties)) for op in ops),
        *([numbers[each] for each in (op.parent, *op.operands, *op.successors)] for op in ops),
    ]


def run_and_watch(module: ModuleOp, passes: str, array: Path | None = None) -> set[str]:
    """Runs `passes`, and gives the flags, without options, of those that changed the module."""
    ctx, last, at_work = make_context(array), structure(module), set[str]()
    for step in make_passes(passes):
        PassManager().run(ctx, module, [step])
        if last != (last := structure(module)):
            at_work.add(f"--{step.name}")
    module.verify()
    return at_work


def _under_test(passes: str, tested: str) -> set[str]:
    flags = [f"--{step.name}" for step in make_passes(passes)]
    chosen = {f"--{step.name}" for step in make_passes(tested)} or {flags[-1]}
    assert chosen <= set(flags), f"{tested} is not among the passes"
    return chosen


def assert_same_behaviour(
    source: str | Path,
    passes: str,
    args: Sequence[Any] = (),
    *more_args: Sequence[Any],
    tested: str = "",
    changes: bool = True,
    function: str | None = None,
    array: Path | None = None,
    tolerance: float = 0.0,
) -> ModuleOp:
    """Checks that `passes` change no outcome on any list of arguments, and gives their output.

    A pass that does nothing keeps every outcome too. So each of the `tested` passes, by default
    the last one, must change the IR; with `changes=False`, none of them may.
    """
    after = (before := transform(source, "", array)).clone()
    at_work, chosen = run_and_watch(after, passes, array), _under_test(passes, tested)
    if changes:
        assert chosen <= at_work, f"nothing was changed by {sorted(chosen - at_work)}"
    else:
        assert not chosen & at_work, f"the IR was changed by {sorted(chosen & at_work)}"
    for each in (args, *more_args):
        wanted = interpret(before, each, function, MAX_STEPS)
        assert_same_outcome(interpret(after, each, function, MAX_STEPS), wanted, tolerance)
    return after


def assert_same_where_changed(
    sources: Iterable[str], passes: str, runs: Sequence[Sequence[Any]], count: int, tested: str = ""
) -> None:
    """`assert_same_behaviour` for random programs, of which a pass applies to only some.

    It draws `sources` until each tested pass has changed `count` of them, and runs just those.
    """
    lacking = dict.fromkeys(_under_test(passes, tested), count)
    for source in sources:
        after = (before := transform(source)).clone()
        if not (served := run_and_watch(after, passes) & lacking.keys()):
            continue
        for args in runs:
            got, wanted = (interpret(each, args, None, MAX_STEPS) for each in (after, before))
            assert (found := difference(got, wanted, 0.0)) is None, f"{found}, in:\n{source}"
        left = {flag: number - (flag in served) for flag, number in lacking.items()}
        if not (lacking := {flag: number for flag, number in left.items() if number}):
            return
    raise AssertionError(f"these passes changed too few programs, by so many: {lacking}")
