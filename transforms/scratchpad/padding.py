"""--pad-rows"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import gcd
from typing import TypeAlias

from xdsl.context import Context
from xdsl.dialects import affine, memref
from xdsl.dialects.builtin import IntAttr, MemRefType, ModuleOp, NoneAttr, i8
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter

from ...analysis.linear import Linear
from ...analysis.loops import loops_around
from ...analysis.ranges import Ranges
from ...dialects import llvm, neura
from ...dialects.context import array_of
from ...dialects.functions import selected_functions
from ...dialects.semantics import constant_of
from ...dialects.stock.layouts import is_static
from ...target.hardware import Scratchpad
from ..loops.nests import index_of
from ..stock.affine_maps import IndexForms, set_subscripts
from .capacity import allocated_size, fullest_moment, total_size

_Access: TypeAlias = affine.LoadOp | affine.StoreOp
_MOST_GROWTH = 0.25
"""Of a buffer."""


def _users(buffer: SSAValue) -> Iterator[Operation]:
    """The ops that read, write or leak a buffer, through the views of it too."""
    for use in buffer.uses:
        if isinstance(use.operation, neura.ViewOp):
            yield from _users(use.operation.result)
        elif not isinstance(use.operation, memref.DeallocOp):
            yield use.operation


def _column_steps(access: _Access) -> Iterator[int]:
    """The elements by which an access moves in a trip of the innermost loop."""
    loop = next(loops_around(access), None)
    if isinstance(loop, affine.ForOp):
        pairs = zip(IndexForms().subscripts(access), _strides(access), strict=True)
        yield abs(sum(form.terms.get(index_of(loop), 0) * stride for form, stride in pairs))


def _type(access: _Access) -> MemRefType[Attribute]:
    assert isinstance(access.memref.type, MemRefType)
    return access.memref.type


def _strides(access: _Access) -> list[int]:
    return [stride or 0 for stride in neura.element_strides(_type(access))]


def _padding(row: int, element: int, memory: Scratchpad) -> int:
    """The fewest elements more with which a column passes through all the banks."""
    unit = max(element, memory.interleave_bytes)

    def spreads(length: int) -> bool:
        return gcd(length * element, memory.period) <= unit

    return next((n for n in range(int(row * _MOST_GROWTH) + 1) if spreads(row + n)), 0)


def _row_number(subscript: Linear, row: int) -> Linear | None:
    """`subscript // row`, if the ranges of its terms show that to be linear."""
    rows = Linear(0, {atom: n // row for atom, n in subscript.terms.items() if not n % row})
    low, high = Ranges().of(subscript - rows * row)
    return rows + int(low // row) if high - low < row and low // row == high // row else None


def _resize(allocation: Operation, shape: Sequence[int], size: int) -> None:
    if isinstance(type := allocation.results[0].type, MemRefType):
        padded = MemRefType(type.element_type, shape, type.layout, type.memory_space)
        Rewriter.replace_value_with_new_type(allocation.results[0], padded)
    else:
        allocation.properties["elem_type"] = llvm.LLVMArrayType(IntAttr(size), i8)


def pad_rows(allocation: Operation, memory: Scratchpad, room: float) -> int:
    """Pads one buffer, if that helps and takes no more than `room`. Returns the bytes added."""
    users = list(_users(allocation.results[0]))
    accesses = [op for op in users if isinstance(op, affine.LoadOp | affine.StoreOp)]
    if not accesses or not (size := allocated_size(allocation)):
        return 0
    type = _type(accesses[0])
    element = neura.value_type(type.element_type)
    is_flat = type.get_num_dims() == 1
    allowed = _Access if is_flat else _Access | memref.LoadOp | memref.StoreOp
    if element is None or not isinstance(type.layout, NoneAttr) or not type.get_num_dims():
        return 0
    if not all(isinstance(op, allowed) and op.memref.type == type for op in users):
        return 0  # something else sees the layout
    if isinstance(allocation, llvm.AllocaOp) and not (is_flat and not is_static(type)):
        return 0
    steps = [step for access in accesses for step in _column_steps(access) if step > 1]
    row = max(steps, default=0) if is_flat else type.get_shape()[-1]
    if not any(step >= row for step in steps) or not (more := _padding(row, element.size, memory)):
        return 0
    added = more * -(-size // (row * element.size))
    if added * element.size > room:
        return 0
    if is_flat:
        subscripts = {access: IndexForms().subscripts(access)[0] for access in accesses}
        rows = {access: _row_number(form, row) for access, form in subscripts.items()}
        if None in rows.values():
            return 0
        for access, number in rows.items():
            set_subscripts(access, [subscripts[access] + (number or Linear()) * more])
    shape = [size // element.size + added] if is_flat else [*type.get_shape()[:-1], row + more]
    _resize(allocation, shape, size + added * element.size)
    return added * element.size


@dataclass(frozen=True)
class PadRows(ModulePass):
    """Lengthens the rows of a local buffer whose columns would crowd on a few banks.

    It takes a buffer down whose columns an innermost loop walks, if only loads and stores use it.
    Arguments and globals keep their layout, since the caller sees it.

        %t = memref.alloc() : memref<32x32xf32>    ->    %t = memref.alloc() : memref<32x33xf32>
        affine.load %flat[%i * 32 + %j]            ->    affine.load %flat[%i * 33 + %j]
    """

    name = "pad-rows"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        array = array_of(ctx)
        for function in selected_functions(op) if array.memory.banks else ():
            room = float("inf")
            if capacity := array.capacity:
                objects = fullest_moment(op, function)
                # Half is left to the objects whose sizes only a run can tell.
                is_known = all(each.size is not None for each in objects)
                room = capacity // (1 if is_known else 2) - total_size(objects)
            for each in list(function.walk()):
                is_single = isinstance(each, llvm.AllocaOp) and constant_of(each.count) == 1
                if is_single or isinstance(each, memref.AllocOp | memref.AllocaOp):
                    room -= pad_rows(each, array.memory, room)
