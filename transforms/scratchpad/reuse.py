"""--reuse-buffers"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import ClassVar, NamedTuple

from xdsl.context import Context
from xdsl.dialects import affine, memref, scf
from xdsl.dialects.builtin import MemRefType, ModuleOp
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter

from ...analysis.alias import objects_of
from ...dialects import neura, taskflow
from ...dialects.context import array_of
from ...dialects.effects import is_allocation
from ...dialects.functions import selected_functions
from ...dialects.location import locate
from ...support.limits import MAX_MEMORY_BYTES
from ..editing import move_before
from .capacity import allocated_size, fullest_moment, total_size

_WORTH_A_CYCLE = 4096
"""Bytes. To free a buffer costs the host a cycle, and to fill one of this size costs hundreds."""
_STORES = affine.StoreOp, memref.StoreOp
_FOLLOWED = (
    *(affine.LoadOp, memref.LoadOp, memref.DimOp, neura.KernelOp),
    *(taskflow.TaskOp, taskflow.ChannelOp, taskflow.YieldOp),
)
"""The users after which `objects_of` still finds the buffer, if they pass it on at all."""


class _Lifetime(NamedTuple):
    """`first` and `last` stand in the function's own block, and are or contain users."""

    allocation: memref.AllocOp
    first: Operation
    last: Operation


def _buffers_used_by(root: Operation) -> Iterator[tuple[SSAValue, bool]]:
    """Each memref operand under `root`, and whether its buffer may escape there."""
    for op in root.walk():
        for index, value in enumerate(op.operands):
            if isinstance(value.type, MemRefType):
                is_followed = isinstance(op, _FOLLOWED) or (isinstance(op, _STORES) and index > 0)
                yield value, not is_followed


def _lifetimes(block: Block) -> list[_Lifetime]:
    """Of the buffers that the block allocates, and that nothing frees, returns or stores."""
    users: dict[object, list[Operation]] = {}
    escaped, origins = set[object](), cache(objects_of)
    for op in block.ops:
        for value, escapes in _buffers_used_by(op):
            for origin in origins(value):
                users.setdefault(origin, []).append(op)
                escaped.update([origin] * escapes)
    return [
        _Lifetime(op, own[0], own[-1])
        for op in block.ops
        if isinstance(op, memref.AllocOp) and op.memref not in escaped
        if (own := users.get(op.memref))
    ]


def _free_after(lifetime: _Lifetime, waits: bool) -> None:
    free: Operation = locate(memref.DeallocOp.get(lifetime.allocation), lifetime.allocation)
    if waits:  # the host runs an op with a region only when its tasks have ended
        body = Region(Block([free, locate(scf.YieldOp(), free)]))
        free = locate(scf.ExecuteRegionOp([], body), free)
    Rewriter.insert_op(free, InsertPoint.after(lifetime.last))


@dataclass(frozen=True)
class ReuseBuffers(ModulePass):
    """Allocates a buffer just before its first use and frees it after its last, for later ones.

    Buffers under 4 KiB are freed only if the program would not fit its memory otherwise. So are all
    buffers on several CGRAs, where the host has to wait for their tasks first.

        %a = alloc; %b = alloc; %c = alloc; A(%a); B(%a, %b); C(%b, %c)
          ->  %a = alloc; A(%a); %b = alloc; B(%a, %b); dealloc %a; %c = alloc; C(%b, %c)
    """

    name = "reuse-buffers"

    needs_whole_program: ClassVar[bool] = True

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        array = array_of(ctx)
        room, is_grid = array.capacity or MAX_MEMORY_BYTES, len(array.fabrics) > 1
        for function in selected_functions(op):
            block, *others = function.regions[0].blocks
            if others or not any(isinstance(each, memref.AllocOp) for each in block.ops):
                continue
            objects = fullest_moment(op, function)
            is_open = array.capacity and any(each.size is None for each in objects)
            is_tight = total_size(objects) > room
            if is_grid and not is_tight:
                continue
            lifetimes = [
                each
                for each in _lifetimes(block)
                if is_tight
                or is_open
                or (allocated_size(each.allocation) or _WORTH_A_CYCLE) >= _WORTH_A_CYCLE
            ]
            for each in lifetimes:
                move_before(each.allocation, each.first)
            latest = [each for each in block.ops if any(map(is_allocation, each.walk()))][-1]
            for each in [each for each in lifetimes if each.last.is_before_in_block(latest)]:
                _free_after(each, waits=is_grid)
