"""What MLIR can state and xDSL would pass over: each is dropped as harmless, or refused."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from xdsl.dialects.builtin import DYNAMIC_INDEX, IntegerAttr, MemRefType, NoneAttr
from xdsl.ir import Operation
from xdsl.irdl import IRDLOperation

from .layouts import static_offset

_HINTS = frozenset(
    ("alignment", "fastmath", "isExact", "nonNeg", "nontemporal", "overflowFlags", "no_inline")
)
"""Promises and advice. A program that keeps them gives the same results without them."""
_WITH_HINTS = ("affine", "arith", "func", "math", "memref", "scf")
_PRODUCTS = ("matmul", "batch_matmul", "batch_reduce_matmul")
_WINDOWS = ("conv_1d_", "conv_2d_", "conv_3d_", "depthwise_", "pooling_")
_SETTINGS = {
    "cast": (*_PRODUCTS, "copy"),
    "indexing_maps": (*_PRODUCTS, "generic"),
    "strides": _WINDOWS,
    "dilations": _WINDOWS,
}
"""How the names of the linalg ops start that have each. On others MLIR would ignore it."""
ROUNDING_MODES = ("to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away")


def _rounding(op: Operation) -> str | None:
    mode = op.properties.pop("roundingmode", None) or op.attributes.pop("roundingmode", None)
    if mode is None or (isinstance(mode, IntegerAttr) and mode.value.data == 0):
        return None
    return f"'{op.name}' can only round {ROUNDING_MODES[0]}"


def _allocation(op: Operation) -> str | None:
    type: Any = op.result_types[0] if op.results else None
    if not isinstance(type, MemRefType) or isinstance(type.layout, NoneAttr):
        return None
    numbers = [static_offset(type), *(type.get_strides() or ())]
    if len(op.operands) <= type.get_shape().count(DYNAMIC_INDEX) and all(
        number is not None and number >= 0 for number in numbers
    ):
        return None
    return f"the offset and strides of an allocation must be static and not negative, unlike {type}"


def _global(op: Operation) -> str | None:
    type = op.results[0].type if op.results else op.properties.get("type")
    is_plain = not isinstance(type, MemRefType) or isinstance(type.layout, NoneAttr)
    return None if is_plain else f"a global must have the plain layout, unlike {type}"


def _transfer(op: Any) -> str | None:
    # MLIR does not say which of the two sides the stride is for, but by their memory spaces.
    return "'memref.dma_start' with a stride is not supported" if op.is_strided else None


_REFUSALS: dict[str, Callable[[Any], str | None]] = {
    "memref.alloc": _allocation,
    "memref.alloca": _allocation,
    "memref.dma_start": _transfer,
    "memref.get_global": _global,
    "memref.global": _global,
}


def refusal(op: Operation) -> str | None:
    """Why we cannot give an op that was just read its meaning. Drops what has none."""
    dialect, _, name = op.name.partition(".")
    if dialect in _WITH_HINTS and isinstance(op, IRDLOperation):
        for key in _HINTS.intersection(op.properties) - op.get_irdl_definition().properties.keys():
            del op.properties[key]
    if dialect in ("arith", "math"):
        return _rounding(op)
    if dialect == "linalg":
        keys = (key for key, takers in _SETTINGS.items() if not name.startswith(takers))
        extra = next((key for key in keys if key in op.properties), None)
        return extra and f"'{op.name}' has no setting '{extra}'"
    return _REFUSALS[op.name](op) if op.name in _REFUSALS else None
