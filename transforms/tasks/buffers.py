"""Drops the buffers that only passed data between tasks which are now one (array contraction)."""

from __future__ import annotations

from xdsl.dialects.memref import AllocaOp, AllocOp
from xdsl.ir import Operation, OpResult

from ...analysis.access_summary import AccessSummary, summarize
from ...analysis.ranges import TaskRanges
from ...dialects.taskflow import tasks_in
from ..loops.forwarding import remove_unread_buffers
from ..loops.scalar_replacement import replace_scalars
from ..stock.unused import remove_unused
from .stages import is_sealed


def is_intermediate(summary: AccessSummary) -> bool:
    target = summary.target
    return isinstance(target, OpResult) and isinstance(target.op, AllocOp | AllocaOp)


def drop_intermediate_buffers(function: Operation) -> None:
    """Keeps in values what an open task writes and reads back. Buffers left unread go."""
    changed = []
    for task in tasks_in(function):
        summaries = [
            summary for summary in summarize([task], TaskRanges()) if is_intermediate(summary)
        ]
        if len({summary.target for summary in summaries}) < len(summaries) and not is_sealed(task):
            replace_scalars(task)
            changed.append(task)
    remove_unread_buffers(function)
    for task in changed:
        remove_unused(task)
