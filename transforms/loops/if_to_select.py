"""--convert-if-to-select"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import arith, scf
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, Region
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern
from xdsl.rewriter import InsertPoint

from ...analysis.access import access_of
from ...analysis.loops import contains_loop, outermost_loops
from ...dialects.effects import is_speculatable
from ...dialects.neura import value_type
from ...dialects.semantics import meaning_of
from ..editing import (
    is_defined_in,
    terminator,
)
from ..patterns import apply_patterns, replaces
from ..stock.unused import remove_unused
from .merges import factor_merges
from .recurrences import carrying_loops

_EXTREMA = {
    "sl": (arith.MinSIOp, arith.MaxSIOp),
    "sg": (arith.MaxSIOp, arith.MinSIOp),
    "ul": (arith.MinUIOp, arith.MaxUIOp),
    "ug": (arith.MaxUIOp, arith.MinUIOp),
}
"""By how a predicate starts: the op that keeps its left side when it holds, and the opposite."""


class _Speculate(RewritePattern):
    """Runs ahead of an if what cannot trap, and selects the results that this gives."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, branch: scf.IfOp, rewriter: PatternRewriter) -> None:
        if contains_loop(branch):
            return
        blocks = [block for region in branch.regions for block in region.blocks]
        for op in [op for block in blocks for op in block.ops]:
            if is_speculatable(op) and not any(is_defined_in(v, branch) for v in op.operands):
                op.detach()
                rewriter.insert(op)
        for result in branch.results:
            values = [terminator(block).operands[result.index] for block in blocks]
            if value_type(result.type) and not any(is_defined_in(v, branch) for v in values):
                select = rewriter.insert(arith.SelectOp(branch.cond, *values))
                rewriter.replace_all_uses_with(result, select.result)


def _last_store(region: Region) -> Operation | None:
    last = terminator(region.block).prev_op if region.first_block else None
    access = last and access_of(last)
    return last if access and access.writes and access.value is access.op.operands[0] else None


class _MergeStores(RewritePattern):
    """Sinks the stores with which both sides end, if they go to one cell, and selects the value."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, branch: scf.IfOp, rewriter: PatternRewriter) -> None:
        while all(stores := [*map(_last_store, branch.regions)]):
            first, second = filter(None, stores)
            a, b = (
                (op.name, op.properties, op.attributes, op.operand_types, [*op.operands[1:]])
                for op in (first, second)
            )
            operands = (*first.operands, *second.operands)
            if a != b or any(is_defined_in(value, branch) for value in operands):
                return
            if not value_type(first.operands[0].type):
                return
            select = arith.SelectOp(branch.cond, first.operands[0], second.operands[0])
            merged = first.clone()
            merged.operands[0] = select.result
            rewriter.insert([select, merged], InsertPoint.after(branch))
            rewriter.erase(first)
            rewriter.erase(second)


@replaces(arith.SelectOp)
def _as_extremum(select: arith.SelectOp) -> Operation | None:
    """`a < b ? a : b` is one op."""
    test = select.cond.owner
    if not isinstance(test, arith.CmpiOp) or {test.lhs, test.rhs} != {select.lhs, select.rhs}:
        return None
    meaning = meaning_of(test)
    kinds = _EXTREMA.get(meaning.kind[:2]) if meaning else None
    return kinds[test.lhs is select.rhs](test.lhs, test.rhs) if kinds else None


def convert_ifs_in(nest: Operation) -> None:
    apply_patterns(nest, _Speculate(), _MergeStores())
    remove_unused(nest)
    apply_patterns(nest, _as_extremum)
    for loop in carrying_loops(nest):
        factor_merges(loop)
    remove_unused(nest)


@dataclass(frozen=True)
class ConvertIfToSelect(ModulePass):
    """In loops, computes both sides of a branch and selects. Only its effects stay under the if.

    This is if-conversion by speculation. The array fires every op in every round anyway, and a
    select is one op where a merge takes two. Where both sides update a carried value alike, the
    choice moves off its recurrence. Where both end by storing to one cell, one store does.

        if %c { yield %n + 1 } else { yield %n }    ->    %n + select(%c, 1, 0)
    """

    name = "convert-if-to-select"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for loop in outermost_loops(op):
            convert_ifs_in(loop)
        remove_unused(op)
