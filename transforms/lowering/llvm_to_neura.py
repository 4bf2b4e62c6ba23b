"""--lower-llvm-to-neura"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import cf, func
from xdsl.dialects.builtin import IntegerAttr, StringAttr, SymbolRefAttr, i64
from xdsl.ir import Block, Operation

from ...analysis.cfg import edge_arguments
from ...dialects import llvm
from ...dialects.context import array_of
from ...dialects.functions import callee_of, demangle
from ...dialects.location import error_at
from ...dialects.neura import (
    AllocaOp,
    BranchOp,
    BrOp,
    CallOp,
    CondBrOp,
    ConstantOp,
    GepOp,
    HeapOp,
    LoadOp,
    ReturnOp,
    StoreOp,
)
from ...dialects.semantics import constant_of, zero_attribute
from ...target.array import Array
from ..accelerated_pass import AcceleratedPass
from ..llvm.blocks import bind_arguments
from ..llvm.expand_math import expand_math
from ..llvm.functions import as_func
from ..llvm.legalize import legalize
from ..patterns import Replace, apply_patterns, replaces
from .arith_to_neura import ARITHMETIC


@replaces(llvm.BrOp | llvm.CondBrOp | cf.BranchOp | cf.ConditionalBranchOp)
def _lower_branch(op: Operation) -> Operation:
    edges = [(block, edge_arguments(op, k)) for k, block in enumerate(op.successors)]
    return BrOp(*edges[0]) if len(edges) == 1 else CondBrOp(op.operands[0], *edges[0], *edges[1])


@replaces(llvm.AllocaOp)
def _lower_alloca(op: llvm.AllocaOp) -> Operation:
    if (count := constant_of(op.count)) is None:
        raise error_at(op, "a buffer on the array needs a static size")
    size = IntegerAttr(count * llvm.size_of(op.elem_type), i64)
    return AllocaOp.build([], op.result_types, {"bytes": size})


@replaces(HeapOp)
def _refuse_heap(op: Operation) -> None:
    raise error_at(op, "the array cannot allocate or free memory; only host code can")


@replaces(llvm.CallOp | func.CallOp)
def _lower_call(op: Operation) -> Operation:
    """The calls that are left after inlining are those that the array has a unit for."""
    callee = callee_of(op) or ""
    unit = {"unit": StringAttr(f"call-{demangle(callee)}")} if demangle(callee) != callee else {}
    return CallOp.build(op.operands, op.result_types, {"callee": SymbolRefAttr(callee), **unit})


@replaces(llvm.ZeroOp | llvm.UndefOp | llvm.PoisonOp)
def _lower_zero(op: Operation) -> Operation:
    return ConstantOp.build([zero_attribute(op.results[0].type)], op.result_types)


@replaces(llvm.GEPOp)
def _lower_gep(op: llvm.GEPOp) -> Operation:
    return GepOp.build(op.operands, op.result_types, GepOp.layout(op.strides, op.offset))


@replaces(llvm.AddressOfOp)
def _lower_address(op: llvm.AddressOfOp) -> Operation:
    return ConstantOp.build([SymbolRefAttr(op.symbol)], op.result_types)


_PATTERNS = (
    *(_lower_branch, _lower_alloca, _lower_call, _lower_zero, _lower_gep, _lower_address),
    Replace(llvm.ReturnOp | func.ReturnOp, lambda op: ReturnOp(op.operands)),
    Replace(llvm.LoadOp, lambda op: LoadOp.build(op.operands, op.result_types)),
    Replace(llvm.StoreOp, lambda op: StoreOp.build(op.operands)),
    _refuse_heap,
    *ARITHMETIC,
)


def _forward_arguments(block: Block) -> None:
    """A block with one way in needs no arguments."""
    if not block.args or (use := block.get_unique_use()) is None:
        return
    if isinstance(branch := use.operation, BranchOp) and branch.parent is not block:
        bind_arguments(block, branch.arguments(use.index))
        branch.set_arguments(use.index, [])


def legalized(unit: Operation, array: Array) -> Operation:
    """The unit with only ops that the array has. An `llvm.func` is replaced by a `func.func`."""
    legalize(unit, array)
    expand_math(unit, array)
    return as_func(unit, keep_settings=True) if isinstance(unit, llvm.FuncOp) else unit


@dataclass(frozen=True)
class LowerLlvmToNeura(AcceleratedPass):
    """Lowers the llvm dialect, with branches and returns, after legalizing it.

    llvm.getelementptr %p[%i] : i32    ->    "neura.gep"(%p, %i) {strides = array<i64: 4>}
    """

    name = "lower-llvm-to-neura"

    def apply_to(self, ctx: Context, unit: Operation) -> None:
        unit = legalized(unit, array_of(ctx))
        apply_patterns(unit, *_PATTERNS)
        for block in unit.regions[0].blocks:
            _forward_arguments(block)
