"""Runs instruction files cycle by cycle, under the host program that launches them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeAlias

from xdsl.dialects.builtin import ModuleOp

from ..dialects.functions import select_function
from ..dialects.location import location_of
from ..dialects.neura import LaunchOp
from ..support.errors import Location
from ..support.limits import DEFAULT_MAX_CYCLES
from ..target.arithmetic import Trap
from ..target.array import Array, uniform_array
from ..target.instructions.bitstream import bitstream_bits
from ..target.instructions.wiring import Wiring
from ..target.timing import Residency, Timing
from ..target.types import Payload
from .data import Input, Outcome
from .interpreter import Interpreter, run_function
from .kernel import Kernel
from .memory import Memory
from .profile import KernelProfile, Profile
from .scratchpad import Allocator, is_flat

if TYPE_CHECKING:
    from .timeline import Timeline
    from .trace import Trace

Sources: TypeAlias = Mapping[LaunchOp, Mapping[int, Location]]
"""For each launch, the place in the source of each instruction, by its id."""


def timing_of(wiring: Wiring) -> Timing:
    config = wiring.config
    length = config.last_step - config.first_step + 1
    bits = bitstream_bits(config, wiring.array)
    return Timing(config.ii, length, bits, len(config.arguments), config.result_count)


class Simulation(Interpreter):
    """The host, whose clock counts cycles, together with the arrays that it launches kernels on."""

    def __init__(
        self,
        host: ModuleOp,
        kernels: Mapping[str, Wiring],
        max_cycles: int = DEFAULT_MAX_CYCLES,
        trace: Trace | None = None,
        sources: Sources | None = None,
        array: Array | None = None,
    ) -> None:
        """`array` is the whole grid, where the kernels' own arrays are only parts of it."""
        super().__init__(host, max_cycles)
        self.array = array or next((each.array for each in kernels.values()), uniform_array())
        self.timing_rule = self.array.timing_rule
        self.memory = Memory(Allocator(self.array) if is_flat(self.array) else None)
        self.trace, self.sources = trace, sources or {}
        self.stalls = 0
        """The cycles that CGRAs have waited for their banks, or for data from another CGRA."""
        self.cgra = 0
        """The CGRA that takes the next launch. Each has a configuration of its own loaded."""
        self.timeline: Timeline | None = None
        self.firings = 0
        """The instructions that have fired, moves included."""
        self.host, self.wirings = host, kernels
        self.timings = {name: timing_of(wiring) for name, wiring in kernels.items()}
        self._kernels: dict[str, Kernel] = {}
        slots = self.array.ctrl_mem_items if self.array.host.bus_bits else 0
        self._resident = defaultdict[int, Residency](lambda: Residency(slots))
        self._tallies: dict[LaunchOp, KernelProfile] = {}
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

    def tally(self, op: LaunchOp) -> KernelProfile:
        """Launches of one configuration for one place in the source are counted together."""
        if op not in self._tallies:
            key = op.kernel, location_of(op) if op in self.sources else None
            same = (each for each in self._tallies.values() if (each.name, each.source) == key)
            self._tallies[op] = next(same, KernelProfile(*key))
        return self._tallies[op]

    @property
    def launched(self) -> set[str]:
        """The kernels that have been launched."""
        return set(self._kernels)

    def fired(self, name: str) -> set[int]:
        """The ids of a kernel's instructions that do work, and have done it on true values."""
        return self._kernels[name].fired if name in self._kernels else set()

    def unload(self, cgras: Sequence[int]) -> None:
        """Makes these CGRAs load their next configuration, whichever it is."""
        for cgra in cgras:
            self._resident.pop(cgra, None)

    def overrun(self) -> Trap:
        return Trap(f"the run is past its limit of {self.limit} cycles")

    def launch(self, op: LaunchOp, arguments: Sequence[Payload]) -> Sequence[Payload]:
        name = op.kernel
        if name not in self.wirings:
            raise Trap(f"there is no instruction file for the kernel '{name}'")
        rule, timing = self.timing_rule, self.timings[name]
        loading = rule.load(timing) if self._resident[self.cgra].load(name, timing.ii) else 0
        start, stalls, before, after = (
            self.clock,
            self.stalls,
            rule.start(timing),
            rule.finish(timing),
        )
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

    def run_kernel(self, op: LaunchOp, arguments: Sequence[Payload]) -> Sequence[Payload]:
        """Runs a kernel whose configuration is loaded."""
        if (name := op.kernel) not in self._kernels:
            self._kernels[name] = Kernel(op, self.wirings[name], self)
        return self._kernels[name].run(op, arguments)
