"""--affine-loop-unroll-jam"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import takewhile

from xdsl.context import Context
from xdsl.dialects import affine
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from ...analysis.access import Access, accesses_in
from ...analysis.dependence import Dependences, Gap, inside
from ...analysis.loops import outermost_loops
from ..stock.canonicalize import canonicalize
from .nests import (
    body_ops,
    has_bounds_fixed_in,
    index_of,
    inner_loops,
    step_of,
)
from .replicate import Unrolled, replicate, usable_factor
from .unroll import check_growth

_Place = list[tuple[int, affine.ForOp | None]]
"""An op's path from the jammed loop. At each level: its rank among the loops and the stretches of
straight code there, and the loop that it lies in, if any."""


def _places(loop: affine.ForOp, around: _Place, found: dict[Operation, _Place]) -> None:
    rank = 0
    for op in body_ops(loop):
        if isinstance(op, affine.ForOp):
            _places(op, [*around, (rank + 1, op)], found)
            rank += 2
        else:
            found |= dict.fromkeys(op.walk(), (*around, (rank, None)))  # type: ignore[arg-type]


def _would_swap(
    first: Access,
    second: Access,
    loop: affine.ForOp,
    window: int,
    places: dict[Operation, _Place],
    dependences: Dependences,
) -> bool:
    """Whether `second`, of a later iteration, may come to run before a `first` that it meets."""
    gaps = [Gap(index_of(loop), index_of(loop), 1, window)]
    for (own, inner), (other, _) in zip(places[first.op], places[second.op], strict=False):
        if own != other or inner is None:
            return other < own and dependences.can_meet(first, second, [loop], *gaps)
        index = index_of(inner)
        if dependences.can_meet(first, second, [loop], *gaps, Gap(index, index, None, -1)):
            return True
        gaps.append(Gap(index, index, 0, 0))
    return False


def _jammed_loops(loop: affine.ForOp) -> list[affine.ForOp]:
    return [found for inner in inner_loops(loop) for found in (inner, *_jammed_loops(inner))]


def can_jam(loop: affine.ForOp, factor: int) -> bool:
    jammed = _jammed_loops(loop)
    if not jammed or not all(has_bounds_fixed_in(inner, loop) for inner in jammed):
        return False
    # Each copy's iter_args come from the copy before, so only the code after the loops has them.
    body = loop.body.block
    tail = set(takewhile(lambda op: not isinstance(op, affine.ForOp), reversed(body.ops)))
    users = (use.operation for argument in body.args[1:] for use in argument.uses)
    if any(body.find_ancestor_op_in_block(user) not in tail for user in users):
        return False
    places: dict[Operation, _Place] = {}
    _places(loop, [], places)
    window, dependences = (factor - 1) * step_of(loop), Dependences()
    pairs = dependences.pairs(accesses_in(loop), inside(loop))
    return not any(_would_swap(a, b, loop, window, places, dependences) for a, b in pairs)


def unroll_and_jam(loop: affine.ForOp, factor: int) -> Unrolled | None:
    """None, and no change, where the jam is not legal."""
    factor = usable_factor(loop, factor)
    check_growth(loop, factor)
    return replicate(loop, factor, jam=True) if factor > 1 and can_jam(loop, factor) else None


@dataclass(frozen=True)
class AffineLoopUnrollJam(ModulePass):
    """Unrolls outermost loops by `unroll-jam-factor` and merges the copies of their inner loops.

    for %i { for %j { A(%i, %j) } }    ->    for %i step 2 { for %j { A(%i, %j); A(%i + 1, %j) } }
    """

    name = "affine-loop-unroll-jam"

    unroll_jam_factor: int = 4
    """The copies of the outer loop's body."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for loop in outermost_loops(op):
            if isinstance(loop, affine.ForOp):
                unroll_and_jam(loop, self.unroll_jam_factor)
        canonicalize(op)
