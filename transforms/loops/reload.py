"""--reload-carried-values"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import affine
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter

from ...analysis.access import access_of
from ...analysis.dependence import Dependences
from ...analysis.linear import Linear
from ..editing import terminator
from ..stock.affine_maps import IndexForms, set_subscripts
from ..stock.unused import remove_unused
from .nests import (
    affine_loops,
    body_ops,
    index_of,
    is_overwritten,
    step_of,
    subscripts_at,
)


def _ops_between(first: Operation, loop: Operation) -> list[Operation]:
    """All that may run after `first` and before a start of the loop, which it dominates."""
    assert first.parent is not None
    holder = first.parent.find_ancestor_op_in_block(loop)
    if holder is None:  # they are in different blocks of one region
        return [op for op in [first.parent_op()] if op]
    ops = list(first.parent.ops)
    return ops[ops.index(first) + 1 : ops.index(holder) + (holder is not loop)]


def _reload(loop: affine.ForOp, k: int, stored: bool) -> bool:
    value = terminator(loop.body.block).operands[k]
    users = (use.operation for use in value.uses if stored)
    homes: list[affine.LoadOp | affine.StoreOp] = []
    homes += [value.owner] if isinstance(value.owner, affine.LoadOp) else []
    homes += [op for op in users if isinstance(op, affine.StoreOp)]
    return any(_reload_from(loop, k, home) for home in homes)


def _reload_from(loop: affine.ForOp, k: int, later: affine.LoadOp | affine.StoreOp) -> bool:
    """`later` touches the cell that holds what an iteration yields."""
    body, forms = loop.body.block, IndexForms()
    if not isinstance(first := loop.inits[k].owner, affine.LoadOp):
        return False
    lowers, step, carried = forms.bounds(loop)[0], step_of(loop), body.args[1 + k]
    if len(lowers) != 1 or first.memref is not later.memref or later.parent is not body:
        return False
    earlier = subscripts_at(later, loop, Linear.of(index_of(loop)) - step)
    if earlier is None or carried.first_use is None:
        return False
    if subscripts_at(later, loop, lowers[0] - step) != tuple(forms.subscripts(first)):
        return False
    ops, dependences = body_ops(loop), Dependences()
    rest = ops[ops.index(later) + 1 :]
    for load, between in ((first, _ops_between(first, loop)), (later, rest)):
        if (access := access_of(load)) is None or is_overwritten(access, between, dependences):
            return False
    again = first.clone()
    set_subscripts(again, earlier)
    Rewriter.insert_op(again, InsertPoint.at_start(body))
    carried.replace_all_uses_with(again.result)
    return True


def _starts_an_inner_loop(loop: affine.ForOp, k: int) -> bool:
    return any(isinstance(use.operation, affine.ForOp) for use in loop.body.block.args[1 + k].uses)


def reload_carried_values(root: Operation, inward_only: bool = False, stored: bool = False) -> bool:
    """Returns whether anything changed.

    `inward_only`: just the values that start inner loops. `stored`: also those that were stored.
    """
    places = [(loop, k) for loop in affine_loops(root) for k in range(len(loop.results))]
    places = [place for place in places if not inward_only or _starts_an_inner_loop(*place)]
    changed = False
    while [place for place in places if _reload(*place, stored)]:  # one may free another
        changed = True
    remove_unused(root)
    return changed


@dataclass(frozen=True)
class ReloadCarriedValues(ModulePass):
    """Loads again what a loop carries from an earlier iteration's load, which clang likes to do.

    This undoes predictive commoning. In a flattened nest the first value takes a memory slot in
    every round anyway, and unrolling then shares the loads without any phi.

        for %i iter_args(%p = %a[0]) { use %p; yield %a[%i + 1] }    ->    for %i { use %a[%i] }
    """

    name = "reload-carried-values"

    inward_only: bool = False
    """Only values that start an inner loop. Their first load stands ahead of the nest, so this has
    to be done before the nest is isolated in a task."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        reload_carried_values(op, self.inward_only)
