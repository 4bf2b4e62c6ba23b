"""Searches the recipes of a nest with the cost model, and maps only the best few."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product
from math import inf, isqrt, prod
from typing import NamedTuple

from xdsl.dialects import affine
from xdsl.ir import Operation

from ...analysis.cost import expected_rounds, expected_trips, surroundings_of
from ...analysis.loops import contains_loop, is_in_loop, outermost_loops
from ...dialects.location import location_of
from ...dialects.neura import int_attribute
from ...mapping.bounds import resource_bound
from ...mapping.graph import DoesNotFit
from ...support.errors import NeuraError
from ...target.timing import Timing
from ..editing import op_count
from ..fusion.split_vectors import has_split_division
from ..hyperblocks.marks import PARTS
from ..loops.block import may_block
from ..loops.indirect_updates import MOST_MERGED, indirect_updates
from ..loops.nests import body_ops, chain_of, has_bounds_fixed_in, trip_count
from ..loops.reuse import has_sliding_window
from ..loops.trips import told_size
from ..loops.unroll_jam import can_jam
from ..pipelines.options import Searched
from .bank_counts import predicted_timing
from .best_first import WORTH_TRYING, Steps
from .blocking import Blocking
from .factors import Extent, NestSummary, ToldExtent
from .growth import Growth, SharedMask, counted_growth
from .op_counts import Factors, OpCounts
from .recipe import Recipe, Transformer, chain_in, is_branching
from .slice import Slice
from .trial import Figures, LaterPasses, Trial
from .variant import slice_of_nest

_MOST_ESTIMATED = 5
_MOST_MAPPED = 4
_HOPELESS = 4
"""As one kernel, a nest pays for all its loops in each round. This far over size, that loses."""
_OP_PRICE = 0.0008
"""Each op counts as this share of the cycles, since a larger graph maps slower and less surely."""
_ALWAYS_REPAID, _LARGEST = 160, 640
"""Ops. The first number maps in a second or two, and more than the second takes minutes."""
_MOST_BLOCKINGS = _MOST_MASKED = 2
_MOST_RAISED = 4
_AS_PREDICTED = 1.3
_DECISIVE = 2
"""After a blocking of three or more loops that gains so much, no host loop or mask is tried."""
_MOST_WINDOWS = 4
"""Rows that are jammed when each keeps its sliding window in registers."""
_ORDINARY_II = 4
"""The least that a round of a nest without counters has been seen to take."""


class Choice(NamedTuple):
    cycles: float
    recipe: Recipe


def _score(cycles: float, ops: int) -> float:
    return cycles * (1 + _OP_PRICE * ops)


def _summary(scope: Operation, shape: Recipe) -> NestSummary | None:
    if not (chain := chain_in(scope)):
        return None
    counts = [(trip_count(loop), loop) for loop in chain]
    kind = ToldExtent if told_size(scope) else Extent
    extents = [kind(n or expected_trips(loop), n is not None) for n, loop in counts]
    # The host runs each loop that a bound inside it depends on.
    pairs = ((k, outer, inner) for k, outer in enumerate(chain) for inner in chain[k + 1 :])
    hosts = (k + 1 for k, outer, inner in pairs if not has_bounds_fixed_in(inner, outer))
    return NestSummary(shape._replace(host=max(hosts, default=0)), extents, surroundings_of(scope))


class NestSearch:
    """Leaves the nest as it is: it tries recipes on slices."""

    def __init__(self, nest: Operation, later: LaterPasses, transformer: Transformer) -> None:
        self._original = slice_of_nest(nest)
        (self.nest,) = outermost_loops(self._original.subject)
        self.later, self.transformer = later, transformer
        self.array, self.options = later.array, later.options
        self.trials: dict[Recipe, Trial | None] = {}
        self.errors: list[NeuraError] = []
        self._chosen: Recipe | None = None
        self._hopes: dict[Recipe, float] = {}
        """The estimate of each shape whose growth is not known yet."""
        self._unmasked: list[Recipe] = []
        self._predicted: list[tuple[float, Recipe]] = []
        self._tried = 0
        self._reshaped: dict[Recipe, Slice | None] = {}
        self._summaries: dict[Recipe, NestSummary | None] = {}
        self._growths: dict[Recipe, Growth] = {}
        self._factors = cache(self._find_factors)
        self._main_part = cache(lambda recipe: self._lower(recipe, main_only=True))
        self._counts = cache(lambda shape: OpCounts(self._chain(shape), self.array))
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

    def _slice(self, shape: Recipe) -> Slice | None:
        if shape not in self._reshaped:
            found = self._original.clone()
            applies = self.transformer.reshape(found.subject, shape)
            self._reshaped[shape] = found if applies else None
            self._summaries[shape] = _summary(found.subject, shape) if applies else None
        return self._reshaped[shape]

    def summary(self, recipe: Recipe) -> NestSummary:
        """Of a recipe that has been tried, on a nest that is one chain."""
        found = self._summaries[recipe.shape]
        assert found is not None
        return found._replace(recipe=recipe._replace(host=max(recipe.host, found.recipe.host)))

    def trial(self, recipe: Recipe) -> Trial | None:
        """The nest, transformed and lowered. None if the recipe does not apply to it."""
        recipe = recipe._replace(mask=recipe.mask and recipe.unroll > 1)
        if recipe not in self.trials:
            self.trials[recipe] = self._lower(recipe)
        return self.trials[recipe]

    def _lower(self, recipe: Recipe, main_only: bool = False) -> Trial | None:
        if (reshaped := self._slice(recipe.shape)) is None:
            return None
        if not self.transformer.widen((copy := reshaped.clone()).subject, recipe, main_only):
            return None
        try:
            return Trial(copy, self.later)
        except NeuraError as error:
            self.errors.append(error)
            return None

    def cycles(self, recipe: Recipe) -> float:
        trial = self.trials.get(recipe)
        return trial.cycles if trial else inf

    def steps(self, as_written: bool) -> Steps[Choice]:
        """Lowers the variants that are worth it, and maps the best."""
        if as_written:
            self.trial(Recipe())
        else:
            yield from self._explore()
        yield from self._map_best(known := list(self.trials))
        if self._chosen:  # a mapping that missed its II gives the other predictions a chance again
            yield from self._follow_hopes()
            yield from self._map_best([recipe for recipe in self.trials if recipe not in known])
        return self._chosen and Choice(self.cycles(self._chosen), self._chosen)

    def _explore(self) -> Iterator[float]:
        if is_branching(self.nest) and op_count(self.nest) > _HOPELESS * self.most_ops:
            return
        plain = self.trial(Recipe())
        if plain and not plain.graphs:
            return
        if self._summaries[Recipe()] is not None and self.options.unroll:
            for shape in self._shapes():
                self._force(shape, self.options.unroll)
        elif self._summaries[Recipe()] is not None:
            yield from self._try_factors()
            self._try_carried_loads()
            yield from self._try_shared_masks()
        is_one_kernel = plain and next(iter(plain.graphs)).parent_op() is plain.subject
        hope = _ORDINARY_II * expected_rounds(self.nest)
        if contains_loop(self.nest) and not is_one_kernel and hope < self._best_score():
            yield hope
            self.trial(Recipe(ordinary=True))

    def _try_factors(self) -> Iterator[float]:
        shapes, unblocked = list(self._shapes()), self._best_score()
        yield from self._try_blockings([s for s in shapes if not (s.host or s.unroll_fully)])
        if len(chain_of(self.nest)) > 2 and self._best_score() * _DECISIVE < unblocked:
            shapes = [shape for shape in shapes if not shape.host]
        else:
            shapes += [shape._replace(mask=True) for shape in shapes if self._may_mask(shape)]
        hopes = {shape: self._estimate(shape) for shape in shapes}
        self._hopes = {s: hope for s, hope in hopes.items() if not self._is_mirror(s, hopes)}
        self._unmasked = [s for s, hope in self._hopes.items() if not s.mask and hope < inf]
        yield from self._follow_hopes()

    def _follow_hopes(self) -> Iterator[float]:
        """Best-first branch and bound: an estimate leads to predictions, and those to trials."""
        hopes, predicted = self._hopes, self._predicted
        while self._tried < _MOST_ESTIMATED:
            hope, promise = min(hopes.values(), default=inf), predicted[0][0] if predicted else inf
            if min(hope, promise) >= WORTH_TRYING * self._best_score():
                return
            yield min(hope, promise)
            if hope < WORTH_TRYING * promise:
                del hopes[shape := min(hopes, key=hopes.__getitem__)]
                if growth := self._growth(shape):
                    predicted[:] = sorted([*predicted, *self._predictions(shape, growth)])
                    hopes |= {shape: self._estimate(shape) for shape in hopes}
            else:
                self._tried += 1
                self.trial(predicted.pop(0)[1])

    def _is_mirror(self, shape: Recipe, hopes: dict[Recipe, float]) -> bool:
        """Whether a swap only exchanges two loops that are alike, as those of a stencil are."""
        if not shape.swap or hopes.get(plain := shape._replace(swap=False), inf) > hopes[shape]:
            return False
        base = self._figures(shape)
        return base is not None and base.recurrence <= 2 and base == self._figures(plain)

    def _try_carried_loads(self) -> None:
        """Trades loads for phis, which any tile can run, where the memory tiles set the II."""
        tried = {r: t for r, t in self.trials.items() if t and t.graphs}
        ranked = sorted(tried, key=lambda r: _score(tried[r].cycles, tried[r].size))
        if not ranked or Searched.CARRY in self.options.skip:
            return
        figures = tried[ranked[0]].figures
        bound, tiles = resource_bound(figures.demand)
        spread = sum(figures.demand.values()) / len(self.array.tiles)
        if tiles != self.array.tiles_for("load") or max(figures.recurrence, spread) > 0.8 * bound:
            return
        chains = {recipe: self._chain(recipe) for recipe in ranked if not recipe.block}
        slides = (r for r, chain in chains.items() if chain and has_sliding_window(chain[-1]))
        if (start := next(slides, None)) is None:
            return
        # In a flattened nest, the loads of a row's first window would take slots in each round.
        shape = start.shape._replace(host=len(chains[start]) - 1)
        tallest = max(n for n in self._factors(start.shape)[0] if n <= _MOST_WINDOWS)
        for jam, unroll in (start.jam, start.unroll), (start.jam, start.unroll // 2), (tallest, 1):
            self.trial(shape._replace(carry=True, jam=jam, unroll=max(1, unroll)))

    def _may_mask(self, shape: Recipe) -> bool:
        """Whether the innermost loop is entered often, with trips that only a run can tell."""
        extents = self.summary(shape).extents
        is_inner = len(extents) > 1 or is_in_loop(self.nest)
        is_varying = is_inner and not extents[-1].is_known
        return is_varying and len(self._factors(shape._replace(mask=True))[1]) > 1

    def _try_shared_masks(self) -> Iterator[float]:
        """With known trips, one mask allows any factor, such as one that fills the memory tiles."""
        predicted = [
            found
            for shape in self._unmasked
            if self._may_share_mask(masked := shape._replace(mask=True))
            if (growth := self._growth_under_mask(shape))
            for found in self._predictions(masked, growth)
        ]
        for score, recipe in sorted(predicted)[:_MOST_MASKED]:
            if score < WORTH_TRYING * self._best_score():
                yield score
                self.trial(recipe)

    def _may_share_mask(self, shape: Recipe) -> bool:
        trips, is_known = self.summary(shape).extents[-1]
        if not is_known or len(self._factors(shape)[1]) < 2:
            return False
        mask = SharedMask(self._counts(shape.shape), trips)
        return self._estimate(shape, mask) < WORTH_TRYING * self._best_score()

    def _growth_under_mask(self, shape: Recipe) -> Growth | None:
        growth = self._growths.get(shape)
        if growth is None or growth.unroll == 1:
            growth = self._growth(shape, self._factors(shape._replace(mask=True))[1])
        if growth is None:
            return None
        tried = {r: t for r, t in self.trials.items() if r._replace(jam=1, unroll=1) == shape and t}
        largest = max(tried, key=lambda recipe: recipe.jam * recipe.unroll)
        growth = growth.calibrated(largest.jam, largest.unroll, tried[largest].figures)
        trips = self.summary(shape).extents[-1].trips
        return growth._replace(mask=SharedMask(self._counts(shape.shape), trips))

    def _try_blockings(self, shapes: list[Recipe]) -> Iterator[float]:
        """Lowers the best of the recipes that give every loop of a reduction a factor."""
        needed = {Searched.BLOCK, Searched.UNROLL, Searched.JAM}
        if needed.intersection(self.options.skip) or has_split_division(self.nest, self.array):
            return
        if any(indirect_updates(chain_of(self.nest)[-1])):
            return
        predicted = sorted(found for shape in shapes for found in self._blockings(shape))
        for score, recipe in predicted[:_MOST_BLOCKINGS]:
            if score < WORTH_TRYING * self._best_score():
                yield score / _AS_PREDICTED  # other shapes may yet do better
                self.trial(recipe)
                if self._best_score() < _AS_PREDICTED * score:
                    return  # the next would be off by as much

    def _blockings(self, shape: Recipe) -> Iterator[tuple[float, Recipe]]:
        if not may_block(self._chain(shape)) or not (counts := self._counts(shape)).sums:
            return
        model = Blocking(counts, self.summary(shape).extents)
        most, repaid = self._most_blocked_ops, self._repaid_ops
        is_large = repaid == most and all(extent.is_known for extent in model.extents)

        def score(prediction: tuple[float, int, Factors]) -> float:
            cycles, ops, _ = prediction
            unrepaid = 0 if is_large else max(0, ops - repaid)  # only a clear gain is worth them
            return _score(cycles, ops + unrepaid)

        found = sorted(model.predictions(most), key=score)
        for *_, factors in found[:_MOST_RAISED] if is_large else ():
            found += model.one_larger(factors, most)
        yield from ((score(each), shape._replace(block=each[2])) for each in found)

    def _best_score(self) -> float:
        return min((_score(t.cycles, t.size) for t in self.trials.values() if t), default=inf)

    def _shapes(self) -> Iterator[Recipe]:
        """The recipes with no factors that apply."""
        may_reload = Searched.RELOAD not in self.options.skip
        start = Recipe(reload=may_reload and self.trial(Recipe(reload=True)) is not None)
        may_swap = Searched.INTERCHANGE not in self.options.skip
        for shape in (start, *[start._replace(swap=True)] * may_swap, *self._unrolled_fully(start)):
            if (trial := self.trial(shape)) is None or self._summaries[shape] is None:
                continue
            yield shape
            summary = self.summary(shape)
            for host in range(
                max(summary.recipe.host + 1, len(summary.extents) - 2), len(summary.extents)
            ):
                # The host's loop may allow any factor, or cut a recurrence through memory.
                is_awkward = len(summary.factors(host)) < 2 and summary.extents[host].trips > 3
                if is_awkward or trial.figures.recurrence > 2 or self.options.unroll:
                    yield shape._replace(host=host)

    def _unrolled_fully(self, start: Recipe) -> list[Recipe]:
        """The recipe that removes as many short inner loops as leave a small body."""
        summary, found = self.summary(start), []
        body = len(body_ops(chain_of(self.nest)[-1]))
        for depth in range(1, len(summary.extents) - summary.recipe.host):
            inner = summary.extents[-depth:]
            if (
                all(e.is_known for e in inner)
                and prod(e.trips for e in inner) * body <= self.most_ops * 3 // 4
            ):
                found = [start._replace(unroll_fully=depth)]
        return [] if self.options.unroll or Searched.UNROLL in self.options.skip else found

    def _force(self, shape: Recipe, factor: int) -> None:
        """Tries a factor that was asked for. One far too large is refused before any copying."""
        if (base := self.trial(shape)) is None or not base.graphs:
            return
        trips, is_known = self.summary(shape).extents[-1]
        copies = min(factor, trips if is_known else factor)
        room = len(self.array.tiles) * self.array.ctrl_mem_items
        if base.size <= room < copies:
            message = f"{copies} copies of this loop cannot fit the array's {room} slots"
            raise DoesNotFit(message, location_of(self.nest))
        self.trial(shape._replace(unroll=factor))

    def _chain(self, recipe: Recipe) -> list[affine.ForOp]:
        reshaped = self._slice(recipe.shape)
        return chain_in(reshaped.subject) if reshaped else []

    def _find_factors(self, shape: Recipe) -> tuple[list[int], list[int]]:
        """The jam factors and the unroll factors that are worth predicting."""
        base, chain = self.trial(shape), self._chain(shape)
        if base is None or has_split_division(self.nest, self.array):
            return [1], [1]  # the array's file says how many dividers an iteration is to use
        summary, room = self.summary(shape), 2 * self.most_ops // max(1, base.size)
        if any(indirect_updates(chain_of(self.nest)[-1])):
            room = min(room, MOST_MERGED)

        def factors(level: int, transform: Searched) -> list[int]:
            most = 1 if transform in self.options.skip else max(1, room)
            return [n for n in summary.factors(len(chain) + level) if n <= most]

        jams = factors(-2, Searched.JAM)
        is_legal = len(jams) > 1 and can_jam(chain[-2], jams[1])
        return jams if is_legal else [1], factors(-1, Searched.UNROLL)

    def _figures(self, recipe: Recipe) -> Figures | None:
        """Of the main kernel. Remainders do not bear on it, so they are not lowered for this."""
        recipe = recipe._replace(mask=recipe.mask and recipe.unroll > 1)
        kernels = self.summary(recipe).kernels(recipe.jam, recipe.unroll)
        if recipe not in self.trials and len(kernels) > 1:
            trial = self._main_part(recipe)
        else:
            trial = self.trial(recipe)
        return trial.figures if trial and trial.graphs else None

    def _estimate(self, shape: Recipe, mask: SharedMask | None = None) -> float:
        """The best score of a shape, by the counts of its ops."""
        if (base := self._figures(shape)) is None:
            return inf
        grown = self.summary(shape).recipe._replace(mask=shape.mask and not mask)
        growth = counted_growth(self._counts(shape.shape), grown, base)._replace(mask=mask)
        # What unrolling does to a recurrence through memory is known only from a related shape.
        for other, measured in self._growths.items():
            is_related = other.shape == shape.shape and other.mask <= shape.mask
            if is_related and measured.corners[1, 1].recurrence == base.recurrence:
                growth = growth.with_unrolled_recurrence_of(measured)
        return min((score for score, _ in self._predictions(shape, growth)), default=inf)

    def _growth(self, shape: Recipe, unrolls: Sequence[int] = ()) -> Growth | None:
        jams, unrolls = self._factors(shape)[0], unrolls or self._factors(shape)[1]
        other = self._growths.get(shape._replace(swap=not shape.swap))
        is_alike = other and not shape.mask and other.corners[1, 1] == self._figures(shape)
        if other and is_alike and other.jam > 1 < other.unroll:
            # As in a stencil, where the two loops are alike.
            self._growths[shape] = growth = other.transposed()
            return growth
        places = list(product(jams[:2], unrolls[:2]))
        corners = {}
        for jam, unroll in places:
            if (figures := self._figures(shape._replace(jam=jam, unroll=unroll))) is None:
                return None
            corners[jam, unroll] = figures
        self._growths[shape] = growth = Growth(*places[-1], corners)
        return growth

    def _predictions(self, shape: Recipe, growth: Growth) -> Iterator[tuple[float, Recipe]]:
        summary, size, rule = self.summary(shape), cache(growth.size), self.array.timing_rule

        @cache
        def timing(jam: int, unroll: int) -> Timing:
            counts, depth = self._counts(shape.shape), len(summary.extents)
            factors, plain = (*[1] * depth, jam, unroll)[-depth:], growth.timing(jam, unroll)
            return predicted_timing(counts, factors, depth - 1, plain, size(jam, unroll))

        # What the model misses is the host's code around the inner loops, which no factor spares.
        base = self.trial(shape)
        missed = max(0.0, base.cycles - summary.cycles(rule, 1, 1, timing)) if base else 0.0
        jams, unrolls = self._factors(shape)
        for jam, unroll in product(jams, unrolls):
            # The smallest factors are allowed at any size, since the growth has lowered them.
            fits = size(jam, unroll) <= self.most_ops or (jam in jams[:2] and unroll in unrolls[:2])
            fits = fits and timing(jam, unroll).ii <= self.array.ctrl_mem_items
            if fits and (unroll > 1 or not shape.mask):
                cycles = summary.cycles(rule, jam, unroll, timing) + missed
                total = sum(size(*factors) for factors in summary.kernels(jam, unroll))
                yield _score(cycles, total), shape._replace(jam=jam, unroll=unroll)

    def fits_as_written(self) -> bool:
        plain, largest = self.trials.get(Recipe()), self.array.ctrl_mem_items
        is_forced = any(trial and recipe.unroll > 1 for recipe, trial in self.trials.items())
        return bool(is_forced and plain and all(t.ii <= largest for t in plain.timings.values()))

    def _map_best(self, recipes: list[Recipe]) -> Iterator[float]:
        """Chooses the fastest of these variants that maps, unless the one chosen is faster."""
        trials = {recipe: trial for recipe in recipes if (trial := self.trials[recipe])}
        if self.options.unroll:
            trials = {r: t for r, t in trials.items() if r.unroll == self.options.unroll} or trials
        to_beat, attempts = self.cycles(self._chosen) if self._chosen else None, 0
        for recipe in sorted(trials, key=lambda r: _score(trials[r].cycles, trials[r].size)):
            trial = trials[recipe]
            if to_beat and (attempts >= _MOST_MAPPED or trial.cycles > WORTH_TRYING * to_beat):
                continue
            if self._chosen and (best := self.trials[self._chosen]) and trial.is_no_easier(best):
                continue
            attempts += 1
            yield trial.cycles
            try:
                trial.map(to_beat)
            except DoesNotFit as error:
                self.errors.append(error)
                continue
            if to_beat is None or trial.cycles < to_beat:
                self._chosen, to_beat = recipe, trial.cycles

    def report(self) -> Iterator[str]:
        for recipe, trial in self.trials.items():
            if trial is not None:
                steps = ", ".join(
                    f"{key}={n}"
                    for key, n in recipe._asdict().items()
                    if n != getattr(Recipe(), key)
                )
                yield (
                    f"{location_of(self.nest)}: {steps or 'as written'}: {trial.size} ops, "
                    f"about {trial.cycles:,.0f} cycles{' (chosen)' * (recipe == self._chosen)}"
                )
