"""--memory-access-streaming-fusion"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, OpResult
from xdsl.passes import ModulePass

from neura.analysis.effects import Touch, touches_of
from neura.analysis.ranges import TaskRanges
from neura.dialects.functions import functions_of
from neura.dialects.taskflow import tasks_in
from neura.transforms.loops.forwarding import remove_unread_buffers
from neura.transforms.loops.scalar_replacement import replace_scalars
from neura.transforms.stock.unused import remove_unused
from neura.transforms.tasks.fuse import Judge, fuse_related
from neura.transforms.tasks.stages import is_sealed, opened_as_loops


def _is_intermediate(touch: Touch) -> bool:
    target = touch.target
    return isinstance(target, OpResult) and target.op.name in ("memref.alloc", "memref.alloca")


def _streams(early: Touch, late: Touch) -> bool:
    return early.writes and not late.writes and _is_intermediate(early)


def drop_intermediate_buffers(function: Operation) -> None:
    """Keeps in values what an open task writes and reads back. Buffers left unread go."""
    changed = []
    for task in tasks_in(function):
        touches = [touch for touch in touches_of([task], TaskRanges()) if _is_intermediate(touch)]
        if len({touch.target for touch in touches}) < len(touches) and not is_sealed(task):
            replace_scalars(task)
            changed.append(task)
    remove_unread_buffers(function)
    for task in changed:
        remove_unused(task)


def stream_buffers(function: Operation, accept: Judge = lambda merger: True) -> None:
    with opened_as_loops(function):
        fuse_related(function, _streams, lambda m: m.absorbs_a_nest() and accept(m))
        drop_intermediate_buffers(function)


@dataclass(frozen=True)
class StreamingFusionPass(ModulePass):
    """Fuses the tasks that pass data through an allocated buffer, and passes it as a value instead.

        %t = memref.alloc
        task { for %i { %t[%i] = f(%x[%i]) } }    ->    task { for %i { %y[%i] = g(f(%x[%i])) } }
        task { for %i { %y[%i] = g(%t[%i]) } }

    The buffer and its allocation go once nothing else reads it.
    """

    name = "memory-access-streaming-fusion"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in functions_of(op).values():
            stream_buffers(function)
