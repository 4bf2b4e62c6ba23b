"""The `llvm` ops that form addresses and access memory."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

from xdsl.dialects.builtin import DenseArrayBase, IntegerAttr, IntegerType, UnitAttr, i32, i64
from xdsl.ir import Attribute, OpResult, SSAValue
from xdsl.irdl import traits_def
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import MemoryAllocEffect, MemoryReadEffect, MemoryWriteEffect

from neura.dialects.llvm.arithmetic import ConstantOp, lanes_of, scalar_of, shaped_like
from neura.dialects.llvm.base import (
    PURE,
    LLVMOp,
    parse_colon_type,
    parse_operands,
    parse_signature,
    parse_types,
    print_text,
    print_types,
)
from neura.dialects.llvm.layout import member_of, size_of
from neura.dialects.llvm.types import PTR, LLVMArrayType, LLVMPointerType, LLVMStructType
from neura.dialects.unread import NotUnderstood

DYNAMIC = -(2**31)
"""Stands in `rawConstantIndices` for an index that is an operand."""


def integers_of(array: DenseArrayBase[Any]) -> list[int]:
    return [int(value) for value in array.get_values()]


class GEPOp(LLVMOp):
    """The address `base + sum(indices[k] * strides[k]) + offset`, with signed indices."""

    name = "llvm.getelementptr"
    traits = PURE
    keyword = "inbounds"
    required = {"elem_type": Attribute, "rawConstantIndices": DenseArrayBase}

    @classmethod
    def of(
        cls, base: SSAValue, element: Attribute, path: Sequence[SSAValue | int], inbounds: bool
    ) -> Self:
        raw = [DYNAMIC if isinstance(index, SSAValue) else index for index in path]
        entries = {"elem_type": element, "rawConstantIndices": DenseArrayBase.from_list(i32, raw)}
        operands = [base, *(index for index in path if isinstance(index, SSAValue))]
        flags = frozenset(["inbounds"] if inbounds else [])
        widest = max((operand.type for operand in operands), key=lanes_of)
        return cls.make(operands, shaped_like(widest, PTR), entries, flags=flags)

    @property
    def base(self) -> SSAValue:
        return self.operands[0]

    @property
    def elem_type(self) -> Attribute:
        return self.properties["elem_type"]

    @property
    def indices(self) -> Sequence[SSAValue]:
        """The indices that are operands."""
        return self.operands[1:]

    @property
    def path(self) -> list[SSAValue | int]:
        """All the indices, as written."""
        operands = iter(self.indices)
        raw = integers_of(self.get("rawConstantIndices", DenseArrayBase))
        return [next(operands) if index == DYNAMIC else index for index in raw]

    @property
    def strides(self) -> tuple[int, ...]:
        """The bytes that a step of each of `indices` moves."""
        return self._walk()[0]

    @property
    def offset(self) -> int:
        return self._walk()[1]

    def _walk(self) -> tuple[tuple[int, ...], int]:
        strides, offset = list[int](), 0
        type: Attribute = LLVMArrayType(0, self.elem_type)
        for index in self.path:
            if isinstance(index, SSAValue) and isinstance(type, LLVMStructType):
                strides.append(0)
                index = self._field_number(index)
            type, distance = member_of(type, index if isinstance(index, int) else 1)
            if isinstance(index, int):
                offset += distance
            else:
                strides.append(distance)
        return tuple(strides), offset

    def _field_number(self, index: SSAValue) -> int:
        self.require(
            isinstance(index, OpResult) and isinstance(index.op, ConstantOp),
            "needs a constant index into a struct",
        )
        assert isinstance(index.owner, ConstantOp)
        return int(index.owner.get("value", IntegerAttr).value.data)

    def verify_types(self) -> None:
        raw = integers_of(self.get("rawConstantIndices", DenseArrayBase))
        self.require(raw.count(DYNAMIC) == len(self.operands) - 1, "lacks an index or the base")
        self.require(isinstance(scalar_of(self.base.type), LLVMPointerType), "needs a pointer")
        whole = all(isinstance(scalar_of(index.type), IntegerType) for index in self.indices)
        self.require(whole, "needs integer indices")
        self._walk()

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        flags = cls.parse_keyword(parser)
        names = [parser.parse_unresolved_operand()]

        def parse_index() -> int:
            if (name := parser.parse_optional_unresolved_operand()) is None:
                return parser.parse_integer()
            names.append(name)
            return DYNAMIC

        raw = parser.parse_comma_separated_list(parser.Delimiter.SQUARE, parse_index)
        entries = parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        operands, result_type = parse_signature(parser, names)
        parser.parse_punctuation(",")
        entries["elem_type"] = parser.parse_type()
        entries["rawConstantIndices"] = DenseArrayBase.from_list(i32, raw)
        return cls.make(operands, result_type, entries, flags=flags)

    def print(self, printer: Printer) -> None:
        self.print_keyword(printer)
        print_text(printer, " ", self.base)
        with printer.in_square_brackets():
            printer.print_list(
                self.path, lambda k: print_text(printer, str(k) if isinstance(k, int) else k)
            )
        self.print_dictionary(printer)
        printer.print_string(" : ")
        printer.print_operation_type(self)
        print_text(printer, ", ", self.elem_type)


class AccessOp(LLVMOp):
    keyword = "volatile"
    defaults = {"ordering": IntegerAttr(0, i64)}
    optional = ("access_groups", "alias_scopes", "alignment", "noalias_scopes", "tbaa")

    @property
    def pointer(self) -> SSAValue:
        return self.operands[-1]

    @property
    def value(self) -> SSAValue:
        """What is read or written."""
        return self.results[0] if self.results else self.operands[0]

    def verify_types(self) -> None:
        self.require(isinstance(self.pointer.type, LLVMPointerType), "needs a pointer")
        size_of(self.value.type)

    @staticmethod
    def refuse_atomic(parser: Parser) -> None:
        if parser.parse_optional_keyword("atomic"):
            raise NotUnderstood("atomic accesses are not supported")


class LoadOp(AccessOp):
    name = "llvm.load"
    traits = traits_def(MemoryReadEffect())
    operand_count = 1

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        flags = cls.parse_keyword(parser)
        name = parser.parse_unresolved_operand()
        cls.refuse_atomic(parser)
        invariant = parser.parse_optional_keyword("invariant")
        entries = parser.parse_optional_attr_dict()
        pointer = parser.resolve_operand(name, parse_colon_type(parser))
        parser.parse_punctuation("->")
        op = cls.make([pointer], parser.parse_type(), entries, flags=flags)
        if invariant:
            op.properties["invariant"] = UnitAttr()
        return op

    def print(self, printer: Printer) -> None:
        self.print_operands(printer)
        printer.print_string(" invariant" if "invariant" in self.properties else "")
        self.print_dictionary(printer, "invariant")
        print_text(printer, " : ", self.pointer.type, " -> ", self.result.type)


class StoreOp(AccessOp):
    name = "llvm.store"
    traits = traits_def(MemoryWriteEffect())
    operand_count = 2
    result_count = 0

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        flags = cls.parse_keyword(parser)
        names = parse_operands(parser)
        cls.refuse_atomic(parser)
        entries = parser.parse_optional_attr_dict()
        operands = parser.resolve_operands(names, parse_types(parser), parser.pos)
        return cls.make(operands, None, entries, flags=flags)

    def print(self, printer: Printer) -> None:
        self.print_operands(printer)
        self.print_dictionary(printer)
        print_types(printer, self.operand_types)


class AllocaOp(LLVMOp):
    name = "llvm.alloca"
    traits = traits_def(MemoryAllocEffect())
    operand_count = 1
    required = {"elem_type": Attribute}
    optional = ("alignment",)

    @property
    def count(self) -> SSAValue:
        return self.operands[0]

    @property
    def elem_type(self) -> Attribute:
        return self.properties["elem_type"]

    def verify_types(self) -> None:
        fits = isinstance(self.count.type, IntegerType) and self.result.type == PTR
        self.require(fits, "takes a count and gives a pointer")
        size_of(self.elem_type)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        name = parser.parse_unresolved_operand()
        parser.parse_keyword("x")
        entries = {"elem_type": parser.parse_type(), **parser.parse_optional_attr_dict()}
        parser.parse_punctuation(":")
        return cls.make(*parse_signature(parser, [name]), entries)

    def print(self, printer: Printer) -> None:
        print_text(printer, " ", self.count, " x ", self.elem_type)
        self.print_dictionary(printer)
        printer.print_string(" : ")
        printer.print_operation_type(self)


OPS: list[type[LLVMOp]] = [AllocaOp, GEPOp, LoadOp, StoreOp]
