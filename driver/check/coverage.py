"""Which instructions of a program have done work on true values."""

from __future__ import annotations

from ...dialects.neura import LaunchOp, is_fallback
from ...execution.circuit import does_work
from ...execution.simulator import Simulation
from ...target.instructions.model import MOVES, Instruction
from ...target.ops import OPS
from ..program import Program


def _memory_effects(instruction: Instruction) -> set[object]:
    return {OPS[each.name].memory for each in instruction.action.walk() if each.name not in MOVES}


class Coverage:
    def __init__(self, program: Program) -> None:
        self._work = {
            name: {each.id: each for each in wiring.config.instructions if does_work(each.action)}
            for name, wiring in program.kernels.items()
        }
        self._fired = {name: set[int]() for name in program.kernels}
        self.launched = set[str]()
        launches = [op for op in program.host.walk() if isinstance(op, LaunchOp)]
        main = {op.kernel for op in launches if not is_fallback(op)}
        self._fallbacks = {op.kernel for op in launches} - main

    def gains_from(self, run: Simulation) -> bool:
        is_new = (not run.fired(name) <= fired for name, fired in self._fired.items())
        return any(is_new) or not run.launched <= self.launched

    def add(self, run: Simulation) -> None:
        self.launched |= run.launched
        for name, fired in self._fired.items():
            fired |= run.fired(name)

    @property
    def is_complete(self) -> bool:
        return not self.idle_kernels and self.ops_fired == self.ops

    @property
    def ops(self) -> int:
        return sum(map(len, self._work.values()))

    @property
    def ops_fired(self) -> int:
        return sum(map(len, self._fired.values()))

    @property
    def has_stored(self) -> bool:
        fired = (self._work[name][id] for name, ids in self._fired.items() for id in ids)
        return any("write" in _memory_effects(each) for each in fired)

    @property
    def idle_kernels(self) -> list[str]:
        """Those that have not fired. A launch with no trips still tests its bounds, so a kernel
        that accesses memory has to have done that."""
        return [name for name in self._work if not self._has_fired(name)]

    @property
    def has_idle_main_kernel(self) -> bool:
        """Leaves aside those for pointers that overlap, which no input may be able to reach."""
        return not self._fallbacks.issuperset(self.idle_kernels)

    def _has_fired(self, name: str) -> bool:
        work = self._work[name]
        telling = {id for id in work if _memory_effects(work[id]) & {"read", "write"}} or set(work)
        return name in self.launched and (not telling or bool(telling & self._fired[name]))
