"""--lower-high-level-ops"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from ..linalg.needed import expand_ops, lower_tensors


@dataclass(frozen=True)
class LowerHighLevelOps(ModulePass):
    """--linalg-to-affine-conversion and --expand-stock-ops, each only where it has work."""

    name = "lower-high-level-ops"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        lower_tensors(op)
        expand_ops(op)
