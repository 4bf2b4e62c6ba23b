"""Unrolls under a mask, which vectorizers call tail folding: no loop is left for the last trips.

Each copy of the body but the first stands under the test that its trip exists. On the array that
costs a comparison and a grant for each copy, and saves a second configuration. With a known trip
count the same copies are missing from every last iteration, so they share one test.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby

from xdsl.dialects import affine, arith, scf
from xdsl.dialects.builtin import AnyFloat, IntegerAttr
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...analysis.linear import Linear
from ...dialects.location import locate
from ..editing import constant_before, erase, insert_before, terminator
from ..stock.affine_maps import IndexForms, value_of
from ..stock.lower_affine import loop_bounds
from .if_to_select import convert_ifs_in
from .nests import body_ops, index_of, step_of, trip_count
from .replicate import Copy


def branch_before(
    anchor: Operation,
    test: SSAValue,
    ops: Sequence[Operation],
    values: Sequence[SSAValue],
    otherwise: Sequence[SSAValue],
) -> list[SSAValue]:
    """Inserts `if test { ops; yield values } else { yield otherwise }`. The ops are in no block."""
    regions = Region(Block([*ops, scf.YieldOp(*values)])), Region(Block([scf.YieldOp(*otherwise)]))
    branch = scf.IfOp(test, [value.type for value in values], *regions)
    Rewriter.insert_op(locate(branch, anchor), InsertPoint.before(anchor))
    return list(branch.results)


def emit_masked_trips(
    loop: affine.ForOp,
    index: SSAValue,
    carried: Sequence[SSAValue],
    masks: Sequence[SSAValue | None],
    before: Operation,
) -> list[SSAValue]:
    """Copies the body for one trip after another from `index` on, each under its mask if it has
    one. Gives the carried values after the last trip that runs."""
    ops, block = body_ops(loop), loop.body.block
    # A float sum keeps its order, so only a branch for each term keeps the mask off its recurrence.
    may_share = not any(isinstance(value.type, AnyFloat) for value in carried)
    for _, group in groupby(enumerate(masks), lambda trip: trip[1] if may_share else trip):
        copies, following = list[Operation](), carried
        for k, _ in (trips := list(group)):
            own = value_of(Linear.of(index) + k * step_of(loop), before)
            copy: Copy = dict(zip(block.args, (own, *following), strict=True))
            copies += [op.clone(copy) for op in ops]
            following = [copy.get(value, value) for value in terminator(block).operands]
        mask = trips[0][1]
        if mask is None:
            Rewriter.insert_op(copies, InsertPoint.before(before))
        carried = branch_before(before, mask, copies, following, carried) if mask else following
    return list(carried)


def _mask(loop: affine.ForOp, upper: SSAValue, ahead: int) -> SSAValue:
    """Whether the index that lies `ahead` of the loop's own is still below `upper`."""
    index, end, forms = index_of(loop), terminator(loop.body.block), IndexForms()
    if forms.cannot_wrap(limit := forms.form(upper) - ahead):
        # The host computes the limit, and the dependence analysis reads the test as a bound.
        return insert_before(end, arith.CmpiOp(index, value_of(limit, loop), "slt"))
    left = insert_before(end, arith.SubiOp(upper, index))
    return insert_before(end, arith.CmpiOp(left, constant_before(loop, ahead), "ugt"))


def unroll_masked(loop: affine.ForOp, factor: int) -> None:
    """Makes each iteration do up to `factor` of them."""
    ops, end, step = body_ops(loop), terminator(loop.body.block), step_of(loop)
    # With a known trip count, the copies that run in the last iteration run in all.
    certain = (((trips := trip_count(loop)) or 1) - 1) % factor + 1
    upper, original = loop_bounds(loop)[1], loop.clone()
    masks: list[SSAValue | None] = [None] * certain
    for k in range(certain, factor):
        masks.append(masks[-1] if trips and k > certain else _mask(loop, upper, k * step))
    index, *carried = loop.body.block.args
    end.operands = emit_masked_trips(original, index, carried, masks, end)
    original.drop_all_references()
    for op in ops:
        erase(op)
    loop.step = IntegerAttr.from_index_int_value(step * factor)
    convert_ifs_in(loop)
