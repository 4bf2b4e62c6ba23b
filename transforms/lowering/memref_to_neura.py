"""--lower-memref-to-neura"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import Any, cast

from xdsl.context import Context
from xdsl.dialects import func, memref
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    IndexType,
    IntegerAttr,
    MemRefType,
    NoneAttr,
    StringAttr,
    i1,
    i64,
)
from xdsl.ir import Attribute, BlockArgument, Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from ...analysis.alias_classes import with_class_of
from ...dialects import llvm
from ...dialects.location import error_at
from ...dialects.neura import (
    AddressingOp,
    AllocaOp,
    ConstantOp,
    DisjointOp,
    GepOp,
    LoadIndexedOp,
    SeparateBuffersOp,
    StoreIndexedOp,
    ViewOp,
    element_strides,
    is_accelerated,
    op_class,
    value_type,
)
from ...dialects.semantics import constant_of
from ...dialects.stock.layouts import is_static, static_offset
from ...dialects.stock.memref import CopyOp
from ...dialects.xdsl_internals import ops_under
from ..accelerated_pass import AcceleratedPass
from ..dataflow.promote_arguments import argument_name
from ..editing import insert_before
from ..linalg.queries import repeated_allocations
from ..patterns import Replace, apply_patterns, replaces


def _type_of(buffer: SSAValue) -> MemRefType[Attribute]:
    return cast(MemRefType[Attribute], buffer.type)


def _element_size(buffer: SSAValue, user: Operation) -> int:
    if (element := value_type(_type_of(buffer).element_type)) is None:
        raise error_at(user, f"the array cannot access the elements of a {buffer.type}")
    return element.size


def _size(buffer: SSAValue, dimension: int, user: Operation) -> Operation:
    """A constant for one size of a memref. The host supplies an argument's dynamic sizes."""
    shape = _type_of(buffer).get_shape()
    if not 0 <= dimension < len(shape):
        raise error_at(user, f"a {buffer.type} has no dimension {dimension}")
    if shape[dimension] != DYNAMIC_INDEX:
        return ConstantOp.build([IntegerAttr(shape[dimension], IndexType())], [IndexType()])
    owner = buffer.owner
    if isinstance(owner, memref.CastOp):
        return _size(owner.operands[0], dimension, user)
    unit = owner.parent_op()
    if not (isinstance(buffer, BlockArgument) and unit and is_accelerated(unit)) or (
        buffer.block.prev_block
    ):
        raise error_at(user, "on the array, only an argument can be a memref of dynamic size")
    return ConstantOp.build([StringAttr(f"{argument_name(buffer)}.dim{dimension}")], [IndexType()])


def _address(
    op: Operation, buffer: SSAValue, indices: Sequence[SSAValue]
) -> tuple[list[SSAValue], dict[str, Attribute]]:
    """The indices and layout of an access. Dimensions of unknown stride are multiplied out."""
    type, size, indices = _type_of(buffer), _element_size(buffer, op), list(indices)
    strides = element_strides(type)
    if not isinstance(type.layout, NoneAttr) and None in strides:
        raise error_at(op, f"the array cannot address a {type}", "run --flatten-memrefs first")
    for dimension in range(1, strides.count(None) + 1):
        extent = insert_before(op, _size(buffer, dimension, op))
        rows = insert_before(op, op_class("mul").build([indices[0], extent], [IndexType()]))
        indices[:2] = [insert_before(op, op_class("add").build([rows, indices[1]], [IndexType()]))]
    return indices, AddressingOp.layout([stride * size for stride in strides if stride is not None])


@replaces(memref.LoadOp)
def _lower_load(op: Operation) -> Operation:
    indices, layout = _address(op, op.operands[0], op.operands[1:])
    return with_class_of(
        op, LoadIndexedOp.build([op.operands[0], *indices], op.result_types, layout)
    )


@replaces(memref.StoreOp)
def _lower_store(op: Operation) -> Operation:
    indices, layout = _address(op, op.operands[1], op.operands[2:])
    return with_class_of(op, StoreIndexedOp.build([*op.operands[:2], *indices], (), layout))


@replaces(memref.DimOp)
def _lower_dim(op: Operation) -> Operation:
    if (dimension := constant_of(op.operands[1])) is None:
        raise error_at(op, "on the array, 'memref.dim' needs a constant dimension")
    return _size(op.operands[0], dimension, op)


@replaces(memref.AllocOp | memref.AllocaOp)
def _lower_alloc(op: Operation) -> Operation:
    buffer = op.results[0]
    if op.operands or not isinstance(_type_of(buffer).layout, NoneAttr):
        raise error_at(op, "a buffer on the array needs a static size and the plain layout")
    size = prod(_type_of(buffer).get_shape()) * _element_size(buffer, op)
    return AllocaOp.build([], op.result_types, {"bytes": IntegerAttr(size, i64)})


@replaces(memref.CastOp | ViewOp)
def _same_address(op: Operation) -> Operation:
    return GepOp.build(op.operands, op.result_types, GepOp.layout([]))


def _offset_of(buffer: SSAValue, user: Operation) -> int:
    """The bytes from the start of a memref's buffer to the address that stands for it."""
    if not isinstance(buffer.type, MemRefType) or (offset := static_offset(buffer.type)) is None:
        raise error_at(user, f"the array cannot find the start of a {buffer.type}")
    return offset * _element_size(buffer, user)


@replaces(memref.ReinterpretCastOp)
def _lower_reinterpret_cast(op: Any) -> Operation:
    size, (stated,) = _element_size(op.result, op), op.static_offsets.get_values()
    offset = (0 if op.offsets else stated * size) - _offset_of(op.source, op)
    layout = GepOp.layout([size] * len(op.offsets), offset)
    return GepOp.build([op.source, *op.offsets], op.result_types, layout)


@replaces(memref.ExtractAlignedPointerAsIndexOp)
def _lower_pointer(op: Operation) -> Operation:
    (buffer,) = op.operands
    start = GepOp.build([buffer], [llvm.PTR], GepOp.layout([], -_offset_of(buffer, op)))
    return op_class("cast").build([insert_before(op, start)], op.result_types, kind="ptrtoint")


class _DropDealloc(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: memref.DeallocOp, rewriter: PatternRewriter, /) -> None:
        rewriter.erase(op)


class _DropPromise(RewritePattern):
    """For a function that runs on the array whole. Its accesses then keep their order."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: DisjointOp, rewriter: PatternRewriter, /) -> None:
        rewriter.replace(op, [], op.operands)


def _refuse(kind: type[Operation], flag: str) -> Replace:
    def refuse(op: Operation) -> None:
        raise error_at(op, f"the array cannot run '{op.name}'", f"run {flag} first")

    return Replace(kind, refuse)


_PATTERNS = (
    *(_lower_load, _lower_store, _lower_dim, _lower_alloc, _DropDealloc(), _DropPromise()),
    Replace(SeparateBuffersOp, lambda op: ConstantOp.build([IntegerAttr(0, i1)], [i1])),
    *(_same_address, _lower_reinterpret_cast, _lower_pointer),
    Replace(memref.GetGlobalOp, lambda op: ConstantOp.build([op.name_], op.result_types)),
    Replace(
        memref.ViewOp, lambda op: GepOp.build(op.operands[:2], op.result_types, GepOp.layout([1]))
    ),
    _refuse(memref.SubviewOp, "--fold-subview"),
    _refuse(memref.ExtractStridedMetaDataOp, "--flatten-memrefs"),
    _refuse(CopyOp, "--convert-copy-to-affine-loops"),
)


def _refuse_dynamic_results(unit: Operation) -> None:
    """Only an address leaves the array, so the host could not tell the rest of such a memref."""
    for end in (block.last_op for block in unit.regions[0].blocks):
        for value in end.operands if isinstance(end, func.ReturnOp) else ():
            is_dynamic = isinstance(value.type, MemRefType) and not is_static(value.type)
            if is_dynamic and value not in unit.regions[0].blocks[0].args:
                raise error_at(end, f"the array cannot return a {value.type}")


@dataclass(frozen=True)
class LowerMemrefToNeura(AcceleratedPass):
    """Lowers memref accesses to indexed ones, with their strides in bytes.

    memref.load %m[%i, %j] : memref<4x8xi32>
      ->  neura.load_indexed %m[%i, %j] {strides = array<i64: 32, 4>}
    """

    name = "lower-memref-to-neura"

    def apply_to(self, ctx: Context, unit: Operation) -> None:
        if repeated_allocations(unit):
            from ..linalg.rotate import refuse_shared_buffers

            refuse_shared_buffers(unit)
        _refuse_dynamic_results(unit)
        # Casts go last, since sizes and accesses look through them for their memrefs.
        ops = sorted(ops_under(unit), key=lambda op: op.name == memref.CastOp.name)
        apply_patterns(unit, *_PATTERNS, ops=ops)
