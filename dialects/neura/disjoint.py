"""The op that says which pointers do not overlap, and what a test of that is made of."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Self

from xdsl.dialects.builtin import IntegerAttr, MemRefType, i1, i64
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.irdl import traits_def
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import NoMemoryEffect, Pure
from xdsl.utils.exceptions import VerifyException

from . import syntax
from .base import NeuraOp

OVERLAP_TEST = "neura.overlap_test"
"""Marks an `scf.if` whose else region runs only where pointers overlap."""


def is_fallback(op: Operation) -> bool:
    """Whether an op is part of the version for pointers that overlap."""
    while (owner := op.parent_op()) is not None:
        if OVERLAP_TEST in owner.attributes and op.parent_region() is not owner.regions[0]:
            return True
        op = owner
    return False


@lru_cache(maxsize=256)
def _pairs(listed: Attribute | None) -> frozenset[frozenset[int]]:
    numbers = syntax.int_array(listed) or ()
    return frozenset(map(frozenset, zip(numbers[::2], numbers[1::2], strict=False)))


class DisjointOp(NeuraOp):
    """Gives its pointers or memrefs again, with the promise that the listed pairs do not overlap.

        %a1, %b1 = neura.disjoint %a, %b : !llvm.ptr, !llvm.ptr
            {pairs = array<i64: 0, 1>, scope = 0}

    In one call of the function, no byte is accessed through both `%a1` and `%b1`. That says nothing
    of `%a` and `%b`. `scope` keeps two promises from being merged.
    """

    name = "neura.disjoint"
    traits = traits_def(NoMemoryEffect())  # not Pure: the promise may hold only in its branch

    def __init__(self, pointers: Sequence[SSAValue], scope: int) -> None:
        super().__init__(
            operands=pointers,
            result_types=[pointer.type for pointer in pointers],
            attributes={"scope": IntegerAttr(scope, i64)},
        )

    def promise(self, pairs: Iterable[tuple[int, int]]) -> None:
        self.attributes["pairs"] = syntax.dense_array(i64, tuple(k for p in pairs for k in p))

    def separates(self, first: int, second: int) -> bool:
        return frozenset((first, second)) in _pairs(self.attributes.get("pairs"))

    def verify_(self) -> None:
        are_pointers = (
            isinstance(t, MemRefType) or t.name == "llvm.ptr" for t in self.result_types
        )
        if self.operand_types != self.result_types or not all(are_pointers):
            raise VerifyException("'neura.disjoint' gives the pointers or memrefs that it takes")
        numbers = syntax.int_array(listed := self.attributes.get("pairs"))
        if (
            numbers is None
            or len(numbers) % 2
            or not all(0 <= number < len(self.operands) for number in numbers)
            or any(len(pair) < 2 for pair in _pairs(listed))
        ):
            raise VerifyException("'neura.disjoint' needs pairs of two different operand numbers")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        pointers = syntax.parse_typed(parser)
        types, attributes = [p.type for p in pointers], parser.parse_optional_attr_dict()
        return cls.create(operands=pointers, result_types=types, attributes=attributes)

    def print(self, printer: Printer) -> None:
        syntax.print_typed(printer, self.operands)
        syntax.print_attributes(printer, self)


class SeparateBuffersOp(NeuraOp):
    """Whether two pointers point into different buffers of the call: arguments' or globals.

        %apart = neura.separate_buffers %a, %b : !llvm.ptr, !llvm.ptr

    The host knows, since it has put each buffer in the array's memory. The array does not, so
    there the answer is false, which promises nothing.
    """

    name = "neura.separate_buffers"
    traits = traits_def(Pure())

    def __init__(self, first: SSAValue, second: SSAValue) -> None:
        super().__init__(operands=[first, second], result_types=[i1])

    def verify_(self) -> None:
        if [type.name for type in self.operand_types] != ["llvm.ptr"] * 2 or self.result_types != (
            i1,
        ):
            raise VerifyException("'neura.separate_buffers' takes two pointers and gives an i1")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        pointers, attributes = syntax.parse_typed(parser), parser.parse_optional_attr_dict()
        return cls.create(operands=pointers, result_types=[i1], attributes=attributes)

    def print(self, printer: Printer) -> None:
        syntax.print_typed(printer, self.operands)
        syntax.print_attributes(printer, self)
