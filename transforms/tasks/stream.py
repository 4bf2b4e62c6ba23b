"""--memory-access-streaming-fusion"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from ...analysis.access_summary import AccessSummary
from ...dialects.functions import functions_of
from .buffers import drop_intermediate_buffers, is_intermediate
from .fuse import fuse_related
from .merge import Merger
from .stages import opened_as_loops


def _streams(early: AccessSummary, late: AccessSummary) -> bool:
    return early.writes and not late.writes and is_intermediate(early)


@dataclass(frozen=True)
class StreamingFusionPass(ModulePass):
    """Fuses the tasks that pass data through an allocated buffer, and passes it as a value instead.

        %t = memref.alloc
        task { for %i { %t[%i] = f(%x[%i]) } }    ->    task { for %i { %y[%i] = g(f(%x[%i])) } }
        task { for %i { %y[%i] = g(%t[%i]) } }

    This is loop fusion with array contraction: the buffer goes once nothing else reads it.
    """

    name = "memory-access-streaming-fusion"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in functions_of(op).values():
            with opened_as_loops(function):
                fuse_related(function, _streams, Merger.absorbs_a_nest)
                drop_intermediate_buffers(function)
