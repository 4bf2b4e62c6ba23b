"""--convert-cf-to-llvm"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, UnrealizedConversionCastOp, i64
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter

from neura.analysis.cfg import edge_arguments
from neura.dialects import llvm
from neura.dialects.location import locate
from neura.transforms.editing import INDEX, insert_before


def _cast(value: SSAValue, type: Attribute) -> Operation:
    return UnrealizedConversionCastOp.create(operands=[value], result_types=[type])


def _convert_arguments(block: Block) -> None:
    assert block.first_op is not None
    for argument in [argument for argument in block.args if argument.type == INDEX]:
        uses = list(argument.uses)
        wide = Rewriter.replace_value_with_new_type(argument, i64)
        cast = locate(_cast(wide, INDEX), block.first_op)
        for use in uses:
            use.operation.operands[use.index] = cast.results[0]
        Rewriter.insert_op(cast, InsertPoint.at_start(block))


def _convert_branch(op: Operation) -> Operation:
    def passed(edge: int) -> list[SSAValue]:
        values = edge_arguments(op, edge)
        return [insert_before(op, _cast(v, i64)) if v.type == INDEX else v for v in values]

    if op.name == "cf.br":
        return llvm.BrOp.of(llvm.Edge(op.successors[0], passed(0)))
    edges = (llvm.Edge(block, passed(k)) for k, block in enumerate(op.successors))
    return llvm.CondBrOp.of(op.operands[0], *edges)


@dataclass(frozen=True)
class ConvertCfToLlvm(ModulePass):
    """Turns cf branches into llvm ones. A block argument of type index becomes i64.

    cf.br ^bb1(%i : index)    ->    %k = unrealized_conversion_cast %i; llvm.br ^bb1(%k : i64)
    """

    name = "convert-cf-to-llvm"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        branches = [inner for inner in op.walk() if inner.name in ("cf.br", "cf.cond_br")]
        for block in dict.fromkeys(block for branch in branches for block in branch.successors):
            _convert_arguments(block)
        for branch in branches:
            Rewriter.replace_op(branch, locate(_convert_branch(branch), branch))
