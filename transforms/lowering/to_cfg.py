"""--lower-to-cfg"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.ir import Operation

from ...dialects.context import array_of
from ...dialects.neura import is_dataflow
from ...dialects.taskflow import tasks_in
from ..accelerated_pass import AcceleratedPass
from ..hyperblocks.to_scf import lower_hyperblocks
from ..stock.lower_affine import lower_affine
from ..stock.scf_to_cf import scf_to_cf
from ..tasks.edges import inline_tasks
from .llvm_to_neura import legalized


@dataclass(frozen=True)
class LowerToCfg(AcceleratedPass):
    """Leaves only blocks and branches in what is meant for the array, and host code as it is.

    It inlines tasks there, and does what --legalize-llvm, --expand-math, --lower-affine and
    --convert-scf-to-cf do.
    """

    name = "lower-to-cfg"

    def apply_to(self, ctx: Context, unit: Operation) -> None:
        if is_dataflow(unit):
            return
        unit = legalized(unit, array_of(ctx))
        if tasks_in(unit):  # none of them holds a kernel, so the whole function is one
            lower_hyperblocks(unit)
            inline_tasks(unit)
        lower_affine(unit)
        scf_to_cf(unit)
