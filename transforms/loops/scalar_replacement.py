"""--affine-scalrep"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import affine
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter

from neura.analysis.access import Access, accesses_in
from neura.analysis.dependence import Dependences
from neura.dialects.neura import UndefOp
from neura.transforms.editing import (
    erase,
    insert_before,
    is_defined_in,
    move_before,
    rebuilt,
    terminator,
)
from neura.transforms.loops.forwarding import cell_of, forward_values, remove_unread_buffers
from neura.transforms.loops.nests import affine_loops, always_runs


def _accumulators(loop: affine.ForOp) -> list[list[Access]]:
    """Groups of accesses, in order, to one fixed cell that nothing else in the loop touches."""
    dependences, accesses = Dependences(), accesses_in(loop)
    groups: dict[Hashable, list[Access]] = defaultdict(list)
    for access in accesses:
        address = access.op.operands[int(access.writes) :]
        is_fixed = access.op.parent_op() is loop and not any(
            is_defined_in(v, loop) for v in address
        )
        if is_fixed and (cell := cell_of(access, dependences)):
            groups[cell].append(access)
    return [
        group
        for group in groups.values()
        if any(access.writes for access in group)
        and not any(a not in group and dependences.can_meet(group[0], a, [loop]) for a in accesses)
    ]


def _promote(loop: Operation, group: list[Access]) -> Operation:
    """Carries a cell in a new iter_arg. Returns the loop that replaces `loop`."""
    first, last = group[0], next(access for access in reversed(group) if access.writes)
    type = last.op.operands[0].type
    body = loop.regions[0].block
    current: SSAValue = body.insert_arg(type, len(body.args))
    for access in group:
        if access.writes:
            current = access.op.operands[0]
        else:
            access.op.results[0].replace_all_uses_with(current)
    if first.writes:  # the first trip sets it, so any value will do
        init = insert_before(loop, UndefOp(type))
    else:
        move_before(first.op, loop)
        init = first.op.results[0]
    terminator(body).operands = [*terminator(body).operands, current]
    new = rebuilt(loop, [*loop.operands, init], [*loop.result_types, type])
    Rewriter.replace_op(loop, [], new.results[:-1])
    last.op.detach()
    last.op.operands[0] = new.results[-1]
    Rewriter.insert_op(last.op, InsertPoint.after(new))
    for access in group:
        if access.op.parent is body:
            erase(access.op)
    return new


def replace_scalars(root: Operation) -> None:
    forward_values(root)
    promoted = False
    for loop in filter(always_runs, affine_loops(root)):
        current: Operation = loop
        for group in _accumulators(loop):
            current, promoted = _promote(current, group), True
    if promoted:
        forward_values(root)
    remove_unread_buffers(root)


@dataclass(frozen=True)
class AffineScalrep(ModulePass):
    """Keeps values out of memory: forwards stores to loads, merges equal loads, drops dead stores
    and unread buffers, and carries accumulators in iter_args.

        for %k { %c[%i] = %c[%i] + %x }  ->  %c[%i] = for %k iter_args(%s = %c[%i]) { yield %s + %x }
    """

    name = "affine-scalrep"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        replace_scalars(op)
