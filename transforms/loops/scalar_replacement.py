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

from ...analysis.access import Access, data_accesses_in
from ...analysis.dependence import Dependences
from ...dialects.neura import UndefOp
from ..editing import (
    erase,
    insert_before,
    is_defined_in,
    move_before,
    terminator,
)
from .forwarding import cell_of, forward_values, remove_unread_buffers
from .nests import (
    add_iter_arg,
    affine_loops,
    always_runs,
    certain_ops,
    innermost_loops,
)
from .reuse import reuse_across_iterations


def _accumulators(loop: affine.ForOp) -> list[list[Access]]:
    """Groups of accesses, in order, to one fixed cell that nothing else in the loop touches."""
    dependences, accesses, runs = Dependences(), data_accesses_in(loop), always_runs(loop)
    certain = certain_ops(loop)
    groups: dict[Hashable, list[Access]] = defaultdict(list)
    for access in (access for access in accesses if access.op.parent_op() is loop):
        address = access.op.operands[int(access.writes) :]
        is_fixed = not any(is_defined_in(value, loop) for value in address)
        if is_fixed and (cell := cell_of(access, dependences)):
            groups[cell].append(access)

    def may_leave(group: list[Access]) -> bool:
        assert loop.parent is not None
        first = group[0]
        if first.writes and not runs:
            return False
        if not (
            first.writes or first.op in certain or dependences.is_in_bounds(first, loop.parent)
        ):
            return False
        others = (access for access in accesses if access not in group)
        return not any(dependences.can_meet(group[0], other, [loop]) for other in others)

    return [g for g in groups.values() if any(access.writes for access in g) and may_leave(g)]


def _promote(loop: affine.ForOp, group: list[Access]) -> affine.ForOp:
    """Carries a cell in a new iter_arg. Returns the loop that replaces `loop`."""
    first, last = group[0], next(access for access in reversed(group) if access.writes)
    type, body = last.op.operands[0].type, loop.body.block
    yielded = list(terminator(body).operands)
    if group == [last] and last.op.operands[0] in yielded:  # clang carries the value already
        last.op.detach()
        last.op.operands[0] = loop.results[yielded.index(last.op.operands[0])]
        Rewriter.insert_op(last.op, InsertPoint.after(loop))
        return loop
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
    new = add_iter_arg(loop, init, current)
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
    for loop in affine_loops(root):
        for group in _accumulators(loop):
            loop, promoted = _promote(loop, group), True
    if promoted:
        forward_values(root)
    remove_unread_buffers(root)


@dataclass(frozen=True)
class AffineScalrep(ModulePass):
    """Keeps values out of memory (scalar replacement).

    It forwards stores to loads, merges equal loads, drops dead stores and unread buffers, and
    carries accumulators in iter_args.

        for %k { %c[%i] = %c[%i] + %x }
          ->  %c[%i] = for %k iter_args(%s = %c[%i]) { yield %s + %x }
    """

    name = "affine-scalrep"

    carry_stores: bool = False
    """Pass a stored value on to the next iteration's load of it, in an iter_arg."""
    carry_loads: bool = False
    """Do the same for loaded values too, as in a sliding window."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        replace_scalars(op)
        for loop in innermost_loops(op) if self.carry_stores or self.carry_loads else ():
            reuse_across_iterations(loop, self.carry_loads)
