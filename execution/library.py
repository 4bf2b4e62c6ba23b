"""Calls: to the module's own functions, or to those of the C library that kernels use."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.ir import Operation

from neura.dialects.semantics import signature_of
from neura.execution.memory import Memory
from neura.execution.scope import Scope, Step
from neura.target.arithmetic import Function, Trap
from neura.target.ops import OPS, evaluator
from neura.target.special import SPECIAL_FUNCTIONS
from neura.target.types import Payload

_TABLE_ROWS = {name: (name, "") for name in SPECIAL_FUNCTIONS} | {
    "fabs": ("fabs", ""),
    "fmin": ("fmin", "minnum"),
    "fmax": ("fmax", "maxnum"),
    "rint": ("roundeven", ""),
    "nearbyint": ("roundeven", ""),
    **dict.fromkeys(("abs", "labs", "llabs"), ("abs", "")),
}


def call_step(op: Operation, name: str, scope: Scope) -> Step:
    """The step of a call to the function `name`."""
    machine = scope.machine
    if function := machine.definition(name):
        return scope.apply_all(lambda arguments: machine.call(function, arguments), op)
    if known := _arithmetic(op, name) or _memory_function(machine.memory, name):
        return scope.apply(known, op.operands, op.results[0] if op.results else None)

    def refuse(_: Sequence[Payload]) -> None:
        raise Trap(f"the function '{name}' has no body")

    return refuse


def _arithmetic(op: Operation, name: str) -> Function | None:
    row, kind = _TABLE_ROWS.get(name) or _TABLE_ROWS.get(name.removesuffix("f"), ("", ""))
    if not row or len(op.results) != 1 or OPS[row].sources != len(op.operands):
        return None
    return evaluator(row, signature_of(op, kind))


def _memory_function(memory: Memory, name: str) -> Function | None:
    def giving_destination(function: Function) -> Function:
        return lambda destination, *rest: function(destination, *rest) or destination

    functions: dict[str, Function] = {
        "malloc": lambda size: memory.allocate(size, "a malloc"),
        "calloc": lambda count, size: memory.allocate(count * size, "a calloc"),
        "free": lambda address: address and memory.free(address),
        "memset": giving_destination(memory.fill),
        "memcpy": giving_destination(memory.copy),
        "memmove": giving_destination(memory.copy),
    }
    return functions.get(name)
