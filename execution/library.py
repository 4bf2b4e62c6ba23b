"""Calls: to the module's own functions, or to those of the C library that kernels use."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ..dialects import functions, llvm
from ..dialects.llvm.library import library_function
from ..dialects.llvm.startup import registers_destructor
from ..dialects.llvm.stops import stop_message
from ..dialects.neura import HEAP_FUNCTIONS
from ..dialects.semantics import library_meaning, signature_of
from ..support.limits import DEFAULT_MAX_STEPS
from ..target.arithmetic import Function, Trap, floating, lanewise
from ..target.ops import evaluator
from ..target.special import scaled
from ..target.types import Payload, Signature
from .machine import Callee, Machine
from .memory import Memory
from .scope import Scope, Step, handles


def run_constructors(machine: Machine, function: functions.Function) -> None:
    """Runs the static constructors that `function` depends on. They set up memory as a loader
    would, so their time is not the run's."""
    module, clock, limit = function.get_toplevel_object(), machine.clock, machine.limit
    assert isinstance(module, ModuleOp)
    machine.limit = clock + max(limit, DEFAULT_MAX_STEPS)
    for name in functions.needed_constructors(module, function):
        constructor = machine.definition(name)
        if constructor is None or constructor.regions[0].blocks[0].args:
            raise Trap(f"the constructor '{name}' needs a body, and can take no arguments")
        machine.call(constructor, ())
    machine.clock, machine.limit = clock, limit


def with_own_copies(machine: Machine, function: Operation, body: Callee) -> Callee:
    """`body`, given a copy of each argument that the function takes by value (`byval`)."""
    types = functions.by_value_types(function)

    def call(arguments: Sequence[Payload]) -> Sequence[Payload]:
        passed = list(arguments)
        for number, type in types.items():
            size = llvm.size_of(type)
            passed[number] = machine.memory.allocate(size, "an argument passed by value")
            machine.stack.append(passed[number])
            machine.memory.copy(passed[number], arguments[number], size)
        return body(passed)

    return call if types else body


def call_step(op: Operation, name: str, scope: Scope) -> Step:
    """The step of a call to the function `name`."""
    machine = scope.machine
    if function := machine.definition(name):
        assert isinstance(function, functions.Function)
        functions.check_call(op, function)
        count = len(function.function_type.inputs)  # a body that reads further ones is refused
        return scope.apply_all(lambda arguments: machine.call(function, arguments[:count]), op)
    if known := _arithmetic(op, name) or _memory_function(machine.memory, name, op):
        return scope.apply(known, op.operands, op.results[0] if op.results else None)
    if body := library_function(name, op):
        return scope.apply_all(lambda arguments: machine.call(body, arguments), op)
    if registers_destructor(op):
        return scope.apply_all(lambda _: [0] * len(op.results), op)
    return stop_step(op) or _failing(f"the function '{name}' has no body")


def stop_step(op: Operation) -> Step | None:
    """The step of a failed `assert`, an `abort` or a trap."""
    message = stop_message(op)
    return None if message is None else _failing(f"the assertion failed: {message}")


def _failing(message: str) -> Step:
    def fail(_: Sequence[Payload]) -> None:
        raise Trap(message)

    return fail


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


def _memory_function(memory: Memory, name: str, call: Operation) -> Function | None:
    def giving_destination(function: Function) -> Function:
        return lambda destination, *rest: function(destination, *rest) or destination

    def allocate(size: int) -> int:
        return memory.allocate(size, f"a {name}")

    def free(address: int, size: int = 0) -> None:
        if address:
            memory.free(address)

    known: dict[str, Function] = {
        "malloc": allocate,
        "calloc": lambda count, size: allocate(count * size),
        "free": free,
        "memset": giving_destination(memory.fill),
        "memcpy": giving_destination(memory.copy),
        "memmove": giving_destination(memory.copy),
    }
    name = HEAP_FUNCTIONS.get(name, name)
    # C takes an undeclared function to give an int, which cannot hold a pointer.
    return known.get(name) if all(type == llvm.PTR for type in call.result_types) else None
