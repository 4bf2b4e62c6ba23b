"""--fold-subview"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from xdsl.context import Context
from xdsl.dialects import affine, memref
from xdsl.dialects.builtin import MemRefType, ModuleOp
from xdsl.ir import Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter

from ...analysis.linear import Linear, values_in
from ...dialects.semantics import constant_of
from ...dialects.stock.memref import TransposeOp
from ..editing import erase
from ..stock.affine_maps import IndexForms, set_subscripts, value_of
from ..stock.buffers import Contents, contents_of
from ..stock.views import (
    View,
    axes,
    collapsed,
    expanded,
    groups_of,
    mixed,
    placed,
    window,
)
from .queries import VIEWS

ACCESSES = affine.LoadOp | affine.StoreOp | memref.LoadOp | memref.StoreOp


class _Folder:
    def __init__(self) -> None:
        self.forms = IndexForms()
        self.views: dict[SSAValue, Contents] = {}
        self.added: list[SSAValue] = []
        """Sizes that were read, and may turn out not to be needed."""

    def visit(self, op: Any) -> None:
        if op.name in VIEWS:
            if all(
                isinstance(type, MemRefType) for type in (op.operands[0].type, *op.result_types)
            ):
                source = self.views.get(op.operands[0]) or self._whole(op)
                self.views[op.results[0]] = source.seen_as(self._view(op, source))
        elif isinstance(op, memref.DimOp) and op.source in self.views:
            sizes, dimension = self.views[op.source].sizes, constant_of(op.index)
            if isinstance(dimension, int) and 0 <= dimension < len(sizes):
                Rewriter.replace_op(op, [], [value_of(sizes[dimension], op)])
        elif isinstance(op, ACCESSES) and op.memref in self.views:
            fold_access(op, self.views[op.memref], self.forms)

    def _whole(self, op: Operation) -> Contents:
        whole = contents_of(op.operands[0], op)
        for size in (value for form in whole.sizes for value in values_in(form)):
            assert isinstance(size.owner, memref.DimOp)
            self.added += [size.owner.index, size]
        return whole

    def _view(self, op: Any, source: Contents) -> View:
        if isinstance(op, memref.SubviewOp):
            return window(op, op.result.type.get_shape(), self.forms)
        if isinstance(op, memref.ExpandShapeOp):
            sizes = mixed(op.static_output_shape.get_values(), op.output_shape, self.forms)
            return expanded(groups_of(op), sizes)
        if isinstance(op, memref.CollapseShapeOp):
            return collapsed(groups_of(op), source.sizes)
        if isinstance(op, TransposeOp):
            order = op.order
            place = [Linear.of(order.index(k)) for k in range(len(order))]
            return View([source.sizes[k] for k in order], place)
        return View(source.sizes, axes(len(source.sizes)))


def fold_access(op: Any, view: Contents, forms: IndexForms) -> None:
    """Makes a load or a store of a view go to the buffer behind it."""
    *leading, _ = op.operands[: len(op.operands) - len(op.indices)]
    if isinstance(op, affine.LoadOp | affine.StoreOp):
        subscripts = placed(view.place, forms.subscripts(op))
        op.operands[len(leading)] = view.source
        set_subscripts(op, subscripts)
        return
    subscripts = placed(view.place, [forms.form(index) for index in op.indices])
    op.operands = [*leading, view.source, *(value_of(form, op) for form in subscripts)]


def fold_subviews(root: Operation) -> None:
    folder = _Folder()
    for op in list(root.walk()):
        folder.visit(op)
    for value in reversed([*folder.added, *folder.views]):
        if value.first_use is None and isinstance(value.owner, Operation):
            erase(value.owner)


@dataclass(frozen=True)
class FoldSubview(ModulePass):
    """Makes loads and stores go to the buffer behind a subview, reshape, transpose or cast.

    As in MLIR's --fold-memref-alias-ops, the view's subscripts are composed into each access.

    %v = memref.subview %m[2] [4] [3]; affine.load %v[%i]    ->    affine.load %m[%i * 3 + 2]
    """

    name = "fold-subview"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        fold_subviews(op)
