"""MLIR's syntax for the tensor ops."""

from __future__ import annotations

from typing import cast

from xdsl.dialects import tensor
from xdsl.dialects.builtin import DYNAMIC_INDEX, TensorType
from xdsl.irdl import IRDLOperation
from xdsl.utils.exceptions import VerifyException

from .syntax import use_format, with_parsers


class PadOp(tensor.PadOp):
    """A pad whose result may have static sizes though its amounts are dynamic, as tiling gives."""

    def verify_(self) -> None:
        self.get_irdl_definition().verify(self)
        source, result = (cast(TensorType, value.type) for value in (self.source, self.result))
        lows, highs = self.static_low.get_values(), self.static_high.get_values()
        counts = lows.count(DYNAMIC_INDEX), highs.count(DYNAMIC_INDEX)
        ranks = {source.get_num_dims(), len(lows), len(highs), len(self.region.block.args)}
        if ranks != {result.get_num_dims()} or counts != (len(self.low), len(self.high)):
            raise VerifyException("it needs two amounts and an index for each dimension")
        sizes = zip(result.get_shape(), source.get_shape(), lows, highs, strict=True)
        if any(
            DYNAMIC_INDEX not in (size, *parts) and size != sum(parts) for size, *parts in sizes
        ):
            raise VerifyException(f"its amounts do not make a {result} of a {source}")
        end = self.region.block.last_op
        if end is None or end.operand_types != (result.element_type,):
            raise VerifyException("its body must yield one element")


class ReshapeOp(tensor.ReshapeOp):
    """A reshape whose sizes may be dynamic."""

    def verify_(self) -> None:
        self.get_irdl_definition().verify(self)
        types = (*self.operand_types, self.result.type)
        if not all(isinstance(type, TensorType) for type in types):
            raise VerifyException("its tensors must have a known rank")
        source, shape, result = (cast(TensorType, type) for type in types)
        if shape.get_shape() != (result.get_num_dims(),):
            raise VerifyException(f"a {shape} is not the shape of a {result}")
        is_static = source.has_static_shape() and result.has_static_shape()
        if source.element_type != result.element_type or (
            is_static and source.element_count() != result.element_count()
        ):
            raise VerifyException(f"cannot reshape a {source} to a {result}")


_FORMATS: dict[type[IRDLOperation], str] = {
    tensor.EmptyOp: "`(` $dynamic_sizes `)` attr-dict `:` type($tensor)",
}
Tensor = with_parsers(
    tensor.Tensor,
    {kind: use_format(kind, format) for kind, format in _FORMATS.items()},
    PadOp,
    ReshapeOp,
)
