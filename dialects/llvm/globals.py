"""Globals, their addresses and their initial contents."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from xdsl.dialects import llvm
from xdsl.dialects.builtin import (
    BytesAttr,
    DenseIntOrFPElementsAttr,
    FloatAttr,
    IntAttr,
    IntegerAttr,
    StringAttr,
    SymbolRefAttr,
    VectorType,
    i8,
    i64,
)
from xdsl.dialects.llvm import LLVMArrayType
from xdsl.ir import Attribute, Operation, Region, SSAValue
from xdsl.irdl import traits_def
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import IsolatedFromAbove, NoTerminator, SymbolOpInterface

from ...support.limits import MAX_GLOBAL_BYTES
from ...target.float_formats import pack_floats
from ..float_literals import FLOAT_TYPES, dense_values
from ..location import error_at
from .aggregates import InsertValueOp, member_at
from .arithmetic import ConstantOp, FillerOp
from .base import PURE, LLVMOp, print_text, print_types
from .control import ReturnOp
from .functions import parse_comdat, print_comdat
from .layout import bits_of, is_bit_packed, size_of
from .linkage import KEYWORD_PROPERTIES, KEYWORDS, keywords_text, parse_keywords
from .memory import GEPOp, split_offset
from .types import PTR


class AddressOfOp(LLVMOp, llvm.AddressOfOp):  # type: ignore[misc]
    traits = PURE
    operand_count = 0
    required = {"global_name": SymbolRefAttr}

    @classmethod
    def of(cls, symbol: str) -> Self:
        return cls.make([], PTR, {"global_name": SymbolRefAttr(symbol)})

    @property
    def symbol(self) -> str:
        return self.get("global_name", SymbolRefAttr).root_reference.data

    def print(self, printer: Printer) -> None:
        print_text(printer, " ", self.properties["global_name"])
        self.print_dictionary(printer)
        print_types(printer, self.result_types)


class Contents(NamedTuple):
    """Bytes, and the pointers among them: offset -> the global pointed into, and how far."""

    data: bytes
    pointers: dict[int, tuple[str, int]]


class GlobalOp(LLVMOp, llvm.GlobalOp):
    traits = traits_def(IsolatedFromAbove(), SymbolOpInterface())
    operand_count = result_count = 0
    region_count = 1
    required = {"sym_name": StringAttr, "global_type": Attribute}
    defaults = {"visibility_": IntegerAttr(0, i64)}
    optional = (
        *KEYWORD_PROPERTIES,
        *("addr_space", "alignment", "comdat", "dbg_exprs", "dso_local", "section", "value"),
    )

    @property
    def symbol(self) -> str:
        return self.get("sym_name", StringAttr).data

    @property
    def is_constant(self) -> bool:
        return "constant" in self.properties

    @property
    def is_declaration(self) -> bool:
        return "value" not in self.properties and self.body.first_block is None

    def initial_bytes(self) -> Contents:
        """What the global holds when the program starts."""
        if self.is_declaration:
            raise error_at(self, f"the global '{self.symbol}' is declared but has no definition")
        size = size_of(self.global_type)
        if size > MAX_GLOBAL_BYTES:
            limit = f"the limit is {MAX_GLOBAL_BYTES}"
            raise error_at(self, f"the global '{self.symbol}' has {size} bytes; {limit}")
        image = _Image(size)
        if "value" in self.properties:
            image.write(self, self.properties["value"], self.global_type, 0)
        else:
            returned = self.regions[0].blocks[0].last_op
            if not isinstance(returned, ReturnOp) or len(returned.operands) != 1:
                raise error_at(self, f"the initializer of '{self.symbol}' must return its value")
            image.evaluate(returned.operands[0], 0)
        return Contents(bytes(image.data[:size]), image.pointers)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        entries = {"unnamed_addr": IntegerAttr(0, i64), "linkage": KEYWORDS["external"][1]}
        entries |= parse_keywords(parser)
        entries["sym_name"] = parser.parse_symbol_name()
        with parser.in_parens():
            if (value := parser.parse_optional_attribute()) is not None:
                entries["value"] = value
        entries |= parse_comdat(parser) | parser.parse_optional_attr_dict()
        if isinstance(value, StringAttr | BytesAttr):
            entries["global_type"] = LLVMArrayType(IntAttr(len(_text_bytes(value))), i8)
        if parser.parse_optional_punctuation(":"):
            entries["global_type"] = parser.parse_type()
        return cls.make(entries=entries, regions=[parser.parse_optional_region() or Region()])

    def print(self, printer: Printer) -> None:
        printer.print_string(keywords_text(self.properties, self.defaults) + " ")
        printer.print_symbol_name(self.symbol)
        value = self.properties.get("value")
        print_text(printer, "(", "" if value is None else value, ")")
        print_comdat(printer, self)
        self.print_dictionary(printer, "value", "comdat", *KEYWORD_PROPERTIES)
        if not isinstance(value, StringAttr | BytesAttr):
            print_types(printer, [self.global_type])
        if self.regions[0].first_block:
            printer.print_string(" ")
            printer.print_region(self.regions[0])


def _text_bytes(text: StringAttr | BytesAttr) -> bytes:
    return text.data if isinstance(text, BytesAttr) else text.data.encode()


class _Image:
    """The memory of one global, while its initializer is read."""

    def __init__(self, size: int) -> None:
        self.data = bytearray(size)
        self.pointers: dict[int, tuple[str, int]] = {}

    def evaluate(self, value: SSAValue, offset: int) -> None:
        insertions = list[InsertValueOp]()
        while isinstance(value.owner, InsertValueOp):
            insertions.append(value.owner)
            value = value.owner.operands[0]
        op = value.owner
        assert isinstance(op, Operation)
        if isinstance(op, ConstantOp):
            self.write(op, op.value, value.type, offset)
        elif not isinstance(op, FillerOp):
            self.pointers[offset] = _address(value)
        for insertion in reversed(insertions):
            distance = member_at(value.type, insertion.path)[1]
            self.evaluate(insertion.operands[1], offset + distance)

    def write(self, op: Operation, value: Attribute, type: Attribute, offset: int) -> None:
        if isinstance(value, StringAttr | BytesAttr):
            data = _text_bytes(value)
        elif isinstance(value, DenseIntOrFPElementsAttr):
            data = _packed_elements(op, value, type)
        elif isinstance(value, IntegerAttr | FloatAttr):
            data = _packed(op, [value.value.data], type)
        else:
            raise error_at(op, f"cannot initialize a global with {value}")
        if len(data) > size_of(type):
            raise error_at(op, f"an initializer of {len(data)} bytes does not fit {type}")
        self.data[offset : offset + len(data)] = data


def _packed_elements(op: Operation, value: DenseIntOrFPElementsAttr, type: Attribute) -> bytes:
    """The elements lie side by side, except that a vector may be padded or packed into bits."""
    numbers: Sequence[Any] = dense_values(value)
    element = value.get_element_type()
    while isinstance(type, LLVMArrayType):
        type = type.type
    if not isinstance(type, VectorType):
        return _packed(op, numbers, element)
    lanes, size, bits = type.element_count(), size_of(type), bits_of(element)
    rows = [numbers[start : start + lanes] for start in range(0, len(numbers), lanes)]
    if is_bit_packed(type):
        wholes = (sum(int(n) % 2**bits << k * bits for k, n in enumerate(row)) for row in rows)
        return b"".join(whole.to_bytes(size, "little") for whole in wholes)
    return b"".join(_packed(op, row, element).ljust(size, b"\0") for row in rows)


def _packed(op: Operation, numbers: Sequence[Any], type: Attribute) -> bytes:
    size = size_of(type)
    if type.name in FLOAT_TYPES:
        return pack_floats(numbers, FLOAT_TYPES[type.name])
    integers = [number for number in numbers if isinstance(number, int)]
    if len(integers) < len(numbers):
        raise error_at(op, f"cannot initialize a global of {type}")
    mask = (1 << bits_of(type)) - 1
    return b"".join((number & mask).to_bytes(size, "little") for number in integers)


def _address(pointer: SSAValue) -> tuple[str, int]:
    base, offset = split_offset(pointer)
    op = base.owner
    assert isinstance(op, Operation)
    if isinstance(op, GEPOp):
        raise error_at(op, "an address in an initializer needs constant indices")
    if not isinstance(op, AddressOfOp):
        raise error_at(op, f"cannot evaluate '{op.name}' in the initializer of a global")
    return op.symbol, offset


class ComdatOp(LLVMOp):
    """Tells a linker which C++ definitions may be merged."""

    name = "llvm.comdat"
    traits = traits_def(NoTerminator(), SymbolOpInterface())
    operand_count = result_count = 0
    region_count = 1
    required = {"sym_name": StringAttr}

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        entries = {"sym_name": parser.parse_symbol_name()}
        return cls.make(entries=entries, regions=[parser.parse_region()])

    def print(self, printer: Printer) -> None:
        print_text(printer, " ", SymbolRefAttr(self.get("sym_name", StringAttr)), " ")
        printer.print_region(self.regions[0])


class ComdatSelectorOp(LLVMOp):
    name = "llvm.comdat_selector"
    operand_count = result_count = 0
    required = {"sym_name": StringAttr, "comdat": IntegerAttr}
    kinds = ("any", "exactmatch", "largest", "nodeduplicate", "samesize")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        name = parser.parse_symbol_name()
        kind = parser.parse_keyword_in(set(cls.kinds))
        return cls.make(
            entries={"sym_name": name, "comdat": IntegerAttr(cls.kinds.index(kind), i64)}
        )

    def print(self, printer: Printer) -> None:
        kind = self.kinds[self.get("comdat", IntegerAttr).value.data % len(self.kinds)]
        print_text(printer, " ", SymbolRefAttr(self.get("sym_name", StringAttr)), f" {kind}")


OPS: list[type[LLVMOp]] = [AddressOfOp, ComdatOp, ComdatSelectorOp, GlobalOp]
