"""Static constructors: the functions that a program runs before any other."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Self

from xdsl.dialects.builtin import ArrayAttr, IntegerAttr, SymbolRefAttr, i32
from xdsl.ir import Attribute, Operation
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.utils.hints import isa

from .base import LLVMOp
from .functions import CallOp


class FunctionListOp(LLVMOp):
    operand_count = result_count = 0
    key = ""
    """The property that names the functions."""

    @classmethod
    def of(cls, functions: Sequence[tuple[int, str]]) -> Self:
        """`functions` are pairs of a priority and a name."""
        names = ArrayAttr(SymbolRefAttr(name) for _, name in functions)
        priorities = ArrayAttr(IntegerAttr(priority, i32) for priority, _ in functions)
        return cls.make(entries={cls.key: names, "priorities": priorities})

    @property
    def functions(self) -> list[tuple[int, str]]:
        names, priorities = self.properties[self.key], self.properties["priorities"]
        fits = isa(names, ArrayAttr[SymbolRefAttr]) and isa(priorities, ArrayAttr[IntegerAttr])
        self.require(fits, "takes a list of functions and a list of priorities")
        assert isinstance(names, ArrayAttr) and isinstance(priorities, ArrayAttr)
        self.require(len(names) == len(priorities), "needs one priority for each function")
        return [
            (priority.value.data % 2**32, name.root_reference.data)
            for priority, name in zip(priorities, names, strict=True)
        ]

    def verify_types(self) -> None:
        _ = self.functions

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        """MLIR 20 prints a dictionary. Later versions leave out its braces, and add `data`."""
        entries = dict[str, Attribute]()
        while key := parser.parse_optional_keyword_in({cls.key, "priorities", "data"}):
            parser.parse_punctuation("=")
            entries[key] = parser.parse_attribute()
            parser.parse_optional_punctuation(",")
        return cls.make(entries=entries | parser.parse_optional_attr_dict())

    def print(self, printer: Printer) -> None:
        printer.print_op_attributes(dict(sorted((self.properties | self.attributes).items())))


class GlobalCtorsOp(FunctionListOp):
    name = "llvm.mlir.global_ctors"
    key = "ctors"
    required = {"ctors": ArrayAttr, "priorities": ArrayAttr}


class GlobalDtorsOp(FunctionListOp):
    """Names functions that run when the program exits, which is after a run has ended."""

    name = "llvm.mlir.global_dtors"
    key = "dtors"
    required = {"dtors": ArrayAttr, "priorities": ArrayAttr}


def in_order(functions: Sequence[tuple[int, str]]) -> list[str]:
    """The lowest priority runs first. Equals run in the order in which they are listed."""
    return [name for _, name in sorted(functions, key=lambda pair: pair[0])]


def registers_destructor(op: Operation) -> bool:
    """Whether `op` asks for a function to be called at exit. It gives 0, and nothing follows."""
    return isinstance(op, CallOp) and op.callee_name in (
        "atexit",
        "__cxa_atexit",
        "__cxa_thread_atexit",
    )


OPS: list[type[LLVMOp]] = [GlobalCtorsOp, GlobalDtorsOp]
