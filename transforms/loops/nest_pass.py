"""The base of passes that give a loop nest another form."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from ...analysis.loops import outermost_loops


@dataclass(frozen=True)
class NestPass(ModulePass):
    """As a flag it rewrites every nest. As one of `ALTERNATIVES`, only where the search gains."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for nest in outermost_loops(op):
            self.rewrite(ctx, nest)

    def may_apply(self, ctx: Context, nest: Operation) -> bool:
        """A quick test, which spares the search a copy of the nest."""
        return True

    @abstractmethod
    def rewrite(self, ctx: Context, nest: Operation) -> bool:
        """Replaces the nest with any number of nests and host ops. False, and no change, if not."""
