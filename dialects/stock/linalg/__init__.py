"""The linalg dialect. Every op is a body over a loop space, with a map for each operand."""

from xdsl.dialects.linalg.attrs import IteratorTypeAttr
from xdsl.dialects.linalg.ops import YieldOp
from xdsl.ir import Dialect

from .base import IndexOp, StructuredOp, TypeFnAttr
from .generic import BroadcastOp, GenericOp, MapOp, ReduceOp, TransposeOp
from .named import NAMED_OPS

__all__ = ["Linalg", "StructuredOp"]

Linalg = Dialect(
    "linalg",
    [GenericOp, BroadcastOp, TransposeOp, MapOp, ReduceOp, IndexOp, YieldOp, *NAMED_OPS],
    [IteratorTypeAttr, TypeFnAttr],
)
