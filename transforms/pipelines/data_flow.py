"""--lower-to-data-flow"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from ...dialects.context import array_of
from ...dialects.neura import accelerated_ops, is_dataflow
from ..llvm.inline import inline_calls
from ..lowering.assign_accelerator import AssignAccelerator
from ..manager import run_passes
from .compile import flags_for_graphs
from .stages import STAGES


@dataclass(frozen=True)
class LowerToDataFlow(ModulePass):
    """The stage `dataflow` of `neura compile`: from any input dialect to a fused graph."""

    name = "lower-to-data-flow"

    function: str | None = None
    """The function for the array. By default all but `main` and those that others call."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        if not accelerated_ops(op):
            AssignAccelerator(self.function).apply(ctx, op)
        are_graphs = all(map(is_dataflow, accelerated_ops(op)))
        flags = flags_for_graphs() if are_graphs else ["lower-memref-views", *STAGES["dataflow"]]
        for unit in () if are_graphs else accelerated_ops(op):
            inline_calls(
                unit, array_of(ctx)
            )  # a view may be made in one function and used in another
        run_passes(ctx, op, [flag for flag in flags if flag != AssignAccelerator.name])
