"""Runs the later passes of the pipeline on a slice, to see what its kernels will cost."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from xdsl.context import Context
from xdsl.ir import Operation

from ...analysis.cost import expected_cycles, expected_timing
from ...analysis.graph import graph_of
from ...dialects.context import with_array
from ...dialects.neura import KernelOp
from ...mapping.bounds import bounds
from ...mapping.graph import DoesNotFit, Graph
from ...target.array import Array
from ...target.timing import Timing
from ..backend.map_to_accelerator import MapToAccelerator
from ..pipelines.compile import passes_of, stages_between
from ..pipelines.options import TrialOptions
from ..registry import flag_name
from .slice import Slice

_NEAR_THE_BOUND = 5
"""So far the mapper tries each II in turn. A higher cap would change its strides, and so make the
mapping of a graph depend on which trial asked first."""


class Figures(NamedTuple):
    """What a kernel's timing depends on."""

    demand: Counter[frozenset[int]]
    """The slots that it needs on each set of tiles."""
    recurrence: int
    length: int


class LaterPasses:
    """What the pipeline runs between --tune-loops and the mapper, for one array."""

    def __init__(
        self, ctx: Context, array: Array, options: TrialOptions, first_stage: str = "tuning"
    ) -> None:
        self.ctx, self.array, self.options = with_array(ctx, array), array, options
        flags = list(stages_between(first_stage, "mapping"))
        start = flags.index("tune-loops") + 1 if "tune-loops" in flags else 0
        lowering = takewhile(lambda flag: flag_name(flag) != MapToAccelerator.name, flags[start:])
        passes = passes_of((flag for flag in lowering if flag != "split-to-fit"), options)
        self.passes = [each for each in passes if not getattr(each, "needs_whole_program", False)]
        (mapper,) = passes_of([MapToAccelerator.name], replace(options, skip=()))
        assert isinstance(mapper, MapToAccelerator)
        self.mapper = mapper


def _kernels_in(root: Operation) -> list[KernelOp]:
    return [op for op in root.walk() if isinstance(op, KernelOp)]


class Trial:
    """A slice that has been taken to dataflow graphs. It is mapped only on demand."""

    def __init__(self, slice: Slice, later: LaterPasses) -> None:
        self.later = later
        for step in later.passes:
            if step.name == "assign-accelerator" and not _kernels_in(slice.module):
                break  # the loops have gone, and the rest of the slice is not for the array
            step.apply(later.ctx, slice.module)
        self.subject = slice.subject
        self.graphs: dict[KernelOp, Graph] = {}
        """The kernels in program order, in which a main loop comes before its remainder."""
        self.timings: dict[KernelOp, Timing] = {}
        """By a kernel's mapping where it has one, else by its bounds."""
        for kernel in _kernels_in(self.subject):
            self.graphs[kernel] = graph = graph_of(kernel, later.array).graph
            if not all(node.tiles for node in graph.nodes):
                later.mapper.solve(later.ctx, kernel)  # raises the error that names the unit
            self.timings[kernel] = expected_timing(kernel, graph, later.array)
        self._hope = self.cycles

    @property
    def cycles(self) -> float:
        return expected_cycles(self.subject, self.later.array.timing_rule, self.timings.__getitem__)

    @property
    def size(self) -> int:
        return sum(len(graph.nodes) for graph in self.graphs.values())

    @property
    def figures(self) -> Figures:
        """Of the main kernel."""
        kernel, graph = next(iter(self.graphs.items()))
        demand = Counter[frozenset[int]]()
        for node in graph.nodes:
            demand[node.tiles] += node.slots
        return Figures(demand, bounds(graph).rec_mii, self.timings[kernel].length)

    def is_no_easier(self, other: Trial) -> bool:
        """Whether recurrences bound both, and this one is as large and promised no more.

        Where the mapper has missed the other's bound, it would then search as long in vain.
        """
        if self.size < other.size or self._hope < other._hope or not (self.graphs and other.graphs):
            return False
        main = (bounds(next(iter(trial.graphs.values()))) for trial in (self, other))
        return all(each.rec_mii > each.res_mii for each in main)

    def map_kernel(self, kernel: KernelOp, largest_ii: int | None = None) -> None:
        result = self.later.mapper.solve(self.later.ctx, kernel, largest_ii).result
        graph = self.graphs[kernel]
        self.timings[kernel] = expected_timing(kernel, graph, self.later.array, result)

    def map(self, to_beat: float | None = None) -> None:
        """Maps the kernels. Raises DoesNotFit if they cannot come under `to_beat` cycles."""
        for k, (kernel, graph) in enumerate(self.graphs.items()):
            largest = int(self.timings[kernel].ii * (to_beat or 0) / self.cycles)
            # On banks the mapper weighs each II against its stalls, which a cap would upset.
            is_capped = to_beat and k == 0 and not graph.traffic
            is_capped = is_capped and largest <= bounds(graph).ii + _NEAR_THE_BOUND
            try:
                self.map_kernel(kernel, largest if is_capped else None)
            except DoesNotFit:
                # What it still promised would keep the search from trying others.
                if is_capped and largest >= self.timings[kernel].ii:
                    self.timings[kernel] = self.timings[kernel]._replace(ii=largest + 1)
                raise
