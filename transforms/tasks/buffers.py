"""Drops the buffers that only passed data between tasks which are now one (array contraction)."""

from __future__ import annotations

from xdsl.ir import Operation, OpResult

from neura.analysis.effects import Touch, touches_of
from neura.analysis.ranges import TaskRanges
from neura.dialects.taskflow import tasks_in
from neura.transforms.loops.forwarding import remove_unread_buffers
from neura.transforms.loops.scalar_replacement import replace_scalars
from neura.transforms.stock.unused import remove_unused
from neura.transforms.tasks.stages import is_sealed


def is_intermediate(touch: Touch) -> bool:
    target = touch.target
    return isinstance(target, OpResult) and target.op.name in ("memref.alloc", "memref.alloca")


def drop_intermediate_buffers(function: Operation) -> None:
    """Keeps in values what an open task writes and reads back. Buffers left unread go."""
    changed = []
    for task in tasks_in(function):
        touches = [touch for touch in touches_of([task], TaskRanges()) if is_intermediate(touch)]
        if len({touch.target for touch in touches}) < len(touches) and not is_sealed(task):
            replace_scalars(task)
            changed.append(task)
    remove_unread_buffers(function)
    for task in changed:
        remove_unused(task)
