"""One way to transform a nest."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

from xdsl.dialects import affine
from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Operation

from neura.analysis.cost import expect_trips, expected_trips
from neura.analysis.loops import contains_loop, is_loop, outermost_loops
from neura.transforms.kernels.loop_tree import ON_HOST, ORDINARY
from neura.transforms.loops.hoist import hoist_invariants
from neura.transforms.loops.indirect_updates import merge_indirect_updates
from neura.transforms.loops.interchange import interchange
from neura.transforms.loops.nests import always_runs, innermost_loops, trip_count
from neura.transforms.loops.reassociate import reassociate
from neura.transforms.loops.reload import reload_carried_values
from neura.transforms.loops.replicate import Unrolled, unroll_fully
from neura.transforms.loops.reuse import reuse_across_iterations
from neura.transforms.loops.scalar_replacement import replace_scalars
from neura.transforms.loops.unroll import unroll
from neura.transforms.loops.unroll_jam import unroll_and_jam
from neura.transforms.loops.unswitch import guard_loop
from neura.transforms.stock.canonicalize import canonicalize
from neura.transforms.stock.cse import cse


class Recipe(NamedTuple):
    """The steps apply in this order. All but the last need a chain of affine loops."""

    reload: bool = False
    swap: bool = False
    """Whether the two innermost loops change places."""
    dissolve: int = 0
    """How many innermost loops are unrolled fully."""
    host: int = 0
    """How many outermost loops the host runs."""
    jam: int = 1
    unroll: int = 1
    ordinary: bool = False
    """Whether the whole nest runs as ordinary ops, with no counters."""

    def describe(self) -> str:
        steps = {
            "interchanged": self.swap,
            f"{self.dissolve} inner loop{'s' * (self.dissolve > 1)} unrolled fully": self.dissolve,
            f"jammed by {self.jam}": self.jam > 1,
            f"unrolled by {self.unroll}": self.unroll > 1,
        }
        return ", ".join(step for step, applies in steps.items() if applies)


def chain_of(nest: Operation) -> list[affine.ForOp]:
    """The nest's loops from the outside in, if all are affine and each directly holds the next."""
    loops = [op for op in nest.walk() if is_loop(op)]
    chain = [loop for loop in loops if isinstance(loop, affine.ForOp)]
    is_chain = all(inner.parent_op() is outer for outer, inner in pairwise(loops))
    return chain if is_chain and len(chain) == len(loops) else []


def is_branching(nest: Operation) -> bool:
    """Whether a nest has several loops, and they are not one chain."""
    return contains_loop(nest) and not chain_of(nest)


def tidy(root: Operation) -> None:
    canonicalize(root)
    cse(root)
    hoist_invariants(root)
    replace_scalars(root)
    cse(root)


def _share_trips(unrolled: Unrolled, factor: int) -> None:
    main, remainder = unrolled
    expect_trips(main, trip_count(main) or max(1, expected_trips(main) // factor))
    if remainder is not None:
        expect_trips(remainder, trip_count(remainder) or factor // 2)


def reshape(scope: Operation, recipe: Recipe) -> bool:
    """The steps before jamming, on the one nest in `scope`. False if one of them does not apply."""

    def chain() -> list[affine.ForOp]:
        nests = outermost_loops(scope)
        return chain_of(nests[0]) if len(nests) == 1 else []

    if recipe.reload and not reload_carried_values(scope):
        return False
    if recipe.swap and (len(chain()) < 2 or interchange(chain()[-2]) is None):
        return False
    for _ in range(recipe.dissolve):
        if len(chain()) < 2 or not unroll_fully(chain()[-1]):
            return False
    if recipe.reload or recipe.swap or recipe.dissolve:
        tidy(scope)
    for loop in chain()[: recipe.host]:
        loop.attributes[ON_HOST] = UnitAttr()
    for nest in outermost_loops(scope) if recipe.ordinary else ():
        nest.attributes[ORDINARY] = UnitAttr()
    return recipe.ordinary or recipe == Recipe() or len(chain()) > recipe.host


def widen(scope: Operation, recipe: Recipe, fast_math: bool) -> bool:
    """Jams and unrolls a reshaped nest. False if the jam is not legal."""
    remainders = []
    if recipe.jam > 1:
        jammed = unroll_and_jam(chain_of(outermost_loops(scope)[0])[-2], recipe.jam)
        if jammed is None:
            return False
        _share_trips(jammed, recipe.jam)
        remainders.append(jammed.remainder)
    for loop in innermost_loops(scope) if recipe.unroll > 1 else ():
        _share_trips(unrolled := unroll(loop, recipe.unroll), recipe.unroll)
        remainders.append(unrolled.remainder)
    for remainder in remainders:
        if remainder is not None and not always_runs(remainder):
            guard_loop(remainder)  # the test is cheaper than an empty launch
    if remainders:
        tidy(scope)
    for loop in innermost_loops(scope):
        merge_indirect_updates(loop)
        reuse_across_iterations(loop)
    reassociate(scope, fast_math)
    return True
