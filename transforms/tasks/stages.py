"""Lets task transforms see affine loops, whichever stage a task is at."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from xdsl.dialects import affine, scf
from xdsl.dialects.builtin import BoolAttr, IndexType
from xdsl.ir import Attribute, Operation
from xdsl.rewriter import Rewriter

from neura.dialects.location import locate
from neura.dialects.neura import KernelOp, LaunchOp
from neura.dialects.taskflow import CounterOp, HyperblockOp, TaskOp, tasks_in
from neura.dialects.taskflow.allocation import BINDING_KEYS
from neura.transforms.editing import terminator
from neura.transforms.stock.affine_maps import IndexForms, map_of
from neura.transforms.stock.unused import remove_unused
from neura.transforms.taskflow.classify_counters import classify_counters
from neura.transforms.taskflow.construct_hyperblocks import construct_hyperblocks
from neura.transforms.taskflow.edges import opened
from neura.transforms.taskflow.rebuild_loops import rebuild_loops

_HAD_HYPERBLOCKS = "taskflow.had_hyperblocks"
"""On a task that is to get its hyperblocks back. True if its counters were classified."""


def is_sealed(task: TaskOp) -> bool:
    """Whether the task's loops have become kernels or branches, and can no longer be rearranged."""
    has_kernels = any(isinstance(op, KernelOp | LaunchOp) for op in task.walk())
    return has_kernels or len(task.body.blocks) > 1


def inherited_attributes(*tasks: TaskOp) -> dict[str, Attribute]:
    """The attributes for a task made from these. Their binding to CGRAs no longer holds."""
    pairs = (pair for task in reversed(tasks) for pair in task.attributes.items())
    return {key: value for key, value in pairs if key not in BINDING_KEYS}


@contextmanager
def opened_as_loops(function: Operation) -> Iterator[None]:
    """Opens the function's tasks, with loops in place of hyperblocks until the `with` ends."""
    for task in tasks_in(function):
        if not is_sealed(task) and any(isinstance(op, HyperblockOp) for op in task.body.ops):
            counters = (op for op in task.body.ops if isinstance(op, CounterOp))
            is_classified = any("counter_id" in counter.attributes for counter in counters)
            task.attributes[_HAD_HYPERBLOCKS] = BoolAttr.from_bool(is_classified)
            rebuild_loops(task)
            for loop in [op for op in task.walk() if isinstance(op, scf.ForOp)]:
                _make_affine(loop)
            remove_unused(task)
    with opened(function):
        yield
    for task in tasks_in(function):
        if (mark := task.attributes.pop(_HAD_HYPERBLOCKS, None)) is not None:
            construct_hyperblocks(task)
            if mark == BoolAttr.from_bool(True):
                classify_counters(task)


def _make_affine(loop: scf.ForOp) -> None:
    form = IndexForms().form
    step = form(loop.step)
    if not isinstance(loop.lb.type, IndexType) or step.terms or step.constant < 1:
        return
    (lower, low), (upper, high) = map_of([form(loop.lb)]), map_of([form(loop.ub)])
    end = terminator(loop.body.block)
    Rewriter.replace_op(end, affine.YieldOp.get(*end.operands))
    body = Rewriter.move_region_contents_to_new_regions(loop.body)
    new = affine.ForOp.from_region(
        low, high, loop.iter_args, loop.result_types, lower, upper, body, step.constant
    )
    new.attributes |= loop.attributes
    Rewriter.replace_op(loop, locate(new, loop))
