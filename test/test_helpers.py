"""The helpers that compare behaviour fail for a pass that is idle, or wrong."""

import pytest
from helpers import assert_same_behaviour, assert_same_where_changed

from neura.transforms.stock.cse import Cse

TWICE = """func.func @f(%a: i32) -> i32 {
  %x = arith.muli %a, %a : i32
  %y = arith.muli %a, %a : i32
  %z = arith.addi %x, %y : i32
  return %z : i32
}"""
COMPARISONS = [
    lambda passes: assert_same_behaviour(TWICE, passes, [3]),
    lambda passes: assert_same_where_changed([TWICE], passes, [[3]], 1),
]


def rename(self, ctx, module):
    for op in module.walk():
        for result in op.results:
            result.name_hint = "other"


def miscompile(self, ctx, module):
    body = module.body.op.body.block
    body.last_op.operands = body.args


@pytest.mark.parametrize("compare", COMPARISONS)
@pytest.mark.parametrize(("apply", "message"), [(rename, "changed"), (miscompile, "18")])
def test_a_broken_pass_is_noticed(compare, apply, message, monkeypatch):
    compare("--assign-accelerator --cse")
    monkeypatch.setattr(Cse, "apply", apply)
    with pytest.raises(AssertionError, match=message):
        compare("--assign-accelerator --cse")


def test_a_change_that_is_not_expected_is_noticed():
    assert_same_behaviour(TWICE, "--cse --lower-affine", [3], changes=False)
    with pytest.raises(AssertionError, match="the IR was changed by"):
        assert_same_behaviour(TWICE, "--cse", [3], changes=False)
