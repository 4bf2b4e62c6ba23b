"""--select-function"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import IntegerAttr, ModuleOp, UnitAttr, i64
from xdsl.passes import ModulePass

from ...analysis.cost import TYPICAL_SIZE
from ...dialects.functions import ENTRY, drop_unused_functions, functions_of, select_function
from ...support.errors import NeuraError


@dataclass(frozen=True)
class SelectFunction(ModulePass):
    """Marks the function to compile as `neura.entry`, and drops those that it does not need.

    Passes that look for a function then take that one, and leave its helpers alone.
    """

    name = "select-function"

    function: str | None = None
    """By default `kernel`, else the only function apart from `main` and its helpers."""
    typical_size: int | None = None
    """What the cost model is to expect of sizes that are known only at run time."""

    def __post_init__(self) -> None:
        if self.typical_size is not None and not 1 <= self.typical_size < 2**31:
            raise NeuraError(f"a typical size is from 1 to {2**31 - 1}, not {self.typical_size}")

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        chosen = select_function(op, self.function)
        drop_unused_functions(op, chosen)
        for function in functions_of(op).values():
            function.attributes.pop(ENTRY, None)
        chosen.attributes[ENTRY] = UnitAttr()
        if self.typical_size:
            chosen.attributes[TYPICAL_SIZE] = IntegerAttr(self.typical_size, i64)
