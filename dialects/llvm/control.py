"""The terminators of the `llvm` dialect."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple, Self

from xdsl.dialects import llvm
from xdsl.dialects.builtin import (
    DenseArrayBase,
    DenseIntOrFPElementsAttr,
    IntegerType,
    VectorType,
    i1,
    i32,
)
from xdsl.ir import Attribute, Block, SSAValue
from xdsl.irdl import traits_def
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import IsTerminator, ReturnLike

from .base import (
    LLVMOp,
    parse_colon_type,
    parse_operands,
    parse_types,
    print_text,
    print_types,
)
from .memory import integers_of


class Edge(NamedTuple):
    """A successor, and the values for its arguments."""

    block: Block
    arguments: Sequence[SSAValue] = ()


def _parse_values(parser: Parser) -> Sequence[SSAValue]:
    """Parses `%a, %b : types`, or nothing."""
    names = parse_operands(parser)
    return parser.resolve_operands(names, parse_types(parser), parser.pos) if names else ()


def _parse_edge(parser: Parser) -> Edge:
    block = parser.parse_successor()
    if parser.parse_optional_punctuation("(") is None:
        return Edge(block)
    arguments = _parse_values(parser)
    parser.parse_punctuation(")")
    return Edge(block, arguments)


def _print_edge(printer: Printer, edge: Edge) -> None:
    printer.print_block_name(edge.block)
    if edge.arguments:
        with printer.in_parens():
            printer.print_list(edge.arguments, printer.print_ssa_value)
            print_types(printer, [argument.type for argument in edge.arguments])


def _sizes(numbers: Sequence[int]) -> DenseArrayBase:
    return DenseArrayBase.from_list(i32, numbers)


class TerminatorOp(LLVMOp):
    traits = traits_def(IsTerminator())
    result_count = 0


class BranchOp(TerminatorOp):
    """Its operands are what it tests, then the arguments of each successor."""

    optional = ("branch_weights", "loop_annotation")

    @classmethod
    def _to(cls, tested: Sequence[SSAValue], edges: Sequence[Edge], **entries: Attribute) -> Self:
        operands = [*tested, *(argument for edge in edges for argument in edge.arguments)]
        return cls.make(operands, None, entries, successors=[edge.block for edge in edges])

    def _segments(self) -> list[int]:
        """How many operands are tested, and how many go to each successor."""
        return integers_of(self.get("operandSegmentSizes", DenseArrayBase))

    def _with_dictionary(self, parser: Parser) -> Self:
        for key, value in parser.parse_optional_attr_dict().items():
            (self.properties if key in self.optional else self.attributes)[key] = value
        return self

    @property
    def edges(self) -> list[Edge]:
        tested, *counts = self._segments()
        rest = iter(self.operands[tested:])
        pairs = zip(self.successors, counts, strict=True)
        return [Edge(block, tuple(islice(rest, count))) for block, count in pairs]

    def verify_types(self) -> None:
        counts = self._segments()
        fits = len(counts) == len(self.successors) + 1 and sum(counts) == len(self.operands)
        self.require(fits and min(counts) >= 0, "has operands that do not match its successors")
        for block, arguments in self.edges:
            given, wanted = ([str(v.type) for v in values] for values in (arguments, block.args))
            self.require(
                given == wanted,
                f"passes ({', '.join(given)}) to a block that takes ({', '.join(wanted)})",
            )


class BrOp(BranchOp, llvm.BrOp):
    successor_count = 1

    @classmethod
    def of(cls, edge: Edge) -> Self:
        return cls._to([], [edge])

    def _segments(self) -> list[int]:
        return [0, len(self.operands)]

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        return cls.of(_parse_edge(parser))._with_dictionary(parser)

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        _print_edge(printer, self.edges[0])
        self.print_dictionary(printer)


class CondBrOp(BranchOp, llvm.CondBrOp):
    successor_count = 2
    required = {"operandSegmentSizes": DenseArrayBase}

    @classmethod
    def of(cls, condition: SSAValue, then: Edge, otherwise: Edge) -> Self:
        sizes = _sizes([1, len(then.arguments), len(otherwise.arguments)])
        return cls._to([condition], [then, otherwise], operandSegmentSizes=sizes)

    def verify_types(self) -> None:
        super().verify_types()
        self.require(self._segments()[0] == 1 and self.cond.type == i1, "tests an i1")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        condition = parser.resolve_operand(parser.parse_unresolved_operand(), i1)
        weights = []
        if parser.parse_optional_keyword("weights"):
            with parser.in_parens():
                square = parser.Delimiter.SQUARE
                weights = parser.parse_comma_separated_list(square, parser.parse_integer)
        parser.parse_punctuation(",")
        then = _parse_edge(parser)
        parser.parse_punctuation(",")
        op = cls.of(condition, then, _parse_edge(parser))
        if weights:
            op.properties["branch_weights"] = _sizes(weights)
        return op._with_dictionary(parser)

    def print(self, printer: Printer) -> None:
        print_text(printer, " ", self.cond)
        if isinstance(weights := self.properties.get("branch_weights"), DenseArrayBase):
            printer.print_string(f" weights({integers_of(weights)})")
        for edge in self.edges:
            printer.print_string(", ")
            _print_edge(printer, edge)
        self.print_dictionary(printer, "branch_weights")


class SwitchOp(BranchOp):
    name = "llvm.switch"
    successor_count = None
    required = {"operandSegmentSizes": DenseArrayBase, "case_operand_segments": DenseArrayBase}
    optional = ("branch_weights", "case_values")

    @classmethod
    def of(cls, value: SSAValue, default: Edge, cases: Sequence[tuple[int, Edge]]) -> Self:
        counts = [len(edge.arguments) for _, edge in cases]
        entries: dict[str, Attribute] = {
            "case_operand_segments": _sizes(counts),
            "operandSegmentSizes": _sizes([1, len(default.arguments), sum(counts)]),
        }
        if cases and isinstance(value.type, IntegerType):
            entries["case_values"] = DenseIntOrFPElementsAttr.from_list(
                VectorType(value.type, [len(cases)]), [number for number, _ in cases]
            )
        return cls._to([value], [default, *(edge for _, edge in cases)], **entries)

    def _segments(self) -> list[int]:
        cases = integers_of(self.get("case_operand_segments", DenseArrayBase))
        return [*super()._segments()[:2], *cases]

    def _numbers(self) -> list[int]:
        if len(self.successors) == 1:
            return []
        return [int(n) for n in self.get("case_values", DenseIntOrFPElementsAttr).get_values()]

    @property
    def value(self) -> SSAValue:
        return self.operands[0]

    @property
    def default(self) -> Edge:
        return self.edges[0]

    @property
    def cases(self) -> list[tuple[int, Edge]]:
        return list(zip(self._numbers(), self.edges[1:], strict=True))

    def verify_types(self) -> None:
        super().verify_types()
        fits = self._segments()[0] == 1 and isinstance(self.value.type, IntegerType)
        self.require(fits and bool(self.successors), "takes an integer and a default")
        self.require(len(self._numbers()) == len(self.successors) - 1, "lacks a case value")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        name = parser.parse_unresolved_operand()
        value = parser.resolve_operand(name, parse_colon_type(parser))
        parser.parse_punctuation(",")
        default = _parse_edge(parser)

        def parse_case() -> tuple[int, Edge]:
            number = parser.parse_integer()
            parser.parse_punctuation(":")
            return number, _parse_edge(parser)

        cases = parser.parse_comma_separated_list(parser.Delimiter.SQUARE, parse_case)
        return cls.of(value, default, cases)._with_dictionary(parser)

    def print(self, printer: Printer) -> None:
        print_text(printer, " ", self.value, " : ", self.value.type, ", ")
        _print_edge(printer, self.default)
        printer.print_string(" [")
        assert isinstance(self.value.type, IntegerType)
        for position, (number, edge) in enumerate(self.cases):
            unsigned = number % 2**self.value.type.bitwidth
            printer.print_string(f"{',' if position else ''}\n  {unsigned}: ")
            _print_edge(printer, edge)
        printer.print_string("\n]")
        self.print_dictionary(printer, "case_values")


class ReturnOp(TerminatorOp, llvm.ReturnOp):
    traits = traits_def(IsTerminator(), ReturnLike())

    @property
    def arguments(self) -> Sequence[SSAValue]:
        return tuple(self.operands)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        entries = parser.parse_optional_attr_dict()
        return cls.make(_parse_values(parser), None, entries)

    def print(self, printer: Printer) -> None:
        self.print_dictionary(printer)
        self.print_operands(printer)
        if self.operands:
            print_types(printer, self.operand_types)


class UnreachableOp(TerminatorOp, llvm.UnreachableOp):
    operand_count = 0

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        return cls.make(entries=parser.parse_optional_attr_dict())

    def print(self, printer: Printer) -> None:
        self.print_dictionary(printer)


OPS: list[type[LLVMOp]] = [BrOp, CondBrOp, ReturnOp, SwitchOp, UnreachableOp]
