"""--cse"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Operation, Region
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter
from xdsl.traits import Commutative, IsolatedFromAbove

from ...analysis.cfg import Dominators
from ...dialects.effects import is_pure, own_effects
from ...dialects.neura import ArrayOp
from ...dialects.semantics import constant_of, meaning_of, sources_of
from ...dialects.traits import READ
from ...dialects.xdsl_internals import ops_in, ops_under
from ...target.arithmetic import identity_of
from ...target.ops import OPS
from ..editing import erase

_Known = dict[Hashable, Operation]


def identity(op: Operation) -> Hashable:
    """Equal for two ops that do the same to the same sources."""
    if not op.operands and (literal := constant_of(op.results[0])) is not None:
        return op.name, op.results[0].type, identity_of(literal)
    operands: Hashable = (sources := tuple(sources_of(op)))
    if meaning := meaning_of(op):
        if OPS[meaning.name].commutative:
            operands = frozenset(sources[:2]), sources[2:]
    elif op.has_trait(Commutative, value_if_unregistered=False):
        operands = frozenset(Counter(sources).items())
    settings = frozenset((op.properties | op.attributes).items())
    return op.name, operands, op.result_types, settings


def _only_reads(op: Operation) -> bool:
    """A dataflow graph orders its loads by edges, so their place in the block says nothing."""
    if not op.results or op.regions or isinstance(op, ArrayOp) or "volatile_" in op.properties:
        return False
    return {effect.kind for effect in own_effects(op) or ()} == {READ}


def _merge_in_block(block: Block, known: _Known) -> list[Hashable]:
    """Returns what it added to `known`."""
    added: list[Hashable] = []
    loads: _Known = {}
    for op in ops_in(block):
        for region in op.regions:
            _merge_in_region(region, {} if op.has_trait(IsolatedFromAbove) else known)
        if (table := known if is_pure(op) else loads if _only_reads(op) else None) is None:
            loads.clear()
        elif (first := table.setdefault(key := identity(op), op)) is not op:
            Rewriter.replace_op(op, [], first.results)
        elif table is known:
            added.append(key)
    return added


def _merge_in_region(region: Region, known: _Known) -> None:
    if (entry := region.first_block) is None:
        return
    children = Dominators(region).children if entry.next_block else {entry: []}
    pending: list[Block | list[Hashable]] = [entry]
    while pending:
        if isinstance(item := pending.pop(), Block):
            pending += [_merge_in_block(item, known), *children[item]]
        else:
            for key in item:
                del known[key]


def cse(root: Operation) -> None:
    for region in root.regions:
        _merge_in_region(region, {})


@dataclass(frozen=True)
class Cse(ModulePass):
    """Replaces a pure op with an equal one that dominates it, across blocks and regions.

    This is dominator-based value numbering. An op that only reads memory replaces an equal one
    later in its block, if the ops between them are pure or only read. Pure ops that nothing uses
    go. An op's traits say which it is, and whether its operands commute.

    %a = addi %x, %y; %b = addi %y, %x; use %b    ->    %a = addi %x, %y; use %a
    """

    name = "cse"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        cse(op)
        for inner in reversed(ops_under(op)):
            if not any(result.first_use for result in inner.results) and is_pure(inner):
                erase(inner)
