"""Float attributes that keep every bit of an f32 NaN. xDSL's own methods quiet a signalling one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from xdsl.dialects.builtin import (
    AnyFloat,
    BytesAttr,
    DenseIntOrFPElementsAttr,
    FloatAttr,
    FloatData,
    f32,
)

from ..target.arithmetic import pack_floats, unpack_floats
from ..target.types import Payload


def float_bytes(values: Sequence[float], type: AnyFloat) -> bytes:
    return pack_floats(values, 32) if type == f32 else type.pack(values)


def float_from_bytes(data: bytes, type: AnyFloat) -> FloatAttr[AnyFloat]:
    value = unpack_floats(data, 32)[0] if type == f32 else type.unpack(data, 1)[0]
    return FloatAttr.new([FloatData(value), type])


def float_attribute(value: float, type: AnyFloat) -> FloatAttr[AnyFloat]:
    is_nan = value != value
    return float_from_bytes(float_bytes([value], type), type) if is_nan else FloatAttr(value, type)


def dense_attribute(type: Any, values: Sequence[Payload]) -> DenseIntOrFPElementsAttr:
    """The constant of a vector or tensor type, from all of its elements."""
    if type.element_type == f32:
        return DenseIntOrFPElementsAttr(type, BytesAttr(pack_floats(values, 32)))
    dense: DenseIntOrFPElementsAttr = DenseIntOrFPElementsAttr.from_list(type, values)
    return dense


def dense_values(dense: DenseIntOrFPElementsAttr) -> Sequence[Payload]:
    is_single = dense.get_element_type() == f32
    return unpack_floats(dense.data.data, 32) if is_single else dense.get_values()
