"""The types of the `llvm` dialect, spelled as MLIR 20 spells them."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects.builtin import ArrayAttr, IntAttr, NoneAttr, StringAttr
from xdsl.ir import Attribute, ParametrizedAttribute, TypeAttribute
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import AttrParser
from xdsl.printer import Printer


class LLVMType(ParametrizedAttribute, TypeAttribute):
    """A type that drops its `!llvm.` prefix inside another."""


@irdl_attr_definition
class LLVMVoidType(LLVMType):
    name = "llvm.void"


@irdl_attr_definition
class LLVMPointerType(LLVMType):
    name = "llvm.ptr"

    address_space: IntAttr

    def __init__(self, address_space: int = 0) -> None:
        super().__init__(IntAttr(address_space))

    @classmethod
    def parse_parameters(cls, parser: AttrParser) -> Sequence[Attribute]:
        if parser.parse_optional_punctuation("<") is None:
            return [IntAttr(0)]
        space = parser.parse_integer(allow_negative=False)
        parser.parse_punctuation(">")
        return [IntAttr(space)]

    def print_parameters(self, printer: Printer) -> None:
        if self.address_space.data:
            printer.print_string(f"<{self.address_space.data}>")


@irdl_attr_definition
class LLVMArrayType(LLVMType):
    name = "llvm.array"

    length: IntAttr
    element: Attribute

    def __init__(self, count: int, element: Attribute) -> None:
        super().__init__(IntAttr(count), element)

    @property
    def count(self) -> int:
        return self.length.data

    @classmethod
    def parse_parameters(cls, parser: AttrParser) -> Sequence[Attribute]:
        with parser.in_angle_brackets():
            count = parser.parse_integer(allow_negative=False)
            parser.parse_shape_delimiter()
            return [IntAttr(count), _parse_nested(parser)]

    def print_parameters(self, printer: Printer) -> None:
        with printer.in_angle_brackets():
            printer.print_string(f"{self.count} x ")
            _print_nested(printer, self.element)


@irdl_attr_definition
class LLVMStructType(LLVMType):
    name = "llvm.struct"

    label: StringAttr
    members: ArrayAttr[Attribute] | NoneAttr
    """None for an opaque struct."""
    packed: IntAttr

    def __init__(self, fields: Sequence[Attribute], label: str = "", packed: bool = False) -> None:
        super().__init__(StringAttr(label), ArrayAttr(fields), IntAttr(int(packed)))

    @property
    def fields(self) -> tuple[Attribute, ...]:
        return () if isinstance(self.members, NoneAttr) else self.members.data

    @classmethod
    def parse_parameters(cls, parser: AttrParser) -> Sequence[Attribute]:
        with parser.in_angle_brackets():
            label = parser.parse_optional_str_literal() or ""
            if label:
                parser.parse_punctuation(",")
            if parser.parse_optional_keyword("opaque"):
                return [StringAttr(label), NoneAttr(), IntAttr(0)]
            packed = parser.parse_optional_keyword("packed") is not None
            fields = parser.parse_comma_separated_list(
                parser.Delimiter.PAREN, lambda: _parse_nested(parser)
            )
            return [StringAttr(label), ArrayAttr(fields), IntAttr(int(packed))]

    def print_parameters(self, printer: Printer) -> None:
        with printer.in_angle_brackets():
            if self.label.data:
                printer.print_attribute(self.label)
                printer.print_string(", ")
            if isinstance(self.members, NoneAttr):
                printer.print_string("opaque")
                return
            printer.print_string("packed " if self.packed.data else "")
            with printer.in_parens():
                printer.print_list(self.fields, lambda field: _print_nested(printer, field))


@irdl_attr_definition
class LLVMFunctionType(LLVMType):
    name = "llvm.func"

    inputs: ArrayAttr[Attribute]
    output: Attribute
    variadic: IntAttr

    def __init__(self, inputs: Sequence[Attribute], output: Attribute, variadic: bool = False):
        super().__init__(ArrayAttr(inputs), output, IntAttr(int(variadic)))

    @property
    def outputs(self) -> ArrayAttr[Attribute]:
        return ArrayAttr([] if isinstance(self.output, LLVMVoidType) else [self.output])

    @property
    def is_variadic(self) -> bool:
        return bool(self.variadic.data)

    @classmethod
    def parse_parameters(cls, parser: AttrParser) -> Sequence[Attribute]:
        with parser.in_angle_brackets():
            output = _parse_nested(parser)
            listed = parser.parse_comma_separated_list(
                parser.Delimiter.PAREN,
                lambda: None if parser.parse_optional_punctuation("...") else _parse_nested(parser),
            )
        inputs = [type for type in listed if type is not None]
        return [ArrayAttr(inputs), output, IntAttr(int(len(inputs) < len(listed)))]

    def print_parameters(self, printer: Printer) -> None:
        with printer.in_angle_brackets():
            _print_nested(printer, self.output)
            printer.print_string(" ")
            with printer.in_parens():
                printer.print_list(self.inputs, lambda type: _print_nested(printer, type))
                if self.is_variadic:
                    printer.print_string(", ..." if self.inputs else "...")


@irdl_attr_definition
class LLVMMetadataType(LLVMType):
    name = "llvm.metadata"


PTR = LLVMPointerType()
VOID = LLVMVoidType()
TYPES: list[type[LLVMType]] = [
    LLVMArrayType,
    LLVMFunctionType,
    LLVMMetadataType,
    LLVMPointerType,
    LLVMStructType,
    LLVMVoidType,
]
_BY_KEYWORD = {kind.name.removeprefix("llvm."): kind for kind in TYPES}


def _parse_nested(parser: AttrParser) -> Attribute:
    keyword = parser.parse_optional_keyword_in(_BY_KEYWORD.keys())
    if keyword is None:
        return parser.parse_type()
    kind = _BY_KEYWORD[keyword]
    return kind.new(kind.parse_parameters(parser))


def _print_nested(printer: Printer, type: Attribute) -> None:
    if not isinstance(type, LLVMType):
        printer.print_attribute(type)
        return
    printer.print_string(type.name.removeprefix("llvm."))
    type.print_parameters(printer)
