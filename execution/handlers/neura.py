"""Runs the neura dialect, in every form from plain SSA to a mapped graph."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from xdsl.dialects.builtin import MemRefType
from xdsl.ir import Operation

from ...dialects import neura
from ...dialects.functions import bank_offset
from ...dialects.semantics import required_type
from ...target.types import Payload
from ..behaviours import zero_of
from ..machine import Callee
from ..memory import MemRef, address_in
from ..scope import Frame, Scope, Step, handles
from ..units import compile_unit
from ..variables import element_of


@handles("neura.fused_op")
def _fused(op: neura.FusedOp, scope: Scope) -> Step:
    body, read, write = (
        scope.region(op.regions[0]),
        scope.reader(op.operands),
        scope.writer(op.results),
    )
    return lambda frame: write(frame, body(frame, read(frame)))


@handles("neura.data_mov")
def _data_mov(op: neura.DataMovOp, scope: Scope) -> Step | None:
    return scope.forward(op.value, op.result)


@handles("neura.reserve")
def _reserve(op: neura.ReserveOp, scope: Scope) -> Step:
    # A reserve comes before its ctrl_movs, which leave the next round's value in the op's slot.
    target, kept = scope.slot(op.result), scope.slot(op)

    def step(frame: Frame) -> None:
        frame[target], frame[kept] = frame[kept], None

    return step


@handles("neura.ctrl_mov")
def _ctrl_mov(op: neura.CtrlMovOp, scope: Scope) -> Step:
    source, kept = scope.slot(op.value), scope.slot(op.target.owner)

    def step(frame: Frame) -> None:
        if frame[kept] is None:
            frame[kept] = frame[source]

    return step


@handles("neura.order")
def _order(op: Operation, scope: Scope) -> None:
    """Block order already keeps it."""


@handles("neura.undef")
def _undef(op: neura.UndefOp, scope: Scope) -> None:
    scope.define(op.result, zero_of(required_type(op.result, op)))


@handles("neura.view")
def _view(op: neura.ViewOp, scope: Scope) -> Step:
    type = neura.payload_type(op.result.type)
    assert isinstance(type, MemRefType)
    sizes, element = type.get_shape(), element_of(type)
    strides = [element.size * (stride or 0) for stride in neura.element_strides(type)]
    return scope.apply(lambda address: MemRef(address, sizes, strides), [op.pointer], op.result)


@handles("neura.disjoint")
def _disjoint(op: neura.DisjointOp, scope: Scope) -> Step:
    return scope.apply_all(lambda pointers: pointers, op)


@handles("neura.separate_buffers")
def _separate_buffers(op: neura.SeparateBuffersOp, scope: Scope) -> Step:
    def are_separate(first: int, second: int) -> int:
        # Not by their objects' numbers, since a pointer may lie just before its buffer.
        return int(abs(int(first) - int(second)) > address_in(1, 0) // 2)

    return scope.apply(are_separate, op.operands, op.results[0])


@handles("neura.malloc")
def _malloc(op: neura.MallocOp, scope: Scope) -> Step:
    allocate, place = scope.machine.memory.allocate, bank_offset(op.attributes)
    return scope.apply_all(lambda sizes: [allocate(prod(sizes), "a malloc", place)], op)


@handles("neura.free")
def _free(op: neura.FreeOp, scope: Scope) -> Step:
    free = scope.machine.memory.free
    return scope.apply(lambda address: free(address) if address else None, op.operands)


@handles("neura.br")
def _br(op: neura.BrOp, scope: Scope) -> Step:
    return scope.jump(op.successors[0], op.arguments(0))


@handles("neura.cond_br")
def _cond_br(op: neura.CondBrOp, scope: Scope) -> Step:
    edges = (scope.jump(op.successors[k], op.arguments(k)) for k in (0, 1))
    return scope.branch(op.condition, *edges)


def _on_array(run: Callee, op: Operation, scope: Scope) -> Step:
    """The step of a kernel. A memref comes back from the array as a bare address."""
    types = op.result_types
    if not any(isinstance(type, MemRefType) for type in types):
        return scope.apply_all(run, op)
    from .memref import as_memref

    return scope.apply_all(lambda arguments: [*map(as_memref, run(arguments), types)], op)


@handles("neura.kernel")
def _kernel(op: neura.KernelOp, scope: Scope) -> Step:
    return _on_array(compile_unit(scope.machine, op), op, scope)


@handles("neura.launch")
def _launch(op: neura.LaunchOp, scope: Scope) -> Step:
    def launch(arguments: Sequence[Payload]) -> Sequence[Payload]:
        return scope.machine.launch(op, arguments)

    return _on_array(launch, op, scope)
