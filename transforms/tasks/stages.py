"""Lets task transforms see affine loops, whichever stage a task is at."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from xdsl.dialects.builtin import BoolAttr
from xdsl.ir import Attribute, Operation

from ...dialects.neura import holds_kernels
from ...dialects.taskflow import CounterOp, HyperblockOp, TaskOp, tasks_in
from ...dialects.taskflow.allocation import BINDING_KEYS
from ..hyperblocks.classify_counters import classify_counters
from ..hyperblocks.construct import construct_hyperblocks
from ..hyperblocks.to_scf import lower_hyperblocks
from ..loops.raise_scf import raise_scf
from ..stock.unused import remove_unused
from .edges import opened

_HAD_HYPERBLOCKS = "taskflow.had_hyperblocks"
"""On a task that is to get its hyperblocks back. True if its counters were classified."""


def is_sealed(task: TaskOp) -> bool:
    """Whether the task's loops have become kernels or branches, and can no longer be rearranged."""
    return holds_kernels(task) or len(task.body.blocks) > 1


def inherited_attributes(*tasks: TaskOp) -> dict[str, Attribute]:
    """The attributes for a task made from these. Their binding to CGRAs no longer holds."""
    pairs = (pair for task in reversed(tasks) for pair in task.attributes.items())
    return {key: value for key, value in pairs if key not in BINDING_KEYS}


@contextmanager
def opened_as_loops(function: Operation) -> Iterator[None]:
    """Opens the function's tasks, with loops in place of hyperblocks until the `with` ends."""
    for task in tasks_in(function):
        if not is_sealed(task) and any(isinstance(op, HyperblockOp) for op in task.walk()):
            counters = (op for op in task.body.ops if isinstance(op, CounterOp))
            is_classified = any("counter_id" in counter.attributes for counter in counters)
            task.attributes[_HAD_HYPERBLOCKS] = BoolAttr.from_bool(is_classified)
            lower_hyperblocks(task)
            raise_scf(task)
            remove_unused(task)
    with opened(function):
        yield
    for task in tasks_in(function):
        if (mark := task.attributes.pop(_HAD_HYPERBLOCKS, None)) is not None:
            construct_hyperblocks(task)
            if mark == BoolAttr.from_bool(True):
                classify_counters(task)
