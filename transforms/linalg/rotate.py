"""--rotate-buffers

An allocation on the array has one address, however often it runs. That is wrong in a loop whose
later trips still use the buffer of an earlier one. Multiple buffering mends it: if n values may
hold earlier buffers when the allocation runs, one of n + 1 fixed buffers is always free.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

from xdsl.context import Context
from xdsl.dialects import affine, arith, memref
from xdsl.dialects.builtin import ModuleOp, UnrankedMemRefType, i8, i64
from xdsl.ir import Block, Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter

from ...dialects import llvm
from ...dialects.dominance import Dominators
from ...dialects.functions import functions_of
from ...dialects.location import error_at
from ...dialects.neura import KernelOp, YieldOp, value_type
from ...dialects.semantics import constant_of, meaning_of
from ...target.types import PTR
from ..editing import constant_before, erase, insert_before, start_of_scope
from ..hyperblocks.marks import leave_allocation_to_host
from ..stock.merges import Merge, merges_of
from .queries import repeated_allocations

_STORES = affine.StoreOp | memref.StoreOp | llvm.StoreOp
_LOADS = affine.LoadOp | memref.LoadOp | llvm.LoadOp
_CAPTURING: tuple[type[Operation], ...] = (
    *(llvm.OPS[f"llvm.{name}"] for name in ("ptrtoint", "insertvalue", "insertelement")),
    memref.ExtractAlignedPointerAsIndexOp,
)
"""These put an address in a value that we do not follow."""


class _Aliases(NamedTuple):
    """The values that may hold the address that an allocation gives."""

    pointers: list[SSAValue]
    merged: list[SSAValue]
    """Those of the pointers that come out of a merge."""
    escape: Operation | None
    """An op past which it cannot be followed."""


def _is_pointer(value: SSAValue) -> bool:
    return value_type(value.type) == PTR or isinstance(value.type, UnrankedMemRefType)


def _captures(op: Operation) -> bool:
    """An address that is only compared, as in MLIR's deallocation, does not escape."""
    meanings = (meaning_of(use.operation) for result in op.results for use in result.uses)
    return isinstance(op, _CAPTURING) and not all(m and m.name == "icmp" for m in meanings)


def _next_round(end: YieldOp, position: int) -> list[SSAValue]:
    """The iter_arg of a kernel that an operand of its yield becomes, if any."""
    kernel, count = end.parent_op(), len(end.iter_args_next)
    is_carried = isinstance(kernel, KernelOp) and position < count
    return [kernel.regions[0].blocks[0].args[position - count]] if kernel and is_carried else []


def _aliases_of(allocation: Operation, merges: dict[tuple[Operation, int], Merge]) -> _Aliases:
    pointers: dict[SSAValue, None] = {allocation.results[0]: None}
    merged, escape, pending = dict[SSAValue, None](), None, list(pointers)
    while pending:
        for use in pending.pop().uses:
            user = use.operation
            if merge := merges.get((user, use.index)):
                merged |= dict.fromkeys(found := merge.outputs)
            elif isinstance(user, YieldOp):  # a kernel carries values with no loop op around them
                found = _next_round(user, use.index)
            else:
                found = [] if isinstance(user, _LOADS) else [*filter(_is_pointer, user.results)]
                if _captures(user) or (isinstance(user, _STORES) and use.index == 0):
                    escape = user
            pending += [value for value in found if value not in pointers]
            pointers |= dict.fromkeys(found)
    return _Aliases(list(pointers), list(merged), escape)


def _escape_analysis(root: Operation) -> dict[Operation, _Aliases]:
    merges = {
        (op, position): merge
        for owner in root.walk()
        for merge in merges_of(owner)
        for op, position, _ in merge.inputs
    }
    return {op: _aliases_of(op, merges) for op in repeated_allocations(root)}


def _dominates(value: SSAValue, op: Operation) -> bool:
    home = value.owner if isinstance(value.owner, Block) else value.owner.parent
    assert home is not None and home.parent is not None
    if (block := home.parent.find_ancestor_block_in_region(op.parent)) is None:  # type: ignore[arg-type]
        return False
    if block is not home:
        tree = Dominators(home.parent)
        return block in tree.number and home in tree.number and tree.dominates(home, block)
    inner = home.find_ancestor_op_in_block(op)
    return isinstance(value.owner, Block) or bool(inner and value.owner.is_before_in_block(inner))


def _live_aliases(allocation: Operation, aliases: _Aliases) -> list[SSAValue]:
    """The values that may hold an earlier buffer when the allocation runs again."""
    return [value for value in aliases.merged if _dominates(value, allocation)]


def _address(pointer: SSAValue, anchor: Operation) -> SSAValue:
    if pointer.type == llvm.PTR:
        return insert_before(anchor, llvm.OPS["llvm.ptrtoint"].make([pointer], i64))
    index = insert_before(anchor, memref.ExtractAlignedPointerAsIndexOp.get(pointer))
    return insert_before(anchor, arith.IndexCastOp(index, i64))


def _fixed_buffer(allocation: Operation) -> tuple[SSAValue, int]:
    """One like the allocation's, made once, and the bytes into which its holders may point."""
    start, copy = start_of_scope(allocation), allocation.clone()
    if isinstance(allocation, llvm.AllocaOp):
        count = (constant_of(allocation.count) or 0) + 1  # a pointer may stand just past the end
        copy.operands = [constant_before(start, count, i64)]
        return insert_before(start, copy), count * llvm.size_of(allocation.elem_type)
    # Every view of a memref keeps its start, but a `memref.view` of bytes.
    type: Any = copy.results[0].type
    is_viewable = type.element_type == i8 and type.get_num_dims() == 1
    return insert_before(start, copy), max(1, type.get_shape()[0]) if is_viewable else 1


def _rotate(allocation: Operation, holders: list[SSAValue]) -> None:
    def emit(kind: Any, *operands: Any) -> SSAValue:
        return insert_before(allocation, kind(*operands))

    held, (chosen, span) = [_address(h, allocation) for h in holders], _fixed_buffer(allocation)
    for buffer, _ in (_fixed_buffer(allocation) for _ in holders):
        start, end = _address(buffer, allocation), constant_before(allocation, span, i64)
        tests = [emit(arith.CmpiOp, emit(arith.SubiOp, h, start), end, "ult") for h in held]
        is_taken = reduce(lambda a, b: emit(arith.OrIOp, a, b), tests)
        chosen = emit(arith.SelectOp, is_taken, chosen, buffer)
    Rewriter.replace_op(allocation, [], [chosen])


def _has_static_size(allocation: Operation) -> bool:
    is_counted = isinstance(allocation, llvm.AllocaOp)
    return (
        constant_of(allocation.operands[0]) is not None if is_counted else not allocation.operands
    )


def rotate_buffers(root: Operation) -> None:
    plans = []
    for op, aliases in _escape_analysis(root).items():
        if aliases.escape or not _has_static_size(op):
            leave_allocation_to_host(op)
        elif aliases.merged:
            plans.append((op, aliases, _live_aliases(op, aliases)))
    for op, aliases, holders in plans:
        users = [use.operation for pointer in aliases.pointers for use in pointer.uses]
        for user in users:
            if isinstance(user, memref.DeallocOp):
                erase(user)
        _rotate(op, holders)


def refuse_shared_buffers(unit: Operation) -> None:
    """Refuses an allocation that is to go on the array, if one address would not do for it."""
    for op, aliases in _escape_analysis(unit).items():
        message = "on the array an allocation in a loop gives one buffer for all trips"
        if not _has_static_size(op):
            continue  # which its lowering refuses
        if aliases.escape:
            raise error_at(op, f"{message}, but '{aliases.escape.name}' keeps its address")
        if _live_aliases(op, aliases):
            note = "run --rotate-buffers first"
            raise error_at(op, f"{message}, but a later trip may use an earlier one's", note)


@dataclass(frozen=True)
class RotateBuffers(ModulePass):
    """Lets an allocation in a loop take turns among fixed buffers, if later trips use its memory.

    This is multiple buffering. If its size is dynamic or its address is stored, the host runs the
    loops around it instead.

    for iter_args(%old = %in) { %new = memref.alloc(); ...; yield %new }
      ->  %a = memref.alloc(); %b = memref.alloc()
          for iter_args(%old = %in) { %new = %old == %a ? %b : %a; ...; yield %new }
    """

    name = "rotate-buffers"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in functions_of(op).values():
            rotate_buffers(function)
