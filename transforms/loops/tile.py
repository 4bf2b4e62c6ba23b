"""--affine-loop-tile and --tile-parallel-loops"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from xdsl.context import Context
from xdsl.dialects import affine, arith
from xdsl.dialects.builtin import ModuleOp, UnitAttr
from xdsl.ir import Block, Operation, Region
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter

from ...analysis.dependence import Dependences
from ...analysis.linear import Linear
from ...analysis.loops import outermost_loops
from ...dialects.location import error_at, locate
from ..editing import INDEX, constant_before, insert_before, move_before
from ..stock.affine_maps import IndexForms, set_bounds
from ..stock.lower_affine import loop_bounds
from .interchange import is_permutable
from .nests import (
    body_ops,
    has_bounds_fixed_in,
    index_of,
    step_of,
    trip_count,
)


def _band(loop: Operation) -> list[affine.ForOp]:
    """The loops from this one in that hold only the next, carry nothing and span a rectangle."""
    band: list[affine.ForOp] = []
    inner = loop
    while (
        isinstance(inner, affine.ForOp) and not inner.results and has_bounds_fixed_in(inner, loop)
    ):
        band.append(inner)
        if len(ops := body_ops(inner)) != 1:
            break
        inner = ops[0]
    return band


def _tile_length(tiles: affine.ForOp, extent: int, anchor: Operation) -> Linear:
    """The lesser of `extent` and what is left of the loop, with no sum that may wrap."""
    left = insert_before(anchor, arith.SubiOp(loop_bounds(tiles)[1], index_of(tiles)))
    return Linear.of(insert_before(anchor, arith.MinUIOp(left, constant_before(anchor, extent))))


def tile(band: Sequence[affine.ForOp], sizes: Sequence[int]) -> list[affine.ForOp] | None:
    """Wraps a perfect band in loops over its tiles, and gives those, if that is legal."""
    if not band or not is_permutable(band):
        return None
    tiles = []
    for loop, size in zip(band, sizes, strict=True):
        if size < 1:
            raise error_at(loop, f"a tile size is 1 or more, not {size}")
        (lowers, uppers), trips = IndexForms().bounds(loop), trip_count(loop)
        body, extent = Block([end := affine.YieldOp.get()], arg_types=[INDEX]), size * step_of(loop)
        if extent >= 2**63:
            raise error_at(
                loop, f"a tile of {size} steps of {step_of(loop)} is too long for an index"
            )
        outer = locate(affine.ForOp.from_region([], [], [], [], 0, 0, Region(body), extent), loop)
        set_bounds(outer, lowers, uppers)
        start, is_even = Linear.of(body.args[0]), trips is not None and trips % size == 0
        Rewriter.insert_op(outer, InsertPoint.before(band[0]))
        move_before(band[0], end)
        ends = [start + extent, *([] if is_even else uppers)]
        if not IndexForms().cannot_wrap(ends[0]):
            ends = [start + _tile_length(outer, extent, band[0])]
        set_bounds(loop, [start], ends)
        tiles.append(outer)
    return tiles


def _sizes(band: Sequence[affine.ForOp], listed: Sequence[int], other: int) -> list[int]:
    return [*listed, *[other] * len(band)][: len(band)]


@dataclass(frozen=True)
class AffineLoopTile(ModulePass):
    """Tiles each outermost perfect nest by `tile-size`, or loop by loop by `tile-sizes`.

    for %i = 0 to 10 { A }    ->    for %t = 0 to 10 step 4 { for %i = %t to min(%t + 4, 10) { A } }
    """

    name = "affine-loop-tile"

    tile_size: int = 4
    """The size for every loop."""
    tile_sizes: tuple[int, ...] = ()
    """A size for each loop, outermost first."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for loop in outermost_loops(op):
            band = _band(loop)
            tile(band, _sizes(band, self.tile_sizes, self.tile_size))


@dataclass(frozen=True)
class TileParallelLoops(AffineLoopTile):
    """Finds each nest's outermost parallel loops and tiles just those, so no tile needs another.

    The loops over the tiles are marked `parallel`. Reductions and other loops that carry a
    dependence stay whole.

        for %i = 0 to 8 { for %k { %y[%i] += ... } }
          ->  for %t = 0 to 8 step 4 { for %i = %t to %t + 4 { for %k { ... } } } {parallel}
    """

    name = "tile-parallel-loops"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        pending = outermost_loops(op)
        for loop in pending:
            band = list(takewhile(Dependences().is_parallel, _band(loop)))
            pending += [] if band else outermost_loops(loop)
            for outer in tile(band, _sizes(band, self.tile_sizes, self.tile_size)) or ():
                outer.attributes["parallel"] = UnitAttr()
