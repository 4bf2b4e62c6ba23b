"""--check-capacity"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from heapq import nlargest
from math import prod
from typing import ClassVar, NamedTuple

from xdsl.context import Context
from xdsl.dialects.builtin import MemRefType, ModuleOp
from xdsl.ir import Attribute, Operation
from xdsl.passes import ModulePass

from ...analysis.alias import MemoryObject, objects_of
from ...analysis.writes import symbols_used_by
from ...dialects import llvm, neura
from ...dialects.context import array_of
from ...dialects.effects import is_allocation
from ...dialects.functions import Function, argument_name, by_value_types, selected_functions
from ...dialects.location import error_at, location_of
from ...dialects.semantics import constant_of
from ...dialects.stock.layouts import is_static, static_offset
from ...execution.variables import source_names, variables_of

_MOST_LISTED = 4


class Resident(NamedTuple):
    """An object in the scratchpad."""

    name: str
    size: int | None
    """In bytes. None where only a run can tell."""
    op: Operation


def _memref_size(type: Attribute) -> int | None:
    if not isinstance(type, MemRefType) or not is_static(type):
        return None
    element, shape = neura.value_type(type.element_type), type.get_shape()
    strides = zip(shape, neura.element_strides(type), strict=True)
    last = (static_offset(type) or 0) + sum((n - 1) * (stride or 0) for n, stride in strides)
    return element and (last + 1) * element.size * all(shape)


def allocated_size(op: Operation) -> int | None:
    if isinstance(op, neura.AllocaOp):
        return neura.int_attribute(op, "bytes")
    if isinstance(op, llvm.AllocaOp):
        count = constant_of(op.count)
        return count * llvm.size_of(op.elem_type) if isinstance(count, int) else None
    if isinstance(op, neura.MallocOp):
        sizes = [size for size in map(constant_of, op.operands) if isinstance(size, int)]
        return prod(sizes) if len(sizes) == len(op.operands) else None
    return _memref_size(op.results[0].type)


def _at_start(module: ModuleOp, function: Function) -> Iterator[Resident]:
    """The arguments, and the globals that the function uses."""
    copied = by_value_types(function)
    for number, argument in enumerate(function.regions[0].blocks[0].args):
        type = neura.payload_type(argument.type)
        if isinstance(type, MemRefType) or type == llvm.PTR:
            size = llvm.size_of(copied[number]) if number in copied else _memref_size(type)
            yield Resident(argument_name(function, number), size, function)
    names = source_names(variables := variables_of(module))
    for symbol in symbols_used_by(module, function.sym_name.data):
        if variable := variables.get(symbol):
            yield Resident(f"the global '{names[symbol]}'", variable.size, variable.op)


def _buffer(op: Operation) -> Resident:
    where = f" at line {location.line}" if (location := location_of(op)) else ""
    return Resident(f"the buffer{where}", allocated_size(op), op)


def _unavoidable(module: ModuleOp, function: Function) -> list[Resident]:
    """What is live at once however buffers are reused: all at the start, and the largest one."""
    buffers = [_buffer(op) for op in function.regions[0].blocks[0].ops if is_allocation(op)]
    return [*_at_start(module, function), *nlargest(1, buffers, key=lambda each: each.size or 0)]


def total_size(objects: list[Resident]) -> int:
    return sum(each.size or 0 for each in objects)


def fullest_moment(module: ModuleOp, function: Function) -> list[Resident]:
    """The objects that are live when most bytes are, in the order of their arrival.

    What a loop allocates is counted once, and of two branches the one that leaves less.
    """
    live: dict[MemoryObject | int, Resident] = dict(enumerate(_at_start(module, function)))
    fullest = list(live.values())

    def visit(op: Operation, live: dict[MemoryObject | int, Resident]) -> None:
        nonlocal fullest
        if is_allocation(op):
            live[op.results[0]] = _buffer(op)
            fullest = max([*live.values()], fullest, key=total_size)
        elif op.name in ("memref.dealloc", "neura.free"):
            for object in objects_of(op.operands[0]):
                live.pop(object, None)
        outcomes = []
        for region in op.regions:
            outcomes.append(own := dict(live))
            for inner in (inner for block in region.blocks for inner in block.ops):
                visit(inner, own)
        if outcomes and op.name != "memref.alloca_scope":
            left = min(outcomes, key=lambda own: total_size([*own.values()]))
            live.clear()
            live |= left

    visit(function, live)
    return fullest


@dataclass(frozen=True)
class CheckCapacity(ModulePass):
    """Refuses a function whose arguments, globals and live buffers exceed `memory.capacity`.

    It counts the sizes that are static. The simulator checks the others when it learns them.
    """

    name = "check-capacity"

    needs_whole_program: ClassVar[bool] = True

    early: bool = False
    """Count only the largest buffer, since later passes may let the others share their room. This
    refuses a program before time goes into tuning it."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        if (capacity := array_of(ctx).capacity) is None:
            return
        for function in selected_functions(op):
            objects = (_unavoidable if self.early else fullest_moment)(op, function)
            if (total := total_size(objects)) <= capacity:
                continue
            largest = sorted((each for each in objects if each.size), key=lambda e: -(e.size or 0))
            is_partial = self.early and total < total_size(fullest_moment(op, function))
            raise error_at(
                largest[0].op if location_of(largest[0].op) else function,
                f"the program's data takes {total} bytes{' or more' * is_partial}, "
                f"but the scratchpad has {capacity} ('memory.capacity')",
                *(f"{each.name} takes {each.size} bytes" for each in largest[:_MOST_LISTED]),
            )
