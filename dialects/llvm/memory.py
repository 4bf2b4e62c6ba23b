"""The `llvm` ops that form addresses and access memory."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

from xdsl.dialects import llvm
from xdsl.dialects.builtin import (
    DenseArrayBase,
    IntAttr,
    IntegerAttr,
    IntegerType,
    UnitAttr,
    i32,
    i64,
)
from xdsl.dialects.llvm import GEP_USE_SSA_VAL, LLVMArrayType, LLVMPointerType, LLVMStructType
from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import traits_def
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import MemoryAllocEffect, MemoryReadEffect, MemoryWriteEffect

from ..semantics import constant_of
from ..unread import NotUnderstood
from .arithmetic import lanes_of, scalar_of, shaped_like
from .base import (
    PURE,
    LLVMOp,
    parse_colon_type,
    parse_operands,
    parse_types,
    print_text,
    print_types,
)
from .layout import member_of, size_of
from .types import PTR

_NO_FLAGS = IntegerAttr(0, i32)


def integers_of(array: DenseArrayBase[Any]) -> list[int]:
    return [int(value) for value in array.get_values()]


class GEPOp(LLVMOp, llvm.GEPOp):  # type: ignore[misc]
    """The address `base + sum(indices[k] * strides[k]) + offset`, with signed indices."""

    traits = PURE
    keyword = "inbounds"
    required = {"elem_type": Attribute, "rawConstantIndices": DenseArrayBase}
    optional = ("noWrapFlags",)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.noWrapFlags == _NO_FLAGS:  # xDSL sets it, and MLIR 20 does not know it
            self.properties.pop("noWrapFlags", None)

    @property
    def noWrapFlags(self) -> Attribute:  # type: ignore[override]
        return self.properties.get("noWrapFlags", _NO_FLAGS)

    @classmethod
    def of(
        cls, base: SSAValue, element: Attribute, path: Sequence[SSAValue | int], inbounds: bool
    ) -> Self:
        raw = [GEP_USE_SSA_VAL if isinstance(index, SSAValue) else index for index in path]
        entries = {"elem_type": element, "rawConstantIndices": DenseArrayBase.from_list(i32, raw)}
        operands = [base, *(index for index in path if isinstance(index, SSAValue))]
        flags = frozenset(["inbounds"] if inbounds else [])
        widest = max((operand.type for operand in operands), key=lanes_of)
        return cls.make(operands, shaped_like(widest, PTR), entries, flags=flags)

    @property
    def base(self) -> SSAValue:
        return self.operands[0]

    @property
    def indices(self) -> Sequence[SSAValue]:
        """The indices that are operands."""
        return self.operands[1:]

    @property
    def path(self) -> list[SSAValue | int]:
        """All the indices, as written."""
        operands = iter(self.indices)
        raw = integers_of(self.get("rawConstantIndices", DenseArrayBase))
        return [next(operands) if index == GEP_USE_SSA_VAL else index for index in raw]

    @property
    def strides(self) -> tuple[int, ...]:
        """The bytes that a step of each of `indices` moves."""
        return self._walk()[0]

    @property
    def offset(self) -> int:
        return self._walk()[1]

    def _walk(self) -> tuple[tuple[int, ...], int]:
        strides, offset = list[int](), 0
        type: Attribute = LLVMArrayType(IntAttr(0), self.elem_type)
        for index in self.path:
            if isinstance(index, SSAValue) and isinstance(type, LLVMStructType):
                strides.append(0)
                field = constant_of(index)
                self.require(isinstance(field, int), "needs a constant index into a struct")
                index = int(field or 0)
            type, distance = member_of(type, index if isinstance(index, int) else 1)
            if isinstance(index, int):
                offset += distance
            else:
                strides.append(distance)
        return tuple(strides), offset

    def verify_types(self) -> None:
        raw = integers_of(self.get("rawConstantIndices", DenseArrayBase))
        self.require(
            raw.count(GEP_USE_SSA_VAL) == len(self.operands) - 1, "lacks an index or the base"
        )
        self.require(isinstance(scalar_of(self.base.type), LLVMPointerType), "needs a pointer")
        whole = all(isinstance(scalar_of(index.type), IntegerType) for index in self.indices)
        self.require(whole, "needs integer indices")
        self._walk()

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


def split_offset(pointer: SSAValue) -> tuple[SSAValue, int]:
    """The pointer that is left once all constant offsets are stripped, and their sum in bytes."""
    offset = 0
    while isinstance(gep := pointer.owner, GEPOp):
        indices = [constant_of(index) for index in gep.indices]
        if not all(isinstance(index, int) for index in indices):
            break
        offset += gep.offset + sum(k * s for k, s in zip(indices, gep.strides, strict=True) if k)
        pointer = gep.base
    return pointer, offset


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


class LoadOp(AccessOp, llvm.LoadOp):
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


class StoreOp(AccessOp, llvm.StoreOp):  # type: ignore[override]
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


class AllocaOp(LLVMOp, llvm.AllocaOp):
    traits = traits_def(MemoryAllocEffect())
    operand_count = 1
    required = {"elem_type": Attribute}
    optional = ("alignment",)

    @property
    def count(self) -> SSAValue:
        return self.operands[0]

    def verify_types(self) -> None:
        fits = isinstance(self.count.type, IntegerType) and self.result.type == PTR
        self.require(fits, "takes a count and gives a pointer")
        size_of(self.elem_type)

    def print(self, printer: Printer) -> None:
        print_text(printer, " ", self.count, " x ", self.elem_type)
        self.print_dictionary(printer)
        printer.print_string(" : ")
        printer.print_operation_type(self)


OPS: list[type[LLVMOp]] = [AllocaOp, GEPOp, LoadOp, StoreOp]
