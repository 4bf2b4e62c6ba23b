"""--widen-halves"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, f32
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.passes import ModulePass

from ...dialects import llvm
from ...dialects.context import array_of
from ...dialects.functions import functions_of
from ...dialects.neura import DataType, NeuraOp, value_type
from ...dialects.semantics import Meaning, meaning_of
from ...target.types import F64, ValueType
from ..editing import erase
from ..llvm.emitter import Emitter, Value, stock_name
from ..llvm.expand_math import expand_math
from ..stock.merges import convert_merges
from .half_bits import narrowed, rounded, widened, with_sticky_bit
from .narrow_floats import SELECTING
from .width import WORD

_MOVING = ("sel", "vector.extract", "vector.insert")


def _half(type: Attribute) -> ValueType | None:
    held = None if isinstance(type, DataType) else value_type(type)
    return held.element if held and held.is_half else None


class _Widener:
    """First puts exact conversions around each op, and then expands those that do not cancel."""

    def __init__(self) -> None:
        self._exact: dict[Operation, None] = {}

    def _convert(self, value: Value, name: str, element: Attribute) -> Value:
        found = value.cast(name, element)
        if isinstance(op := found.ssa.owner, Operation) and op.operands:  # else it was folded
            self._exact[op] = None
        return found

    def _wide(self, value: Value) -> Value:
        return self._convert(value, "extf", f32) if _half(value.type) else value

    def _split(self, value: SSAValue, anchor: Operation) -> list[SSAValue]:
        return [self._wide(Emitter(anchor)(value)).ssa]

    def _join(self, parts: Sequence[SSAValue], type: Attribute, anchor: Operation) -> SSAValue:
        return self._convert(Emitter(anchor)(parts[0]), "truncf", llvm.scalar_of(type)).ssa

    def run(self, function: Operation) -> None:
        for op in list(function.walk()):
            types = (*op.operand_types, *op.result_types)
            if isinstance(op, NeuraOp) or not any(map(_half, types)):
                continue
            meaning = meaning_of(op)
            is_double = any(held and held.element == F64 for held in map(value_type, types))
            if meaning and not (is_double or meaning.name in _MOVING or meaning.kind == "bitcast"):
                self._widen(op, meaning)
        convert_merges(function, lambda type: bool(_half(type)), self._split, self._join)
        for op in sorted(self._exact, key=lambda op: op.name):  # each extf before any truncf
            self._expand(op)

    def _widen(self, op: Operation, meaning: Meaning) -> None:
        emit, type = Emitter(op), op.results[0].type
        (x, *others), half = map(self._wide, emit.operands), _half(type)
        if meaning.name == "fcmp":
            found = x.test(meaning.kind, *others)
        elif meaning.kind in ("fpext", "fptrunc"):
            found = x if half else x * 1.0  # a conversion quiets a NaN
        elif meaning.kind in ("fptosi", "fptoui"):
            found = x.cast(meaning.kind, llvm.scalar_of(type))
        elif meaning.kind in ("sitofp", "uitofp"):
            if half and half.is_brain:  # an integer that f32 rounds is too large for an f16
                x = with_sticky_bit(x, meaning.kind == "sitofp")
            found = x.cast(meaning.kind, f32)
        elif half and meaning.name == "fmul_fadd":
            found = rounded(x * others[0], half) + others[1]
        else:
            found = x.op(stock_name(meaning) or op.name, *others)
        if half:
            found = found if meaning.name in SELECTING else rounded(found, half)
            found = self._convert(found, "truncf", llvm.scalar_of(type))
        emit.replace(found)

    def _expand(self, op: Operation) -> None:
        emit, source = Emitter(op), op.operands[0]
        if not op.results[0].first_use:
            erase(op)
        elif (half := _half(source.type)) is None:
            emit.replace(narrowed(emit(source), llvm.scalar_of(op.results[0].type)))
        elif isinstance(source.owner, Operation) and source.owner in self._exact:
            emit.replace(source.owner.operands[0])
        else:
            emit.replace(widened(emit(source), half))


@dataclass(frozen=True)
class WidenHalves(ModulePass):
    """On an array with 32-bit words, whose float units are f32, computes f16 and bf16 in f32.

    Each result is rounded to the half's precision by integer ops, so every bit stays the same: an
    f32 has over twice the digits, which makes rounding twice harmless. Memory still holds 16 bits.

        %s = addf %a, %b : f16    ->    %s = round_to_f16(addf %a32, %b32 : f32)
    """

    name = "widen-halves"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        if (array := array_of(ctx)).word_bits > WORD:
            return
        for function in functions_of(op).values():
            if any(_half(type) for each in function.walk() for type in each.operand_types):
                expand_math(function, array)
                _Widener().run(function)
