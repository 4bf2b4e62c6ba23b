"""--legalize-opcodes"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from ...analysis.block_ranges import all_of
from ...dialects import neura
from ...dialects.location import error_at
from ...dialects.neura import ArrayOp, PhiOp, PhiStartOp, ReserveOp, is_dataflow
from ...dialects.semantics import required_type
from ...dialects.xdsl_internals import top_level_ops
from ...target.arithmetic import mirrored_kind, opposite_kind
from ...target.export import profile_named
from ...target.export.profile import Profile
from ...target.types import F32, I1, I32
from ..accelerated_pass import AcceleratedPass
from ..dataflow.dead_code import remove_dead_ops
from ..dataflow.fold_constant import set_sources
from ..dataflow.simplify import NumberValues
from ..patterns import apply_patterns
from .builder import Builder, Word
from .expansions import EXPANSIONS


def _opcode(op: ArrayOp) -> str:
    return op.definition.opcode(op.kind)


def _is_carried(source: neura.Source) -> bool:
    return isinstance(source, SSAValue) and isinstance(source.owner, ReserveOp)


def _equivalents(kind: str, a: Word, b: Word) -> list[tuple[str, Word, Word]]:
    """Single comparisons that say the same. Against a literal, `x < 8` is also `x <= 7`."""
    if a.known is not None and b.known is None:
        kind, a, b = mirrored_kind(kind), b, a
    found = [(kind, a, b)]
    if b.known == 0 and kind == "ne":
        found.append(("ugt", a, b))
    elif b.known is not None and kind not in ("eq", "ne"):
        step = 1 if kind[1:] in ("le", "gt") else -1
        ends = all_of(32) if kind[0] == "s" else (0, -1)
        if b.known != ends[step > 0]:
            found.append((kind[:2] + {"t": "e", "e": "t"}[kind[2]], a, b + step))
    return [*found, *((mirrored_kind(k), y, x) for k, x, y in found)]


@dataclass
class _Expand(RewritePattern):
    """Writes an op that the target lacks with others, which are then offered in turn."""

    profile: Profile

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: ArrayOp, rewriter: PatternRewriter, /) -> None:
        if _opcode(op) in self.profile.opcodes:
            return
        if isinstance(op, neura.AssertOp):
            rewriter.erase(op)
            return
        sources, name = [*map(Builder(op, rewriter), op.sources)], op.definition.name
        if name == "icmp":
            found = self._compare(op.kind, *sources)
        elif op.definition.units == ("type_conv",) and op.operand_types == op.result_types:
            found = sources[0]
        else:
            found = (expand := EXPANSIONS.get((name, op.kind))) and expand(*sources)
        if found:
            rewriter.replace(op, [], [found.value])

    def _compare(self, kind: str, a: Word, b: Word) -> Word | None:
        for wanted in (kind, opposite_kind("icmp", kind)):
            for own, x, y in _equivalents(wanted, a, b):
                if f"ICMP_{own.upper()}" in self.profile.opcodes:
                    if kind == "ne" and own == "eq" and b.known is None:
                        return (a ^ b).test("ne", 0)  # which needs no second predicate
                    return x.test(own, y) if wanted == kind else x.test(own, y).op("not")
        return None


@dataclass
class _AvoidQuirks(RewritePattern):
    """Gives an op that the target has the sources on which it does what ours does."""

    profile: Profile

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: ArrayOp, rewriter: PatternRewriter, /) -> None:
        build, profile = Builder(op, rewriter), self.profile
        sources = [*map(build, op.sources)]
        if _opcode(op) in profile.first_predicate_only and sources[1].known is None:
            a, b = sources
            sources = [b, a] if a.known is not None else [a ^ b, a.like(0)]
        elif op.definition.units == ("div",) and profile.divides_when_false:
            sources[1] |= sources[1].op("not")
        elif isinstance(op, PhiStartOp) and profile.exclusive_phis:
            if sources[0].known is not None:
                sources[0] = build.op("grant_once", sources[:1], sources[0].type)
        elif isinstance(op, PhiOp) and profile.exclusive_phis:
            # Since at most one source is true, their order does not matter.
            merged, *others = sorted(sources, key=lambda each: _is_carried(each.source))
            for other in others:
                name = "phi_start" if _is_carried(other.source) else "phi"
                merged = build.op(name, [merged, other], merged.type)
            rewriter.replace(op, [], [merged.value])
            return
        set_sources(op, [each.source for each in sources], rewriter)


def _check_types(op: ArrayOp, profile: Profile) -> None:
    sources = op.indices if isinstance(op, neura.AccessOp) else op.sources
    for type in (required_type(source, op) for source in (*sources, *op.values)):
        if type not in (I1, I32, F32):
            raise error_at(op, f"'{op.name}' works on {type}, which {profile.name} does not have")


def _check_legal(op: ArrayOp, profile: Profile) -> None:
    if _opcode(op) not in profile.opcodes:
        raise error_at(op, f"{profile.name} has no {_opcode(op)}, nor the ops to make it from")
    others = op.sources[:1] if isinstance(op, PhiStartOp) else op.sources
    if profile.exclusive_phis and any(map(_is_carried, others)):
        raise error_at(op, f"on {profile.name}, only a phi can read the last round's value")


@dataclass(frozen=True)
class LegalizeOpcodes(AcceleratedPass):
    """Leaves a graph only the opcodes of a target of `neura export`, or refuses it.

    It expands the others, and steers clear of what the target does differently. Assertions go,
    since an export checks them on its one input. The graph must come from --flatten-memory and
    --promote-integers, and have been made with `exclusive-phis` if the target needs that.

    rem %a, %b    ->    %z = not %b; %d = or %b, %z; %q = div %a, %d; %p = mul %q, %b; sub %a, %p
    """

    name = "legalize-opcodes"

    target: str = "zeonica"
    """The profile to follow."""

    def apply_to(self, ctx: Context, unit: Operation) -> None:
        profile = profile_named(self.target)
        if not is_dataflow(unit):
            return

        def array_ops() -> list[ArrayOp]:
            return [op for op in top_level_ops(unit) if isinstance(op, ArrayOp)]

        for op in array_ops():
            _check_types(op, profile)
        apply_patterns(unit, _Expand(profile), to_fixpoint=True)
        apply_patterns(unit, _AvoidQuirks(profile))
        apply_patterns(unit, NumberValues())
        remove_dead_ops(unit)
        for op in array_ops():
            _check_legal(op, profile)
