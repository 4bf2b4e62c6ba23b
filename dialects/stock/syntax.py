"""What the syntax of several stock ops has in common."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import TypeVar

from xdsl.dialect_interfaces import DialectInterface
from xdsl.dialect_interfaces.constant_materialization import ConstantMaterializationInterface
from xdsl.ir import Attribute, Block, Dialect, Operation, Region
from xdsl.irdl import IRDLOperation
from xdsl.irdl.declarative_assembly_format import FormatProgram
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.traits import IsTerminator

from ..printer import PRINTERS, MlirPrinter

_Item = TypeVar("_Item")
_Op = TypeVar("_Op", bound=Operation)
Parse = Callable[[Parser], Operation]


def with_parsers(
    dialect: Dialect, parsers: Mapping[type[Operation], Parse], *more: type[Operation]
) -> Dialect:
    """One of xDSL's dialects with other parsers for some ops, and with `more` ops or other ones."""

    def replaced(kind: type[Operation]) -> type[Operation]:
        if kind not in parsers:
            return kind
        return type(kind.__name__, (kind,), {"parse": staticmethod(parsers[kind])})

    kinds = {kind.name: replaced(kind) for kind in (*dialect.operations, *more)}
    materializer = dialect.get_interface(ConstantMaterializationInterface)  # type: ignore[type-abstract]
    interfaces: list[DialectInterface] = [materializer] if materializer else []
    return Dialect(dialect.name, list(kinds.values()), list(dialect.attributes), interfaces)


def extends(parent: type[Operation]) -> Callable[[type[_Op]], type[_Op]]:
    """Makes an op's class a subclass of xDSL's for that op, so that patterns on xDSL's match it.

    IRDL cannot redefine the fields of a finished class, so ours is defined first and mixed in.
    """

    def mixed(kind: type[_Op]) -> type[_Op]:
        fields = {"__doc__": kind.__doc__, "__module__": kind.__module__}
        return type(kind.__name__, (kind, parent), fields)

    return mixed


def use_format(kind: type[IRDLOperation], format: str) -> Parse:
    """Prints an op in a declarative assembly format, and gives the parser of that format."""

    @cache
    def program() -> FormatProgram:
        return FormatProgram.from_str(format, kind.get_irdl_definition())

    PRINTERS[kind.name] = lambda op, printer: program().print(printer, op)
    return lambda parser: program().parse(parser, kind)


def parse_in_parens(parser: Parser, item: Callable[[], _Item]) -> list[_Item]:
    return parser.parse_comma_separated_list(Parser.Delimiter.PAREN, item)


def parse_conversion(
    parser: Parser, kind: type[_Op], name: UnresolvedOperand, properties: Mapping[str, Attribute]
) -> _Op:
    """The end of an op with one operand: `{...} : T to U`."""
    attributes = parser.parse_optional_attr_dict()
    parser.parse_punctuation(":")
    source, _, result = parser.parse_type(), parser.parse_keyword("to"), parser.parse_type()
    return kind.create(
        operands=[parser.resolve_operand(name, source)],
        result_types=[result],
        properties=properties,
        attributes=attributes,
    )


def parse_arrow_types(parser: Parser) -> list[Attribute]:
    """`-> T`, `-> (T, U)`, or nothing."""
    if not parser.parse_optional_punctuation("->"):
        return []
    listed = parser.parse_optional_comma_separated_list(Parser.Delimiter.PAREN, parser.parse_type)
    return [parser.parse_type()] if listed is None else list(listed)


def arrow_text(printer: MlirPrinter, types: Sequence[Attribute]) -> str:
    text = printer.texts_of(types)
    return "" if not types else f" -> {text}" if len(types) == 1 else f" -> ({text})"


def parse_body(
    parser: Parser, end: type[Operation], arguments: Sequence[Parser.Argument] = ()
) -> Region:
    """A region whose last block may leave out an `end` that has no operands."""
    region = parser.parse_region(arguments or None)
    if (block := region.last_block) is None:
        region.add_block(block := Block())
    if block.last_op is None or not block.last_op.has_trait(IsTerminator):
        block.add_op(end.create())
    return region


def print_branches(op: Operation, printer: MlirPrinter) -> None:
    """The regions and attributes of an if."""
    for keyword, region in zip((" ", " else "), op.regions, strict=True):
        if region.first_block is not None:
            printer.print_string(keyword)
            printer.print_region(region, False, False, bool(op.results))
    printer.print_op_attributes(op.attributes)
