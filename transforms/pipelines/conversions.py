"""--neura-conversion and --taskflow-conversion"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from neura.transforms.registry import pass_class, run_passes


@dataclass(frozen=True)
class NeuraConversion(ModulePass):
    """--lower-to-data-flow, --insert-data-mov, --map-to-accelerator and --generate-code."""

    name = "neura-conversion"

    function: str | None = None
    output_dir: str = "."

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        pass_class("lower-to-data-flow")(function=self.function).apply(ctx, op)  # type: ignore[call-arg]
        run_passes(ctx, op, "--insert-data-mov --map-to-accelerator")
        pass_class("generate-code")(output_dir=self.output_dir).apply(ctx, op)  # type: ignore[call-arg]


@dataclass(frozen=True)
class TaskflowConversion(ModulePass):
    """--convert-affine-to-taskflow, --construct-hyperblock-from-task, --classify-counters and
    --convert-taskflow-to-neura."""

    name = "taskflow-conversion"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        run_passes(ctx, op, "--convert-affine-to-taskflow --construct-hyperblock-from-task")
        run_passes(ctx, op, "--classify-counters --convert-taskflow-to-neura")
