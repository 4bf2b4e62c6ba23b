"""A copy of a nest that is taken to kernels, to see what it costs. The best replaces the nest."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Block, Operation, Region
from xdsl.rewriter import InsertPoint, Rewriter

from neura.analysis.cost import Timing, expected_cycles, expected_timing
from neura.analysis.graph import graph_of
from neura.dialects.location import locate
from neura.dialects.neura import KernelOp
from neura.dialects.placement import mapping_info_of
from neura.dialects.taskflow import TaskOp, YieldOp
from neura.dialects.taskflow.task import is_memory
from neura.driver.kernel_mapper import KernelMapper
from neura.driver.variants.recipe import Recipe
from neura.mapping.bounds import bounds
from neura.mapping.graph import Graph
from neura.transforms.editing import erase, inline_before, isolate
from neura.transforms.hyperblocks.construct import construct_hyperblocks
from neura.transforms.hyperblocks.to_scf import rebuild_loops
from neura.transforms.kernels.partition import make_kernels
from neura.transforms.loops.hoist import hoist_invariants
from neura.transforms.lowering.assign_accelerator import assign_accelerator
from neura.transforms.pipelines.data_flow import lower_to_dataflow
from neura.transforms.stock.canonicalize import canonicalize
from neura.transforms.stock.cse import cse
from neura.transforms.stock.unused import remove_unused

RECIPE = "neura.recipe"


class Figures(NamedTuple):
    """What a kernel's timing depends on."""

    demand: Counter[frozenset[int]]
    """The slots that it needs on each set of tiles."""
    recurrence: int
    length: int


class Trial:
    """The copy stands in a task of its own just before the nest, where it sees the same memory."""

    def __init__(self, nest: Operation, recipe: Recipe, mapper: KernelMapper) -> None:
        self.nest, self.recipe, self.mapper = nest, recipe, mapper
        copy = nest.clone()
        block = Block([copy, YieldOp([], copy.results)])
        inputs = isolate([block], key=lambda value: not is_memory(value))
        memories = [value for value in inputs if is_memory(value)]
        values = inputs[len(memories) :]
        self.task = TaskOp("trial", memories, values, [], nest.result_types, Region(block))
        Rewriter.insert_op(locate(self.task, nest), InsertPoint.before(nest))
        self.graphs: dict[KernelOp, Graph] = {}
        self.timings: dict[KernelOp, Timing] = {}

    def lower(self) -> None:
        """Takes the copy through counters and hyperblocks to dataflow kernels."""
        construct_hyperblocks(self.task)
        rebuild_loops(self.task)
        canonicalize(self.task)
        cse(self.task)
        hoist_invariants(self.task)
        make_kernels(self.task, self.mapper.array, fuse=True)
        hoist_invariants(self.task)
        remove_unused(self.task)
        kernels = self.kernels
        for kernel in kernels:
            assign_accelerator(kernel)
            lower_to_dataflow(kernel, self.mapper.array)
            if steps := self.recipe.describe():
                is_main = kernel is kernels[0]
                kernel.attributes[RECIPE] = StringAttr(steps if is_main else "the trips left over")
            self.graphs[kernel] = graph = graph_of(kernel, self.mapper.array).graph
            if not all(node.tiles for node in graph.nodes):
                self.mapper.map(kernel)  # raises the error that names the missing unit
            self.timings[kernel] = expected_timing(graph, self.mapper.array)

    @property
    def kernels(self) -> list[KernelOp]:
        """The kernels in program order, in which a main loop comes before its remainder."""
        return [op for op in self.task.walk() if isinstance(op, KernelOp)]

    @property
    def cycles(self) -> float:
        """By the kernels' mappings where they have them, else by their bounds."""
        return expected_cycles(self.task, lambda k: self.mapper.timings.get(k) or self.timings[k])

    @property
    def size(self) -> int:
        return sum(len(graph.nodes) for graph in self.graphs.values())

    @property
    def figures(self) -> Figures:
        kernel = self.kernels[0]
        demand = Counter[frozenset[int]]()
        for node in self.graphs[kernel].nodes:
            demand[node.tiles] += node.slots
        return Figures(demand, bounds(self.graphs[kernel]).rec_mii, self.timings[kernel].length)

    def map(self, to_beat: float | None) -> None:
        """Maps the kernels. Raises DoesNotFit if they cannot come under `to_beat` cycles."""
        for k, kernel in enumerate(self.kernels):
            if mapping_info_of(kernel) is not None:
                continue
            largest = None
            if to_beat is not None and k == 0:
                largest = int(self.timings[kernel].ii * to_beat / self.cycles)
            self.mapper.map(kernel, largest)

    def refuse_long_recurrence(self) -> None:
        """Raises the mapper's error where only a recurrence exceeds the control memory.

        Splitting the graph would not shorten that, but only hand its loop to the host.
        """
        for kernel, graph in self.graphs.items():
            found = bounds(graph)
            if found.res_mii <= self.mapper.array.ctrl_mem_items < found.rec_mii:
                self.mapper.map(kernel)

    def discard(self) -> None:
        erase(self.task)

    def adopt(self) -> None:
        """Puts the copy in the place of the nest."""
        Rewriter.replace_op(self.nest, [], self.task.results)
        inline_before(self.task.body.block, self.task, self.task.operands)
