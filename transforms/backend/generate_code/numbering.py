"""Numbers a graph's ops as the C++ Neura does, so that `dfg_id`s and instruction ids agree."""

from __future__ import annotations

from collections import defaultdict

from xdsl.ir import Block, Operation

from ....dialects.placement import set_number


def number_ops(block: Block) -> dict[Operation, int]:
    """Sets each op's `dfg_id`: breadth first from the ops with no operands, later users first."""
    users: dict[object, list[Operation]] = defaultdict(list)
    waiting = dict.fromkeys(block.ops, 0)
    for op in block.ops:
        for value in op.operands:
            if value.owner in waiting:
                users[value].append(op)
                waiting[op] += 1
    order = [op for op, count in waiting.items() if not count]
    for op in order:  # grows as ops become ready
        for user in (user for result in op.results for user in reversed(users[result])):
            waiting[user] -= 1
            if not waiting[user]:
                order.append(user)
    for number, op in enumerate(order):
        set_number(op, number)
    return {op: number for number, op in enumerate(order)}
