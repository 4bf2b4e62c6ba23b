"""Sizes and offsets in memory. The layout is that of x86-64 and AArch64: LP64, little-endian."""

from __future__ import annotations

from functools import lru_cache

from xdsl.dialects.builtin import AnyFloat, IndexType, IntegerType, VectorType
from xdsl.ir import Attribute
from xdsl.utils.exceptions import VerifyException

from neura.dialects.llvm.types import LLVMArrayType, LLVMPointerType, LLVMStructType

POINTER_BITS = 64


def bits_of(type: Attribute) -> int:
    """The width of a scalar or a vector."""
    if isinstance(type, IntegerType | AnyFloat):
        return type.bitwidth
    if isinstance(type, LLVMPointerType | IndexType):
        return POINTER_BITS
    if isinstance(type, VectorType):
        return type.element_count() * bits_of(type.element_type)
    raise VerifyException(f"{type} has no size")


def size_of(type: Attribute) -> int:
    """The bytes from one element of an array of `type` to the next."""
    if isinstance(type, LLVMArrayType):
        return type.count * size_of(type.element)
    if isinstance(type, LLVMStructType):
        return _struct_layout(type)[1]
    return round_up(-(-bits_of(type) // 8), align_of(type))


def align_of(type: Attribute) -> int:
    if isinstance(type, LLVMArrayType):
        return align_of(type.element)
    if isinstance(type, LLVMStructType):
        return _struct_layout(type)[2]
    natural = 1 << max((bits_of(type) - 1).bit_length() - 3, 0)
    return natural if isinstance(type, VectorType) else min(natural, 16)


def is_bit_packed(type: Attribute) -> bool:
    """Whether it is a vector whose lanes have no addresses of their own, as those of i1 have not.
    In memory it is one integer, with lane 0 in the lowest bits."""
    if not isinstance(type, VectorType):
        return False
    return bits_of(type.element_type) != 8 * size_of(type.element_type)


def field_offsets(type: LLVMStructType) -> tuple[int, ...]:
    return _struct_layout(type)[0]


def member_of(type: Attribute, index: int) -> tuple[Attribute, int]:
    """The type and the byte offset of one member of an array, a vector or a struct."""
    if isinstance(type, LLVMArrayType):
        return type.element, index * size_of(type.element)
    if isinstance(type, VectorType):
        return type.element_type, index * size_of(type.element_type)
    if isinstance(type, LLVMStructType) and 0 <= index < len(type.fields):
        return type.fields[index], field_offsets(type)[index]
    raise VerifyException(f"{type} has no member {index}")


@lru_cache(maxsize=1024)
def _struct_layout(type: LLVMStructType) -> tuple[tuple[int, ...], int, int]:
    """The offsets of the fields, the size and the alignment."""
    offsets, end, strictest = list[int](), 0, 1
    for field in type.fields:
        alignment = 1 if type.packed.data else align_of(field)
        offsets.append(round_up(end, alignment))
        end, strictest = offsets[-1] + size_of(field), max(strictest, alignment)
    return tuple(offsets), round_up(end, strictest), strictest


def round_up(size: int, alignment: int) -> int:
    return -(-size // alignment) * alignment
