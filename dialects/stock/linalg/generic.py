"""The structured ops that state their own maps, dimensions or body."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar, Self

from xdsl.dialects.builtin import ArrayAttr, DenseArrayBase, StringAttr, i64
from xdsl.dialects.linalg.attrs import IteratorType, IteratorTypeAttr
from xdsl.dialects.linalg.ops import YieldOp
from xdsl.ir import Attribute, Block, Region, SSAValue
from xdsl.ir.affine import AffineExpr, AffineMap
from xdsl.irdl import (
    AttrSizedOperandSegments,
    SameVariadicOperandSize,
    operand_def,
    var_operand_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException

from ...xdsl_internals import op_class_named
from ..syntax import parse_arrow_types, parse_in_parens
from .base import (
    StructuredOp,
    element_of,
    linalg_op,
    parse_operands,
    shape_of,
)


def _iterator_type(parser: Parser, kind: Attribute) -> Attribute:
    if isinstance(kind, StringAttr) and kind.data not in ("parallel", "reduction"):
        parser.raise_error(f"expected parallel or reduction, not '{kind.data}'")
    return IteratorTypeAttr(IteratorType(kind.data)) if isinstance(kind, StringAttr) else kind


@linalg_op
class GenericOp(StructuredOp):
    """Any body over any affine maps."""

    name = "linalg.generic"
    irdl_options = (AttrSizedOperandSegments(as_property=True),)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        settings = parser.parse_optional_attr_dict()
        kinds = settings.get("iterator_types")
        if not isinstance(kinds, ArrayAttr):
            parser.raise_error("'linalg.generic' needs iterator_types")
        settings["iterator_types"] = ArrayAttr(_iterator_type(parser, kind) for kind in kinds)
        inputs, outputs = parse_operands(parser, "ins"), parse_operands(parser, "outs")
        if parser.parse_optional_keyword("attrs"):
            parser.parse_punctuation("=")
            settings |= parser.parse_optional_attr_dict()
        op = cls.of(inputs, outputs, parser.parse_region(), settings)
        return op.with_result_types(parser, parse_arrow_types(parser))

    def print(self, printer: Printer) -> None:
        kinds = ArrayAttr(StringAttr(kind.data.value) for kind in self.iterator_types or ())
        printer.print_op_attributes(self.settings(*self.attributes) | {"iterator_types": kinds})
        self.print_operands(printer)
        if self.attributes:
            printer.print_string(" attrs = ")
            printer.print_op_attributes(self.attributes)
        printer.print_string(" ")
        printer.print_region(self.body)
        self.print_result_types(printer)


def _projection(rank: int, kept: Sequence[int]) -> AffineMap:
    return AffineMap(rank, 0, tuple(map(AffineExpr.dimension, kept)))


class _Listed(StructuredOp):
    """An op that is written `ins(..) outs(..) key = [..]`, with or without a body after it."""

    irdl_options = (SameVariadicOperandSize(),)
    KEY: ClassVar[str] = ""

    def listed(self, rank: int) -> list[int]:
        found = self.properties.get(self.KEY)
        values = [*map(int, found.get_values())] if isinstance(found, DenseArrayBase) else [-1]
        if len(set(values)) < len(values) or not set(values) <= set(range(rank)):
            raise VerifyException(f"its {self.KEY} must be distinct dimensions below {rank}")
        return values

    def whole_and_part(self, whole: SSAValue) -> tuple[AffineMap, AffineMap]:
        """The maps of an operand that has every dimension, and of one without those listed."""
        rank = len(shape_of(whole))
        kept = [k for k in range(rank) if k not in self.listed(rank)]
        return AffineMap.identity(rank), _projection(rank, kept)

    @classmethod
    def parse_head(
        cls, parser: Parser
    ) -> tuple[list[SSAValue], list[SSAValue], dict[str, Attribute]]:
        inputs, outputs = parse_operands(parser, "ins"), parse_operands(parser, "outs")
        settings: dict[str, Attribute] = {}
        if cls.KEY:
            parser.parse_keyword(cls.KEY)
            parser.parse_punctuation("=")
            values = parser.parse_comma_separated_list(
                Parser.Delimiter.SQUARE, parser.parse_integer
            )
            settings[cls.KEY] = DenseArrayBase.from_list(i64, values)
        return inputs, outputs, settings | parser.parse_optional_attr_dict()

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        inputs, outputs, settings = cls.parse_head(parser)
        block = Block(arg_types=map(element_of, inputs + outputs))
        block.add_op(YieldOp.create(operands=block.args[:1]))
        return cls.of(inputs, outputs, Region(block), settings)

    def print(self, printer: Printer) -> None:
        self.print_operands(printer)
        if isinstance(values := self.properties.get(self.KEY), DenseArrayBase):
            printer.print_string(f" {self.KEY} = {list(values.get_values())} ")
        printer.print_op_attributes(self.settings(self.KEY))


@linalg_op
class BroadcastOp(_Listed):
    """Repeats its input along the listed dimensions of its output."""

    name = "linalg.broadcast"
    KEY: ClassVar[str] = "dimensions"

    def maps(self) -> list[AffineMap]:
        return [*reversed(self.whole_and_part(self.outputs[0]))]


@linalg_op
class TransposeOp(_Listed):
    """Dimension k of its output is dimension `permutation[k]` of its input."""

    name = "linalg.transpose"
    KEY: ClassVar[str] = "permutation"

    def maps(self) -> list[AffineMap]:
        rank = len(shape_of(self.operands[0]))
        return [AffineMap.identity(rank), _projection(rank, self.listed(rank))]


class _WithBody(_Listed):
    @classmethod
    def parse(cls, parser: Parser) -> Self:
        kind = None
        if parser.parse_optional_punctuation("{"):  # `{ arith.addf }` stands for a whole body
            kind = op_class_named(parser, parser.parse_identifier())
            properties = parser.parse_optional_attr_dict()
            parser.parse_punctuation("}")
        inputs, outputs, settings = cls.parse_head(parser)
        if kind is None:
            body = parser.parse_region(parse_in_parens(parser, parser.parse_argument))
            return cls.of(inputs, outputs, body, settings)
        block = Block(arg_types=map(element_of, inputs + outputs if cls.KEY else inputs))
        operands = block.args[::-1] if cls.KEY else block.args
        types = [*map(element_of, outputs)]
        block.add_op(
            op := kind.create(operands=operands, result_types=types, properties=properties)
        )
        block.add_op(YieldOp.create(operands=op.results))
        return cls.of(inputs, outputs, Region(block), settings)

    def print(self, printer: Printer) -> None:
        super().print(printer)
        with printer.indented():
            printer.print_string("\n(")
            printer.print_list(self.body.block.args, printer.print_block_argument)
            printer.print_string(") ")
            printer.print_region(self.body, print_entry_block_args=False)


@linalg_op
class _OneOutput(_WithBody):
    name = "linalg.map"

    inputs = var_operand_def()
    outputs = operand_def()  # type: ignore[assignment]


class MapOp(_OneOutput):
    """Applies its body to each element of its inputs."""

    @property
    def outputs(self) -> Sequence[SSAValue]:  # type: ignore[override]
        return self.operands[-1:]

    @property
    def read(self) -> Sequence[SSAValue]:
        return self.inputs

    def maps(self) -> list[AffineMap]:
        return [AffineMap.identity(len(shape_of(self.outputs[0])))] * len(self.operands)


@linalg_op
class ReduceOp(_WithBody):
    """Folds the listed dimensions of its inputs into its outputs."""

    name = "linalg.reduce"
    KEY: ClassVar[str] = "dimensions"

    def maps(self) -> list[AffineMap]:
        whole, part = self.whole_and_part(self.operands[0])
        return [whole] * len(self.inputs) + [part] * len(self.outputs)
