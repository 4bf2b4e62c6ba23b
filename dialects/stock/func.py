"""MLIR's syntax for `func.func`, where a declaration too has attributes on its arguments."""

from __future__ import annotations

from xdsl.dialects import func
from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, FunctionType
from xdsl.ir import Attribute, Operation, Region
from xdsl.parser import Parser

from ..printer import PRINTERS, MlirPrinter
from .syntax import parse_in_parens, with_parsers

_Slot = tuple[Attribute, DictionaryAttr]
"""The type of an argument or a result, and its attributes."""


def _attributes(slots: list[_Slot]) -> ArrayAttr[DictionaryAttr] | None:
    found = [attributes for _, attributes in slots]
    return ArrayAttr(found) if any(attributes.data for attributes in found) else None


def _parse_function(parser: Parser) -> Operation:
    named: list[Parser.Argument] = []

    def result() -> _Slot:
        return parser.parse_type(), DictionaryAttr(parser.parse_optional_attr_dict())

    def argument() -> _Slot:
        if (found := parser.parse_optional_argument()) is None:
            slot = result()
        else:
            named.append(found)
            slot = found.type, DictionaryAttr(parser.parse_optional_attr_dict())
        parser.parse_optional_location()
        return slot

    visibility, name = parser.parse_optional_visibility_keyword(), parser.parse_symbol_name()
    inputs, outputs = parse_in_parens(parser, argument), list[_Slot]()
    if 0 < len(named) < len(inputs):
        parser.raise_error("either every argument has a name, or none has")
    if parser.parse_optional_punctuation("->"):
        listed = parser.parse_optional_comma_separated_list(Parser.Delimiter.PAREN, result)
        outputs = [(parser.parse_type(), DictionaryAttr({}))] if listed is None else listed
    attributes = parser.parse_optional_attr_dict_with_keyword(("sym_name", "function_type"))
    function = func.FuncOp(
        name.data,
        ([type for type, _ in inputs], [type for type, _ in outputs]),
        parser.parse_optional_region(named or None) or Region(),
        visibility,
        arg_attrs=_attributes(inputs),
        res_attrs=_attributes(outputs),
    )
    function.attributes |= attributes.data if attributes else {}
    return function


def _slot_texts(
    printer: MlirPrinter, types: ArrayAttr[Attribute], attributes: ArrayAttr[DictionaryAttr] | None
) -> list[str]:
    texts = [printer.text_of(type) for type in types]
    for k, found in enumerate((attributes.data if attributes else ())[: len(texts)]):
        texts[k] += f" {printer.text_of(found)}" if found.data else ""
    return texts


def _print_function(op: func.FuncOp, printer: MlirPrinter) -> None:
    printer.print_string(f" {op.sym_visibility.data} " if op.sym_visibility else " ")
    printer.print_symbol_name(op.sym_name.data)
    type = op.function_type
    inputs = _slot_texts(printer, type.inputs, op.arg_attrs)
    for k, argument in enumerate(() if op.is_declaration else op.args):
        inputs[k] = f"{printer.name_of(argument)}: {inputs[k]}"
    printer.print_string(f"({', '.join(inputs)})")
    if outputs := _slot_texts(printer, type.outputs, op.res_attrs):
        first = type.outputs.data[0]
        is_bare = outputs == [printer.text_of(first)] and not isinstance(first, FunctionType)
        printer.print_string(f" -> {outputs[0]}" if is_bare else f" -> ({', '.join(outputs)})")
    printer.print_op_attributes(op.attributes, print_keyword=True)
    if not op.is_declaration:
        printer.print_string(" ")
        printer.print_region(op.body, print_entry_block_args=False, print_empty_block=False)


PRINTERS["func.func"] = _print_function
Func = with_parsers(func.Func, {func.FuncOp: _parse_function})
