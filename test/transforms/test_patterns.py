"""The driver of rewrite patterns."""

import pytest
from xdsl.dialects import arith
from xdsl.dialects.builtin import FileLineColLoc, IntAttr, ModuleOp, StringAttr, i32
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from neura.dialects.location import error_at
from neura.support.errors import NeuraError
from neura.transforms.patterns import Replace, apply_patterns

PLACE = FileLineColLoc(StringAttr("a.c"), IntAttr(3), IntAttr(7))


class AddToSub(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: arith.AddiOp, rewriter: PatternRewriter) -> None:
        rewriter.replace(op, arith.SubiOp(op.lhs, op.rhs))


SUB_TO_MUL = Replace(arith.SubiOp, lambda op: arith.MuliOp(op.lhs, op.rhs))


def one_add():
    one = arith.ConstantOp.from_int_and_width(1, i32)
    add = arith.AddiOp(one, one)
    add.location = PLACE
    return ModuleOp([one, add])


@pytest.mark.parametrize("to_fixpoint, last", [(False, arith.SubiOp), (True, arith.MuliOp)])
def test_new_ops_are_rewritten_only_on_the_way_to_a_fixpoint(to_fixpoint, last):
    module = one_add()
    assert apply_patterns(module, SUB_TO_MUL, AddToSub(), to_fixpoint=to_fixpoint)
    assert [type(op) for op in module.ops] == [arith.ConstantOp, last]
    assert module.ops.last.location == PLACE


class SwapOperands(RewritePattern):
    def match_and_rewrite(self, op, rewriter):
        if isinstance(op, arith.AddiOp):
            op.operands = op.operands[::-1]
            rewriter.notify_op_modified(op)


def test_an_op_that_was_changed_in_place_meets_the_later_patterns():
    module = one_add()
    apply_patterns(module, SwapOperands(), AddToSub())
    assert isinstance(module.ops.last, arith.SubiOp)


def test_no_match_is_no_change():
    assert not apply_patterns(one_add(), SUB_TO_MUL, to_fixpoint=True)


def test_a_refusal_keeps_its_place():
    def refuse(op):
        raise error_at(op, "no adder")

    with pytest.raises(NeuraError, match="no adder") as caught:
        apply_patterns(one_add(), Replace(arith.AddiOp, refuse))
    assert caught.value.location.line == 3
