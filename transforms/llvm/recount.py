"""--recount-loops"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import func, scf
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue
from xdsl.passes import ModulePass

from ...dialects.functions import functions_to_compile
from ..editing import is_defined_in
from ..stock.merges import merges_of
from .raise_to_affine import use_stock_ops
from .raising.structure import structure
from .raising.subscripts import raise_subscripts


def _forward_invariants(loop: scf.ExecuteRegionOp) -> bool:
    """Removes webs of redundant phis: those that pass round one value from outside the loop.

    Says whether the loop carried such a value.
    """
    inputs = {
        output: [op.operands[position] for op, position, _ in merge.inputs]
        for op in loop.walk()
        for merge in merges_of(op)
        for output in merge.outputs
    }
    found = False
    for carried in (argument for block in loop.region.blocks for argument in block.args):
        web, sources = [carried], set[SSAValue]()
        for value in web:  # grows as it is read
            for source in inputs.get(value, ()):
                if source not in inputs:
                    sources.add(source)
                elif source not in web:
                    web.append(source)
        if len(sources) == 1 and carried.uses and not is_defined_in(only := sources.pop(), loop):
            found = True
            for value in web:
                value.replace_all_uses_with(only)
    return found


@dataclass(frozen=True)
class RecountLoops(ModulePass):
    """Raises the loops whose bound has turned out not to change.

    Where a store may alias a loop's bound, clang loads the bound again, and the loop has no trip
    count. In the version for pointers that do not overlap those loads have gone.

        ^loop(%i, %end):  %next = select %c, %n, %end        // %end starts as %n
          cond_br (%i + 1 < %next), ^loop(%i + 1, %next)    ->    affine.for %i = 0 to %n
    """

    name = "recount-loops"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in (f for f in functions_to_compile(op) if isinstance(f, func.FuncOp)):
            loops = [
                o for o in function.walk(region_first=True) if isinstance(o, scf.ExecuteRegionOp)
            ]
            if simpler := [loop for loop in loops if _forward_invariants(loop)]:
                for loop in simpler:
                    structure(loop.region)
                raise_subscripts(function)
                use_stock_ops(function)
