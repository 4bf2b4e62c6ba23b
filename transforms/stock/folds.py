"""The patterns of --canonicalize for MLIR's dialects: constant folding and peephole rewrites."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from operator import eq, ge, le
from typing import Any

from xdsl.dialects import affine, arith, cf, memref, scf
from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType
from xdsl.ir import Operation, Region, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern
from xdsl.rewriter import InsertPoint, Rewriter
from xdsl.traits import ConstantLike
from xdsl.transforms.canonicalization_patterns.cf import AssertTrue
from xdsl.transforms.canonicalization_patterns.memref import ElideUnusedAlloc
from xdsl.transforms.canonicalization_patterns.scf import replace_op_with_region

from ...analysis.linear import Linear
from ...analysis.loop_bounds import loop_bounds_in
from ...analysis.loops import RUNS
from ...dialects.dominance import edge_arguments, reverse_postorder
from ...dialects.neura import Literal, value_type
from ...dialects.semantics import constant_of, evaluator_of, meaning_of
from ...dialects.stock.affine import MaxOp
from ...target.arithmetic import Trap
from ...target.ops import RIGHT_IDENTITIES
from ...target.types import Payload
from ..editing import (
    carried_inits,
    constant_before,
    erase,
    erase_unreachable_blocks,
    terminator,
)
from ..patterns import Replace
from .affine_maps import IndexForms, set_bounds, set_subscripts, value_of

_ABSORBING = {"mul": 0, "and": 0}
_COMMUTING = ("add", "mul", "and", "or", "xor")
_RELATIONS = {">=": ge, "<=": le, "==": eq}


@cache
def _is_constant_like(kind: type[Any]) -> bool:
    return issubclass(kind, Operation) and kind.has_trait(ConstantLike, value_if_unregistered=False)


def _payload(value: SSAValue) -> Payload | None:
    """What a constant of any dialect holds, a plugin's included."""
    if (known := constant_of(value)) is not None or not _is_constant_like(type(value.owner)):
        return known
    literal = ConstantLike.get_constant_value(value)
    is_scalar = isinstance(literal, Literal) and literal.type == value.type
    return constant_of(literal) if is_scalar else None  # type: ignore[arg-type]


def _fold_arithmetic(op: Operation) -> SSAValue | None:
    """2 + 3 -> 5,  1 * x -> x * 1 -> x,  x & 0 -> 0,  c ? x : x -> x"""
    meaning = meaning_of(op) if op.operands and op.name.startswith("arith.") else None
    if meaning is None or not all(map(value_type, (*op.operand_types, *op.result_types))):
        return None
    payloads = [_payload(operand) for operand in op.operands]
    if None not in payloads and (compute := evaluator_of(op)):
        try:
            return constant_before(op, compute(*payloads), op.results[0].type)
        except Trap:  # the program may never get here
            return None
    if meaning.name in _COMMUTING and payloads[0] is not None:
        op.operands, payloads = op.operands[::-1], payloads[::-1]
    if meaning.name == "sel" and (isinstance(payloads[0], int) or op.operands[1] is op.operands[2]):
        return op.operands[1 if payloads[0] else 2]
    if meaning.name in RIGHT_IDENTITIES and payloads[1] == RIGHT_IDENTITIES[meaning.name]:
        return op.operands[0]
    if meaning.name in _ABSORBING and payloads[1] == _ABSORBING[meaning.name]:
        return op.operands[1]
    return None


def _fold_cast_pair(op: arith.IndexCastOp) -> SSAValue | None:
    """A cast there and back, where the type in the middle loses no bits."""
    inner = op.input.owner
    if not isinstance(inner, arith.IndexCastOp) or inner.input.type != op.result.type:
        return None
    source, middle = value_type(inner.input.type), value_type(op.input.type)
    return inner.input if source and middle and source.bits <= middle.bits else None


def _fold_dim(op: memref.DimOp) -> SSAValue | None:
    type, dimension = op.source.type, constant_of(op.index)
    shape = type.get_shape() if isinstance(type, MemRefType) else ()
    if dimension is None or not 0 <= dimension < len(shape):
        return None
    if shape[dimension] != DYNAMIC_INDEX:
        return constant_before(op, shape[dimension])
    if isinstance(op.source.owner, memref.AllocOp | memref.AllocaOp):
        return op.source.owner.operands[shape[:dimension].count(DYNAMIC_INDEX)]
    return None


def _fold_branch(op: cf.ConditionalBranchOp) -> Operation | None:
    if (taken := _payload(op.cond)) is None:
        return None
    edge = 0 if taken else 1
    return cf.BranchOp(op.successors[edge], *edge_arguments(op, edge))


def merge_blocks(region: Region) -> None:
    """Drops the blocks that nothing reaches, and joins each to a sole predecessor that jumps."""
    if region.first_block is region.last_block:
        return
    erase_unreachable_blocks(region)
    for block in reverse_postorder(region):
        while block.parent and isinstance(end := block.last_op, cf.BranchOp):
            target, arguments = end.successor, list(end.operands)
            if not target.has_one_use():
                break
            erase(end)
            Rewriter.inline_block(target, InsertPoint.at_end(block), arguments)


def _take_region(op: Operation, region: Region, rewriter: PatternRewriter) -> None:
    replace_op_with_region(rewriter, op, region) if region.first_block else rewriter.erase(op)


class FoldIf(RewritePattern):
    """scf.if %true { A } else { B }    ->    A"""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: scf.IfOp, rewriter: PatternRewriter) -> None:
        if (taken := _payload(op.cond)) is not None:
            _take_region(op, op.regions[0 if taken else 1], rewriter)


class InlineExecuteRegion(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: scf.ExecuteRegionOp, rewriter: PatternRewriter) -> None:
        merge_blocks(op.region)
        if len(op.region.blocks) == 1:
            _take_region(op, op.region, rewriter)


class _OnForms(RewritePattern):
    """A pattern that reads index values as linear forms.

    `IndexForms` remembers each form, so these patterns are for one sweep with definitions first.
    """

    def __init__(self, forms: IndexForms) -> None:
        self.forms = forms

    def can_compose(self, operands: Sequence[SSAValue]) -> bool:
        is_repeated = len(set(operands)) < len(operands)
        return is_repeated or any(self.forms.form(v) != Linear.of(v) for v in operands)


class ComposeSubscripts(_OnForms):
    """%k = affine.apply (d0 + 1)(%i); affine.load %m[%k * 2]    ->    affine.load %m[%i * 2 + 2]"""

    @op_type_rewrite_pattern
    def match_and_rewrite(
        self, op: affine.LoadOp | affine.StoreOp, rewriter: PatternRewriter
    ) -> None:
        if self.can_compose(op.indices):
            set_subscripts(op, self.forms.subscripts(op))
            rewriter.notify_op_modified(op)


class ComposeApply(_OnForms):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: affine.ApplyOp, rewriter: PatternRewriter) -> None:
        if self.can_compose(op.operands) or not op.operands:
            rewriter.replace(op, [], [value_of(self.forms.form(op.result), op)])


class FoldMinMax(_OnForms):
    """affine.min (d0 + 4, d0 + 2)(%i)    ->    %i + 2"""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: affine.MinOp | MaxOp, rewriter: PatternRewriter) -> None:
        forms = [*map(self.forms.exact, self.forms.applied(op.map.data, op.operands))]
        if not any((form - forms[0]).terms for form in forms):
            choose = max if isinstance(op, MaxOp) else min
            rewriter.replace(op, [], [value_of(choose(forms, key=lambda f: f.constant), op)])


class FoldAffineIf(_OnForms):
    """Decides a condition of which one constraint never holds, or all always do."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: affine.IfOp, rewriter: PatternRewriter) -> None:
        condition = op.condition.data
        excesses = self.forms.excesses(condition, op.operands)
        outcomes = [
            None if excess.terms else _RELATIONS[test.kind.value](excess.constant, 0)
            for test, excess in zip(condition.constraints, excesses, strict=True)
        ]
        if False in outcomes or all(outcomes):
            _take_region(op, op.regions[0 if all(outcomes) else 1], rewriter)


class SimplifyLoop(_OnForms):
    """Composes the bounds, drops a loop of no trips, and forwards iter_args that never change."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: affine.ForOp | scf.ForOp, rewriter: PatternRewriter) -> None:
        bounds = loop_bounds_in(self.forms, op)
        if isinstance(op, affine.ForOp) and any(
            map(self.can_compose, (op.lowerBoundOperands, op.upperBoundOperands))
        ):
            set_bounds(op, bounds.lowers, bounds.uppers)
            rewriter.notify_op_modified(op)
        if bounds.is_empty:
            rewriter.replace(op, [], carried_inits(op))
            return
        body = op.body.block
        carried = body.args[1:], carried_inits(op), terminator(body).operands, op.results
        for argument, init, following, result in list(zip(*carried, strict=True)):
            if following in (argument, init):
                rewriter.replace_all_uses_with(argument, init)
                rewriter.replace_all_uses_with(result, init)


class MergeEqualResults(RewritePattern):
    """A loop that runs and yields one value twice gives it twice, so one iter_arg may go."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: affine.ForOp, rewriter: PatternRewriter) -> None:
        first: dict[SSAValue, SSAValue] = {}
        pairs = zip(terminator(op.body.block).operands, op.results, strict=True)
        for following, result in pairs if RUNS in op.attributes else ():
            if first.setdefault(following, result) is not result and result.first_use:
                rewriter.replace_all_uses_with(result, first[following])


FOLDS = (
    Replace(Operation, _fold_arithmetic),
    Replace(arith.IndexCastOp, _fold_cast_pair),
    Replace(memref.DimOp, _fold_dim),
    Replace(cf.ConditionalBranchOp, _fold_branch),
    *(FoldIf(), InlineExecuteRegion(), MergeEqualResults(), AssertTrue(), ElideUnusedAlloc()),
)
"""The patterns that keep no state, and so can run in any order and to a fixpoint."""


def affine_patterns() -> list[RewritePattern]:
    forms, kinds = IndexForms(), (ComposeSubscripts, ComposeApply, FoldMinMax, FoldAffineIf)
    return [kind(forms) for kind in (*kinds, SimplifyLoop)]
