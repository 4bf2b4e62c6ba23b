"""--fuse-task"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from ...analysis.access_summary import AccessSummary
from ...analysis.loops import outermost_loops
from ...dialects.context import array_of
from ...dialects.functions import selected_functions
from ...dialects.taskflow import TaskOp, tasks_in
from ..editing import op_count
from ..loops.epilogues import SeparateEpilogues
from .buffers import drop_intermediate_buffers
from .edges import tasks_by_block
from .merge import Merger, Mover
from .parallel import parallel_levels
from .stages import is_sealed, opened_as_loops

MOST_OPS = 256
"""A task grows no larger by fusion, which keeps the work linear on a long chain of tasks."""
_MOST_PARTNERS = 6
OPS_PER_TILE = 4
"""A larger body leaves no room to unroll it."""

Relation = Callable[[AccessSummary, AccessSummary], bool]
"""Whether two tasks that touch one object in these ways, the earlier first, are worth fusing."""
MergeTest = Callable[[Merger], bool]
"""Whether to keep two tasks merged."""


def feeds(early: AccessSummary, late: AccessSummary) -> bool:
    return early.writes


def shares_an_input(early: AccessSummary, late: AccessSummary) -> bool:
    return not early.writes and not late.writes


def fuse_related(function: Operation, relation: Relation, accept: MergeTest) -> None:
    """Fuses each open task with the nearest earlier ones that it can, for as long as it can."""
    for tasks in tasks_by_block(function):
        fuser = _Fuser(relation, accept)
        for task in tasks:
            if not is_sealed(task):
                fuser.add(task)


class _Fuser:
    def __init__(self, relation: Relation, accept: MergeTest) -> None:
        self._relation, self._accept, self._mover = relation, accept, Mover()
        self._users: dict[object, dict[TaskOp, list[AccessSummary]]] = defaultdict(dict)

    def add(self, task: TaskOp) -> None:
        while fused := next(
            filter(None, (self._fuse(p, task) for p in self._partners(task))), None
        ):
            task = fused
        for summary in self._mover.summaries(task):
            self._users[summary.target].setdefault(task, []).append(summary)

    def _partners(self, task: TaskOp) -> list[TaskOp]:
        found = (p for t in self._mover.summaries(task) for p in islice(self._related(t), 2))
        return list(dict.fromkeys(found))[:_MOST_PARTNERS]

    def _related(self, summary: AccessSummary) -> Iterator[TaskOp]:
        for earlier, summaries in reversed(self._users[summary.target].items()):
            if any(
                self._relation(other, summary) and other.overlaps(summary) for other in summaries
            ):
                yield earlier

    def _fuse(self, first: TaskOp, second: TaskOp) -> TaskOp | None:
        if op_count(first) + op_count(second) > MOST_OPS or not first.is_before_in_block(second):
            return None
        if (behind := self._mover.ops_behind(first, second)) is None:
            return None
        merger = Merger(first, second, behind)
        if not (merger.depth and self._accept(merger)):
            merger.drop()
            return None
        for summary in self._mover.summaries(first):
            self._users[summary.target].pop(first, None)
        return merger.keep()


def _has_long_sums(ctx: Context, task: TaskOp) -> bool:
    """Whether it has a product or convolution that the tuner can give a kernel of its own."""
    return any(SeparateEpilogues().may_apply(ctx, nest) for nest in outermost_loops(task))


def _is_profitable(merger: Merger, ctx: Context) -> bool:
    """Whether a loop is saved, without the loss of loops that other CGRAs could have shared."""
    array = array_of(ctx)
    if not merger.absorbs_a_nest() or op_count(merger.task) > OPS_PER_TILE * len(array.tiles):
        return False
    # Inside a later reduction, such as a pooling, a product's outputs could not be blocked.
    if _has_long_sums(ctx, merger.first) and not _has_long_sums(ctx, merger.task):
        return False
    if len(array.fabrics) == 1 or parallel_levels(merger.task):
        return True
    return not any(map(parallel_levels, (merger.first, merger.second)))


@dataclass(frozen=True)
class FuseTaskPass(ModulePass):
    """Fuses a task with its producer, or with a sibling that reads the same buffer.

        task { for %i { A } }  task { for %i { B } }  ->  task { for %i { A  B } }

    This is loop fusion. The loops must run over the same indices, and are fused as deep as no
    dependence is reversed; if that forbids even the outermost, the tasks stay apart.
    """

    name = "fuse-task"

    if_profitable: bool = False
    """Fuse only a producer and its consumer that become one small loop, and pass the data between
    them as values."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in (f for f in selected_functions(op) if len(tasks_in(f)) > 1):
            with opened_as_loops(function):
                if self.if_profitable:
                    fuse_related(function, feeds, partial(_is_profitable, ctx=ctx))
                    drop_intermediate_buffers(function)
                else:
                    for relation in (feeds, shares_an_input):
                        fuse_related(function, relation, lambda merger: True)
