"""MLIR's syntax for the affine ops: subscripts with dims and symbols, `affine.if` and `max`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, cast

from xdsl.dialects import affine
from xdsl.dialects.builtin import (
    AffineMapAttr,
    AffineSetAttr,
    IndexType,
    IntegerAttr,
    MemRefType,
)
from xdsl.ir import Attribute, Dialect, Operation, Region, SSAValue
from xdsl.ir.affine import AffineExpr, AffineMap
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.parser import Parser
from xdsl.parser.affine_parser import AffineParser
from xdsl.traits import Pure

from neura.dialects.printer import PRINTERS, MlirPrinter
from neura.dialects.stock.affine_text import expression_text


@irdl_op_definition
class MaxOp(IRDLOperation):
    """The greatest of a map's results."""

    name = "affine.max"

    arguments = var_operand_def(IndexType)
    result = result_def(IndexType)
    map = prop_def(AffineMapAttr)
    traits = traits_def(Pure())


def _parse_subscripts(parser: Parser) -> tuple[AffineMapAttr, list[SSAValue]]:
    """`[%i + symbol(%n), 0]`"""
    dims: list[SSAValue] = []
    symbols: list[SSAValue] = []

    def place(values: list[SSAValue], value: SSAValue) -> int:
        if value not in values:
            values.append(value)
        return values.index(value)

    def parse_name() -> AffineExpr | None:
        if parser.parse_optional_keyword("symbol"):
            with parser.in_parens():
                return AffineExpr.symbol(place(symbols, parser.parse_operand(IndexType())))
        value = parser.parse_optional_operand(IndexType())
        return None if value is None else AffineExpr.dimension(place(dims, value))

    inner = AffineParser(parser._parser_state)
    results = parser.parse_comma_separated_list(
        Parser.Delimiter.SQUARE, lambda: inner._parse_affine_expr(parse_name)
    )
    return AffineMapAttr(AffineMap(len(dims), len(symbols), tuple(results))), dims + symbols


def _parse_access(parser: Parser, is_store: bool) -> Operation:
    stored = [parser.parse_unresolved_operand()] if is_store else []
    if is_store:
        parser.parse_punctuation(",")
    name = parser.parse_unresolved_operand()
    map, indices = _parse_subscripts(parser)
    attributes = parser.parse_optional_attr_dict()
    parser.parse_punctuation(":")
    if not isinstance(type := parser.parse_type(), MemRefType):
        parser.raise_error(f"expected a memref type, not {type}")
    element = cast(MemRefType[Attribute], type).element_type
    values = [parser.resolve_operand(value, element) for value in stored]
    return (affine.StoreOp if is_store else affine.LoadOp).create(
        operands=[*values, parser.resolve_operand(name, type), *indices],
        result_types=[] if is_store else [element],
        properties={"map": map},
        attributes=attributes,
    )


def _print_access(op: affine.LoadOp | affine.StoreOp, printer: MlirPrinter) -> None:
    map, names = op.map.data, [printer.name_of(index) for index in op.indices]
    dims, symbols = names[: map.num_dims], [f"symbol({name})" for name in names[map.num_dims :]]
    leading = map_names(printer, op.operands[: len(op.operands) - len(names)])
    subscripts = ", ".join(expression_text(result, dims, symbols) for result in map.results)
    printer.print_string(f" {leading}[{subscripts}]")
    printer.print_op_attributes(op.attributes)
    printer.print_string(" : ")
    printer.print_attribute(op.memref.type)


def map_names(printer: MlirPrinter, values: Sequence[SSAValue]) -> str:
    return ", ".join(map(printer.name_of, values))


def _parse_applied(parser: Parser, kind: type[Attribute]) -> tuple[Attribute, list[SSAValue]]:
    """`#map(%i)[%n]`, or the same with a set."""
    start, applied = parser.pos, parser.parse_attribute()
    if not isinstance(applied, kind) or not isinstance(applied, AffineMapAttr | AffineSetAttr):
        parser.raise_error(f"expected an {kind.name}", start)

    def operand() -> SSAValue:
        return parser.parse_operand(IndexType())

    dims = parser.parse_comma_separated_list(Parser.Delimiter.PAREN, operand)
    symbols = parser.parse_optional_comma_separated_list(Parser.Delimiter.SQUARE, operand) or []
    wanted = applied.data.num_dims, applied.data.num_symbols
    if (len(dims), len(symbols)) != wanted:
        parser.raise_error(f"the {kind.name} takes {wanted[0]} dims and {wanted[1]} symbols", start)
    return applied, dims + symbols


def _print_applied(
    printer: MlirPrinter, applied: AffineMapAttr | AffineSetAttr, operands: Sequence[SSAValue]
) -> None:
    dims, symbols = operands[: applied.data.num_dims], operands[applied.data.num_dims :]
    printer.print_string(" ")
    printer.print_attribute(applied)
    printer.print_string(f"({map_names(printer, dims)})")
    if symbols:
        printer.print_string(f"[{map_names(printer, symbols)}]")


def _map_parser(kind: type[Operation]) -> Callable[[Parser], Operation]:
    def parse(parser: Parser) -> Operation:
        map, operands = _parse_applied(parser, AffineMapAttr)
        return kind.create(
            operands=operands,
            result_types=[IndexType()],
            properties={"map": map},
            attributes=parser.parse_optional_attr_dict(),
        )

    return parse


def _print_map_op(op: affine.ApplyOp | affine.MinOp | MaxOp, printer: MlirPrinter) -> None:
    _print_applied(printer, op.map, op.operands)
    printer.print_op_attributes(op.attributes)


def _parse_branch(parser: Parser) -> Region:
    region = parser.parse_region(())
    if not isinstance((block := region.blocks[-1]).last_op, affine.YieldOp):
        block.add_op(affine.YieldOp.get())
    return region


def _parse_if(parser: Parser) -> Operation:
    condition, operands = _parse_applied(parser, AffineSetAttr)
    types: list[Attribute] = []
    if parser.parse_optional_punctuation("->"):
        listed = parser.parse_optional_comma_separated_list(
            Parser.Delimiter.PAREN, parser.parse_type
        )
        types = [parser.parse_type()] if listed is None else listed
    then = _parse_branch(parser)
    otherwise = _parse_branch(parser) if parser.parse_optional_keyword("else") else Region()
    return affine.IfOp.create(
        operands=operands,
        result_types=types,
        properties={"condition": condition},
        regions=[then, otherwise],
        attributes=parser.parse_optional_attr_dict(),
    )


def _print_if(op: affine.IfOp, printer: MlirPrinter) -> None:
    _print_applied(printer, op.condition, op.operands)
    if op.results:
        types = ", ".join(map(printer.text_of, op.result_types))
        printer.print_string(f" -> {types}" if len(op.results) == 1 else f" -> ({types})")
    for keyword, region in ((" ", op.then_region), (" else ", op.else_region)):
        if region.first_block is not None:
            printer.print_string(keyword)
            printer.print_region(region, False, False, bool(op.results))
    printer.print_op_attributes(op.attributes)


def _parse_for(parser: Parser) -> Operation:
    start, loop = parser.pos, affine.ForOp.parse(parser)
    if cast(IntegerAttr[Any], loop.step).value.data < 1:
        parser.raise_error("the step of 'affine.for' must be positive", start)
    return loop


_PARSERS: dict[type[Operation], Callable[[Parser], Operation]] = {
    affine.LoadOp: lambda parser: _parse_access(parser, is_store=False),
    affine.StoreOp: lambda parser: _parse_access(parser, is_store=True),
    affine.IfOp: _parse_if,
    affine.ForOp: _parse_for,
    **{kind: _map_parser(kind) for kind in (affine.ApplyOp, affine.MinOp, MaxOp)},
}
PRINTERS.update(
    {
        "affine.load": _print_access,
        "affine.store": _print_access,
        "affine.if": _print_if,
        **dict.fromkeys(("affine.apply", "affine.min", "affine.max"), _print_map_op),
    }
)


def _with_parser(kind: type[Operation]) -> type[Operation]:
    parse = _PARSERS.get(kind)
    return type(kind.__name__, (kind,), {"parse": staticmethod(parse)}) if parse else kind


Affine = Dialect("affine", [*map(_with_parser, (*affine.Affine.operations, MaxOp))])
