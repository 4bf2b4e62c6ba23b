"""--fuse-classes"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import IntegerAttr, StringAttr, i32, i64
from xdsl.ir import Attribute, Operation

from ...dialects.context import array_of
from ...dialects.neura import ArrayOp, FusedOp
from ...target.array import Array
from ...target.patterns import Pattern
from ..accelerated_pass import AcceleratedPass
from ..dataflow.graph_block import graph_block
from .fuse_pattern import split_multiply_adds
from .fused_op import outside_sources
from .fuser import Fuser
from .matcher import Match, find_matches
from .topological import sort_block

_MOST_BRANCH_SOURCES = 3
"""A fused compare-and-branch takes in further grants up to this many sources, to stay routable."""


def _has_tiles(pattern: Pattern, array: Array) -> bool:
    suffix = f"-{pattern.fusion_class}" if pattern.fusion_class else ""
    return array.supports("fused_op", [f"complex{suffix}"])


def _attributes(pattern: Pattern, number: int) -> dict[str, Attribute]:
    attributes: dict[str, Attribute] = {
        "pattern_id": IntegerAttr(number, i64),
        "pattern_name": StringAttr(pattern.name),
    }
    if pattern.fusion_class:
        attributes["fusion_class"] = StringAttr(pattern.fusion_class)
    if pattern.latency:
        attributes["latency"] = IntegerAttr(pattern.latency, i32)
    return attributes


def _fits(
    fuser: Fuser, members: Sequence[ArrayOp], attributes: Mapping[str, Attribute], may_trade: bool
) -> bool:
    if not fuser.are_fusable(members):
        return False
    node = fuser.fused_node(members, attributes)
    return fuser.has_room(members, node) and fuser.is_legal(members, members, node, may_trade)


def _fuse(fuser: Fuser, match: Match, attributes: Mapping[str, Attribute]) -> FusedOp | None:
    members = match.members
    if not _fits(fuser, members, attributes, may_trade=True):
        return None
    for branch in list(match.rest_of_branches()):
        more = tuple(dict.fromkeys(members + branch))
        if more == members or len(outside_sources(more)) > _MOST_BRANCH_SOURCES:
            continue
        # Leave a grant that lies on another recurrence, which it may shorten in a later match.
        if _fits(fuser, more, attributes, may_trade=False) and not (
            fuser.recurrences.has_own_recurrence(branch[-1], members)
        ):
            members = more
    return fuser.fuse(members, attributes)


def fuse_classes(unit: Operation, array: Array) -> None:
    """Makes the fused ops that the array declares, in a dataflow graph with no moves yet."""
    if not (patterns := [pattern for pattern in array.patterns if _has_tiles(pattern, array)]):
        return
    block = graph_block(unit, "--fuse-classes")
    split_multiply_adds(unit)
    matches = [match for pattern in patterns for match in find_matches(pattern, block.ops)]
    fuser = Fuser(unit, array)
    lengths = fuser.critical_lengths(matches)
    attributes = {pattern: _attributes(pattern, k) for k, pattern in enumerate(array.patterns)}
    made = [
        (fused, match.pattern)
        for match in sorted(matches, key=lambda match: -lengths[match])
        if (fused := _fuse(fuser, match, attributes[match.pattern]))
    ]
    counts = Counter(pattern for _, pattern in made)
    for fused, pattern in made:
        fused.properties["frequency"] = IntegerAttr(counts[pattern], i64)
    sort_block(block)


@dataclass(frozen=True)
class FuseClasses(AcceleratedPass):
    """Makes the fused ops of the architecture file's strategies and patterns.

    This is instruction selection by greedy graph covering. Matches on the longest recurrences go
    first, and one that would raise a bound on the II is left out.

    %c = icmp %x, 0; %y = sel %c, %x, %z
      ->  %y = fused_op(%x, %z) {pattern_name = "cmp-sel", fusion_class = "BrT"} { icmp; sel }
    """

    name = "fuse-classes"

    def apply_to(self, ctx: Context, unit: Operation) -> None:
        fuse_classes(unit, array_of(ctx))
