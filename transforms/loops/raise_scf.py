"""--raise-scf-to-affine"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import affine, memref, scf
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter

from ...analysis.linear import Linear
from ...dialects.location import locate
from ...dialects.semantics import constant_of
from ..editing import INDEX, terminator
from ..patterns import apply_patterns, replaces
from ..stock.affine_maps import map_of, set_bounds


@replaces(scf.ForOp)
def _raise_loop(loop: scf.ForOp) -> Operation | None:
    if loop.lb.type != INDEX or (step := constant_of(loop.step) or 0) < 1:
        return None
    end = terminator(loop.body.block)
    Rewriter.replace_op(end, locate(affine.YieldOp.get(*end.operands), end))
    body = Rewriter.move_region_contents_to_new_regions(loop.body)
    raised = affine.ForOp.from_region([], [], loop.iter_args, loop.result_types, 0, 0, body, step)
    raised.attributes |= loop.attributes
    set_bounds(raised, [Linear.of(loop.lb)], [Linear.of(loop.ub)])
    return raised


@replaces(memref.LoadOp | memref.StoreOp)
def _raise_access(op: memref.LoadOp | memref.StoreOp) -> Operation:
    map, indices = map_of([Linear.of(index) for index in op.indices])
    if isinstance(op, memref.LoadOp):
        return affine.LoadOp(op.memref, indices, map, op.res.type)
    return affine.StoreOp(op.value, op.memref, indices, map)


def raise_scf(root: Operation) -> None:
    apply_patterns(root, _raise_loop, _raise_access)


@dataclass(frozen=True)
class RaiseScfToAffine(ModulePass):
    """Makes affine ops of memref accesses, and of `scf.for` loops over index with a constant step.

    scf.for %i = %a to %b step %c2 { memref.load }
      ->  affine.for %i = %a to %b step 2 { affine.load }
    """

    name = "raise-scf-to-affine"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        raise_scf(op)
