"""Moves the trips that a factor leaves over, at any depth of a nest, into a nest of their own.

This is index-set splitting. Both nests stay chains of loops, so each is one launch of one kernel,
where a remainder loop inside the nest would need two launches on every outer trip.
"""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects import affine, arith, scf
from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...analysis.access import Access, access_of, accesses_in
from ...analysis.dependence import Dependences, Gap, inside
from ...analysis.loops import RUNS
from ..editing import insert_before
from ..stock.lower_affine import loop_bounds
from .nests import (
    affine_loops,
    always_runs,
    has_bounds_fixed_in,
    hoist_bounds,
    index_of,
    inner_loops,
)
from .replicate import split_remainder
from .unswitch import branch_around

Chain = Sequence[affine.ForOp]
"""Loops from the outside in, of which each directly holds the next and no other."""


def homes_of(loop: affine.ForOp) -> list[Access] | None:
    """For each result of the loop, the store beside the loop that is its only user."""
    users = [result.get_user_of_unique_use() for result in loop.results]
    stores = [access_of(user) for user in users if isinstance(user, affine.StoreOp)]
    found = [store for store in stores if store and store.op.parent is loop.parent]
    assert loop.parent is not None
    later = list(loop.parent.ops)[loop.parent.get_operation_index(loop) :]
    is_known_before = all(
        value.owner not in later for store in found for value in store.op.operands[1:]
    )
    return found if len(found) == len(users) and is_known_before else None


def _feeds_body(load: Operation, nest: affine.ForOp, loop: affine.ForOp) -> bool:
    """Whether a load outside the loop bears on more than the values that its iter_args start at."""
    reached = set(load.results)
    for op in nest.walk():
        if op is not loop and not op.regions and not reached.isdisjoint(op.operands):
            if loop.is_ancestor(op) or access_of(op):
                return True
            reached.update(op.results)
    return False


def _keeps_order(chain: Chain, level: int, dependences: Dependences) -> bool:
    """Whether no dependence goes forward in an outer loop and back in the loop at `level`."""
    nest, indices = chain[0], [index_of(loop) for loop in chain]
    back = Gap(indices[level], indices[level], None, -1)
    return not any(
        dependences.can_meet(
            a, b, [nest], *(Gap(i, i, 0, 0) for i in indices[:depth]), Gap(at, at, 1, None), back
        )
        for a, b in dependences.pairs(accesses_in(chain[level]), inside(nest))
        for depth, at in enumerate(indices[:level])
    )


def can_peel(chain: Chain, level: int) -> bool:
    """Whether the last trips of the loop at `level` may wait until the rest of the nest has run."""
    nest, loop, dependences = chain[0], chain[level], Dependences()
    if level == 0:
        return True
    if any(outer.results for outer in chain[:level]) or not has_bounds_fixed_in(loop, nest):
        return False
    if (homes := homes_of(loop)) is None:
        return False
    accesses, stores = accesses_in(nest), {home.op for home in homes}
    around = [a for a in accesses if not loop.is_ancestor(a.op) and a.op not in stores]
    if any(access.writes for access in around):
        return False
    # Both nests run the code around the loop, so what it loads for the loop must not change.
    kept = [a for a in around if not homes or _feeds_body(a.op, nest, loop)]
    writes = [access for access in accesses if access.writes]
    if any(dependences.can_meet(load, write, [nest]) for load in kept for write in writes):
        return False
    if not homes:
        return _keeps_order(chain, level, dependences)
    # Between the two nests a partial sum waits in its home, where nothing else may see it.
    others = [*accesses_in(loop), *homes]
    return (
        always_runs(loop)
        and all(map(dependences.is_parallel, chain[:level]))
        and not any(
            dependences.can_meet(home, other, [nest])
            for home in homes
            for other in others
            if other is not home
        )
    )


def _has_trips(loop: affine.ForOp, nest: affine.ForOp) -> SSAValue:
    """The test, made ahead of the nest."""
    Rewriter.insert_op(header := loop.clone_without_regions(), InsertPoint.before(nest))
    bounds = loop_bounds(header)
    Rewriter.erase_op(header)
    return insert_before(nest, arith.CmpiOp(*bounds, "slt"))


def _resume_from_homes(loop: affine.ForOp, has_begun: SSAValue | None) -> None:
    """Starts a loop's iter_args from what the first nest has stored, unless that had no trips."""
    first = len(loop.operands) - len(loop.results)
    for k, home in enumerate(homes_of(loop) or (), first):
        store = home.op
        assert isinstance(store, affine.StoreOp)
        value = insert_before(loop, affine.LoadOp(store.memref, store.indices, store.map))
        if has_begun is not None:
            value = insert_before(loop, arith.SelectOp(has_begun, value, loop.operands[k]))
        loop.operands[k] = value


def _bypass(loop: affine.ForOp) -> None:
    Rewriter.replace_op(loop, [], loop.inits)


def peel(chain: Chain, level: int, factor: int) -> Chain | None:
    """Leaves the loop at `level` a multiple of `factor` trips, where `can_peel` allows it.

    Gives the nest of the other trips, if there may be any. A nest that may be empty gets a guard.
    """
    nest, main = chain[0], chain[level]
    if (last := split_remainder(main, factor)) is None:
        return None
    if level:
        hoist_bounds([main, last], nest)
    tests = [
        None if always_runs(loop) else _has_trips(loop, nest if level else loop)
        for loop in (main, last)
    ]
    rest = last
    if level:
        Rewriter.insert_op(rest := nest.clone(), InsertPoint.after(nest))
        _bypass(last)
        holder = rest
        for _ in range(level - 1):
            (holder,) = inner_loops(holder)
        twin, last = inner_loops(holder)
        _bypass(twin)
        _resume_from_homes(last, tests[0])
    for part, loop, test in zip((nest, rest), (main, last), tests, strict=True):
        if test is not None:
            branch_around(part, test, Block([scf.YieldOp(*part.inits)]))
            loop.attributes[RUNS] = UnitAttr()
    return affine_loops(rest)[::-1]
