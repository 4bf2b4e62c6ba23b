"""--simplify-data-flow"""

from __future__ import annotations

from dataclasses import dataclass, field

from xdsl.context import Context
from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from ...dialects import neura
from ...dialects.location import locate
from ...dialects.neura import (
    ArrayOp,
    GrantOnceOp,
    GrantPredicateOp,
    PhiOp,
    PhiStartOp,
    Source,
    is_dataflow,
    op_class,
    producer_of,
)
from ...dialects.semantics import constant_of
from ...dialects.xdsl_internals import top_level_ops
from ...target.arithmetic import opposite_kind
from ..accelerated_pass import AcceleratedPass
from ..editing import insert_before
from ..patterns import apply_patterns, replaces
from .dead_code import remove_dead_ops
from .fold_constant import fold_constants, folded, set_sources
from .guards import MOST_PHI_SOURCES
from .reach import reached_from

_STATELESS = (
    *(neura.ConstantOp, neura.GepOp, neura.ExtractPredicateOp),
    *(GrantOnceOp, GrantPredicateOp, PhiOp),
)
"""Like arithmetic, two of these with the same sources give the same value in every round."""


_DUALS = {"neura.and": "or", "neura.or": "and"}


def _opposite(source: Source) -> ArrayOp | None:
    """The comparison that holds whenever this one fails."""
    test = producer_of(source)
    if test is None or test.definition.kind_key != "cmpType":
        return None
    kind = opposite_kind(test.definition.name, test.kind)
    return locate(test.build(test.sources, test.result_types, kind=kind), test)


@replaces(op_class("not"))
def _invert_comparison(op: ArrayOp) -> Operation | None:
    """The negation of a comparison is the opposite comparison, one step earlier.

    De Morgan's laws do the same for two comparisons. That adds ops, which only a recurrence repays.
    """
    inner = producer_of(op.sources[0])
    if inner is None or inner.name not in _DUALS:
        return _opposite(op.sources[0])
    kinds = (test and test.definition.kind_key for test in map(producer_of, inner.sources))
    if any(kind != "cmpType" for kind in kinds) or op not in reached_from(op):
        return None
    tests = [insert_before(op, test) for test in map(_opposite, inner.sources) if test]
    return op_class(_DUALS[inner.name]).build(tests, op.result_types)


class _AbsorbPhi(RewritePattern):
    """A phi reads the sources of a phi that only it uses, one step earlier."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: PhiOp, rewriter: PatternRewriter, /) -> None:
        for k, source in enumerate(sources := op.sources):
            if isinstance(inner := producer_of(source), PhiOp) and inner.result.has_one_use():
                merged = [*sources[:k], *inner.sources, *sources[k + 1 :]]
                if len(merged) <= MOST_PHI_SOURCES:
                    set_sources(op, merged, rewriter)
                    return


class _FoldIntoControl(RewritePattern):
    """Grants and phis read literals too, as long as one operand stays to make them fire."""

    @op_type_rewrite_pattern
    def match_and_rewrite(
        self, op: GrantPredicateOp | PhiOp | PhiStartOp, rewriter: PatternRewriter, /
    ) -> None:
        sources = list(op.sources)
        if not isinstance(op, PhiStartOp):
            sources = [folded(source) for source in sources]
        elif isinstance(once := op.operands[0].owner, GrantOnceOp) and not once.operands:
            sources[0] = once.sources[0]
        if any(isinstance(source, SSAValue) for source in sources):
            set_sources(op, sources, rewriter)


@replaces(ArrayOp)
def _forward_source(op: ArrayOp) -> SSAValue | None:
    """A grant, phi or cast that passes its first source on just as it is."""
    if isinstance(op, GrantPredicateOp):
        is_idle = constant_of(op.sources[1]) == 1
    elif isinstance(op, PhiOp):
        is_idle = len(set(op.sources)) == 1
    else:
        is_idle = op.definition.units == ("type_conv",) and op.operand_types == op.result_types
    return first if is_idle and isinstance(first := op.sources[0], SSAValue) else None


@dataclass
class NumberValues(RewritePattern):
    """An op that repeats an earlier one goes. Of equal assertions, only the first can fail."""

    known: dict[object, ArrayOp] = field(default_factory=dict)

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: ArrayOp, rewriter: PatternRewriter, /) -> None:
        if isinstance(op, neura.AssertOp):
            test = op.sources[0]
            if constant_of(test) == 1 or self.known.setdefault(test, op) is not op:
                rewriter.erase(op)
        elif len(op.results) == 1 and (op.definition.arithmetic or isinstance(op, _STATELESS)):
            settings = frozenset((op.properties | op.attributes).items())
            key = op.name, tuple(op.operands), op.result.type, settings
            if (first := self.known.setdefault(key, op)) is not op:
                rewriter.replace(op, [], first.results)


@dataclass(frozen=True)
class SimplifyDataFlow(AcceleratedPass):
    """Drops the grants, phis and casts that change nothing, and ops that repeat another.

    These are peephole rewrites and local value numbering, in the order of the graph.

    %g = grant_once {constant_value = 0}; phi_start %g, %r    ->    phi_start %r {lhs_value = 0}
    %c = icmp "eq" %a, %b; not %c                             ->    icmp "ne" %a, %b
    """

    name = "simplify-data-flow"

    def apply_to(self, ctx: Context, unit: Operation) -> None:
        if not is_dataflow(unit):
            return
        fold_constants(unit)
        apply_patterns(unit, _invert_comparison, ops=top_level_ops(unit))
        patterns = _AbsorbPhi(), _FoldIntoControl(), _forward_source, NumberValues()
        apply_patterns(unit, *patterns, ops=top_level_ops(unit))
        remove_dead_ops(unit)
