"""The `llvm` ops that compute a value: constants, arithmetic, casts and comparisons."""

from __future__ import annotations

from typing import Any, ClassVar, Self

from xdsl.dialects import llvm
from xdsl.dialects.builtin import (
    AnyFloat,
    DenseIntOrFPElementsAttr,
    FloatAttr,
    IntegerAttr,
    IntegerType,
    StringAttr,
    VectorType,
    i1,
    i64,
)
from xdsl.ir import Attribute, SSAValue
from xdsl.parser import Parser
from xdsl.printer import Printer

from .base import (
    PURE,
    LLVMOp,
    family,
    parse_colon_type,
    parse_operands,
    parse_types,
    print_text,
    print_types,
)
from .flags import FAST_MATH, OVERFLOW, flags_text

Kinds = tuple[Any, ...]
INTEGERS: Kinds = (IntegerType,)
FLOATS: Kinds = (AnyFloat,)
POINTERS: Kinds = (llvm.LLVMPointerType,)
ANY: Kinds = (Attribute,)


def scalar_of(type: Attribute) -> Attribute:
    """The element of a vector type; any other type as it is."""
    return type.element_type if isinstance(type, VectorType) else type


def lanes_of(type: Attribute) -> int:
    return type.element_count() if isinstance(type, VectorType) else 1


def shaped_like(type: Attribute, element: Attribute) -> Attribute:
    """`element`, or a vector of it if `type` is a vector."""
    return VectorType(element, type.get_shape()) if isinstance(type, VectorType) else element


class ConstantOp(LLVMOp, llvm.ConstantOp):  # type: ignore[override]
    traits = PURE
    operand_count = 0
    required = {"value": Attribute}

    def verify_types(self) -> None:
        value, type = self.value, self.result.type
        if isinstance(value, DenseIntOrFPElementsAttr) and isinstance(type, VectorType):
            fits = len(value) == lanes_of(type) and value.get_element_type() == type.element_type
        elif isinstance(type, IntegerType):
            fits = isinstance(value, IntegerAttr)
        elif isinstance(type, AnyFloat):
            fits = isinstance(value, FloatAttr)
        else:
            fits = isinstance(value, DenseIntOrFPElementsAttr | StringAttr)
        self.require(fits, f"has a value that is no {type}")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        with parser.in_parens():
            value = parser.parse_attribute()
        entries = {"value": value, **parser.parse_optional_attr_dict()}
        return cls.make([], parse_colon_type(parser), entries)

    def print(self, printer: Printer) -> None:
        print_text(printer, "(", self.value, ")")
        self.print_dictionary(printer)
        print_types(printer, self.result_types)


class ComputeOp(LLVMOp):
    """`llvm.name [keyword] operands [overflow<..>] {..} : type`, with the one type throughout."""

    traits = PURE
    operand_count = 2
    accepts: ClassVar[Kinds] = ANY

    def verify_types(self) -> None:
        type = self.result.type
        self.require(isinstance(scalar_of(type), self.accepts), f"does not apply to {type}")
        same = all(operand.type == type for operand in self.operands)
        self.require(same, f"needs operands of its result type {type}")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        flags = cls.parse_keyword(parser)
        names = parse_operands(parser) if cls.operand_count else []
        entries = dict[str, Attribute]()
        if "overflowFlags" in cls.defaults:
            entries["overflowFlags"] = llvm.OverflowAttr.parse(parser)
        entries |= parser.parse_optional_attr_dict()
        type = parse_colon_type(parser)
        operands = [parser.resolve_operand(name, type) for name in names]
        return cls.make(operands, cls.parse_result_type(parser, type), entries, flags=flags)

    @classmethod
    def parse_result_type(cls, parser: Parser, operand_type: Attribute) -> Attribute:
        return operand_type

    def print(self, printer: Printer) -> None:
        self.print_operands(printer)
        overflow = self.properties.get("overflowFlags")
        if isinstance(overflow, llvm.OverflowAttr) and overflow.data:
            printer.print_string(f" overflow<{flags_text(overflow)}>")
        self.print_dictionary(printer, "overflowFlags")
        print_types(printer, self.operand_types[:1] or self.result_types)


class WrappingOp(ComputeOp):
    accepts = INTEGERS
    defaults = OVERFLOW

    @property
    def overflowFlags(self) -> IntegerAttr:
        """A bit mask, as xDSL has it. The property is MLIR 20's `#llvm.overflow`."""
        return IntegerAttr(self.get("overflowFlags", llvm.OverflowAttr).to_int(), 32)

    @overflowFlags.setter
    def overflowFlags(self, mask: IntegerAttr | None) -> None:
        self.properties["overflowFlags"] = llvm.OverflowAttr.from_int(
            mask.value.data if mask else 0
        )


class FillerOp(ComputeOp):
    """A value of any type that is all zeros, or that may be."""

    operand_count = 0


class UndefOp(FillerOp, llvm.UndefOp):
    pass


class PoisonOp(FillerOp):
    name = "llvm.mlir.poison"


class ZeroOp(FillerOp, llvm.ZeroOp):
    pass


class IdentityOp(LLVMOp):
    """Gives its first operand, on a run with one thread and no poison."""

    traits = PURE


class FreezeOp(IdentityOp, ComputeOp):
    name = "llvm.freeze"
    operand_count = 1


class CastOp(ComputeOp):
    operand_count = 1
    gives: ClassVar[Kinds] = ANY

    def verify_types(self) -> None:
        source, target = self.operands[0].type, self.result.type
        fits = isinstance(scalar_of(source), self.accepts)
        fits &= isinstance(scalar_of(target), self.gives)
        fits &= self.gives is ANY or lanes_of(source) == lanes_of(target)
        self.require(fits, f"cannot convert {source} to {target}")

    @classmethod
    def parse_result_type(cls, parser: Parser, operand_type: Attribute) -> Attribute:
        parser.parse_keyword("to")
        return parser.parse_type()

    def print(self, printer: Printer) -> None:
        super().print(printer)
        print_text(printer, " to ", self.result.type)


class CompareOp(LLVMOp):
    traits = PURE
    operand_count = 2
    required = {"predicate": IntegerAttr}
    predicates: ClassVar[tuple[str, ...]]
    accepts: ClassVar[Kinds]

    @classmethod
    def of(
        cls, predicate: str, lhs: SSAValue, rhs: SSAValue, flags: frozenset[str] = frozenset()
    ) -> Self:
        entries = {"predicate": IntegerAttr(cls.predicates.index(predicate), i64)}
        return cls.make([lhs, rhs], shaped_like(lhs.type, i1), entries, flags=flags)

    @property
    def relation(self) -> str:
        return self.predicates[self.get("predicate", IntegerAttr).value.data]

    def verify_types(self) -> None:
        number = self.get("predicate", IntegerAttr).value.data
        self.require(0 <= number < len(self.predicates), f"has no predicate {number}")
        lhs, rhs = self.operand_types
        fits = lhs == rhs and isinstance(scalar_of(lhs), self.accepts)
        self.require(fits, f"cannot compare {lhs} with {rhs}")
        self.require(self.result.type == shaped_like(lhs, i1), "gives an i1 for each lane")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        start, predicate = parser.pos, parser.parse_str_literal()
        if predicate.lstrip("_") not in cls.predicates:
            parser.raise_error(f"'{cls.name}' has no predicate '{predicate}'", start)
        names = parse_operands(parser)
        number = IntegerAttr(cls.predicates.index(predicate.lstrip("_")), i64)
        entries = {"predicate": number, **parser.parse_optional_attr_dict()}
        type = parse_colon_type(parser)
        operands = [parser.resolve_operand(name, type) for name in names]
        return cls.make(operands, shaped_like(type, i1), entries)

    def print(self, printer: Printer) -> None:
        prefix = "_" if self.relation in ("false", "true") else ""
        printer.print_string(f' "{prefix}{self.relation}"')
        self.print_operands(printer)
        self.print_dictionary(printer)
        print_types(printer, self.operand_types[:1])


class ICmpOp(CompareOp, llvm.ICmpOp):  # type: ignore[misc]
    predicates = tuple(flag.value for flag in llvm.ICmpPredicateFlag)
    accepts = INTEGERS + POINTERS


class FCmpOp(CompareOp, llvm.FCmpOp):
    defaults = FAST_MATH
    predicates = tuple(flag.value.lstrip("_") for flag in llvm.FCmpPredicateFlag)
    accepts = FLOATS


class SelectOp(LLVMOp, llvm.SelectOp):
    traits = PURE
    operand_count = 3
    defaults = FAST_MATH

    def verify_types(self) -> None:
        condition, if_true, if_false = self.operand_types
        self.require(condition in (i1, shaped_like(if_true, i1)), f"cannot test a {condition}")
        self.require(if_true == if_false == self.result.type, "chooses among values of one type")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        """xDSL's format refuses a vector of conditions."""
        names = parse_operands(parser)
        entries = parser.parse_optional_attr_dict()
        types = parse_types(parser)
        operands = parser.resolve_operands(names, [*types, types[-1]], parser.pos)
        return cls.make(operands, types[-1], entries)

    def print(self, printer: Printer) -> None:
        self.print_operands(printer)
        self.print_dictionary(printer)
        print_types(printer, self.operand_types[:2])


OPS: list[type[LLVMOp]] = [
    *(ConstantOp, UndefOp, PoisonOp, ZeroOp, FreezeOp, ICmpOp, FCmpOp, SelectOp),
    *family(WrappingOp, "add sub mul shl"),
    *family(ComputeOp, "sdiv udiv lshr ashr", accepts=INTEGERS, keyword="exact"),
    *family(ComputeOp, "or", accepts=INTEGERS, keyword="disjoint"),
    *family(ComputeOp, "and xor srem urem", accepts=INTEGERS),
    *family(ComputeOp, "fadd fsub fmul fdiv frem", accepts=FLOATS, defaults=FAST_MATH),
    *family(ComputeOp, "fneg", accepts=FLOATS, defaults=FAST_MATH, operand_count=1),
    *family(CastOp, "trunc", accepts=INTEGERS, gives=INTEGERS, defaults=OVERFLOW),
    *family(CastOp, "zext", accepts=INTEGERS, gives=INTEGERS, keyword="nneg"),
    *family(CastOp, "sext", accepts=INTEGERS, gives=INTEGERS),
    *family(CastOp, "uitofp", accepts=INTEGERS, gives=FLOATS, keyword="nneg"),
    *family(CastOp, "sitofp", accepts=INTEGERS, gives=FLOATS),
    *family(CastOp, "fptosi fptoui", accepts=FLOATS, gives=INTEGERS),
    *family(CastOp, "fpext fptrunc", accepts=FLOATS, gives=FLOATS),
    *family(CastOp, "ptrtoint", accepts=POINTERS, gives=INTEGERS),
    *family(CastOp, "inttoptr", accepts=INTEGERS, gives=POINTERS),
    *family(CastOp, "addrspacecast", accepts=POINTERS, gives=POINTERS),
    *family(CastOp, "bitcast"),
]
