"""Arithmetic ops, which come from the op table, and ops whose meaning is a body."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Self

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Block
from xdsl.irdl import traits_def
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import IsolatedFromAbove, RecursiveMemoryEffect
from xdsl.utils.exceptions import VerifyException

from ..traits import MayStop
from . import syntax
from .base import ArrayOp, ListedOp, source_value_type, string_attribute
from .control import YieldOp, verify_types_match


class SelOp(ArrayOp):
    """The second source if the first is set, else the third. All three must be true."""

    name = "neura.sel"

    def verify_types(self) -> None:
        self.verify_condition(self.sources[0])
        self.common_type([*self.sources[1:], self.result])


class _Extension(ListedOp):
    def verify_types(self) -> None:
        narrow, wide = (source_value_type(s, self) for s in (self.sources[0], self.result))
        if not (narrow and wide and narrow.kind == wide.kind == "int" and narrow.bits <= wide.bits):
            raise VerifyException(f"'{self.name}' widens an integer, not {narrow} to {wide}")


class SextOp(_Extension):
    """Widens a signed integer."""

    name = "neura.sext"


class ZextOp(_Extension):
    """Widens an unsigned integer."""

    name = "neura.zext"


class CastOp(ArrayOp):
    """Converts a value in the way that `cast_type` names."""

    name = "neura.cast"

    def verify_types(self) -> None:
        source, result = (source_value_type(s, self) for s in (self.sources[0], self.result))
        if source is None or result is None:
            return
        if self.kind == "bitcast":
            fits = source.bits * max(1, source.lanes) == result.bits * max(1, result.lanes)
        else:
            wanted = self.kind.startswith("fp"), self.kind.endswith(("fp", "fpext", "fptrunc"))
            found = source.kind == "float", result.kind == "float"
            fits = found == wanted and source.lanes == result.lanes
        if not fits:
            raise VerifyException(f"the cast '{self.kind}' cannot turn {source} into {result}")


class _FloatExtreme(ArrayOp):
    """Written `neura.fmax<"maxnum">(%a, %b : f32) : f32 -> f32`."""

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        with parser.in_angle_brackets():
            kind = StringAttr(parser.parse_str_literal())
        with parser.in_parens():
            first = parser.parse_unresolved_operand()
            rest = syntax.parse_typed(parser) if parser.parse_optional_punctuation(",") else []
        attributes = parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        operands = syntax.parse_types_of(parser, [first]) + rest
        parser.parse_punctuation("->")
        return cls.create(
            operands=operands,
            result_types=[parser.parse_type()],
            properties={cls.definition.kind_key: kind},
            attributes=attributes,
        )

    def print(self, printer: Printer) -> None:
        syntax.print_names(printer, self.operands[:1], f'<"{self.kind}">(')
        syntax.print_typed(printer, self.operands[1:], ", ")
        printer.print_string(")")
        printer.print_op_attributes(self.attributes)
        syntax.print_types(printer, self.operands[:1])
        syntax.print_types(printer, self.results, " -> ")

    def verify_types(self) -> None:
        if not self.operands:
            raise VerifyException(f"'{self.name}' needs an operand")
        super().verify_types()


class FminOp(_FloatExtreme):
    """The lesser of two floats. `minnum` passes over a NaN; `minimum` gives it."""

    name = "neura.fmin"


class FmaxOp(_FloatExtreme):
    """The greater of two floats. `maxnum` passes over a NaN; `maximum` gives it."""

    name = "neura.fmax"


class CallOp(ArrayOp):
    """A special function: one op on a `call-<name>` unit, meaning the body of `callee`."""

    name = "neura.call"
    property_keys = ("callee",)

    @property
    def callee(self) -> str:
        return self.symbol("callee")

    @property
    def units(self) -> tuple[str, ...]:
        """The attribute `unit` names it where the callee's name is mangled."""
        return (string_attribute(self, "unit") or f"call-{self.callee}",)

    def verify_types(self) -> None:
        _ = self.callee


class AssertOp(ArrayOp):
    """Stops the run with the text `msg` if its source is true and 0."""

    name = "neura.assert"
    property_keys = ("msg",)
    value_count = 0
    traits = traits_def(MayStop())

    @property
    def message(self) -> str:
        return string_attribute(self, "msg") or ""

    def verify_types(self) -> None:
        self.verify_condition(self.sources[0])


class FusedOp(ArrayOp):
    """Several ops on one tile. It runs its body, predicates included, on its sources."""

    name = "neura.fused_op"
    property_keys = ("frequency", "pattern_id", "pattern_name")
    value_count = None
    traits = traits_def(IsolatedFromAbove(), RecursiveMemoryEffect())

    @property
    def body(self) -> Block:
        return self.regions[0].block

    @property
    def members(self) -> Sequence[ArrayOp]:
        return [op for op in self.body.ops if isinstance(op, ArrayOp)]

    @property
    def pattern_name(self) -> str:
        return string_attribute(self, "pattern_name") or ""

    @property
    def fusion_class(self) -> str | None:
        """The class whose tiles run it. A mined op has none."""
        return string_attribute(self, "fusion_class")

    @property
    def units(self) -> tuple[str, ...]:
        return (f"complex-{self.fusion_class}" if self.fusion_class else "complex",)

    def verify_types(self) -> None:
        if len(self.regions) != 1 or len(self.regions[0].blocks) != 1:
            raise VerifyException("'neura.fused_op' needs a body of one block")
        if not isinstance(end := self.body.last_op, YieldOp):
            raise VerifyException("the body of 'neura.fused_op' must end in 'neura.yield'")
        verify_types_match("the body's arguments", self.body.args, self.operands)
        verify_types_match("the yielded values", end.outputs, self.results)


@cache
def table_op(name: str) -> type[ArrayOp]:
    """The class of a row of the op table that needs no code of its own."""
    class_name = "".join(map(str.capitalize, name.replace(".", "_").split("_"))) + "Op"
    return type(class_name, (ArrayOp,), {"name": f"neura.{name}"})
