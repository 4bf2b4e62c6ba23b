"""--narrow-to-words"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import IntegerAttr, i32
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import Rewriter

from ...dialects.context import array_of
from ...dialects.neura import (
    AddressingOp,
    ArrayOp,
    DataType,
    KernelOp,
    Source,
    is_dataflow,
    predicated,
    value_type,
)
from ...dialects.semantics import constant_of, literal_attribute
from ...dialects.xdsl_internals import ops_under, set_type
from ...target.arithmetic import wrap
from ...target.ops import RIGHT_IDENTITIES
from ...target.types import PTR
from ..accelerated_pass import AcceleratedPass
from ..dataflow.dead_code import remove_dead_ops
from ..patterns import apply_patterns, replaces
from .host import word_of
from .width import LOW_WORDS, WORD, check_word_width, is_wide


def _low_word(source: Source) -> Source:
    type = value_type(source.type) if isinstance(source, IntegerAttr) else None
    if type is None or type.bits <= WORD:
        return source
    return literal_attribute(wrap(constant_of(source) or 0, WORD), i32)


def _retype(value: SSAValue) -> None:
    if is_wide(value):
        set_type(value, predicated(i32) if isinstance(value.type, DataType) else i32)


def _narrow_interface(kernel: KernelOp) -> None:
    for argument in filter(is_wide, kernel.body.blocks[0].args):
        kernel.operands[argument.index] = word_of(kernel.operands[argument.index], kernel)
        _retype(argument)
    for result in filter(is_wide, kernel.results):
        _retype(result)
        for truncation in [use.operation for use in result.uses]:
            Rewriter.replace_op(truncation, [], [result])


@replaces(ArrayOp)
def _forward(op: ArrayOp) -> SSAValue | None:
    """A cast between equal types, or a mask that keeps the whole word."""
    if not op.operands or op.operand_types[:1] != op.result_types:
        return None
    if op.definition.units == ("type_conv",):
        return op.operands[0]
    neutral = RIGHT_IDENTITIES.get(op.definition.name)
    is_idle = neutral is not None and isinstance(op.sources[1], IntegerAttr)
    return op.operands[0] if is_idle and constant_of(op.sources[1]) == neutral else None


@dataclass(frozen=True)
class NarrowToWords(AcceleratedPass):
    """Makes the integers of a graph 32 bits wide, after --split-wide-integers has made that safe.

    The host truncates the arguments, and casts between the two widths vanish. A value that is still
    wider than the array's words is refused.

    %w = zext %i : i32 -> i64; load_indexed [%w : i64]    ->    load_indexed [%i : i32]
    """

    name = "narrow-to-words"

    def apply_to(self, ctx: Context, unit: Operation) -> None:
        if not is_dataflow(unit):
            return
        if unit.attributes.pop(LOW_WORDS, None):
            if isinstance(unit, KernelOp):
                _narrow_interface(unit)
            for op in ops_under(unit):
                for result in op.results:
                    _retype(result)
                if isinstance(op, ArrayOp):
                    self._narrow_constants(op)
            apply_patterns(unit, _forward)
            remove_dead_ops(unit)
        check_word_width(unit, array_of(ctx))

    @staticmethod
    def _narrow_constants(op: ArrayOp) -> None:
        is_null = op.definition.name == "constant" and value_type(op.result.type) == PTR
        if not is_null and (sources := [*map(_low_word, op.sources)]) != op.sources:
            op.sources = sources
        if isinstance(op, AddressingOp) and "strides" in op.attributes:
            layout = op.layout([wrap(stride, WORD) for stride in op.strides], wrap(op.offset, WORD))
            op.attributes.pop("offset", None)
            op.attributes |= layout
