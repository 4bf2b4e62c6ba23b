"""The shape of a set of ops: which they are and which feeds which, whatever their operands."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from xdsl.ir import BlockArgument, OpResult, SSAValue

from ...dialects.neura import ArrayOp, FusedOp, YieldOp


class Shape(NamedTuple):
    """Op names, ordered by stage and then by what feeds them, so that equal graphs compare equal.

    Two graphs that differ only in what follows two otherwise equal ops may still compare unequal.
    """

    ops: tuple[str, ...]
    edges: tuple[tuple[int, int], ...]
    stages: tuple[int, ...]
    """For each op, the length of the longest chain before it."""


def plain_members(ops: Sequence[ArrayOp]) -> list[ArrayOp]:
    """The ops, with the members of each fused op in its place."""
    return [member for op in ops for member in (op.members if isinstance(op, FusedOp) else [op])]


def _origins(member: ArrayOp) -> Iterator[object]:
    """The plain ops whose results a member reads, looking into and out of fused ops."""
    for operand in member.operands:
        value: SSAValue = operand
        if isinstance(value, BlockArgument) and isinstance(own := member.parent_op(), FusedOp):
            value = own.operands[value.index]
        if isinstance(value, OpResult) and isinstance(value.op, FusedOp):
            end = value.op.body.last_op
            assert isinstance(end, YieldOp)
            value = end.outputs[value.index]
        yield value.owner


def shape_of(ops: Sequence[ArrayOp]) -> Shape:
    """The shape of ops that are given in topological order."""
    members = plain_members(ops)
    feeders = {op: [m for m in members if m in set(_origins(op))] for op in members}
    stages: dict[ArrayOp, int] = {}
    for op in members:
        stages[op] = max((stages[feeder] + 1 for feeder in feeders[op]), default=0)
    place: dict[ArrayOp, int] = {}
    for stage in range(max(stages.values(), default=0) + 1):
        peers = [op for op in members if stages[op] == stage]
        peers.sort(key=lambda op: (op.name, sorted(place[feeder] for feeder in feeders[op])))
        place |= {op: k for k, op in enumerate(peers, len(place))}
    edges = sorted((place[feeder], place[op]) for op in members for feeder in feeders[op])
    return Shape(tuple(op.name for op in place), tuple(edges), tuple(stages[op] for op in place))
