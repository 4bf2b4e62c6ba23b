"""What all structured ops have in common."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    AffineMapAttr,
    ArrayAttr,
    DenseArrayBase,
    DenseIntOrFPElementsAttr,
    IndexType,
    IntegerAttr,
    MemRefType,
    StringAttr,
    TensorType,
    i32,
    i64,
)
from xdsl.ir import Attribute, Data, Region, SSAValue
from xdsl.ir.affine import AffineDimExpr, AffineMap
from xdsl.irdl import (
    IRDLOperation,
    irdl_attr_definition,
    irdl_op_definition,
    opt_prop_def,
    prop_def,
    region_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import AttrParser, Parser
from xdsl.printer import Printer
from xdsl.traits import IsTerminator
from xdsl.utils.exceptions import VerifyException

from neura.dialects.printer import MlirPrinter
from neura.dialects.stock.syntax import arrow_text


class _Keyword(Data[str]):
    CHOICES: ClassVar[tuple[str, ...]]

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> str:
        with parser.in_angle_brackets():
            if (word := parser.parse_identifier()) not in cls.CHOICES:
                parser.raise_error(f"expected {' or '.join(cls.CHOICES)}, not '{word}'")
        return word

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"<{self.data}>")


@irdl_attr_definition
class IteratorTypeAttr(_Keyword):
    name = "linalg.iterator_type"
    CHOICES: ClassVar[tuple[str, ...]] = ("parallel", "reduction")


@irdl_attr_definition
class TypeFnAttr(_Keyword):
    name = "linalg.type_fn"
    CHOICES: ClassVar[tuple[str, ...]] = ("cast_signed", "cast_unsigned")


@irdl_op_definition
class YieldOp(IRDLOperation):
    """Gives the new element of each output."""

    name = "linalg.yield"

    values = var_operand_def()
    traits = traits_def(IsTerminator())
    assembly_format = "($values^)? attr-dict `:` type($values)"


@irdl_op_definition
class IndexOp(IRDLOperation):
    """The index of one loop of the structured op around it."""

    name = "linalg.index"

    dim = prop_def(IntegerAttr.constr(type=i64))
    result = result_def(IndexType)
    assembly_format = "$dim attr-dict `:` type($result)"

    def verify_(self) -> None:
        if not isinstance(self.parent_op(), StructuredOp):
            raise VerifyException("it must stand directly in the body of a linalg op")


def shape_of(value: SSAValue) -> tuple[int, ...]:
    """A scalar has the empty shape."""
    return value.type.get_shape() if isinstance(value.type, TensorType | MemRefType) else ()


def element_of(value: SSAValue) -> Attribute:
    type: Any = value.type
    element: Attribute = type.element_type if isinstance(type, TensorType | MemRefType) else type
    return element


def parse_operands(parser: Parser, keyword: str) -> list[SSAValue]:
    """`ins(%a, %b : T, U)`, or nothing."""
    if not parser.parse_optional_keyword(keyword):
        return []
    start, plain = parser.pos, Parser.Delimiter.NONE
    with parser.in_parens():
        names = parser.parse_comma_separated_list(plain, parser.parse_unresolved_operand)
        parser.parse_punctuation(":")
        types = parser.parse_comma_separated_list(plain, parser.parse_type)
    return list(parser.resolve_operands(names, types, start))


@irdl_op_definition
class StructuredOp(IRDLOperation):
    """Runs its body on one element of each operand at each point of its loop space."""

    name = "linalg.structured"

    values = var_operand_def()
    tensors = var_result_def(TensorType)
    body = region_def("single_block")
    segments = opt_prop_def(DenseArrayBase, prop_name="operandSegmentSizes")
    indexing_maps = opt_prop_def(ArrayAttr[AffineMapAttr])
    iterator_types = opt_prop_def(ArrayAttr[IteratorTypeAttr])
    strides = opt_prop_def(DenseIntOrFPElementsAttr)
    dilations = opt_prop_def(DenseIntOrFPElementsAttr)
    dimensions = opt_prop_def(DenseArrayBase.constr(i64))
    permutation = opt_prop_def(DenseArrayBase.constr(i64))
    cast = opt_prop_def(TypeFnAttr)
    doc = opt_prop_def(StringAttr)
    library_call = opt_prop_def(StringAttr)

    HAS_SEGMENTS: ClassVar[bool] = True

    @classmethod
    def of(
        cls,
        inputs: Sequence[SSAValue],
        outputs: Sequence[SSAValue],
        body: Region,
        settings: Mapping[str, Attribute],
    ) -> Self:
        """`settings` holds the properties and the other attributes."""
        declared = cls.get_irdl_definition().properties
        properties = {key: value for key, value in settings.items() if key in declared}
        if cls.HAS_SEGMENTS:
            sizes = [len(inputs), len(outputs)]
            properties["operandSegmentSizes"] = DenseArrayBase.from_list(i32, sizes)
        return cls.create(
            operands=[*inputs, *outputs],
            result_types=[value.type for value in outputs if isinstance(value.type, TensorType)],
            regions=[body],
            properties=properties,
            attributes={key: value for key, value in settings.items() if key not in declared},
        )

    @property
    def yielded(self) -> Sequence[SSAValue]:
        end = self.body.block.last_op
        return end.operands if end else ()

    @property
    def inputs(self) -> Sequence[SSAValue]:
        return self.values[: len(self.values) - len(self.yielded)]

    @property
    def outputs(self) -> Sequence[SSAValue]:
        return self.values[len(self.inputs) :]

    @property
    def read(self) -> Sequence[SSAValue]:
        """The operands that the body's arguments stand for."""
        return self.values

    def maps(self) -> list[AffineMap]:
        """For each operand, the element that a point of the loop space takes."""
        return [map.data for map in self.indexing_maps or ()]

    def verify_(self) -> None:
        if not isinstance(self.body.block.last_op, YieldOp) or not self.outputs:
            raise VerifyException("its body must end in a 'linalg.yield' for each output")
        if self.body.block.arg_types != tuple(map(element_of, self.read)):
            raise VerifyException("its body must take one element of each operand")
        if [value.type for value in self.yielded] != [*map(element_of, self.outputs)]:
            raise VerifyException("its body must yield one element of each output")
        if self.result_types not in ((), tuple(value.type for value in self.outputs)) or not (
            self.results or all(isinstance(value.type, MemRefType) for value in self.outputs)
        ):
            raise VerifyException("its outputs must be memrefs, or tensors of its results' types")
        self._verify_maps()

    def _verify_maps(self) -> None:
        maps = self.maps()
        if len(maps) != len(self.values):
            raise VerifyException(f"it needs {len(self.values)} indexing maps, not {len(maps)}")
        loops, sizes = maps[0].num_dims, dict[int, int]()
        for number, (map, value) in enumerate(zip(maps, self.values, strict=True)):
            if (map.num_dims, map.num_symbols, len(map.results)) != (
                loops,
                0,
                len(shape_of(value)),
            ):
                raise VerifyException(f"operand {number} cannot be a {value.type}")
            for expr, size in zip(map.results, shape_of(value), strict=True):
                if isinstance(expr, AffineDimExpr):
                    known = sizes.get(expr.position, DYNAMIC_INDEX)
                    if DYNAMIC_INDEX not in (known, size) and known != size:
                        message = f"loop {expr.position} has the sizes {known} and {size}"
                        raise VerifyException(message)
                    sizes[expr.position] = max(known, size)
        if len(sizes) < loops:
            raise VerifyException("each loop must be a subscript of some operand by itself")
        if any(op.dim.value.data not in sizes for op in self.body.ops if isinstance(op, IndexOp)):
            raise VerifyException("a 'linalg.index' names a loop that it does not have")
        self._verify_reach(maps, [sizes[k] for k in range(loops)])

    def _verify_reach(self, maps: Sequence[AffineMap], sizes: Sequence[int]) -> None:
        if min(sizes, default=1) < 1:
            return
        for number, (map, value) in enumerate(zip(maps, self.values, strict=True)):
            for corner in ([0] * len(sizes), [size - 1 for size in sizes]):
                for index, size in zip(map.eval(corner, ()), shape_of(value), strict=True):
                    if size != DYNAMIC_INDEX and not 0 <= index < size:
                        raise VerifyException(
                            f"it reaches outside operand {number}, a {value.type}"
                        )

    def settings(self, *hidden: str) -> dict[str, Attribute]:
        """What its attribute dictionary shows."""
        hidden += ("operandSegmentSizes", "linalg.memoized_indexing_maps")
        return {k: v for k, v in (self.properties | self.attributes).items() if k not in hidden}

    def print_operands(self, printer: Printer) -> None:
        assert isinstance(printer, MlirPrinter)
        for keyword, values in (("ins", self.inputs), ("outs", self.outputs)):
            if values:
                types = printer.texts_of(value.type for value in values)
                printer.print_string(f" {keyword}({printer.names_of(values)} : {types})")

    def print_result_types(self, printer: Printer) -> None:
        assert isinstance(printer, MlirPrinter)
        printer.print_string(arrow_text(printer, self.result_types))

    def with_result_types(self, parser: Parser, types: Sequence[Attribute]) -> Self:
        if tuple(types) != self.result_types:
            parser.raise_error(f"the results of '{self.name}' must have its outputs' types")
        return self
