"""--insert-data-mov"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.ir import Operation

from neura.dialects.location import locate
from neura.dialects.neura import ArrayOp, DataMovOp, ReserveOp, is_dataflow
from neura.transforms.accelerated_pass import AcceleratedPass
from neura.transforms.dataflow.insert_ctrl_mov import insert_ctrl_movs


def insert_data_movs(unit: Operation) -> None:
    if is_dataflow(unit):
        insert_ctrl_movs(unit)
    for block in unit.regions[0].blocks:
        for op in [op for op in block.ops if isinstance(op, ArrayOp)]:
            for k, operand in enumerate(op.operands):
                if not isinstance(operand.owner, ReserveOp | DataMovOp):
                    move = locate(DataMovOp(operand), op)
                    block.insert_op_before(move, op)
                    op.operands[k] = move.result


@dataclass(frozen=True)
class InsertDataMov(AcceleratedPass):
    """Puts a move on each edge of the graph, for the mapper to write a route on.

    add %x, %y    ->    %a = data_mov %x; %b = data_mov %y; add %a, %b
    """

    name = "insert-data-mov"

    def apply_to(self, ctx: Context, unit: Operation) -> None:
        insert_data_movs(unit)
