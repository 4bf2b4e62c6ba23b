"""--split-exit-tests"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects.context import array_of
from ...dialects.location import locate
from ...dialects.neura import (
    ArrayOp,
    CtrlMovOp,
    GrantPredicateOp,
    PhiStartOp,
    ReserveOp,
    is_dataflow,
    producer_of,
)
from ...dialects.semantics import constant_of
from ...dialects.xdsl_internals import top_level_ops
from ..accelerated_pass import AcceleratedPass
from ..editing import insert_before
from .dead_code import remove_dead_ops
from .reach import reached_from

_OPS_A_TILE = 3
"""The recurrence still takes four cycles, so a graph of up to this size has slots to spare."""


def _split(active: PhiStartOp) -> bool:
    """`active` may be what says whether a loop runs in this round."""
    first, reserve = active.sources[0], active.operands[-1].owner
    if isinstance(first, SSAValue) or constant_of(first) != 1:
        return False
    if not isinstance(reserve, ReserveOp) or len(reserve.feeds) != 1:
        return False
    both, users = producer_of((feed := reserve.feeds[0]).value), list(active.result.uses)
    if not isinstance(both, GrantPredicateOp) or set(both.operand_types) != {active.result.type}:
        return False
    grants = [use.operation for use in users if isinstance(use.operation, GrantPredicateOp)]
    if len(grants) < len(users) or any(grant.sources[0] is active.result for grant in grants):
        return False
    waiting = reached_from(active)
    tests = sorted(both.operands, key=lambda test: test.owner in waiting)
    if [test.owner in waiting for test in tests] != [False, True]:
        return False
    if any(producer_of(grant.sources[0]) in waiting for grant in grants):
        return False  # the second grant would lie on that value's recurrence

    def carried(test: SSAValue) -> SSAValue:
        own = insert_before(active, reserve.clone())
        Rewriter.insert_op(locate(CtrlMovOp(test, own), feed), InsertPoint.before(feed))
        return insert_before(active, PhiStartOp.build([first, own], active.result_types))

    early, late = map(carried, tests)
    for grant in grants:
        value = insert_before(grant, grant.build([grant.sources[0], early], grant.result_types))
        Rewriter.replace_op(grant, locate(grant.build([value, late], grant.result_types), grant))
    return True


@dataclass(frozen=True)
class SplitExitTests(AcceleratedPass):
    """Carries the two tests of a loop such as `i < n && a[i] != x` to the next round one by one.

    This is retiming. Only the test on loaded data then lies on the loop's recurrence, which gets a
    cycle shorter.

        %active = phi_start true, [grant_predicate %below, %differs]; grant_predicate %i, %active
          ->  %early = phi_start true, [%below]; %late = phi_start true, [%differs]
              grant_predicate (grant_predicate %i, %early), %late
    """

    name = "split-exit-tests"

    def apply_to(self, ctx: Context, unit: Operation) -> None:
        ops = [op for op in top_level_ops(unit) if isinstance(op, ArrayOp)]
        if not is_dataflow(unit) or len(ops) > _OPS_A_TILE * len(array_of(ctx).tiles):
            return
        if sum(_split(op) for op in ops if isinstance(op, PhiStartOp)):
            remove_dead_ops(unit)
