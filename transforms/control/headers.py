"""Reads the phis at the head of a loop in a predicated graph."""

from __future__ import annotations

from typing import NamedTuple

from xdsl.ir import Attribute, Block, Operation, SSAValue

from ...analysis.predicates import is_strict
from ...dialects.neura import (
    ArrayOp,
    GrantOnceOp,
    GrantPredicateOp,
    PhiOp,
    PhiStartOp,
    ReserveOp,
    Source,
    producer_of,
)
from ..dataflow.fold_constant import folded


def negated(source: Source) -> Source | None:
    """What a condition is the `not` of, if anything."""
    op = producer_of(source)
    return op.sources[0] if op and op.name == "neura.not" else None


def ungated(source: Source) -> Source:
    """The value behind any grant_predicates."""
    while isinstance(op := producer_of(source), GrantPredicateOp):
        source = op.sources[0]
    return source


class Header(NamedTuple):
    """A phi of a value from before a loop and a value from the round before."""

    phi: ArrayOp
    initial: Source
    feed: SSAValue
    """What the next round will receive."""

    @property
    def constant_start(self) -> Attribute | None:
        """The literal or argument that it starts from, if it does so in round 0 on no condition."""
        if isinstance(self.initial, Attribute):
            return self.initial
        once = producer_of(self.initial)
        start = folded(once.sources[0]) if isinstance(once, GrantOnceOp) else None
        return start if isinstance(start, Attribute) else None


def header_of(op: Operation | None) -> Header | None:
    if not isinstance(op, PhiOp | PhiStartOp) or len(sources := list(op.sources)) != 2:
        return None
    if isinstance(op, PhiOp):
        sources.sort(key=lambda s: isinstance(s, SSAValue) and isinstance(s.owner, ReserveOp))
    initial, carried = sources
    if not (isinstance(carried, SSAValue) and isinstance(carried.owner, ReserveOp)):
        return None
    # A plain phi's literal is true in every round, so it does not start a loop.
    if isinstance(op, PhiOp) and producer_of(initial) is None:
        return None
    feeds = carried.owner.feeds
    return Header(op, initial, feeds[0].value) if len(feeds) == 1 else None


def headers_in(block: Block) -> list[Header]:
    return [header for op in block.ops if (header := header_of(op))]


def starting_once(block: Block) -> list[Header]:
    """The headers whose initial value can be true in round 0 only."""
    once: set[SSAValue] = set()
    for op in block.ops:
        if isinstance(op, GrantOnceOp) or (is_strict(op) and not once.isdisjoint(op.operands)):
            once.update(op.results)
        elif isinstance(op, PhiOp) and once.issuperset(op.sources):
            once.add(op.result)
    return [h for h in headers_in(block) if h.initial in once or isinstance(h.initial, Attribute)]
