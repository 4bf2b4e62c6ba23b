"""One way to transform a nest."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import filterfalse
from typing import NamedTuple, cast

from xdsl.context import Context
from xdsl.dialects import affine
from xdsl.dialects.builtin import ModuleOp, StringAttr, UnitAttr
from xdsl.ir import Operation
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter

from ...analysis.cost import expect_trips, expected_trips
from ...analysis.loops import contains_loop, is_loop, outermost_loops
from ..hyperblocks.marks import ON_HOST, ORDINARY, RECIPE
from ..loops.block import block
from ..loops.interchange import interchange
from ..loops.nests import always_runs, chain_of, innermost_loops, trip_count
from ..loops.reload import reload_carried_values
from ..loops.replicate import Unrolled, unroll_fully
from ..loops.reuse import reuse_across_iterations
from ..loops.trips import told_size
from ..loops.unroll import unroll
from ..loops.unroll_jam import unroll_and_jam
from ..loops.unswitch import guard_loop
from ..pipelines.compile import passes_of
from ..pipelines.options import TrialOptions
from ..pipelines.stages import AFTER_UNROLLING, CLEANUP


class Recipe(NamedTuple):
    """The steps apply in this order. All but the last need a chain of affine loops."""

    reload: bool = False
    swap: bool = False
    """Whether the two innermost loops change places."""
    unroll_fully: int = 0
    """How many innermost loops are unrolled fully."""
    host: int = 0
    """How many outermost loops the host runs."""
    jam: int = 1
    unroll: int = 1
    ordinary: bool = False
    """Whether the whole nest runs as ordinary ops, with no counters."""
    block: tuple[int, ...] = ()
    """A factor for every loop, in place of `host`, `jam` and `unroll`."""
    mask: bool = False
    """Whether the innermost loop is unrolled under a mask, and so leaves no trips over."""
    carry: bool = False
    """Whether loaded values stay in registers for the iterations that would load them again."""

    @property
    def shape(self) -> Recipe:
        """Just the steps that change which loops there are, and their order."""
        return Recipe(self.reload, self.swap, self.unroll_fully)

    def describe(self) -> str:
        count = self.unroll_fully
        steps = {
            "interchanged": self.swap,
            f"{count} inner loop{'s' * (count > 1)} unrolled fully": count,
            f"jammed by {self.jam}": self.jam > 1,
            f"unrolled by {self.unroll}{' under a mask' * self.mask}": self.unroll > 1,
            f"blocked by {' x '.join(map(str, self.block))}": self.block,
            "loads kept in registers": self.carry,
        }
        return ", ".join(step for step, applies in steps.items() if applies)


def chain_in(scope: Operation) -> list[affine.ForOp]:
    """The chain that is the only nest under `scope`."""
    nests = outermost_loops(scope)
    return chain_of(nests[0]) if len(nests) == 1 else []


def is_branching(nest: Operation) -> bool:
    """Whether a nest has several loops, and they are not one chain."""
    return contains_loop(nest) and not chain_of(nest)


def guess_left_over(trips: int, factor: int) -> int:
    """Of a loop whose trips are a guess: the mean, unless that would leave some of them out."""
    return max(trips % factor, factor // 2)


def _remainder_of(unrolled: Unrolled, factor: int, drop: bool) -> list[affine.ForOp]:
    """Shares the expected trips between a main loop and its remainder, if it has one."""
    main, remainder = unrolled
    trips = expected_trips(main)
    expect_trips(main, trip_count(main) or max(1, trips // factor))
    if remainder is None:
        return []
    if drop:
        Rewriter.replace_op(remainder, [], remainder.inits)
        return []
    left_over = trips % factor if told_size(main) else guess_left_over(trips, factor)
    expect_trips(remainder, trip_count(remainder) or left_over)
    return [remainder]


class Transformer:
    """Applies recipes to the one nest in a task."""

    def __init__(self, ctx: Context, options: TrialOptions) -> None:
        self._ctx = ctx
        self._cleanup = passes_of(CLEANUP, options)
        self._after_unrolling = passes_of(AFTER_UNROLLING, options)

    def _run(self, passes: Sequence[ModulePass], scope: Operation) -> None:
        for step in passes:
            step.apply(self._ctx, cast(ModuleOp, scope))  # these work under any op

    def clean_up(self, scope: Operation) -> None:
        self._run(self._cleanup, scope)

    @staticmethod
    def _carry_loads(loop: affine.ForOp) -> None:
        if not always_runs(loop):
            guard_loop(loop)  # the first window is loaded ahead of it
        reuse_across_iterations(loop, loads=True)

    def apply(self, scope: Operation, recipe: Recipe) -> bool:
        """False if a step does not apply, which leaves `scope` half done."""
        return self.reshape(scope, recipe) and self.widen(scope, recipe)

    def reshape(self, scope: Operation, recipe: Recipe) -> bool:
        """The steps before the host takes its loops."""
        if recipe.reload and not reload_carried_values(scope):
            return False
        if recipe.swap and (len(chain := chain_in(scope)) < 2 or interchange(chain[-2]) is None):
            return False
        for _ in range(recipe.unroll_fully):
            if len(chain := chain_in(scope)) < 2 or not unroll_fully(chain[-1]):
                return False
        if recipe.shape != Recipe():
            self.clean_up(scope)
            return bool(chain_in(scope))
        return True

    def widen(self, scope: Operation, recipe: Recipe, main_only: bool = False) -> bool:
        """The other steps, on a reshaped nest. `main_only` drops the trips that are left over."""
        chain, remainders = chain_in(scope), []
        if len(chain) <= recipe.host and (recipe.host or recipe.jam > 1 or recipe.unroll > 1):
            return False
        for loop in chain[: recipe.host]:
            loop.attributes[ON_HOST] = UnitAttr()
        for nest in outermost_loops(scope) if recipe.ordinary else ():
            nest.attributes[ORDINARY] = UnitAttr()
        if recipe.block and not (len(chain) == len(recipe.block) and block(chain, recipe.block)):
            return False
        if recipe.jam > 1:
            if (jammed := unroll_and_jam(chain[-2], recipe.jam)) is None:
                return False
            remainders += _remainder_of(jammed, recipe.jam, main_only)
        for loop in innermost_loops(scope) if recipe.unroll > 1 else ():
            if recipe.mask:
                unroll(loop, n := recipe.unroll, mask=True)
                expect_trips(loop, trip_count(loop) or (expected_trips(loop) + n - 1) // n)
            else:
                remainders += _remainder_of(unroll(loop, recipe.unroll), recipe.unroll, main_only)
        for remainder in filterfalse(always_runs, remainders):
            guard_loop(remainder)  # the test is cheaper than an empty launch
        if recipe.jam > 1 or recipe.unroll > 1 or recipe.block:
            self.clean_up(scope)
        if recipe.carry:
            self._carry_loads(innermost_loops(scope)[0])
        self._run(self._after_unrolling, scope)
        _note_recipe(scope, recipe.describe())
        return True


def _note_recipe(scope: Operation, steps: str) -> None:
    loops = (op for op in scope.walk() if is_loop(op) and not contains_loop(op))
    for k, loop in enumerate(loops):
        loop.attributes[RECIPE] = StringAttr("the trips left over" if k and steps else steps)
