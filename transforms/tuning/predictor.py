"""Scores the recipes of a nest that have not been lowered, from a few that have."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product
from math import inf, isqrt, prod

from xdsl.ir import Operation

from ...analysis.cost import expected_trips
from ...dialects.neura import int_attribute
from ...target.timing import Timing
from ..fusion.split_vectors import has_split_division
from ..hyperblocks.marks import PARTS
from ..loops.block import may_block
from ..loops.indirect_updates import MOST_MERGED, indirect_updates
from ..loops.nests import chain_of
from ..loops.unroll_jam import can_jam
from ..pipelines.options import Searched
from .bank_counts import predicted_timing
from .blocking import Blocking
from .growth import Growth, SharedMask, counted_growth
from .op_counts import Factors
from .recipe import Recipe
from .trial import LaterPasses
from .variants_tried import VariantsTried

_OP_PRICE = 0.0008
"""Each op counts as this share of the cycles, since a larger graph maps slower and less surely."""
_ALWAYS_REPAID, _LARGEST = 160, 640
"""Ops. The first number maps in a second or two, and more than the second takes minutes."""
_MOST_RAISED = 4


def score(cycles: float, ops: int) -> float:
    return cycles * (1 + _OP_PRICE * ops)


class Predictor:
    """Offers only recipes whose kernels are small enough to repay their mapping."""

    def __init__(self, nest: Operation, variants: VariantsTried, later: LaterPasses) -> None:
        self.variants, self.nest = variants, variants.nest
        self.array, self.options = later.array, later.options
        self.factors = cache(self._find_factors)
        self._growths: dict[Recipe, Growth] = {}
        tiles = len(self.array.tiles)
        slots = tiles * self.array.ctrl_mem_items
        # A larger kernel takes longer to map, which only a nest of many iterations repays.
        iterations = prod(map(expected_trips, chain_of(nest))) * max(
            1, int_attribute(nest, PARTS) or 1
        )
        repaid = min(isqrt(iterations), _LARGEST)
        self.most_ops = min(max(24, 6 * tiles), max(_ALWAYS_REPAID, repaid), slots)
        self._repaid_ops = max(self.most_ops, min(repaid, slots // 2))
        self._most_blocked_ops = max(self._repaid_ops, min(_ALWAYS_REPAID, slots // 2))

    def _find_factors(self, shape: Recipe) -> tuple[list[int], list[int]]:
        """The jam factors and the unroll factors that are worth predicting."""
        base, chain = self.variants.trial(shape), self.variants.chain(shape)
        if base is None or has_split_division(self.nest, self.array):
            return [1], [1]  # the array's file says how many dividers an iteration is to use
        summary, room = self.variants.summary(shape), 2 * self.most_ops // max(1, base.size)
        if any(indirect_updates(chain_of(self.nest)[-1])):
            room = min(room, MOST_MERGED)

        def factors(level: int, transform: Searched) -> list[int]:
            most = 1 if transform in self.options.skip else max(1, room)
            return [n for n in summary.factors(len(chain) + level) if n <= most]

        jams = factors(-2, Searched.JAM)
        is_legal = len(jams) > 1 and can_jam(chain[-2], jams[1])
        return jams if is_legal else [1], factors(-1, Searched.UNROLL)

    def estimate(self, shape: Recipe, mask: SharedMask | None = None) -> float:
        """The best score of a shape, by the counts of its ops."""
        if (base := self.variants.figures(shape)) is None:
            return inf
        grown = self.variants.summary(shape).recipe._replace(mask=shape.mask and not mask)
        growth = counted_growth(self.variants.counts(shape.shape), grown, base)._replace(mask=mask)
        # What unrolling does to a recurrence through memory is known only from a related shape.
        for other, measured in self._growths.items():
            is_related = other.shape == shape.shape and other.mask <= shape.mask
            if is_related and measured.corners[1, 1].recurrence == base.recurrence:
                growth = growth.with_unrolled_recurrence_of(measured)
        return min((found for found, _ in self.predictions(shape, growth)), default=inf)

    def growth(self, shape: Recipe, unrolls: Sequence[int] = ()) -> Growth | None:
        jams, unrolls = self.factors(shape)[0], unrolls or self.factors(shape)[1]
        other = self._growths.get(shape._replace(swap=not shape.swap))
        is_alike = other and not shape.mask and other.corners[1, 1] == self.variants.figures(shape)
        if other and is_alike and other.jam > 1 < other.unroll:
            # As in a stencil, where the two loops are alike.
            self._growths[shape] = growth = other.transposed()
            return growth
        places = list(product(jams[:2], unrolls[:2]))
        corners = {}
        for jam, unroll in places:
            if (figures := self.variants.figures(shape._replace(jam=jam, unroll=unroll))) is None:
                return None
            corners[jam, unroll] = figures
        self._growths[shape] = growth = Growth(*places[-1], corners)
        return growth

    def growth_under_mask(self, shape: Recipe) -> Growth | None:
        growth = self._growths.get(shape)
        if growth is None or growth.unroll == 1:
            growth = self.growth(shape, self.factors(shape._replace(mask=True))[1])
        if growth is None:
            return None
        tried = {
            r: t
            for r, t in self.variants.trials.items()
            if r._replace(jam=1, unroll=1) == shape and t
        }
        largest = max(tried, key=lambda recipe: recipe.jam * recipe.unroll)
        growth = growth.calibrated(largest.jam, largest.unroll, tried[largest].figures)
        trips = self.variants.summary(shape).extents[-1].trips
        return growth._replace(mask=SharedMask(self.variants.counts(shape.shape), trips))

    def predictions(self, shape: Recipe, growth: Growth) -> Iterator[tuple[float, Recipe]]:
        summary = self.variants.summary(shape)
        size, rule = cache(growth.size), self.array.timing_rule

        @cache
        def timing(jam: int, unroll: int) -> Timing:
            counts, depth = self.variants.counts(shape.shape), len(summary.extents)
            factors, plain = (*[1] * depth, jam, unroll)[-depth:], growth.timing(jam, unroll)
            return predicted_timing(counts, factors, depth - 1, plain, size(jam, unroll))

        # What the model misses is the host's code around the inner loops, which no factor spares.
        base = self.variants.trial(shape)
        missed = max(0.0, base.cycles - summary.cycles(rule, 1, 1, timing)) if base else 0.0
        jams, unrolls = self.factors(shape)
        for jam, unroll in product(jams, unrolls):
            # The smallest factors are allowed at any size, since the growth has lowered them.
            fits = size(jam, unroll) <= self.most_ops or (jam in jams[:2] and unroll in unrolls[:2])
            fits = fits and timing(jam, unroll).ii <= self.array.ctrl_mem_items
            if fits and (unroll > 1 or not shape.mask):
                cycles = summary.cycles(rule, jam, unroll, timing) + missed
                total = sum(size(*factors) for factors in summary.kernels(jam, unroll))
                yield score(cycles, total), shape._replace(jam=jam, unroll=unroll)

    def blockings(self, shape: Recipe) -> Iterator[tuple[float, Recipe]]:
        chain = self.variants.chain(shape)
        if not may_block(chain) or not (counts := self.variants.counts(shape)).sums:
            return
        model = Blocking(counts, self.variants.summary(shape).extents)
        most, repaid = self._most_blocked_ops, self._repaid_ops
        is_large = repaid == most and all(extent.is_known for extent in model.extents)

        def weighed(prediction: tuple[float, int, Factors]) -> float:
            cycles, ops, _ = prediction
            unrepaid = 0 if is_large else max(0, ops - repaid)  # only a clear gain is worth them
            return score(cycles, ops + unrepaid)

        found = sorted(model.predictions(most), key=weighed)
        for *_, factors in found[:_MOST_RAISED] if is_large else ():
            found += model.one_larger(factors, most)
        yield from ((weighed(each), shape._replace(block=each[2])) for each in found)
