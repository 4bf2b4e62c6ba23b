"""--convert-taskflow-to-neura"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from neura.dialects.context import array_of
from neura.dialects.taskflow import tasks_in
from neura.transforms.kernels.partition import task_to_kernels


@dataclass(frozen=True)
class ConvertTaskflowToNeura(ModulePass):
    """Makes a kernel of each hyperblock. The host runs the loops that several of them share.

    A chain of counters goes on the array's counter units. A loop that finds none, or that stands
    whole in its hyperblock, runs as ordinary ops.

        %i = taskflow.counter; taskflow.hyperblock indices(%i) {...}
          ->  neura.kernel { %i = neura.counter; ... }
    """

    name = "convert-taskflow-to-neura"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for task in tasks_in(op):
            task_to_kernels(task, array_of(ctx), fuse=False)
