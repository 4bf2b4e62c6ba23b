"""The `keyword(%a, %b : t, u)` operand groups that Taskflow ops are written with."""

from collections.abc import Sequence

from xdsl.ir import SSAValue
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException


def parse_group(parser: Parser, keyword: str) -> Sequence[SSAValue]:
    """The operands of the group, or none if it is left out."""
    if parser.parse_optional_keyword(keyword) is None:
        return ()
    with parser.in_parens():
        start = parser.pos
        bare = parser.Delimiter.NONE
        operands = parser.parse_comma_separated_list(bare, parser.parse_unresolved_operand)
        parser.parse_punctuation(":")
        types = parser.parse_comma_separated_list(bare, parser.parse_type)
    return parser.resolve_operands(operands, types, start)


def print_group(printer: Printer, keyword: str, operands: Sequence[SSAValue]) -> None:
    if not operands:
        return
    printer.print_string(f" {keyword}")
    with printer.in_parens():
        printer.print_list(operands, printer.print_ssa_value)
        printer.print_string(" : ")
        printer.print_list((operand.type for operand in operands), printer.print_attribute)


def require_same_types(rule: str, found: Sequence[SSAValue], wanted: Sequence[SSAValue]) -> None:
    if [value.type for value in found] != [value.type for value in wanted]:
        raise VerifyException(f"{rule}: expected ({_types(wanted)}), found ({_types(found)})")


def _types(values: Sequence[SSAValue]) -> str:
    return ", ".join(str(value.type) for value in values)
