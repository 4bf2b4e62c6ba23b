"""--convert-if-to-select"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import arith, scf
from xdsl.dialects.builtin import IntegerType, ModuleOp
from xdsl.ir import Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter

from neura.analysis.loops import contains_loop, outermost_loops
from neura.dialects.effects import is_speculatable
from neura.dialects.neura import value_type
from neura.transforms.editing import (
    constant_before,
    insert_before,
    is_defined_in,
    move_before,
    terminator,
)
from neura.transforms.stock.unused import remove_unused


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


def _addend(total: SSAValue, base: SSAValue) -> SSAValue | None:
    add = total.owner
    if isinstance(add, arith.AddiOp) and base in add.operands and total.has_one_use():
        return add.rhs if add.lhs is base else add.lhs
    return None


def _select_addend(select: arith.SelectOp) -> None:
    """Takes a select off a running sum's recurrence."""
    for side in (1, 2):
        base = select.operands[3 - side]
        if isinstance(base.type, IntegerType) and (step := _addend(select.operands[side], base)):
            choices = [step, constant_before(select, 0, base.type)][:: 1 if side == 1 else -1]
            chosen = insert_before(select, arith.SelectOp(select.cond, *choices))
            Rewriter.replace_op(select, [], [insert_before(select, arith.AddiOp(base, chosen))])
            return


def convert_ifs(root: Operation) -> None:
    for loop in outermost_loops(root):
        for op in list(loop.walk(region_first=True)):
            if isinstance(op, scf.IfOp) and not contains_loop(op):
                _speculate(op)
    remove_unused(root)
    for op in [op for loop in outermost_loops(root) for op in loop.walk()]:
        if isinstance(op, arith.SelectOp):
            _select_addend(op)
    remove_unused(root)


@dataclass(frozen=True)
class ConvertIfToSelect(ModulePass):
    """In loops, computes both sides of a branch and selects. Only its effects stay under the if.

    The array fires every op in every round anyway, and a select is one op where a merge takes two.

        if %c { yield %n + 1 } else { yield %n }    ->    %n + select(%c, 1, 0)
    """

    name = "convert-if-to-select"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        convert_ifs(op)
