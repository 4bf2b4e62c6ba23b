"""Tells the ops that the host must keep from the runs between them, which can be outlined."""

from __future__ import annotations

from collections.abc import Callable
from itertools import groupby

from xdsl.ir import Operation


def runs_between(owner: Operation, stays: Callable[[Operation], bool]) -> list[list[Operation]]:
    """The longest runs of ops in `owner`'s own blocks with no op that `stays` on the host.

    A terminator or a deallocation always stays.
    """

    def is_kept(op: Operation) -> bool:
        return op.next_op is None or op.name == "memref.dealloc" or stays(op)

    blocks = (block for region in owner.regions for block in region.blocks)
    return [list(run) for block in blocks for kept, run in groupby(block.ops, is_kept) if not kept]
