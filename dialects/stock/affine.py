"""MLIR's syntax for the affine ops: subscripts with dims and symbols, `affine.if` and `max`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import cast

from xdsl.dialects import affine
from xdsl.dialects.builtin import (
    AffineMapAttr,
    AffineSetAttr,
    IndexType,
    MemRefType,
)
from xdsl.ir import Attribute, Operation, Region, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.parser import Parser
from xdsl.traits import Pure

from ..printer import PRINTERS, MlirPrinter
from .affine_parallel import ParallelOp
from .affine_parser import Subscripts
from .affine_text import expression_texts
from .syntax import (
    arrow_text,
    parse_arrow_types,
    parse_body,
    print_branches,
    with_parsers,
)

_ON_VECTORS = (affine.VectorLoadOp, affine.VectorStoreOp)
_ACCESSES = (affine.LoadOp, affine.StoreOp, *_ON_VECTORS)


@irdl_op_definition
class MaxOp(IRDLOperation):
    """The greatest of a map's results."""

    name = "affine.max"

    arguments = var_operand_def(IndexType)
    result = result_def(IndexType)
    map = prop_def(AffineMapAttr)
    traits = traits_def(Pure())


def _parse_access(parser: Parser, kind: type[Operation]) -> Operation:
    is_store = kind in (affine.StoreOp, affine.VectorStoreOp)
    stored = [parser.parse_unresolved_operand()] if is_store else []
    if is_store:
        parser.parse_punctuation(",")
    name = parser.parse_unresolved_operand()
    subscripts = Subscripts(parser)
    results = parser.parse_comma_separated_list(Parser.Delimiter.SQUARE, subscripts.parse)
    map, indices = subscripts.applied(results)
    attributes = parser.parse_optional_attr_dict()
    parser.parse_punctuation(":")
    if not isinstance(type := parser.parse_type(), MemRefType):
        parser.raise_error(f"expected a memref type, not {type}")
    element = cast(MemRefType[Attribute], type).element_type
    if kind in _ON_VECTORS:
        parser.parse_punctuation(",")
        element = parser.parse_type()
    values = [parser.resolve_operand(value, element) for value in stored]
    return kind.create(
        operands=[*values, parser.resolve_operand(name, type), *indices],
        result_types=[] if is_store else [element],
        properties={"map": map},
        attributes=attributes,
    )


def _print_access(op: affine.LoadOp | affine.StoreOp, printer: MlirPrinter) -> None:
    names = [printer.name_of(index) for index in op.indices]
    leading = printer.names_of(op.operands[: len(op.operands) - len(names)])
    printer.print_string(f" {leading}[{expression_texts(op.map.data, names)}]")
    printer.print_op_attributes(op.attributes)
    vector = (op.results or op.operands)[:1] if isinstance(op, _ON_VECTORS) else ()
    printer.print_string(f" : {printer.texts_of(value.type for value in (op.memref, *vector))}")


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
    printer.print_string(f"({printer.names_of(dims)})")
    if symbols:
        printer.print_string(f"[{printer.names_of(symbols)}]")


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


def _parse_if(parser: Parser) -> Operation:
    condition, operands = _parse_applied(parser, AffineSetAttr)
    types, then = parse_arrow_types(parser), parse_body(parser, affine.YieldOp)
    has_else = parser.parse_optional_keyword("else")
    otherwise = parse_body(parser, affine.YieldOp) if has_else else Region()
    return affine.IfOp.create(
        operands=operands,
        result_types=types,
        properties={"condition": condition},
        regions=[then, otherwise],
        attributes=parser.parse_optional_attr_dict(),
    )


def _print_if(op: affine.IfOp, printer: MlirPrinter) -> None:
    _print_applied(printer, op.condition, op.operands)
    printer.print_string(arrow_text(printer, op.result_types))
    print_branches(op, printer)


_PARSERS: dict[type[Operation], Callable[[Parser], Operation]] = {
    **{kind: partial(_parse_access, kind=kind) for kind in _ACCESSES},
    affine.IfOp: _parse_if,
    **{kind: _map_parser(kind) for kind in (affine.ApplyOp, affine.MinOp, MaxOp)},
}
PRINTERS.update(
    {
        **{kind.name: _print_access for kind in _ACCESSES},
        "affine.if": _print_if,
        **dict.fromkeys(("affine.apply", "affine.min", "affine.max"), _print_map_op),
    }
)

Affine = with_parsers(affine.Affine, _PARSERS, MaxOp, ParallelOp)
