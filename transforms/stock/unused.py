"""--remove-dead-values"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import compress

from xdsl.context import Context
from xdsl.dialects import affine, scf
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import BlockArgument, Operation, OpResult, SSAValue
from xdsl.passes import ModulePass

from ...analysis.access import access_of
from ...dialects.effects import is_removable
from ...dialects.placement import INFO
from ...dialects.xdsl_internals import operands_of, ops_under
from ..editing import carried_inits, erase, rebuilt, terminator


@cache
def _is_for(kind: type) -> bool:
    return issubclass(kind, affine.ForOp | scf.ForOp)


@cache
def _is_for_or_if(kind: type) -> bool:
    return _is_for(kind) or issubclass(kind, affine.IfOp | scf.IfOp)


def _ends(op: Operation) -> list[Operation]:
    return [terminator(block) for region in op.regions for block in region.blocks]


def is_needed_anyway(op: Operation) -> bool:
    owner = op.parent_op()
    if _is_for_or_if(type(op)) or (op.next_op is None and owner and _is_for_or_if(type(owner))):
        return False
    if owner and INFO in owner.attributes:  # each op has its place in a schedule
        return True
    access = access_of(op)
    return access.writes if access else not is_removable(op)


def needs(item: Operation | SSAValue) -> Iterable[Operation | SSAValue | None]:
    """What is live if `item` is. A loop needs an initial value only for a live iter_arg."""
    if isinstance(item, OpResult):
        if not _is_for_or_if(type(op := item.op)):
            return [op]
        inits = carried_inits(op)[item.index : item.index + 1] if _is_for(type(op)) else []
        return [op, *inits, *(end.operands[item.index] for end in _ends(op))]
    if isinstance(item, Operation):
        own = len(operands := operands_of(item))
        return [item.parent_op(), *operands[: own - len(item.results) * _is_for(type(item))]]
    if isinstance(item, BlockArgument) and item.index and (loop := item.block.parent_op()):
        return [loop.results[item.index - 1]] if _is_for(type(loop)) else []
    return []


def keep_results(op: Operation, keep: list[bool]) -> None:
    """Drops results of a for or an if, and a for's iter_args with them."""
    operands = list(op.operands)
    for end in _ends(op):
        end.operands = list(compress(end.operands, keep))
    if _is_for(type(op)):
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
    inside: set[object] = {*ops, *(b for op in (root, *ops) for r in op.regions for b in r.blocks)}
    live: set[Operation | SSAValue] = {root}
    pending: list[Operation | SSAValue | None] = [*filter(is_needed_anyway, ops)]
    if _is_for_or_if(type(root)):
        pending += [value for end in _ends(root) for value in end.operands]
        inside.add(root)
    while pending:
        if (item := pending.pop()) is not None and item not in live:
            live.add(item)
            if getattr(item, "owner", item) in inside:
                pending += needs(item)
    for op in [op for op in ops if op not in live and op.next_op and op.parent_op() in live]:
        erase(op)
    for op in [op for op in ops if op in live and _is_for_or_if(type(op))]:
        if not all(keep := [result in live for result in op.results]):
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
