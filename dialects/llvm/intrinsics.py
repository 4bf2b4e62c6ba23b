"""The `llvm.intr.*` ops."""

from __future__ import annotations

from typing import Self

from xdsl.dialects.builtin import DenseArrayBase, IntegerAttr, i1, i32, i64
from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import traits_def
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import MemoryReadEffect, MemoryWriteEffect

from .arithmetic import FLOATS, INTEGERS, ComputeOp, IdentityOp
from .base import (
    PURE,
    LLVMOp,
    family,
    parse_colon_type,
    parse_operands,
    parse_signature,
    print_text,
    print_types,
)
from .flags import FAST_MATH
from .types import PTR

NO_BUNDLES = {"op_bundle_sizes": DenseArrayBase.from_list(i32, [])}


class CallLikeOp(LLVMOp):
    """`llvm.intr.name(operands) {..} : (types) -> type`."""

    traits = PURE

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        names = parser.parse_op_args_list()
        entries = parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        return cls.make(*parse_signature(parser, names), entries)

    def print(self, printer: Printer) -> None:
        printer.print_operands(self.operands)
        self.print_dictionary(printer)
        printer.print_string(" : ")
        printer.print_operation_type(self)


class ElementwiseOp(CallLikeOp, ComputeOp):
    """An intrinsic whose operands and result have one type."""


class ExpectOp(IdentityOp, ComputeOp):
    name = "llvm.intr.expect"


class TransferOp(LLVMOp):
    """Writes `length` bytes at `destination`."""

    traits = traits_def(MemoryReadEffect(), MemoryWriteEffect())
    operand_count = 3
    result_count = 0
    defaults = {"isVolatile": IntegerAttr(0, i1)}

    @property
    def destination(self) -> SSAValue:
        return self.operands[0]

    @property
    def length(self) -> SSAValue:
        return self.operands[2]

    def verify_types(self) -> None:
        fits = self.destination.type == PTR and isinstance(self.length.type, INTEGERS)
        self.require(fits, "takes a pointer first and a length last")


class MemsetOp(TransferOp):
    name = "llvm.intr.memset"

    @property
    def value(self) -> SSAValue:
        return self.operands[1]


class CopyOp(TransferOp):
    @property
    def source(self) -> SSAValue:
        return self.operands[1]


class MemcpyOp(CopyOp):
    name = "llvm.intr.memcpy"


class MemmoveOp(CopyOp):
    name = "llvm.intr.memmove"


class HintOp(LLVMOp):
    """Tells an optimizer something, and does nothing when it runs. Only hints use its result."""

    result_count = 0


class LifetimeOp(HintOp):
    operand_count = 1
    required = {"size": IntegerAttr}

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        size = IntegerAttr(parser.parse_integer(), i64)
        parser.parse_punctuation(",")
        name = parser.parse_unresolved_operand()
        entries = {"size": size, **parser.parse_optional_attr_dict()}
        pointer = parser.resolve_operand(name, parse_colon_type(parser))
        return cls.make([pointer], PTR if cls.result_count else None, entries)

    def print(self, printer: Printer) -> None:
        printer.print_string(f" {self.get('size', IntegerAttr).value.data},")
        self.print_operands(printer)
        self.print_dictionary(printer)
        print_types(printer, self.operand_types)


class AssumeOp(HintOp):
    name = "llvm.intr.assume"
    defaults = NO_BUNDLES

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        condition = parser.resolve_operand(parser.parse_unresolved_operand(), i1)
        if parser.parse_optional_punctuation("["):  # bundles, which only say more to assume
            while parser.parse_optional_str_literal():
                with parser.in_parens():
                    if parse_operands(parser):
                        parser.parse_punctuation(":")
                        parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_type)
                parser.parse_optional_punctuation(",")
            parser.parse_punctuation("]")
        parse_colon_type(parser)
        return cls.make([condition], None, parser.parse_optional_attr_dict())

    def print(self, printer: Printer) -> None:
        print_text(printer, " ", self.operands[0], "  : i1")
        self.print_dictionary(printer, "op_bundle_sizes", "op_bundle_tags")


class ScopeDeclarationOp(HintOp):
    name = "llvm.intr.experimental.noalias.scope.decl"
    operand_count = 0
    required = {"scope": Attribute}

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        return cls.make(entries={"scope": parser.parse_attribute()})

    def print(self, printer: Printer) -> None:
        print_text(printer, " ", self.properties["scope"])


class DebugOp(HintOp):
    operand_count = 1
    required = {"varInfo": Attribute}

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        entries = {"varInfo": parser.parse_attribute()}
        if expression := parser.parse_optional_attribute():
            entries["locationExpr"] = expression
        parser.parse_punctuation("=")
        name = parser.parse_unresolved_operand()
        return cls.make([parser.resolve_operand(name, parse_colon_type(parser))], None, entries)

    def print(self, printer: Printer) -> None:
        print_text(printer, " ", self.properties["varInfo"])
        if expression := self.attributes.get("locationExpr"):
            print_text(printer, " ", expression)
        print_text(printer, " = ", self.operands[0], " : ", self.operands[0].type)


class StackOp(HintOp):
    """Brackets the life of variable-length arrays, which last until their function returns."""

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        names = parse_operands(parser)
        type = parse_colon_type(parser)
        operands = [parser.resolve_operand(name, type) for name in names]
        return cls.make(operands, type if cls.result_count else None)

    def print(self, printer: Printer) -> None:
        self.print_operands(printer)
        print_types(printer, [*self.operand_types, *self.result_types])


class TrapOp(LLVMOp):
    """Ends the run with an error."""

    operand_count = result_count = 0


def _intrinsics(base: type[LLVMOp], names: str, count: int, **more: object) -> list[type[LLVMOp]]:
    qualified = " ".join(f"intr.{name}" for name in names.split())
    return family(base, qualified, operand_count=count, **more)


def _floats(names: str, count: int) -> list[type[LLVMOp]]:
    return _intrinsics(ElementwiseOp, names, count, accepts=FLOATS, defaults=FAST_MATH)


def _generic(names: str, count: int, **more: object) -> list[type[LLVMOp]]:
    return _intrinsics(LLVMOp, names, count, traits=PURE, **more)


def _reductions(kinds: str) -> str:
    return " ".join(f"vector.reduce.{kind}" for kind in kinds.split())


OPS: list[type[LLVMOp]] = [
    *(MemsetOp, MemcpyOp, MemmoveOp, AssumeOp, ExpectOp, ScopeDeclarationOp),
    *_intrinsics(TrapOp, "trap debugtrap", 0),
    *_intrinsics(TrapOp, "ubsantrap", 0, optional=("failureKind",)),
    *_intrinsics(IdentityOp, "threadlocal.address", 1),
    *_floats("fabs sqrt exp exp2 exp10 log log2 log10 sin cos tan sinh cosh tanh", 1),
    *_floats("asin acos atan floor ceil trunc rint nearbyint round roundeven", 1),
    *_floats("pow atan2 copysign minnum maxnum minimum maximum", 2),
    *_floats("fma fmuladd", 3),
    *_intrinsics(ElementwiseOp, "ctpop bswap bitreverse", 1, accepts=INTEGERS),
    *_intrinsics(ElementwiseOp, "smin smax umin umax", 2, accepts=INTEGERS),
    *_intrinsics(ElementwiseOp, "sadd.sat uadd.sat ssub.sat usub.sat", 2, accepts=INTEGERS),
    *_intrinsics(ElementwiseOp, "fshl fshr", 3, accepts=INTEGERS),
    *_intrinsics(CallLikeOp, "lround llround lrint llrint", 1),
    *_intrinsics(CallLikeOp, "scmp ucmp", 2),
    *_intrinsics(CallLikeOp, "powi ldexp", 2, defaults=FAST_MATH),
    *_intrinsics(CallLikeOp, _reductions("fmin fmax fminimum fmaximum"), 1, defaults=FAST_MATH),
    *_generic(_reductions("add mul and or xor smin smax umin umax"), 1),
    *_generic(_reductions("fadd fmul"), 2, defaults=FAST_MATH),
    *_generic("abs", 1, defaults={"is_int_min_poison": IntegerAttr(0, i1)}),
    *_generic("ctlz cttz", 1, defaults={"is_zero_poison": IntegerAttr(0, i1)}),
    *_generic("is.fpclass", 1, required={"bit": IntegerAttr}),
    *_generic("sadd.with.overflow ssub.with.overflow smul.with.overflow", 2),
    *_generic("uadd.with.overflow usub.with.overflow umul.with.overflow", 2),
    *_intrinsics(LifetimeOp, "lifetime.start lifetime.end", 1),
    *_intrinsics(LifetimeOp, "invariant.start", 1, result_count=1),
    *_intrinsics(DebugOp, "dbg.value dbg.declare", 1),
    *_intrinsics(HintOp, "prefetch", 1),
    *_intrinsics(StackOp, "stacksave", 0, result_count=1),
    *_intrinsics(StackOp, "stackrestore", 1),
]
