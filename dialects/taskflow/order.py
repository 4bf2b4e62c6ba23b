"""What waits for a task: the tasks that take its outputs, and the host."""

from __future__ import annotations

from collections.abc import Callable

from xdsl.ir import Operation, SSAValue
from xdsl.traits import IsTerminator

from ..effects import is_pure
from .task import ChannelOp, TaskOp

_LEAVE_CONTENTS_ALONE = frozenset(
    {"memref.alloc", "memref.alloca", "memref.dealloc", "memref.get_global", "llvm.alloca"}
)


def producer_of(value: SSAValue) -> TaskOp | None:
    """The task whose output the value is, directly or through channels."""
    while isinstance(value.owner, ChannelOp):
        value = value.owner.source
    return value.owner if isinstance(value.owner, TaskOp) else None


def producers_of(task: TaskOp) -> list[TaskOp]:
    """The tasks that must end before this one starts."""
    return list(dict.fromkeys(filter(None, map(producer_of, task.operands))))


def makes_host_wait(op: Operation) -> bool:
    """Whether the host runs `op` only after every task that it has started.

    That holds for an op that touches memory, branches, has regions or uses a task's output.
    """
    if isinstance(op, TaskOp | ChannelOp):
        return False
    if op.regions or op.has_trait(IsTerminator) or any(map(producer_of, op.operands)):
        return True
    return op.name not in _LEAVE_CONTENTS_ALONE and not is_pure(op)


def host_waits_after(task: TaskOp, is_detached: Callable[[Operation], bool]) -> bool:
    """Whether the host needs its tasks done before it comes to the next that it can hand off."""
    op = task.next_op
    while op is not None and not isinstance(op, TaskOp):
        if makes_host_wait(op):
            return True
        op = op.next_op
    return op is None or not is_detached(op)
