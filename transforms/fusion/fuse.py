"""--fuse-ops"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.ir import Operation

from ...dialects.context import array_of
from ..accelerated_pass import AcceleratedPass
from ..lowering.fold_addresses import fold_addresses
from .fuse_classes import fuse_classes
from .fuse_pattern import fuse_arithmetic, split_multiply_adds


@dataclass(frozen=True)
class FuseOps(AcceleratedPass):
    """Fits a dataflow graph with no moves yet to the array's indexed accesses and fused ops.

    It does what --fuse-classes and then --fuse-pattern do, so declared patterns choose before
    `mul_add` and its kin. Both see the source's own multiply-adds as two ops.
    """

    name = "fuse-ops"

    def apply_to(self, ctx: Context, unit: Operation) -> None:
        array = array_of(ctx)
        fold_addresses(unit, array)
        split_multiply_adds(unit)
        fuse_classes(unit, array)
        fuse_arithmetic(unit, array)
