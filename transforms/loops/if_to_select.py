"""--convert-if-to-select"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import arith, scf
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter

from neura.analysis.loops import contains_loop, outermost_loops
from neura.dialects.effects import is_speculatable
from neura.dialects.neura import value_type
from neura.dialects.semantics import meaning_of
from neura.transforms.editing import (
    insert_before,
    is_defined_in,
    move_before,
    terminator,
)
from neura.transforms.loops.merges import factor_merges
from neura.transforms.loops.recurrences import carrying_loops
from neura.transforms.loops.updates import emit
from neura.transforms.stock.unused import remove_unused

_EXTREMA = {
    "sl": (arith.MinSIOp, arith.MaxSIOp),
    "sg": (arith.MaxSIOp, arith.MinSIOp),
    "ul": (arith.MinUIOp, arith.MaxUIOp),
    "ug": (arith.MaxUIOp, arith.MinUIOp),
}
"""By how a predicate starts: the op that keeps its left side when it holds, and the opposite."""


def _speculate(branch: scf.IfOp) -> None:
    blocks = [block for region in branch.regions for block in region.blocks]
    for op in [op for block in blocks for op in block.ops]:
        if is_speculatable(op) and not any(is_defined_in(v, branch) for v in op.operands):
            move_before(op, branch)
    for result in branch.results:
        values = [terminator(block).operands[result.index] for block in blocks]
        if value_type(result.type) and not any(is_defined_in(value, branch) for value in values):
            result.replace_all_uses_with(
                insert_before(branch, arith.SelectOp(branch.cond, *values))
            )


def _as_extremum(select: arith.SelectOp) -> None:
    """`a < b ? a : b` is one op."""
    test = select.cond.owner
    if not isinstance(test, arith.CmpiOp) or {test.lhs, test.rhs} != {select.lhs, select.rhs}:
        return
    meaning = meaning_of(test)
    if meaning and (kinds := _EXTREMA.get(meaning.kind[:2])):
        extremum = emit(kinds[test.lhs is select.rhs], test.lhs, test.rhs, select)
        Rewriter.replace_op(select, [], [extremum])


def convert_ifs(root: Operation) -> None:
    for op in [op for loop in outermost_loops(root) for op in loop.walk(region_first=True)]:
        if isinstance(op, scf.IfOp) and not contains_loop(op):
            _speculate(op)
    remove_unused(root)
    for op in [op for loop in outermost_loops(root) for op in loop.walk()]:
        if isinstance(op, arith.SelectOp):
            _as_extremum(op)
    for loop in carrying_loops(root):
        factor_merges(loop)
    remove_unused(root)


@dataclass(frozen=True)
class ConvertIfToSelect(ModulePass):
    """In loops, computes both sides of a branch and selects. Only its effects stay under the if.

    The array fires every op in every round anyway, and a select is one op where a merge takes two.
    Where both sides update a carried value alike, the choice moves off its recurrence.

        if %c { yield %n + 1 } else { yield %n }    ->    %n + select(%c, 1, 0)
    """

    name = "convert-if-to-select"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        convert_ifs(op)
