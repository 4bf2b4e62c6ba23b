"""--affine-loop-block"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import NamedTuple

from xdsl.context import Context
from xdsl.dialects import affine
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from ...analysis.access import access_of
from ...analysis.cost import expect_trips, expected_trips
from ...analysis.loops import contains_loop, is_loop, outermost_loops
from ...dialects.effects import is_pure
from ..stock.canonicalize import canonicalize
from .nests import body_ops, chain_of, has_bounds_fixed_in, trip_count
from .peel import Chain, can_peel, peel
from .replicate import repeat_body, unroll_fully, usable_factor
from .trips import told_size
from .unroll import check_growth
from .unroll_jam import can_jam


def is_rectangular(chain: Chain) -> bool:
    return all(has_bounds_fixed_in(loop, chain[0]) for loop in chain[1:])


def may_block(chain: Chain) -> bool:
    """Whether the nest is rectangular, and has only arithmetic, loads and stores in its loops."""
    ops = (op for loop in chain for op in body_ops(loop) if not is_loop(op))
    is_straight = all(not op.regions and (is_pure(op) or access_of(op)) for op in ops)
    return len(chain) > 1 and is_straight and is_rectangular(chain)


def _divides(factor: int, loop: affine.ForOp) -> bool:
    trips = trip_count(loop)
    return factor == 1 or (trips is not None and trips % factor == 0)


def _jam(chain: Chain, factors: Sequence[int]) -> bool:
    """Applies factors that divide the trips. Inner loops go first, since one that is unrolled
    fully no longer stands in the way of a jam."""
    changed = False
    for loop, factor in reversed(list(zip(chain, factors, strict=True))):
        is_outer = contains_loop(loop)
        if factor == 1 or (is_outer and not can_jam(loop, factor)):
            continue
        changed, trips = True, trip_count(loop)
        if factor == trips and not is_outer and loop is not chain[0]:
            unroll_fully(loop)
        else:
            repeat_body(loop, factor, jam=is_outer)
            expect_trips(loop, max(1, (trips or expected_trips(loop)) // factor))
    return changed


class Block(NamedTuple):
    """A factor for each loop, and the depths of the loops that have trips left over."""

    factors: tuple[int, ...]
    peeled: tuple[int, ...]

    def rest(self, level: int) -> Block:
        """For the nest of the trips that are left over at a level.

        Loops are peeled from the outside in, so it has whole blocks of those before. Only if that
        leaves it no factor is it peeled again, since each peeling makes another kernel.
        """
        later = [k for k in self.peeled if k > level]
        is_plain = all(n == 1 or k == level or k in later for k, n in enumerate(self.factors))
        peeled = tuple(later[:is_plain])
        dropped = {level, *later}.difference(peeled)
        return Block(tuple(1 if k in dropped else n for k, n in enumerate(self.factors)), peeled)


def _peel_and_jam(chain: Chain, plan: Block) -> bool:
    for level in plan.peeled:
        factor, trips = plan.factors[level], expected_trips(chain[level])
        if rest := peel(chain, level, factor):
            left_over = trips % factor if told_size(chain[0]) else factor // 2
            expect_trips(rest[level], trip_count(rest[level]) or left_over)
            _peel_and_jam(rest, plan.rest(level))
    return _jam(chain, plan.factors) or bool(plan.peeled)


def block(chain: Chain, factors: Sequence[int]) -> bool:
    """Gives each loop of a rectangular nest its factor, where that is legal. False if none is."""
    for loop, factor in zip(chain, factors, strict=True):
        check_growth(loop, factor)
    factors = [usable_factor(loop, factor) for loop, factor in zip(chain, factors, strict=True)]
    check_growth(chain[0], prod(factors))
    uneven = [k for k, loop in enumerate(chain) if not _divides(factors[k], loop)]
    peeled = [k for k in uneven if can_peel(chain, k)]
    factors = [1 if k in uneven and k not in peeled else n for k, n in enumerate(factors)]
    return _peel_and_jam(chain, Block(tuple(factors), tuple(peeled)))


@dataclass(frozen=True)
class AffineLoopBlock(ModulePass):
    """Unrolls and jams several loops of each rectangular nest at once (register blocking).

    A product blocked by a, b and c loads a * c + b * c values for a * b * c multiplications.
    The trips that a factor leaves over become a nest of their own, after the blocked one. A loop
    keeps its trips where a dependence forbids its factor.

        for %i { for %j { for %k { A } } }
          ->  for %i step 2 { for %j step 2 { for %k step 4 { A x 16 } } }
    """

    name = "affine-loop-block"

    factors: tuple[int, ...] = (2, 2, 2)
    """For the loops from the outside in. Any further loop gets 1."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for chain in map(chain_of, outermost_loops(op)):
            if chain and is_rectangular(chain):
                block(chain, [*self.factors, *[1] * len(chain)][: len(chain)])
        canonicalize(op)
