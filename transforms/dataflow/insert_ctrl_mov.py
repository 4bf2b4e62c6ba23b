"""--insert-ctrl-mov"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.ir import Operation
from xdsl.rewriter import InsertPoint, Rewriter

from neura.dialects.location import error_at, locate
from neura.dialects.neura import CtrlMovOp, DataMovOp, PhiOp, ReserveOp, is_dataflow
from neura.transforms.accelerated_pass import AcceleratedPass


def _pass_through_tile(move: CtrlMovOp | DataMovOp) -> None:
    """A route starts at an op, so a value carried on unchanged needs one in each round."""
    phi = locate(PhiOp.build([move.value], [move.value.type]), move)
    Rewriter.insert_op(phi, InsertPoint.before(move))
    move.operands[0] = phi.result


def insert_ctrl_movs(unit: Operation) -> None:
    ops = list(unit.regions[0].block.ops)
    for move in ops:
        if isinstance(move, CtrlMovOp | DataMovOp) and isinstance(move.value.owner, ReserveOp):
            _pass_through_tile(move)
    seen: set[Operation] = set()
    for op in [op for op in unit.regions[0].block.ops if not isinstance(op, CtrlMovOp)]:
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


@dataclass(frozen=True)
class InsertCtrlMov(AcceleratedPass):
    """Gives each consumer of a carried value a reserve and a ctrl_mov of its own, for its route.

    %r = reserve; use %r; use %r; ctrl_mov %x -> %r
      ->  %r = reserve; %s = reserve; use %r; use %s; ctrl_mov %x -> %r; ctrl_mov %x -> %s
    """

    name = "insert-ctrl-mov"

    def apply_to(self, ctx: Context, unit: Operation) -> None:
        if is_dataflow(unit):
            insert_ctrl_movs(unit)
