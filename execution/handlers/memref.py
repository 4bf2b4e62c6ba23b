"""Runs the memref dialect. A memref is the address of its first element, with sizes and strides."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from operator import mul
from typing import Any

from xdsl.dialects import memref
from xdsl.dialects.builtin import DYNAMIC_INDEX, ArrayAttr, DenseArrayBase, MemRefType, NoneAttr
from xdsl.ir import Attribute, Operation, SSAValue

from ...dialects.functions import bank_offset
from ...dialects.neura import element_strides, payload_type
from ...dialects.semantics import FOREIGN_OPS, required_type
from ...dialects.stock.dma import DmaStartOp
from ...dialects.stock.layouts import static_offset
from ...dialects.stock.memref import AtomicRMWOp, TransposeOp
from ...dialects.stock.reductions import Reduction
from ...dialects.stock.rules import kept_dimensions
from ...target.arithmetic import Function, Trap
from ...target.ops import evaluator
from ...target.types import Payload, Signature, ValueType
from ..memory import Memory, MemRef
from ..scope import Frame, Reader, Scope, Step, handles
from ..variables import element_of
from .scf import region_step


def _type(value: SSAValue) -> MemRefType[Attribute]:
    if not isinstance(type := payload_type(value.type), MemRefType):
        raise Trap(f"the interpreter has no values of type {type}")
    return type


class _View(MemRef):
    """A memref that remembers the start of its buffer, from which its offset counts."""

    base: int


def _base(view: MemRef, type: Any, memory: Memory) -> int:
    if isinstance(view, _View):
        return view.base
    offset = static_offset(type) if isinstance(type, MemRefType) else None
    return memory.start_of(view) if offset is None else view - offset * element_of(type).size


def _derived(view: MemRef, base: int) -> _View:
    found = _View(view, view.sizes, view.strides)
    found.base = base
    return found


def as_memref(payload: Payload, type: Attribute) -> Payload:
    """Gives a bare address, as it comes from the array, what its type says about it."""
    type = payload_type(type)
    if isinstance(payload, MemRef) or not isinstance(type, MemRefType) or payload is None:
        return payload
    size = element_of(type).size
    return MemRef(payload, type.get_shape(), [size * (n or 0) for n in element_strides(type)])


def _filled(static: Sequence[int], dynamic: Sequence[int]) -> list[int]:
    """`static` with the `dynamic` values in its gaps."""
    rest = iter(dynamic)
    return [next(rest) if value == DYNAMIC_INDEX else value for value in static]


def _mixed(static: DenseArrayBase[Any], dynamic: Sequence[SSAValue], scope: Scope) -> Reader:
    stated, read = [int(value) for value in static.get_values()], scope.reader(dynamic)
    return lambda frame: _filled(stated, read(frame))


def load_step(op: Operation, source: SSAValue, indices: Reader, scope: Scope) -> Step:
    load = scope.machine.memory.loader(required_type(op.results[0], op))
    slot, target = scope.slot(source), scope.slot(op.results[0])
    if isinstance(type := op.results[0].type, MemRefType):
        address_at = load
        load = lambda place: as_memref(address_at(place), type)  # noqa: E731

    def step(frame: Frame) -> None:
        view = frame[slot]
        frame[target] = load(view + sum(map(mul, indices(frame), view.strides)))

    return step


def store_step(
    op: Operation, value: SSAValue, destination: SSAValue, indices: Reader, scope: Scope
) -> Step:
    store = scope.machine.memory.storer(required_type(value, op))
    slot, stored = scope.slot(destination), scope.slot(value)

    def step(frame: Frame) -> None:
        view = frame[slot]
        store(frame[stored], view + sum(map(mul, indices(frame), view.strides)))

    return step


@handles("memref.load")
def _load(op: memref.LoadOp, scope: Scope) -> Step:
    return load_step(op, op.memref, scope.reader(op.indices), scope)


@handles("memref.store")
def _store(op: memref.StoreOp, scope: Scope) -> Step:
    return store_step(op, op.value, op.memref, scope.reader(op.indices), scope)


@handles("memref.alloc", "memref.alloca")
def _alloc(op: memref.AllocOp | memref.AllocaOp, scope: Scope) -> Step:
    type, machine = _type(op.memref), scope.machine
    shape, size = type.get_shape(), element_of(type).size
    offset, place = (static_offset(type) or 0) * size, bank_offset(op.attributes)

    def allocate(*dynamic: int) -> MemRef:
        if min(sizes := _filled(shape, dynamic), default=0) < 0:
            raise Trap(f"a memref cannot have the sizes {sizes}")
        strides: Sequence[int] = MemRef.dense(0, sizes, size).strides
        if not isinstance(type.layout, NoneAttr):
            strides = [size * (stride or 0) for stride in element_strides(type)]
        last = sum((n - 1) * stride for n, stride in zip(sizes, strides, strict=True))
        address = machine.memory.allocate(offset + (last + size) * all(sizes), f"a {type}", place)
        if op.name == "memref.alloca":
            machine.stack.append(address)
        return MemRef(address + offset, sizes, strides)

    return scope.apply(allocate, op.dynamic_sizes, op.memref)


@handles("memref.dealloc")
def _dealloc(op: Operation, scope: Scope) -> Step:
    free, type = scope.machine.memory.free, op.operands[0].type
    return scope.apply(lambda view: free(_base(view, type, scope.machine.memory)), op.operands)


@handles("memref.alloca_scope")
def _alloca_scope(op: Operation, scope: Scope) -> Step:
    body, machine = region_step(op, op.regions[0], scope), scope.machine

    def step(frame: Frame) -> None:
        depth = len(machine.stack)
        body(frame)
        while len(machine.stack) > depth:
            machine.memory.free(machine.stack.pop())

    return step


def combiner(kind: Reduction, type: ValueType) -> Function:
    """The function from the total so far and a new value to the next total."""
    if kind.arith is None:
        return lambda _, new: new
    name, variant = FOREIGN_OPS[kind.arith]
    return evaluator(name, Signature((type, type), type, variant))


@handles("memref.atomic_rmw")
def _atomic_rmw(op: AtomicRMWOp, scope: Scope) -> Step:
    type, memory = required_type(op.value, op), scope.machine.memory
    load, store, combine = memory.loader(type), memory.storer(type), combiner(op.reduction, type)

    def update(value: Payload, view: MemRef, *indices: int) -> Payload:
        old = load(address := view + sum(map(mul, indices, view.strides)))
        store(combine(old, value), address)
        return old

    return scope.apply(update, op.operands, op.result)


@handles("memref.dma_start")
def _dma_start(op: DmaStartOp, scope: Scope) -> Step:
    *ends, count = op.transfer()
    memory, size = scope.machine.memory, element_of(_type(ends[0].buffer)).size
    readers, slot = [scope.reader([end.buffer, *end.indices]) for end in ends], scope.slot(count)

    def addresses(view: MemRef, *indices: int) -> list[int]:
        first = sum(map(mul, indices, MemRef.dense(0, view.sizes, 1).strides))
        return view.addresses()[first:] if first >= 0 else []

    def step(frame: Frame) -> None:
        sources, targets = (addresses(*read(frame)) for read in readers)
        if frame[slot] > min(len(sources), len(targets)):
            raise Trap(f"{frame[slot]} elements reach past the end of a memref")
        for k in range(frame[slot]):
            memory.copy(targets[k], sources[k], size)

    return step


@handles("memref.dma_wait")
def _dma_wait(op: Operation, scope: Scope) -> None:
    """A transfer ends as it starts."""


@handles("memref.get_global")
def _get_global(op: memref.GetGlobalOp, scope: Scope) -> None:
    type, address = _type(op.memref), scope.machine.address_of(op.name_.root_reference.data)
    scope.define(op.memref, MemRef.dense(address, type.get_shape(), element_of(type).size))


@handles("memref.dim")
def _dim(op: Operation, scope: Scope) -> Step:
    def size(view: MemRef, dimension: int) -> int:
        if not 0 <= dimension < len(view.sizes) or view.sizes[dimension] < 0:
            raise Trap(f"the memref has no known size in dimension {dimension}")
        return view.sizes[dimension]

    return scope.apply(size, op.operands, op.results[0])


@handles("memref.rank")
def _rank(op: Operation, scope: Scope) -> Step:
    return scope.apply(lambda view: len(view.sizes), op.operands, op.results[0])


@handles("memref.cast", "memref.memory_space_cast", "memref.assume_alignment")
def _cast(op: Operation, scope: Scope) -> Step | None:
    if not op.results:
        return None
    type = payload_type(op.results[0].type)

    def make(view: MemRef) -> MemRef:
        if isinstance(type, MemRefType):
            size = element_of(type).size
            plain = MemRef.dense(0, view.sizes, size).strides
            stated = [n and n * size for n in element_strides(type)]
            strides = plain if isinstance(type.layout, NoneAttr) else stated
            fits = len(view.sizes) == type.get_num_dims() and all(
                due in (DYNAMIC_INDEX, n) and (step in (None, stride) or n == 1 or 0 in view.sizes)
                for due, n, step, stride in zip(
                    type.get_shape(), view.sizes, strides, view.strides, strict=True
                )
            )
            if not fits:
                raise Trap(f"the memref's sizes {view.sizes} or its strides do not fit {type}")
        return view

    return _view_step(op, make, [], scope)


@handles("memref.extract_aligned_pointer_as_index")
def _pointer(op: Operation, scope: Scope) -> Step:
    type = op.operands[0].type
    return scope.apply(
        lambda view: int(_base(view, type, scope.machine.memory)), op.operands, op.results[0]
    )


@handles("memref.extract_strided_metadata")
def _metadata(op: Operation, scope: Scope) -> Step:
    size = element_of(type := _type(op.operands[0])).size

    def parts(operands: Sequence[Payload]) -> list[Payload]:
        base = _base(view := operands[0], type, scope.machine.memory)
        strides = [stride // size for stride in view.strides]
        return [MemRef(base, (), ()), (view - base) // size, *view.sizes, *strides]

    return scope.apply_all(parts, op)


@handles("memref.view")
def _view(op: memref.ViewOp, scope: Scope) -> Step:
    shape, size = _type(op.result).get_shape(), element_of(_type(op.result)).size

    def view(source: MemRef, shift: int, *dynamic: int) -> MemRef:
        return MemRef.dense(source + shift, _filled(shape, dynamic), size)

    return scope.apply(view, op.operands, op.result)


@handles("memref.transpose")
def _transpose(op: TransposeOp, scope: Scope) -> Step:
    order = op.order

    def make(view: MemRef) -> MemRef:
        return MemRef(view, [view.sizes[k] for k in order], [view.strides[k] for k in order])

    return _view_step(op, make, [], scope)


@handles("memref.copy")
def _copy(op: Operation, scope: Scope) -> Step:
    memory, size = scope.machine.memory, element_of(_type(op.operands[0])).size

    def copy(source: MemRef, destination: MemRef) -> None:
        if source.sizes != destination.sizes:
            raise Trap(f"cannot copy the sizes {source.sizes} to {destination.sizes}")
        for origin, target in zip(source.addresses(), destination.addresses(), strict=True):
            memory.copy(target, origin, size)

    return scope.apply(copy, op.operands)


def _view_step(op: Operation, make: Any, parts: Sequence[Reader], scope: Scope) -> Step:
    source, target, type = (
        scope.slot(op.operands[0]),
        scope.slot(op.results[0]),
        op.operands[0].type,
    )

    def step(frame: Frame) -> None:
        view = frame[source]
        frame[target] = _derived(
            make(view, *(part(frame) for part in parts)), _base(view, type, scope.machine.memory)
        )

    return step


def _window(op: memref.SubviewOp | memref.ReinterpretCastOp, scope: Scope) -> list[Reader]:
    return [
        _mixed(op.static_offsets, op.offsets, scope),
        _mixed(op.static_sizes, op.sizes, scope),
        _mixed(op.static_strides, op.strides, scope),
    ]


@handles("memref.subview")
def _subview(op: memref.SubviewOp, scope: Scope) -> Step:
    kept = kept_dimensions(op.static_sizes.get_values(), _type(op.result).get_shape())

    def make(view: MemRef, offsets: list[int], sizes: list[int], steps: list[int]) -> MemRef:
        address = view + sum(map(mul, offsets, view.strides))
        return MemRef(address, [sizes[k] for k in kept], [steps[k] * view.strides[k] for k in kept])

    return _view_step(op, make, _window(op, scope), scope)


@handles("memref.reinterpret_cast")
def _reinterpret_cast(op: memref.ReinterpretCastOp, scope: Scope) -> Step:
    size = element_of(_type(op.result)).size

    def make(view: MemRef, offsets: list[int], sizes: list[int], strides: list[int]) -> MemRef:
        return MemRef(
            _base(view, op.source.type, scope.machine.memory) + offsets[0] * size,
            sizes,
            [s * size for s in strides],
        )

    return _view_step(op, make, _window(op, scope), scope)


def _groups(op: Operation) -> list[list[int]]:
    groups: Any = op.properties["reassociation"]
    assert isinstance(groups, ArrayAttr)
    return [[dimension.value.data for dimension in group] for group in groups]


@handles("memref.collapse_shape")
def _collapse_shape(op: Operation, scope: Scope) -> Step:
    groups = _groups(op)

    def make(view: MemRef) -> Payload:
        sizes = [prod(view.sizes[k] for k in group) for group in groups]
        inner = [[k for k in group if view.sizes[k] != 1] or group for group in groups]
        return MemRef(view, sizes, [view.strides[group[-1]] for group in inner])

    return _view_step(op, make, [], scope)


@handles("memref.expand_shape")
def _expand_shape(op: memref.ExpandShapeOp, scope: Scope) -> Step:
    groups = _groups(op)

    def make(view: MemRef, sizes: list[int]) -> MemRef:
        strides = [
            stride * prod(sizes[k + 1 : group[-1] + 1])
            for group, stride in zip(groups, view.strides, strict=True)
            for k in group
        ]
        return MemRef(view, sizes, strides or [0] * len(sizes))

    return _view_step(op, make, [_mixed(op.static_output_shape, op.output_shape, scope)], scope)
