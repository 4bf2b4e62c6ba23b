"""Runs the llvm dialect. A struct or an array is a tuple; undef and poison are 0."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.ir import Attribute, Operation
from xdsl.traits import SymbolTable

from ...dialects import llvm
from ...dialects.functions import bank_offset
from ...dialects.llvm.startup import registers_destructor
from ...dialects.neura import value_type
from ...dialects.semantics import constant_of, required_type
from ...target.arithmetic import Function, Trap, fit
from ...target.ops import evaluator
from ...target.types import Payload, Signature, ValueType
from .. import composite
from ..behaviours import addresser, zero_of
from ..library import call_step, stop_step
from ..memory import Loader, Memory, Storer
from ..scope import Scope, Step, handles

composite.register("llvm")


def _names(kind: type[Operation]) -> list[str]:
    return [name for name, op in llvm.OPS.items() if issubclass(op, kind)]


def _parts(type: Attribute) -> list[tuple[int, Attribute]]:
    """The offset and type of each field or element."""
    if isinstance(type, llvm.LLVMStructType):
        return list(zip(llvm.field_offsets(type), type.types.data, strict=True))
    if isinstance(type, llvm.LLVMArrayType):
        size = llvm.size_of(type.type)
        return [(k * size, type.type) for k in range(type.size.data)]
    raise Trap(f"the interpreter has no values of type {type}")


def _zero(type: Attribute) -> Payload:
    if held := value_type(type):
        return zero_of(held)
    return tuple(_zero(part) for _, part in _parts(type))


def _bitcast(source: ValueType, result: ValueType) -> Function:
    return evaluator("cast", Signature((source,), result, "bitcast"))


def _loader(type: Attribute, memory: Memory) -> Loader:
    if (held := value_type(type)) and llvm.is_bit_packed(type):
        whole = ValueType("int", llvm.bits_of(type))
        load, unpack = memory.loader(whole), _bitcast(whole, held)
        return lambda address: unpack(load(address))
    if held := value_type(type):
        return memory.loader(held)
    parts = [(offset, _loader(part, memory)) for offset, part in _parts(type)]
    return lambda address: tuple(load(address + offset) for offset, load in parts)


def _storer(type: Attribute, memory: Memory) -> Storer:
    if (held := value_type(type)) and llvm.is_bit_packed(type):
        whole = ValueType("int", llvm.bits_of(type))
        store_whole, pack = memory.storer(whole), _bitcast(held, whole)
        return lambda lanes, address: store_whole(pack(lanes), address)
    if held := value_type(type):
        return memory.storer(held)
    parts = [(offset, _storer(part, memory)) for offset, part in _parts(type)]

    def store(aggregate: Payload, address: int) -> None:
        for (offset, store_part), payload in zip(parts, aggregate, strict=True):
            store_part(payload, address + offset)

    return store


@handles("llvm.mlir.constant")
def _constant(op: Operation, scope: Scope) -> None:
    if (payload := constant_of(op.results[0])) is None:
        raise Trap(f"the interpreter has no constants of type {op.results[0].type}")
    scope.define(op.results[0], payload)


@handles(*_names(llvm.FillerOp))
def _zero_value(op: Operation, scope: Scope) -> None:
    scope.define(op.results[0], _zero(op.results[0].type))


@handles("llvm.mlir.addressof")
def _address_of(op: llvm.AddressOfOp, scope: Scope) -> None:
    if all(registers_destructor(use.operation) for use in op.result.uses):
        scope.define(op.result, 0)
    elif _is_stream(op):  # so that only a run that prints is stopped, at the call
        scope.define(op.result, scope.machine.memory.allocate(8, f"@{op.symbol}"))
    else:
        scope.define(op.result, scope.machine.address_of(op.symbol))


def _is_stream(op: llvm.AddressOfOp) -> bool:
    if op.symbol not in ("stdout", "stderr", "__stdoutp", "__stderrp"):
        return False
    variable = SymbolTable.lookup_symbol(op, op.symbol)
    return isinstance(variable, llvm.GlobalOp) and variable.is_declaration


@handles(*_names(llvm.IdentityOp))
def _identity(op: Operation, scope: Scope) -> Step | None:
    return scope.forward(op.operands[0], op.results[0])


@handles(*_names(llvm.HintOp))
def _hint(op: Operation, scope: Scope) -> None:
    for result in op.results:
        scope.define(result, 0)


@handles("llvm.select")
def _select(op: Operation, scope: Scope) -> Step:
    if value_type(op.results[0].type):
        return scope.arithmetic(op)
    return scope.apply(lambda taken, x, y: x if taken else y, op.operands, op.results[0])


@handles("llvm.getelementptr")
def _gep(op: llvm.GEPOp, scope: Scope) -> Step:
    types = [required_type(index, op) for index in op.indices]
    if required_type(op.result, op).lanes:
        raise Trap("the interpreter has no vectors of pointers")
    return scope.apply(addresser(op.strides, op.offset, types), [op.base, *op.indices], op.result)


@handles("llvm.load")
def _load(op: llvm.LoadOp, scope: Scope) -> Step:
    return scope.apply(_loader(op.result.type, scope.machine.memory), [op.pointer], op.result)


@handles("llvm.store")
def _store(op: llvm.StoreOp, scope: Scope) -> Step:
    return scope.apply(_storer(op.value.type, scope.machine.memory), [op.value, op.pointer])


@handles("llvm.alloca")
def _alloca(op: llvm.AllocaOp, scope: Scope) -> Step:
    machine, size = scope.machine, llvm.size_of(op.elem_type)
    place = bank_offset(op.attributes)

    def allocate(count: int) -> int:
        machine.stack.append(machine.memory.allocate(count * size, "a local variable", place))
        return machine.stack[-1]

    return scope.apply(allocate, [op.count], op.result)


@handles("llvm.intr.memset")
def _memset(op: llvm.MemsetOp, scope: Scope) -> Step:
    return scope.apply(scope.machine.memory.fill, [op.destination, op.value, op.length])


@handles(*_names(llvm.CopyOp))
def _memcpy(op: llvm.MemcpyOp, scope: Scope) -> Step:
    return scope.apply(scope.machine.memory.copy, [op.destination, op.source, op.length])


@handles("llvm.extractvalue")
def _extract_value(op: llvm.ExtractValueOp, scope: Scope) -> Step:
    position = op.path

    def extract(aggregate: Payload) -> Payload:
        for index in position:
            aggregate = aggregate[index]
        return aggregate

    return scope.apply(extract, op.operands, op.result)


def _inserted(aggregate: Payload, position: Sequence[int], value: Payload) -> Payload:
    if not position:
        return value
    index = position[0]
    changed = _inserted(aggregate[index], position[1:], value)
    return (*aggregate[:index], changed, *aggregate[index + 1 :])


@handles("llvm.insertvalue")
def _insert_value(op: llvm.InsertValueOp, scope: Scope) -> Step:
    position = op.path
    return scope.apply(lambda into, x: _inserted(into, position, x), op.operands, op.result)


@handles("llvm.shufflevector")
def _shuffle(op: llvm.ShuffleVectorOp, scope: Scope) -> Step:
    mask, zero = op.lanes, zero_of(required_type(op.result, op).element)

    def shuffle(first: Payload, second: Payload) -> Payload:
        lanes = first + second
        return tuple(lanes[k] if k >= 0 else zero for k in mask)

    return scope.apply(shuffle, op.operands, op.result)


@handles("llvm.br")
def _br(op: llvm.BrOp, scope: Scope) -> Step:
    return scope.jump(op.successor, op.arguments)


@handles("llvm.cond_br")
def _cond_br(op: llvm.CondBrOp, scope: Scope) -> Step:
    return scope.branch(op.cond, *(scope.jump(edge.block, edge.arguments) for edge in op.edges))


@handles("llvm.switch")
def _switch(op: llvm.SwitchOp, scope: Scope) -> Step:
    type = required_type(op.value, op)
    cases = {fit(value, type): scope.jump(edge.block, edge.arguments) for value, edge in op.cases}
    return scope.switch(op.value, cases, scope.jump(op.default.block, op.default.arguments))


@handles(*_names(llvm.TrapOp))
def _trap(op: Operation, scope: Scope) -> Step | None:
    return stop_step(op)


@handles("llvm.unreachable")
def _unreachable(op: Operation, scope: Scope) -> Step:
    def stop() -> None:
        raise Trap("the program reached it")

    return scope.apply(stop, [])


@handles("llvm.call")
def _call(op: llvm.CallOp, scope: Scope) -> Step:
    if op.callee_name is None:
        raise Trap("the interpreter cannot call through a pointer")
    return call_step(op, op.callee_name, scope)
