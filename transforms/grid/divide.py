"""Index-set splitting: divides a task's parallel iterations among tasks that can run together.

    task { for %i = 0 to 8 { A(%i) } }  ->  task(0) { for %i = 0 to 4 { A(%i + 0) } }
                                            task(4) { for %i = 0 to 4 { A(%i + 4) } }

The parts take their first index as an input, so those of equal size share their kernels.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import combinations, pairwise, product
from math import prod
from typing import NamedTuple

from xdsl.dialects import affine
from xdsl.dialects.builtin import IntegerAttr, StringAttr, UnitAttr, i64
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...analysis.access_summary import AccessSummary, conflict, summarize
from ...analysis.alias import is_exclusive
from ...analysis.integers import length_of
from ...analysis.linear import Linear
from ...analysis.loops import contains_loop, is_loop
from ...analysis.ranges import Interval, TaskRanges
from ...dialects.taskflow import TaskOp
from ...dialects.taskflow.task import OPAQUE
from ..editing import constant_before, erase, is_defined_in, redirect
from ..hyperblocks.marks import PARTS
from ..loops.nests import body_ops, index_of
from ..stock.affine_maps import set_bounds, value_of
from ..tasks.edges import TaskNames
from ..tasks.parallel import parallel_levels
from ..tasks.stages import inherited_attributes, is_sealed


class Part(NamedTuple):
    indices: dict[affine.ForOp, range]
    """What it runs of each divided loop."""
    share: float
    summaries: list[AccessSummary]


def _stretches(indices: range, count: int) -> list[range]:
    size, longer = divmod(length_of(indices), count)
    starts = [k * size + min(k, longer) for k in range(count + 1)]
    return [indices[start:end] for start, end in pairwise(starts)]


def _parts(
    task: TaskOp, levels: dict[affine.ForOp, range], counts: dict[affine.ForOp, int]
) -> list[Part]:
    parts = []
    for stretches in product(*(_stretches(levels[loop], n) for loop, n in counts.items())):
        indices = dict(zip(counts, stretches, strict=True))
        ranges = TaskRanges({index_of(loop): Interval(r[0], r[-1]) for loop, r in indices.items()})
        share = prod(length_of(r) / length_of(levels[loop]) for loop, r in indices.items())
        parts.append(Part(indices, share, summarize([task], ranges)))
    return parts


def _are_independent(task: TaskOp, parts: list[Part]) -> bool:
    """Whether no edge would join two of the parts. Each has its own inner buffers."""

    def is_shared(summary: AccessSummary) -> bool:
        target = summary.target
        return not (
            isinstance(target, SSAValue) and is_exclusive(target) and is_defined_in(target, task)
        )

    shared = [list(filter(is_shared, part.summaries)) for part in parts]
    return not any(conflict(a, b) for a, b in combinations(shared, 2))


def divisions(task: TaskOp, count: int) -> Iterator[list[Part]]:
    """The ways to cut an open task in `count` parts, by one loop or two, even ones first."""
    levels = {} if is_sealed(task) else parallel_levels(task)
    # An innermost loop keeps two trips, or there would be no loop left for the array.
    most = {loop: length_of(r) // (1 if contains_loop(loop) else 2) for loop, r in levels.items()}
    choices = [{loop: count} for loop in levels]
    for outer, inner in combinations(levels, 2):
        even = [n for n in range(2, count) if count % n == 0 and length_of(levels[outer]) % n == 0]
        choices += [{outer: n, inner: count // n} for n in even[-1:]]
    choices.sort(key=lambda counts: any(length_of(levels[loop]) % n for loop, n in counts.items()))
    for counts in choices:
        if all(n <= most[loop] for loop, n in counts.items()):
            parts = _parts(task, levels, counts)
            yield from [parts] if _are_independent(task, parts) else []


def _task_for(task: TaskOp, part: Part) -> TaskOp:
    copies: dict[SSAValue, SSAValue] = {}
    copy = task.clone(copies)
    copy.attributes = inherited_attributes(task)
    Rewriter.insert_op(copy, InsertPoint.before(task))
    for loop, indices in part.indices.items():
        _restrict(copies[index_of(loop)], indices, copy)
    for each in filter(is_loop, copy.walk()):
        each.attributes[PARTS] = IntegerAttr(round(1 / part.share), i64)
    return copy


@contextmanager
def on_trial(task: TaskOp, part: Part) -> Iterator[TaskOp]:
    """The task that a part would become, which stands beside the whole until the `with` ends."""
    before = task.prev_op
    try:
        yield _task_for(task, part)
    finally:
        while task.prev_op is not None and task.prev_op is not before:
            erase(task.prev_op)


def divide(task: TaskOp, parts: list[Part], names: TaskNames) -> list[TaskOp]:
    """Replaces an open task by one for each part."""
    tasks = [_task_for(task, part) for part in parts]
    for each in tasks:
        each.task_name = StringAttr(names.fresh(task.task_name.data))
    erase(task)
    return tasks


def _restrict(index: SSAValue, indices: range, task: TaskOp) -> None:
    loop, uses = index.owner.parent_op(), list(index.uses)
    assert isinstance(loop, affine.ForOp)
    offset = constant_before(task, indices.start)
    assert isinstance(offset.owner, Operation)
    offset.owner.attributes[OPAQUE] = UnitAttr()
    set_bounds(loop, [Linear(0)], [Linear(length_of(indices) * indices.step)])
    shifted = value_of(Linear.of(index) + Linear.of(offset), body_ops(loop)[0])
    redirect(uses, shifted)
