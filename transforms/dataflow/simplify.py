"""--simplify-data-flow"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.rewriter import Rewriter

from neura.dialects.location import locate
from neura.dialects.neura import (
    ArrayOp,
    AssertOp,
    GrantOnceOp,
    GrantPredicateOp,
    PhiOp,
    PhiStartOp,
    Source,
    is_dataflow,
    op_class,
)
from neura.dialects.semantics import constant_of, meaning_of
from neura.transforms.accelerated_pass import AcceleratedPass
from neura.transforms.dataflow.dead_code import remove_dead_ops
from neura.transforms.dataflow.fold_constant import fold_constants, folded
from neura.transforms.dataflow.guards import MOST_PHI_SOURCES

_OPPOSITES = [
    *[("eq", "ne"), ("slt", "sge"), ("sle", "sgt"), ("ult", "uge"), ("ule", "ugt")],
    *[("oeq", "une"), ("one", "ueq"), ("ord", "uno"), ("true", "false")],
]
_FLOAT_OPPOSITES = [("olt", "uge"), ("ole", "ugt"), ("ogt", "ule"), ("oge", "ult")]


def opposite_kind(name: str, kind: str) -> str:
    pairs = (_FLOAT_OPPOSITES if name == "fcmp" else []) + _OPPOSITES
    return next(a if b == kind else b for a, b in pairs if kind in (a, b))


def _negate_directly(op: ArrayOp) -> ArrayOp:
    """Turns the negation of a comparison into the opposite comparison, one step earlier."""
    inner = op.operands[0].owner if op.name == "neura.not" and op.operands else None
    if not isinstance(inner, ArrayOp) or inner.definition.kind_key != "cmpType":
        return op
    name = inner.definition.name
    kind = opposite_kind(name, inner.kind)
    opposite = op_class(name).build(inner.sources, op.result_types, kind=kind)
    Rewriter.replace_op(op, locate(opposite, inner))
    return opposite


def _fold_into_control(op: ArrayOp) -> None:
    """Grants and phis read literals too, as long as one source stays to pace them."""
    sources = list(op.sources)
    if isinstance(op, PhiStartOp):
        once = op.operands[0].owner
        if isinstance(once, GrantOnceOp) and isinstance(once.sources[0], Attribute):
            sources[0] = once.sources[0]
    elif isinstance(op, GrantPredicateOp | PhiOp):
        sources = [folded(source) for source in sources]
    if sources != list(op.sources) and any(isinstance(source, SSAValue) for source in sources):
        op.sources = sources


def _absorb_phis(op: ArrayOp) -> None:
    """Lets a phi read the sources of a phi that only it uses, one step earlier."""
    for source in op.operands if isinstance(op, PhiOp) else ():
        inner, sources = source.owner, list(op.sources)
        if (
            isinstance(inner, PhiOp)
            and source.has_one_use()
            and len(sources) + len(inner.sources) - 1 <= MOST_PHI_SOURCES
        ):
            k = sources.index(source)
            op.sources = [*sources[:k], *inner.sources, *sources[k + 1 :]]
            return


def _unchanged_source(op: ArrayOp) -> Source | None:
    """The source that a grant, phi or cast passes on just as it is."""
    sources = op.sources
    if isinstance(op, GrantPredicateOp) and constant_of(sources[1]) == 1:
        return sources[0]
    if isinstance(op, PhiOp) and len(set(sources)) == 1:
        return sources[0]
    is_cast = op.definition.units == ("type_conv",) and isinstance(sources[0], SSAValue)
    return sources[0] if is_cast and op.operands[0].type == op.result.type else None


def _identity(op: ArrayOp) -> object:
    """Equal for two ops that give the same value in every round. None where that is unknown."""
    if len(op.results) != 1 or not (meaning_of(op) or op.name in _REPEATABLE):
        return None
    # A literal's own equality would merge 0.0 with -0.0.
    settings = sorted(map(str, (op.properties | op.attributes).items()))
    return op.name, tuple(op.operands), op.result.type, tuple(settings)


_REPEATABLE = {
    f"neura.{name}"
    for name in ("constant", "gep", "grant_once", "grant_predicate", "phi", "extract_predicate")
}


def simplify_dataflow(unit: Operation) -> None:
    fold_constants(unit)
    known: dict[object, SSAValue] = {}
    asserted: set[Source] = set()
    for op in list(unit.regions[0].block.ops):
        if not isinstance(op, ArrayOp):
            continue
        if isinstance(op, AssertOp):
            # Unrolling repeats an assertion that is the same in each trip. Only the first can fail.
            if op.sources[0] in asserted or constant_of(op.sources[0]) == 1:
                Rewriter.erase_op(op)
            else:
                asserted.add(op.sources[0])
            continue
        op = _negate_directly(op)
        _absorb_phis(op)
        _fold_into_control(op)
        if isinstance(same := _unchanged_source(op), SSAValue):
            op.result.replace_all_uses_with(same)
        elif (identity := _identity(op)) is not None:
            op.result.replace_all_uses_with(known.setdefault(identity, op.result))
    remove_dead_ops(unit)


@dataclass(frozen=True)
class SimplifyDataFlow(AcceleratedPass):
    """Drops the grants, phis and casts that change nothing, and ops that repeat another.

    %g = grant_once {constant_value = 0}; phi_start %g, %r    ->    phi_start %r {lhs_value = 0}
    %c = icmp "eq" %a, %b; not %c                             ->    icmp "ne" %a, %b
    """

    name = "simplify-data-flow"

    def apply_to(self, ctx: Context, unit: Operation) -> None:
        if is_dataflow(unit):
            simplify_dataflow(unit)
