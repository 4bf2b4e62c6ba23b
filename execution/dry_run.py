"""Times a program with no input: the host runs on zeros, and kernels only take their time."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import prod

from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType, ModuleOp
from xdsl.ir import Attribute

from ..dialects.functions import select_function
from ..dialects.neura import LaunchOp, value_type
from ..dialects.semantics import required_type
from ..support.errors import NeuraError
from ..target.arithmetic import Trap, fit
from ..target.array import Array
from ..target.instructions.wiring import Wiring
from ..target.types import Payload, ValueType
from .behaviours import Launch, zero_of
from .memory import Loader, Memory, MemRef, Storer
from .simulator import Simulation
from .variables import element_of

ASSUMED_SIZE = 16
"""The value of each scalar argument, and of each dynamic size."""

_HOST_OPS = 50_000


class _BlankMemory(Memory):
    def loader(self, type: ValueType) -> Loader:
        zero = zero_of(type)
        return lambda address: zero

    def storer(self, type: ValueType) -> Storer:
        return lambda payload, address: None


class DryRun(Simulation):
    """A kernel with no counters is taken to run one round."""

    def __init__(self, host: ModuleOp, kernels: Mapping[str, Wiring], array: Array) -> None:
        super().__init__(host, kernels, _HOST_OPS * array.host.cycles_per_op, array=array)
        self.memory = _BlankMemory()
        self._blank_launches: dict[str, Launch] = {}

    def finishes(self, function: str) -> bool:
        """Runs as far as it can, and says whether that was to the end."""
        entry = select_function(self.host, function)
        try:
            self.call(entry, [self._assumed(type) for type in entry.function_type.inputs])
        except (NeuraError, Trap, RecursionError):
            return False
        return True

    def _assumed(self, type: Attribute) -> Payload:
        if isinstance(type, MemRefType):
            sizes = [ASSUMED_SIZE if size == DYNAMIC_INDEX else size for size in type.get_shape()]
            size = element_of(type).size
            return MemRef.dense(
                self.memory.allocate(prod(sizes) * size, "an argument"), sizes, size
            )
        if (held := value_type(type)) is None or held.lanes:
            return held and zero_of(held)
        return (
            self.memory.allocate(0, "an argument")
            if held.kind == "ptr"
            else fit(ASSUMED_SIZE, held)
        )

    def launch(self, op: LaunchOp, arguments: Sequence[Payload]) -> Sequence[Payload]:
        start = self.clock
        results = super().launch(op, arguments)
        self.limit += self.clock - start  # only the host's ops take time to run
        return results

    def run_kernel(self, op: LaunchOp, arguments: Sequence[Payload]) -> Sequence[Payload]:
        if (launch := self._blank_launches.get(op.kernel)) is None:
            actions = (each.action for each in self.wirings[op.kernel].config.instructions)
            launch = self._blank_launches[op.kernel] = Launch(self, actions)
        launch.start(arguments)
        cycles = self.timing_rule.launch(self.timings[op.kernel], launch.rounds.count)
        self.clock += cycles
        self.tally(op).launches += 1
        self.tally(op).cycles += cycles
        return [zero_of(required_type(result, op)) for result in op.results]
