"""Finds how the dynamic sizes of a function's tensor results follow from those of its arguments."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from xdsl.dialects import arith, cf, func, memref
from xdsl.dialects.builtin import DYNAMIC_INDEX, TensorType
from xdsl.ir import Block

from ...analysis.linear import Linear
from ...dialects.semantics import constant_of
from ...dialects.tensor_results import UNSIGNED, TensorResult
from ..editing import constant_before, insert_before
from ..stock.affine_maps import value_of
from ..stock.buffers import add_before
from ..stock.views import Forms

_SIZED_LIKE = "neura.sized_like"
"""From the names of an ONNX file's sizes: an argument and a dimension for each of a result's."""


def _as_sum(size: Linear, entry: Block) -> list[int] | None:
    """A size as `TensorResult` holds it, if it is a sum of the arguments' sizes."""
    terms = [size.constant]
    for atom, factor in size.terms.items():
        read = getattr(atom, "op", None)
        if not isinstance(read, memref.DimOp) or read.source not in entry.args:
            return None
        if (dimension := constant_of(read.index)) is None:
            return None
        terms += [factor, entry.args.index(read.source), dimension]
    return terms


def _marks(function: func.FuncOp, position: int) -> Any:
    return function.res_attrs.data[position].data if function.res_attrs else {}


def _as_stated(function: func.FuncOp, position: int, axis: int, size: Linear) -> list[int] | None:
    """A size as the model states it. Nothing holds an exporter to that, so a run checks it."""
    marks = _marks(function, position)
    like = [*marks[_SIZED_LIKE].get_values()][2 * axis :][:2] if _SIZED_LIKE in marks else []
    entry, end = function.body.blocks[0], function.body.blocks[-1].last_op
    if len(like) < 2 or like[0] not in range(len(entry.args)) or len(function.body.blocks) > 1:
        return None
    assert end is not None
    stated = insert_before(end, memref.DimOp(entry.args[like[0]], constant_before(end, like[1])))
    holds = insert_before(end, arith.CmpiOp(value_of(size, end), stated, "eq"))
    add_before(end, cf.AssertOp(holds, f"result {position} has the sizes that the model states"))
    return [0, 1, *like]


def describe_results(function: func.FuncOp, returns: Sequence[list[Forms]]) -> list[TensorResult]:
    """For a function that has buffers and its old type. `returns` has the sizes at each return."""
    found, entry = list[TensorResult](), function.body.blocks[0]
    for position, type in enumerate(function.function_type.outputs):
        if isinstance(type, TensorType):
            sizes = {tuple(each[len(found)]) for each in returns}
            pairs = zip(type.get_shape(), sizes.pop() if len(sizes) == 1 else (), strict=False)
            sums = [
                _as_sum(size, entry) or _as_stated(function, position, axis, size)
                for axis, (stated, size) in enumerate(pairs)
                if stated == DYNAMIC_INDEX
            ]
            known = [] if None in sums else [*filter(None, sums)]
            found.append(TensorResult(position, known, UNSIGNED in _marks(function, position)))
    return found
