"""Sizes and offsets in memory. The layout is that of x86-64 and AArch64: LP64, little-endian."""

from __future__ import annotations

from functools import lru_cache

from xdsl.dialects.builtin import AnyFloat, IndexType, IntegerType, VectorType
from xdsl.dialects.llvm import LLVMArrayType, LLVMPointerType, LLVMStructType
from xdsl.ir import Attribute
from xdsl.utils.exceptions import VerifyException

from .data_layout import Alignments
from .types import PackedStructType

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
        return type.size.data * size_of(type.type)
    if isinstance(type, LLVMStructType):
        return _struct_layout(type)[1]
    return round_up(-(-bits_of(type) // 8), align_of(type))


def align_of(type: Attribute) -> int:
    if isinstance(type, LLVMArrayType):
        return align_of(type.type)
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
        return type.type, index * size_of(type.type)
    if isinstance(type, VectorType):
        return type.element_type, index * size_of(type.element_type)
    if isinstance(type, LLVMStructType) and 0 <= index < len(type.types.data):
        return type.types.data[index], field_offsets(type)[index]
    raise VerifyException(f"{type} has no member {index}")


def members_of(type: Attribute) -> list[tuple[Attribute, int]]:
    """Each member's type and offset. A scalar has none."""
    if isinstance(type, LLVMStructType):
        count = len(type.types.data)
    elif isinstance(type, LLVMArrayType):
        count = type.size.data
    else:
        count = type.element_count() if isinstance(type, VectorType) else 0
    return [member_of(type, index) for index in range(count)]


@lru_cache(maxsize=1024)
def _struct_layout(type: LLVMStructType) -> tuple[tuple[int, ...], int, int]:
    """The offsets of the fields, the size and the alignment."""
    offsets, end, strictest = list[int](), 0, 1
    for field in type.types.data:
        alignment = 1 if isinstance(type, PackedStructType) else align_of(field)
        offsets.append(round_up(end, alignment))
        end, strictest = offsets[-1] + size_of(field), max(strictest, alignment)
    return tuple(offsets), round_up(end, strictest), strictest


def round_up(size: int, alignment: int) -> int:
    return -(-size // alignment) * alignment


def is_laid_out_alike(type: Attribute, alignments: Alignments) -> bool:
    """Whether every part of `type` lies where it does in our layout. Alignments that differ
    matter only where they add or remove padding."""
    return _foreign_alignment(type, alignments) is not None


def _foreign_alignment(type: Attribute, alignments: Alignments) -> int | None:
    """None if the type's size, or an offset in it, is not ours."""
    if isinstance(type, LLVMArrayType):
        return _foreign_alignment(type.type, alignments)
    if isinstance(type, LLVMStructType):
        is_packed = isinstance(type, PackedStructType)
        end, strictest = 0, 1 if is_packed else alignments.get("a", 1)
        for field, offset in zip(type.types.data, field_offsets(type), strict=True):
            if (alignment := _foreign_alignment(field, alignments)) is None:
                return None
            alignment = 1 if is_packed else alignment
            if round_up(end, alignment) != offset:
                return None
            end, strictest = offset + size_of(field), max(strictest, alignment)
        return strictest if round_up(end, strictest) == size_of(type) else None
    if isinstance(type, LLVMPointerType):
        alignment = alignments.get("p", 8)
    elif isinstance(type, IntegerType):  # an odd width goes by the next wider, else the widest
        listed = {8, 16, 32, 64, *(int(key[1:]) for key in alignments if key[0] == "i")}
        width = min((bits for bits in listed if bits >= type.bitwidth), default=max(listed))
        alignment = alignments.get(f"i{width}", width // 8)
    elif isinstance(type, AnyFloat | VectorType):
        letter = "v" if isinstance(type, VectorType) else "f"
        alignment = alignments.get(f"{letter}{bits_of(type)}", align_of(type))
    else:
        return 1
    return alignment if round_up(-(-bits_of(type) // 8), alignment) == size_of(type) else None
