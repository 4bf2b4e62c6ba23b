"""--promote-integers"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import IntegerAttr, i1, i32
from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from ...dialects.neura import ArrayOp, Source, is_dataflow, predicated, value_type
from ...dialects.semantics import constant_of, signature_of
from ...dialects.xdsl_internals import set_type, top_level_ops
from ...target.arithmetic import to_bits
from ...target.types import I1, Signature, ValueType
from ..accelerated_pass import AcceleratedPass
from ..patterns import apply_patterns
from .builder import Builder, Word

_BITWISE = ("and", "or", "xor", "not", "sel")
"""These keep zeros above any width."""
_SIGNED = ("div", "rem", "ashr", "smin", "smax", "abs", "slt", "sle", "sgt", "sge", "sitofp")
_SIGN_EXTENSIONS = ("sext", "extsi", "int_to_index", "index_to_int")
_RESIZES = (*_SIGN_EXTENSIONS, "zext", "extui", "trunc")
_NO_LARGER = ("udiv", "urem", "lshr", "umin", "umax", "zext", "extui")


def _is_narrow(type: ValueType | None) -> bool:
    return type is not None and type.kind == "int" and type.bits < 32 and not type.lanes


def _is_promoted(type: ValueType | None) -> bool:
    return _is_narrow(type) and type != I1


def _promoted_literal(source: Source) -> Source:
    type = value_type(source.type) if isinstance(source, IntegerAttr) else None
    if type is None or not _is_promoted(type):
        return source
    return IntegerAttr(to_bits(constant_of(source), type), i32)


def _extended(word: Word, type: ValueType, is_signed: bool) -> Word:
    if not _is_narrow(type):
        return word
    sign = is_signed << type.bits - 1
    return (word.as_word() ^ sign) - sign


@dataclass
class _ComputeInWords(RewritePattern):
    signatures: dict[Operation, Signature]
    """The types that the ops had."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: ArrayOp, rewriter: PatternRewriter, /) -> None:
        build, name, (types, result, _) = (
            Builder(op, rewriter),
            op.definition.name,
            self.signatures[op],
        )
        what = op.kind or name
        is_signed = what in (*_SIGNED, *_SIGN_EXTENSIONS)
        sources = [
            _extended(build(s), t, is_signed) for s, t in zip(op.sources, types, strict=True)
        ]
        if what in _RESIZES:
            found = sources[0]
        else:
            is_kept = name == "icmp" or result.kind == "float"
            found = build.op(name, sources, build(op.result).type if is_kept else i32, op.kind)
        if _is_narrow(result) and found.type != i1:
            found = found if what in _NO_LARGER else found & (1 << result.bits) - 1
            found = found.test("ne", 0) if result == I1 else found
        rewriter.replace(op, [], [found.value])


@dataclass(frozen=True)
class PromoteIntegers(AcceleratedPass):
    """Leaves a graph no integers but i1 and i32, for a target that computes on whole words.

    This is integer promotion. A narrow value is held with zeros above it: a result is masked, and
    the sources of a signed op are extended. An i1 stays, but only bitwise ops still compute on it.

    add %a, %b : i8    ->    %s = add %a, %b : i32; and %s, 255
    """

    name = "promote-integers"

    def apply_to(self, ctx: Context, unit: Operation) -> None:
        if not is_dataflow(unit):
            return
        ops, signatures = top_level_ops(unit), dict[Operation, Signature]()
        for op in ops:
            if isinstance(op, ArrayOp) and op.definition.arithmetic:
                signature = signature_of(op)
                types = (*signature.sources, *[signature.result] * (op.definition.name != "icmp"))
                is_float = op.kind == "bitcast" or op.definition.domain == "float"
                if any(map(_is_narrow, types)) and not (is_float or op.definition.name in _BITWISE):
                    signatures[op] = signature
        for op in ops:
            for result in op.results:
                if _is_promoted(value_type(result.type)):
                    set_type(result, predicated(i32))
            if isinstance(op, ArrayOp):
                op.sources = [*map(_promoted_literal, op.sources)]
        apply_patterns(unit, _ComputeInWords(signatures), ops=signatures)
