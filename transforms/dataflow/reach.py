"""Follows a graph's values forwards, across rounds."""

from __future__ import annotations

from xdsl.ir import Operation

from ...dialects.neura import CtrlMovOp


def reached_from(op: Operation) -> set[Operation]:
    """The ops that wait for this one's results. It is among them if it lies on a recurrence."""
    reached, pending = set[Operation](), [op]
    while pending:
        last = pending.pop()
        outputs = [last.target] if isinstance(last, CtrlMovOp) else last.results
        users = {use.operation for value in outputs for use in value.uses} - reached
        reached |= users
        pending += users
    return reached
