"""What a task costs on an array."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import cache
from typing import Any, NamedTuple

from xdsl.context import Context
from xdsl.ir import Operation

from ...analysis.cost import (
    TRIPS,
    expect_trips,
    expected_cycles,
    expected_launches,
    expected_trips,
    launch_cycles,
)
from ...analysis.loops import outermost_loops
from ...dialects.location import location_of
from ...dialects.neura import KernelOp, holds_kernels
from ...dialects.taskflow import TaskOp
from ...mapping.graph import DoesNotFit
from ...support.errors import NeuraError
from ...target.array import Array
from ...target.timing import Timing, TimingRule
from ..editing import erase
from ..hyperblocks.to_scf import lower_hyperblocks
from ..loops.trips import guess_rounds, guess_trips
from ..manager import shared
from ..pipelines.options import TrialOptions
from ..tasks.identity import Body
from ..tasks.stages import is_sealed
from ..tuning.slice import slice_of
from ..tuning.split_to_fit import Splitter, SplitToFit
from ..tuning.trial import LaterPasses, Trial
from ..tuning.tune_loops import TuneLoops, Tuner


class TaskCost(NamedTuple):
    cycles: float
    ii: int
    """Of the kernel that takes most of the time, as are the `steps` of one round."""
    steps: int
    trips: int
    """The rounds of all its launches."""
    start_up: float = 0.0
    """What it takes to load that kernel and to run one round."""


def cost_of(task: Operation, rule: TimingRule, timing_of: Callable[[KernelOp], Timing]) -> TaskCost:
    """The cost of a task whose loops and kernels have their expected trips."""
    rounds = {k: n * expected_trips(k) for k, n in expected_launches(task).items()}
    main = max(rounds, key=lambda kernel: rounds[kernel] * timing_of(kernel).ii, default=None)
    timing = timing_of(main) if main else Timing(1, 1)
    cycles = expected_cycles(task, rule, timing_of)
    start_up = rule.load(timing) + launch_cycles(rule, timing, 1)
    return TaskCost(cycles, timing.ii, timing.length, sum(rounds.values()), start_up)


ESTIMATION_MODES = ("compiled", "analytical", "tuned")


class Estimator:
    """Costs tasks by running the later passes on them, equal ones once.

    The mode `analytical` takes the kernels' bounds, and `compiled` maps them. `tuned` first gives
    the loops what --tune-loops and --split-to-fit will.
    """

    def __init__(self, ctx: Context, mode: str, options: TrialOptions) -> None:
        if mode not in ESTIMATION_MODES:
            raise NeuraError(f"estimation-mode is compiled, analytical or tuned, not '{mode}'")
        self._mode, self._ctx, self._options = mode, ctx, options
        self._tuner = cache(lambda array: Tuner(ctx, array, options))
        self._costs: dict[tuple[Hashable, Array], TaskCost | NeuraError]
        self._costs = shared(_known_costs, mode, options)

    def cost(self, body: Body, array: Array) -> TaskCost | NeuraError:
        """The task's cost, or the reason why the array cannot run it."""
        key = body.key, array
        if (cost := self._costs.get(key)) is None:
            copy = body.copy()
            try:
                cost = self._measure(copy, array, body.key)
            except NeuraError as error:
                cost = error
            erase(copy)
            self._costs[key] = cost
        return cost

    def _measure(self, copy: TaskOp, array: Array, key: Hashable) -> TaskCost:
        """Costs a copy of a task, which it changes."""
        has_kernels = holds_kernels(copy)
        if not has_kernels:
            lower_hyperblocks(copy)  # the trips of a loop are guessed from its bounds
        if self._mode == "tuned" and not is_sealed(copy):
            later = self._tune(copy, self._tuner(array), key)
        else:
            first_stage = "dataflow" if has_kernels else "hyperblocks"
            later = LaterPasses(self._ctx, array, self._options, first_stage)
            for nest in outermost_loops(copy):
                guess_trips(nest)
        for kernel in (op for op in copy.walk() if isinstance(op, KernelOp) and has_kernels):
            if TRIPS not in kernel.attributes:
                expect_trips(kernel, guess_rounds(kernel))
        trial = Trial(slice_of(copy), later)
        if self._mode != "analytical":
            trial.map()
        for kernel, timing in trial.timings.items():
            if timing.ii > array.ctrl_mem_items:
                raise DoesNotFit(
                    f"the kernel needs an II of {timing.ii}, "
                    f"but ctrl_mem_items is {array.ctrl_mem_items}",
                    location_of(kernel),
                )
        return cost_of(trial.subject, array.timing_rule, trial.timings.__getitem__)

    def _tune(self, copy: TaskOp, tuner: Tuner, key: Hashable) -> LaterPasses:
        if TuneLoops.name not in self._options.skip:
            tuner.tune_copies({key: copy})
        else:
            for nest in outermost_loops(copy):
                guess_trips(nest)
        if SplitToFit.name not in self._options.skip:
            Splitter(tuner).split_loops(copy)
        return tuner.later


def _known_costs(mode: str, options: TrialOptions) -> dict[tuple[Hashable, Array], Any]:
    return {}
