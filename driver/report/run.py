"""The run that a report shows: simulated on the user's input, or as the compiler expects it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ...dialects.nesting import enclosing
from ...dialects.neura import LaunchOp
from ...dialects.taskflow import TaskOp
from ...execution.profile import Profile
from ...execution.timeline import Timeline
from ...target.array import Array
from .placement import Placement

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


class Report(NamedTuple):
    """All that the page and the figures are drawn from."""

    title: str
    mappings: Sequence[Placement]
    run: Run | None
    """None for a mapping that cannot run, such as one with no strides."""
    array: Array


def launch_name(launch: LaunchOp) -> str:
    """The configuration's name, after its task's where equal tasks share the configuration."""
    owner = enclosing(launch, TaskOp)
    task = owner.task_name.data if owner else launch.kernel
    is_own = launch.kernel == task or launch.kernel.startswith(f"{task}_")
    return launch.kernel if is_own else f"{task} ({launch.kernel})"
