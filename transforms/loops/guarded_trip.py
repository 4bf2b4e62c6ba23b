"""--peel-guarded-trip"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import affine, scf
from xdsl.dialects.builtin import i1
from xdsl.ir import Operation

from ...analysis.dependence_problem import satisfiable
from ...analysis.domain import Domains
from ...analysis.linear import Linear
from ...analysis.loops import contains_loop
from ..editing import constant_before, inline_before
from ..stock.canonicalize import canonicalize
from .index_sets import enclose, plain_bounds, split_at
from .nest_pass import NestPass
from .nests import always_runs, index_of
from .replicate import unroll_fully
from .unswitch import guard_loop


def _guards(root: Operation) -> list[scf.IfOp]:
    return [op for op in root.walk() if isinstance(op, scf.IfOp) and contains_loop(op)]


def _outcome(guard: scf.IfOp, domains: Domains, *assumed: Linear) -> bool | None:
    """Which way a branch goes, if the loops and branches around it decide that."""
    assert guard.parent is not None
    for outcome in (True, False):
        if denial := domains.of_condition(guard.cond, not outcome):
            facts = [*domains.facts(guard.parent), *assumed, *denial]
            if not satisfiable(facts + domains.about(facts)):
                return outcome
    return None


def _odd_trip(loop: Operation) -> int | None:
    """The first (0) or the last (-1) trip, if a guard goes one way in all the others."""
    if not isinstance(loop, affine.ForOp) or not (guards := _guards(loop)):
        return None
    if plain_bounds(loop) is None:
        return None
    domains, index = Domains(), Linear.of(index_of(loop))
    (lower,), (upper,), _ = domains.ranges.bounds(loop)
    undecided = [guard for guard in guards if _outcome(guard, domains) is None]
    for trip, others in ((0, index - lower - 1), (-1, upper - index - 2)):
        if any(_outcome(guard, domains, others) is not None for guard in undecided):
            return trip
    return None


@dataclass(frozen=True)
class PeelGuardedTrip(NestPass):
    """Peels the first or last trip of a nest, if only there a branch skips an inner loop.

    clang puts such a test around the inner loop of a triangle. Without it, the loops can be jammed.

        for %i = 0 to %n { if %i != 0 { for %j = 0 to %i { A } }; B(%i) }
          ->  B(0); for %i = 1 to %n { for %j = 0 to %i { A }; B(%i) }
    """

    name = "peel-guarded-trip"
    only_enables = True
    most_uses = 3  # an inner nest may have a guard of its own, as in a factorization

    def may_apply(self, ctx: Context, nest: Operation) -> bool:
        return _odd_trip(nest) is not None

    def rewrite(self, ctx: Context, nest: Operation) -> bool:
        if (trip := _odd_trip(nest)) is None:
            return False
        assert isinstance(nest, affine.ForOp)
        bounds = plain_bounds(nest)
        assert bounds is not None
        holder = enclose(nest)
        if not always_runs(nest):
            guard_loop(nest)
        parts = nest, split_at(nest, bounds[1] - 1 if trip else bounds[0] + 1)
        domains = Domains()
        for guard, outcome in [(guard, _outcome(guard, domains)) for guard in _guards(holder)]:
            if outcome is not None:
                guard.operands[0] = constant_before(guard, int(outcome), i1)
        unroll_fully(parts[trip])
        canonicalize(holder)
        inline_before(holder.region.block, holder)
        return True
