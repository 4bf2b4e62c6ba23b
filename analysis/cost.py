"""Estimates of a program's cycles, from the trips that its loops are expected to have."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from math import prod
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from xdsl.dialects.builtin import IntegerAttr, i64
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from ..dialects.neura import ArrayOp, KernelOp, Literal, int_attribute
from ..dialects.xdsl_internals import ops_under
from ..mapping.bounds import windows
from ..mapping.cuts import least_ii
from ..mapping.graph import Graph
from ..target.array import Array
from ..target.timing import Timing, TimingRule
from .domain import Domains
from .loops import is_loop, loops_around, outermost_loops

if TYPE_CHECKING:
    from ..mapping.mapper import Result

TYPICAL_SIZE = "neura.typical_size"
"""On a module or function: what to take a size to be that only a run can tell."""
TRIPS = "neura.trips"
"""On a loop, its trips; on a kernel, its rounds. A guess where only a run can tell."""
NESTS = "neura.nests"
"""On a loop of a slice: how many nests it holds in the program."""

Parts: TypeAlias = defaultdict[tuple[str, KernelOp | None], float]
"""Cycles by the part of a profile that they belong to, and by kernel, in program order.

The host's cycles go by the kernel that they follow, if any.
"""


def expected_trips(op: Operation) -> int:
    found = int_attribute(op, TRIPS)
    return 1 if found is None else found


def expect_trips(op: Operation, trips: int) -> None:
    op.attributes[TRIPS] = IntegerAttr(min(trips, 2**62), i64)


def expected_rounds(loop: Operation) -> int:
    """The rounds of a nest that runs as ordinary ops. Leaving a loop takes one more."""
    inner = sum(map(expected_rounds, outermost_loops(loop)))
    return max(1, expected_trips(loop) * max(1, inner)) + 1


def launch_words(unit: Operation) -> set[Attribute]:
    """The arguments, sizes and globals that a unit's ops read."""
    sources = (s for op in ops_under(unit) if isinstance(op, ArrayOp) for s in op.sources)
    return {source for source in sources if not isinstance(source, SSAValue | Literal)}


def timing_on(array: Array, ops: int, ii: int, length: int, stalls: float = 0.0) -> Timing:
    """The timing of a kernel of so many ops, with about the bitstream that they will take."""
    if not array.host.bus_bits:
        return Timing(ii, length, stalls=stalls)
    from ..target.instructions.bitstream import estimated_bits

    return Timing(ii, length, estimated_bits(array, ii, ops), stalls=stalls)


def expected_timing(
    kernel: Operation, graph: Graph, array: Array, mapped: Result | None = None
) -> Timing:
    """By a kernel's mapping, or else by the least II that ops, links and banks allow."""
    if mapped:
        ii, length, stalls = mapped.ii, mapped.length, mapped.stalls
    else:
        ii, stalls = least_ii(graph, array), 0.0
        length = round(1.2 * windows(graph, ii).length) + 2  # about what routes tend to give
        if graph.traffic:
            from ..mapping.stalls import likely_stalls

            stalls = likely_stalls(graph, ii)
            # As the mapper will, take a higher II while that saves more than a stall.
            while stalls > 1 and ii < array.ctrl_mem_items:
                if (fewer := likely_stalls(graph, ii + 1)) + 1 >= stalls:
                    break
                ii, stalls = ii + 1, fewer
    words = len(launch_words(kernel)) if array.host.bus_bits else 0
    timing = timing_on(array, len(graph.nodes), ii, length, stalls)
    return timing._replace(arguments=words, results=len(kernel.results))


def launch_parts(rule: TimingRule, kernel: Timing, rounds: float) -> dict[str, float]:
    """One launch of a resident kernel, by the parts of a profile. Every estimate prices it here."""
    return {
        "array": rule.launch(kernel, rounds),
        "stalls": rule.stalled(kernel, rounds),
        "launch": rule.start(kernel) + rule.finish(kernel),
    }


def launch_cycles(rule: TimingRule, kernel: Timing, rounds: float) -> float:
    return sum(launch_parts(rule, kernel, rounds).values())


class Surroundings(NamedTuple):
    """What the host's loops around some kernels mean for the loading of their configurations."""

    runs: int = 1
    rivals: int = 1
    """The nests in those loops, which share the control memory evenly."""

    def loads(self, rule: TimingRule, kernels: Iterable[Timing]) -> float:
        """The share of the runs in which these kernels are not still resident from the last."""
        stays = sum(kernel.ii for kernel in kernels) * self.rivals <= rule.resident_slots
        return 1 / self.runs if stays else 1


def surroundings_of(op: Operation) -> Surroundings:
    runs = rivals = 1
    for loop in loops_around(op):
        runs *= max(1, expected_trips(loop))
        rivals *= int_attribute(loop, NESTS) or 1
    return Surroundings(runs, rivals)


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


def expected_parts(
    owner: Operation,
    rule: TimingRule,
    timing_of: Callable[[KernelOp], Timing] | None = None,
    known: Mapping[Operation, float] | None = None,
) -> Parts:
    """The cycles of the host code and kernels under an op. A branch takes its longer side.

    `known` has the cycles of ops that are not kernels yet. They count as the host's.
    """

    last: KernelOp | None = None

    def timings_in(op: Operation) -> list[Timing]:
        kernels = (inner for inner in op.walk() if isinstance(inner, KernelOp))
        return [timing_of(kernel) for kernel in kernels] if timing_of else []

    def of_region(region: Region, runs: float, loads: float) -> Parts:
        """A kernel right in the region would be launched `runs` times, and loaded `loads` times."""
        parts = Parts(float)
        for block in region.blocks:
            trips = _runs_of(block)
            reloads = trips > 1 and not rule.stay_resident(timings_in(region.parent_op() or owner))
            for op in block.ops:
                add_op(parts, op, runs * trips, loads * trips if reloads else loads)
        return parts

    def add_op(parts: Parts, op: Operation, runs: float, loads: float) -> None:
        nonlocal last
        if known and op in known:
            parts["host", last] += runs * known[op]
            return
        parts["host", last] += runs * rule.host(1)
        if isinstance(op, KernelOp) and timing_of:
            timing, last = timing_of(op), op
            rounds = expected_trips(op) + bool(op.results)  # one more returns the results
            parts["configuration", op] += loads * rule.load(timing)
            for part, cycles in launch_parts(rule, timing, rounds).items():
                parts[part, op] += runs * cycles
        elif op.regions:
            if is_loop(op):
                runs *= expected_trips(op)
                loads = min(loads, runs) if rule.stay_resident(timings_in(op)) else runs
            inner = [of_region(region, runs, loads) for region in op.regions]
            _add(parts, inner if is_loop(op) else [max(inner, key=lambda p: sum(p.values()))])

    loads = surroundings_of(owner).loads(rule, timings_in(owner))
    return _add(Parts(float), [of_region(region, 1, loads) for region in owner.regions])


def _add(total: Parts, others: Iterable[Parts]) -> Parts:
    for key, cycles in (item for other in others for item in other.items()):
        total[key] += cycles
    return total


def expected_cycles(
    owner: Operation,
    rule: TimingRule,
    timing_of: Callable[[KernelOp], Timing] | None = None,
    known: Mapping[Operation, float] | None = None,
) -> float:
    """The sum of `expected_parts`."""
    return sum(expected_parts(owner, rule, timing_of, known).values())
