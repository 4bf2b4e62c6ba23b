"""Pieces of custom syntax that several ops share."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from xdsl.dialects.builtin import DenseArrayBase, IntegerType, i32
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException

SEGMENTS = "operandSegmentSizes"


@lru_cache(maxsize=1024)  # xDSL takes longer to make and verify one than to make an op
def dense_array(type: IntegerType, values: tuple[int, ...]) -> DenseArrayBase:
    return DenseArrayBase.from_list(type, values)


def segments(*sizes: int) -> dict[str, Attribute]:
    """The property that says how many operands each group has."""
    return {SEGMENTS: dense_array(i32, sizes)}


def int_array(attribute: Attribute | None) -> tuple[int, ...] | None:
    if not isinstance(attribute, DenseArrayBase):
        return None
    return tuple(map(int, attribute.get_values()))


def operand_group(op: Operation, index: int) -> tuple[SSAValue, ...]:
    sizes = int_array(op.get_attr_or_prop(SEGMENTS)) or (0,) * (index + 1)
    start = sum(sizes[:index])
    return tuple(op.operands)[start : start + sizes[index]]


def verify_groups(op: Operation, count: int) -> None:
    sizes = int_array(op.get_attr_or_prop(SEGMENTS)) or (0,) * count
    if len(sizes) != count or min(sizes) < 0 or sum(sizes) != len(op.operands):
        raise VerifyException(
            f"{SEGMENTS} must split the {len(op.operands)} operands into {count} groups"
        )


def parse_names(parser: Parser) -> list[UnresolvedOperand]:
    """`%a, %b`, or nothing."""
    names = parser.parse_optional_undelimited_comma_separated_list(
        parser.parse_optional_unresolved_operand, parser.parse_unresolved_operand
    )
    return names or []


def parse_types(parser: Parser) -> list[Attribute]:
    return parser.parse_comma_separated_list(Parser.Delimiter.NONE, parser.parse_type)


def parse_types_of(parser: Parser, names: Sequence[UnresolvedOperand]) -> list[SSAValue]:
    """The types of `names`, of which there may be none."""
    return list(parser.resolve_operands(names, parse_types(parser) if names else [], parser.pos))


def parse_typed(parser: Parser) -> list[SSAValue]:
    """`%a, %b : i32, f32`, or nothing."""
    if names := parse_names(parser):
        parser.parse_punctuation(":")
    return parse_types_of(parser, names)


def parse_clause(parser: Parser, keyword: str) -> list[SSAValue]:
    """`keyword(%a, %b : i32, f32)`, or nothing."""
    if not parser.parse_optional_keyword(keyword):
        return []
    with parser.in_parens():
        return parse_typed(parser)


def parse_keyword_attributes(parser: Parser) -> dict[str, Attribute]:
    """`attributes {...}`, or nothing."""
    found = parser.parse_optional_attr_dict_with_keyword()
    return dict(found.data) if found else {}


def print_names(printer: Printer, values: Sequence[SSAValue], before: str = " ") -> None:
    if values:
        printer.print_string(before)
        printer.print_list(values, printer.print_ssa_value)


def print_types(printer: Printer, values: Sequence[SSAValue], before: str = " : ") -> None:
    if values:
        printer.print_string(before)
        printer.print_list((value.type for value in values), printer.print_attribute)


def print_typed(printer: Printer, values: Sequence[SSAValue], before: str = " ") -> None:
    print_names(printer, values, before)
    print_types(printer, values)


def print_clause(printer: Printer, keyword: str, values: Sequence[SSAValue]) -> None:
    if values:
        print_typed(printer, values, f" {keyword}(")
        printer.print_string(")")


def print_attributes(printer: Printer, op: Operation, keyword: bool = False) -> None:
    printer.print_op_attributes(
        op.properties | op.attributes, reserved_attr_names=(SEGMENTS,), print_keyword=keyword
    )
