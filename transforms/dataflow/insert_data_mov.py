"""--insert-ctrl-mov and --insert-data-mov"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.ir import Operation
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects.location import error_at, locate
from ...dialects.neura import ArrayOp, CtrlMovOp, DataMovOp, PhiOp, ReserveOp, is_dataflow
from ...dialects.xdsl_internals import top_level_ops
from ..accelerated_pass import AcceleratedPass
from ..editing import insert_before


def _insert_ctrl_movs(unit: Operation) -> None:
    if not is_dataflow(unit):
        return
    for move in top_level_ops(unit):
        # A route starts at an op, so a value carried on unchanged needs one in each round.
        if isinstance(move, CtrlMovOp | DataMovOp) and isinstance(move.value.owner, ReserveOp):
            move.operands[0] = insert_before(move, PhiOp.build([move.value], [move.value.type]))
    seen: set[Operation] = set()
    for op in [op for op in top_level_ops(unit) if not isinstance(op, CtrlMovOp)]:
        for k, operand in enumerate(op.operands):
            if not isinstance(reserve := operand.owner, ReserveOp):
                continue
            if len(feeds := reserve.feeds) != 1:
                raise error_at(reserve, f"a reserve is fed by one ctrl_mov, not by {len(feeds)}")
            if reserve in seen:
                own = reserve.clone()
                Rewriter.insert_op(own, InsertPoint.after(reserve))
                move = locate(CtrlMovOp(feeds[0].value, own.result), feeds[0])
                Rewriter.insert_op(move, InsertPoint.after(feeds[0]))
                op.operands[k] = own.result
            seen.add(reserve)


def insert_data_movs(unit: Operation) -> None:
    _insert_ctrl_movs(unit)
    for op in [op for op in top_level_ops(unit) if isinstance(op, ArrayOp)]:
        for k, operand in enumerate(op.operands):
            if not isinstance(operand.owner, ReserveOp | DataMovOp):
                op.operands[k] = insert_before(op, DataMovOp(operand))


def remove_data_movs(unit: Operation) -> None:
    for op in top_level_ops(unit):
        if isinstance(op, DataMovOp):
            Rewriter.replace_op(op, [], [op.value])


@dataclass(frozen=True)
class InsertCtrlMov(AcceleratedPass):
    """Gives each consumer of a carried value a reserve and a ctrl_mov of its own, for its route.

    %r = reserve; use %r; use %r; ctrl_mov %x -> %r
      ->  %r = reserve; %s = reserve; use %r; use %s; ctrl_mov %x -> %r; ctrl_mov %x -> %s
    """

    name = "insert-ctrl-mov"

    def apply_to(self, ctx: Context, unit: Operation) -> None:
        _insert_ctrl_movs(unit)


@dataclass(frozen=True)
class InsertDataMov(AcceleratedPass):
    """Puts a move on each edge of the graph, for the mapper to write a route on.

    add %x, %y    ->    %a = data_mov %x; %b = data_mov %y; add %a, %b
    """

    name = "insert-data-mov"

    def apply_to(self, ctx: Context, unit: Operation) -> None:
        insert_data_movs(unit)
