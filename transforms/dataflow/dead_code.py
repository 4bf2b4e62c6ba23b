"""Mark-and-sweep dead code elimination, which also removes recurrences that nothing observes."""

from __future__ import annotations

from collections.abc import Iterable

from xdsl.ir import Operation, OpResult

from ...dialects import neura
from ...dialects.neura.checksum import erase_needless_orders
from ...dialects.xdsl_internals import operands_of, top_level_ops
from ..editing import erase

_WIRES = (neura.ReserveOp, neura.CtrlMovOp, neura.DataMovOp, neura.OrderOp)
_OBSERVABLE = (neura.DataflowReturnOp, neura.CounterOp, neura.LoopControlOp, neura.AssertOp)


def _is_root(op: Operation) -> bool:
    if isinstance(op, neura.FusedOp):
        return any(map(_is_root, op.members))
    if isinstance(op, neura.ArrayOp):
        return isinstance(op, _OBSERVABLE) or op.definition.memory == "write"
    return not isinstance(op, _WIRES)


def _needs(op: Operation) -> Iterable[Operation]:
    if isinstance(op, neura.ReserveOp):
        return op.feeds
    # An op that is not ours may use values inside its regions.
    users = op.walk() if op.regions and not isinstance(op, neura.FusedOp) else (op,)
    return [v.op for user in users for v in operands_of(user) if isinstance(v, OpResult)]


def remove_dead_ops(unit: Operation) -> None:
    ops = top_level_ops(unit)
    pending = [op for op in ops if _is_root(op)]
    live = set(pending)
    for op in pending:
        for needed in _needs(op):
            if needed not in live:
                live.add(needed)
                pending.append(needed)
    orders = [op for op in ops if isinstance(op, neura.OrderOp)]
    erase_needless_orders([op for op in orders if not live.issuperset(_needs(op))])
    for op in ops:
        if op not in live and not isinstance(op, neura.OrderOp):
            erase(op)
