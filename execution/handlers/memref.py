"""Runs the memref dialect. A memref is the address of its first element, with sizes and strides."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from operator import mul
from typing import Any

from xdsl.dialects import memref
from xdsl.dialects.builtin import DYNAMIC_INDEX, ArrayAttr, DenseArrayBase, MemRefType
from xdsl.ir import Attribute, Operation, SSAValue

from neura.dialects.neura import payload_type
from neura.dialects.semantics import required_type
from neura.execution.handlers.scf import region_step
from neura.execution.memory import MemRef, start_of
from neura.execution.scope import Frame, Reader, Scope, Step, handles
from neura.execution.variables import element_of
from neura.target.arithmetic import Trap
from neura.target.types import Payload


def _type(value: SSAValue) -> MemRefType[Attribute]:
    if not isinstance(type := payload_type(value.type), MemRefType):
        raise Trap(f"the interpreter has no values of type {type}")
    return type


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

    def allocate(*dynamic: int) -> MemRef:
        if min(sizes := _filled(shape, dynamic), default=0) < 0:
            raise Trap(f"a memref cannot have the sizes {sizes}")
        address = machine.memory.allocate(prod(sizes) * size, f"a {type}")
        if op.name == "memref.alloca":
            machine.stack.append(address)
        return MemRef.dense(address, sizes, size)

    return scope.apply(allocate, op.dynamic_sizes, op.memref)


@handles("memref.dealloc")
def _dealloc(op: Operation, scope: Scope) -> Step:
    return scope.apply(scope.machine.memory.free, op.operands)


@handles("memref.alloca_scope")
def _alloca_scope(op: Operation, scope: Scope) -> Step:
    return region_step(op, op.regions[0], scope)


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
    return scope.forward(op.operands[0], op.results[0]) if op.results else None


@handles("memref.extract_aligned_pointer_as_index")
def _pointer(op: Operation, scope: Scope) -> Step:
    return scope.apply(start_of, op.operands, op.results[0])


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
    source, target = scope.slot(op.operands[0]), scope.slot(op.results[0])

    def step(frame: Frame) -> None:
        frame[target] = make(frame[source], *(part(frame) for part in parts))

    return step


def _window(op: memref.SubviewOp | memref.ReinterpretCastOp, scope: Scope) -> list[Reader]:
    return [
        _mixed(op.static_offsets, op.offsets, scope),
        _mixed(op.static_sizes, op.sizes, scope),
        _mixed(op.static_strides, op.strides, scope),
    ]


@handles("memref.subview")
def _subview(op: memref.SubviewOp, scope: Scope) -> Step:
    wanted, kept = list(_type(op.result).get_shape()), []
    for dimension, size in enumerate(op.static_sizes.get_values()):
        if wanted[:1] == [size]:  # else it is a size of 1 that the result's rank leaves out
            kept.append(dimension)
            del wanted[0]

    def make(view: MemRef, offsets: list[int], sizes: list[int], steps: list[int]) -> MemRef:
        address = view + sum(map(mul, offsets, view.strides))
        return MemRef(address, [sizes[k] for k in kept], [steps[k] * view.strides[k] for k in kept])

    return _view_step(op, make, _window(op, scope), scope)


@handles("memref.reinterpret_cast")
def _reinterpret_cast(op: memref.ReinterpretCastOp, scope: Scope) -> Step:
    size = element_of(_type(op.result)).size

    def make(view: MemRef, offsets: list[int], sizes: list[int], strides: list[int]) -> MemRef:
        return MemRef(start_of(view) + offsets[0] * size, sizes, [s * size for s in strides])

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
