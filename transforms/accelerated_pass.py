"""The base of passes that work on each function or kernel meant for the array."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from ..dialects.context import array_of, with_array
from ..dialects.neura import accelerated_ops
from ..dialects.placement import INFO


def context_for(unit: Operation, ctx: Context) -> Context:
    """The context with the CGRAs that a function or kernel runs on as its array."""
    if isinstance(unit.parent_op(), ModuleOp) or len(array_of(ctx).fabrics) == 1:
        return ctx
    from ..dialects.taskflow.allocation import array_for

    return with_array(ctx, array_for(unit, array_of(ctx)))


@dataclass(frozen=True)
class AcceleratedPass(ModulePass):
    """A pass that leaves host code alone. In `apply_to`, the context has the unit's own array."""

    on_mapped: ClassVar[bool] = False
    """Whether it takes mapped units too. A change to one would not match its schedule."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for unit in accelerated_ops(op):
            if self.on_mapped or INFO not in unit.attributes:
                self.apply_to(context_for(unit, ctx), unit)

    @abstractmethod
    def apply_to(self, ctx: Context, unit: Operation) -> None:
        """Transforms one accelerated function or kernel."""
