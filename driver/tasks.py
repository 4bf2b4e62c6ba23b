"""Compiles a function's tasks: fuses them, binds them to CGRAs, and compiles equal ones once."""

from __future__ import annotations

from collections.abc import Hashable

from xdsl.ir import Operation

from neura.analysis.loops import outermost_loops
from neura.dialects.taskflow import TaskOp, tasks_in
from neura.dialects.taskflow.allocation import ALLOCATION, array_for
from neura.driver.kernel_mapper import KernelMapper
from neura.driver.options import CompileOptions
from neura.driver.variants.nest import compile_nest
from neura.driver.variants.recipe import tidy
from neura.support.errors import NeuraError
from neura.target.array import Array
from neura.transforms.editing import op_count
from neura.transforms.grid.allocate import allocate
from neura.transforms.grid.divide import parallel_levels
from neura.transforms.grid.estimate import Estimator, TaskCost, cost_of
from neura.transforms.grid.resources import note_timings, optimize_for_grid
from neura.transforms.loops.trips import guess_trips
from neura.transforms.stock.unused import remove_unused
from neura.transforms.tasks.convert_affine import convert_to_tasks
from neura.transforms.tasks.fuse import feeds, fuse_related
from neura.transforms.tasks.identity import Body
from neura.transforms.tasks.merge import Merger
from neura.transforms.tasks.stages import opened_as_loops
from neura.transforms.tasks.stream import drop_intermediate_buffers

_FUSED_OPS_PER_TILE = 4


class TaskCompiler(Estimator):
    """Learns what a task costs by compiling a copy of it, and keeps the copy for equal tasks."""

    def __init__(self, options: CompileOptions) -> None:
        super().__init__()
        self._options = options
        self._mappers: dict[Array, KernelMapper] = {}
        self._compiled: dict[Hashable, TaskOp] = {}

    def mapper(self, array: Array) -> KernelMapper:
        if array not in self._mappers:
            self._mappers[array] = KernelMapper(array, self._options)
        return self._mappers[array]

    def measure(self, copy: TaskOp, array: Array, key: Hashable) -> TaskCost:
        mapper = self.mapper(array)
        tidy(copy)
        for nest in outermost_loops(copy):
            guess_trips(nest)
            compile_nest(nest, mapper, self._options)
        remove_unused(copy)
        self._compiled[key] = copy.clone()
        return cost_of(copy, mapper.timings.__getitem__)

    def compile(self, task: TaskOp, array: Array) -> None:
        """Replaces the loops in a task with mapped kernels."""
        body = Body(task)
        if isinstance(failure := self.cost(body, array), NeuraError):
            raise failure
        body.replace_with(self._compiled[body.key, array])


def _fuse(function: Operation, array: Array) -> None:
    """Lets a task absorb its neighbour, unless that costs it loops that other CGRAs could share."""

    def accept(merger: Merger) -> bool:
        if not merger.absorbs_a_nest() or op_count(merger.task) > most_ops:
            return False
        sides = (merger.first, merger.second)
        return (
            is_single or bool(parallel_levels(merger.task)) or not any(map(parallel_levels, sides))
        )

    most_ops, is_single = _FUSED_OPS_PER_TILE * len(array.tiles), len(array.fabrics) == 1
    if len(tasks_in(function)) > 1:
        fuse_related(function, feeds, accept)
        drop_intermediate_buffers(function)


def is_allocated(function: Operation) -> bool:
    return all(ALLOCATION in task.attributes for task in tasks_in(function))


def compile_tasks(function: Operation, array: Array, compiler: TaskCompiler) -> None:
    """Makes mapped kernels of all the loops in a structured function."""
    convert_to_tasks(function)
    if not is_allocated(function):
        has_grid = len(array.fabrics) > 1
        with opened_as_loops(function):
            _fuse(function, array)
            if has_grid:
                optimize_for_grid(function, array, compiler, Merger.absorbs_a_nest)
                note_timings(function, array, compiler)
        if has_grid:
            allocate(function, array, compiler)
    for task in tasks_in(function):
        compiler.compile(task, array_for(task, array))
