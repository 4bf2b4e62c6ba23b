"""--lower-llvm-to-neura"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import func
from xdsl.dialects.builtin import FunctionType, IntegerAttr, StringAttr, SymbolRefAttr, i64
from xdsl.ir import Attribute, Block, Operation
from xdsl.rewriter import Rewriter

from neura.analysis.cfg import edge_arguments
from neura.dialects import llvm
from neura.dialects.context import array_of
from neura.dialects.functions import callee_of, demangle
from neura.dialects.location import error_at
from neura.dialects.neura import (
    AllocaOp,
    BranchOp,
    BrOp,
    CallOp,
    CondBrOp,
    ConstantOp,
    GepOp,
    LoadOp,
    ReturnOp,
    StoreOp,
)
from neura.dialects.semantics import constant_of, zero_attribute
from neura.target.array import Array
from neura.transforms.accelerated_pass import AcceleratedPass
from neura.transforms.llvm.expand_math import expand_math
from neura.transforms.llvm.legalize import legalize
from neura.transforms.lowering.arith_to_neura import arithmetic_lowering
from neura.transforms.lowering.rewrite import Lowering, lower_ops


def _lower_branch(op: Operation) -> Operation:
    edges = [(block, edge_arguments(op, k)) for k, block in enumerate(op.successors)]
    return BrOp(*edges[0]) if len(edges) == 1 else CondBrOp(op.operands[0], *edges[0], *edges[1])


def _lower_alloca(op: llvm.AllocaOp) -> Operation:
    if (count := constant_of(op.count)) is None:
        raise error_at(op, "a buffer on the array needs a static size")
    size = IntegerAttr(count * llvm.size_of(op.elem_type), i64)
    return AllocaOp.build([], op.result_types, {"bytes": size})


def _lower_call(op: Operation) -> Operation:
    """The calls that are left after inlining are those that the array has a unit for."""
    callee = callee_of(op) or ""
    unit = {"unit": StringAttr(f"call-{demangle(callee)}")} if demangle(callee) != callee else {}
    return CallOp.build(op.operands, op.result_types, {"callee": SymbolRefAttr(callee), **unit})


def _lower_zero(op: Operation) -> Operation:
    return ConstantOp.build([zero_attribute(op.results[0].type)], op.result_types)


_LOWERINGS: dict[str, Lowering] = {
    "llvm.br": _lower_branch,
    "llvm.cond_br": _lower_branch,
    "cf.br": _lower_branch,
    "cf.cond_br": _lower_branch,
    "llvm.return": lambda op: ReturnOp(op.operands),
    "func.return": lambda op: ReturnOp(op.operands),
    "llvm.call": _lower_call,
    "func.call": _lower_call,
    "llvm.getelementptr": lambda op: GepOp.build(
        op.operands, op.result_types, GepOp.layout(op.strides, op.offset)
    ),
    "llvm.load": lambda op: LoadOp.build(op.operands, op.result_types),
    "llvm.store": lambda op: StoreOp.build(op.operands),
    "llvm.alloca": _lower_alloca,
    "llvm.mlir.addressof": lambda op: ConstantOp.build([SymbolRefAttr(op.symbol)], op.result_types),
    "llvm.mlir.zero": _lower_zero,
    "llvm.mlir.undef": _lower_zero,
    "llvm.mlir.poison": _lower_zero,
}


def _as_func(function: llvm.FuncOp) -> Operation:
    settings = function.properties | function.attributes
    kept: dict[str, Attribute] = {
        key: settings.pop(key) for key in ("sym_name", "arg_attrs", "res_attrs") if key in settings
    }
    del settings["function_type"]
    inputs = function.body.blocks[0].arg_types
    new = func.FuncOp.create(
        properties={
            **kept,
            "function_type": FunctionType.from_lists(inputs, [function.function_type.output]),
        },
        attributes=settings,
        regions=[Rewriter.move_region_contents_to_new_regions(function.body)],
        location=function.location,
    )
    Rewriter.replace_op(function, new)
    return new


def _forward_arguments(block: Block) -> None:
    """A block with one way in needs no arguments."""
    if not block.args or (use := block.get_unique_use()) is None:
        return
    if isinstance(branch := use.operation, BranchOp) and branch.parent is not block:
        for argument, value in zip(block.args, branch.arguments(use.index), strict=True):
            argument.replace_all_uses_with(value)
        branch.set_arguments(use.index, [])
        for argument in reversed(block.args):
            block.erase_arg(argument)


def legalized(unit: Operation, array: Array) -> Operation:
    """The unit with only ops that the array has. An `llvm.func` is replaced by a `func.func`."""
    legalize(unit, array)
    expand_math(unit, array)
    return _as_func(unit) if isinstance(unit, llvm.FuncOp) else unit


def lower_to_neura(unit: Operation) -> None:
    """Lowers every op of a legal unit but those on memrefs."""
    lower_ops(unit, lambda op: _LOWERINGS.get(op.name) or arithmetic_lowering(op))
    for block in unit.regions[0].blocks:
        _forward_arguments(block)


@dataclass(frozen=True)
class LowerLlvmToNeura(AcceleratedPass):
    """Lowers the llvm dialect, with branches and returns, after legalizing it.

    llvm.getelementptr %p[%i] : i32    ->    "neura.gep"(%p, %i) {strides = array<i64: 4>}
    """

    name = "lower-llvm-to-neura"

    def apply_to(self, ctx: Context, unit: Operation) -> None:
        lower_to_neura(legalized(unit, array_of(ctx)))
