"""Float attributes that keep every bit of a NaN. xDSL's own methods quiet a signalling one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from xdsl.dialects.builtin import (
    AnyFloat,
    BytesAttr,
    DenseIntOrFPElementsAttr,
    FloatAttr,
    FloatData,
)

from ..target.float_formats import pack_floats, unpack_floats
from ..target.types import BF16, F16, F32, F64, Payload

FLOAT_TYPES = {str(type): type for type in (F16, BF16, F32, F64)}
"""Those that the array has, by MLIR's names."""


def float_bytes(values: Sequence[float], type: AnyFloat) -> bytes:
    held = FLOAT_TYPES.get(type.name)
    return pack_floats(values, held) if held else type.pack(values)


def float_from_bytes(data: bytes, type: AnyFloat) -> FloatAttr[AnyFloat]:
    held = FLOAT_TYPES.get(type.name)
    value = unpack_floats(data, held)[0] if held else type.unpack(data, 1)[0]
    return FloatAttr.new([FloatData(value), type])


def float_attribute(value: float, type: AnyFloat) -> FloatAttr[AnyFloat]:
    return float_from_bytes(float_bytes([value], type), type)


def dense_attribute(type: Any, values: Sequence[Payload]) -> DenseIntOrFPElementsAttr:
    """The constant of a vector or tensor type, from all of its elements."""
    if held := FLOAT_TYPES.get(type.element_type.name):
        return DenseIntOrFPElementsAttr(type, BytesAttr(pack_floats(values, held)))
    dense: DenseIntOrFPElementsAttr = DenseIntOrFPElementsAttr.from_list(type, values)
    return dense


def dense_values(dense: DenseIntOrFPElementsAttr) -> Sequence[Payload]:
    held = FLOAT_TYPES.get(dense.get_element_type().name)
    return unpack_floats(dense.data.data, held) if held else dense.get_values()
