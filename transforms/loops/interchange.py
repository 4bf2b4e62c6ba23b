"""--affine-loop-interchange"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import affine
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import OpResult
from xdsl.passes import ModulePass

from ...analysis.access import Access, access_of, accesses_in
from ...analysis.dependence import Dependences, Gap, inside
from ...analysis.loops import RUNS
from ...dialects.effects import is_pure
from ..editing import move_before, terminator
from ..stock.unused import keep_results
from .forwarding import cell_of
from .nests import (
    always_runs,
    body_ops,
    has_bounds_fixed_in,
    index_of,
    inner_loops,
    innermost_loops,
)


def is_permutable(band: Sequence[affine.ForOp]) -> bool:
    """Whether no dependence goes forward in one of these nested loops and back in another."""
    dependences, indices = Dependences(), [index_of(loop) for loop in band]
    crossings = [
        [*(Gap(i, i, 0, 0) for i in indices[:depth]), Gap(a, a, 1, None), Gap(b, b, None, -1)]
        for depth, a in enumerate(indices)
        for b in indices[depth + 1 :]
    ]
    return not any(
        dependences.can_meet(first, second, band[:1], *gaps)
        for first, second in dependences.pairs(accesses_in(band[0]), inside(band[0]))
        for gaps in crossings
    )


def _homes(inner: affine.ForOp, dependences: Dependences) -> list[tuple[Access, Access]] | None:
    """For each iter_arg, the load that starts it and the store that ends it in the same cell."""
    found = []
    for init, result in zip(inner.inits, inner.results, strict=True):
        user = result.get_user_of_unique_use()
        load = access_of(init.op) if isinstance(init, OpResult) and init.has_one_use() else None
        store = user and access_of(user)
        if not (load and store and store.value is result):
            return None
        if load.op.parent is not inner.parent or store.op.parent is not inner.parent:
            return None
        if (cell := cell_of(load, dependences)) is None or cell != cell_of(store, dependences):
            return None
        found.append((load, store))
    return found


def _can_sink(outer: affine.ForOp, inner: affine.ForOp, homes: list[tuple[Access, Access]]) -> bool:
    """Whether the ops around the inner loop give the same results if they run in each iteration."""
    dependences, accesses = Dependences(), accesses_in(outer)
    partners = {a.op: b.op for home in homes for a, b in (home, home[::-1])}
    index, ops = index_of(outer), body_ops(outer)
    for op in (op for op in ops if op is not inner and not is_pure(op)):
        access = access_of(op)
        if access is None or (access.writes and op not in partners):
            return False
        others = (a for a in accesses if a.op not in (op, partners.get(op)))
        if any(
            (other.writes or op in partners)
            and dependences.can_meet(access, other, [outer], Gap(index, index, 0, 0))
            for other in others
        ):
            return False
    return True


def _keep_in_memory(inner: affine.ForOp, homes: list[tuple[Access, Access]]) -> affine.ForOp:
    body, place = inner.body.block, inner.parent
    for (load, _), argument in zip(homes, body.args[1:], strict=True):
        argument.replace_all_uses_with(load.op.results[0])
    for (_, store), following in zip(homes, terminator(body).operands, strict=True):
        store.op.operands[0] = following
    assert place is not None
    position = place.get_operation_index(inner)
    keep_results(inner, [False] * len(homes))
    plain = list(place.ops)[position]
    assert isinstance(plain, affine.ForOp)
    return plain


def interchange(outer: affine.ForOp) -> affine.ForOp | None:
    """Swaps a loop with the one in its body, if that is legal, and gives the new outer one."""
    loops = inner_loops(outer)
    if len(loops) != 1 or outer.results or not has_bounds_fixed_in(inner := loops[0], outer):
        return None
    homes = _homes(inner, Dependences())
    if homes is None or not (_can_sink(outer, inner, homes) and is_permutable([outer, inner])):
        return None
    inner = _keep_in_memory(inner, homes) if homes else inner
    if not always_runs(outer):  # the inner loop's mark speaks only of when the outer one runs
        inner.attributes.pop(RUNS, None)
    for op in body_ops(inner):
        move_before(op, inner)
    move_before(inner, outer)
    move_before(outer, terminator(inner.body.block))
    return inner


@dataclass(frozen=True)
class AffineLoopInterchange(ModulePass):
    """Swaps each innermost loop with the one around it.

    Loads between the two move inside, and an accumulator goes back into the cell that it came from.

        for %k { for %j { A } }    ->    for %j { for %k { A } }
    """

    name = "affine-loop-interchange"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for loop in innermost_loops(op):
            if isinstance(outer := loop.parent_op(), affine.ForOp):
                interchange(outer)
