"""Turns branches that do not loop into `scf.if`.

Structural analysis collapses each diamond and triangle. If-conversion does the rest: every block
runs under the predicate that it is reached.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple

from xdsl.dialects import scf
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ....analysis.cfg import reverse_postorder, successors
from ....analysis.evolution import block_of
from ....dialects.effects import is_speculatable
from ....dialects.llvm import Edge
from ....dialects.location import locate
from ...editing import erase, move_before, redirect, terminator
from ..blocks import (
    bind_arguments,
    edges_of,
    outside_uses,
    set_edges,
    values_of,
)
from ..emitter import Emitter, Value

_DEEPEST = 12
"""A longer else-if chain is if-converted, which keeps the IR within the limit on nesting."""


def nest_branches(region: Region) -> None:
    """Replaces each branch whose two ways meet again, and joins consecutive blocks."""
    depths: dict[Block, int] = defaultdict(int)
    order = reverse_postorder(region)
    for block in reversed(order):
        if len(successors(block)) == 2:
            _nest(block, depths)
    for block in order:
        if block.parent is region:
            _merge_successors(block, depths)


def _merge_successors(block: Block, depths: dict[Block, int]) -> None:
    while len(edges := edges_of(branch := terminator(block))) == 1:
        follower, arguments = edges[0]
        if follower is block or not follower.has_one_use():
            return
        bind_arguments(follower, arguments)
        erase(branch)
        Rewriter.inline_block(follower, InsertPoint.at_end(block))
        depths[block] = max(depths[block], depths[follower])


def _arm(edge: Edge, depths: dict[Block, int]) -> tuple[Block | None, Edge]:
    """The arm of an `if` that starts at `edge`, or None if it has none, and the edge after it."""
    if edge.block.has_one_use():
        bind_arguments(edge.block, edge.arguments)
        _merge_successors(edge.block, depths)
        onward = edges_of(terminator(edge.block))
        return (edge.block, onward[0]) if len(onward) == 1 else (None, Edge(edge.block))
    return None, edge


def _nest(block: Block, depths: dict[Block, int]) -> None:
    branch = terminator(block)
    arms, onward = zip(*(_arm(edge, depths) for edge in edges_of(branch)), strict=True)
    branch = set_edges(branch, [Edge(a) if a else e for a, e in zip(arms, onward, strict=True)])
    depth = 1 + max(depths[arm] if arm else 0 for arm in arms)
    if onward[0].block is not onward[1].block or depth > _DEEPEST:
        return
    pairs = list(zip(onward[0].arguments, onward[1].arguments, strict=True))
    differing = list(dict.fromkeys(pair for pair in pairs if pair[0] is not pair[1]))
    bodies = [_detached(arm) if arm else Block() for arm in arms]
    merged = _choose(Emitter(branch), branch.operands[0], bodies, differing)
    chosen = dict(zip(differing, merged, strict=True))
    set_edges(branch, [Edge(onward[0].block, [chosen.get(pair, pair[0]) for pair in pairs])])
    depths[block] = max(depths[block], depth)


def _detached(block: Block) -> Block:
    """The block, out of its region and without its branch."""
    assert block.parent is not None
    erase(terminator(block))
    return block.parent.detach_block(block)


def _choose(
    emit: Emitter,
    condition: SSAValue,
    bodies: Sequence[Block],
    pairs: Sequence[tuple[SSAValue, SSAValue]],
) -> Sequence[SSAValue]:
    """Runs one of two bodies, and gives the first or the second of each pair."""
    if all(body.is_empty for body in bodies):
        return [emit(first).where(emit(condition), second).ssa for first, second in pairs]
    regions = Region(bodies[0]), Region(bodies[1] if pairs or not bodies[1].is_empty else [])
    for side, body in enumerate(bodies):
        body.add_op(locate(scf.YieldOp(*(pair[side] for pair in pairs)), emit.anchor))
    return emit.insert(scf.IfOp(condition, [first.type for first, _ in pairs], *regions)).results


class _GuardedEdge(NamedTuple):
    """An edge, and when it is taken: None for always."""

    condition: Value | None
    branch: Operation
    number: int

    @property
    def arguments(self) -> Sequence[SSAValue]:
        return edges_of(self.branch)[self.number].arguments


def if_convert(region: Region) -> None:
    """Makes one block of any acyclic region with one end: each block runs if it is reached."""
    order = reverse_postorder(region)
    if len(order) == 1:
        return
    number = {block: k for k, block in enumerate(order)}
    branches = [terminator(block) for block in order]
    for branch in branches:
        branch.detach()
    order[0].add_op(branches[-1])
    emit, farthest = Emitter(branches[-1]), 0
    arrivals: dict[Block, list[_GuardedEdge]] = defaultdict(list)
    for block, branch in zip(order, branches, strict=True):
        reached = None
        if ways := arrivals.pop(block, None):
            bind_arguments(block, [_merged(ways, k) for k in range(len(block.args))])
            if farthest > number[block]:  # an earlier edge skips this block, so it needs a guard
                reached = reduce(or_, (way.condition for way in ways if way.condition))
            _run_if(emit, reached, region.detach_block(block))
        for k, target in enumerate(branch.successors):
            arrivals[target].append(_GuardedEdge(_taken(emit, branch, k, reached), branch, k))
            farthest = max(farthest, number[target])
    for branch in branches[:-1]:
        branch.drop_all_references()


def _taken(emit: Emitter, branch: Operation, edge: int, reached: Value | None) -> Value | None:
    if len(branch.successors) == 1:
        return reached
    test = ~emit(branch.operands[0]) if edge else emit(branch.operands[0])
    return test if reached is None else reached & test


def _merged(ways: Sequence[_GuardedEdge], k: int) -> SSAValue:
    """Exactly one way is taken, so the last needs no test."""
    value = ways[-1].arguments[k]
    for way in ways[:-1]:
        if way.condition is not None and way.arguments[k] is not value:
            value = way.condition.emit(way.arguments[k]).where(way.condition, value).ssa
    return value


def _run_if(emit: Emitter, condition: Value | None, body: Block) -> None:
    for op in list(body.ops):
        is_free = is_speculatable(op) and all(block_of(v) is not body for v in op.operands)
        if condition is None or is_free:
            move_before(op, emit.anchor)
    if condition is None or body.is_empty:
        return
    escaping = outside_uses(values_of([body]), set(body.walk()))
    pairs = [(value, emit.placeholder(value.type)) for value in escaping]
    results = _choose(emit, condition.ssa, [body, Block()], pairs)
    for uses, result in zip(escaping.values(), results, strict=True):
        redirect(uses, result)
