"""--outline-around-buffers"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import MemRefType, ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from ...dialects.effects import is_allocation, is_pure
from ...dialects.functions import functions_of
from ...dialects.neura import HeapOp, holds_array_code, holds_kernels
from ...dialects.stock.layouts import is_static
from ..editing import constant_before, terminator
from ..hyperblocks.marks import ON_HOST
from ..kernels.host_code import runs_between
from ..kernels.outline import outline


def _has_dynamic_result(op: Operation) -> bool:
    return any(isinstance(type, MemRefType) and not is_static(type) for type in op.result_types)


def _needs_host(op: Operation) -> bool:
    """Whether it uses the heap, or dynamic sizes or strides. The array knows only addresses."""
    if op.name == "memref.extract_strided_metadata" or ON_HOST in op.attributes:
        return True
    if isinstance(op, HeapOp):
        return True
    uses = (use.operation.name for result in op.results for use in result.uses)
    return _has_dynamic_result(op) and (is_allocation(op) or "func.return" in uses)


def _stays(op: Operation) -> bool:
    is_buffer = any(isinstance(type, MemRefType) for type in op.result_types) and not op.regions
    return is_allocation(op) or (is_buffer and is_pure(op)) or any(map(_needs_host, op.walk()))


def _outline_in(owner: Operation) -> None:
    blocks = (block for region in owner.regions for block in region.blocks)
    kept = [op for block in blocks for op in block.ops if op.regions and _stays(op)]
    for run in runs_between(owner, _stays):
        if not all(map(is_pure, run)):
            outline(run)
    for op in kept:
        _outline_in(op)


def _keep_a_kernel(function: Operation) -> None:
    """With no kernel at all, the function itself would go on the array."""
    if not holds_kernels(function):
        end = terminator(function.regions[0].blocks[0])
        constant_before(end, 0)
        assert end.prev_op is not None
        outline([end.prev_op])


@dataclass(frozen=True)
class OutlineAroundBuffers(ModulePass):
    """Splits a function that is to go on the array whole, if it has work for the host.

    Only the host can allocate a dynamic size, read dynamic strides, or return a dynamic memref.
    The code between such ops is outlined. A function that has kernels stays as it is.

        %b = memref.alloc(%n); for { A }    ->    %b = memref.alloc(%n); neura.kernel { for { A } }
    """

    name = "outline-around-buffers"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in functions_of(op).values():
            if any(map(_needs_host, function.walk())) and not holds_array_code(function):
                _outline_in(function)
                _keep_a_kernel(function)
