"""--resource-aware-task-optimization"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import filterfalse

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from ...analysis.loops import outermost_loops
from ...dialects.context import array_of
from ...dialects.functions import selected_functions
from ...dialects.neura import is_fallback
from ...dialects.taskflow import TaskOp, tasks_in
from ...dialects.taskflow.allocation import BINDING_KEYS, footprint_of, set_footprint, set_timing
from ...mapping.graph import DoesNotFit
from ...support.errors import NeuraError
from ...target.array import Array
from ...target.grid import ONE_CGRA, Grid, grid_of
from ..editing import inline_before, op_count
from ..loops.distribute import distribute_nest
from ..loops.nests import innermost_loops
from ..pipelines.options import TrialOptions
from ..tasks.convert_affine import wrap_in_task
from ..tasks.edges import TaskNames
from ..tasks.fuse import MergeTest
from ..tasks.identity import Body
from ..tasks.merge import Merger
from ..tasks.stages import inherited_attributes, is_sealed, opened_as_loops
from .balance import balance
from .divide import divide
from .estimate import Estimator
from .pack import pack_small_tasks
from .schedule import costs_by_place

_MOST_SPLITS = 64
"""Of one task."""
_FEWEST_OPS = 6
"""A body this small gains nothing: the loads and stores between its halves outweigh the cut."""


def _is_too_big(task: TaskOp, grid: Grid, estimator: Estimator) -> bool:
    try:
        costs_by_place(Body(task), ONE_CGRA, grid, estimator)
    except NeuraError as error:
        return isinstance(error, DoesNotFit)
    return False


def _separate_loops(task: TaskOp, names: TaskNames) -> list[TaskOp]:
    """Replaces an open task by one for each of its outermost loops. The host runs the rest."""
    loops = outermost_loops(task)
    if len(loops) < 2:
        return [task]
    stem, attributes = task.task_name.data, inherited_attributes(task)
    inline_before(task.body.block, task)
    tasks = [wrap_in_task(loop, names.fresh(stem)) for loop in loops]
    for each in tasks:
        each.attributes |= attributes
    return tasks


def _distribute_largest_loop(task: TaskOp) -> bool:
    loop = max(innermost_loops(task), key=op_count, default=None)
    return loop is not None and op_count(loop) >= _FEWEST_OPS and distribute_nest(loop)


def split_to_fit(task: TaskOp, grid: Grid, estimator: Estimator, names: TaskNames) -> None:
    """Splits an open task until each piece fits one CGRA, or cannot be split."""
    pending = [] if is_sealed(task) else [task]
    for _ in range(_MOST_SPLITS):
        if not pending:
            return
        if _is_too_big(task := pending.pop(), grid, estimator):
            pieces = _separate_loops(task, names)
            if len(pieces) > 1 or _distribute_largest_loop(task):
                pending += pieces


def optimize_for_grid(
    function: Operation, array: Array, estimator: Estimator, may_pack: MergeTest
) -> None:
    """Splits, packs and divides the function's tasks, which are open, and gives each a shape."""
    grid, names = grid_of(array), TaskNames(function)
    for task in tasks_in(function):
        task.attributes = {k: v for k, v in task.attributes.items() if k not in BINDING_KEYS}
        split_to_fit(task, grid, estimator, names)
    pack_small_tasks(function, grid, estimator, may_pack)
    for task in filter(is_fallback, tasks_in(function)):
        set_footprint(task, footprint_of(task))
    for task, choice in balance(
        [*filterfalse(is_fallback, tasks_in(function))], grid, estimator
    ).items():
        for each in divide(task, choice.parts, names) if choice.parts else [task]:
            set_footprint(each, choice.footprint)


def note_timings(function: Operation, array: Array, estimator: Estimator) -> None:
    for task in tasks_in(function):
        costs = costs_by_place(Body(task), footprint_of(task), grid_of(array), estimator)
        best = min(costs.values())
        set_timing(task, best.ii, best.steps, best.trips)


@dataclass(frozen=True)
class ResourceAwareTaskOptimizationPass(TrialOptions, ModulePass):
    """Fits the tasks to the grid of CGRAs.

    Splits a task that is too big for one CGRA, packs small independent ones into one, and gives a
    bottleneck more CGRAs: it divides its parallel iterations among new tasks, or joins CGRAs into a
    rectangle, an L or a T. Each task gets cgra_count, cgra_shape, compiled_ii, steps and
    trip_count.
    """

    name = "resource-aware-task-optimization"

    estimation_mode: str = "compiled"
    """Where II and steps come from: `compiled` maps each kernel, `analytical` takes its bounds, and
    `tuned` maps what --tune-loops will make of it."""
    balance_skip_mapper: bool = True
    """Compare the choices by their bounds even in the mode `compiled`, and map only the result."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        final = Estimator(ctx, self.estimation_mode, self.trial_options)
        is_mixed = self.estimation_mode == "compiled" and self.balance_skip_mapper
        probe = Estimator(ctx, "analytical", self.trial_options) if is_mixed else final
        # Sibling loops in one task would be tuned apart, so packing them gains nothing.
        may_pack = Merger.absorbs_a_nest if self.estimation_mode == "tuned" else lambda _: True
        for function in filter(tasks_in, selected_functions(op)):
            with opened_as_loops(function):
                optimize_for_grid(function, array_of(ctx), probe, may_pack)
                note_timings(function, array_of(ctx), final)
