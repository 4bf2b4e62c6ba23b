"""The run that a report shows: simulated on the user's input, or as the compiler expects it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from ...dialects.functions import demangle
from ...dialects.neura import LaunchOp, int_attribute, is_fallback
from ...dialects.taskflow import TaskOp, tasks_in
from ...dialects.taskflow.allocation import SPAN_KEYS, allocation_of
from ...execution.data import Input
from ...execution.dry_run import ASSUMED_SIZE, DryRun
from ...execution.profile import Profile
from ...execution.timeline import HOST, TaskRun, Timeline
from ...target.grid import grid_of
from ..task_schedule import estimated_makespan
from .placement import Placement

if TYPE_CHECKING:
    from ..program import Program

DOING = {
    "array": "running",
    "stalls": "stalled",
    "host": "host code",
    "launch": "arguments and results",
    "configuration": "loading a configuration",
}
"""The profile's parts in words."""


class Run(NamedTuple):
    cycles: int
    profile: Profile
    timeline: Timeline
    kernel_cycles: dict[LaunchOp, int]
    """On the array, for each launch in the host's code."""
    is_simulated: bool
    note: str


class Report(NamedTuple):
    """All that the page and the figures are drawn from."""

    title: str
    mappings: Sequence[Placement]
    run: Run | None
    """None for a mapping that cannot run, such as one with no strides."""


def report_of(program: Program, args: Input | Sequence[Any] | None) -> Report:
    run = _estimated(program) if args is None else _simulated(program, args)
    return Report(demangle(program.function), list(program.mappings.values()), run)


def _simulated(program: Program, args: Input | Sequence[Any]) -> Run:
    machine = program.simulation()
    machine.timeline = timeline = Timeline(HOST if len(program.array.fabrics) > 1 else 0)
    machine.run(args, program.function)
    timeline.advance(machine.clock, "host")
    profile = machine.profile()
    cycles = {op: machine.tally(op).cycles for op in program.sources}
    return Run(machine.clock, profile, timeline, cycles, True, "Simulated.")


def _estimated(program: Program) -> Run:
    machine = DryRun(program.host, program.kernels, program.array)
    machine.timeline = timeline = Timeline()
    part = "" if machine.finishes(program.function) else "the start only, "
    timeline.advance(machine.clock, "host")
    profile, total = machine.profile(), machine.clock
    cycles = {op: machine.tally(op).cycles for op in program.sources}
    note = f"{part}estimated: scalar arguments and dynamic sizes are taken as {ASSUMED_SIZE}"
    if (makespan := estimated_makespan(program.host)) is not None:
        timeline, total, note = _schedule(program), makespan, "estimated by the compiler"
    return Run(total, profile, timeline, cycles, False, note)


def _schedule(program: Program) -> Timeline:
    """The tasks of a grid, where `schedule.yaml` has them."""
    timeline, numbers = Timeline(HOST), grid_of(program.array).numbers
    for task in tasks_in(program.host):
        if (allocation := allocation_of(task, program.array)) and not is_fallback(task):
            start, end = (int_attribute(task, key) or 0 for key in SPAN_KEYS)
            cgras = tuple(numbers[cgra] for cgra in allocation.cgras)
            timeline.tasks.append(TaskRun(task, cgras, start, end))
    return timeline


def launch_name(launch: LaunchOp) -> str:
    """The configuration's name, after its task's where equal tasks share the configuration."""
    owner = launch.parent_op()
    while owner and not isinstance(owner, TaskOp):
        owner = owner.parent_op()
    task = owner.task_name.data if owner else launch.kernel
    is_own = launch.kernel == task or launch.kernel.startswith(f"{task}_")
    return launch.kernel if is_own else f"{task} ({launch.kernel})"
