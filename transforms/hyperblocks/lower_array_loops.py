"""--lower-array-loops"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from ...analysis.loops import outermost_loops
from ...dialects.taskflow import tasks_in
from ..stock.lower_affine import lower_affine
from .marks import ON_HOST


def _lower_nests(owner: Operation) -> None:
    for loop in outermost_loops(owner):
        (_lower_nests if ON_HOST in loop.attributes else lower_affine)(loop)


@dataclass(frozen=True)
class LowerArrayLoops(ModulePass):
    """Does what --lower-affine does, to just the nests of tasks that are meant for the array.

    Host code stays affine, where a subscript or a bound costs the host no op of its own.
    """

    name = "lower-array-loops"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for task in tasks_in(op):
            _lower_nests(task)
