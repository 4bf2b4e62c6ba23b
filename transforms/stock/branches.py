"""Simplifies the cf branches of a region."""

from __future__ import annotations

from xdsl.dialects import cf
from xdsl.ir import Region
from xdsl.rewriter import InsertPoint, Rewriter

from neura.dialects.dominance import edge_arguments, reverse_postorder
from neura.dialects.location import locate
from neura.dialects.semantics import constant_of
from neura.transforms.editing import erase, erase_unreachable_blocks


def simplify_branches(region: Region) -> None:
    """Decides branches on constants, and joins each block to its only predecessor."""
    if region.first_block is region.last_block:
        return
    for end in [block.last_op for block in region.blocks]:
        if isinstance(end, cf.ConditionalBranchOp) and (taken := constant_of(end.cond)) is not None:
            edge = 0 if taken else 1
            jump = cf.BranchOp(end.successors[edge], *edge_arguments(end, edge))
            Rewriter.replace_op(end, locate(jump, end))
    erase_unreachable_blocks(region)
    for block in reverse_postorder(region):
        while block.parent and isinstance(end := block.last_op, cf.BranchOp):
            target, arguments = end.successor, list(end.operands)
            if not target.has_one_use():
                break
            erase(end)
            Rewriter.inline_block(target, InsertPoint.at_end(block), arguments)
