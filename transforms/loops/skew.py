"""--skew-and-jam"""

from __future__ import annotations

from dataclasses import dataclass
from functools import reduce

from xdsl.context import Context
from xdsl.dialects import affine, arith, scf
from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Block, Operation, Region
from xdsl.rewriter import InsertPoint, Rewriter

from ...analysis.access import access_of, accesses_in, may_stop
from ...analysis.cost import expect_trips, expected_trips
from ...analysis.dependence import Dependences, Gap, inside
from ...analysis.linear import Linear
from ...dialects.context import array_of
from ...dialects.effects import is_pure
from ..editing import erase, insert_before, move_before, op_count, terminator
from ..stock.affine_maps import set_bounds, value_of
from .index_sets import leave_to_host, plain_bounds, rewrite_copy
from .nest_pass import FORM, NestPass, settle
from .nests import (
    always_runs,
    body_ops,
    has_bounds_fixed_in,
    index_of,
    inner_loops,
    innermost_loops,
    is_overwritten,
)
from .reload import reload_carried_values
from .replicate import replicate, usable_factor
from .unroll import check_growth
from .unswitch import guard_loop

_MOST_LAG = 4
_MOST_ROWS = 8
_OPS_A_TILE = 6
_MASK_OPS = 4
"""Two comparisons, their conjunction, and the grant of the index."""


def _rows_around(inner: affine.ForOp) -> affine.ForOp | None:
    """The loop that ends with `inner` and holds no other, if the two span a rectangle."""
    outer = inner.parent_op()
    if not isinstance(outer, affine.ForOp) or outer.results:
        return None
    if inner_loops(outer) != [inner] or body_ops(outer)[-1] is not inner or may_stop(outer):
        return None
    return outer if has_bounds_fixed_in(inner, outer) and plain_bounds(inner) else None


def _least_lag(outer: affine.ForOp, inner: affine.ForOp, rows: int) -> int | None:
    """By how many columns each row must trail the one before, for all dependences to be kept."""
    dependences, row, column = Dependences(), index_of(outer), index_of(inner)
    pairs = list(dependences.pairs(accesses_in(inner), inside(outer)))

    def overtakes(lag: int, apart: int) -> bool:
        gap = apart * outer.step.value.data
        gaps = Gap(row, row, gap, gap), Gap(column, column, None, -lag * apart - 1)
        return any(dependences.can_meet(a, b, [outer], *gaps) for a, b in pairs)

    lags = range(_MOST_LAG + 1)
    return next((n for n in lags if not any(overtakes(n, k) for k in range(1, rows))), None)


def _may_run_ahead(op: Operation, outer: affine.ForOp) -> bool:
    """Whether an op at the start of a row gives the same before the earlier rows have run."""
    if (access := access_of(op)) is None:
        return is_pure(op)
    return not access.writes and not is_overwritten(access, [outer], Dependences())


def _fuse_shifted(rows: list[affine.ForOp], lag: int, lower: Linear, upper: Linear) -> None:
    """Makes the first loop run all the bodies, each `lag` trips behind the one before."""
    fused, reach = rows[0], lag * (len(rows) - 1)
    bodies = [body_ops(row) for row in rows]
    end, front = terminator(fused.body.block), index_of(fused)
    for k, (row, ops) in enumerate(zip(rows, bodies, strict=True)):
        limits = [("sge", lower)] * (k > 0) + [("slt", upper)] * (row is not rows[-1])
        tests = [
            insert_before(end, arith.CmpiOp(front, value_of(bound + k * lag, fused), kind))
            for kind, bound in limits
        ]
        is_active = reduce(lambda a, b: insert_before(end, arith.AndIOp(a, b)), tests)
        masked = Block([last := scf.YieldOp()])
        branch = scf.IfOp(is_active, [], Region(masked))
        branch.location = row.location
        Rewriter.insert_op(branch, InsertPoint.before(end))
        if k:
            index_of(row).replace_all_uses_with(value_of(Linear.of(front) - k * lag, last))
        for op in ops:
            move_before(op, last)
    for row in rows[1:]:
        erase(row)
    set_bounds(fused, [lower], [upper + reach])
    expect_trips(fused, expected_trips(fused) + reach)


def _skew(inner: affine.ForOp, most_rows: int) -> bool:
    outer, bounds = _rows_around(inner), plain_bounds(inner)
    if outer is None or bounds is None or inner.results:
        return False
    rows = usable_factor(outer, most_rows)
    check_growth(outer, rows)
    if rows < 2 or not all(_may_run_ahead(op, outer) for op in body_ops(outer)[:-1]):
        return False
    if not (lag := _least_lag(outer, inner, rows)):
        return False
    trips = expected_trips(outer)
    main, remainder = replicate(outer, rows, jam=False)
    copies = inner_loops(main)
    for op in body_ops(main)[body_ops(main).index(copies[0]) :]:
        if op not in copies:
            move_before(op, copies[0])
    _fuse_shifted(copies, lag, *bounds)
    copies[0].attributes[FORM] = StringAttr(f"skewed by {lag}, jammed by {rows}")
    expect_trips(main, max(1, trips // rows))
    settle(main)
    if remainder is not None:
        leave_to_host(main.parent_op(), "the rows that a jam leaves over need their own kernel")
        expect_trips(remainder, rows // 2)
        inner_loops(remainder)[0].attributes[FORM] = StringAttr("the rows left over")
        settle(remainder)
        if not always_runs(remainder):
            guard_loop(remainder)
    return True


@dataclass(frozen=True)
class SkewAndJam(NestPass):
    """Runs several rows of a wavefront at once, each some columns behind the row above it.

    This is loop skewing with unroll-and-jam. It is for nests that a plain jam would break, since a
    cell needs its neighbour above and to the right, as in a nine-point Gauss-Seidel sweep.

        for %i { for %j = 0 to %n { A(%i, %j) } }
          ->  for %i step 2 { for %t = 0 to %n + 1 {
                if %t < %n { A(%i, %t) }; if %t >= 1 { A(%i + 1, %t - 1) } } }
    """

    name = "skew-and-jam"

    rows: int = 0
    """The rows that run at once. By default, as many as fill the array."""

    def _rows(self, ctx: Context, inner: affine.ForOp) -> int:
        room = _OPS_A_TILE * len(array_of(ctx).tiles)
        return self.rows or min(_MOST_ROWS, max(2, room // (op_count(inner) - 2 + _MASK_OPS)))

    def may_apply(self, ctx: Context, nest: Operation) -> bool:
        loops = innermost_loops(nest)
        if len(loops) != 1 or loops[0] is nest or (outer := _rows_around(loops[0])) is None:
            return False
        return bool(_least_lag(outer, loops[0], 2))

    def rewrite(self, ctx: Context, nest: Operation) -> bool:
        def skew_all(copy: Operation) -> bool:
            reload_carried_values(copy, stored=True)  # a register has no place for a row's start
            loops = [loop for loop in innermost_loops(copy) if loop is not copy]
            return sum(_skew(loop, self._rows(ctx, loop)) for loop in loops) > 0

        return rewrite_copy(nest, skew_all)
