"""Moves a set of ops into the body of one `neura.fused_op`."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...analysis.graph import orders_of
from ...dialects.location import locate
from ...dialects.neura import ArrayOp, FusedOp, OrderOp, TokenType, YieldOp
from ...dialects.neura.checksum import erase_needless_orders
from .topological import sorted_topologically


def outside_sources(members: Collection[ArrayOp]) -> list[SSAValue]:
    """The values that the members read from other ops, each once."""
    operands = (operand for op in members for operand in op.operands)
    return list(dict.fromkeys(operand for operand in operands if operand.owner not in members))


def inner_orders(members: Collection[ArrayOp]) -> list[OrderOp]:
    """The orders between two members within one round."""
    return [
        order
        for op in members
        for order in orders_of(op)
        if order.second.owner is op and order.first.owner in members and not order.distance
    ]


def _inline(nested: FusedOp) -> None:
    end = nested.body.last_op
    assert isinstance(end, YieldOp)
    Rewriter.inline_block(nested.body, InsertPoint.before(nested), nested.operands)
    Rewriter.replace_op(nested, [], end.outputs)
    Rewriter.erase_op(end)


def wrap(members: Sequence[ArrayOp], attributes: Mapping[str, Attribute]) -> FusedOp:
    """Replaces the members with a fused op that gives each of their results that has other users.

    It stands where the last member stood, so the block may need `sort_block`.
    """
    members = sorted_topologically(members)
    inside: set[Operation] = set(members)
    erase_needless_orders(inner_orders(members))  # a load before a store, which the body keeps so
    sources = outside_sources(members)
    outputs = [
        result
        for op in members
        for result in op.results
        if any(use.operation not in inside for use in result.uses)
    ]
    outputs.sort(key=lambda result: isinstance(result.type, TokenType))
    body = Block(arg_types=[source.type for source in sources])
    fused = locate(FusedOp.build(sources, [v.type for v in outputs], attributes), members[-1])
    fused.add_region(Region(body))
    Rewriter.insert_op(fused, InsertPoint.before(members[-1]))
    for inner, outer in zip(outputs, fused.results, strict=True):
        inner.replace_uses_with_if(outer, lambda use: use.operation not in inside)
    arguments = dict(zip(sources, body.args, strict=True))
    for op in members:
        op.detach()  # type: ignore[no-untyped-call]
        op.operands = [arguments.get(operand, operand) for operand in op.operands]
        body.add_op(op)
    body.add_op(locate(YieldOp(outputs=outputs), fused))
    for op in members:
        if isinstance(op, FusedOp):
            _inline(op)
    return fused
