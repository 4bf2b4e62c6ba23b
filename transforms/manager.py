"""Runs lists of passes, and prints, times and verifies the IR between them."""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeVar

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from ..dialects.location import location_of
from ..dialects.verifier import verify
from ..support.errors import NeuraError
from ..support.garbage import collecting_rarely
from .registry import flag_name, make_passes, pass_class
from .timing import Timer

ALL = "*"
"""Stands for every pass, among those at which the IR is printed."""

_Shared = TypeVar("_Shared")
_SHARED: ContextVar[dict[Hashable, Any] | None] = ContextVar("shared", default=None)


def shared(make: Callable[..., _Shared], *args: Hashable) -> _Shared:
    """`make(*args)`, made once for all the passes of the running pipeline.

    This is how the mapping that a trial has found reaches --map-to-accelerator.
    """
    if (made := _SHARED.get()) is None:
        return make(*args)
    if (make, args) not in made:
        made[make, args] = make(*args)
    found: _Shared = made[make, args]
    return found


def passes_named(names: Iterable[str], everything: bool) -> list[str]:
    """The passes in options such as `--mlir-print-ir-after=cse,canonicalize`, checked."""
    listed = [pass_class(flag_name(name)).name for text in names for name in text.split(",")]
    return [*listed, *[ALL] * everything]


@dataclass
class PassManager:
    print_before: Collection[str] = ()
    """The names of the passes ahead of which the IR goes to stderr."""
    print_after: Collection[str] = ()
    print_after_failure: bool = False
    generic: bool = False
    debuginfo: bool = False
    verify_each: bool = False
    """Whether our own passes are followed by the verifier too. Those of others always are."""
    explain_crashes: bool = False
    """Whether an exception in a pass becomes an error that names the pass."""
    timer: Timer = field(default_factory=Timer)

    @collecting_rarely()
    def run(self, ctx: Context, module: ModuleOp, passes: Sequence[ModulePass]) -> None:
        outer = _SHARED.get()
        token = _SHARED.set({} if outer is None else outer)
        try:
            for step in passes:
                self._run_one(ctx, module, step)
        finally:
            _SHARED.reset(token)

    def text_of(self, module: ModuleOp, generic: bool = False) -> str:
        from ..dialects.printer import print_module

        return print_module(module, generic or self.generic, self.debuginfo)

    def _run_one(self, ctx: Context, module: ModuleOp, step: ModulePass) -> None:
        if ALL in self.print_before or step.name in self.print_before:
            self._dump("Before", step, module)
        try:
            with self.timer.measure(type(step).__name__):
                self._apply(ctx, module, step)
                if self.verify_each or not type(step).__module__.startswith("neura."):
                    verify_after(step, module)
        except NeuraError:
            if self.print_after_failure:
                self._dump("After", step, module, has_failed=True)
            raise
        if ALL in self.print_after or step.name in self.print_after:
            self._dump("After", step, module)

    def _apply(self, ctx: Context, module: ModuleOp, step: ModulePass) -> None:
        try:
            step.apply(ctx, module)
        except Exception as error:
            if isinstance(error, NeuraError | BrokenPipeError) or not self.explain_crashes:
                raise
            cause = f"{type(error).__name__}: {error}".splitlines()[0]
            note = "this is a fault in the pass; --traceback shows where"
            raise NeuraError(
                f"--{step.name} crashed: {cause}", location_of(module), [note]
            ) from None

    def _dump(
        self, when: str, step: ModulePass, module: ModuleOp, has_failed: bool = False
    ) -> None:
        title = f"{type(step).__name__}{' Failed' * has_failed} ({step.name})"
        # Only the generic form is sure to print IR that may be malformed.
        text = self.text_of(module, generic=has_failed)
        print(f"// -----// IR Dump {when} {title} //----- //\n{text}\n", file=sys.stderr)


def verify_after(step: ModulePass, module: ModuleOp) -> None:
    try:
        verify(module)
    except NeuraError as error:
        error.notes += (f"found after --{step.name}",)
        raise


def run_passes(ctx: Context, module: ModuleOp, flags: str | Iterable[str]) -> None:
    """Runs passes written as on the command line, in order."""
    PassManager().run(ctx, module, make_passes(flags))
