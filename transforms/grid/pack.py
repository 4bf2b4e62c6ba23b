"""Packs small independent tasks into one, where there are more of them than CGRAs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from math import inf

from xdsl.ir import Operation

from ...analysis.access_summary import summarize
from ...analysis.ranges import TaskRanges
from ...dialects.taskflow import TaskOp
from ...target.grid import ONE_CGRA, Grid
from ..editing import op_count
from ..tasks.edges import task_graph, tasks_by_block
from ..tasks.fuse import OPS_PER_TILE, MergeTest
from ..tasks.identity import Body
from ..tasks.merge import Merger, Mover
from ..tasks.stages import is_sealed
from .estimate import Estimator, TaskCost


def _levels(tasks: Sequence[TaskOp]) -> list[list[TaskOp]]:
    """The tasks by the length of the longest path to them. Those of a level are independent."""
    ranges, depths = TaskRanges(), list[int]()
    levels: dict[int, list[TaskOp]] = defaultdict(list)
    for node in task_graph([(task, summarize([task], ranges)) for task in tasks]):
        depths.append(1 + max((depths[each.number] for each in node.producers), default=0))
        levels[depths[-1]].append(node.task)
    return list(levels.values())


class _Packer:
    def __init__(self, grid: Grid, estimator: Estimator, accept: MergeTest) -> None:
        self.grid, self.estimator, self.accept, self.mover = grid, estimator, accept, Mover()
        self.array = grid.joined(grid.placements(ONE_CGRA)[0])

    def cycles(self, task: TaskOp) -> float:
        cost = self.estimator.cost(Body(task), self.array)
        return cost.cycles if isinstance(cost, TaskCost) else inf

    def pack(self, level: list[TaskOp]) -> None:
        """Merges neighbours in rounds, so that equal tasks give equal packs."""
        excess = len(level) - len(self.grid.numbers)
        cycles = {task: self.cycles(task) for task in level if excess > 0 and not is_sealed(task)}
        # A pack must not outlast what each CGRA has to do in any case.
        finite = [each for each in cycles.values() if each < inf]
        limit = max(*finite, sum(finite) / len(self.grid.numbers)) if finite else 0
        while excess > 0:
            before, small = excess, [task for task in cycles if cycles[task] < limit]
            packed: dict[TaskOp, float] = {}
            for first, second in zip(small[::2], small[1::2], strict=False):
                apart = cycles[first] + cycles[second]
                if excess and (merged := self._merge(first, second, min(limit, apart))):
                    del cycles[first], cycles[second]
                    packed[merged], excess = self.cycles(merged), excess - 1
            cycles = packed | cycles
            if excess == before:
                return

    def _merge(self, first: TaskOp, second: TaskOp, most_cycles: float) -> TaskOp | None:
        if op_count(first) + op_count(second) > OPS_PER_TILE * len(self.array.tiles):
            return None
        if second.is_before_in_block(first):
            first, second = second, first
        if (behind := self.mover.ops_behind(first, second)) is None:
            return None
        merger = Merger(first, second, behind)
        if self.accept(merger) and self.cycles(merger.task) <= most_cycles:
            return merger.keep()
        merger.drop()
        return None


def pack_small_tasks(
    function: Operation, grid: Grid, estimator: Estimator, accept: MergeTest
) -> None:
    packer = _Packer(grid, estimator, accept)
    for tasks in tasks_by_block(function):
        for level in _levels(tasks):
            packer.pack(level)
