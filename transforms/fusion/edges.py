"""The dependences among a graph's ops, read from the IR, so that they follow each rewrite."""

from __future__ import annotations

import heapq
from collections.abc import Iterator, Sequence
from typing import TypeVar

from xdsl.ir import Block, Operation, OpResult, SSAValue

from neura.dialects.neura import ArrayOp, CtrlMovOp, OrderOp, ReserveOp, TokenType

_Op = TypeVar("_Op", bound=Operation)


def readers(value: SSAValue) -> Iterator[tuple[ArrayOp, int]]:
    """The ops that read a value, each with the rounds that pass before it does."""
    distances = {value: 0}
    pending = [value]
    for held in pending:
        for use in held.uses:
            user = use.operation
            if isinstance(user, ArrayOp):
                yield user, distances[held]
            elif isinstance(user, CtrlMovOp) and user.target not in distances:
                distances[user.target] = distances[held] + 1
                pending.append(user.target)


def predecessors(op: ArrayOp) -> Iterator[ArrayOp]:
    """The ops that an op depends on, in this round or an earlier one."""
    pending = [*op.operands, *(o.first for o in orders_of(op) if o.second.owner is op)]
    reserves: set[Operation] = set()
    for value in pending:
        if isinstance(owner := value.owner, ArrayOp):
            yield owner
        elif isinstance(owner, ReserveOp) and owner not in reserves:
            reserves.add(owner)
            pending += [feed.value for feed in owner.feeds]


def orders_of(op: Operation) -> list[OrderOp]:
    """The memory orders that name an access, or one inside a fused op."""
    tokens = [result for result in op.results if isinstance(result.type, TokenType)]
    users = dict.fromkeys(use.operation for token in tokens for use in token.uses)
    return [user for user in users if isinstance(user, OrderOp)]


def carried_sources(op: Operation) -> Iterator[SSAValue]:
    """The values of the round before that an op reads."""
    for operand in op.operands:
        if isinstance(operand.owner, ReserveOp):
            yield from (feed.value for feed in operand.owner.feeds)


def earlier_accesses(op: Operation) -> list[Operation | Block]:
    """The accesses of earlier rounds that an access must follow."""
    return [o.first.owner for o in orders_of(op) if o.second.owner is op and o.distance]


def _needs(op: Operation) -> Iterator[Operation | Block]:
    yield from (operand.op for operand in op.operands if isinstance(operand, OpResult))
    for order in orders_of(op):
        if order.second.owner is op and not order.distance:
            yield order.first.owner


def in_running_order(ops: Sequence[_Op]) -> list[_Op]:
    """The ops with each after those that it needs within a round, and else in the given order."""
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


def restore_running_order(block: Block) -> None:
    """Moves down the ops that a fusion has left above one of their sources."""
    ops = in_running_order(list(block.ops))
    block.add_ops([block.detach_op(op) for op in ops])
