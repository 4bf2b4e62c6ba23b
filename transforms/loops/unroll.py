"""--affine-loop-unroll"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import affine
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from ...dialects.location import error_at
from ...support.limits import MAX_OPS
from ..editing import op_count
from ..stock.canonicalize import canonicalize
from .mask import unroll_masked
from .nests import innermost_loops, trip_count
from .replicate import Unrolled, replicate, unroll_fully, usable_factor


def check_growth(loop: affine.ForOp, factor: int) -> None:
    if factor < 1:
        raise error_at(loop, f"a factor is 1 or more, not {factor}")
    if factor * op_count(loop) > MAX_OPS:
        raise error_at(loop, f"{factor} copies of this loop pass the limit of {MAX_OPS} ops")


def unroll(loop: affine.ForOp, factor: int, mask: bool = False) -> Unrolled:
    """Unrolls by `factor`, or by the number of trips if that is less."""
    factor = usable_factor(loop, factor)
    check_growth(loop, factor)
    if mask and factor > 1:
        unroll_masked(loop, factor)
        return Unrolled(loop, None)
    return replicate(loop, factor, jam=False) if factor > 1 else Unrolled(loop, None)


@dataclass(frozen=True)
class AffineLoopUnroll(ModulePass):
    """Unrolls innermost loops by `unroll-factor`; a second loop runs any trips that are left.

    `unroll-full` (or a factor of -1) removes those with a known trip count, up to
    `unroll-full-threshold` if that is set. `unroll-num-reps` repeats the pass.

        for %i = 0 to 9 { A(%i) }
          ->  for %i = 0 to 8 step 2 { A(%i); A(%i + 1) }; for %i = 8 to 9 { A(%i) }

    With `mask` there is no second loop. A copy is skipped where its trip lies past the end:

          ->  for %i = 0 to 9 step 2 { A(%i); if %i < 8 { A(%i + 1) } }
    """

    name = "affine-loop-unroll"

    unroll_factor: int = 4
    """The copies of the body; -1 unrolls fully."""
    unroll_full: bool = False
    """Remove the loops that have a known trip count."""
    unroll_full_threshold: int | None = None
    """Unroll fully only up to this many trips."""
    unroll_num_reps: int = 1
    """How often to run the pass."""
    mask: bool = False
    """Test in each copy whether its trip exists, and leave no second loop."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for loop in (loop for _ in range(self.unroll_num_reps) for loop in innermost_loops(op)):
            trips = trip_count(loop)
            if not self.unroll_full and self.unroll_factor != -1:
                unroll(loop, self.unroll_factor, self.mask)
            elif trips and trips <= (self.unroll_full_threshold or trips):
                check_growth(loop, trips)
                unroll_fully(loop)
        canonicalize(op)
