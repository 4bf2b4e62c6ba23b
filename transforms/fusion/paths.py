"""Searches for paths: the longest among a graph's ops, and the shortest among an array's tiles."""

from __future__ import annotations

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import TypeAlias

from neura.dialects.neura import ArrayOp
from neura.target.array import Array
from neura.target.fabric import Link

_MAX_STEPS = 4096

Steps: TypeAlias = Iterable[tuple[ArrayOp, int]]
"""Ops, each with the length of the way there."""


def longest_from(
    starts: Steps, onward: Callable[[ArrayOp], Steps], place: Callable[[ArrayOp], int]
) -> dict[ArrayOp, int] | None:
    """The longest path to each op that the starts lead to. None if that takes too many steps.

    `place` numbers the ops roughly along the paths, so that few are visited twice.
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
    """The ops that lie on a cycle, or after one."""
    waiting = Counter(target for steps in onward.values() for target, _ in steps)
    free = [op for op in onward if not waiting[op]]
    for op in free:
        for target, _ in onward.get(op, ()):
            waiting[target] -= 1
            if not waiting[target]:
                free.append(target)
    return {op for op, count in waiting.items() if count}


class Detours:
    """The cycles that a value loses on the shortest way between two sets of tiles."""

    def __init__(self, array: Array) -> None:
        self._leaving: dict[int, list[Link]] = defaultdict(list)
        for link in array.links:
            self._leaving[link.source].append(link)
        self._known: dict[tuple[frozenset[int], frozenset[int]], int] = {}

    def between(self, sources: frozenset[int], targets: frozenset[int]) -> int:
        """0 for neighbours, and where there is no way, which is for the mapper to report."""
        if (sources, targets) not in self._known:
            self._known[sources, targets] = max(0, self._cycles(sources, targets) - 1)
        return self._known[sources, targets]

    def _cycles(self, sources: frozenset[int], targets: frozenset[int]) -> int:
        queue, seen = [(0, tile) for tile in sorted(sources)], set[int]()
        while queue:
            cycles, tile = heapq.heappop(queue)
            if tile in targets:
                return cycles
            if tile not in seen:
                seen.add(tile)
                for link in self._leaving[tile]:
                    heapq.heappush(queue, (cycles + link.latency, link.target))
        return 0
