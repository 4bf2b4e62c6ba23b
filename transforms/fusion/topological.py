"""Sorts a graph's ops topologically, which a fusion may have undone."""

from __future__ import annotations

import heapq
from collections.abc import Iterator, Sequence
from typing import TypeVar

from xdsl.ir import Block, Operation, OpResult

from ...analysis.graph import orders_of

_Op = TypeVar("_Op", bound=Operation)


def _needs(op: Operation) -> Iterator[Operation | Block]:
    yield from (operand.op for operand in op.operands if isinstance(operand, OpResult))
    for order in orders_of(op):
        if order.second.owner is op and not order.distance:
            yield order.first.owner


def sorted_topologically(ops: Sequence[_Op]) -> list[_Op]:
    """Kahn's algorithm over the edges within one round. Ties keep the given order."""
    place: dict[Operation | Block, int] = {op: k for k, op in enumerate(ops)}
    waiting = [0] * len(ops)
    waiters: list[list[int]] = [[] for _ in ops]
    for k, op in enumerate(ops):
        for needed in _needs(op):
            if needed in place and needed is not op:
                waiting[k] += 1
                waiters[place[needed]].append(k)
    ready = [k for k, count in enumerate(waiting) if not count]
    result = []
    while ready:
        result.append(ops[done := heapq.heappop(ready)])
        for k in waiters[done]:
            waiting[k] -= 1
            if not waiting[k]:
                heapq.heappush(ready, k)
    assert len(result) == len(ops), "a fusion made a cycle within one round"
    return result


def sort_block(block: Block) -> None:
    """Moves down the ops that a fusion has left above one of their sources."""
    ops = sorted_topologically(list(block.ops))
    block.add_ops([block.detach_op(op) for op in ops])
