"""Runs instruction files cycle by cycle, under the host program that launches them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from xdsl.dialects.builtin import ModuleOp

from ..dialects.functions import select_function
from ..dialects.neura import LaunchOp
from ..target.arithmetic import Trap
from ..target.array import Array, uniform_array
from ..target.instructions.wiring import Wiring
from ..target.timing import Residency
from ..target.types import Payload
from .data import Input, Outcome
from .engines import EngineName
from .interpreter import run_function
from .kernel import Kernel
from .launcher import Launcher, Sources
from .memory import Memory
from .profile import Profile
from .scratchpad import Allocator, is_flat

if TYPE_CHECKING:
    from .timeline import Timeline
    from .trace import Trace


class _Costs(NamedTuple):
    """What the host spends on a launch."""

    kernel: str
    ii: int
    load: int
    start: int
    finish: int


class Simulation(Launcher):
    """The host, whose clock counts cycles, together with the arrays that it launches kernels on."""

    def __init__(
        self,
        host: ModuleOp,
        kernels: Mapping[str, Wiring],
        max_cycles: int | None = None,
        trace: Trace | None = None,
        sources: Sources | None = None,
        array: Array | None = None,
        engine: EngineName | None = None,
    ) -> None:
        """`array` is the whole grid, where the kernels' own arrays are only parts of it.
        With no `engine`, each kernel changes to native code once that repays compiling it."""
        super().__init__(host, kernels, max_cycles, trace, sources, engine)
        self.array = array or next((each.array for each in kernels.values()), uniform_array())
        self.timing_rule = self.array.timing_rule
        self.memory = Memory(Allocator(self.array) if is_flat(self.array) else None)
        self.timeline: Timeline | None = None
        self.host, self.wirings = host, kernels
        self._costs: dict[LaunchOp, _Costs] = {}
        self._kernels: dict[str, Kernel] = {}
        slots = self.timing_rule.resident_slots
        self._resident = defaultdict[int, Residency](lambda: Residency(slots))
        self._loading = self._passing = self._skipped = 0

    def run(self, args: Input | Sequence[Any], function: str | None = None) -> Outcome:
        """Calls a function of the host program on `args`, which are as in an input file."""
        outcome = run_function(self, select_function(self.host, function), args)
        return replace(outcome, cycles=self.clock, profile=self.profile())

    def profile(self) -> Profile:
        """Of the run so far. The host's ops have taken what nothing else has added to the clock."""
        for kernel in self._kernels.values():
            kernel.count()
        kernels = tuple({id(tally): tally for tally in self._tallies.values()}.values())
        array = sum(kernel.cycles for kernel in kernels)
        launches = array + sum(kernel.stalls for kernel in kernels) + self._passing
        host = self.clock - self._skipped - launches - self._loading
        return Profile(array, self.stalls, host, self._passing, self._loading, kernels)

    def skip_to(self, cycle: int, lane: int) -> None:
        """Sets the clock, forward or back, with no work done, to go on in a timeline's lane."""
        if self.timeline:
            self.timeline.advance(self.clock, "host")
            self.timeline.move(lane, cycle)
        self._skipped += cycle - self.clock
        self.clock = cycle

    @property
    def launched(self) -> set[str]:
        """The kernels that have been launched."""
        return set(self._kernels)

    def fired(self, name: str) -> set[int]:
        """The ids of a kernel's instructions that do work, and have done it on true values."""
        return self._kernels[name].fired if name in self._kernels else set()

    @property
    def native_kernels(self) -> set[str]:
        """Those that have been compiled to native code."""
        return {name for name, kernel in self._kernels.items() if kernel.is_native}

    def unload(self, cgras: Sequence[int]) -> None:
        """Makes these CGRAs load their next configuration, whichever it is."""
        for cgra in cgras:
            self._resident.pop(cgra, None)

    def launch(self, op: LaunchOp, arguments: Sequence[Payload]) -> Sequence[Payload]:
        name, ii, load, before, after = self._costs.get(op) or self._costs_of(op)
        loading = load if self._resident[self.cgra].load(name, ii) else 0
        start, stalls = self.clock, self.stalls
        self.clock += loading + before
        results = self.run_kernel(op, arguments)
        if timeline := self.timeline:
            timeline.advance(start, "host")
            timeline.advance(start + loading, "configuration", op)
            timeline.advance(start + loading + before, "launch", op)
            timeline.advance(self.clock - (self.stalls - stalls), "array", op)
            timeline.advance(self.clock, "stalls", op)
            timeline.advance(self.clock + after, "launch", op)
        self.clock += after
        self._loading += loading
        self._passing += before + after
        return results

    def _costs_of(self, op: LaunchOp) -> _Costs:
        if (name := op.kernel) not in self.wirings:
            raise Trap(f"there is no instruction file for the kernel '{name}'")
        rule, timing = self.timing_rule, self.timings[name]
        cycles = rule.load(timing), rule.start(timing), rule.finish(timing)
        return self._costs.setdefault(op, _Costs(name, timing.ii, *cycles))

    def run_kernel(self, op: LaunchOp, arguments: Sequence[Payload]) -> Sequence[Payload]:
        """Runs a kernel whose configuration is loaded."""
        if (name := self._costs[op].kernel) not in self._kernels:
            self._kernels[name] = Kernel(op, self.wirings[name], self)
        return self._kernels[name].run(op, arguments)
