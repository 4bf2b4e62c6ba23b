"""Estimates of cycles, by the rule that the simulator counts them."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from xdsl.dialects.builtin import IntegerAttr, i64
from xdsl.ir import Operation, Region

from neura.analysis.loops import is_loop, outermost_loops
from neura.dialects.neura import KernelOp, int_attribute
from neura.mapping.bounds import bounds, windows
from neura.mapping.graph import Graph

TRIPS = "neura.trips"
"""On a loop, its trips; on a kernel, its rounds. A guess where only a run can tell."""


class Timing(NamedTuple):
    ii: int
    length: int
    """The steps of one round."""

    def launch(self, rounds: float) -> float:
        return max(0, rounds - 1) * self.ii + self.length


def expected_trips(op: Operation) -> int:
    found = int_attribute(op, TRIPS)
    return 1 if found is None else found


def expect_trips(op: Operation, trips: int) -> None:
    op.attributes[TRIPS] = IntegerAttr(min(trips, 2**62), i64)


def expected_rounds(loop: Operation, is_counted: bool) -> int:
    """The rounds of a nest that is one kernel. Without counters, leaving a loop takes one more."""
    inner = [expected_rounds(child, is_counted) for child in outermost_loops(loop)]
    return max(1, expected_trips(loop) * max(1, sum(inner))) + (not is_counted)


def expected_timing(graph: Graph) -> Timing:
    """The bound, with a schedule as much longer than the longest path as routes tend to make it."""
    ii = bounds(graph).ii
    return Timing(ii, round(1.2 * windows(graph, ii).length) + 2)


def expected_cycles(owner: Operation, timing_of: Callable[[KernelOp], Timing]) -> float:
    """The cycles of the host code and kernels in an op's regions. A branch takes its longer side."""

    def of_region(region: Region, reloads: bool) -> float:
        return sum(of_op(op, reloads) for block in region.blocks for op in block.ops)

    def of_op(op: Operation, reloads: bool) -> float:
        if isinstance(op, KernelOp):
            timing = timing_of(op)
            return 1 + timing.launch(expected_trips(op) + bool(op.results)) + timing.ii * reloads
        if not is_loop(op):
            return 1 + max((of_region(region, reloads) for region in op.regions), default=0)
        takes_turns = sum(isinstance(inner, KernelOp) for inner in op.walk()) > 1
        return 1 + expected_trips(op) * sum(of_region(r, takes_turns) for r in op.regions)

    return sum(of_region(region, True) for region in owner.regions)
