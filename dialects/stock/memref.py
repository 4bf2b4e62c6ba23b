"""MLIR's syntax and rules for the memref ops that have none, or others, in xDSL."""

from __future__ import annotations

from typing import Any, Self

from xdsl.dialects import memref
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    AffineMapAttr,
    IndexType,
    IntegerAttr,
    MemRefType,
    StringAttr,
    TensorType,
    UnitAttr,
    UnrankedMemRefType,
    i32,
)
from xdsl.ir import Attribute, Operation
from xdsl.irdl import (
    AnyOf,
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    opt_result_def,
    prop_def,
    result_def,
    traits_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import NoMemoryEffect, Pure
from xdsl.utils.exceptions import VerifyException

from ..attribute_parser import AttributeParser
from ..printer import PRINTERS, MlirPrinter
from .dma import DmaStartOp, DmaWaitOp
from .reductions import Reduction, parse_reduction, reduction_of
from .rules import same_shape
from .syntax import (
    extends,
    parse_arrow_types,
    parse_body,
    parse_conversion,
    use_format,
    with_parsers,
)


@extends(memref.AssumeAlignmentOp)
@irdl_op_definition
class AssumeAlignmentOp(IRDLOperation):
    """Promises an alignment. From MLIR 21 on it gives its operand back."""

    name = "memref.assume_alignment"

    memref = operand_def(MemRefType)
    alignment = prop_def(IntegerAttr.constr(type=i32))
    result = opt_result_def(MemRefType)
    traits = traits_def(NoMemoryEffect())

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        assert isinstance(parser, AttributeParser)
        has_result, name = parser.binds_results, parser.parse_unresolved_operand()
        parser.parse_punctuation(",")
        alignment, attributes = parser.parse_integer(), parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        return cls.create(
            operands=[parser.resolve_operand(name, type := parser.parse_type())],
            result_types=[type] * has_result,
            properties={"alignment": IntegerAttr(alignment, i32)},
            attributes=attributes,
        )

    def print(self, printer: Printer) -> None:
        assert isinstance(printer, MlirPrinter)
        printer.print_string(f" {printer.name_of(self.memref)}, {self.alignment.value.data}")
        printer.print_op_attributes(self.attributes)
        printer.print_string(f" : {printer.text_of(self.memref.type)}")


@irdl_op_definition
class TransposeOp(IRDLOperation):
    """A view whose dimension k is the source's dimension `order[k]`."""

    name = "memref.transpose"

    source = operand_def(MemRefType)
    permutation = prop_def(AffineMapAttr)
    result = result_def(MemRefType)
    traits = traits_def(Pure())

    @property
    def order(self) -> list[int]:
        return [getattr(expr, "position", -1) for expr in self.permutation.data.results]

    def verify_(self) -> None:
        source: Any = self.source.type
        shape = source.get_shape()
        if self.permutation.data.num_symbols or sorted(self.order) != [*range(len(shape))]:
            raise VerifyException(f"its map must permute the dimensions of a {source}")
        wanted = MemRefType(source.element_type, [shape[k] for k in self.order])
        if (self.result.type.shape, self.result.type.element_type) != (
            wanted.shape,
            wanted.element_type,
        ):
            raise VerifyException(f"its result must have the sizes and elements of a {wanted}")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        name, map = parser.parse_unresolved_operand(), AffineMapAttr(parser.parse_affine_map())
        return parse_conversion(parser, cls, name, {"permutation": map})

    def print(self, printer: Printer) -> None:
        assert isinstance(printer, MlirPrinter)
        printer.print_string(f" {printer.name_of(self.source)} {self.permutation.data}")
        printer.print_op_attributes(self.attributes)
        types = map(printer.text_of, (self.source.type, self.result.type))
        printer.print_string(f" : {' to '.join(types)}")


class AtomicRMWOp(memref.AtomicRMWOp):
    """Combines a value into an element, and gives what the element held before."""

    @property
    def reduction(self) -> Reduction:
        return reduction_of(self.kind, self.value.type)

    def verify_(self) -> None:
        super().verify_()
        reduction_of(self.kind, self.value.type)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        kind, names = parse_reduction(parser), [parser.parse_unresolved_operand()]
        parser.parse_punctuation(",")
        names.append(parser.parse_unresolved_operand())
        indices = parser.parse_comma_separated_list(
            Parser.Delimiter.SQUARE, lambda: parser.parse_operand(IndexType())
        )
        attributes = parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        start, type = parser.pos, parser.parse_function_type()
        return cls.create(
            operands=[*parser.resolve_operands(names, type.inputs.data, start), *indices],
            result_types=type.outputs.data,
            properties={"kind": kind},
            attributes=attributes,
        )

    def print(self, printer: Printer) -> None:
        assert isinstance(printer, MlirPrinter)
        names, indices = printer.names_of(self.operands[:2]), printer.names_of(self.indices)
        printer.print_string(f" {self.reduction.name} {names}[{indices}]")
        printer.print_op_attributes(self.attributes)
        types = printer.texts_of(self.operand_types[:2])
        printer.print_string(f" : ({types}) -> {printer.text_of(self.result.type)}")


@extends(memref.RankOp)
@irdl_op_definition
class RankOp(IRDLOperation):
    """The number of dimensions, also of a memref whose type does not say it."""

    name = "memref.rank"

    source = operand_def(AnyOf.get(MemRefType, UnrankedMemRefType))
    rank = result_def(IndexType)
    traits = traits_def(Pure())
    assembly_format = "$source attr-dict `:` type($source)"


class CopyOp(memref.CopyOp):
    """A copy in which a size may be dynamic on one side only."""

    def verify_(self) -> None:
        self.get_irdl_definition().verify(self)
        source, target = self.operand_types
        if not isinstance(source, MemRefType) or not isinstance(target, MemRefType):
            raise VerifyException("both memrefs must have a known rank")
        if not same_shape(source, target) or source.element_type != target.element_type:
            raise VerifyException(f"cannot copy a {source} to a {target}")


class GlobalOp(memref.GlobalOp):
    """A global that need not state its visibility, nor be defined in this module."""

    def verify_(self) -> None:
        type, initial = self.properties.get("type"), self.properties.get("initial_value")
        if not isinstance(self.properties.get("sym_name"), StringAttr):
            raise VerifyException("it needs a name")
        if not isinstance(type, MemRefType) or DYNAMIC_INDEX in type.get_shape():
            raise VerifyException(f"its type must be a memref with static sizes, not {type}")
        wanted = TensorType(type.element_type, type.get_shape())
        if initial not in (None, UnitAttr()) and getattr(initial, "type", None) != wanted:
            raise VerifyException(f"its initial value must be a {wanted}")

    @classmethod
    def parse(cls, parser: Parser) -> GlobalOp:
        assert isinstance(parser, AttributeParser)
        found: dict[str, Attribute] = {}
        if (visibility := parser.parse_optional_str_literal()) is not None:
            found["sym_visibility"] = StringAttr(visibility)
        if parser.parse_optional_keyword("constant"):
            found["constant"] = UnitAttr()
        found["sym_name"] = parser.parse_symbol_name()
        parser.parse_punctuation(":")
        start = parser.pos
        found["type"] = type = parser.parse_type()
        if not isinstance(type, MemRefType) or DYNAMIC_INDEX in type.get_shape():
            parser.raise_error(f"expected a memref type with static sizes, not {type}", start)
        if parser.parse_optional_punctuation("="):
            is_blank = parser.parse_optional_keyword("uninitialized")
            tensor = TensorType(type.element_type, type.get_shape())
            found["initial_value"] = UnitAttr() if is_blank else parser.parse_dense_of(tensor)
        attributes = parser.parse_optional_attr_dict()
        if "alignment" in attributes:
            found["alignment"] = attributes.pop("alignment")
        return cls.create(properties=found, attributes=attributes)


def _print_global(op: memref.GlobalOp, printer: MlirPrinter) -> None:
    rest = op.properties | op.attributes
    if (visibility := rest.pop("sym_visibility", None)) is not None:
        printer.print_string(f" {printer.text_of(visibility)}")
    printer.print_string(" constant " if rest.pop("constant", None) else " ")
    printer.print_symbol_name(op.sym_name.data)
    printer.print_string(f" : {printer.text_of(op.type)}")
    if (initial := rest.pop("initial_value", None)) is not None:
        if isinstance(initial, UnitAttr):
            text = "uninitialized"
        elif printer.weights and (key := printer.weights.key_of(initial)):
            text = f"dense_resource<{key}>"
        else:
            text = printer.text_of(initial).partition(" : ")[0]
        printer.print_string(f" = {text}")
    printer.print_op_attributes(rest, reserved_attr_names=("sym_name", "type"))


def _print_alloc(op: memref.AllocOp, printer: MlirPrinter) -> None:
    symbols = f"[{printer.names_of(op.symbol_operands)}]" if op.symbol_operands else ""
    printer.print_string(f"({printer.names_of(op.dynamic_sizes)}){symbols}")
    hidden = ["operandSegmentSizes"]
    printer.print_op_attributes(op.properties | op.attributes, reserved_attr_names=hidden)
    printer.print_string(f" : {printer.text_of(op.memref.type)}")


def _parse_scope(parser: Parser) -> Operation:
    return memref.AllocaScopeOp.create(
        result_types=parse_arrow_types(parser),
        regions=[parse_body(parser, memref.AllocaScopeReturnOp)],
        attributes=parser.parse_optional_attr_dict(),
    )


def _print_scope(op: memref.AllocaScopeOp, printer: MlirPrinter) -> None:
    printer.print_string(f"  -> ({printer.texts_of(op.result_types)}) " if op.results else "  ")
    printer.print_region(op.scope, False, False, bool(op.results))
    printer.print_op_attributes(op.attributes)


_CAST = "$source attr-dict `:` type($source) `to` type($dest)"
_FORMATS: dict[type[IRDLOperation], str] = {
    CopyOp: "$source `,` $destination attr-dict `:` type($source) `to` type($destination)",
    memref.CastOp: _CAST,
    memref.MemorySpaceCastOp: _CAST,
    memref.AllocaScopeReturnOp: "attr-dict ($ops^ `:` type($ops))?",
    memref.ExtractAlignedPointerAsIndexOp: "$source `:` type($source) `->` type(results) attr-dict",
}
PRINTERS.update(
    {
        "memref.global": _print_global,
        "memref.alloc": _print_alloc,
        "memref.alloca_scope": _print_scope,
    }
)
MemRef = with_parsers(
    memref.MemRef,
    {
        memref.AllocaScopeOp: _parse_scope,
        **{kind: use_format(kind, format) for kind, format in _FORMATS.items()},
    },
    AssumeAlignmentOp,
    AtomicRMWOp,
    CopyOp,
    DmaStartOp,
    DmaWaitOp,
    GlobalOp,
    RankOp,
    TransposeOp,
)
