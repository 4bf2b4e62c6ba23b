"""--reload-carried-values"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import affine
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter

from neura.analysis.access import access_of, accesses_in
from neura.analysis.linear import Linear, values_in
from neura.transforms.editing import is_defined_in, terminator
from neura.transforms.loops.nests import affine_loops, index_of, step_of
from neura.transforms.stock.affine_maps import IndexForms, set_subscripts
from neura.transforms.stock.unused import remove_unused


def _at(forms: list[Linear], index: SSAValue, value: Linear) -> list[Linear]:
    return [form + (value - Linear.of(index)) * form.terms.get(index, 0) for form in forms]


def _reload(loop: affine.ForOp, k: int) -> bool:
    body, forms, index = loop.body.block, IndexForms(), index_of(loop)
    first, later = loop.inits[k].owner, terminator(body).operands[k].owner
    if not (isinstance(first, affine.LoadOp) and isinstance(later, affine.LoadOp)):
        return False
    lowers, subscripts = forms.bounds(loop)[0], forms.subscripts(later)
    others = [v for form in _at(subscripts, index, Linear()) for v in values_in(form)]
    if (
        len(lowers) != 1
        or first.memref is not later.memref
        or any(is_defined_in(v, loop) for v in others)
    ):
        return False
    earlier = _at(subscripts, index, Linear.of(index) - step_of(loop))
    if _at(earlier, index, lowers[0]) != forms.subscripts(first):
        return False
    access, scope = access_of(first), first.parent_op()
    if not (access and scope) or any(access.may_conflict(other) for other in accesses_in(scope)):
        return False
    again = later.clone()
    set_subscripts(again, earlier)
    Rewriter.insert_op(again, InsertPoint.at_start(body))
    body.args[1 + k].replace_all_uses_with(again.result)
    return True


def reload_carried_values(root: Operation) -> bool:
    """Returns whether anything changed."""
    changed = False
    for loop in affine_loops(root):
        waiting = list(range(len(loop.results)))
        while done := [k for k in waiting if _reload(loop, k)]:
            waiting, changed = [k for k in waiting if k not in done], True
    remove_unused(root)
    return changed


@dataclass(frozen=True)
class ReloadCarriedValues(ModulePass):
    """Loads again what a loop carries from an earlier iteration's load, which clang likes to do.

    In a flattened nest the first value takes a memory slot in every round anyway, and unrolling
    then shares the loads without any phi.

        for %i iter_args(%p = %a[0]) { use %p; yield %a[%i + 1] }    ->    for %i { use %a[%i] }
    """

    name = "reload-carried-values"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        reload_carried_values(op)
