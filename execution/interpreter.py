"""Runs a program at any stage, from source to mapped, bit-exactly."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ..dialects.functions import Function, select_function
from ..dialects.location import error_at
from ..dialects.neura import accelerated_ops
from ..dialects.semantics import shows_address
from ..support.limits import DEFAULT_MAX_STEPS
from ..target.arithmetic import Trap
from ..target.array import uniform_array
from ..target.types import Payload
from .call import Call
from .data import Input, Outcome
from .machine import Callee, Machine
from .memory import Memory
from .scratchpad import Allocator
from .units import compile_unit


class Interpreter(Machine):
    """Compiles each function to closures when it is first called."""

    def __init__(self, module: ModuleOp, limit: int = DEFAULT_MAX_STEPS) -> None:
        super().__init__(module, limit)
        self._functions: dict[Operation, Callee] = {}

    def call(self, function: Operation, arguments: Sequence[Payload]) -> Sequence[Payload]:
        if function not in self._functions:
            self._functions[function] = compile_unit(self, function)
        depth = len(self.stack)
        results = self._functions[function](arguments)
        while len(self.stack) > depth:
            self.memory.free(self.stack.pop())
        return results


def interpret(
    module: ModuleOp,
    args: Input | Sequence[Any] = (),
    function: str | None = None,
    max_steps: int = DEFAULT_MAX_STEPS,
) -> Outcome:
    """Calls a function of `module` on `args`, which are as in an input file and stay unchanged."""
    machine = Interpreter(module, max_steps)
    if accelerated_ops(module) and any(map(shows_address, module.walk())):
        # A kernel for 32-bit words tells objects apart by the low words of their addresses.
        machine.memory = Memory(Allocator(uniform_array()))
    return run_function(machine, select_function(module, function), args)


def run_function(machine: Machine, function: Function, args: Input | Sequence[Any]) -> Outcome:
    try:
        call = Call(machine, function, Input.of(args))
        return call.outcome(machine.call(function, call.arguments.payloads))
    except Trap as trap:
        raise error_at(function, str(trap)) from None
    except RecursionError:
        raise error_at(function, "the program's calls nest too deeply") from None
