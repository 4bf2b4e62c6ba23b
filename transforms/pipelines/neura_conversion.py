"""--neura-conversion"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from ..manager import run_passes
from ..registry import pass_class
from .data_flow import LowerToDataFlow


@dataclass(frozen=True)
class NeuraConversion(ModulePass):
    """--lower-to-data-flow, --insert-data-mov, --map-to-accelerator and --generate-code."""

    name = "neura-conversion"

    function: str | None = None
    """The function for the array. By default all but `main` and those that others call."""
    output_dir: str = "."
    """The folder for the instruction files."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        LowerToDataFlow(self.function).apply(ctx, op)
        run_passes(ctx, op, "--insert-data-mov --map-to-accelerator")
        pass_class("generate-code")(output_dir=self.output_dir).apply(ctx, op)  # type: ignore[call-arg]
