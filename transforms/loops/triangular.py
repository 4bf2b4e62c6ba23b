"""--jam-triangular-loops"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import affine, scf
from xdsl.dialects.builtin import IntegerAttr, StringAttr, UnitAttr
from xdsl.ir import Block, Operation, Region
from xdsl.rewriter import InsertPoint, Rewriter

from ...analysis.access import may_stop
from ...analysis.cost import expect_trips, expected_trips
from ...analysis.linear import Linear, values_in
from ...analysis.loops import RUNS, contains_loop, is_loop
from ...dialects.location import locate
from ..editing import inline_before, is_defined_in, move_before, op_count, terminator
from ..stock.affine_maps import IndexForms, may_wrap, value_of
from .distribute import separate_all_inner_loops
from .index_sets import enclose, is_implied, leave_to_host, plain_bounds, rewrite_copy, split_at
from .nest_pass import FORM, NestPass, settle
from .nests import (
    affine_loops,
    always_runs,
    has_bounds_fixed_in,
    index_of,
    innermost_loops,
    trip_count,
)
from .replicate import unroll_fully
from .unroll import check_growth
from .unroll_jam import unroll_and_jam
from .unswitch import guard_loop

_MOST_OPS = 24
"""In an innermost loop. A larger one fills the array with no jam."""
_TIP = "neura.tip"


def _slope(loop: affine.ForOp, outer: affine.ForOp) -> int | None:
    """By how much a loop's upper bound grows in each trip of `outer`, if nothing else varies."""
    if (bounds := plain_bounds(loop)) is None:
        return None
    (lower, upper), index = bounds, index_of(outer)
    slope = upper.terms.get(index, 0)
    fixed = values_in(lower) + values_in(upper - Linear.of(index) * slope)
    if abs(slope) != 1 or any(is_defined_in(value, outer) for value in fixed):
        return None
    return slope if always_runs(loop) or is_implied(upper - lower, loop) else None


def _varying_loops(outer: Operation) -> dict[affine.ForOp, int]:
    """The inner loops of a triangular nest whose trips vary, with their slopes."""
    if not isinstance(outer, affine.ForOp) or outer.results or not plain_bounds(outer):
        return {}
    inner = [op for op in outer.walk() if op is not outer and is_loop(op)]
    slopes = {}
    for loop in inner:
        if not (isinstance(loop, affine.ForOp) and isinstance(loop.parent_op(), affine.ForOp)):
            return {}
        if not has_bounds_fixed_in(loop, outer):
            if contains_loop(loop) or op_count(loop) > _MOST_OPS:
                return {}
            slopes[loop] = _slope(loop, outer) or 0
    return slopes if all(slopes.values()) and not may_stop(outer) else {}


def _split_off_short_rows(loop: affine.ForOp, rows: int, grows: bool) -> affine.ForOp:
    """Gives a loop over a multiple of `rows` trips. The shortest rows get a loop of their own."""
    trips, known, bounds = expected_trips(loop), trip_count(loop), plain_bounds(loop)
    assert bounds is not None
    main, (lower, upper) = loop, bounds
    if known is None or known % rows:
        if not always_runs(loop):
            guard_loop(loop)
        span = upper - lower
        whole = (Linear.of(value_of(span, loop)) if may_wrap(span) else span) // rows * rows
        rest = split_at(loop, upper - whole if grows else lower + whole)
        main, short = (rest, loop) if grows else (loop, rest)
        settle(short)
        for each in [short, *_varying_loops_in(short)]:
            expect_trips(each, max(1, rows // 2))
        for each in innermost_loops(short):
            each.attributes[FORM] = StringAttr("the rows left over")
    expect_trips(main, max(1, trips // rows))
    return main


def _varying_loops_in(outer: affine.ForOp) -> list[affine.ForOp]:
    return [loop for loop in affine_loops(outer) if not has_bounds_fixed_in(loop, outer)]


def _strip_mine(loop: affine.ForOp, rows: int) -> affine.ForOp:
    """Makes a loop of a multiple of `rows` trips step by that. Gives the loop over one strip."""
    body = Block(arg_types=[index_of(loop).type])
    body.add_op(end := affine.YieldOp.get())
    strip = locate(affine.ForOp.from_region([], [], [], [], 0, rows, Region(body)), loop)
    old = loop.body.block
    ops = list(old.ops)[:-1]
    Rewriter.insert_op(strip, InsertPoint.before(terminator(old)))
    index = value_of(Linear.of(index_of(loop)) + Linear.of(index_of(strip)), end)
    index_of(loop).replace_uses_with_if(index, lambda use: use.operation is not index.owner)
    for op in ops:
        move_before(op, end)
    loop.step = IntegerAttr.from_index_int_value(rows)
    return strip


def _split_off_tip(loop: affine.ForOp, strip: affine.ForOp, slope: int, rows: int) -> None:
    """Leaves a loop the trips that all rows of a strip have. The jam passes over the others."""
    (upper,), row = IndexForms().bounds(loop)[1], Linear.of(index_of(strip))
    runs = always_runs(loop)
    tip = split_at(loop, upper - (row if slope > 0 else Linear(rows - 1) - row))
    tip.attributes[_TIP] = UnitAttr()
    enclose(tip)
    if runs:  # it has the trips of one of the rows
        loop.attributes[RUNS] = UnitAttr()
    loop.attributes[FORM] = StringAttr(f"{rows} rows of a triangle")


def _jam(outer: Operation, rows: int) -> bool:
    slopes = _varying_loops(outer)
    if not slopes or not isinstance(outer, affine.ForOp) or rows < 2:
        return False
    check_growth(outer, rows * rows)
    main = _split_off_short_rows(outer, rows, grows=max(slopes.values()) > 0)
    varying = _varying_loops_in(main)
    strip = _strip_mine(main, rows)
    for loop, slope in zip(varying, slopes.values(), strict=True):
        _split_off_tip(loop, strip, slope, rows)
    for loop in affine_loops(strip)[:-1]:
        separate_all_inner_loops(loop)  # or else a tip would take slots in each round
    if unroll_and_jam(strip, rows) is None:
        return False
    unroll_fully(strip)
    for tip in [loop for loop in affine_loops(main) if _TIP in loop.attributes]:
        holder = tip.parent_op()
        assert isinstance(holder, scf.ExecuteRegionOp)
        del tip.attributes[_TIP]
        unroll_fully(tip)
        inline_before(holder.region.block, holder)
    leave_to_host(main, "the trips of its inner loops vary")
    return True


@dataclass(frozen=True)
class JamTriangularLoops(NestPass):
    """Unrolls and jams a loop on whose index the trips of its inner loops depend.

    The rows of a strip share one loop over the columns that they all have. The tip of the triangle
    that is left is unrolled fully.

        for %i { for %j = 0 to %i { A(%i, %j) }; B(%i) }
          ->  for %i step 2 { for %j = 0 to %i { A(%i, %j); A(%i + 1, %j) }
                              B(%i); A(%i + 1, %i); B(%i + 1) }
    """

    name = "jam-triangular-loops"

    rows: int = 4
    """The rows of a strip."""

    def may_apply(self, ctx: Context, nest: Operation) -> bool:
        return bool(_varying_loops(nest))

    def rewrite(self, ctx: Context, nest: Operation) -> bool:
        return rewrite_copy(nest, lambda copy: _jam(copy, self.rows))
