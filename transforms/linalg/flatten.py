"""--flatten-memrefs

On the array a memref is only the address of its first element. Whatever else its type leaves to
the run (offset, sizes, strides) must therefore be plain index values. MLIR calls the four together
the memref's descriptor.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from xdsl.context import Context
from xdsl.dialects import arith, memref
from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType, ModuleOp, NoneAttr
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter

from ...analysis.linear import Linear
from ...dialects.functions import functions_of
from ...dialects.neura import element_strides
from ...dialects.semantics import constant_of
from ...dialects.stock.layouts import is_static, static_offset
from ...dialects.stock.memref import TransposeOp
from ...dialects.stock.rules import kept_dimensions
from ..editing import constant_before, erase, insert_before
from ..stock.affine_maps import IndexForms, value_of
from ..stock.buffers import (
    Contents,
    add_before,
    contents_of,
    reinterpreted,
    size_at,
    stated_numbers,
)
from ..stock.canonicalize import definitions_first
from ..stock.merges import convert_merges, op_after
from ..stock.views import ONE, ZERO, Forms, axes, groups_of, mixed, product, times
from .fold_subview import ACCESSES, fold_access
from .queries import VIEWS

_ON_BUFFERS = memref.DeallocOp | memref.ExtractAlignedPointerAsIndexOp
_DESCRIBING = (
    *(memref.ReinterpretCastOp, memref.ViewOp, memref.ExtractStridedMetaDataOp),
    *(memref.DimOp, memref.RankOp),
)


class _OpaqueForms(IndexForms):
    """Takes each value as an unknown. --canonicalize composes the maps later."""

    def form(self, source: Any, user: Operation | None = None) -> Linear:
        number = constant_of(source)
        return Linear(number) if isinstance(number, int) else Linear.of(source)


class _Descriptor(NamedTuple):
    base: SSAValue
    """The whole buffer, with one dimension and the plain layout."""
    offset: Linear
    sizes: Forms
    strides: Forms

    def number_of(self, subscripts: Forms) -> Linear:
        return sum(map(times, subscripts, self.strides), self.offset)

    def contents(self) -> Contents:
        return Contents(self.base, self.sizes, [self.number_of(axes(len(self.sizes)))])

    def extent(self) -> Linear:
        """Enough elements for the base to hold it. Exact if the sizes are static."""
        return self.number_of([n if n.terms or n == ZERO else n - 1 for n in self.sizes]) + 1


def _row_major(sizes: Forms) -> list[Linear]:
    return [product(sizes[k + 1 :]) for k in range(len(sizes))]


def _split(value: SSAValue, anchor: Operation) -> list[SSAValue]:
    add_before(anchor, metadata := memref.ExtractStridedMetaDataOp(value))
    base, *numbers = metadata.results
    return [
        base,
        *(n for n, known in zip(numbers, stated_numbers(value.type), strict=True) if known is None),
    ]


def _join(parts: Sequence[SSAValue], type: Attribute, anchor: Operation) -> SSAValue:
    rest = iter(parts[1:])
    numbers = [next(rest) if known is None else Linear(known) for known in stated_numbers(type)]
    return reinterpreted(parts[0], numbers, type, anchor)


class _Flattener:
    def __init__(self) -> None:
        self.forms = _OpaqueForms()
        self.views: dict[SSAValue, _Descriptor] = {}
        """The memrefs whose accesses go to their base instead."""
        self.roots: dict[SSAValue, _Descriptor] = {}

    def describe(self, value: SSAValue) -> _Descriptor:
        if value not in self.views and value not in self.roots:
            self.roots[value] = self._root(value, contents_of(value, op_after(value)).sizes)
        return self.views.get(value) or self.roots[value]

    def _root(self, value: SSAValue, sizes: Forms) -> _Descriptor:
        """The descriptor of a memref that is no view of another."""
        type: Any = value.type
        anchor = op_after(value)
        while isinstance(anchor, arith.ConstantOp | memref.DimOp):  # past those that read `sizes`
            anchor = op_after(anchor.results[0])
        if isinstance(type.layout, NoneAttr):
            found = _Descriptor(value, ZERO, sizes, _row_major(sizes))
            if len(sizes) == 1:
                return found
        else:
            add_before(anchor, metadata := memref.ExtractStridedMetaDataOp(value))
            offset, *strides = (
                Linear.of(read) if known is None else Linear(known)
                for read, known in zip(
                    (metadata.offset, *metadata.strides),
                    (static_offset(type), *element_strides(type)),
                    strict=True,
                )
            )
            found = _Descriptor(value, offset, sizes, strides)
        flat = MemRefType(type.element_type, [DYNAMIC_INDEX], memory_space=type.memory_space)
        return found._replace(base=reinterpreted(value, [ZERO, found.extent(), ONE], flat, anchor))

    def _replace(self, value: SSAValue, view: _Descriptor, anchor: Operation) -> None:
        """Leaves the other users of a view a `reinterpret_cast`, which the array can run."""
        new = reinterpreted(
            view.base, [view.offset, *view.sizes, *view.strides], value.type, anchor
        )
        value.replace_all_uses_with(new)
        self.views[new] = view

    def visit(self, op: Any) -> None:
        source: Any = op.operands[0] if op.operands else None
        is_known = source in self.views or (source and isinstance(source.type, MemRefType))
        if isinstance(op, ACCESSES):
            type: Any = op.memref.type
            is_strided = not isinstance(type.layout, NoneAttr)
            if op.memref in self.views or (is_strided and None in element_strides(type)):
                fold_access(op, self.describe(op.memref).contents(), self.forms)
        elif isinstance(op, memref.AllocOp | memref.AllocaOp):
            self._allocation(op)
        elif not is_known:
            return
        elif op.name in VIEWS and not isinstance(op.results[0].type, MemRefType):
            self.views[op.results[0]] = self.describe(source)  # a cast that forgets the rank
        elif op.name in VIEWS or isinstance(op, memref.ReinterpretCastOp):
            self._replace(op.results[0], self._view(op, self.describe(source)), op)
        elif isinstance(op, memref.ViewOp) and op.sizes:
            sizes = mixed(op.result.type.get_shape(), op.sizes, self.forms)
            self.views[op.result] = self._root(op.result, sizes)
        elif isinstance(op, memref.ExtractStridedMetaDataOp):
            view = self.describe(source)
            self._replace(op.base_buffer, _Descriptor(view.base, ZERO, [], []), op)
            for result, form in zip(
                op.results[1:], (view.offset, *view.sizes, *view.strides), strict=True
            ):
                result.replace_all_uses_with(value_of(form, op))
        elif isinstance(op, memref.RankOp):
            op.rank.replace_all_uses_with(constant_before(op, len(self.describe(source).sizes)))
        elif isinstance(op, memref.DimOp) and (
            source in self.views or constant_of(op.index) is None
        ):
            op.result.replace_all_uses_with(size_at(self.describe(source).sizes, op.index, op))
        elif isinstance(op, _ON_BUFFERS) and source in self.views:
            op.operands[0] = self.views[source].base

    def _allocation(self, op: memref.AllocOp | memref.AllocaOp) -> None:
        type: Any = op.memref.type
        if isinstance(type.layout, NoneAttr):
            return
        sizes = mixed(type.get_shape(), op.dynamic_sizes, self.forms)
        strides = [Linear(stride or 0) for stride in element_strides(type)]
        view = _Descriptor(op.memref, Linear(static_offset(type) or 0), sizes, strides)
        extent = view.extent()
        shape = [DYNAMIC_INDEX if extent.terms else extent.constant]
        flat = op.get(
            type.element_type,
            shape=shape,
            dynamic_sizes=[value_of(extent, op)] if extent.terms else [],
            memory_space=type.memory_space,
        )
        self._replace(op.memref, view._replace(base=insert_before(op, flat)), op)
        Rewriter.erase_op(op)

    def _view(self, op: Any, source: _Descriptor) -> _Descriptor:
        base, offset, sizes, strides = source
        if isinstance(op, memref.SubviewOp | memref.ReinterpretCastOp):
            starts = mixed(op.static_offsets.get_values(), op.offsets, self.forms)
            sizes = mixed(op.static_sizes.get_values(), op.sizes, self.forms)
            steps = mixed(op.static_strides.get_values(), op.strides, self.forms)
            if isinstance(op, memref.ReinterpretCastOp):
                return _Descriptor(base, starts[0], sizes, steps)
            kept = kept_dimensions(op.static_sizes.get_values(), op.result.type.get_shape())
            strides = [times(steps[k], strides[k]) for k in kept]
            return _Descriptor(base, source.number_of(starts), [sizes[k] for k in kept], strides)
        if isinstance(op, TransposeOp):
            sizes, strides = ([forms[k] for k in op.order] for forms in (sizes, strides))
        elif isinstance(op, memref.ExpandShapeOp):
            sizes = mixed(op.static_output_shape.get_values(), op.output_shape, self.forms)
            strides = [
                times(stride, inner)
                for group, stride in zip(groups_of(op), strides, strict=True)
                for inner in _row_major([sizes[k] for k in group])
            ] or [ONE] * len(sizes)
        elif isinstance(op, memref.CollapseShapeOp):
            groups = groups_of(op)
            moving = ([k for k in group if sizes[k] != ONE] or group for group in groups)
            strides = [strides[group[-1]] for group in moving]
            sizes = [product(sizes[k] for k in group) for group in groups]
        return _Descriptor(base, offset, sizes, strides)


def flatten_memrefs(function: Operation) -> None:
    written = set(function.walk())
    convert_merges(
        function, lambda t: isinstance(t, MemRefType) and not is_static(t), _split, _join
    )
    flattener = _Flattener()
    for op in definitions_first(function):
        flattener.visit(op)
    for op in reversed(definitions_first(function)):
        is_helper = op.name in VIEWS or isinstance(op, _DESCRIBING) or op not in written
        if (
            is_helper
            and op.results
            and not op.regions
            and not any(result.first_use for result in op.results)
        ):
            erase(op)


@dataclass(frozen=True)
class FlattenMemrefs(ModulePass):
    """Computes addresses with index arithmetic wherever a type does not say all about a memref.

    This is linearization, as in MLIR's --expand-strided-metadata. It covers every view that
    --fold-subview leaves, arguments with dynamic strides, allocations with a layout, and dynamic
    memrefs that loops, branches or selects pass on.

        %v = memref.reinterpret_cast %m to offset: [%o], sizes: [4], strides: [%s]; load %v[%i]
          ->  load %m[%o + %i * %s]
    """

    name = "flatten-memrefs"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in functions_of(op).values():
            flatten_memrefs(function)
