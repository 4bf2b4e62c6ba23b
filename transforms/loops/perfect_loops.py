"""--affine-loop-perfection"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import affine
from xdsl.dialects.builtin import AffineSetAttr, ModuleOp
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.ir.affine import AffineConstraintExpr, AffineConstraintKind, AffineExpr, AffineSet
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter

from ...analysis.access import access_of, accesses_in
from ...analysis.dependence import Dependences
from ...analysis.linear import Linear
from ...analysis.loops import contains_loop, is_loop
from ...dialects.effects import is_pure
from ...dialects.location import locate
from ..editing import free_values, substitute, terminator
from ..stock.affine_maps import IndexForms, map_of
from .nests import always_runs, body_ops, index_of, step_of, trip_count


def perfect_loops(root: Operation) -> None:
    for loop in [op for op in root.walk() if isinstance(op, affine.ForOp)]:
        loops = [op for op in body_ops(loop) if is_loop(op) or contains_loop(op)]
        if len(loops) == 1 and isinstance(loops[0], affine.ForOp) and always_runs(loops[0]):
            _sink_into(loop, loops[0])


def _needed_by(values: Iterable[SSAValue], ops: Sequence[Operation]) -> list[Operation]:
    """Those of `ops` that the values are computed from, in order."""
    wanted, found = set(values), []
    for op in reversed(ops):
        if not wanted.isdisjoint(op.results):
            found.append(op)
            wanted.update(free_values([op]))
    return found[::-1]


def _can_repeat(op: Operation, others: Sequence[Operation]) -> bool:
    """Whether the op gives the same result whichever of `others` have run."""
    load = access_of(op)
    if load is None or load.writes:
        return is_pure(op)
    dependences = Dependences()
    stores = (access for other in others for access in accesses_in(other) if access.writes)
    return not any(dependences.can_meet(load, store, others) for store in stores)


def _sink_into(outer: affine.ForOp, inner: affine.ForOp) -> None:
    ops, outputs = body_ops(outer), terminator(outer.body.block).operands
    before, after = ops[: ops.index(inner)], ops[ops.index(inner) + 1 :]
    lowers, uppers = IndexForms().bounds(inner)
    staying = _needed_by([*inner.operands, *outputs], before)
    if len(lowers + uppers) > 2 or _needed_by(outputs, after) or not all(map(is_pure, staying)):
        return
    moving = _without(before, staying)
    repeated = _needed_by(free_values([inner, *after]), moving)
    once = _without(moving, repeated)
    if not all(_can_repeat(op, [*once, inner]) for op in repeated):
        return
    body, index = inner.body.block, Linear.of(index_of(inner))
    is_first, is_last = lowers[0] - index, index + step_of(inner) - uppers[0]
    is_short = 0 < (trip_count(inner) or 0) * step_of(inner) < 2**63
    if not (is_short or all(map(IndexForms().cannot_wrap, (is_first, is_last)))):
        return
    end = terminator(body)
    latest: dict[SSAValue, SSAValue] = dict(zip(inner.results, end.operands, strict=True))
    for op in (*moving, *after):
        op.detach()
        substitute(op.walk(), latest)
    first = _only_if(is_first, once)
    Rewriter.insert_op([*repeated, *first], InsertPoint.at_start(body))
    Rewriter.insert_op(_only_if(is_last, after), InsertPoint.before(end))


def _without(ops: Sequence[Operation], others: Iterable[Operation]) -> list[Operation]:
    left_out = set(others)
    return [op for op in ops if op not in left_out]


def _only_if(form: Linear, ops: Sequence[Operation]) -> list[Operation]:
    """The ops under the condition `form >= 0`."""
    if not ops:
        return []
    map, operands = map_of([form])
    test = AffineConstraintExpr(
        AffineConstraintKind.ge, map.data.results[0], AffineExpr.constant(0)
    )
    condition = AffineSetAttr(AffineSet(map.data.num_dims, map.data.num_symbols, (test,)))
    regions = [Region(Block([*ops, affine.YieldOp.get()])), Region()]
    guard = affine.IfOp.create(
        operands=operands, properties={"condition": condition}, regions=regions
    )
    return [locate(guard, ops[0])]


@dataclass(frozen=True)
class AffineLoopPerfectionPass(ModulePass):
    """Moves the code before and after a loop's one inner loop into it (code sinking).

        for %i { A  for %j { B }  C }  ->  for %i { for %j { if first { A }  B  if last { C } } }

    What B uses of A is computed in every iteration. The nest stays as it is if B may change that,
    or if the inner loop may have no trips.
    """

    name = "affine-loop-perfection"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        perfect_loops(op)
