"""What all structured ops have in common."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Self, TypeVar

from xdsl.dialects import linalg
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    I64,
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
from xdsl.dialects.linalg import ops
from xdsl.dialects.linalg.abstract_ops import LinalgStructuredOperation
from xdsl.dialects.linalg.attrs import IteratorTypeAttr
from xdsl.ir import Attribute, Data, Region, SSAValue
from xdsl.ir.affine import AffineDimExpr, AffineMap
from xdsl.irdl import (
    irdl_attr_definition,
    irdl_op_definition,
    opt_prop_def,
    var_operand_def,
)
from xdsl.parser import AttrParser, Parser
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.hints import isa

from ...printer import MlirPrinter
from ..syntax import arrow_text, extends


@irdl_attr_definition
class TypeFnAttr(Data[str]):
    """How a named op widens its integer inputs."""

    name = "linalg.type_fn"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> str:
        with parser.in_angle_brackets():
            if (word := parser.parse_identifier()) not in ("cast_signed", "cast_unsigned"):
                parser.raise_error(f"expected cast_signed or cast_unsigned, not '{word}'")
        return word

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"<{self.data}>")


class IndexOp(ops.IndexOp):
    """The index of one loop of the structured op around it, which need not be a generic one."""

    def verify_(self) -> None:
        if not isinstance(self.parent_op(), LinalgStructuredOperation):
            raise VerifyException("it must stand directly in the body of a linalg op")
        if (self.operands or self.regions or self.result_types != (IndexType(),)) or not isa(
            self.properties.get("dim"), IntegerAttr[I64]
        ):
            raise VerifyException("it takes the number of a loop, and gives an index")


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


class StructuredOp(LinalgStructuredOperation):
    """Runs its body on one element of each operand at each point of its loop space.

    Its subclasses are finished by `linalg_op`, which also makes them subclasses of xDSL's.
    """

    inputs = var_operand_def()
    outputs = var_operand_def()
    indexing_maps = opt_prop_def(ArrayAttr[AffineMapAttr])
    iterator_types = opt_prop_def(ArrayAttr[IteratorTypeAttr])
    strides = opt_prop_def(DenseIntOrFPElementsAttr)
    dilations = opt_prop_def(DenseIntOrFPElementsAttr)
    dimensions = opt_prop_def(DenseArrayBase.constr(i64))
    permutation = opt_prop_def(DenseArrayBase.constr(i64))
    cast = opt_prop_def(TypeFnAttr)
    doc = opt_prop_def(StringAttr)
    library_call = opt_prop_def(StringAttr)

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
        if "operandSegmentSizes" in declared:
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
    def read(self) -> Sequence[SSAValue]:
        """The operands that the body's arguments stand for."""
        return self.operands

    def maps(self) -> list[AffineMap]:
        """For each operand, the element that a point of the loop space takes."""
        return [map.data for map in self.indexing_maps or ()]

    def get_indexing_maps(self) -> ArrayAttr[AffineMapAttr]:
        return ArrayAttr(map(AffineMapAttr, self.maps()))

    def get_iterator_types(self) -> ArrayAttr[IteratorTypeAttr]:
        """Unless they are stated, a loop that subscripts no output is a reduction."""
        last = self.maps()[-1]
        return self.iterator_types or ArrayAttr(
            IteratorTypeAttr.parallel() if is_used else IteratorTypeAttr.reduction()
            for is_used in last.used_dims_bit_vector()
        )

    def verify_(self) -> None:
        if IteratorTypeAttr.window() in (self.iterator_types or ()):
            raise VerifyException("expected parallel or reduction, not 'window'")
        if not isinstance(self.body.block.last_op, ops.YieldOp) or not self.outputs:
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
        if len(maps) != len(self.operands):
            raise VerifyException(f"it needs {len(self.operands)} indexing maps, not {len(maps)}")
        loops, sizes = maps[0].num_dims, dict[int, int]()
        for number, (map, value) in enumerate(zip(maps, self.operands, strict=True)):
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
        if any(
            op.dim.value.data not in sizes for op in self.body.ops if isinstance(op, ops.IndexOp)
        ):
            raise VerifyException("a 'linalg.index' names a loop that it does not have")
        self._verify_reach(maps, [sizes[k] for k in range(loops)])

    def _verify_reach(self, maps: Sequence[AffineMap], sizes: Sequence[int]) -> None:
        if min(sizes, default=1) < 1:
            return
        for number, (map, value) in enumerate(zip(maps, self.operands, strict=True)):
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


_Op = TypeVar("_Op", bound=StructuredOp)
_IN_XDSL = {kind.name: kind for kind in linalg.Linalg.operations}


def linalg_op(kind: type[_Op]) -> type[_Op]:
    """Defines an op, as a subclass of xDSL's op of that name if there is one."""
    defined = irdl_op_definition(kind)
    return extends(_IN_XDSL[kind.name])(defined) if kind.name in _IN_XDSL else defined
