"""--fuse-loop-control"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import Rewriter

from ...dialects.context import array_of
from ...dialects.neura import (
    ArrayOp,
    CounterOp,
    CtrlMovOp,
    DataflowReturnOp,
    FusedOp,
    GrantOnceOp,
    GrantPredicateOp,
    LoopControlOp,
)
from ...target.instructions.limits import fits
from ..accelerated_pass import AcceleratedPass
from ..dataflow.dead_code import remove_dead_ops
from ..dataflow.graph_block import graph_block
from .counted_loop import CountedLoop, counted_loops
from .drives import Drive
from .spans import Span, keep_inside


def _has_effects(op: Operation) -> bool:
    return isinstance(op, ArrayOp) and op.definition.has_effects


def _is_visible(op: Operation) -> bool:
    return _has_effects(op) or isinstance(op, DataflowReturnOp | CtrlMovOp)


def _grants_on_recurrences(drive: Drive, feeds: Collection[CtrlMovOp]) -> dict[Operation, None]:
    """The loop's own grants that lie between a carried value and the next one."""
    carried = {feed.target for feed in feeds}
    for op in drive.block.ops:
        if not carried.isdisjoint(op.operands):
            carried.update(op.results)
    feeding: set[Operation] = set(feeds)
    for op in reversed(drive.block.ops):
        if not _has_effects(op) and any(u.operation in feeding for r in op.results for u in r.uses):
            feeding.add(op)
    return dict.fromkeys(
        op
        for op in drive.block.ops
        if isinstance(op, GrantPredicateOp) and op in feeding
        if op.sources[0] in carried and op.sources[1] in drive.goes_on
    )


def _ungate(
    drive: Drive, feeds: Collection[CtrlMovOp], running: SSAValue, is_only_loop: bool
) -> None:
    """Lets the carried values stay true after the loop, and guards their effects instead."""
    block, dropped = drive.block, _grants_on_recurrences(drive, feeds)
    harmless: set[Operation] = {*feeds, *drive.moves}

    def is_visible(op: Operation) -> bool:
        return _is_visible(op) and op not in harmless

    before, after = Span(tests=drive.goes_on).over(block), Span(drive.in_body, drive.goes_on)
    keep_inside(block, before, after, drive.goes_on[0], dropped, is_visible)

    if is_only_loop:  # then its last round returns, and later returns do not count
        harmless.update(op for op in block.ops if isinstance(op, DataflowReturnOp))
    still = drive.in_loop + [op.result for op in block.ops if isinstance(op, GrantOnceOp)]
    before = Span([*still, *drive.overrunning, *(feed.target for feed in feeds)]).over(block)
    keep_inside(block, before, Span(still, [running]), running, dropped, is_visible)
    for grant in dropped:
        Rewriter.replace_op(grant, [], [grant.operands[0]])


def _fuse(block: Block, loop: CountedLoop) -> None:
    body = Span(tests=loop.goes_on).over(block)
    moves = [op for op in block.ops if isinstance(op, CtrlMovOp)]
    feeds = [move for move in moves if move in body.ops]
    is_only_loop = all(move in body.ops or move.value in body.tests for move in moves)
    shown = body.exposed(block, _is_visible, ignored=loop.tests)
    drive = Drive(block, loop, loop.goes_on)
    running = None if loop.header.phi in shown else drive.replace_index_and_test()
    _ungate(drive, feeds, running or drive.replace_index() or drive.count_freely(), is_only_loop)


@dataclass(frozen=True)
class FuseLoopControl(AcceleratedPass):
    """Gives a counted loop's index to a loop control, and takes its grant off each recurrence.

    %i = phi_start 0, %r; %c = icmp "slt" %i, 512        %i, %c = loop_control 0 to 512 step 1
    ctrl_mov (add (grant_predicate %i, %c), 1) -> %r  ->
    %s2 = add (grant_predicate %s, %c), %x               %s2 = add %s, %x
    """

    name = "fuse-loop-control"

    def apply_to(self, ctx: Context, unit: Operation) -> None:
        block = graph_block(unit, "--fuse-loop-control")
        if any(isinstance(op, CounterOp | LoopControlOp | FusedOp) for op in block.ops):
            return
        limits = array_of(ctx).limits
        if not (fits(4, limits.operands) and fits(1, limits.counters)):
            return
        if loop := next(counted_loops(block), None):
            _fuse(block, loop)
            remove_dead_ops(unit)
