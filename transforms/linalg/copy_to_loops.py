"""--convert-copy-to-affine-loops"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import memref
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from ..patterns import apply_patterns
from ..stock.buffers import contents_of


class CopyToLoops(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: memref.CopyOp, rewriter: PatternRewriter) -> None:
        if op.source is not op.destination:
            contents_of(op.source, op).copy_to(contents_of(op.destination, op), op)
        rewriter.erase(op)


@dataclass(frozen=True)
class ConvertCopyToAffineLoops(ModulePass):
    """Turns each memref.copy into a loop nest, which can then become a task.

    memref.copy %a, %b    ->    affine.for %i = 0 to 8 { affine.store (affine.load %a[%i]), %b[%i] }
    """

    name = "convert-copy-to-affine-loops"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        apply_patterns(op, CopyToLoops())
