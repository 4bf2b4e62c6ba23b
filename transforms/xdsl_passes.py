"""xDSL's own passes, as passes of our pipelines. Each is imported when it is first named."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, UnknownLoc
from xdsl.passes import ModulePass
from xdsl.transforms import get_all_passes

from ..dialects.context import add_xdsl_dialects
from ..dialects.location import location_of
from ..dialects.verifier import cause_of
from ..support.errors import NeuraError

PREFIX = "xdsl-"
"""Names xDSL's pass even where one of ours has its name."""


@cache
def xdsl_flags() -> dict[str, Callable[[], type[ModulePass]]]:
    return {
        prefix + name: load for prefix in ("", PREFIX) for name, load in get_all_passes().items()
    }


def _locate_new_ops(module: ModuleOp) -> None:
    """xDSL's passes give no location to what they make. An op nearby is the best guess."""
    for op in module.walk():
        if isinstance(op.location, UnknownLoc) and (near := op.prev_op or op.parent_op()):
            op.location = near.location


@cache
def xdsl_pass(flag: str) -> type[ModulePass]:
    """A subclass of xDSL's pass that has the name `flag`, and that fails with an error."""
    kind = xdsl_flags()[flag]()

    def apply(self: ModulePass, ctx: Context, op: ModuleOp) -> None:
        add_xdsl_dialects(ctx)
        try:
            kind.apply(self, ctx, op)
        except (NeuraError, BrokenPipeError):
            raise
        except Exception as error:  # they refuse input with every kind, and add a dump of the IR
            message = f"xDSL's pass --{flag} failed: {type(error).__name__}: {cause_of(error)}"
            raise NeuraError(message, location_of(op)) from error
        _locate_new_ops(op)

    fields = {"name": flag, "apply": apply, "__module__": kind.__module__, "__doc__": kind.__doc__}
    return type(kind.__name__, (kind,), fields)
