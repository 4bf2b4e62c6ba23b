"""Runs several iterations of a loop in one: the work of unrolling, with or without jamming."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from xdsl.dialects import affine, arith
from xdsl.dialects.builtin import IntegerAttr
from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...analysis.integers import LARGEST_SAFE_STEP, MOST_TRIPS
from ...analysis.linear import Linear
from ...analysis.loops import RUNS
from ..editing import (
    carried_inits,
    constant_before,
    erase,
    insert_before,
    rebuilt,
    terminator,
)
from ..stock.affine_maps import IndexForms, may_wrap, set_bounds, value_of
from ..stock.lower_affine import loop_bounds
from .nests import body_ops, index_of, step_of, trip_count

Copy = dict[SSAValue, SSAValue]
"""What stands for each value of the body in one of the iterations."""


class Unrolled(NamedTuple):
    main: affine.ForOp
    remainder: affine.ForOp | None


def _extent(loop: affine.ForOp) -> tuple[Linear, Linear]:
    """The bounds as one form each, the upper not below the lower."""
    lowers, uppers = IndexForms().bounds(loop)
    is_plain = len(lowers) == len(uppers) == 1 and not any(map(may_wrap, lowers + uppers))
    if is_plain and (RUNS in loop.attributes or trip_count(loop)):
        return lowers[0], uppers[0]
    (lower, upper), forms = loop_bounds(loop), IndexForms()
    start = forms.exact(forms.form(lower))
    end = insert_before(loop, arith.MaxSIOp(lower, upper))
    return Linear.of(lower) if may_wrap(start) else start, Linear.of(end)


def usable_factor(loop: affine.ForOp, factor: int) -> int:
    """The factor, held to the number of trips and to what leaves the step an index."""
    return min(factor, trip_count(loop) or factor, (2**63 - 1) // step_of(loop))


def _end_of_main_loop(loop: affine.ForOp, lower: Linear, upper: Linear, factor: int) -> Linear:
    step, stride = step_of(loop), step_of(loop) * factor
    # A span too long for an index is one of more trips than a run can have, unless steps are huge.
    is_slow = stride <= LARGEST_SAFE_STEP
    stays_clear = is_slow and (step == 1 or IndexForms().cannot_wrap(lower + stride * MOST_TRIPS))
    if stays_clear or not (upper - lower).terms:
        return lower + (upper - lower + (step - 1)) // stride * stride
    # Rounding up might wrap. So round the unsigned span down, which may leave `factor` trips over.
    span, divisor = value_of(upper - lower, loop), constant_before(loop, stride)
    return upper - Linear.of(insert_before(loop, arith.RemUIOp(span, divisor)))


def split_remainder(loop: affine.ForOp, factor: int) -> affine.ForOp | None:
    """Leaves the loop a multiple of `factor` trips. Returns a new loop for the others."""
    if (trips := trip_count(loop)) is not None and trips % factor == 0:
        return None
    lower, upper = _extent(loop)
    middle = _end_of_main_loop(loop, lower, upper, factor)
    loop.attributes.pop(RUNS, None)
    remainder = loop.clone()
    Rewriter.insert_op(remainder, InsertPoint.after(loop))
    for k, (result, final) in enumerate(zip(loop.results, remainder.results, strict=True)):
        result.replace_all_uses_with(final)
        remainder.operands[len(remainder.operands) - len(loop.results) + k] = result
    set_bounds(loop, [lower], [middle])
    set_bounds(remainder, [middle], [upper])
    return remainder


def copy_ops(ops: Sequence[Operation], copy: Copy, before: Operation) -> None:
    Rewriter.insert_op([op.clone(copy) for op in ops], InsertPoint.before(before))


def _mapped(values: Sequence[SSAValue], copy: Copy) -> list[SSAValue]:
    return [copy.get(value, value) for value in values]


def _jam_ops(ops: Sequence[Operation], copies: list[Copy], before: Operation) -> list[Operation]:
    """Copies `ops` up to their last loop, one loop for all copies. Returns the ops after it."""
    straight: list[Operation] = []
    for op in ops:
        if not isinstance(op, affine.ForOp):
            straight.append(op)
            continue
        for copy in copies:
            copy_ops(straight, copy, before)
        straight = []
        _jam_loop(op, copies, before)
    return straight


def _jam_loop(loop: affine.ForOp, copies: list[Copy], before: Operation) -> None:
    count, old = len(loop.results), loop.body.block
    body = Block(arg_types=[old.args[0].type, *list(loop.result_types) * len(copies)])
    body.add_op(end := affine.YieldOp.get())
    shell = loop.clone_without_regions()
    shell.body.add_block(body)
    Rewriter.insert_op(shell, InsertPoint.before(before))
    inits = [value for copy in copies for value in _mapped(loop.inits, copy)]
    bounds = loop.operands[: len(loop.operands) - count]
    jammed = rebuilt(shell, [*bounds, *inits], [value.type for value in inits])
    erase(shell)
    for k, copy in enumerate(copies):
        own = slice(k * count, (k + 1) * count)
        copy |= zip(old.args, (body.args[0], *body.args[1:][own]), strict=True)
        copy |= zip(loop.results, jammed.results[own], strict=True)
    tail = _jam_ops(body_ops(loop), copies, end)
    for copy in copies:
        copy_ops(tail, copy, end)
    end.operands = [value for copy in copies for value in _mapped(terminator(old).operands, copy)]


def _emit_iterations(
    loop: affine.ForOp,
    indices: Sequence[SSAValue],
    carried: Sequence[SSAValue],
    before: Operation,
    ops: Sequence[Operation],
    jam: bool,
) -> list[SSAValue]:
    """Copies the body for each index, and gives what the last copy yields."""
    block, yielded = loop.body.block, list(terminator(loop.body.block).operands)
    copies: list[Copy] = [{block.args[0]: index} for index in indices]
    tail = _jam_ops(ops, copies, before) if jam else ops
    for copy in copies:
        copy |= zip(block.args[1:], carried, strict=True)
        copy_ops(tail, copy, before)
        carried = _mapped(yielded, copy)
    return list(carried)


def replicate(loop: affine.ForOp, factor: int, jam: bool) -> Unrolled:
    """Makes each iteration do `factor` of them. The caller has checked that a jam is legal."""
    remainder = split_remainder(loop, factor)
    repeat_body(loop, factor, jam)
    return Unrolled(loop, remainder)


def repeat_body(loop: affine.ForOp, factor: int, jam: bool) -> None:
    """As `replicate`, for a loop whose trips are a multiple of `factor`."""
    step = step_of(loop)
    ops, end, index = body_ops(loop), terminator(loop.body.block), Linear.of(index_of(loop))
    indices = [value_of(index + k * step, end) for k in range(factor)]
    end.operands = _emit_iterations(loop, indices, loop.body.block.args[1:], end, ops, jam)
    for op in ops:
        erase(op)
    loop.step = IntegerAttr.from_index_int_value(step * factor)


def unroll_fully(loop: affine.ForOp) -> bool:
    """Replaces a loop that has a known number of trips with that many copies of its body."""
    if (trips := trip_count(loop)) is None:
        return False
    lower = _extent(loop)[0]
    indices = [value_of(lower + k * step_of(loop), loop) for k in range(trips)]
    results = _emit_iterations(loop, indices, carried_inits(loop), loop, body_ops(loop), jam=False)
    Rewriter.replace_op(loop, [], results)
    return True
