"""What the kernels of a simulation need from it: their timing, the limit and the tallies."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, TypeAlias

from xdsl.dialects.builtin import ModuleOp

from ..dialects.location import layer_of, location_of
from ..dialects.neura import LaunchOp
from ..support.errors import Location
from ..support.limits import DEFAULT_MAX_CYCLES, DEFAULT_MAX_NATIVE_CYCLES, DEFAULT_MAX_STEPS
from ..target.arithmetic import Trap
from ..target.instructions.bitstream import bitstream_bits
from ..target.instructions.wiring import Wiring
from ..target.timing import Timing
from .engines import EngineName, check_engine
from .interpreter import Interpreter
from .profile import KernelProfile

if TYPE_CHECKING:
    from .trace import Trace

Sources: TypeAlias = Mapping[LaunchOp, Mapping[int, Location]]
"""For each launch, the place in the source of each instruction, by its id."""


def timing_of(wiring: Wiring) -> Timing:
    config = wiring.config
    length = config.last_step - config.first_step + 1
    bits = bitstream_bits(config, wiring.array)
    return Timing(config.ii, length, bits, len(config.arguments), config.result_count)


class Launcher(Interpreter):
    """A host whose clock counts cycles."""

    def __init__(
        self,
        host: ModuleOp,
        kernels: Mapping[str, Wiring],
        max_cycles: int | None,
        trace: Trace | None,
        sources: Sources | None,
        engine: EngineName | None,
    ) -> None:
        super().__init__(host, DEFAULT_MAX_CYCLES if max_cycles is None else max_cycles)
        check_engine(engine, kernels, is_traced=bool(trace))
        self.engine = "python" if trace else engine
        self._has_default_limit, self._native_cycles = max_cycles is None, 0
        self.trace, self.sources = trace, sources or {}
        self.stalls = 0
        """The cycles that CGRAs have waited for their banks, or for data from another CGRA."""
        self.cgra = 0
        """The CGRA that takes the next launch. Each has a configuration of its own loaded."""
        self.firings = 0
        """The instructions that have fired, moves included."""
        self.timings = {name: timing_of(wiring) for name, wiring in kernels.items()}
        self._tallies: dict[LaunchOp, KernelProfile] = {}
        self._places: dict[tuple[str, Location | None, str | None], KernelProfile] = {}

    def tally(self, op: LaunchOp) -> KernelProfile:
        """Launches of one configuration for one place and layer are counted together."""
        if op not in self._tallies:
            source, layer = location_of(op) if op in self.sources else None, layer_of(op)
            new = KernelProfile(op.kernel, source, layer=layer)
            self._tallies[op] = self._places.setdefault((op.kernel, source, layer), new)
        return self._tallies[op]

    def enter_native(self) -> None:
        """A default limit is to stop an endless run within minutes, so it depends on the engine."""
        if self._has_default_limit:
            self.limit = DEFAULT_MAX_NATIVE_CYCLES

    def leave_native(self, cycles: int) -> None:
        if self._has_default_limit:
            self._native_cycles += cycles
            self.limit = min(DEFAULT_MAX_STEPS + self._native_cycles, DEFAULT_MAX_NATIVE_CYCLES)

    def overrun(self) -> Trap:
        return Trap(f"the run is past its limit of {self.limit} cycles")
