"""The `llvm` ops that take structs, arrays and vectors apart and put them together."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Self

from xdsl.dialects import llvm
from xdsl.dialects.builtin import DenseArrayBase, IntegerType, VectorType, i32, i64
from xdsl.ir import Attribute, SSAValue
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException

from .arithmetic import lanes_of, scalar_of
from .base import PURE, LLVMOp, parse_colon_type, parse_operands, print_text
from .layout import member_of
from .memory import integers_of


def member_at(type: Attribute, position: Sequence[int]) -> tuple[Attribute, int]:
    """The type and the byte offset of a nested member."""
    offset = 0
    for index in position:
        if isinstance(type, llvm.LLVMArrayType) and not 0 <= index < type.size.data:
            raise VerifyException(f"{type} has no member {index}")
        type, distance = member_of(type, index)
        offset += distance
    return type, offset


class MemberOp(LLVMOp):
    """Its operands are the container and, for an insertion, the new member."""

    traits = PURE
    required = {"position": DenseArrayBase}

    @classmethod
    def of(cls, container: SSAValue, position: Sequence[int], *member: SSAValue) -> Self:
        type = container.type if member else member_at(container.type, position)[0]
        entries = {"position": DenseArrayBase.from_list(i64, position)}
        return cls.make([container, *member], type, entries)

    @property
    def path(self) -> list[int]:
        return integers_of(self.get("position", DenseArrayBase))

    def verify_types(self) -> None:
        container, *inserted = self.operand_types
        member = member_at(container, self.path)[0]
        found, wanted = [*inserted, self.result.type], [member, container]
        self.require(found == wanted[: len(found)], f"names a member of type {member}")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        *inserted, name = parse_operands(parser) or [parser.parse_unresolved_operand()]
        position = parser.parse_comma_separated_list(parser.Delimiter.SQUARE, parser.parse_integer)
        attributes = parser.parse_optional_attr_dict()
        container = parser.resolve_operand(name, parse_colon_type(parser))
        member = member_at(container.type, position)[0]
        op = cls.of(container, position, *(parser.resolve_operand(n, member) for n in inserted))
        op.attributes |= attributes
        return op

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_list(self.operands[::-1], printer.print_ssa_value)
        printer.print_string(str(self.path))
        self.print_dictionary(printer)
        print_text(printer, " : ", self.operands[0].type, " ")


class ExtractValueOp(MemberOp, llvm.ExtractValueOp):
    operand_count = 1


class InsertValueOp(MemberOp, llvm.InsertValueOp):
    operand_count = 2


class LaneOp(LLVMOp):
    """Its operands are the vector, for an insertion the new element, and the lane."""

    traits = PURE

    @classmethod
    def of(cls, vector: SSAValue, lane: SSAValue, *element: SSAValue) -> Self:
        type = vector.type if element else scalar_of(vector.type)
        return cls.make([vector, *element, lane], type)

    def verify_types(self) -> None:
        vector, *inserted, lane = self.operand_types
        found, wanted = [*inserted, self.result.type], [scalar_of(vector), vector]
        fits = isinstance(vector, VectorType) and isinstance(lane, IntegerType)
        self.require(fits and found == wanted[: len(found)], "takes a vector and a lane number")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        *inserted, name = parse_operands(parser) or [parser.parse_unresolved_operand()]
        with parser.in_square_brackets():
            lane_name = parser.parse_unresolved_operand()
            lane = parser.resolve_operand(lane_name, parse_colon_type(parser))
        attributes = parser.parse_optional_attr_dict()
        vector = parser.resolve_operand(name, parse_colon_type(parser))
        element = scalar_of(vector.type)
        op = cls.of(vector, lane, *(parser.resolve_operand(n, element) for n in inserted))
        op.attributes |= attributes
        return op

    def print(self, printer: Printer) -> None:
        *values, lane = self.operands
        printer.print_string(" ")
        printer.print_list(values[::-1], printer.print_ssa_value)
        print_text(printer, "[", lane, " : ", lane.type, "]")
        self.print_dictionary(printer)
        print_text(printer, " : ", values[0].type)


class ExtractElementOp(LaneOp):
    name = "llvm.extractelement"
    operand_count = 2


class InsertElementOp(LaneOp, llvm.InsertElementOp):
    operand_count = 3


class ShuffleVectorOp(LLVMOp, llvm.ShuffleVectorOp):
    traits = PURE
    operand_count = 2
    required = {"mask": DenseArrayBase}

    @classmethod
    def of(cls, vectors: Sequence[SSAValue], mask: Sequence[int]) -> Self:
        type = VectorType(scalar_of(vectors[0].type), [len(mask)])
        return cls.make(vectors, type, {"mask": DenseArrayBase.from_list(i32, mask)})

    @property
    def lanes(self) -> list[int]:
        """For each lane of the result, a lane of the two operands end to end, or -1 for any."""
        return integers_of(self.get("mask", DenseArrayBase))

    def verify_types(self) -> None:
        first, second = self.operand_types
        self.require(first == second and isinstance(first, VectorType), "takes two like vectors")
        within = all(-1 <= lane < 2 * lanes_of(first) for lane in self.lanes)
        self.require(within, "names a lane that its operands lack")
        type = VectorType(scalar_of(first), [len(self.lanes)])
        self.require(self.result.type == type, f"gives {type}")

    def print(self, printer: Printer) -> None:
        self.print_operands(printer)
        printer.print_string(f" {self.lanes}")
        self.print_dictionary(printer)
        print_text(printer, " : ", self.operands[0].type, " ")


OPS: list[type[LLVMOp]] = [
    ExtractElementOp,
    ExtractValueOp,
    InsertElementOp,
    InsertValueOp,
    ShuffleVectorOp,
]
