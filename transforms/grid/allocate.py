"""--allocate-cgra-to-task"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import IntegerAttr, ModuleOp, i64
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from ...analysis.access_summary import summarize
from ...analysis.alias import objects_of
from ...analysis.loops import ops_outside
from ...analysis.ranges import TaskRanges
from ...dialects.context import array_of
from ...dialects.functions import selected_functions
from ...dialects.location import error_at
from ...dialects.neura import is_fallback
from ...dialects.placement import INFO
from ...dialects.taskflow import TaskOp, tasks_in
from ...dialects.taskflow.allocation import (
    ALLOCATION,
    ESTIMATE,
    Allocation,
    array_for,
    footprint_of,
    set_allocation,
    set_expected_span,
)
from ...target.array import Array
from ...target.fabric import Point
from ...target.grid import Grid, grid_of
from ..pipelines.options import TrialOptions
from ..tasks.identity import Body
from .estimate import Estimator
from .schedule import Job, Slot, by_edges, costs_by_place, schedule


def _job(task: TaskOp, host_ops: int, grid: Grid, estimator: Estimator, ranges: TaskRanges) -> Job:
    costs = costs_by_place(Body(task), footprint_of(task), grid, estimator)
    if any(INFO in op.attributes for op in task.walk()):  # its routes hold on equal arrays only
        own = array_for(task, grid.array)
        own = own if len(own.fabrics) == 1 else grid.joined(((0, 0),))
        costs = {place: cost for place, cost in costs.items() if grid.joined(place) == own}
        if not costs:
            raise error_at(
                task,
                f"the task '{task.task_name.data}' is mapped to other CGRAs than it asks for",
                "run --allocate-cgra-to-task before --map-to-accelerator",
            )
    return Job(
        task, summarize([task], ranges), {p: cost.cycles for p, cost in costs.items()}, host_ops
    )


def _allocation(job: Job, slot: Slot) -> Allocation:
    """Lists an SRAM for each memory input up to the last buffer that the task reads."""
    task, own = job.task, slot.cgras[0]
    used = {v for op in task.body.walk() if op is not task.terminator for v in op.operands}
    reads: list[Point | None] = []
    writes = 0
    for argument in task.arguments[: len(task.memory_inputs)]:
        objects = objects_of(argument) if argument in used else []
        summaries = [summary for summary in job.summaries if summary.target in objects]
        reads.append(next((slot.sources.get(t, own) for t in summaries if not t.writes), None))
        writes += any(summary.writes for summary in summaries)
    while reads and reads[-1] is None:
        reads.pop()
    return Allocation(slot.cgras, tuple(place or own for place in reads), (own,) * writes)


def allocate(function: Operation, array: Array, estimator: Estimator) -> None:
    """Places the function's tasks and their buffers, and notes when each is expected to run."""
    if not tasks_in(function):
        return
    grid, ranges = grid_of(array), TaskRanges()
    jobs, fallbacks, host_ops = [], [], 0
    for op in ops_outside(function, lambda op: isinstance(op, TaskOp)):
        if is_fallback(op):  # it runs in the place of other tasks, so it must not delay them
            fallbacks += [_job(op, 0, grid, estimator, ranges)] if isinstance(op, TaskOp) else []
            continue
        host_ops += 1
        if isinstance(op, TaskOp):
            jobs.append(_job(op, host_ops, grid, estimator, ranges))
            host_ops = 0
    plan = schedule(jobs, grid, by_edges)
    for job, slot in (*plan.slots.items(), *schedule(fallbacks, grid, by_edges).slots.items()):
        set_allocation(job.task, _allocation(job, slot))
        set_expected_span(job.task, round(slot.start), round(slot.end))
    makespan = round(plan.makespan + array.timing_rule.host(host_ops))
    function.attributes[ESTIMATE] = IntegerAttr(min(makespan, 2**62), i64)


@dataclass(frozen=True)
class AllocateCgraToTaskPass(TrialOptions, ModulePass):
    """Places each task and its buffers on the grid of CGRAs, as `task_allocation_info`.

    A task goes where it is expected to end soonest, counting the wait for data from other CGRAs.
    This list scheduling keeps those that communicate close, and lets tasks share a CGRA in time.
    """

    name = "allocate-cgra-to-task"

    estimation_mode: str = "analytical"
    """Where a task's cycles come from, as for --resource-aware-task-optimization."""
    keep_allocated: bool = False
    """Leave a function alone if all its tasks have their places."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        estimator = Estimator(ctx, self.estimation_mode, self.trial_options)
        for function in selected_functions(op):
            is_allocated = all(ALLOCATION in task.attributes for task in tasks_in(function))
            if not (self.keep_allocated and is_allocated):
                allocate(function, array_of(ctx), estimator)
