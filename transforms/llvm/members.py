"""Scalarization: takes structs, arrays and vectors apart into their members, as SROA does.

Each op on a whole value becomes ops on the members, between extractions and insertions. Those
then cancel, so the ops can be split in any order.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce

from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, IntegerType, VectorType, i8, i32
from xdsl.dialects.llvm import BitcastOp
from xdsl.ir import Attribute, Block, Operation, OpResult, SSAValue

from ...dialects import llvm
from ...dialects.float_literals import dense_values
from ...dialects.llvm import Edge
from ...dialects.location import error_at
from ...dialects.semantics import constant_of, meaning_of
from ...support.limits import MAX_INTEGER_BITS, MAX_LANES
from .blocks import edit_edges_to
from .emitter import Emitter, Value

IsWhole = Callable[[Attribute], bool]
"""Says which types are to be taken apart."""

_REDUCTION = "llvm.intr.vector.reduce."
_COMBINERS = {
    "add": "addi",
    "mul": "muli",
    "and": "andi",
    "or": "ori",
    "xor": "xori",
    "smin": "minsi",
    "smax": "maxsi",
    "umin": "minui",
    "umax": "maxui",
    "fmin": "minnumf",
    "fmax": "maxnumf",
    "fminimum": "minimumf",
    "fmaximum": "maximumf",
    "fadd": "addf",
    "fmul": "mulf",
}


def is_aggregate(type: Attribute) -> bool:
    return isinstance(type, llvm.LLVMStructType | llvm.LLVMArrayType)


def _member_types(type: Attribute, user: Operation) -> Sequence[Attribute]:
    if isinstance(type, llvm.LLVMStructType):
        return type.types.data
    count = type.size.data if isinstance(type, llvm.LLVMArrayType) else llvm.lanes_of(type)
    if llvm.size_of(type) > 8 * MAX_LANES or count > MAX_LANES:
        raise error_at(user, f"a value of type {type} is too large to hold outside memory")
    return [llvm.member_of(type, 0)[0]] * count


def take_apart(whole: Value) -> list[Value]:
    emit = whole.emit
    numbers = range(len(_member_types(whole.type, emit.anchor)))
    if is_aggregate(whole.type):
        return [emit.value(llvm.ExtractValueOp.of(whole.ssa, [k])) for k in numbers]
    lanes = [emit.constant(k, i32).ssa for k in numbers]
    return [emit.value(llvm.ExtractElementOp.of(whole.ssa, lane)) for lane in lanes]


def assemble(emit: Emitter, type: Attribute, members: Sequence[Value]) -> Value:
    whole = emit.value(llvm.UndefOp.make([], type))
    for k, member in enumerate(members):
        if is_aggregate(type):
            whole = emit.value(llvm.InsertValueOp.of(whole.ssa, [k], member.ssa))
        else:
            lane = emit.constant(k, i32).ssa
            whole = emit.value(llvm.InsertElementOp.of(whole.ssa, lane, member.ssa))
    return whole


def split_values(unit: Operation, is_whole: IsWhole) -> None:
    """Removes the values of the chosen types, and the vector ops that the array lacks."""
    while True:
        blocks = [b for op in unit.walk() for r in op.regions for b in list(r.blocks)[1:]]
        changes = [_split_arguments(block, is_whole) for block in blocks]
        changes += [_split(op, is_whole) for op in list(unit.walk()) if not op.regions]
        if not any(changes):
            break
    for op in list(unit.walk()):
        if isinstance(op, llvm.ExtractValueOp | llvm.ExtractElementOp) and op.parent:
            _forward(op, is_whole)


def _split_arguments(block: Block, is_whole: IsWhole) -> bool:
    wholes = [argument for argument in block.args if is_whole(argument.type)]
    if not wholes or block.first_op is None:
        return False
    emit = Emitter(block.first_op)
    for whole in wholes:
        types = _member_types(whole.type, emit.anchor)
        members = [emit(block.insert_arg(type, len(block.args))) for type in types]
        whole.replace_all_uses_with(assemble(emit, whole.type, members).ssa)
    for whole in reversed(wholes):
        block.erase_arg(whole)

    def pass_members(branch: Operation, edge: Edge) -> Edge:
        kept = [value for value in edge.arguments if not is_whole(value.type)]
        wholes = [Emitter(branch)(value) for value in edge.arguments if is_whole(value.type)]
        return Edge(block, [*kept, *(part.ssa for whole in wholes for part in take_apart(whole))])

    edit_edges_to(block, pass_members)
    return True


def _split(op: Operation, is_whole: IsWhole) -> bool:
    has_whole = any(map(is_whole, (*op.operand_types, *op.result_types)))
    emit = Emitter(op)
    if op.name.startswith(_REDUCTION) and (has_whole or meaning_of(op) is None):
        emit.replace(_reduce(emit, _COMBINERS[op.name.removeprefix(_REDUCTION)]))
    elif isinstance(op, llvm.ShuffleVectorOp):
        lanes = [lane for vector in emit.operands for lane in take_apart(vector)]
        emit.replace(assemble(emit, op.result.type, [lanes[max(k, 0)] for k in op.lanes]))
    elif not has_whole:
        return False
    elif isinstance(op, llvm.AccessOp) and llvm.is_bit_packed(op.value.type):
        access_as_integer(op, emit)
    elif isinstance(op, llvm.AccessOp):
        _split_access(op)
    elif isinstance(op, llvm.ExtractElementOp | llvm.InsertElementOp):
        return _split_variable_lane(op)
    elif isinstance(op, BitcastOp) and not _is_lanewise(op):
        emit.replace(_from_bits(_to_bits(emit.operands[0]), op.results[0].type))
    elif op.operands and (meaning_of(op) or isinstance(op, llvm.GEPOp) or _is_intrinsic(op)):
        emit.replace(_memberwise(emit))
    else:
        return False
    return True


def _is_intrinsic(op: Operation) -> bool:
    return op.name.startswith("llvm.intr.") and len(op.results) == 1


def _is_lanewise(op: Operation) -> bool:
    types = (op.operands[0].type, op.results[0].type)
    return (
        all(isinstance(t, VectorType) for t in types) and len(set(map(llvm.lanes_of, types))) == 1
    )


def _memberwise(emit: Emitter) -> Value:
    op = emit.anchor
    types = _member_types(op.results[0].type, op)
    columns = [
        take_apart(value)
        if is_aggregate(value.type) or isinstance(value.type, VectorType)
        else [value] * len(types)
        for value in emit.operands
    ]
    members = [
        op.create(operands=[v.ssa for v in row], result_types=[type], properties=op.properties)
        for type, *row in zip(types, *columns, strict=True)
    ]
    return assemble(emit, op.results[0].type, [emit.value(member) for member in members])


def _reduce(emit: Emitter, name: str) -> Value:
    *start, vector = emit.operands
    values, flags = [*start, *take_apart(vector)], llvm.flags_of(emit.anchor)
    if start and "reassoc" not in flags:
        return reduce(lambda a, b: a.op(name, b, flags=flags), values)
    while len(values) > 1:
        values = [*values[2:], values[0].op(name, values[1], flags=flags)]
    return values[0]


def access_as_integer(op: llvm.AccessOp, emit: Emitter) -> None:
    """Loads or stores a vector whose lanes are packed into bits."""
    type = op.value.type
    if (bits := llvm.bits_of(type)) > MAX_INTEGER_BITS:
        raise error_at(op, f"a {type} in memory is past the limit of {MAX_INTEGER_BITS} bits")
    if op.results:
        whole = emit.value(llvm.LoadOp.make([op.pointer], IntegerType(bits)))
        emit.replace(_from_bits(whole, type))
    else:
        emit.insert(llvm.StoreOp.make([_to_bits(emit(op.value)).ssa, op.pointer]))
        emit.replace()


def _split_access(op: llvm.AccessOp) -> None:
    emit, type = Emitter(op), op.value.type
    members = _member_types(type, op)
    addresses = [
        emit.insert(llvm.GEPOp.of(op.pointer, i8, [llvm.member_of(type, k)[1]], inbounds=True))
        for k in range(len(members))
    ]
    if op.results:
        loads = [llvm.LoadOp.make([a.result], t) for a, t in zip(addresses, members, strict=True)]
        emit.replace(assemble(emit, type, [emit.value(load) for load in loads]))
        return
    for address, member in zip(addresses, take_apart(emit(op.value)), strict=True):
        emit.insert(llvm.StoreOp.make([member.ssa, address.result]))
    emit.replace()


def _split_variable_lane(op: Operation) -> bool:
    if constant_of(op.operands[-1]) is not None:
        return False
    emit = Emitter(op)
    vector, *inserted, number = emit.operands
    lanes = [(lane, number.test("eq", k)) for k, lane in enumerate(take_apart(vector))]
    if inserted:
        members = [lane.unless(is_chosen, inserted[0]) for lane, is_chosen in lanes]
        emit.replace(assemble(emit, vector.type, members))
    else:
        emit.replace(
            reduce(lambda rest, pair: pair[0].where(pair[1], rest), lanes[1:], lanes[0][0])
        )
    return True


def _to_bits(value: Value) -> Value:
    if not isinstance(value.type, VectorType):
        return value.as_integer()
    lanes = [lane.as_integer().resize(llvm.bits_of(value.type)) for lane in take_apart(value)]
    return reduce(Value.__or__, (x << k * value.bits if k else x for k, x in enumerate(lanes)))


def _from_bits(bits: Value, type: Attribute) -> Value:
    element = llvm.scalar_of(type)
    width = llvm.bits_of(element)
    lanes = [
        (bits.shift_right(start) if start else bits).resize(width).cast("bitcast", element)
        for start in range(0, bits.bits, width)
    ]
    return assemble(bits.emit, type, lanes) if isinstance(type, VectorType) else lanes[0]


def _position(op: Operation) -> list[int] | None:
    if isinstance(op, llvm.ExtractValueOp | llvm.InsertValueOp):
        return op.path
    if isinstance(op, llvm.ExtractElementOp | llvm.InsertElementOp):
        lane = constant_of(op.operands[-1])
        return None if lane is None else [lane % llvm.lanes_of(op.operands[0].type)]
    return None


def _forward(op: llvm.LLVMOp, is_whole: IsWhole) -> None:
    """Replaces an extraction by the value that was inserted there."""
    path = _position(op)
    if path is None or is_whole(op.result.type):
        return
    emit, source = Emitter(op), op.operands[0]
    while path and isinstance(source, OpResult) and (position := _position(source.op)):
        if isinstance(source.op, llvm.ExtractValueOp):
            source, path = source.op.operands[0], position + path
        elif path[: len(position)] == position:
            source, path = source.op.operands[1], path[len(position) :]
        else:
            source = source.op.operands[0]
    if not path:
        emit.replace(source)
    elif (number := _constant_member(source, path)) is not None:
        emit.replace(emit.constant(number, op.result.type))


def _constant_member(source: SSAValue, path: list[int]) -> float | None:
    if not isinstance(source, OpResult):
        return None
    if isinstance(source.op, llvm.FillerOp):
        return 0
    table = source.op.properties.get("value")
    if not isinstance(table, DenseIntOrFPElementsAttr) or len(path) != len(table.get_shape()):
        return None
    index = reduce(
        lambda flat, step: flat * step[0] + step[1], zip(table.get_shape(), path, strict=True), 0
    )
    number = dense_values(table)[index]
    return number if isinstance(number, int | float) else None
