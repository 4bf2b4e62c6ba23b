"""--lower-memref-to-neura"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import Any, cast

from xdsl.context import Context
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    IndexType,
    IntegerAttr,
    MemRefType,
    NoneAttr,
    StringAttr,
    i64,
)
from xdsl.ir import Attribute, BlockArgument, Operation, SSAValue

from neura.dialects import llvm
from neura.dialects.location import error_at
from neura.dialects.neura import (
    AddressingOp,
    AllocaOp,
    ConstantOp,
    GepOp,
    LoadIndexedOp,
    StoreIndexedOp,
    element_strides,
    is_accelerated,
    op_class,
    value_type,
)
from neura.dialects.semantics import constant_of
from neura.dialects.stock.layouts import is_static, static_offset
from neura.transforms.accelerated_pass import AcceleratedPass
from neura.transforms.dataflow.promote_arguments import argument_name
from neura.transforms.editing import insert_before
from neura.transforms.linalg.needed import repeated_allocations
from neura.transforms.lowering.rewrite import Lowering, by_name, lower_ops


def _type_of(memref: SSAValue) -> MemRefType[Attribute]:
    return cast(MemRefType[Attribute], memref.type)


def _element_size(memref: SSAValue, user: Operation) -> int:
    if (element := value_type(_type_of(memref).element_type)) is None:
        raise error_at(user, f"the array cannot access the elements of a {memref.type}")
    return element.size


def _size(memref: SSAValue, dimension: int, user: Operation) -> Operation:
    """A constant for one size of a memref. The host supplies an argument's dynamic sizes."""
    shape = _type_of(memref).get_shape()
    if not 0 <= dimension < len(shape):
        raise error_at(user, f"a {memref.type} has no dimension {dimension}")
    if shape[dimension] != DYNAMIC_INDEX:
        return ConstantOp.build([IntegerAttr(shape[dimension], IndexType())], [IndexType()])
    owner = memref.owner
    if isinstance(owner, Operation) and owner.name == "memref.cast":
        return _size(owner.operands[0], dimension, user)
    unit = owner.parent_op()
    if not (isinstance(memref, BlockArgument) and unit and is_accelerated(unit)) or (
        memref.block.prev_block
    ):
        raise error_at(user, "on the array, only an argument can be a memref of dynamic size")
    return ConstantOp.build([StringAttr(f"{argument_name(memref)}.dim{dimension}")], [IndexType()])


def _address(
    op: Operation, memref: SSAValue, indices: Sequence[SSAValue]
) -> tuple[list[SSAValue], dict[str, Attribute]]:
    """The indices and layout of an access. Dimensions of unknown stride are multiplied out."""
    type, size, indices = _type_of(memref), _element_size(memref, op), list(indices)
    strides = element_strides(type)
    if not isinstance(type.layout, NoneAttr) and None in strides:
        raise error_at(op, f"the array cannot address a {type}", "run --flatten-memrefs first")
    for dimension in range(1, strides.count(None) + 1):
        extent = insert_before(op, _size(memref, dimension, op))
        rows = insert_before(op, op_class("mul").build([indices[0], extent], [IndexType()]))
        indices[:2] = [insert_before(op, op_class("add").build([rows, indices[1]], [IndexType()]))]
    return indices, AddressingOp.layout([stride * size for stride in strides if stride is not None])


def _lower_load(op: Operation) -> Operation:
    indices, layout = _address(op, op.operands[0], op.operands[1:])
    return LoadIndexedOp.build([op.operands[0], *indices], op.result_types, layout)


def _lower_store(op: Operation) -> Operation:
    indices, layout = _address(op, op.operands[1], op.operands[2:])
    return StoreIndexedOp.build([*op.operands[:2], *indices], (), layout)


def _lower_dim(op: Operation) -> Operation:
    if (dimension := constant_of(op.operands[1])) is None:
        raise error_at(op, "on the array, 'memref.dim' needs a constant dimension")
    return _size(op.operands[0], dimension, op)


def _lower_alloc(op: Operation) -> Operation:
    memref = op.results[0]
    if op.operands or not isinstance(_type_of(memref).layout, NoneAttr):
        raise error_at(op, "a buffer on the array needs a static size and the plain layout")
    size = prod(_type_of(memref).get_shape()) * _element_size(memref, op)
    return AllocaOp.build([], op.result_types, {"bytes": IntegerAttr(size, i64)})


def _same_address(op: Operation) -> Operation:
    return GepOp.build(op.operands, op.result_types, GepOp.layout([]))


def _offset_of(memref: SSAValue, user: Operation) -> int:
    """The bytes from the start of a memref's buffer to the address that stands for it."""
    if not isinstance(memref.type, MemRefType) or (offset := static_offset(memref.type)) is None:
        raise error_at(user, f"the array cannot find the start of a {memref.type}")
    return offset * _element_size(memref, user)


def _lower_reinterpret_cast(op: Any) -> Operation:
    size, (stated,) = _element_size(op.result, op), op.static_offsets.get_values()
    offset = (0 if op.offsets else stated * size) - _offset_of(op.source, op)
    layout = GepOp.layout([size] * len(op.offsets), offset)
    return GepOp.build([op.source, *op.offsets], op.result_types, layout)


def _lower_pointer(op: Operation) -> Operation:
    (memref,) = op.operands
    start = GepOp.build([memref], [llvm.PTR], GepOp.layout([], -_offset_of(memref, op)))
    return op_class("cast").build([insert_before(op, start)], op.result_types, kind="ptrtoint")


def _refuse(flag: str) -> Lowering:
    def refuse(op: Operation) -> Any:
        raise error_at(op, f"the array cannot run '{op.name}'", f"run {flag} first")

    return refuse


_LOWERINGS: dict[str, Lowering] = {
    "memref.load": _lower_load,
    "memref.store": _lower_store,
    "memref.dim": _lower_dim,
    "memref.alloc": _lower_alloc,
    "memref.alloca": _lower_alloc,
    "memref.dealloc": lambda _: None,
    "memref.get_global": lambda op: ConstantOp.build([op.name_], op.result_types),
    "memref.cast": _same_address,
    "neura.view": _same_address,
    "memref.view": lambda op: GepOp.build(op.operands[:2], op.result_types, GepOp.layout([1])),
    "memref.reinterpret_cast": _lower_reinterpret_cast,
    "memref.extract_aligned_pointer_as_index": _lower_pointer,
    "memref.subview": _refuse("--fold-subview"),
    "memref.extract_strided_metadata": _refuse("--flatten-memrefs"),
    "memref.copy": _refuse("--convert-copy-to-affine-loops"),
}


def _refuse_dynamic_results(unit: Operation) -> None:
    """Only an address leaves the array, so the host could not tell the rest of such a memref."""
    for end in (block.last_op for block in unit.regions[0].blocks):
        for value in end.operands if end and end.name == "func.return" else ():
            is_dynamic = isinstance(value.type, MemRefType) and not is_static(value.type)
            if is_dynamic and value not in unit.regions[0].blocks[0].args:
                raise error_at(end, f"the array cannot return a {value.type}")


def lower_memrefs(unit: Operation) -> None:
    if repeated_allocations(unit):
        from neura.transforms.linalg.rotate import refuse_shared_buffers

        refuse_shared_buffers(unit)
    _refuse_dynamic_results(unit)
    # Sizes and accesses first, since they look through the casts that give their memrefs.
    lower_ops(unit, lambda op: None if op.name == "memref.cast" else _LOWERINGS.get(op.name))
    lower_ops(unit, by_name(_LOWERINGS))


@dataclass(frozen=True)
class LowerMemrefToNeura(AcceleratedPass):
    """Lowers memref accesses to indexed ones, with their strides in bytes.

    memref.load %m[%i, %j] : memref<4x8xi32>
      ->  neura.load_indexed %m[%i, %j] {strides = array<i64: 32, 4>}
    """

    name = "lower-memref-to-neura"

    def apply_to(self, ctx: Context, unit: Operation) -> None:
        lower_memrefs(unit)
