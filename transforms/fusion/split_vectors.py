"""--split-vectors"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import VectorType
from xdsl.ir import Block, Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern
from xdsl.rewriter import InsertPoint

from ...analysis.cfg import reverse_postorder
from ...dialects.context import array_of
from ...dialects.location import error_at
from ...dialects.neura import (
    ArrayOp,
    BranchOp,
    is_dataflow,
    source_type,
)
from ...dialects.semantics import meaning_of
from ...dialects.xdsl_internals import operands_of, ops_under
from ...target.array import Array
from ...target.ops import OPS
from ..accelerated_pass import AcceleratedPass
from ..dataflow.dead_code import remove_dead_ops
from ..patterns import apply_patterns
from .lanes import Emitter, Lanes, lane_count, part_type
from .scalar_ops import Split, can_split

_DIVIDER = ("div",)


def has_split_division(root: Operation, array: Array) -> bool:
    """Whether the array's file sets the number of parts of a division under `root`."""
    vector_ops = (op for op in root.walk() if any(map(lane_count, op.result_types)))
    names = (meaning.name for op in vector_ops if (meaning := meaning_of(op)))
    return array.division_factor > 1 and any(OPS[name].units == _DIVIDER for name in names)


def _width(op: ArrayOp, array: Array) -> int | None:
    """How many lanes each part of a vector op gets. None for an op that stays as it is."""
    lanes = max(lane_count(source_type(source, op)) for source in [*op.results, *op.sources])
    if not lanes:
        return None
    factor = array.division_factor if op.units == _DIVIDER else 1
    if lanes % factor:
        raise error_at(op, f"a division of {lanes} lanes cannot be split into {factor} equal parts")
    if not array.supports(op.name, op.units, vector=True):
        return 1
    return lanes // factor if factor > 1 else None


@dataclass
class SplitVectorOp(RewritePattern):
    """Splits one op. Applied to producers first, it hands their parts straight to their users."""

    array: Array
    lanes: Lanes

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if isinstance(op, ArrayOp) and can_split(op) and (width := _width(op, self.array)):
            rewriter.replace(op, [], Split(op, width, self.lanes).results())


def _split_arguments(block: Block, lanes: Lanes, unit: Operation) -> None:
    """Gives a block one argument for each lane of its vector arguments."""
    emit = Emitter(InsertPoint.at_start(block), unit)
    for vector in [argument for argument in block.args if lane_count(argument.type)]:
        count, type = lane_count(vector.type), part_type(vector.type, 1)
        scalars = [block.insert_arg(type, vector.index) for _ in range(count)]
        vector.replace_all_uses_with(lanes.join(scalars, vector.type, emit))
        block.erase_arg(vector)


def _split_edges(branch: BranchOp, lanes: Lanes) -> None:
    for edge in range(len(branch.successors)):
        scalars: list[SSAValue] = []
        for v in branch.arguments(edge):
            scalars += lanes.parts(v, v.type, 1, branch) if lane_count(v.type) else [v]
        branch.set_arguments(edge, scalars)


@dataclass(frozen=True)
class SplitVectors(AcceleratedPass):
    """Splits vector divisions as the array asks, and scalarizes vector ops that no tile runs.

    These are the splitting and scalarization of a code generator's vector legalization.

    %q = div %a, %b : vector<2xi32>   ->   %q0 = div (vector.extract %a, 0), (vector.extract %b, 0)
                                           %q1 = ...; %q = vector.concat %q0, %q1
    """

    name = "split-vectors"

    def apply_to(self, ctx: Context, unit: Operation) -> None:
        array, region, lanes = array_of(ctx), unit.regions[0], Lanes()
        values = (value for op in ops_under(unit) for value in (*operands_of(op), *op.results))
        if is_dataflow(unit) or not any(isinstance(value.type, VectorType) for value in values):
            return
        carries_vectors = array.supports("phi", vector=True)
        for block in () if carries_vectors else list(region.blocks)[1:]:
            _split_arguments(block, lanes, unit)
        ops = (op for block in reverse_postorder(region) for op in block.ops)
        apply_patterns(unit, SplitVectorOp(array, lanes), ops=ops)
        for block in () if carries_vectors else region.blocks:
            if isinstance(block.last_op, BranchOp):
                _split_edges(block.last_op, lanes)
        remove_dead_ops(unit)
