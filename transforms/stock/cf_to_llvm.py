"""--convert-cf-to-llvm"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import cf
from xdsl.dialects.builtin import ModuleOp, UnrealizedConversionCastOp, i64
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter

from ...analysis.cfg import edge_arguments
from ...dialects import llvm
from ...dialects.location import locate
from ..editing import INDEX, redirect
from ..patterns import Replace, apply_patterns

_BRANCHES = cf.BranchOp | cf.ConditionalBranchOp | cf.SwitchOp


def _cast(value: SSAValue, type: Attribute) -> Operation:
    return UnrealizedConversionCastOp.create(operands=[value], result_types=[type])


def _convert_arguments(block: Block) -> None:
    assert block.first_op is not None
    for argument in [argument for argument in block.args if argument.type == INDEX]:
        uses = list(argument.uses)
        wide = Rewriter.replace_value_with_new_type(argument, i64)
        cast = locate(_cast(wide, INDEX), block.first_op)
        redirect(uses, cast.results[0])
        Rewriter.insert_op(cast, InsertPoint.at_start(block))


def _widened(value: SSAValue, known: dict[SSAValue, SSAValue], user: Operation) -> SSAValue:
    """An index as an i64. Its one cast stands right after its definition, as in MLIR."""
    if value.type != INDEX:
        return value
    owner = value.owner
    if isinstance(owner, UnrealizedConversionCastOp) and owner.operand_types == (i64,):
        return owner.operands[0]
    if value not in known:
        place = (
            InsertPoint.after(owner)
            if isinstance(owner, Operation)
            else InsertPoint.at_start(owner)
        )
        Rewriter.insert_op(cast := locate(_cast(value, i64), user), place)
        known[value] = cast.results[0]
    return known[value]


def llvm_branch(op: Operation, convert: Callable[[SSAValue], SSAValue] = lambda v: v) -> Operation:
    """The llvm op for a cf branch. It passes on what `convert` gives for each argument."""
    edges = [
        llvm.Edge(block, [*map(convert, edge_arguments(op, k))])
        for k, block in enumerate(op.successors)
    ]
    if isinstance(op, cf.SwitchOp):
        values = map(int, op.case_values.get_values() if op.case_values else ())
        return llvm.SwitchOp.of(op.flag, edges[0], list(zip(values, edges[1:], strict=True)))
    return llvm.BrOp.of(*edges) if len(edges) == 1 else llvm.CondBrOp.of(op.operands[0], *edges)


@dataclass(frozen=True)
class ConvertCfToLlvm(ModulePass):
    """Turns cf branches into llvm ones. A block argument of type index becomes i64.

    cf.br ^bb1(%i : index)    ->    %k = unrealized_conversion_cast %i; llvm.br ^bb1(%k : i64)
    """

    name = "convert-cf-to-llvm"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        branches = [inner for inner in op.walk() if isinstance(inner, _BRANCHES)]
        for block in dict.fromkeys(block for branch in branches for block in branch.successors):
            _convert_arguments(block)
        known: dict[SSAValue, SSAValue] = {}
        pattern = Replace(_BRANCHES, lambda br: llvm_branch(br, lambda v: _widened(v, known, br)))
        apply_patterns(op, pattern, ops=branches)
