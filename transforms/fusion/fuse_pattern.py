"""--fuse-pattern"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from xdsl.context import Context
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from ...dialects.context import array_of
from ...dialects.neura import ArrayOp, Source, op_class
from ...dialects.semantics import constant_of, literal_attribute, required_type
from ...dialects.xdsl_internals import top_level_ops
from ...target.arithmetic import fit
from ...target.array import Array
from ...target.patterns import make_pattern
from ..accelerated_pass import AcceleratedPass
from ..editing import insert_before
from ..lowering.fold_addresses import fold_addresses
from ..patterns import apply_patterns, replaces
from .fuser import Fuser
from .matcher import Match, find_matches

_PATTERNS = [make_pattern([first, "add"]) for first in ("mul", "neura.fadd", "neura.fsub")]
_FUSED_NAMES = {
    "neura.mul": "mul_add",
    "neura.shl": "mul_add",
    "neura.fmul": "fmul_fadd",
    "neura.fadd": "fadd_fadd",
    "neura.fsub": "fadd_fadd",
}
_MOST_COPIES = 64
_SUBTRACTIONS = ("neura.sub", "neura.fsub")


def _scalar_literal(source: Source) -> int | float | None:
    """The payload of a folded scalar that is a number."""
    value = constant_of(source) if isinstance(source, Attribute) else None
    return value if isinstance(value, int | float) and value == value else None


def _literal(value: float, op: ArrayOp) -> Attribute:
    return literal_attribute(fit(value, required_type(op.result, op)), op.result.type)


def _negated(source: Source, op: ArrayOp) -> Attribute | None:
    value = _scalar_literal(source)
    return None if value is None else _literal(-value, op)


def _first_two(inner: ArrayOp) -> tuple[Source, Source | None]:
    """An op's sources, as those of a product or a sum. The second is None where it is neither."""
    first, second = inner.sources
    if inner.name == "neura.shl":
        bits = _scalar_literal(second)
        fits = isinstance(bits, int) and 0 <= bits < required_type(inner.result, inner).bits
        return first, _literal(2**bits, inner) if bits is not None and fits else None
    return first, _negated(second, inner) if inner.name in _SUBTRACTIONS else second


def _fused_sources(inner: ArrayOp, root: ArrayOp) -> list[Source] | None:
    """The three sources of the fused op, or None if the two ops do not make one.

    A subtraction is an add if a literal can be negated, which is exact: c - a * 2 is a * -2 + c.
    """
    (first, second), (left, right) = _first_two(inner), root.sources
    addend: Source | None = right if left is inner.result else left
    if second is None or addend is inner.result:
        return None
    if root.name in _SUBTRACTIONS and left is inner.result:
        addend = _negated(right, root)
    elif root.name in _SUBTRACTIONS:
        second = None if _FUSED_NAMES[inner.name] == "fadd_fadd" else _negated(second, inner)
    return None if second is None or addend is None else [first, second, addend]


def _users(op: ArrayOp) -> list[Operation]:
    """The users of an op. The list is cut short, but only above `_MOST_COPIES` users."""
    uses = islice(op.result.uses, 2 * _MOST_COPIES + 1)
    return list(dict.fromkeys(use.operation for use in uses))


def _matches(unit: Operation, array: Array) -> Iterator[Match]:
    """In the order of their last ops, which pairs up the most ops of a chain or a tree."""
    for root in top_level_ops(unit):
        if root.name in ("neura.add", "neura.fadd", *_SUBTRACTIONS):
            for match in chain.from_iterable(find_matches(each, [root]) for each in _PATTERNS):
                is_supported = array.supports(_FUSED_NAMES[match.ops[0].name])
                if is_supported and not match.between and _fused_sources(*match.ops):
                    yield match


@dataclass
class FuseIntoSum(RewritePattern):
    """`%p = mul %a, %b; add %c, %p` becomes `mul_add %a, %b, %c`, unless that raises the II.

    `inner` is the product or first sum. If it has other users, it stays for them.
    """

    fuser: Fuser
    inner: ArrayOp

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        fuser, inner = self.fuser, self.inner
        if not isinstance(op, ArrayOp) or not (sources := _fused_sources(inner, op)):
            return
        name = _FUSED_NAMES[inner.name]
        # Unless the file says how fast the fused op is, it would hide a slow multiplier or adder.
        is_slow = max(fuser.nodes[each].latency for each in (inner, op)) > 1
        if is_slow and fuser.array.latency_of(name) is None:
            return
        routed = {source for source in sources if isinstance(source, SSAValue)}
        node = fuser.node_for(op_class(name).build([], op.result_types), len(routed))
        replaced = [inner, op] if _users(inner) == [op] else [op]
        if fuser.has_room(replaced, node) and fuser.is_legal([inner, op], replaced, node):
            rewriter.replace(op, fused := op_class(name).build(sources, op.result_types))
            if inner in replaced:
                rewriter.erase(inner)
            fuser.record(replaced, fused, node)


def _fuses_into_all(inner: ArrayOp, roots: Sequence[ArrayOp], fuser: Fuser) -> bool:
    """Whether every user can fuse with a copy of `inner`, so that `inner` itself becomes dead.

    Each copy needs routes for its sources, so an op with two of them gets at most two copies.
    """
    users = _users(inner)
    is_cheap = len(users) <= (_MOST_COPIES if len(inner.operands) < 2 else 2)
    return is_cheap and set(users) <= {root for root in roots if root in fuser.nodes}


def fuse_arithmetic(unit: Operation, array: Array) -> None:
    """Matches overlap, so `FuseIntoSum` goes first to those on the longest recurrences."""
    if not (matches := list(_matches(unit, array))):
        return
    fuser = Fuser(unit, array)
    lengths = fuser.critical_lengths(matches)
    roots: dict[ArrayOp, list[ArrayOp]] = {match.ops[0]: [] for match in matches}
    for match in matches:
        roots[match.ops[0]].append(match.ops[1])
    for match in sorted(matches, key=lambda m: (-lengths[m], not m.ops[0].result.has_one_use())):
        inner, root = match.ops
        if fuser.are_fusable(match.ops) and (
            lengths[match] or _fuses_into_all(inner, roots[inner], fuser)
        ):
            apply_patterns(unit, FuseIntoSum(fuser, inner), ops=[root])


@replaces(op_class("fmul_fadd"))
def _split_multiply_add(op: ArrayOp) -> Operation:
    product = insert_before(op, op_class("fmul").build(op.sources[:2], op.result_types))
    return op_class("fadd").build([product, op.sources[2]], op.result_types)


def split_multiply_adds(unit: Operation) -> None:
    """Leaves the bodies of fused ops alone, since their hardware is fixed."""
    apply_patterns(unit, _split_multiply_add, ops=top_level_ops(unit))


@dataclass(frozen=True)
class FusePattern(AcceleratedPass):
    """Folds geps into indexed accesses, and makes the three-source ops that the array supports.

    This is peephole instruction selection: multiply-add contraction and three-input adds. The
    fused float ops round twice, so no result changes.

    %p = mul %a, %b; add %c, %p       ->    mul_add %a, %b, %c
    %p = fmul %a, 2.0; fsub %c, %p    ->    fmul_fadd %a, -2.0, %c
    %s = fadd %a, %b; fadd %s, %c     ->    fadd_fadd %a, %b, %c
    """

    name = "fuse-pattern"

    def apply_to(self, ctx: Context, unit: Operation) -> None:
        array = array_of(ctx)
        fold_addresses(unit, array)
        if not array.supports("fmul_fadd"):
            split_multiply_adds(unit)
        fuse_arithmetic(unit, array)
