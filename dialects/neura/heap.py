"""C's heap, which only the host has."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Self

from xdsl.dialects.builtin import IntegerType
from xdsl.ir import Attribute
from xdsl.irdl import traits_def
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import MemoryAllocEffect, MemoryEffectKind
from xdsl.utils.exceptions import VerifyException

from ..traits import on_operands
from . import syntax
from .base import NeuraOp

HEAP_FUNCTIONS = {
    **{name: name for name in ("malloc", "calloc", "free")},
    **dict.fromkeys(("_Znwm", "_Znam"), "malloc"),
    **dict.fromkeys(("_ZdlPv", "_ZdaPv", "_ZdlPvm", "_ZdaPvm"), "free"),
}
"""By their symbols. The mangled ones are `new` and `delete`, for one object and for an array."""


def _is_one_pointer(types: Sequence[Attribute]) -> bool:
    """By name, since importing xDSL's llvm dialect would slow every start."""
    return [type.name for type in types] == ["llvm.ptr"]


class HeapOp(NeuraOp):
    @classmethod
    def parse(cls, parser: Parser) -> Self:
        operands, attributes = syntax.parse_typed(parser), parser.parse_optional_attr_dict()
        return cls.create(operands=operands, result_types=cls.gives(), attributes=attributes)

    @staticmethod
    def gives() -> list[Attribute]:
        return []

    def print(self, printer: Printer) -> None:
        syntax.print_typed(printer, self.operands)
        syntax.print_attributes(printer, self)


class MallocOp(HeapOp):
    """Has the host allocate as many bytes as the product of its operands, all 0.

    It stands for `calloc(count, size)`, or with one operand for `malloc`:

        %p = neura.malloc %count, %size : i64, i64
    """

    name = "neura.malloc"
    traits = traits_def(MemoryAllocEffect())

    @staticmethod
    def gives() -> list[Attribute]:
        from xdsl.dialects.llvm import LLVMPointerType

        return [LLVMPointerType()]

    def verify_(self) -> None:
        are_sizes = all(isinstance(type, IntegerType) for type in self.operand_types)
        if not (self.operands and are_sizes and _is_one_pointer(self.result_types)):
            raise VerifyException("'neura.malloc' takes integers and gives a pointer")


class FreeOp(HeapOp):
    """Has the host release what `neura.malloc` gave. A null pointer is ignored.

    It stands for `free(p)`:

        neura.free %p : !llvm.ptr
    """

    name = "neura.free"
    traits = traits_def(on_operands(MemoryEffectKind.FREE))

    def verify_(self) -> None:
        if not _is_one_pointer(self.operand_types) or self.results:
            raise VerifyException("'neura.free' takes one pointer and gives nothing")
