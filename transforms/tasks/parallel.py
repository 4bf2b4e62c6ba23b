"""Finds the loops of a task whose iterations several CGRAs could share."""

from __future__ import annotations

from xdsl.dialects import affine
from xdsl.ir import Operation

from ...analysis.dependence import Dependences
from ...analysis.integers import length_of
from ...analysis.loops import is_loop
from ...analysis.ranges import Ranges
from ...dialects.taskflow import TaskOp
from ..loops.nests import body_ops, has_effect

_MOST_LEVELS = 3


def parallel_levels(task: TaskOp) -> dict[affine.ForOp, range]:
    """The parallel loops that hold all the task's work with constant bounds, outermost first."""
    levels: dict[affine.ForOp, range] = {}
    owner: Operation = task
    ranges, dependences = Ranges(), Dependences()
    while len(levels) < _MOST_LEVELS and not any(result.uses for result in owner.results):
        working = [op for op in body_ops(owner) if has_effect(op) or is_loop(op)]
        if len(working) != 1 or not isinstance(loop := working[0], affine.ForOp) or loop.results:
            break
        indices = ranges.constant_range(loop)
        is_long = indices and 1 < length_of(indices) < 2**63 // indices.step
        if indices and is_long and dependences.is_parallel(loop):
            levels[loop] = indices
        owner = loop
    return levels
