"""Leaves only two-way branches, and none to code that a valid run never reaches."""

from __future__ import annotations

from functools import reduce
from operator import or_

from xdsl.ir import Region
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern
from xdsl.rewriter import Rewriter

from ...dialects import llvm
from ...dialects.llvm import Edge
from ...dialects.location import error_at, locate
from ..editing import terminator
from .blocks import branches_to, edges_of, new_block_after, set_edges
from .emitter import Emitter


class LowerSwitch(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: llvm.SwitchOp, rewriter: PatternRewriter) -> None:
        lower_switch(op, rewriter)


def lower_switch(switch: llvm.SwitchOp, rewriter: PatternRewriter | None = None) -> None:
    """A chain of branches, one for each distinct target, like LLVM's lower-switch without its
    binary search. All the comparisons come first, so that the array makes them in parallel."""
    numbers_of: dict[Edge, list[int]] = {}
    default = switch.default
    for number, edge in switch.cases:
        if edge != default:
            numbers_of.setdefault(edge, []).append(number)
    emit, block = Emitter(switch, rewriter), switch.parent
    assert block is not None
    tests = [
        (reduce(or_, (emit(switch.value).test("eq", number) for number in numbers)), edge)
        for edge, numbers in numbers_of.items()
    ]
    for test, edge in tests:
        following = new_block_after(block)
        block.add_op(locate(llvm.CondBrOp.of(test.ssa, edge, Edge(following)), switch))
        block = following
    block.add_op(locate(llvm.BrOp.of(default), switch))
    emit.replace()


def avoid_unreachable(region: Region) -> None:
    """Drops the edges that can only end in `llvm.unreachable`, as LLVM's simplifycfg does."""
    pending = [block for block in region.blocks if isinstance(block.last_op, llvm.UnreachableOp)]
    while pending:
        doomed = pending.pop()
        if doomed is region.first_block:
            message = "every path through the function has undefined behaviour"
            raise error_at(terminator(region.blocks[0]), message)
        for branch in branches_to(doomed):
            if edges := [edge for edge in edges_of(branch) if edge.block is not doomed]:
                set_edges(branch, edges)
            elif branch.parent is not None:
                pending.append(branch.parent)
                Rewriter.replace_op(branch, locate(llvm.UnreachableOp.make(), branch))
