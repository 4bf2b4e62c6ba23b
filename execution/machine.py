"""The state of one run: memory, globals, functions and the clock."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TypeAlias

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ..dialects.neura import LaunchOp, string_attribute
from ..support.limits import DEFAULT_MAX_STEPS
from ..target.arithmetic import Function, Trap
from ..target.timing import IDEAL
from ..target.types import Payload
from .globals import Globals
from .memory import Memory

Callee: TypeAlias = Callable[[Sequence[Payload]], Sequence[Payload]]
TaskRunner: TypeAlias = Callable[
    [Operation, Sequence[Payload], Callable[[], Sequence[Payload]]], Sequence[Payload]
]


class Machine(ABC):
    """What a module's ops act on. Each op that runs moves `clock` on, up to `limit`."""

    def __init__(self, module: ModuleOp, limit: int = DEFAULT_MAX_STEPS) -> None:
        self.module = module
        self.memory: Memory = Memory()
        self.clock = 0
        self.limit = limit
        self.timing_rule = IDEAL
        self.stack: list[int] = []
        """The allocas of the functions that are running."""
        self.run_task: TaskRunner = lambda task, arguments, body: body()
        """Decides when and where the body of a task runs."""
        self._symbols = _symbols_in(module)

    @cached_property
    def globals(self) -> Globals:
        return Globals(self.module, self.memory)

    def overrun(self) -> Trap:
        return Trap(f"the run is past its limit of {self.limit} steps")

    def launch(self, op: LaunchOp, arguments: Sequence[Payload]) -> Sequence[Payload]:
        """Runs a kernel from its instructions, which only the simulator has."""
        raise Trap(f"the kernel '{op.kernel}' is in an instruction file; use 'neura simulate'")

    def definition(self, name: str) -> Operation | None:
        """The function of this name, if it has a body."""
        found = self._symbols.get(name)
        is_function = found and found.name in ("func.func", "llvm.func")
        return found if found and is_function and found.regions[0].first_block else None

    @abstractmethod
    def call(self, function: Operation, arguments: Sequence[Payload]) -> Sequence[Payload]:
        """Runs a function that has a body."""

    def special_function(self, name: str) -> Function:
        """The meaning of a `call-<name>` unit. Its time is its latency, not that of its body."""
        if (function := self.definition(name)) is None:
            raise Trap(f"the special function '{name}' has no body to give its meaning")

        def call(*arguments: Payload) -> Payload:
            clock = self.clock
            results = self.call(function, arguments)
            self.clock = clock
            return results[0]

        return call

    def address_of(self, name: str) -> int:
        """The address of a global variable, which is set up when first needed."""
        return self.globals.address_of(name)


def _symbols_in(module: ModuleOp) -> dict[str, Operation]:
    found: dict[str, Operation] = {}
    for op in module.ops:
        if isinstance(op, ModuleOp):
            found = _symbols_in(op) | found
        elif name := string_attribute(op, "sym_name"):
            found[name] = op
    return found
