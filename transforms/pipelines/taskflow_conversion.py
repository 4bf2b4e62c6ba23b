"""--taskflow-conversion"""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from ..manager import run_passes

_STEPS = (
    "--convert-affine-to-taskflow",
    "--construct-hyperblock-from-task",
    "--classify-counters",
    "--convert-taskflow-to-neura",
)


@dataclass(frozen=True)
class TaskflowConversionPass(ModulePass):
    """Makes tasks, then counters and hyperblocks, then kernels."""

    name = "taskflow-conversion"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        run_passes(ctx, op, _STEPS)
