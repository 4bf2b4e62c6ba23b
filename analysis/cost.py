"""Estimates of a program's cycles, from the trips that its loops are expected to have."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from math import prod

from xdsl.dialects.builtin import IntegerAttr, i64
from xdsl.ir import Block, Operation, Region

from ..dialects.neura import KernelOp, int_attribute
from ..mapping.bounds import windows
from ..mapping.cuts import least_ii
from ..mapping.graph import Graph
from ..target.array import Array
from ..target.timing import Timing, TimingRule
from .domain import Domains
from .loops import is_loop, outermost_loops

TYPICAL_SIZE = "neura.typical_size"
"""On a module or function: what to take a size to be that only a run can tell."""
TRIPS = "neura.trips"
"""On a loop, its trips; on a kernel, its rounds. A guess where only a run can tell."""


def expected_trips(op: Operation) -> int:
    found = int_attribute(op, TRIPS)
    return 1 if found is None else found


def expect_trips(op: Operation, trips: int) -> None:
    op.attributes[TRIPS] = IntegerAttr(min(trips, 2**62), i64)


def expected_rounds(loop: Operation) -> int:
    """The rounds of a nest that runs as ordinary ops. Leaving a loop takes one more."""
    inner = sum(map(expected_rounds, outermost_loops(loop)))
    return max(1, expected_trips(loop) * max(1, inner)) + 1


def expected_timing(graph: Graph, array: Array) -> Timing:
    """The least II that ops and links allow, and about the schedule that routes tend to give."""
    ii = least_ii(graph, array)
    return Timing(ii, round(1.2 * windows(graph, ii).length) + 2)


def launch_cycles(rule: TimingRule, kernel: Timing, rounds: float) -> float:
    """One launch of a kernel whose configuration is resident. Every estimate prices it here."""
    return rule.start(kernel) + rule.launch(kernel, rounds) + rule.finish(kernel)


def _runs_of(block: Block) -> int:
    """How often a block runs each time that its region does, by the counted cycles around it."""
    if (owner := block.parent_op()) and TRIPS in owner.attributes and is_loop(owner):
        return 1  # the cycles are the op's own trips, which its user counts
    domains = Domains()
    loops = domains.evolution.loops_around(block)
    return prod(max(1, (domains.most_trips(loop) or 0) - 1) for loop in loops)


def expected_launches(owner: Operation) -> dict[KernelOp, int]:
    """How often each kernel in an op's regions is launched, each time that the op runs."""
    launches: dict[KernelOp, int] = {}
    for block in (block for region in owner.regions for block in region.blocks):
        runs = _runs_of(block)
        for op in block.ops:
            inner = {op: 1} if isinstance(op, KernelOp) else expected_launches(op)
            trips = expected_trips(op) if is_loop(op) else 1
            launches |= {kernel: runs * trips * count for kernel, count in inner.items()}
    return launches


def expected_cycles(
    owner: Operation,
    rule: TimingRule,
    timing_of: Callable[[KernelOp], Timing] | None = None,
    known: Mapping[Operation, float] | None = None,
) -> float:
    """The cycles of the host code and kernels under an op. A branch takes its longer side.

    `known` has the cycles of ops that are not kernels yet.
    """

    def of_region(region: Region, reloads: bool) -> float:
        return sum(_runs_of(b) * sum(of_op(op, reloads) for op in b.ops) for b in region.blocks)

    def of_op(op: Operation, reloads: bool) -> float:
        if known and op in known:
            return known[op]
        if isinstance(op, KernelOp) and timing_of:
            timing = timing_of(op)
            rounds = expected_trips(op) + bool(op.results)  # one more returns the results
            return rule.host(1) + launch_cycles(rule, timing, rounds) + rule.load(timing) * reloads
        if not is_loop(op):
            return rule.host(1) + max((of_region(r, reloads) for r in op.regions), default=0)
        takes_turns = sum(isinstance(inner, KernelOp) for inner in op.walk()) > 1
        return rule.host(1) + expected_trips(op) * sum(
            of_region(r, takes_turns) for r in op.regions
        )

    return sum(of_region(region, True) for region in owner.regions)
