"""--assign-accelerator"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from ...dialects.functions import callable_functions, callees_of, has_entry, select_function
from ...dialects.neura import KernelOp, holds_kernels
from ...dialects.neura.control import ACCELERATOR
from ...dialects.xdsl_internals import ops_under


def assign_accelerator(owner: Operation) -> None:
    """Marks the kernels under `owner`, or `owner` itself if it has none."""
    kernels: list[Operation] = [op for op in ops_under(owner) if isinstance(op, KernelOp)]
    owner.attributes.pop("accelerator", None)
    for op in kernels or [owner]:
        op.attributes["accelerator"] = ACCELERATOR


@dataclass(frozen=True)
class AssignAccelerator(ModulePass):
    """Marks what runs on the array with `accelerator = "neura"`: a function's kernels, else itself.

    It passes over a `main` without kernels, and functions that another marked one calls.
    `function` picks one.
    """

    name = "assign-accelerator"

    function: str | None = None
    """Mark only this function."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        if self.function or has_entry(op):
            assign_accelerator(select_function(op, self.function))
            return
        functions = {
            name: f
            for name, f in callable_functions(op).items()
            if name != "main" or holds_kernels(f)  # an exported model is called main
        }
        helpers = {c for name, f in functions.items() for c in callees_of(f) if c != name}
        for name, function in functions.items():
            if name not in helpers:
                assign_accelerator(function)
