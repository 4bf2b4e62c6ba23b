"""--cse"""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Operation, Region
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter
from xdsl.traits import IsolatedFromAbove

from neura.analysis.cfg import Dominators
from neura.dialects.effects import is_pure
from neura.dialects.semantics import constant_of, meaning_of, sources_of
from neura.target.arithmetic import identity_of
from neura.target.ops import OPS
from neura.transforms.editing import erase

_Known = dict[Hashable, Operation]
_LOADS = ("affine.load", "memref.load")


def identity(op: Operation) -> Hashable:
    """Equal for two ops that do the same to the same sources."""
    if not op.operands and (literal := constant_of(op.results[0])) is not None:
        return op.name, op.results[0].type, identity_of(literal)
    meaning = meaning_of(op)
    sources = tuple(sources_of(op))
    commutes = meaning and OPS[meaning.name].commutative
    operands = (frozenset(sources[:2]), sources[2:]) if commutes else sources
    settings = frozenset((op.properties | op.attributes).items())
    return op.name, operands, op.result_types, settings


def _merge_in_block(block: Block, known: _Known) -> list[Hashable]:
    """Returns what it added to `known`."""
    added: list[Hashable] = []
    loads: _Known = {}
    for op in list(block.ops):
        for region in op.regions:
            _merge_in_region(region, {} if op.has_trait(IsolatedFromAbove) else known)
        if op.name in _LOADS:
            if (first := loads.setdefault(identity(op), op)) is not op:
                Rewriter.replace_op(op, [], first.results)
        elif not is_pure(op):
            loads.clear()
        elif (first := known.setdefault(key := identity(op), op)) is op:
            added.append(key)
        else:
            Rewriter.replace_op(op, [], first.results)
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

    A load replaces an equal one later in its block if no op between them has effects. Pure ops that
    nothing uses go.

    %a = addi %x, %y; %b = addi %y, %x; use %b    ->    %a = addi %x, %y; use %a
    """

    name = "cse"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        cse(op)
        for inner in list(op.walk())[::-1]:
            if is_pure(inner) and not any(result.first_use for result in inner.results):
                erase(inner)
