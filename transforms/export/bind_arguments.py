"""--bind-arguments"""

from __future__ import annotations

import re
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, StringAttr, UnitAttr
from xdsl.passes import ModulePass

from ...dialects.functions import Function, mark_argument, select_function
from ...dialects.location import error_at
from ...dialects.neura import ConstantOp, Source, value_type
from ...dialects.semantics import literal_attribute
from ...target.instructions.model import Immediate
from ...target.instructions.operands import parse_operand
from ...target.types import I64, PTR, Payload
from ..editing import constant_before


@dataclass(frozen=True)
class BindArguments(ModulePass):
    """Specializes the function for one input. It keeps its arguments, but reads literals instead.

    Sizes of memrefs are bound where --lower-memref-to-neura has left them as constants.

    values=0:12    add %arg0, %x    ->    %c = arith.constant 12; add %c, %x
    """

    name = "bind-arguments"

    values: tuple[str, ...] = ()
    """Such as 0:12,1:1.5,2.dim0:8: numbers by their arguments, and the sizes of memrefs."""
    separate: tuple[int, ...] = ()
    """The pointer arguments whose buffers no other argument shares. They become `restrict`."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        function = select_function(op)
        entry = function.regions[0].blocks[0]
        assert entry.first_op is not None
        sizes: dict[Source, Payload] = {}
        for text in self.values:
            number, dimension, payload = _parse(text, function)
            if dimension:
                sizes[StringAttr(f"%arg{number}{dimension}")] = payload
            elif (argument := entry.args[number]).first_use:
                literal = constant_before(entry.first_op, payload, argument.type)
                argument.replace_all_uses_with(literal)
        for each in function.walk():
            if isinstance(each, ConstantOp) and each.value in sizes:
                each.sources = [literal_attribute(sizes[each.value], each.result.type)]
        for number in self.separate:
            if not 0 <= number < len(entry.args) or value_type(entry.args[number].type) != PTR:
                raise error_at(function, f"'separate' lists {number}, which is no pointer argument")
            mark_argument(function, number, "llvm.noalias", UnitAttr())


def _parse(text: str, function: Function) -> tuple[int, str, Payload]:
    types = function.function_type.inputs.data
    match = re.fullmatch(r"([0-9]{1,6})(\.dim[0-9]{1,3})?:(.+)", text)
    if match and (number := int(match[1])) < len(types):
        type = I64 if match[2] else value_type(types[number])
        try:
            if type and type != PTR:
                literal = parse_operand(f"#{match[3]}", type)
                assert isinstance(literal, Immediate)
                return number, match[2] or "", literal.payload
        except ValueError as error:
            raise error_at(function, f"cannot bind '{text}': {error}") from None
    raise error_at(function, f"'{text}' does not give a number to an argument, as '0:12' does")
