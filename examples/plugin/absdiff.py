"""A plugin that gives the array an absolute-difference unit. docs/extending.md walks through it."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import arith, math
from xdsl.dialects.builtin import ModuleOp, i32
from xdsl.ir import Dialect
from xdsl.irdl import IRDLOperation, irdl_op_definition, operand_def, result_def, traits_def
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import (
    PatternRewriter,
    PatternRewriteWalker,
    RewritePattern,
    op_type_rewrite_pattern,
)
from xdsl.traits import Pure

from neura.dialects.context import array_of, register_dialect
from neura.dialects.location import locate
from neura.dialects.semantics import FOREIGN_OPS, Meaning
from neura.mapping.award import Award
from neura.mapping.backtracking import Backtracker
from neura.mapping.graph import Mapping
from neura.mapping.search import Limits, Strategy, register_strategy
from neura.target.arithmetic import integer
from neura.target.ops import OpDef, register_op
from neura.transforms.pipelines.compile import add_to_stage
from neura.transforms.registry import register_pass


def absdiff_circuit(stages, a, b):
    stages.step(4)
    wires = stages.wires(difference=a - b)
    stages.step(4)
    return abs(wires.difference)


register_op(
    OpDef(
        "absdiff",
        units=("absdiff",),
        sources=2,
        arithmetic=integer(lambda a, b: abs(a - b)),
        domain="int",
        commutative=True,
        circuit=absdiff_circuit,
    )
)


@irdl_op_definition
class DistanceOp(IRDLOperation):
    """How far apart two pixels are."""

    name = "video.distance"

    left = operand_def(i32)
    right = operand_def(i32)
    result = result_def(i32)
    traits = traits_def(Pure())
    assembly_format = "$left `,` $right attr-dict"


register_dialect(Dialect("video", [DistanceOp]))
FOREIGN_OPS["video.distance"] = Meaning("absdiff")


class FindDistance(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: math.AbsIOp, rewriter: PatternRewriter) -> None:
        difference = op.operand.owner
        if not isinstance(difference, arith.SubiOp) or op.result.type != i32:
            return
        # A difference that wraps has another absolute value than the true one.
        if arith.IntegerOverflowFlag.NSW in difference.overflow_flags.data:
            distance = DistanceOp.create(operands=difference.operands, result_types=[i32])
            rewriter.replace(op, locate(distance, op))


@register_pass
@dataclass(frozen=True)
class FindDistances(ModulePass):
    """Turns the absolute value of a difference into one op.

    %d = arith.subi %a, %b overflow<nsw>; math.absi %d    ->    video.distance %a, %b
    """

    name = "find-distances"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        if array_of(ctx).supports("absdiff"):
            PatternRewriteWalker(FindDistance()).rewrite_module(op)


add_to_stage("loops", "find-distances")


@register_strategy("huddle")
class Huddle(Strategy):
    """Keeps each op next to those that feed it, however crowded that gets."""

    def map_at(self, ii: int) -> Mapping | None:
        award = Award(producers=10, utilization=0)
        return Backtracker(self.search, self.problem, ii, award).run(Limits(8, 2), budget=5000)
