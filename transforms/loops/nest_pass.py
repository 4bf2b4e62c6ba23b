"""The base of passes that give a loop nest another form."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, UnitAttr
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from ...analysis.cost import expect_trips
from ...analysis.loops import is_loop, outermost_loops
from ..hyperblocks.marks import RARE

SETTLED = "neura.settled"
"""Marks a loop whose nest has its final form: the search tries no factors or other forms on it."""
FORM = "neura.form"
"""On an innermost loop: what a `NestPass` did to it, in words, with which its recipe starts."""


def settle(nest: Operation) -> None:
    for loop in filter(is_loop, nest.walk()):
        loop.attributes[SETTLED] = UnitAttr()


def expect_rarely(nest: Operation) -> None:
    """For the fallback of a run-time test, which is worth no tuning and no share of the cost."""
    settle(nest)
    for loop in filter(is_loop, nest.walk()):
        expect_trips(loop, 1)
        loop.attributes[RARE] = UnitAttr()


@dataclass(frozen=True)
class NestPass(ModulePass):
    """As a flag it rewrites every nest. As one of `ALTERNATIVES`, only where the search gains."""

    only_enables: ClassVar[bool] = False
    """Whether its result allows all that the nest did, so that the search need not tune both."""
    most_uses: ClassVar[int] = 1
    """How often the search applies it to a nest and to the parts that come of that nest."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for nest in outermost_loops(op):
            self.rewrite(ctx, nest)

    def may_apply(self, ctx: Context, nest: Operation) -> bool:
        """A quick test, which spares the search a copy of the nest."""
        return True

    @abstractmethod
    def rewrite(self, ctx: Context, nest: Operation) -> bool:
        """Replaces the nest with any number of nests and host ops. False, and no change, if not."""
