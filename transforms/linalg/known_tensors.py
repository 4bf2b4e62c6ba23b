"""Works out, with NumPy, the tensors that depend on nothing but constants.

An array here holds each element's bits as a signed integer, so moving elements changes none. A
transpose, slice or broadcast is a strided view of its source, as it will be in a buffer.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from xdsl.dialects import arith, cf, tensor
from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, TensorType
from xdsl.dialects.linalg.ops import IndexOp
from xdsl.ir import Operation, SSAValue

from ...analysis.linear import Linear
from ...dialects.semantics import constant_of, meaning_of, signature_of, value_type
from ...dialects.stock.linalg import StructuredOp
from ...dialects.stock.linalg.base import element_of, shape_of
from ...target.bulk_arithmetic import (
    Irregular,
    Values,
    bulk_evaluator,
    from_stored,
    is_regular,
    require,
    to_stored,
)
from ...target.types import ValueType
from ..editing import terminator
from ..stock import views
from ..stock.affine_maps import IndexForms
from ..stock.buffers import Contents
from ..stock.views import View, axes
from .structured import LoopSpace, applied

RESHAPES = tensor.CollapseShapeOp | tensor.ExpandShapeOp | tensor.ReshapeOp | tensor.CastOp
_CHUNK = 2**16
"""The elements that are computed at a time, which bounds the memory for intermediate values."""
_MOST_STEPS = 2**16
"""The calls of NumPy for the sums of one op, whose terms have to be added one after the other."""


def held_type(value: SSAValue) -> ValueType:
    """Of a scalar, or of a tensor's elements."""
    type = value_type(element_of(value))
    if type is None or not is_regular(type) or type.bits not in (1, 8, 16, 32, 64):
        raise Irregular
    return type


def static_shape(value: SSAValue) -> tuple[int, ...]:
    require(isinstance(value.type, TensorType) or value_type(value.type) is not None)
    require(value.type.name != "memref" and min(shape := shape_of(value), default=1) > 0)
    return shape


def distinct_count(array: Values) -> int:
    """Its elements, without those that a broadcast repeats."""
    return prod(n for n, stride in zip(array.shape, array.strides, strict=True) if stride)


def _seen_as(array: Values, view: View) -> Values:
    """Only for subscripts that are linear, and stay inside the array."""
    require(not any(size.terms for size in view.sizes))
    shape = [size.constant for size in view.sizes]
    strides, origin = [0] * len(shape), []
    for form, size, stride in zip(view.place, array.shape, array.strides, strict=True):
        low = high = form.constant
        for axis, factor in form.terms.items():
            if not isinstance(axis, int):
                raise Irregular
            reach = factor * (shape[axis] - 1)
            low, high = low + min(reach, 0), high + max(reach, 0)
            strides[axis] += factor * stride if reach else 0
        require(0 <= low <= high < size)
        origin.append(slice(form.constant, None))
    return as_strided(array[*origin, ...], shape, strides)


def loops_of(op: StructuredOp) -> LoopSpace:
    shapes = [[*map(Linear, static_shape(value))] for value in op.operands]
    pairs = zip(op.operands, shapes, strict=True)
    return LoopSpace(op, [Contents(value, sizes, axes(len(sizes))) for value, sizes in pairs])


class KnownTensors:
    """Its methods raise `Irregular` for a value that is not known."""

    def __init__(self) -> None:
        self.arrays: dict[SSAValue, Values] = {}
        """Of the constants, and of the views of them."""

    def array(self, value: SSAValue) -> Values:
        if value in self.arrays:
            return self.arrays[value]
        if (payload := constant_of(value)) is None:
            raise Irregular
        return to_stored(payload, held_type(value))

    def view(self, op: Operation) -> tuple[SSAValue | None, Values] | None:
        """For a constant, or an op that only moves or repeats elements, its source and result."""
        result = op.results[0]
        shape, stored = static_shape(result), f"<i{held_type(result).size}"
        if isinstance(op, arith.ConstantOp) and isinstance(op.value, DenseIntOrFPElementsAttr):
            return None, np.frombuffer(op.value.data.data, stored).reshape(shape)
        if isinstance(op, tensor.EmptyOp):
            return None, np.broadcast_to(np.zeros((), stored), shape)
        if isinstance(op, tensor.SplatOp):
            return None, np.broadcast_to(self.array(op.input), shape)
        if isinstance(op, RESHAPES):
            source = self.array(op.operands[0])
            require(source.size == prod(shape))
            if isinstance(op, tensor.CollapseShapeOp | tensor.ReshapeOp):  # these may have to copy
                require(distinct_count(source) in (1, source.size))
            return op.operands[0], source.reshape(shape)
        if isinstance(op, tensor.ExtractSliceOp):
            window = views.window(op, shape, IndexForms())
            return op.source, _seen_as(self.array(op.source), window)
        if isinstance(op, StructuredOp) and (moved := loops_of(op).as_view()) is not None:
            return moved.source, _seen_as(self.array(moved.source), View(moved.sizes, moved.place))
        return None

    def computed(self, op: Operation) -> list[Values]:
        """The results of an op that is no view."""
        if isinstance(op, StructuredOp):
            return self._structured(op)
        if isinstance(op, tensor.ConcatOp):
            return [np.concatenate([*map(self.array, op.inputs)], op.dim.value.data)]
        if isinstance(op, tensor.FromElementsOp):
            return [np.reshape([*map(self.array, op.elements)], static_shape(op.result))]
        if isinstance(op, tensor.PadOp):
            amounts = [*zip(op.static_low.get_values(), op.static_high.get_values(), strict=True)]
            require(bool(amounts) and np.greater_equal(amounts, 0))
            padding = self.array(terminator(op.region.block).operands[0])
            return [np.pad(self.array(op.source), amounts, constant_values=padding)]
        raise Irregular

    def run(self, ops: Sequence[Operation], values: dict[SSAValue, Values]) -> None:
        """Runs scalar ops on whole arrays of payloads, and adds their results to `values`."""
        for op in ops:
            if isinstance(op, tensor.ExtractOp):
                source = self.array(op.tensor)
                indices = tuple(self.payloads(index, values) for index in op.indices)
                for index, size in zip(indices, source.shape, strict=True):
                    require((index >= 0) & (index < size))
                values[op.result] = from_stored(source[indices], held_type(op.result))
            elif isinstance(op, cf.AssertOp):
                require(self.payloads(op.arg, values))
            elif meaning := meaning_of(op):
                require([value_type(v.type) is not None for v in (*op.operands, *op.results)])
                compute = bulk_evaluator(meaning.name, signature_of(op, meaning.kind))
                values[op.results[0]] = compute(*(self.payloads(v, values) for v in op.operands))
            else:
                require(isinstance(op, arith.ConstantOp | IndexOp))

    def payloads(self, value: SSAValue, values: dict[SSAValue, Values]) -> Values:
        if value not in values:
            values[value] = from_stored(self.array(value), held_type(value))
        return values[value]

    def _structured(self, op: StructuredOp) -> list[Values]:
        """Computes many elements at once, and the terms of their sums in the order of the loops."""
        loops, (*ops, end) = loops_of(op), op.body.block.ops
        if (kept := loops.output_loops()) is None:
            raise Irregular
        sizes = [size.constant for size in loops.sizes]
        summed = [k for k in range(len(sizes)) if k not in kept]
        count, terms = (prod(sizes[k] for k in part) for part in (kept, summed))
        require(terms == 1 or terms * len(ops) * -(-count // _CHUNK) <= _MOST_STEPS)

        def over_loops(array: Values, place: Any) -> Values:
            return _seen_as(array, View(loops.sizes, place)).transpose(summed + kept)

        places = [applied(map, axes(len(sizes))) for map in loops.maps]
        arguments, first = op.body.block.args, len(op.inputs)
        spaces: dict[SSAValue, Values] = {
            argument: over_loops(self.array(value), place)
            for argument, value, place in zip(arguments, op.operands, places, strict=False)
            if argument.first_use
        }
        for index in (each for each in ops if isinstance(each, IndexOp)):
            k = index.dim.value.data
            spaces[index.result] = over_loops(np.arange(sizes[k]), [Linear.of(k)])
        results = [np.empty(static_shape(r), f"<i{held_type(r).size}") for r in op.results]
        for start in range(0, count, _CHUNK):
            part, sums = slice(start, start + _CHUNK), dict[SSAValue, Values]()
            for point in np.ndindex(*(sizes[k] for k in summed)):
                values = sums | {
                    value: from_stored(space[*point, ...].flat[part], held_type(value))
                    for value, space in spaces.items()
                    if value not in sums
                }
                self.run(ops, values)
                yielded = [self.payloads(value, values) for value in end.operands]
                sums = dict(zip(arguments[first:], yielded, strict=False))
            for result, place, value, last in zip(
                results, places[first:], op.results, yielded, strict=True
            ):
                target = over_loops(result, place)[*[0] * len(summed), ...]
                target.flat[part] = to_stored(last, held_type(value))
        return results
