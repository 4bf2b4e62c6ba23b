"""--carry-stored-values"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import affine
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from ...analysis.access import Access, access_of
from ...analysis.dependence import Dependences
from ...analysis.linear import Linear
from ..editing import is_defined_in, move_before
from ..stock.affine_maps import IndexForms, set_subscripts
from .nests import (
    add_iter_arg,
    always_runs,
    body_ops,
    certain_ops,
    index_of,
    innermost_loops,
    is_overwritten,
    step_of,
    subscripts_at,
)

_Access = affine.LoadOp | affine.StoreOp
_MOST_CARRIED = 16


def _find_pair(loop: affine.ForOp, loads: bool) -> tuple[affine.LoadOp, _Access] | None:
    """A load, and the access that had its value an iteration before."""
    ops, dependences, index = body_ops(loop), Dependences(), Linear.of(index_of(loop))
    accesses = [(k, op) for k, op in enumerate(ops) if isinstance(op, _Access)]
    sources = {
        (op.memref, cell): (k, op)
        for k, op in accesses
        if (loads or isinstance(op, affine.StoreOp)) and (cell := subscripts_at(op, loop, index))
    }

    def is_kept(op: Operation, between: Iterable[Operation]) -> bool:
        access: Access | None = access_of(op)
        return access is not None and not is_overwritten(access, list(between), dependences)

    def may_run_first(load: affine.LoadOp) -> bool:
        access, body = access_of(load), loop.body.block
        return load in certain or (access is not None and dependences.is_in_bounds(access, body))

    found, certain = [], certain_ops(loop)
    for k, load in accesses:
        cell = subscripts_at(load, loop, index + step_of(loop))
        if not isinstance(load, affine.LoadOp) or (load.memref, cell) not in sources:
            continue
        place, source = sources[load.memref, cell or ()]
        if source is load or not may_run_first(load):
            continue
        if is_kept(source, ops[place + 1 :]) and is_kept(load, ops[:k]):
            found.append((load, source))
    # A load that is itself a source goes last, so that a whole window is carried.
    needed = {source for _, source in found}
    return next((pair for pair in found if pair[0] not in needed), None)


def has_sliding_window(loop: affine.ForOp) -> bool:
    """Whether an iteration loads a cell that the one before has loaded too."""
    index, loads = Linear.of(index_of(loop)), body_ops(loop)
    cells = {
        (load.memref, subscripts_at(load, loop, index)): subscripts_at(
            load, loop, index + step_of(loop)
        )
        for load in loads
        if isinstance(load, affine.LoadOp)
    }
    return any(now != then and (memref, then) in cells for (memref, now), then in cells.items())


def reuse_across_iterations(loop: affine.ForOp, loads: bool = False) -> None:
    """Carries stored values, and with `loads` loaded ones too. It may replace the loop."""
    if not always_runs(loop) or len(lowers := IndexForms().bounds(loop)[0]) != 1:
        return
    for _ in range(_MOST_CARRIED):
        pair = _find_pair(loop, loads)
        if pair is None or is_defined_in(pair[0].memref, loop):
            return
        load, source = pair
        first = subscripts_at(load, loop, lowers[0]) or ()
        body = loop.body.block
        load.result.replace_all_uses_with(body.insert_arg(load.result.type, len(body.args)))
        move_before(load, loop)
        set_subscripts(load, first)
        value = source.value if isinstance(source, affine.StoreOp) else source.result
        loop = add_iter_arg(loop, load.result, value)


@dataclass(frozen=True)
class CarryStoredValues(ModulePass):
    """Passes what an iteration stores on to the next, which would load it (predictive commoning).

    for %i { %a[%i] = f(%a[%i - 1]) }
      ->  for %i iter_args(%p = %a[-1]) { yield %a[%i] = f(%p) }
    """

    name = "carry-stored-values"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for loop in innermost_loops(op):
            reuse_across_iterations(loop)
