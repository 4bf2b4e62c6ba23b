"""MLIR's syntax for the scf ops."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from xdsl.dialects import scf
from xdsl.dialects.builtin import (
    DenseArrayBase,
    IndexType,
    IntegerAttr,
    IntegerType,
    UnitAttr,
    i1,
    i64,
)
from xdsl.ir import Attribute, Operation, Region, SSAValue
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.rewriter import InsertPoint, Rewriter

from ..location import locate
from ..printer import PRINTERS, MlirPrinter
from .syntax import (
    arrow_text,
    parse_arrow_types,
    parse_body,
    parse_in_parens,
    print_branches,
    with_parsers,
)

_Assignment = tuple[Parser.UnresolvedArgument, UnresolvedOperand]


def _parse_assignment(parser: Parser) -> _Assignment:
    name = parser.parse_argument(expect_type=False)
    parser.parse_punctuation("=")
    return name, parser.parse_unresolved_operand()


def _parse_assignments(parser: Parser) -> list[_Assignment]:
    """`(%a = %x, %b = %y)`, or nothing."""
    paren = Parser.Delimiter.PAREN
    return (
        parser.parse_optional_comma_separated_list(paren, lambda: _parse_assignment(parser)) or []
    )


def _resolve(
    parser: Parser, pairs: Sequence[_Assignment], types: Sequence[Attribute]
) -> tuple[list[Parser.Argument], Sequence[SSAValue]]:
    values = parser.resolve_operands([value for _, value in pairs], types, parser.pos)
    return [name.resolve(type) for (name, _), type in zip(pairs, types, strict=True)], values


def _assignments_text(
    printer: MlirPrinter, names: Sequence[SSAValue], values: Sequence[SSAValue]
) -> str:
    pairs = zip(map(printer.name_of, names), map(printer.name_of, values), strict=True)
    return f"({', '.join(map(' = '.join, pairs))})"


def _parse_for(parser: Parser) -> Operation:
    unsigned = {"unsignedCmp": UnitAttr()} if parser.parse_optional_keyword("unsigned") else {}
    index, lower = _parse_assignment(parser)
    parser.parse_keyword("to")
    upper = parser.parse_unresolved_operand()
    parser.parse_keyword("step")
    step = parser.parse_unresolved_operand()
    pairs = _parse_assignments(parser) if parser.parse_optional_keyword("iter_args") else []
    types = parse_arrow_types(parser)
    carried, inits = _resolve(parser, pairs, types)
    type = parser.parse_type() if parser.parse_optional_punctuation(":") else IndexType()
    return scf.ForOp.create(
        operands=[*(parser.resolve_operand(bound, type) for bound in (lower, upper, step)), *inits],
        result_types=types,
        regions=[parse_body(parser, scf.YieldOp, [index.resolve(type), *carried])],
        attributes=parser.parse_optional_attr_dict() | unsigned,
    )


def make_signed(loop: Operation) -> None:
    """Rewrites an `scf.for unsigned`, since all passes take a loop's bounds to be signed.

    Flipping the sign bit of the bounds, and of the index inside, maps one order on the other.
    """
    from xdsl.dialects import arith

    loop.attributes.pop("unsignedCmp", None)
    loop.properties.pop("unsignedCmp", None)
    if loop.parent is None:
        return
    body = loop.regions[0].blocks[0]
    type: Any = (index := body.args[0]).type
    bits = type.bitwidth if isinstance(type, IntegerType) else 64
    sign = arith.ConstantOp(IntegerAttr(-(1 << bits - 1), type))
    bounds = [arith.XOrIOp(bound, sign) for bound in loop.operands[:2]]
    Rewriter.insert_op([locate(op, loop) for op in (sign, *bounds)], InsertPoint.before(loop))
    loop.operands = [*(bound.result for bound in bounds), *loop.operands[2:]]
    plain = locate(arith.XOrIOp(index, sign), loop)
    index.replace_uses_with_if(plain.result, lambda use: use.operation is not plain)
    Rewriter.insert_op(plain, InsertPoint.at_start(body))


def _print_for(op: scf.ForOp, printer: MlirPrinter) -> None:
    index, *carried = op.body.block.args
    printer.print_string(
        " {} = {} to {} step {}".format(*map(printer.name_of, (index, *op.operands[:3])))
    )
    if carried:
        printer.print_string(f" iter_args{_assignments_text(printer, carried, op.iter_args)}")
        printer.print_string(f" -> ({printer.texts_of(op.result_types)})")
    printer.print_string(" " if index.type == IndexType() else f"  : {index.type} ")
    printer.print_region(op.body, False, False, bool(carried))
    printer.print_op_attributes(op.attributes)


def _parse_if(parser: Parser) -> Operation:
    condition, types = parser.parse_operand(i1), parse_arrow_types(parser)
    then = parse_body(parser, scf.YieldOp)
    otherwise = parse_body(parser, scf.YieldOp) if parser.parse_optional_keyword("else") else None
    return scf.IfOp(condition, types, then, otherwise, parser.parse_optional_attr_dict())


def _print_if(op: scf.IfOp, printer: MlirPrinter) -> None:
    types = f" -> ({printer.texts_of(op.result_types)})" if op.results else ""
    printer.print_string(f" {printer.name_of(op.cond)}{types}")
    print_branches(op, printer)


def _parse_while(parser: Parser) -> Operation:
    pairs = _parse_assignments(parser)
    parser.parse_punctuation(":")
    type = parser.parse_function_type()
    arguments, inits = _resolve(parser, pairs, type.inputs.data)
    before = parser.parse_region(arguments or None)
    parser.parse_keyword("do")
    loop = scf.WhileOp(inits, type.outputs.data, before, parser.parse_region())
    if attributes := parser.parse_optional_attr_dict_with_keyword():
        loop.attributes |= attributes.data
    return loop


def _print_while(op: scf.WhileOp, printer: MlirPrinter) -> None:
    if op.operands:
        arguments = op.before_region.blocks[0].args
        printer.print_string(f" {_assignments_text(printer, arguments, op.operands)}")
    printer.print_string(" : ")
    printer.print_operation_type(op)
    printer.print_string(" ")
    printer.print_region(op.before_region, print_entry_block_args=False)
    printer.print_string(" do ")
    printer.print_region(op.after_region)
    printer.print_op_attributes(op.attributes, print_keyword=True)


def _parse_execute_region(parser: Parser) -> Operation:
    types = parse_arrow_types(parser)
    parser.parse_optional_keyword("no_inline")
    return scf.ExecuteRegionOp.create(
        result_types=types,
        regions=[parse_body(parser, scf.YieldOp)],
        attributes=parser.parse_optional_attr_dict(),
    )


def _print_execute_region(op: scf.ExecuteRegionOp, printer: MlirPrinter) -> None:
    printer.print_string(f"{arrow_text(printer, op.result_types)} ")
    printer.print_region(op.region, print_entry_block_args=False)
    printer.print_op_attributes(op.attributes)


def _parse_index_switch(parser: Parser) -> Operation:
    index, attributes = parser.parse_operand(IndexType()), parser.parse_optional_attr_dict()
    types: list[Attribute] = []
    if parser.parse_optional_punctuation("->"):
        types += parser.parse_comma_separated_list(Parser.Delimiter.NONE, parser.parse_type)
    values: list[int] = []
    cases: list[Region] = []
    while parser.parse_optional_keyword("case"):
        values.append(parser.parse_integer())
        cases.append(parse_body(parser, scf.YieldOp))
    parser.parse_keyword("default")
    default = parse_body(parser, scf.YieldOp)
    return scf.IndexSwitchOp(
        index, DenseArrayBase.from_list(i64, values), default, cases, types, attributes
    )


def _parse_parallel(parser: Parser) -> Operation:
    def indices() -> list[SSAValue]:
        return parse_in_parens(parser, lambda: parser.parse_operand(IndexType()))

    names = parse_in_parens(parser, lambda: parser.parse_argument(expect_type=False))
    parser.parse_punctuation("=")
    lowers, _, uppers = indices(), parser.parse_keyword("to"), indices()
    parser.parse_keyword("step")
    steps, start = indices(), parser.pos
    given = parser.parse_op_args_list() if parser.parse_optional_keyword("init") else []
    inits = parser.resolve_operands(given, parse_arrow_types(parser), start)
    body = parser.parse_region([name.resolve(IndexType()) for name in names])
    # A loop with no results may end in nothing or, as before MLIR 18, in `scf.yield`.
    block = body.blocks[-1]
    if isinstance(end := block.last_op, scf.YieldOp) and not end.operands:
        block.erase_op(end)
    if not isinstance(block.last_op, scf.ReduceOp):
        block.add_op(scf.ReduceOp())
    loop = scf.ParallelOp(lowers, uppers, steps, body, inits)
    loop.attributes |= parser.parse_optional_attr_dict()
    return loop


def _parse_reduce(parser: Parser) -> Operation:
    operands: Sequence[SSAValue] = ()
    regions: list[Region] = []
    if parser.parse_optional_punctuation("("):
        start, plain = parser.pos, Parser.Delimiter.NONE
        names = parser.parse_comma_separated_list(plain, parser.parse_unresolved_operand)
        parser.parse_punctuation(":")
        types = parser.parse_comma_separated_list(plain, parser.parse_type)
        parser.parse_punctuation(")")
        operands = parser.resolve_operands(names, types, start)
        regions = parser.parse_comma_separated_list(plain, parser.parse_region)
    attributes = parser.parse_optional_attr_dict()
    return scf.ReduceOp.create(operands=operands, regions=regions, attributes=attributes)


def _print_reduce(op: scf.ReduceOp, printer: MlirPrinter) -> None:
    if op.operands:
        types = printer.texts_of(op.operand_types)
        printer.print_string(f"({printer.names_of(op.operands)} : {types})")
    printer.print_string(" ")
    printer.print_list(op.regions, printer.print_region)
    printer.print_op_attributes(op.attributes)


def _print_parallel(op: scf.ParallelOp, printer: MlirPrinter) -> None:
    lists = op.body.block.args, op.lowerBound, op.upperBound, op.step
    printer.print_string(" ({}) = ({}) to ({}) step ({})".format(*map(printer.names_of, lists)))
    if op.initVals:
        printer.print_string(f" init ({printer.names_of(op.initVals)})")
    printer.print_string(f"{arrow_text(printer, op.result_types)} ")
    printer.print_region(op.body, print_entry_block_args=False)
    printer.print_op_attributes(op.attributes)


PRINTERS.update(
    {
        "scf.for": _print_for,
        "scf.if": _print_if,
        "scf.parallel": _print_parallel,
        "scf.reduce": _print_reduce,
        "scf.while": _print_while,
        "scf.execute_region": _print_execute_region,
    }
)
Scf = with_parsers(
    scf.Scf,
    {
        scf.ForOp: _parse_for,
        scf.IfOp: _parse_if,
        scf.ParallelOp: _parse_parallel,
        scf.ReduceOp: _parse_reduce,
        scf.WhileOp: _parse_while,
        scf.ExecuteRegionOp: _parse_execute_region,
        scf.IndexSwitchOp: _parse_index_switch,
    },
)
