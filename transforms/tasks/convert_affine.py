"""--convert-affine-to-taskflow"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter

from ...analysis.loops import is_loop, ops_outside
from ...dialects.functions import selected_functions
from ...dialects.location import locate
from ...dialects.neura import KernelOp
from ...dialects.taskflow import TaskOp, tasks_in
from ..editing import redirect
from .edges import TaskNames, make_open_task, opened


def _is_off_host(op: Operation) -> bool:
    return isinstance(op, TaskOp | KernelOp) or _is_loose_loop(op)


def _is_loose_loop(op: Operation) -> bool:
    return is_loop(op) and not tasks_in(op)


def wrap_in_task(loop: Operation, name: str) -> TaskOp:
    """Puts an open task in the place of the loop."""
    assert loop.next_op is not None
    place, uses = InsertPoint.before(loop.next_op), [list(r.uses) for r in loop.results]
    loop.detach()
    task = locate(make_open_task(name, [loop], loop.results), loop)
    Rewriter.insert_op(task, place)
    for output, outside in zip(task.results, uses, strict=True):
        redirect(outside, output)
    return task


@dataclass(frozen=True)
class ConvertAffineToTaskflowPass(ModulePass):
    """Makes a task of every outermost loop, with an edge for every dependence.

        affine.for ... { store %a }          %a1 = taskflow.task(%a) { affine.for ...; yield %a }
        affine.for ... { load %a }     ->    %a2 = taskflow.task(%a1) { affine.for ...; yield %a }
        affine.for ... { store %a }          %a3 = taskflow.task(%a2) { affine.for ...; yield %a }

    A task yields what it writes, and what it only reads if a later task writes it.
    """

    name = "convert-affine-to-taskflow"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in selected_functions(op):
            if loops := list(filter(_is_loose_loop, ops_outside(function, _is_off_host))):
                names = TaskNames(function)
                with opened(function):
                    for loop in loops:
                        wrap_in_task(loop, names.fresh("Task"))
