"""--choose-weight-layouts"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from math import inf
from typing import Any, ClassVar

from xdsl.context import Context
from xdsl.dialects import affine, memref
from xdsl.dialects.builtin import BytesAttr, DenseIntOrFPElementsAttr, MemRefType, ModuleOp
from xdsl.ir import SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter
from xdsl.traits import SymbolTable

from ...dialects.context import array_of
from ...dialects.taskflow import TaskOp
from ...dialects.taskflow.allocation import array_for
from ...mapping.bounds import resource_bound
from ...support.errors import NeuraError
from ..pipelines.options import TrialOptions
from ..stock.affine_maps import IndexForms, set_subscripts
from ..tasks.identity import Body
from ..tasks.stages import is_sealed
from .slice import slice_of
from .trial import LaterPasses, Trial

_Order = tuple[int, ...]
"""The dimensions of a tensor, from the outermost in memory."""
_WORTH_MAPPING = 1.01
"""A task that is nearer than this to its bound is not tried with another layout."""


def _reader(weights: SSAValue) -> tuple[TaskOp, int] | None:
    """The task that is the only user, and the operand, if it does nothing but load elements."""
    uses = [use for use in weights.uses if use.operation.parent]  # the tuner keeps loose copies
    if len(uses) != 1 or not isinstance(task := uses[0].operation, TaskOp) or is_sealed(task):
        return None
    users = {type(use.operation) for use in task.arguments[uses[0].index].uses}
    only_loads = bool(users) and all(issubclass(kind, affine.LoadOp) for kind in users)
    return (task, uses[0].index) if only_loads else None


def _weights_in(module: ModuleOp) -> Iterator[tuple[memref.GlobalOp, TaskOp, int]]:
    """The constant tensors that one task reads. MLIR's bufferization names them as ours does."""
    users = defaultdict[Any, list[memref.GetGlobalOp]](list)
    for op in module.walk():
        if isinstance(op, memref.GetGlobalOp) and "__constant_" in op.name_.string_value():
            users[SymbolTable.lookup_symbol(op, op.name_)].append(op)
    for found, (user, *others) in users.items():
        has_data = isinstance(found.initial_value, DenseIntOrFPElementsAttr)
        is_own = found.constant and found.sym_visibility.data == "private" and not others
        if has_data and is_own and (reader := _reader(user.memref)):
            yield found, *reader


def _rotations(shape: Sequence[int]) -> list[_Order]:
    """A layer's outputs are the first or the last dimension of its weights. These change that."""
    long = [k for k, size in enumerate(shape) if size > 1]
    units = [k for k in range(len(shape)) if k not in long]
    steps = (1, -1)[: max(0, len(long) - 1)]
    return [(*units, *long[step:], *long[:step]) for step in steps]


def _reorder_loads(task: TaskOp, operand: int, order: _Order) -> MemRefType[Any]:
    """Gives the new type, which the global still has to get."""
    old: Any = task.operands[operand].type
    type = MemRefType(old.element_type, [old.get_shape()[k] for k in order])
    for load in [use.operation for use in task.arguments[operand].uses]:
        assert isinstance(load, affine.LoadOp)
        subscripts = IndexForms().subscripts(load)
        set_subscripts(load, [subscripts[k] for k in order])
    for value in (task.arguments[operand], task.operands[operand]):
        Rewriter.replace_value_with_new_type(value, type)
    return type


def _reordered(dense: DenseIntOrFPElementsAttr, order: _Order) -> DenseIntOrFPElementsAttr:
    import numpy as np

    old: Any = dense.type
    elements = np.frombuffer(dense.data.data, f"V{len(dense.data.data) // len(dense)}")
    moved = elements.reshape(old.get_shape()).transpose(order)
    new = type(old)(old.element_type, moved.shape)
    return DenseIntOrFPElementsAttr(new, BytesAttr(moved.tobytes()))


def _mapped(task: TaskOp, operand: int, order: _Order | None, later: LaterPasses) -> Trial | None:
    subject = (copy := slice_of(task)).subject
    assert isinstance(subject, TaskOp)
    if order:
        _reorder_loads(subject, operand, order)
    try:
        (trial := Trial(copy, later)).map()
    except NeuraError:
        return None
    return trial


def _is_held_up(trial: Trial) -> bool:
    """Whether a round of the main kernel takes longer than ideal memory would allow."""
    timing, figures = next(iter(trial.timings.values())), trial.figures
    ideal = max(figures.recurrence, resource_bound(figures.demand)[0])
    return timing.ii + timing.stalls >= _WORTH_MAPPING * ideal


def _best_order(task: TaskOp, operand: int, later: LaterPasses) -> _Order | None:
    type: Any = task.operands[operand].type
    orders = _rotations(type.get_shape())
    if not orders or not (plain := _mapped(task, operand, None, later)):
        return None
    if not plain.timings or not _is_held_up(plain):
        return None
    cycles: dict[_Order | None, float] = {None: plain.cycles}
    for order in orders:
        cycles[order] = trial.cycles if (trial := _mapped(task, operand, order, later)) else inf
    return min(cycles, key=cycles.__getitem__)


@dataclass(frozen=True)
class ChooseWeightLayouts(TrialOptions, ModulePass):
    """On banked memory, stores a layer's weights in the order of dimensions that stalls least.

    A task that the banks hold up is mapped again with the first dimension of its weights last, and
    with the last first. The fastest form is kept. Sums keep the order of their terms.

        affine.load %w[%f, %c, %y, %x] : memref<8x4x3x3xf32>
          ->  affine.load %w[%c, %y, %x, %f] : memref<4x3x3x8xf32>
    """

    name = "choose-weight-layouts"

    needs_whole_program: ClassVar[bool] = True

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        chosen: dict[Hashable, _Order | None] = {}
        for weights, task, operand in list(_weights_in(op)) if array_of(ctx).memory.banks else ():
            array = array_for(task, array_of(ctx))
            place = (body := Body(task)).inputs.index(task.arguments[operand])
            if (key := (array, body.key, place)) not in chosen:
                later = LaterPasses(ctx, array, self.trial_options)
                chosen[key] = _best_order(task, operand, later)
            if order := chosen[key]:
                dense = weights.initial_value
                assert isinstance(dense, DenseIntOrFPElementsAttr)
                weights.type = _reorder_loads(task, operand, order)
                weights.properties["initial_value"] = _reordered(dense, order)
