"""memref's transfers, with the strides and the syntax that they have in MLIR."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from xdsl.dialects import memref
from xdsl.dialects.builtin import IndexType, MemRefType
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.irdl import IRDLOperation, irdl_op_definition, traits_def, var_operand_def
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer
from xdsl.traits import MemoryReadEffect, MemoryWriteEffect
from xdsl.utils.exceptions import VerifyException

from ..printer import MlirPrinter
from .syntax import extends


class Element(NamedTuple):
    """`%buffer[%i, %j]`"""

    buffer: SSAValue
    indices: Sequence[SSAValue]


def _parts(op: Operation) -> list[Any]:
    """The operands, with each memref joined to its subscripts."""
    parts, rest = list[Element | SSAValue](), list(op.operands)
    while rest:
        value = rest.pop(0)
        rank = value.type.get_num_dims() if isinstance(value.type, MemRefType) else None
        indices = [value] if rank is None else [rest.pop(0) for _ in range(rank)]
        if any(index.type != IndexType() for index in indices):
            raise VerifyException("its subscripts, count and strides must be indices")
        parts.append(value if rank is None else Element(value, indices))
    return parts


class _Syntax(Operation):
    """`%a[%i], %n : memref<..>`, with a type for each memref."""

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        def part() -> tuple[UnresolvedOperand, list[SSAValue] | None]:
            return parser.parse_unresolved_operand(), parser.parse_optional_comma_separated_list(
                Parser.Delimiter.SQUARE, lambda: parser.parse_operand(IndexType())
            )

        parts = parser.parse_comma_separated_list(Parser.Delimiter.NONE, part)
        attributes = parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        types = parser.parse_comma_separated_list(Parser.Delimiter.NONE, parser.parse_type)
        if len(types) != sum(indices is not None for _, indices in parts):
            parser.raise_error(f"'{cls.name}' needs a type for each memref")
        operands: list[SSAValue] = []
        for name, indices in parts:
            type: Attribute = IndexType() if indices is None else types.pop(0)
            operands += [parser.resolve_operand(name, type), *(indices or ())]
        return cls.create(operands=operands, attributes=attributes)

    def print(self, printer: Printer) -> None:
        assert isinstance(printer, MlirPrinter)
        texts = (
            f"{printer.name_of(part.buffer)}[{printer.names_of(part.indices)}]"
            if isinstance(part, Element)
            else printer.name_of(part)
            for part in _parts(self)
        )
        printer.print_string(f" {', '.join(texts)}")
        printer.print_op_attributes(self.attributes, reserved_attr_names=["operandSegmentSizes"])
        types = (type for type in self.operand_types if isinstance(type, MemRefType))
        printer.print_string(f" : {printer.texts_of(types)}")


@extends(memref.DmaStartOp)
@irdl_op_definition
class DmaStartOp(_Syntax, IRDLOperation):
    """Copies a number of elements that follow each other. Here it is done at once."""

    name = "memref.dma_start"

    values = var_operand_def()
    traits = traits_def(MemoryReadEffect(), MemoryWriteEffect())

    # xDSL's accessors read the sizes from an attribute that MLIR's op does not have.
    src = property(lambda self: _parts(self)[0].buffer)
    src_indices = property(lambda self: _parts(self)[0].indices)
    dest = property(lambda self: _parts(self)[1].buffer)
    dest_indices = property(lambda self: _parts(self)[1].indices)
    num_elements = property(lambda self: _parts(self)[2])
    tag = property(lambda self: _parts(self)[3].buffer)
    tag_indices = property(lambda self: _parts(self)[3].indices)

    def transfer(self) -> tuple[Element, Element, SSAValue]:
        """The first element of the source and of the destination, and the count."""
        parts = _parts(self)
        if [isinstance(part, Element) for part in parts[:4]] != [True, True, False, True]:
            raise VerifyException("it takes a source, a destination, a count and a tag")
        return parts[0], parts[1], parts[2]

    @property
    def is_strided(self) -> bool:
        return len(_parts(self)) > 4

    def verify_(self) -> None:
        source, target = (
            getattr(end.buffer.type, "element_type", 0) for end in self.transfer()[:2]
        )
        if source != target:
            raise VerifyException(f"cannot copy elements of type {source} to those of {target}")


class DmaWaitOp(_Syntax, memref.DmaWaitOp):
    """Waits for a transfer, which here has always ended."""
