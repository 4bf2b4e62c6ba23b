"""--outline-around-buffers"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import groupby

from xdsl.context import Context
from xdsl.dialects.builtin import MemRefType, ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from neura.dialects.effects import is_allocation, is_pure
from neura.dialects.functions import functions_of
from neura.dialects.neura import ArrayOp, KernelOp
from neura.dialects.stock.layouts import is_static
from neura.transforms.editing import constant_before, terminator
from neura.transforms.hyperblocks.marks import ON_HOST
from neura.transforms.kernels.outline import outline


def _has_dynamic_result(op: Operation) -> bool:
    return any(isinstance(type, MemRefType) and not is_static(type) for type in op.result_types)


def _needs_host(op: Operation) -> bool:
    """Whether it makes or reads a part of a memref that its address and its type do not tell."""
    if op.name == "memref.extract_strided_metadata" or ON_HOST in op.attributes:
        return True
    uses = (use.operation.name for result in op.results for use in result.uses)
    return _has_dynamic_result(op) and (is_allocation(op) or "func.return" in uses)


def _stays(op: Operation) -> bool:
    if op.next_op is None or _needs_host(op) or op.name == "memref.dealloc":
        return True
    is_buffer = any(isinstance(type, MemRefType) for type in op.result_types) and not op.regions
    return is_allocation(op) or (is_buffer and is_pure(op)) or any(map(_needs_host, op.walk()))


def _outline_in(owner: Operation) -> None:
    for block in [block for region in owner.regions for block in region.blocks]:
        for stays, run in [(stays, list(run)) for stays, run in groupby(block.ops, _stays)]:
            if stays:
                for op in run:
                    _outline_in(op)
            elif not all(map(is_pure, run)):
                outline(run)


def _keep_a_kernel(function: Operation) -> None:
    """With no kernel at all, the function itself would go on the array."""
    if not any(isinstance(op, KernelOp) for op in function.walk()):
        end = terminator(function.regions[0].blocks[0])
        constant_before(end, 0)
        assert end.prev_op is not None
        outline([end.prev_op])


@dataclass(frozen=True)
class OutlineAroundBuffers(ModulePass):
    """Splits a function that is to go on the array whole, if it has work for the host.

    Only the host can allocate a dynamic size, read dynamic strides, or return a dynamic memref.
    The code between such ops becomes kernels. A function that has kernels stays as it is.

        %b = memref.alloc(%n); for { A }    ->    %b = memref.alloc(%n); neura.kernel { for { A } }
    """

    name = "outline-around-buffers"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in functions_of(op).values():
            ops = list(function.walk())
            if any(map(_needs_host, ops)) and not any(
                isinstance(o, ArrayOp | KernelOp) for o in ops
            ):
                _outline_in(function)
                _keep_a_kernel(function)
