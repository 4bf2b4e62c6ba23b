"""--remove-dead-values"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress

from xdsl.context import Context
from xdsl.dialects import affine, scf
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import BlockArgument, Operation, OpResult, SSAValue
from xdsl.passes import ModulePass

from neura.analysis.access import access_of
from neura.dialects.effects import is_removable
from neura.dialects.placement import INFO
from neura.dialects.xdsl_internals import ops_under
from neura.transforms.editing import carried_inits, erase, rebuilt, terminator

_FORS = affine.ForOp | scf.ForOp
_STRUCTURED = _FORS | affine.IfOp | scf.IfOp


def _ends(op: Operation) -> list[Operation]:
    return [terminator(block) for region in op.regions for block in region.blocks]


def is_needed_anyway(op: Operation) -> bool:
    owner = op.parent_op()
    if isinstance(op, _STRUCTURED) or (op.next_op is None and isinstance(owner, _STRUCTURED)):
        return False
    if owner and INFO in owner.attributes:  # each op has its place in a schedule
        return True
    access = access_of(op)
    return access.writes if access else not is_removable(op)


def needs(item: Operation | SSAValue) -> Iterable[Operation | SSAValue | None]:
    """What is live if `item` is. A loop needs an initial value only for a live iter_arg."""
    if isinstance(item, Operation):
        own = len(item.operands) - len(item.results) * isinstance(item, _FORS)
        return [item.parent_op(), *item.operands[:own]]
    if isinstance(item, BlockArgument):
        loop = item.block.parent_op()
        return [loop.results[item.index - 1]] if isinstance(loop, _FORS) and item.index else []
    if not isinstance(item, OpResult) or not isinstance(item.op, _STRUCTURED):
        return [item.owner] if isinstance(item.owner, Operation) else []
    inits = (
        carried_inits(item.op)[item.index : item.index + 1] if isinstance(item.op, _FORS) else []
    )
    return [item.op, *inits, *(end.operands[item.index] for end in _ends(item.op))]


def keep_results(op: Operation, keep: list[bool]) -> None:
    """Drops results of a for or an if, and a for's iter_args with them."""
    operands = list(op.operands)
    for end in _ends(op):
        end.operands = list(compress(end.operands, keep))
    if isinstance(op, _FORS):
        operands[len(operands) - len(keep) :] = compress(carried_inits(op), keep)
        block = op.regions[0].block
        for argument, kept in list(zip(block.args[1:], keep, strict=True)):
            if not kept:
                block.erase_arg(argument, safe_erase=False)
    results = list(compress(op.results, keep))
    new = rebuilt(op, operands, [result.type for result in results])
    for old, result in zip(results, new.results, strict=True):
        old.replace_all_uses_with(result)
    erase(op)


def remove_unused(root: Operation) -> None:
    ops = ops_under(root)
    live: set[Operation | SSAValue] = {root}
    pending: list[Operation | SSAValue | None] = [*filter(is_needed_anyway, ops)]
    pending += (
        [v for end in _ends(root) for v in end.operands] if isinstance(root, _STRUCTURED) else []
    )
    while pending:
        if (item := pending.pop()) is not None and item not in live:
            live.add(item)
            if root.is_ancestor(item if isinstance(item, Operation) else item.owner):
                pending += needs(item)
    for op in [op for op in ops if op not in live and op.next_op and op.parent_op() in live]:
        erase(op)
    for op in ops:
        if (
            op in live
            and isinstance(op, _STRUCTURED)
            and not all(keep := [r in live for r in op.results])
        ):
            keep_results(op, keep)


@dataclass(frozen=True)
class RemoveDeadValues(ModulePass):
    """Removes the ops, iter_args and results of ifs that nothing observable depends on.

    This is aggressive dead code elimination: a value that only feeds itself round a loop goes too.

        for %i iter_args(%s = %z) { A(%i); yield %s + 1 }    ->    for %i { A(%i) }
    """

    name = "remove-dead-values"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        remove_unused(op)
