"""What the rewrite patterns of this stage share."""

from __future__ import annotations

from xdsl.dialects import arith
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.pattern_rewriter import GreedyRewritePatternApplier, PatternRewriteWalker, RewritePattern

from neura.dialects.semantics import zero_attribute
from neura.transforms.editing import insert_before


def apply_patterns(root: Operation, *patterns: RewritePattern) -> None:
    """Rewrites the ops under `root` once each, inner ones first."""
    applier = GreedyRewritePatternApplier(list(patterns), dce_enabled=False)
    for region in root.regions:
        walker = PatternRewriteWalker(applier, apply_recursively=False, walk_regions_first=True)
        walker.rewrite_region(region)


def arith_before(anchor: Operation, name: str, *operands: SSAValue) -> SSAValue:
    """The arith op of this name, whose result has its operands' type."""
    from neura.transforms.llvm.emitter import stock_op

    return insert_before(anchor, stock_op(name, operands, operands[0].type))


def zero_before(anchor: Operation, type: Attribute) -> SSAValue:
    value = {"value": zero_attribute(type)}
    return insert_before(anchor, arith.ConstantOp.create(properties=value, result_types=[type]))
