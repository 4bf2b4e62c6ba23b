"""Questions about affine and scf loops, and edits of them, that the transforms share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import pairwise

from xdsl.dialects import affine
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import Rewriter

from ...analysis.access import Access, data_accesses_in, unguarded_ops
from ...analysis.dependence import Dependences
from ...analysis.linear import Linear, values_in
from ...analysis.loop_bounds import loop_bounds_in
from ...analysis.loops import RUNS, contains_loop, is_loop
from ...dialects.effects import is_pure, is_speculatable
from ..editing import carried_inits, is_defined_in, move_before, rebuilt, terminator
from ..stock.affine_maps import IndexForms
from ..stock.unused import is_needed_anyway


def affine_loops(root: Operation) -> list[affine.ForOp]:
    """The loops under `root`, each after those that it holds."""
    return [op for op in root.walk(region_first=True) if isinstance(op, affine.ForOp)]


def innermost_loops(root: Operation) -> list[affine.ForOp]:
    return [loop for loop in affine_loops(root) if not contains_loop(loop)]


def chain_of(nest: Operation) -> list[affine.ForOp]:
    """The nest's loops from the outside in, if all are affine and each directly holds the next."""
    loops = [op for op in nest.walk() if is_loop(op)]
    chain = [loop for loop in loops if isinstance(loop, affine.ForOp)]
    is_chain = all(inner.parent_op() is outer for outer, inner in pairwise(loops))
    return chain if is_chain and len(chain) == len(loops) else []


def index_of(loop: Operation) -> SSAValue:
    return loop.regions[0].block.args[0]


def step_of(loop: affine.ForOp) -> int:
    return loop.step.value.data


def body_ops(loop: Operation) -> list[Operation]:
    """The ops directly in a loop, without its terminator."""
    return list(loop.regions[0].block.ops)[:-1]


def inner_loops(loop: Operation) -> list[affine.ForOp]:
    return [op for op in body_ops(loop) if isinstance(op, affine.ForOp)]


def has_effect(op: Operation) -> bool:
    return any(map(is_needed_anyway, op.walk()))


def trip_count(loop: affine.ForOp) -> int | None:
    return loop_bounds_in(IndexForms(), loop).trip_count


def always_runs(loop: Operation) -> bool:
    """Whether a loop has at least one trip whenever it is reached."""
    return RUNS in loop.attributes or (isinstance(loop, affine.ForOp) and bool(trip_count(loop)))


def certain_ops(loop: Operation) -> set[Operation]:
    """The ops directly in a loop that run whenever it is reached, and so may run ahead of it."""
    return set(unguarded_ops(loop.regions[0].block)) if always_runs(loop) else set()


def _bound_operands(loop: Operation) -> list[SSAValue]:
    return list(loop.operands[: len(loop.operands) - len(loop.results)])


def has_bounds_fixed_in(loop: Operation, outer: Operation) -> bool:
    return not any(is_defined_in(operand, outer) for operand in _bound_operands(loop))


def hands_on_iter_args(outer: Operation, inner: Operation) -> bool:
    """Whether the iter_args of `outer` go straight into `inner`, and its results straight back."""
    body = outer.regions[0].block
    return (
        tuple(carried_inits(inner)) == body.args[1:]
        and tuple(terminator(body).operands) == tuple(inner.results)
        and all(argument.has_one_use() for argument in body.args[1:])
    )


def is_perfectly_nested(outer: Operation, inner: Operation) -> bool:
    """Whether `outer` does nothing but compute values for `inner`, and run it."""
    *before, last, _ = outer.regions[0].block.ops
    return last is inner and all(map(is_pure, before)) and hands_on_iter_args(outer, inner)


def hoist_bounds(loops: Iterable[Operation], outer: Operation) -> list[Operation]:
    """Moves what the loops' bounds need out of `outer` where it can; returns all that they need."""
    needed: dict[Operation, None] = {}
    waiting = [bound for loop in loops for bound in _bound_operands(loop)]
    while waiting:
        owner = waiting.pop().owner
        if isinstance(owner, Operation) and owner not in needed and is_speculatable(owner):
            needed[owner] = None
            waiting += owner.operands
    for op in [op for op in outer.walk() if op in needed]:
        if not any(is_defined_in(operand, outer) for operand in op.operands):
            move_before(op, outer)
    return list(needed)


def subscripts_at(
    op: affine.LoadOp | affine.StoreOp, loop: affine.ForOp, index: Linear
) -> tuple[Linear, ...] | None:
    """An access's subscripts at another index, if nothing else in the loop goes into them."""
    own, found = index_of(loop), []
    for form in IndexForms().subscripts(op):
        speed = form.terms.get(own, 0)
        rest = form - Linear.of(own) * speed
        if any(is_defined_in(value, loop) for value in values_in(rest)):
            return None
        found.append(rest + index * speed)
    return tuple(found)


def is_overwritten(access: Access, ops: Sequence[Operation], dependences: Dependences) -> bool:
    """Whether any of these ops, run once beside an access, may write what that touches."""
    writes = ((op, other) for op in ops for other in data_accesses_in(op) if other.writes)
    return any(dependences.can_meet(access, write, [op]) for op, write in writes)


def add_iter_arg(loop: affine.ForOp, init: SSAValue, following: SSAValue) -> affine.ForOp:
    """Replaces a loop whose body has gained an argument with one that carries it."""
    end = terminator(loop.body.block)
    end.operands = [*end.operands, following]
    new = rebuilt(loop, [*loop.operands, init], [*loop.result_types, init.type])
    Rewriter.replace_op(loop, [], new.results[:-1])
    assert isinstance(new, affine.ForOp)
    return new
