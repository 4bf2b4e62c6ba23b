"""--affine-loop-interchange"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import affine
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter

from neura.analysis.access import access_of, accesses_in
from neura.analysis.dependence import Dependences, Gap, conflicting_pairs
from neura.analysis.loops import RUNS
from neura.dialects.effects import is_pure
from neura.transforms.editing import move_before, terminator
from neura.transforms.loops.nests import (
    always_runs,
    body_ops,
    has_bounds_fixed_in,
    index_of,
    innermost_loops,
)


def is_permutable(band: Sequence[affine.ForOp]) -> bool:
    """Whether no dependence goes forward in one of these nested loops and back in another."""
    dependences, indices = Dependences(), [index_of(loop) for loop in band]
    for first, second in conflicting_pairs(accesses_in(band[-1])):
        for depth, index in enumerate(indices):
            ahead = [*(Gap(i, i, 0, 0) for i in indices[:depth]), Gap(index, index, 1, None)]
            for inner in indices[depth + 1 :]:
                if dependences.can_meet(
                    first, second, band[:1], *ahead, Gap(inner, inner, None, -1)
                ):
                    return False
    return True


def _can_sink(outer: affine.ForOp, inner: affine.ForOp) -> bool:
    """Whether the ops ahead of the inner loop give the same results if they run inside it."""
    dependences = Dependences()
    writes = [access for access in accesses_in(inner) if access.writes]
    for op in body_ops(outer)[:-1]:
        if (access := access_of(op)) is None and not is_pure(op):
            return False
        if access and (
            access.writes or any(dependences.can_meet(access, w, [outer]) for w in writes)
        ):
            return False
    return True


def interchange(outer: affine.ForOp) -> affine.ForOp | None:
    """Swaps a loop with the one that ends its body, and gives the new outer one, if that is legal."""
    inner = terminator(outer.body.block).prev_op
    if not isinstance(inner, affine.ForOp) or outer.results or inner.results:
        return None
    if not (has_bounds_fixed_in(inner, outer) and _can_sink(outer, inner)):
        return None
    if not is_permutable([outer, inner]):
        return None
    if not always_runs(outer):  # the inner loop's mark speaks only of when the outer one runs
        inner.attributes.pop(RUNS, None)
    work = body_ops(inner)
    move_before(inner, outer)
    for op in work:
        move_before(op, terminator(outer.body.block))
    outer.detach()
    Rewriter.insert_op(outer, InsertPoint.at_start(inner.body.block))
    return inner


@dataclass(frozen=True)
class AffineLoopInterchange(ModulePass):
    """Swaps each innermost loop with the one around it. Loads between the two move inside.

    for %k { for %j { A } }    ->    for %j { for %k { A } }
    """

    name = "affine-loop-interchange"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for loop in innermost_loops(op):
            if isinstance(outer := loop.parent_op(), affine.ForOp):
                interchange(outer)
