"""The base of passes that work on each function or kernel meant for the array."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from neura.dialects.neura import accelerated_ops


@dataclass(frozen=True)
class AcceleratedPass(ModulePass):
    """A pass that leaves host code alone."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for unit in accelerated_ops(op):
            self.apply_to(ctx, unit)

    @abstractmethod
    def apply_to(self, ctx: Context, unit: Operation) -> None:
        """Transforms one accelerated function or kernel."""
