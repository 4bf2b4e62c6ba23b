"""Searches the recipes of a nest with the cost model, and maps only the best few."""

from __future__ import annotations

from collections.abc import Iterator
from math import inf, prod
from typing import NamedTuple

from xdsl.ir import Operation

from ...analysis.cost import expected_rounds
from ...analysis.loops import contains_loop, is_in_loop
from ...dialects.location import location_of
from ...mapping.bounds import resource_bound
from ...mapping.graph import DoesNotFit
from ..editing import op_count
from ..fusion.split_vectors import has_split_division
from ..loops.indirect_updates import indirect_updates
from ..loops.nests import body_ops, chain_of
from ..loops.reuse import has_sliding_window
from ..pipelines.options import Searched
from .best_first import WORTH_TRYING, Steps
from .growth import SharedMask
from .predictor import Predictor, score
from .recipe import Recipe, Transformer, is_branching
from .trial import LaterPasses
from .variants_tried import VariantsTried

_MOST_ESTIMATED = 5
_MOST_MAPPED = 4
_HOPELESS = 4
"""As one kernel, a nest pays for all its loops in each round. This far over size, that loses."""
_MOST_BLOCKINGS = _MOST_MASKED = 2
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


class NestSearch:
    """Decides which recipes are lowered, and which of those are mapped."""

    def __init__(self, nest: Operation, later: LaterPasses, transformer: Transformer) -> None:
        self.variants = VariantsTried(nest, later, transformer)
        self._predictor = Predictor(nest, self.variants, later)
        self.nest, self.array, self.options = self.variants.nest, later.array, later.options
        self._chosen: Recipe | None = None
        self._hopes: dict[Recipe, float] = {}
        """The estimate of each shape whose growth is not known yet."""
        self._unmasked: list[Recipe] = []
        self._predicted: list[tuple[float, Recipe]] = []
        self._tried = 0

    def steps(self, as_written: bool) -> Steps[Choice]:
        """Lowers the variants that are worth it, and maps the best."""
        if as_written:
            self.variants.trial(Recipe())
        else:
            yield from self._explore()
        yield from self._map_best(known := list(self.variants.trials))
        if self._chosen:  # a mapping that missed its II gives the other predictions a chance again
            yield from self._follow_hopes()
            yield from self._map_best(
                [recipe for recipe in self.variants.trials if recipe not in known]
            )
        return self._chosen and Choice(self.variants.cycles(self._chosen), self._chosen)

    def _explore(self) -> Iterator[float]:
        if is_branching(self.nest) and op_count(self.nest) > _HOPELESS * self._predictor.most_ops:
            return
        plain = self.variants.trial(Recipe())
        if plain and not plain.graphs:
            return
        if self.variants.is_chain(Recipe()) and self.options.unroll:
            for shape in self._shapes():
                self._force(shape, self.options.unroll)
        elif self.variants.is_chain(Recipe()):
            yield from self._try_factors()
            self._try_carried_loads()
            yield from self._try_shared_masks()
        is_one_kernel = plain and next(iter(plain.graphs)).parent_op() is plain.subject
        hope = _ORDINARY_II * expected_rounds(self.nest)
        if contains_loop(self.nest) and not is_one_kernel and hope < self._best_score():
            yield hope
            self.variants.trial(Recipe(ordinary=True))

    def _try_factors(self) -> Iterator[float]:
        shapes, unblocked = list(self._shapes()), self._best_score()
        yield from self._try_blockings([s for s in shapes if not (s.host or s.unroll_fully)])
        if len(chain_of(self.nest)) > 2 and self._best_score() * _DECISIVE < unblocked:
            shapes = [shape for shape in shapes if not shape.host]
        else:
            shapes += [shape._replace(mask=True) for shape in shapes if self._may_mask(shape)]
        hopes = {shape: self._predictor.estimate(shape) for shape in shapes}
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
                if growth := self._predictor.growth(shape):
                    predicted[:] = sorted([*predicted, *self._predictor.predictions(shape, growth)])
                    hopes |= {shape: self._predictor.estimate(shape) for shape in hopes}
            else:
                self._tried += 1
                self.variants.trial(predicted.pop(0)[1])

    def _is_mirror(self, shape: Recipe, hopes: dict[Recipe, float]) -> bool:
        """Whether a swap only exchanges two loops that are alike, as those of a stencil are."""
        if not shape.swap or hopes.get(plain := shape._replace(swap=False), inf) > hopes[shape]:
            return False
        base = self.variants.figures(shape)
        return base is not None and base.recurrence <= 2 and base == self.variants.figures(plain)

    def _try_carried_loads(self) -> None:
        """Trades loads for phis, which any tile can run, where the memory tiles set the II."""
        tried = {r: t for r, t in self.variants.trials.items() if t and t.graphs}
        ranked = sorted(tried, key=lambda r: score(tried[r].cycles, tried[r].size))
        if not ranked or Searched.CARRY in self.options.skip:
            return
        figures = tried[ranked[0]].figures
        bound, tiles = resource_bound(figures.demand)
        spread = sum(figures.demand.values()) / len(self.array.tiles)
        if tiles != self.array.tiles_for("load") or max(figures.recurrence, spread) > 0.8 * bound:
            return
        chains = {recipe: self.variants.chain(recipe) for recipe in ranked if not recipe.block}
        slides = (r for r, chain in chains.items() if chain and has_sliding_window(chain[-1]))
        if (start := next(slides, None)) is None:
            return
        # In a flattened nest, the loads of a row's first window would take slots in each round.
        shape = start.shape._replace(host=len(chains[start]) - 1)
        tallest = max(n for n in self._predictor.factors(start.shape)[0] if n <= _MOST_WINDOWS)
        for jam, unroll in (start.jam, start.unroll), (start.jam, start.unroll // 2), (tallest, 1):
            self.variants.trial(shape._replace(carry=True, jam=jam, unroll=max(1, unroll)))

    def _may_mask(self, shape: Recipe) -> bool:
        """Whether the innermost loop is entered often, with trips that only a run can tell."""
        extents = self.variants.summary(shape).extents
        is_inner = len(extents) > 1 or is_in_loop(self.nest)
        is_varying = is_inner and not extents[-1].is_known
        return is_varying and len(self._predictor.factors(shape._replace(mask=True))[1]) > 1

    def _try_shared_masks(self) -> Iterator[float]:
        """With known trips, one mask allows any factor, such as one that fills the memory tiles."""
        predicted = [
            found
            for shape in self._unmasked
            if self._may_share_mask(masked := shape._replace(mask=True))
            if (growth := self._predictor.growth_under_mask(shape))
            for found in self._predictor.predictions(masked, growth)
        ]
        for promise, recipe in sorted(predicted)[:_MOST_MASKED]:
            if promise < WORTH_TRYING * self._best_score():
                yield promise
                self.variants.trial(recipe)

    def _may_share_mask(self, shape: Recipe) -> bool:
        trips, is_known = self.variants.summary(shape).extents[-1]
        if not is_known or len(self._predictor.factors(shape)[1]) < 2:
            return False
        mask = SharedMask(self.variants.counts(shape.shape), trips)
        return self._predictor.estimate(shape, mask) < WORTH_TRYING * self._best_score()

    def _try_blockings(self, shapes: list[Recipe]) -> Iterator[float]:
        """Lowers the best of the recipes that give every loop of a reduction a factor."""
        needed = {Searched.BLOCK, Searched.UNROLL, Searched.JAM}
        if needed.intersection(self.options.skip) or has_split_division(self.nest, self.array):
            return
        if any(indirect_updates(chain_of(self.nest)[-1])):
            return
        predicted = sorted(found for shape in shapes for found in self._predictor.blockings(shape))
        for promise, recipe in predicted[:_MOST_BLOCKINGS]:
            if promise < WORTH_TRYING * self._best_score():
                yield promise / _AS_PREDICTED  # other shapes may yet do better
                self.variants.trial(recipe)
                if self._best_score() < _AS_PREDICTED * promise:
                    return  # the next would be off by as much

    def _best_score(self) -> float:
        return min(
            (score(t.cycles, t.size) for t in self.variants.trials.values() if t), default=inf
        )

    def _shapes(self) -> Iterator[Recipe]:
        """The recipes with no factors that apply."""
        may_reload = Searched.RELOAD not in self.options.skip
        start = Recipe(reload=may_reload and self.variants.trial(Recipe(reload=True)) is not None)
        may_swap = Searched.INTERCHANGE not in self.options.skip
        for shape in (start, *[start._replace(swap=True)] * may_swap, *self._unrolled_fully(start)):
            if (trial := self.variants.trial(shape)) is None or not self.variants.is_chain(shape):
                continue
            yield shape
            summary = self.variants.summary(shape)
            for host in range(
                max(summary.recipe.host + 1, len(summary.extents) - 2), len(summary.extents)
            ):
                # The host's loop may allow any factor, or cut a recurrence through memory.
                is_awkward = len(summary.factors(host)) < 2 and summary.extents[host].trips > 3
                if is_awkward or trial.figures.recurrence > 2 or self.options.unroll:
                    yield shape._replace(host=host)

    def _unrolled_fully(self, start: Recipe) -> list[Recipe]:
        """The recipe that removes as many short inner loops as leave a small body."""
        summary, found = self.variants.summary(start), []
        body = len(body_ops(chain_of(self.nest)[-1]))
        for depth in range(1, len(summary.extents) - summary.recipe.host):
            inner = summary.extents[-depth:]
            if (
                all(e.is_known for e in inner)
                and prod(e.trips for e in inner) * body <= self._predictor.most_ops * 3 // 4
            ):
                found = [start._replace(unroll_fully=depth)]
        return [] if self.options.unroll or Searched.UNROLL in self.options.skip else found

    def _force(self, shape: Recipe, factor: int) -> None:
        """Tries a factor that was asked for. One far too large is refused before any copying."""
        if (base := self.variants.trial(shape)) is None or not base.graphs:
            return
        trips, is_known = self.variants.summary(shape).extents[-1]
        copies = min(factor, trips if is_known else factor)
        room = len(self.array.tiles) * self.array.ctrl_mem_items
        if base.size <= room < copies:
            message = f"{copies} copies of this loop cannot fit the array's {room} slots"
            raise DoesNotFit(message, location_of(self.nest))
        self.variants.trial(shape._replace(unroll=factor))

    def fits_as_written(self) -> bool:
        plain, largest = self.variants.trials.get(Recipe()), self.array.ctrl_mem_items
        is_forced = any(
            trial and recipe.unroll > 1 for recipe, trial in self.variants.trials.items()
        )
        return bool(is_forced and plain and all(t.ii <= largest for t in plain.timings.values()))

    def _map_best(self, recipes: list[Recipe]) -> Iterator[float]:
        """Chooses the fastest of these variants that maps, unless the one chosen is faster."""
        trials = {recipe: trial for recipe in recipes if (trial := self.variants.trials[recipe])}
        if self.options.unroll:
            trials = {r: t for r, t in trials.items() if r.unroll == self.options.unroll} or trials
        to_beat, attempts = self.variants.cycles(self._chosen) if self._chosen else None, 0
        for recipe in sorted(trials, key=lambda r: score(trials[r].cycles, trials[r].size)):
            trial = trials[recipe]
            if to_beat and (attempts >= _MOST_MAPPED or trial.cycles > WORTH_TRYING * to_beat):
                continue
            if (
                self._chosen
                and (best := self.variants.trials[self._chosen])
                and trial.is_no_easier(best)
            ):
                continue
            attempts += 1
            yield trial.cycles
            try:
                trial.map(to_beat)
            except DoesNotFit as error:
                self.variants.errors.append(error)
                continue
            if to_beat is None or trial.cycles < to_beat:
                self._chosen, to_beat = recipe, trial.cycles

    def report(self) -> Iterator[str]:
        for recipe, trial in self.variants.trials.items():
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
