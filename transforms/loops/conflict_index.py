"""--split-index-sets"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product
from typing import cast

from xdsl.context import Context
from xdsl.dialects import affine
from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.ir import Operation

from ...analysis.cost import expect_trips, expected_trips
from ...analysis.linear import Linear, values_in
from ..editing import inline_before, is_defined_in
from ..stock.affine_maps import IndexForms, may_wrap, set_bounds
from ..stock.canonicalize import canonicalize
from .distribute import separate_all_inner_loops
from .index_sets import enclose, is_implied, leave_to_host, plain_bounds, split_at
from .nest_pass import FORM, NestPass, settle
from .nests import affine_loops, chain_of, index_of, innermost_loops, trip_count
from .replicate import unroll_fully
from .unroll_jam import can_jam
from .unswitch import AffineLoopUnswitch

_MOST_SPLITS = 2
"""Each triples the code."""


def _meeting(store: affine.StoreOp, load: affine.LoadOp, loop: affine.ForOp) -> Linear | None:
    """The one index at which a store hits what a load reads at every index."""
    forms, index = IndexForms(), index_of(loop)
    written, read = forms.subscripts(store), forms.subscripts(load)
    apart = [a - b for a, b in zip(written, read, strict=True) if a != b]
    if len(apart) != 1 or any(index in values_in(form) for form in read):
        return None
    speed = apart[0].terms.get(index, 0)
    rest = Linear.of(index) * speed - apart[0]
    if not speed or any(n % speed for n in (rest.constant, *rest.terms.values())):
        return None
    found = rest * (1 if speed > 0 else -1) // abs(speed)
    is_fixed = not any(is_defined_in(value, loop) for value in values_in(found))
    return found if is_fixed and not may_wrap(found) and forms.cannot_wrap(found, 60) else None


def _conflict_index(loop: affine.ForOp) -> Linear | None:
    stores = [op for op in loop.walk() if isinstance(op, affine.StoreOp)]
    loads = [op for op in loop.walk() if isinstance(op, affine.LoadOp)]
    pairs = ((a, b) for a, b in product(stores, loads) if a.memref is b.memref)
    points = (point for pair in pairs if (point := _meeting(*pair, loop)) is not None)
    if (point := next(points, None)) is None or (bounds := plain_bounds(loop)) is None:
        return None
    is_outside = is_implied(bounds[0] - point - 1, loop) or is_implied(point - bounds[1], loop)
    return None if is_outside else point


def _split(loop: affine.ForOp, point: Linear) -> list[affine.ForOp]:
    """The loops over the indices below `point`, at it, and above it."""
    bounds, trips = plain_bounds(loop), expected_trips(loop)
    assert bounds is not None
    lower, upper = bounds
    is_inside = is_implied(point - lower, loop) and is_implied(upper - point - 1, loop)
    at = split_at(loop, point)
    above = split_at(at, point + 1)
    if not is_inside:
        set_bounds(loop, [lower], [point, upper])
        set_bounds(at, [point, lower], [point + 1, upper])
        set_bounds(above, [point + 1, lower], [upper])
    for part, share in ((loop, trips // 2), (at, 1), (above, trips // 2)):
        expect_trips(part, max(1, share))
    settle(at)
    return [loop, at, above]


def _split_all(ctx: Context, loop: affine.ForOp) -> None:
    """Splits a loop and those inside it, and gives each part its own copy of the loops around."""
    holder = enclose(loop)
    points = [(each, point) for each in affine_loops(loop) if (point := _conflict_index(each))]
    for each, point in points[:_MOST_SPLITS]:
        _split(each, point)
    for each in affine_loops(holder):
        separate_all_inner_loops(each)
    for each in innermost_loops(holder):
        each.attributes[FORM] = StringAttr("split at a conflict")
    for each in [each for each in affine_loops(holder) if trip_count(each) == 1]:
        unroll_fully(each)
    canonicalize(holder)
    AffineLoopUnswitch().apply(ctx, cast(ModuleOp, holder))  # a load leaves only a loop that runs
    leave_to_host(holder.parent_op(), "the parts of a split loop each need a kernel")
    inline_before(holder.region.block, holder)


@dataclass(frozen=True)
class SplitIndexSets(NestPass):
    """Splits a loop around the one index at which it overwrites what all its trips load.

    This is index-set splitting. In the parts below and above that index the load is invariant, and
    the trips are independent.

        for %j = 0 to %n { %a[%j] -= %a[%k] }
          ->  for %j = 0 to %k { %a[%j] -= %a[%k] }; %a[%k] -= %a[%k]
              for %j = %k + 1 to %n { %a[%j] -= %a[%k] }
    """

    name = "split-index-sets"

    def may_apply(self, ctx: Context, nest: Operation) -> bool:
        chain = chain_of(nest)
        if not chain or _conflict_index(chain[-1]) is None:
            return False
        # A jam hides the conflict at less cost than the launches of up to nine parts.
        return len(chain) < 2 or not can_jam(chain[-2], 2)

    def rewrite(self, ctx: Context, nest: Operation) -> bool:
        found = [loop for loop in affine_loops(nest) if _conflict_index(loop) is not None]
        outermost = [a for a in found if not any(b is not a and b.is_ancestor(a) for b in found)]
        for loop in outermost:
            _split_all(ctx, loop)
        return bool(outermost)
