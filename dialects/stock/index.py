"""The index dialect: arith's integer ops on `index`, which has 64 bits here."""

from __future__ import annotations

from typing import ClassVar, Self

from xdsl.dialects.builtin import IndexType, IntegerAttr, IntegerType, i1
from xdsl.ir import Data, Dialect, SpacedOpaqueSyntaxAttribute
from xdsl.irdl import (
    AnyOf,
    IRDLOperation,
    irdl_attr_definition,
    irdl_op_definition,
    operand_def,
    prop_def,
    result_def,
    traits_def,
)
from xdsl.parser import AttrParser, Parser
from xdsl.printer import Printer
from xdsl.traits import NoMemoryEffect, Pure
from xdsl.utils.exceptions import VerifyException

from ..printer import MlirPrinter

_PREDICATES = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")
_AS_IN_ARITH = {
    **{name: f"{name}i" for name in ("add", "sub", "mul", "and", "or", "xor", "shl")},
    **{
        f"{name}{sign}": f"{name}{sign}i"
        for name in ("div", "ceildiv", "rem", "max", "min", "shr")
        for sign in "su"
    },
    "floordivs": "floordivsi",
}


@irdl_attr_definition
class PredicateAttr(Data[str], SpacedOpaqueSyntaxAttribute):
    """Written `#index<cmp_predicate slt>`."""

    name = "index.cmp_predicate"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> str:
        if (word := parser.parse_identifier()) not in _PREDICATES:
            parser.raise_error(f"expected one of {', '.join(_PREDICATES)}, not '{word}'")
        return word

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(self.data)


@irdl_op_definition
class BinaryOp(IRDLOperation):
    """An op on two indices that means the same as the arith op `ARITH`."""

    name = "index.binary"
    ARITH: ClassVar[str]

    lhs = operand_def(IndexType)
    rhs = operand_def(IndexType)
    result = result_def(IndexType)
    traits = traits_def(NoMemoryEffect())  # and not Pure, since a division may trap
    assembly_format = "$lhs `,` $rhs attr-dict"


@irdl_op_definition
class CmpOp(IRDLOperation):
    """Compares two indices."""

    name = "index.cmp"

    lhs = operand_def(IndexType)
    rhs = operand_def(IndexType)
    pred = prop_def(PredicateAttr)
    result = result_def(i1)
    traits = traits_def(Pure())

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        predicate = PredicateAttr(PredicateAttr.parse_parameter(parser))
        start = parser.pos
        names = parser.parse_op_args_list()
        return cls.create(
            operands=parser.resolve_operands(names, [IndexType()] * 2, start),
            result_types=[i1],
            properties={"pred": predicate},
            attributes=parser.parse_optional_attr_dict(),
        )

    def print(self, printer: Printer) -> None:
        assert isinstance(printer, MlirPrinter)
        printer.print_string(f" {self.pred.data}({printer.names_of(self.operands)})")
        printer.print_op_attributes(self.attributes)


@irdl_op_definition
class CastSOp(IRDLOperation):
    """Converts between an index and an integer, extending its sign."""

    name = "index.casts"

    input = operand_def(AnyOf.get(IndexType, IntegerType))
    output = result_def(AnyOf.get(IndexType, IntegerType))
    traits = traits_def(Pure())
    assembly_format = "$input attr-dict `:` type($input) `to` type($output)"

    def verify_(self) -> None:
        if (self.input.type == IndexType()) == (self.output.type == IndexType()):
            raise VerifyException("it must convert between an index and an integer")

    @property
    def is_signed(self) -> bool:
        return self.name == CastSOp.name


class CastUOp(CastSOp):
    """Converts between an index and an integer, extending it with zeros."""

    name = "index.castu"


@irdl_op_definition
class ConstantOp(IRDLOperation):
    """An index that is known."""

    name = "index.constant"

    value = prop_def(IntegerAttr.constr(type=IndexType()))
    result = result_def(IndexType)
    traits = traits_def(Pure())
    assembly_format = "attr-dict $value"

    def result_names(self) -> list[tuple[str, int]]:
        return [(f"idx{self.value.value.data}", 1)]


@irdl_op_definition
class BoolConstantOp(IRDLOperation):
    """An i1 that is known."""

    name = "index.bool.constant"

    value = prop_def(IntegerAttr.constr(type=i1))
    result = result_def(i1)
    traits = traits_def(Pure())
    assembly_format = "attr-dict $value"

    def result_names(self) -> list[tuple[str, int]]:
        return [("true" if self.value.value.data else "false", 1)]


@irdl_op_definition
class SizeOfOp(IRDLOperation):
    """The bits of an index."""

    name = "index.sizeof"
    BITS: ClassVar[int] = 64

    result = result_def(IndexType)
    traits = traits_def(Pure())
    assembly_format = "attr-dict"


Index = Dialect(
    "index",
    [
        *(
            type(name, (BinaryOp,), {"name": f"index.{name}", "ARITH": f"arith.{arith}"})
            for name, arith in _AS_IN_ARITH.items()
        ),
        *(CmpOp, CastSOp, CastUOp, ConstantOp, BoolConstantOp, SizeOfOp),
    ],
    [PredicateAttr],
)
