"""--canonicalize and --cse treat a plugin's ops as their traits say."""

import pytest
from xdsl.dialect_interfaces.constant_materialization import ConstantMaterializationInterface
from xdsl.dialects.builtin import IntegerAttr, i32
from xdsl.interfaces import HasCanonicalizationPatternsInterface, HasFolderInterface
from xdsl.ir import Dialect
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    prop_def,
    result_def,
    traits_def,
)
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern
from xdsl.traits import (
    Commutative,
    ConstantLike,
    HasCanonicalizationPatternsTrait,
    MemoryReadEffect,
    Pure,
)

from neura.dialects.context import make_context
from neura.dialects.parser import parse_module
from neura.dialects.printer import print_module
from neura.transforms.manager import run_passes


class Unary(IRDLOperation):
    input = operand_def(i32)
    result = result_def(i32)
    assembly_format = "$input attr-dict"


class Involution(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: Unary, rewriter: PatternRewriter):
        if type(inner := op.input.owner) is type(op):
            rewriter.replace(op, [], [inner.input])


class IsInvolution(HasCanonicalizationPatternsTrait):
    @classmethod
    def get_canonicalization_patterns(cls):
        return (Involution(),)


@irdl_op_definition
class NegOp(Unary):
    name = "toy.neg"
    traits = traits_def(Pure(), IsInvolution())


@irdl_op_definition
class FlipOp(Unary, HasCanonicalizationPatternsInterface):
    name = "toy.flip"
    traits = traits_def(Pure())

    @classmethod
    def get_canonicalization_patterns(cls):
        return (Involution(),)


@irdl_op_definition
class PeekOp(Unary):
    name = "toy.peek"
    traits = traits_def(MemoryReadEffect())


@irdl_op_definition
class PokeOp(Unary):
    name = "toy.poke"


@irdl_op_definition
class ConstOp(IRDLOperation, HasFolderInterface):
    name = "toy.const"
    value = prop_def(IntegerAttr)
    result = result_def(i32)
    traits = traits_def(Pure(), ConstantLike())
    assembly_format = "$value attr-dict"

    def fold(self):
        return [self.value]


@irdl_op_definition
class AddOp(IRDLOperation, HasFolderInterface):
    name = "toy.add"
    lhs = operand_def(i32)
    rhs = operand_def(i32)
    result = result_def(i32)
    traits = traits_def(Pure(), Commutative())
    assembly_format = "$lhs `,` $rhs attr-dict"

    def fold(self):
        left, right = map(ConstantLike.get_constant_value, self.operands)
        if left is not None and right is not None:
            return [IntegerAttr(left.value.data + right.value.data, i32)]
        return [self.lhs] if right == IntegerAttr(0, i32) else None


class Materializer(ConstantMaterializationInterface):
    def materialize_constant(self, value, type):
        return ConstOp.create(properties={"value": value}, result_types=[type])


TOY = Dialect("toy", [NegOp, FlipOp, PeekOp, PokeOp, ConstOp, AddOp], [], [Materializer()])


def after(passes, body):
    """The lines of a function of %x and %y that returns %r."""
    ctx = make_context()
    ctx.load_dialect(TOY)
    text = f"func.func @f(%x: i32, %y: i32) -> i32 {{\n{body}\nreturn %r : i32 }}"
    run_passes(ctx, module := parse_module(ctx, text.replace(";", "\n")), passes)
    return [line.strip() for line in print_module(module).strip().splitlines()[2:-2]]


@pytest.mark.parametrize(
    "body",
    [
        "%a = toy.neg %x; %r = toy.neg %a",
        "%a = toy.flip %x; %b = toy.neg %a; %c = toy.neg %b; %r = toy.flip %c",
        "%z = toy.const 0 : i32; %r = toy.add %z, %x",
        "%z = toy.const 0 : i32; %r = arith.addi %z, %x : i32",
        "%z = arith.constant 0 : i32; %a = toy.peek %y; %r = toy.add %x, %z",
    ],
)
def test_identities(body):
    assert after("--canonicalize", body) == ["return %arg0 : i32"]


def test_folds_alternate_with_ours_to_any_depth():
    steps = ("%v{} = toy.add %v{}, %v0", "%v{} = arith.addi %v{}, %v0 : i32")
    chain = ";".join(steps[k % 2].format(k + 1, k) for k in range(60))
    body = f"%v0 = toy.const 1 : i32; {chain}; %r = toy.add %v60, %v0"
    assert after("--canonicalize", body) == ["%0 = toy.const 62 : i32", "return %0 : i32"]


@pytest.mark.parametrize(
    ("body", "name", "left"),
    [
        ("%a = toy.add %x, %y; %b = toy.add %y, %x", "toy.add", 1),
        ("%a = toy.add %x, %y; %b = toy.add %x, %x", "toy.add", 2),
        ("%a = toy.peek %x; %c = toy.peek %y; %b = toy.peek %x", "toy.peek %arg0", 1),
        ("%a = toy.peek %x; %c = toy.poke %y; %b = toy.peek %x", "toy.peek", 2),
        ("%a = toy.poke %x; %b = toy.poke %x", "toy.poke", 2),
    ],
)
def test_cse(body, name, left):
    lines = after("--cse --canonicalize", f"{body}; %r = arith.muli %a, %b : i32")
    assert sum(name in line for line in lines) == left
