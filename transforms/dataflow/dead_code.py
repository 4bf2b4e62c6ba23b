"""Removes ops that nothing observable depends on, whole recurrences included."""

from __future__ import annotations

from collections.abc import Iterable

from xdsl.ir import Operation, OpResult

from neura.dialects.neura import (
    ArrayOp,
    AssertOp,
    CounterOp,
    CtrlMovOp,
    DataflowReturnOp,
    DataMovOp,
    FusedOp,
    LoopControlOp,
    OrderOp,
    ReserveOp,
)
from neura.dialects.neura.checksum import erase_needless_orders


def _is_root(op: Operation) -> bool:
    if isinstance(op, FusedOp):
        return any(map(_is_root, op.members))
    if isinstance(op, ArrayOp):
        counts_rounds = isinstance(op, DataflowReturnOp | CounterOp | LoopControlOp)
        return counts_rounds or isinstance(op, AssertOp) or op.definition.memory == "write"
    return not isinstance(op, ReserveOp | CtrlMovOp | DataMovOp | OrderOp)


def _needs(op: Operation) -> Iterable[Operation]:
    if isinstance(op, ReserveOp):
        return op.feeds
    # An op that is not ours may use values inside its regions.
    users = op.walk() if op.regions and not isinstance(op, FusedOp) else (op,)
    return (v.op for user in users for v in user.operands if isinstance(v, OpResult))


def remove_dead_ops(unit: Operation) -> None:
    ops = [op for block in unit.regions[0].blocks for op in block.ops]
    pending = [op for op in ops if _is_root(op)]
    live = set(pending)
    while pending:
        for needed in _needs(pending.pop()):
            if needed not in live:
                live.add(needed)
                pending.append(needed)
    live.update(op for op in ops if isinstance(op, OrderOp) and all(n in live for n in _needs(op)))
    erase_needless_orders([op for op in ops if isinstance(op, OrderOp) and op not in live])
    for op in [op for op in ops if op.parent and op not in live]:
        op.detach()
        op.drop_all_references()
