"""Builds loops over buffers, and the accesses in them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from xdsl.dialects import affine, arith, memref
from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...analysis.linear import Linear
from ...dialects.location import error_at, locate
from ...dialects.neura import element_strides
from ...dialects.semantics import constant_of, zero_attribute
from ...dialects.stock.layouts import static_offset
from ..editing import INDEX, constant_before, insert_before
from .affine_maps import map_of, value_of
from .views import ONE, ZERO, Forms, View, axes, placed

Body = Callable[[Operation, Forms, Sequence[SSAValue]], Sequence[SSAValue]]
"""Given where to insert, the indices and the carried values, gives the next carried values."""


def add_before(anchor: Operation, op: Operation) -> None:
    Rewriter.insert_op(locate(op, anchor), InsertPoint.before(anchor))


def loop_nest(
    anchor: Operation, sizes: Forms, body: Body, carried: Sequence[SSAValue] = ()
) -> Sequence[SSAValue]:
    """Runs `body` over `sizes`, ahead of `anchor`. A size of 1 gets no loop."""
    indices, nest = [], list[tuple[affine.ForOp, affine.YieldOp]]()
    for size in sizes:
        if size == ONE:
            indices.append(ZERO)
            continue
        types, end = [value.type for value in carried], locate(affine.YieldOp.get(), anchor)
        block, (upper, operands) = Block([end], arg_types=[INDEX, *types]), map_of([size])
        loop = affine.ForOp.from_region([], operands, carried, types, 0, upper, Region(block))
        add_before(anchor, loop)
        nest.append((loop, end))
        indices.append(Linear.of(block.args[0]))
        anchor, carried = end, block.args[1:]
    carried = body(anchor, indices, carried)
    for loop, end in reversed(nest):
        end.operands, carried = carried, loop.results
    return carried


class Contents(NamedTuple):
    """Elements that can be read by subscripts."""

    source: SSAValue
    """A memref, or the scalar that every element equals."""
    sizes: Forms
    place: Forms
    """The subscripts in `source`; see `views`."""

    @property
    def is_uniform(self) -> bool:
        return not isinstance(self.source.type, MemRefType)

    def seen_as(self, view: View) -> Contents:
        return Contents(self.source, view.sizes, placed(self.place, view.place))

    def load(self, anchor: Operation, subscripts: Forms) -> SSAValue:
        if self.is_uniform:
            return self.source
        map, operands = map_of(placed(self.place, subscripts))
        return insert_before(anchor, affine.LoadOp(self.source, operands, map))

    def store(self, anchor: Operation, subscripts: Forms, value: SSAValue) -> None:
        map, operands = map_of(placed(self.place, subscripts))
        add_before(anchor, affine.StoreOp(value, self.source, operands, map))

    def copy_to(self, target: Contents, anchor: Operation) -> None:
        def body(at: Operation, indices: Forms, _: Sequence[SSAValue]) -> Sequence[SSAValue]:
            target.store(at, indices, self.load(at, indices))
            return ()

        pairs = zip(self.sizes, target.sizes, strict=True)
        loop_nest(anchor, [theirs if ours.terms else ours for ours, theirs in pairs], body)


def contents_of(buffer: SSAValue, anchor: Operation) -> Contents:
    """A whole memref. Its dynamic sizes are read ahead of `anchor`."""

    def size(dimension: int, stated: int) -> Linear:
        if stated != DYNAMIC_INDEX:
            return Linear(stated)
        index = constant_before(anchor, dimension)
        return Linear.of(insert_before(anchor, memref.DimOp(buffer, index)))

    type: Any = buffer.type
    sizes = [size(*pair) for pair in enumerate(type.get_shape())]
    return Contents(buffer, sizes, axes(len(sizes)))


def size_at(sizes: Forms, dimension: SSAValue, anchor: Operation) -> SSAValue:
    """One of `sizes`, chosen by a value that need not be a constant."""
    known = constant_of(dimension)
    if not sizes or not (known is None or 0 <= known < len(sizes)):
        raise error_at(anchor, f"'{anchor.name}' needs a dimension below {len(sizes)}")
    size = value_of(sizes[known or 0], anchor)
    for k in range(1, len(sizes)) if known is None else ():
        is_meant = insert_before(anchor, arith.CmpiOp(dimension, constant_before(anchor, k), "eq"))
        size = insert_before(anchor, arith.SelectOp(is_meant, value_of(sizes[k], anchor), size))
    return size


def allocate(anchor: Operation, sizes: Forms, element: Attribute) -> Contents:
    type = MemRefType(element, [DYNAMIC_INDEX if size.terms else size.constant for size in sizes])
    dynamic = [value_of(size, anchor) for size in sizes if size.terms]
    return Contents(
        insert_before(anchor, memref.AllocOp(dynamic, [], type)), sizes, axes(len(sizes))
    )


def stated_numbers(type: Any) -> list[int | None]:
    """The offset, the sizes and the strides, as far as a type has them."""
    sizes = [None if size == DYNAMIC_INDEX else size for size in type.get_shape()]
    return [static_offset(type), *sizes, *element_strides(type)]


def reinterpreted(
    source: SSAValue, numbers: Sequence[Linear | SSAValue], type: Any, anchor: Operation
) -> SSAValue:
    """A memref in the buffer of `source`. `numbers` are its offset, sizes and strides."""
    mixed = [
        known if known is not None else value_of(n, anchor) if isinstance(n, Linear) else n
        for known, n in zip(stated_numbers(type), numbers, strict=True)
    ]
    split = 1 + type.get_num_dims()
    parts = mixed[:1], mixed[1:split], mixed[split:]
    return insert_before(anchor, memref.ReinterpretCastOp.from_dynamic(source, *parts, type))


def empty_memref(type: Any, anchor: Operation) -> SSAValue:
    """A value of the type, for where any will do and none of its elements is used."""
    buffer = memref.AllocaOp.get(type.element_type, shape=[1], memory_space=type.memory_space)
    return reinterpreted(
        insert_before(anchor, buffer), [ZERO] * len(stated_numbers(type)), type, anchor
    )


def zero_before(anchor: Operation, type: Attribute) -> SSAValue:
    value = {"value": zero_attribute(type)}
    return insert_before(anchor, arith.ConstantOp.create(properties=value, result_types=[type]))
