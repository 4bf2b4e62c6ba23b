"""Searches that visit only a part of a graph, so that one can be made for each match."""

from __future__ import annotations

import heapq
import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import TypeAlias

from ...dialects.neura import ArrayOp

_MAX_STEPS = 4096

Steps: TypeAlias = Iterable[tuple[ArrayOp, int]]
"""Ops, each with the length of the way there."""


def longest_from(
    starts: Steps, onward: Callable[[ArrayOp], Steps], place: Callable[[ArrayOp], int]
) -> dict[ArrayOp, int] | None:
    """The longest path to each op that the starts lead to. None if that takes too many steps.

    This is Bellman-Ford with a worklist. `place` numbers the ops in roughly topological
    order, so that few are visited twice.
    """
    lengths: dict[ArrayOp, int] = {}
    queue: list[int] = []
    queued: dict[int, ArrayOp] = {}
    arrivals = starts
    for _ in range(_MAX_STEPS):
        for op, length in arrivals:
            if length > lengths.get(op, -math.inf):
                lengths[op] = length
                if (number := place(op)) not in queued:
                    queued[number] = op
                    heapq.heappush(queue, number)
        if not queue:
            return lengths
        op = queued.pop(heapq.heappop(queue))
        arrivals = [(target, lengths[op] + weight) for target, weight in onward(op)]
    return None


def reached_from_cycles(onward: Mapping[ArrayOp, Steps]) -> set[ArrayOp]:
    """The ops that lie on a cycle, or after one: those that a topological sort leaves over."""
    waiting = Counter(target for steps in onward.values() for target, _ in steps)
    free = [op for op in onward if not waiting[op]]
    for op in free:
        for target, _ in onward.get(op, ()):
            waiting[target] -= 1
            if not waiting[target]:
                free.append(target)
    return {op for op, count in waiting.items() if count}
