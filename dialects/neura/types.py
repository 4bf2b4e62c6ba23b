"""The dialect's types, and the array's view of any type."""

from __future__ import annotations

from functools import lru_cache

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    AnyFloat,
    ArrayAttr,
    IndexType,
    IntAttr,
    IntegerType,
    MemRefType,
    NoneAttr,
    StridedLayoutAttr,
    VectorType,
    i1,
)
from xdsl.ir import Attribute, ParametrizedAttribute, TypeAttribute
from xdsl.irdl import irdl_attr_definition
from xdsl.utils.exceptions import VerifyException

from ...target.types import I64, PTR, ValueType
from ..float_literals import FLOAT_TYPES


@irdl_attr_definition
class DataType(ParametrizedAttribute, TypeAttribute):
    """A payload together with the predicate that says whether it is valid in this round."""

    name = "neura.data"

    payload: Attribute
    predicate: Attribute

    def verify(self) -> None:
        if self.predicate != i1:
            raise VerifyException(f"the predicate of !neura.data must be i1, not {self.predicate}")
        if isinstance(self.payload, DataType | TokenType):
            raise VerifyException(f"{self.payload} cannot be the payload of !neura.data")


@irdl_attr_definition
class TokenType(ParametrizedAttribute, TypeAttribute):
    """Stands for a memory access in `neura.order`. It takes no tile, link or register."""

    name = "neura.token"


TOKEN = TokenType()


def payload_type(type: Attribute) -> Attribute:
    """`T` for both `!neura.data<T, i1>` and `T`."""
    return type.payload if isinstance(type, DataType) else type


@lru_cache(maxsize=256)
def predicated(type: Attribute) -> Attribute:
    """`!neura.data<T, i1>` for both it and `T`. A token stays a token."""
    return type if isinstance(type, DataType | TokenType) else DataType(type, i1)


def value_type(type: Attribute) -> ValueType | None:
    """How the array holds a value of this type, if it can. A memref is its address."""
    type = payload_type(type)
    if isinstance(type, IntegerType):
        return ValueType("int", type.width.data)
    if isinstance(type, IndexType):
        return I64
    if isinstance(type, AnyFloat):
        return FLOAT_TYPES.get(type.name)
    if isinstance(type, MemRefType) or type.name == "llvm.ptr":
        return PTR
    if isinstance(type, VectorType) and type.get_num_dims() == 1:
        element = value_type(type.element_type)
        return element and element._replace(lanes=type.get_shape()[0])
    return None


def element_strides(type: MemRefType[Attribute]) -> list[int | None]:
    """The elements between neighbours in each dimension; None where only a run can tell."""
    if isinstance(type.layout, StridedLayoutAttr):
        stated: ArrayAttr[IntAttr | NoneAttr] = type.layout.strides
        return [stride.data if isinstance(stride, IntAttr) else None for stride in stated]
    strides: list[int | None] = []
    stride: int | None = 1
    for size in reversed(type.get_shape()):
        strides.append(stride)
        stride = None if stride is None or size == DYNAMIC_INDEX else stride * size
    return strides[::-1]
