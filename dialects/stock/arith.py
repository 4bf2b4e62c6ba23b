"""The arith ops that xDSL lacks, or has in a narrower form than MLIR."""

from __future__ import annotations

from functools import partial

from xdsl.dialects import arith
from xdsl.dialects.builtin import IndexType, IntegerAttr, ShapedType, i1, i32
from xdsl.ir import Attribute, Operation
from xdsl.irdl import IRDLOperation, irdl_op_definition, operand_def, result_def, traits_def
from xdsl.parser import Parser
from xdsl.traits import Pure
from xdsl.utils.exceptions import VerifyException

from ..attribute_parser import parse_bracketed
from ..printer import PRINTERS, MlirPrinter
from .syntax import parse_conversion, with_parsers
from .understood import ROUNDING_MODES


@irdl_op_definition
class RemfOp(arith.FloatingPointLikeBinaryOperation):
    """The remainder of a float division, with the sign of the dividend."""

    name = "arith.remf"
    traits = traits_def(Pure())


@irdl_op_definition
class IndexCastUIOp(IRDLOperation):
    """Converts between an index and an unsigned integer."""

    name = "arith.index_castui"

    input = operand_def(arith.signlessIntegerLike)
    result = result_def(arith.signlessIntegerLike)
    traits = traits_def(Pure())
    assembly_format = "$input attr-dict `:` type($input) `to` type($result)"

    def verify_(self) -> None:
        if (self.input.type == IndexType()) == (self.result.type == IndexType()):
            raise VerifyException("it must convert between an index and an integer")


class SelectOp(arith.SelectOp):
    """A select whose condition may have a lane for each of its values' lanes."""

    def verify_(self) -> None:
        types = (*self.operand_types, *self.result_types)
        if len(self.operands) != 3 or not isinstance(types[0], ShapedType):
            return super().verify_()
        condition, *values = types
        shapes = {type.get_shape() if isinstance(type, ShapedType) else None for type in types}
        if len(set(values)) > 1 or len(shapes) > 1 or getattr(condition, "element_type", 0) != i1:
            raise VerifyException(f"a {condition} cannot choose between its values")
        return None

    @classmethod
    def parse(cls, parser: Parser) -> SelectOp:
        start, plain = parser.pos, Parser.Delimiter.NONE
        names = parser.parse_comma_separated_list(plain, parser.parse_unresolved_operand)
        attributes = parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        types: list[Attribute] = [i1, *parser.parse_comma_separated_list(plain, parser.parse_type)]
        operands = parser.resolve_operands(names, [*types[-2:], types[-1]], start)
        return cls.create(operands=operands, result_types=types[-1:], attributes=attributes)


def _print_select(op: Operation, printer: MlirPrinter) -> None:
    printer.print_string(f" {printer.names_of(op.operands)}")
    printer.print_op_attributes(op.attributes)
    types = op.operand_types[:2]
    printer.print_string(f" : {printer.texts_of(types[types[0] == i1 :])}")


def _parse_comparison(parser: Parser, is_float: bool) -> Operation:
    predicate = parser.parse_identifier_or_str_literal()
    parser.parse_punctuation(",")
    start, plain = parser.pos, Parser.Delimiter.NONE
    names = parser.parse_comma_separated_list(plain, parser.parse_unresolved_operand)
    flags = arith.FastMathFlagsAttr("none")
    if is_float and parser.parse_optional_keyword("fastmath"):
        flags = arith.FastMathFlagsAttr(arith.FastMathFlagsAttr.parse_parameter(parser))
    attributes = parser.parse_optional_attr_dict()
    parser.parse_punctuation(":")
    left, right = parser.resolve_operands(names, [parser.parse_type()] * 2, start)
    comparison = (
        arith.CmpfOp(left, right, predicate, flags)
        if is_float
        else arith.CmpiOp(left, right, predicate)
    )
    comparison.attributes |= attributes
    return comparison


def _print_comparison(op: arith.CmpiOp | arith.CmpfOp, printer: MlirPrinter) -> None:
    is_float = isinstance(op, arith.CmpfOp)
    names = arith.CMPF_COMPARISON_OPERATIONS if is_float else arith.CMPI_COMPARISON_OPERATIONS
    printer.print_string(f" {names[op.predicate.value.data]}, {printer.names_of(op.operands)}")
    if isinstance(op, arith.CmpfOp) and op.fastmath.data:
        printer.print_string(" fastmath")
        op.fastmath.print_parameter(printer)
    printer.print_op_attributes(op.attributes)
    printer.print_string(f" : {printer.text_of(op.lhs.type)}")


def _print_with_overflow(op: Operation, printer: MlirPrinter) -> None:
    found = op.properties.get("overflowFlags")
    given = found.data if isinstance(found, arith.IntegerOverflowAttr) else ()
    flags = ", ".join(flag.value for flag in arith.IntegerOverflowFlag if flag in given)
    printer.print_string(f" {printer.names_of(op.operands)}{flags and f' overflow<{flags}>'}")
    printer.print_op_attributes(op.attributes)
    printer.print_string(f" : {printer.texts_of(op.result_types)}")


def _parse_cast(parser: Parser, kind: type[Operation]) -> Operation:
    """A cast with its flags, which xDSL lacks. All but the rounding mode are only promises."""
    name, properties = parser.parse_unresolved_operand(), dict[str, Attribute]()
    while (start := parser.pos) and (word := parser.parse_optional_identifier()):
        if word in ROUNDING_MODES:
            properties["roundingmode"] = IntegerAttr(ROUNDING_MODES.index(word), i32)
        elif word in ("fastmath", "overflow"):
            parse_bracketed(parser, "<", ">")
        elif word not in ("nneg", "exact"):
            parser.raise_error(f"'{kind.name}' has no flag '{word}'", start)
    return parse_conversion(parser, kind, name, properties)


_FLAGGED_CASTS = (arith.ExtFOp, arith.TruncFOp, arith.TruncIOp, arith.ExtUIOp, arith.UIToFPOp)
PRINTERS.update({f"arith.{name}i": _print_with_overflow for name in ("add", "sub", "mul", "shl")})
PRINTERS.update(
    {
        "arith.select": _print_select,
        "arith.cmpi": _print_comparison,
        "arith.cmpf": _print_comparison,
    }
)
Arith = with_parsers(
    arith.Arith,
    {
        kind: partial(_parse_comparison, is_float=kind is arith.CmpfOp)
        for kind in (arith.CmpfOp, arith.CmpiOp)
    }
    | {kind: partial(_parse_cast, kind=kind) for kind in _FLAGGED_CASTS},
    RemfOp,
    IndexCastUIOp,
    SelectOp,
)
