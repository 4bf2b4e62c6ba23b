"""What a task costs on an array."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import NamedTuple

from xdsl.ir import Operation

from neura.analysis.cost import (
    TRIPS,
    Timing,
    expect_trips,
    expected_cycles,
    expected_launches,
    expected_rounds,
    expected_timing,
    expected_trips,
)
from neura.analysis.graph import graph_of
from neura.analysis.loops import outermost_loops
from neura.analysis.ranges import TaskRanges
from neura.dialects.location import location_of
from neura.dialects.neura import CounterOp, KernelOp, counter_parents, is_dataflow
from neura.dialects.taskflow import TaskOp
from neura.mapping.graph import DoesNotFit
from neura.support.errors import NeuraError
from neura.target.array import Array
from neura.transforms.backend.mapped_unit import map_unit
from neura.transforms.editing import erase
from neura.transforms.hyperblocks.construct import construct_hyperblocks
from neura.transforms.kernels.partition import task_to_kernels
from neura.transforms.loops.trips import guess_trips, typical_size
from neura.transforms.lowering.assign_accelerator import assign_accelerator
from neura.transforms.lowering.llvm_to_neura import legalized
from neura.transforms.pipelines.data_flow import lower_to_dataflow
from neura.transforms.tasks.identity import Body
from neura.transforms.tasks.stages import is_sealed


class TaskCost(NamedTuple):
    cycles: float
    ii: int
    """Of the kernel that takes most of the time, as are the `steps` of one round."""
    steps: int
    trips: int
    """The rounds of all its launches."""


def cost_of(task: TaskOp, timing_of: Callable[[KernelOp], Timing]) -> TaskCost:
    """The cost of a task whose loops and kernels have their expected trips."""
    rounds = {k: n * expected_trips(k) for k, n in expected_launches(task).items()}
    main = max(rounds, key=lambda kernel: rounds[kernel] * timing_of(kernel).ii, default=None)
    timing = timing_of(main) if main else Timing(1, 1)
    return TaskCost(expected_cycles(task, timing_of), *timing, sum(rounds.values()))


class Estimator:
    """Costs tasks as they are written, equal ones once: by the II bound, or by mapping them."""

    def __init__(self, use_mapper: bool = False) -> None:
        self._use_mapper = use_mapper
        self._costs: dict[tuple[Hashable, Array], TaskCost | NeuraError] = {}

    def cost(self, body: Body, array: Array) -> TaskCost | NeuraError:
        """The task's cost, or the reason why the array cannot run it."""
        key = body.key, array
        if (cost := self._costs.get(key)) is None:
            copy = body.copy()
            try:
                cost = self.measure(copy, array, key)
            except NeuraError as error:
                cost = error
            erase(copy)
            self._costs[key] = cost
        return cost

    def measure(self, copy: TaskOp, array: Array, key: Hashable) -> TaskCost:
        """Costs a copy of a task, which it may change."""
        for nest in outermost_loops(copy):
            guess_trips(nest)
        if not is_sealed(copy):
            construct_hyperblocks(copy)
            task_to_kernels(copy, array, fuse=True)
        timings = {}
        for kernel in [op for op in copy.walk() if isinstance(op, KernelOp)]:
            if TRIPS not in kernel.attributes:
                expect_trips(kernel, _rounds_of(kernel))
            timings[kernel] = self._timing(kernel, array)
        return cost_of(copy, timings.__getitem__)

    def _timing(self, kernel: KernelOp, array: Array) -> Timing:
        if not is_dataflow(kernel):
            assign_accelerator(kernel)
            lower_to_dataflow(legalized(kernel, array), array)
        graph = graph_of(kernel, array).graph
        if self._use_mapper or not all(node.tiles for node in graph.nodes):
            result = map_unit(kernel, array).result  # it names a unit that is missing
            return Timing(result.ii, result.length)
        timing = expected_timing(graph, array)
        if timing.ii > array.ctrl_mem_items:
            raise DoesNotFit(
                f"the kernel needs an II of {timing.ii}, "
                f"but ctrl_mem_items is {array.ctrl_mem_items}",
                location_of(kernel),
            )
        return timing


def _rounds_of(kernel: Operation) -> int:
    """The rounds of a kernel that came ready made: by its counters, or else by its loops."""
    parents, ranges = counter_parents(kernel), TaskRanges()
    guess = typical_size(kernel, len(parents) > 1)
    if not parents:
        nests = outermost_loops(kernel)
        return sum(expected_rounds(nest, is_counted=False) for nest in nests) or guess
    inside: dict[CounterOp | None, int] = dict.fromkeys([None, *parents], 0)
    for counter, parent in reversed(parents.items()):
        trips = ranges.mean_trips(counter)
        trips = guess if trips is None else trips
        inside[parent] += max(1, trips * max(1, inside[counter]))
    return inside[None]
