"""Turns parallel loops into ordinary ones. The dependence test finds the parallelism again."""

from __future__ import annotations

from xdsl.dialects import scf
from xdsl.ir import Block, Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects.location import locate
from ...dialects.semantics import required_type
from ...dialects.stock.affine_parallel import ParallelOp
from ..editing import INDEX, constant_before, insert_before, terminator
from ..llvm.emitter import stock_op


def arith_before(anchor: Operation, name: str, *operands: SSAValue) -> SSAValue:
    """The arith op of this name, whose result has its operands' type."""
    return insert_before(anchor, stock_op(name, operands, operands[0].type))


class ScfParallelToLoops(RewritePattern):
    """A nest of `scf.for` that carries the reductions, with their regions inlined at its end."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: scf.ParallelOp, rewriter: PatternRewriter) -> None:
        blocks = [Block(arg_types=[INDEX, *op.result_types]) for _ in op.step]
        inits = [op.initVals, *(block.args[1:] for block in blocks)]
        loops = [
            locate(scf.ForOp(*parts), op)
            for parts in zip(op.lowerBound, op.upperBound, op.step, inits, blocks, strict=False)
        ]
        for block, inner in zip(blocks, loops[1:], strict=False):
            block.add_ops([inner, locate(scf.YieldOp(*inner.results), op)])
        reduce, indices = terminator(op.body.block), [block.args[0] for block in blocks]
        Rewriter.inline_block(op.body.block, InsertPoint.at_end(blocks[-1]), indices)
        totals: list[SSAValue] = []
        for region, total, part in zip(reduce.regions, inits[-1], reduce.operands, strict=True):
            end = terminator(region.block)
            Rewriter.inline_block(region.block, InsertPoint.before(reduce), [total, part])
            totals += end.operands
            Rewriter.erase_op(end)
        Rewriter.replace_op(reduce, locate(scf.YieldOp(*totals), reduce))
        rewriter.replace(op, loops[0])


class AffineParallelToLoops(RewritePattern):
    """A nest of `affine.for` that carries the reductions, each from its identity."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: ParallelOp, rewriter: PatternRewriter) -> None:
        kinds = op.kinds()
        inits = [
            constant_before(op, kind.start(required_type(result, op)), result.type)
            for kind, result in zip(kinds, op.results, strict=True)
        ]
        nest, body = op.as_nest(inits)
        end = terminator(body)
        parts = zip(kinds, body.args[1:], end.operands, strict=True)
        end.operands = [arith_before(end, kind.arith or "", *values) for kind, *values in parts]
        rewriter.replace(op, nest)
