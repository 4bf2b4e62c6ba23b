"""--raise-to-affine"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from ...dialects import llvm
from ...dialects.functions import Function, functions_to_compile
from ...dialects.neura import HeapOp
from ..hyperblocks.marks import leave_allocation_to_host
from ..patterns import apply_patterns
from ..stock.canonicalize import canonicalize
from ..stock.cse import cse
from .blocks import regions_under
from .functions import as_func
from .raising.clamps import drop_settled_clamps
from .raising.stock_ops import ShortenCast, UseStockOp
from .raising.structure import structure
from .raising.subscripts import raise_subscripts


def raise_function(function: Function) -> func.FuncOp:
    """Raises a legal function, and gives the op that stands for it afterwards."""
    unstructured = [r for r in regions_under(function) if r.first_block is not r.last_block]
    if not unstructured and not any(isinstance(op, llvm.LLVMOp) for op in function.walk()):
        assert isinstance(function, func.FuncOp)
        return function
    for region in reversed(unstructured):
        structure(region)
    drop_settled_clamps(function)  # ahead of the subscripts, which would stop at them
    raise_subscripts(function)
    if isinstance(function, llvm.FuncOp):
        function = as_func(function, keep_settings=False)
    use_stock_ops(function)
    for op in function.walk():
        if isinstance(op, HeapOp):
            leave_allocation_to_host(op, even_innermost=True)
    return function


def use_stock_ops(function: func.FuncOp) -> None:
    """Replaces the `llvm` ops that structuring has left or written, and cleans up after it."""
    apply_patterns(function, UseStockOp())
    canonicalize(function)
    drop_settled_clamps(function)
    apply_patterns(function, ShortenCast())
    cse(function)
    canonicalize(function)


@dataclass(frozen=True)
class RaiseToAffine(ModulePass):
    """Turns the blocks of a legalized function back into loops, ifs and subscripts.

    A loop with a known trip count becomes an `affine.for` from 0. Any other loop keeps its
    branches, inside an `scf.execute_region` of its own.

        ^loop(%p):                                    %a = neura.view %start
          llvm.store %x, %p                           affine.for %i = 0 to 8 {
          %q = llvm.getelementptr %p[2] : i32   ->      affine.store %x, %a[%i * 2]
          llvm.cond_br (%q != %start + 64), ^loop(%q)   } {neura.runs}
    """

    name = "raise-to-affine"

    function: str | None = None
    """The function to work on. By default `kernel`, or if there is none, all but `main`."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in functions_to_compile(op, self.function):
            raise_function(function)
