"""--narrow-floats"""

from __future__ import annotations

import math
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, f32, f64
from xdsl.ir import Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from ...analysis.block_ranges import integer_bits
from ...analysis.ranges import Interval, Ranges
from ...dialects.context import array_of
from ...dialects.functions import callee_of, functions_of
from ...dialects.neura import NeuraOp
from ...dialects.semantics import Meaning, constant_of, library_meaning, meaning_of
from ...target.arithmetic import fit
from ...target.ops import evaluator
from ...target.types import F32, Signature
from ..llvm.emitter import Emitter, Value, stock_name
from ..patterns import apply_patterns
from .width import WORD

SELECTING = ("fneg", "fabs", "sel", "fmin", "fmax", "copysign")
"""They give an operand, up to its sign, so it does not matter whether that is rounded first."""
_EXACT = ("floor", "ceil", "trunc", "round", "roundeven", "fmod")
"""On two f32 they give an f32."""
_ROUNDING = ("fadd", "fsub", "fmul", "fdiv", "sqrt")
"""Rounding them twice is harmless, since a double has over twice the digits (Figueroa)."""
_WHOLE_FLOATS = Interval(-(2**24), 2**24)
_MOST_DEPTH = 8


def _toward(number: float, end: float) -> float:
    """The first f32 from a number on, on the way to an infinity."""
    nearest = fit(number, F32)
    if nearest == number or (nearest < number) == (end < 0):
        return float(nearest)
    return float(evaluator("nextafter", Signature((F32, F32), F32))(nearest, end))


class _NarrowFloat(RewritePattern):
    """Starts from an op that takes a double and gives something else."""

    def __init__(self, module: ModuleOp) -> None:
        self.defined, self.ranges = functions_of(module), Ranges()

    def _meaning(self, op: object) -> Meaning | None:
        if not isinstance(op, Operation) or isinstance(op, NeuraOp):
            return None
        if (callee := callee_of(op)) is None:
            return meaning_of(op)
        return None if callee in self.defined else library_meaning(callee, op)

    def _has_f32(self, value: SSAValue, rounded: bool, depth: int = _MOST_DEPTH) -> bool:
        """Whether f32 arithmetic gives a double exactly, or with `rounded` its nearest f32."""
        if (number := constant_of(value)) is not None:
            return rounded or fit(number, F32) == number
        if not depth or (meaning := self._meaning(op := value.owner)) is None:
            return False
        assert isinstance(op, Operation)
        if meaning.kind in ("sitofp", "uitofp"):
            return self._converts(op.operands[0], meaning.kind == "sitofp", rounded)
        if meaning.name in (*SELECTING, *_EXACT) or (rounded and meaning.name in _ROUNDING):
            rounded &= meaning.name in SELECTING
            doubles = (operand for operand in op.operands if operand.type == f64)
            return all(self._has_f32(operand, rounded, depth - 1) for operand in doubles)
        return meaning.kind == "fpext"

    def _converts(self, integer: SSAValue, is_signed: bool, rounded: bool) -> bool:
        if integer_bits(integer) <= (53 if rounded else 24):
            return True
        held = self.ranges.held(self.ranges.evolution.form(integer))
        return _WHOLE_FLOATS.holds(held) and (is_signed or held.low >= 0)

    def _as_f32(self, value: SSAValue, emit: Emitter) -> Value:
        if value.type != f64:
            return emit(value)
        if (number := constant_of(value)) is not None:
            return emit.constant(fit(number, F32), f32)
        op, meaning = value.owner, self._meaning(value.owner)
        assert isinstance(op, Operation) and meaning is not None
        first, *others = (self._as_f32(operand, emit) for operand in op.operands)
        if meaning.name == "sel":
            return others[0].where(first, others[1])
        name = stock_name(meaning)
        assert name is not None
        if meaning.name == "cast":
            return first.cast(name.removeprefix("arith."), f32)
        return first.op(name, *others)

    def _compared(self, op: Operation, kind: str, emit: Emitter) -> Value | None:
        """A constant between two floats is replaced by the one that divides them in its way."""
        x, y = op.operands
        if not self._has_f32(x, rounded=False):
            return None
        if self._has_f32(y, rounded=False):
            return self._as_f32(x, emit).test(kind, self._as_f32(y, emit))
        if (number := constant_of(y)) is None or kind[1:] not in ("lt", "le", "gt", "ge"):
            return None
        end = math.inf if kind[1:] in ("lt", "ge") else -math.inf
        return self._as_f32(x, emit).test(kind, _toward(number, end))

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if op.operand_types[:1] != (f64,) or (meaning := self._meaning(op)) is None:
            return
        emit, x, found = Emitter(op, rewriter), op.operands[0], None
        if meaning.name == "fcmp":
            found = self._compared(op, meaning.kind, emit)
        elif meaning.kind == "fptrunc" and op.results[0].type == f32:
            found = self._as_f32(x, emit) if self._has_f32(x, rounded=True) else None
        elif meaning.kind in ("fptosi", "fptoui") and self._has_f32(x, rounded=False):
            found = self._as_f32(x, emit).cast(meaning.kind, op.results[0].type)
        if found is not None:
            emit.replace(found)


@dataclass(frozen=True)
class NarrowFloats(ModulePass):
    """On an array with 32-bit words, removes detours through f64 that cannot change a result.

    truncf(extf(%x) * 0.5 : f64)    ->    %x * 0.5 : f32
    extf(%x) < 0.1 : f64            ->    %x < the first f32 above 0.1
    """

    name = "narrow-floats"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        if array_of(ctx).word_bits <= WORD:
            apply_patterns(op, _NarrowFloat(op))
