"""Calls: to the module's own functions, or to those of the C library that kernels use."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.ir import Operation

from neura.dialects.semantics import library_meaning, signature_of
from neura.execution.memory import Memory
from neura.execution.scope import Scope, Step, handles
from neura.target.arithmetic import Function, Trap, floating, lanewise
from neura.target.ops import evaluator
from neura.target.special import scaled
from neura.target.types import Payload, Signature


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
    if (meaning := library_meaning(name, op)) is None:
        return None
    signature = signature_of(op, meaning.kind)
    argument = signature.sources[0]
    if meaning.name == "ldexp":
        return (
            lanewise(floating(scaled), signature) if argument.lanes else floating(scaled)(signature)
        )
    compute = evaluator(meaning.name, signature._replace(result=argument))
    if signature.result == argument:
        return compute
    convert = evaluator("cast", Signature((argument,), signature.result, "fptosi"))
    return lambda x: convert(compute(x))


@handles(
    *(f"llvm.intr.{name}" for name in ("ldexp", "powi", "lround", "llround", "lrint", "llrint")),
    "math.fpowi",
)
def _named_like_a_function(op: Operation, scope: Scope) -> Step:
    return call_step(op, op.name.rpartition(".")[2], scope)


def _memory_function(memory: Memory, name: str) -> Function | None:
    def giving_destination(function: Function) -> Function:
        return lambda destination, *rest: function(destination, *rest) or destination

    functions: dict[str, Function] = {
        "malloc": lambda size: memory.allocate(size, "a malloc"),
        "calloc": lambda count, size: memory.allocate(count * size, "a calloc"),
        "free": lambda address: memory.free(address) if address else None,
        "memset": giving_destination(memory.fill),
        "memcpy": giving_destination(memory.copy),
        "memmove": giving_destination(memory.copy),
    }
    return functions.get(name)
