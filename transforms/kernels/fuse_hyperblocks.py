"""--fuse-hyperblocks"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from neura.dialects.context import array_of
from neura.dialects.taskflow import tasks_in
from neura.transforms.kernels.partition import task_to_kernels


@dataclass(frozen=True)
class FuseHyperblocks(ModulePass):
    """Makes one kernel of a task's hyperblocks, each predicated on its place among the counters.

    Code before a loop runs in that loop's first round, code after it in its last, and values pass
    between rounds as iter_args. The host keeps a loop only if a bound inside it changes as it runs.

        hyperblock indices(%i, %j) {A}; hyperblock indices(%i, %k) {B}
          ->  neura.kernel { counters %i, %j, %k; if active(%j) {A}; if active(%k) {B} }
    """

    name = "fuse-hyperblocks"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for task in tasks_in(op):
            task_to_kernels(task, array_of(ctx), fuse=True)
