"""Times a program for its report: by a simulation, or as the compiler's cost model does."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ...analysis.cost import TRIPS, expect_trips, expected_launches, expected_parts, launch_parts
from ...analysis.loops import outermost_loops
from ...dialects.functions import demangle, select_function
from ...dialects.location import layer_of, location_of
from ...dialects.neura import LaunchOp, accelerated_ops, int_attribute, is_fallback
from ...dialects.taskflow import tasks_in
from ...dialects.taskflow.allocation import SPAN_KEYS, allocation_of
from ...execution.data import Input
from ...execution.energy import with_energy
from ...execution.launcher import timing_of
from ...execution.profile import PARTS, KernelProfile, Profile
from ...execution.simulator import Simulation
from ...execution.timeline import HOST, TaskRun, Timeline
from ...target.array import Array
from ...target.grid import grid_of
from ...target.instructions.wiring import Wiring
from ...target.timing import Timing
from ...transforms.loops.trips import guess_rounds, guess_trips
from ..task_schedule import estimated_makespan
from .placement import Placement
from .run import Report, Run

_Stretch = tuple[str, LaunchOp | None, float]
"""A part of the profile, the launch that it serves, and its cycles."""


class Reported(Protocol):
    """What the report reads of a `Program`."""

    @property
    def host(self) -> ModuleOp: ...
    @property
    def mapped(self) -> ModuleOp | None: ...
    @property
    def kernels(self) -> Mapping[str, Wiring]: ...
    @property
    def mappings(self) -> Mapping[str, Placement]: ...
    @property
    def array(self) -> Array: ...
    @property
    def function(self) -> str: ...
    def simulation(self) -> Simulation: ...


def report_of(program: Reported, args: Input | Sequence[Any] | None) -> Report:
    run = _estimated(program) if args is None else _simulated(program, args)
    return Report(demangle(program.function), list(program.mappings.values()), run, program.array)


def _launches(program: Reported) -> list[LaunchOp]:
    return [op for op in program.host.walk() if isinstance(op, LaunchOp)]


def _simulated(program: Reported, args: Input | Sequence[Any]) -> Run:
    machine = program.simulation()
    machine.timeline = timeline = Timeline(HOST if len(program.array.fabrics) > 1 else 0)
    profile = with_energy(machine.run(args, program.function), program.array).profile
    assert profile is not None
    timeline.advance(machine.clock, "host")
    cycles = {op: machine.tally(op).cycles for op in _launches(program)}
    return Run(machine.clock, profile, timeline, cycles, True)


def _estimated(program: Reported) -> Run | None:
    """The timeline has each kernel's launches as one, since a loop's trips are only a number."""
    if program.mapped is None:
        return None
    stretches, counts = _expected(program, program.mapped)
    timeline, parts, now = Timeline(), dict.fromkeys(PARTS, 0), 0.0
    kernels = {
        op: KernelProfile(op.kernel, location_of(op), counts.get(op, 0), layer=layer_of(op))
        for part, op, _ in stretches
        if op
    }
    for part, launch, expected in stretches:
        cycles = round(now + expected) - round(now)
        now += expected
        timeline.advance(round(now), part, launch)
        parts[part] += cycles
        if launch:
            kernels[launch].cycles += cycles * (part == "array")
            kernels[launch].stalls += cycles * (part == "stalls")
    array, stalls, host, passing, loading = parts.values()
    profile = Profile(array, stalls, host, passing, loading, tuple(kernels.values()))
    run = Run(round(now), profile, timeline, {op: k.cycles for op, k in kernels.items()}, False)
    if (makespan := estimated_makespan(program.host)) is None:
        return run
    return run._replace(cycles=makespan, timeline=_schedule(program))


def _expected(program: Reported, mapped: ModuleOp) -> tuple[list[_Stretch], dict[LaunchOp, int]]:
    """What a run is expected to do, in order, and how often it is expected to make each launch."""
    mapped = _with_trips(mapped)
    launch_of = dict(zip(accelerated_ops(mapped), _launches(program), strict=True))
    entry, rule = select_function(mapped, program.function), program.array.timing_rule
    timings = {
        name: timing_of(wiring)._replace(stalls=program.mappings[name].stalls)
        for name, wiring in program.kernels.items()
    }

    def timing(unit: Operation) -> Timing:
        return timings[launch_of[unit].kernel]

    if launch := launch_of.get(entry):  # the whole function is one kernel
        own = launch_parts(rule, timing(entry), guess_rounds(entry))
        parts = {"host": rule.host(2), "configuration": rule.load(timing(entry)), **own}
        return [(p, None if p == "host" else launch, n) for p, n in parts.items()], {launch: 1}
    stretches = [
        (part, launch_of[kernel] if kernel and part != "host" else None, cycles)
        for (part, kernel), cycles in expected_parts(entry, rule, timing).items()
    ]
    return stretches, {launch_of[k]: count for k, count in expected_launches(entry).items()}


def _with_trips(mapped: ModuleOp) -> ModuleOp:
    """The module, or a copy with guesses for the loops and kernels that tuning has not seen."""

    def unknown(module: ModuleOp) -> list[Operation]:
        found = (*outermost_loops(module), *accelerated_ops(module))
        return [op for op in found if TRIPS not in op.attributes]

    if unknown(mapped):
        units = set(accelerated_ops(mapped := mapped.clone()))
        for op in unknown(mapped):
            if op in units:
                expect_trips(op, guess_rounds(op))
            else:
                guess_trips(op)
    return mapped


def _schedule(program: Reported) -> Timeline:
    """The tasks of a grid, where `schedule.yaml` has them."""
    timeline, numbers = Timeline(HOST), grid_of(program.array).numbers
    for task in tasks_in(program.host):
        if (allocation := allocation_of(task, program.array)) and not is_fallback(task):
            start, end = (int_attribute(task, key) or 0 for key in SPAN_KEYS)
            cgras = tuple(numbers[cgra] for cgra in allocation.cgras)
            timeline.tasks.append(TaskRun(task, cgras, start, end))
    return timeline
