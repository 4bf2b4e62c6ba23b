"""xDSL's `llvm` types, with the syntax of MLIR 20, and the kinds of struct that xDSL lacks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

from xdsl.dialects.builtin import ArrayAttr, IntAttr, StringAttr
from xdsl.dialects.llvm import (
    LLVMArrayType,
    LLVMFunctionType,
    LLVMPointerType,
    LLVMStructType,
    LLVMVoidType,
)
from xdsl.ir import Attribute, ParametrizedAttribute, TypeAttribute
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import AttrParser
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException

from ..printer import ATTRIBUTE_PRINTERS
from .attributes import BY_NAME, EARLY_POINTER, EARLY_VOID

PTR, VOID = LLVMPointerType(), LLVMVoidType()
object.__setattr__(EARLY_POINTER, "__class__", LLVMPointerType)
object.__setattr__(EARLY_VOID, "__class__", LLVMVoidType)


class _Variant(ParametrizedAttribute):
    """A case of one of xDSL's types that xDSL cannot express."""

    def __init_subclass__(cls) -> None:
        """Hides the check by which xDSL makes its types final."""

    def print_parameters(self, printer: Printer) -> None:
        _print_parameters(printer, self)


class PackedStructType(_Variant, LLVMStructType):
    """A struct with no padding."""


class _OpaqueStructType(_Variant, LLVMStructType):
    """A struct whose fields are not known."""


class _AnyFunctionType(_Variant, LLVMFunctionType):
    def verify(self) -> None:
        """A declaration may name types that xDSL refuses here, such as `!llvm.metadata`."""


@irdl_attr_definition
class _MetadataType(ParametrizedAttribute, TypeAttribute):
    name = "llvm.metadata"


def struct_type(fields: Sequence[Attribute], name: str, packed: bool = False) -> LLVMStructType:
    return (PackedStructType if packed else LLVMStructType)(StringAttr(name), ArrayAttr(fields))


def function_type(
    inputs: Sequence[Attribute], output: Attribute, variadic: bool
) -> LLVMFunctionType:
    try:
        return LLVMFunctionType(inputs, output, variadic)
    except VerifyException:
        return _AnyFunctionType(inputs, output, variadic)


def outputs_of(type: LLVMFunctionType) -> tuple[Attribute, ...]:
    return () if type.output == VOID else (type.output,)


class _Syntax(ParametrizedAttribute, TypeAttribute):
    """Stands in the dialect for one of xDSL's types, to parse it. It has no instances."""

    name: ClassVar[str]

    @classmethod
    def parse_parameters(cls, parser: AttrParser) -> Sequence[Attribute]:
        with parser.in_angle_brackets():
            return [_PARSERS[cls.name](parser)]

    @classmethod
    def new(cls, params: Sequence[Attribute]) -> Any:
        return params[0]


def _parse_array(parser: AttrParser) -> Attribute:
    count = parser.parse_integer(allow_negative=False)
    parser.parse_shape_delimiter()
    return LLVMArrayType(IntAttr(count), _parse_nested(parser))


def _parse_struct(parser: AttrParser) -> Attribute:
    if name := parser.parse_optional_str_literal() or "":
        parser.parse_punctuation(",")
    if parser.parse_optional_keyword("opaque"):
        return _OpaqueStructType(StringAttr(name), ArrayAttr([]))
    packed = parser.parse_optional_keyword("packed") is not None
    fields = parser.parse_comma_separated_list(
        parser.Delimiter.PAREN, lambda: _parse_nested(parser)
    )
    return struct_type(fields, name, packed)


def _parse_function(parser: AttrParser) -> Attribute:
    output = _parse_nested(parser)
    listed = parser.parse_comma_separated_list(
        parser.Delimiter.PAREN,
        lambda: None if parser.parse_optional_punctuation("...") else _parse_nested(parser),
    )
    return function_type([type for type in listed if type is not None], output, None in listed)


_PARSERS = {"llvm.array": _parse_array, "llvm.func": _parse_function, "llvm.struct": _parse_struct}
TYPES: list[Any] = [_MetadataType, *(type(name, (_Syntax,), {"name": name}) for name in _PARSERS)]
_BY_KEYWORD = {
    kind.name.removeprefix("llvm."): kind
    for kind in (*TYPES, BY_NAME["llvm.ptr"], BY_NAME["llvm.void"])
}
"""Inside another llvm type, these drop their `!llvm.` prefix."""


def _parse_nested(parser: AttrParser) -> Any:
    kind: Any = _BY_KEYWORD.get(parser.parse_optional_keyword_in(_BY_KEYWORD.keys()) or "")
    return kind.new(kind.parse_parameters(parser)) if kind else parser.parse_type()


def _print_nested(printer: Printer, type: Attribute, prefix: str = "") -> None:
    dialect, _, keyword = type.name.partition(".")
    if dialect == "llvm" and isinstance(type, ParametrizedAttribute):
        printer.print_string(prefix + keyword)
        _print_parameters(printer, type)
    else:
        printer.print_attribute(type)


def _print_list(printer: Printer, types: ArrayAttr[Attribute], variadic: bool = False) -> None:
    with printer.in_parens():
        printer.print_list(types, lambda type: _print_nested(printer, type))
        if variadic:
            printer.print_string(", ..." if types else "...")


def _print_parameters(printer: Printer, type: ParametrizedAttribute) -> None:
    if type.name not in _PARSERS:
        type.print_parameters(printer)
        return
    with printer.in_angle_brackets():
        if isinstance(type, LLVMArrayType):
            printer.print_string(f"{type.size.data} x ")
            _print_nested(printer, type.type)
        elif isinstance(type, LLVMFunctionType):
            _print_nested(printer, type.output)
            printer.print_string(" ")
            _print_list(printer, type.inputs, type.is_variadic)
        elif isinstance(type, LLVMStructType):
            if type.struct_name.data:
                printer.print_attribute(type.struct_name)
                printer.print_string(", ")
            if isinstance(type, _OpaqueStructType):
                printer.print_string("opaque")
            else:
                printer.print_string("packed " if isinstance(type, PackedStructType) else "")
                _print_list(printer, type.types)


for _kind in (LLVMArrayType, LLVMFunctionType, LLVMStructType):
    ATTRIBUTE_PRINTERS[_kind] = lambda type, printer: _print_nested(printer, type, "!llvm.")
