"""Searches the recipes of a nest with the cost model, and maps only the best few."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from itertools import product
from math import inf, prod

from xdsl.ir import Operation

from neura.analysis.cost import expected_trips
from neura.analysis.loops import contains_loop
from neura.dialects.location import location_of
from neura.mapping.graph import DoesNotFit
from neura.support.errors import NeuraError
from neura.transforms.editing import op_count
from neura.transforms.fusion.split_vectors import has_split_division
from neura.transforms.loops.indirect_updates import MOST_MERGED, indirect_updates
from neura.transforms.loops.nests import body_ops, has_bounds_fixed_in, trip_count
from neura.transforms.tuning.factors import Extent, Growth, NestSummary
from neura.transforms.tuning.recipe import Recipe, Transformer, chain_in, chain_of, is_branching
from neura.transforms.tuning.slice import Slice
from neura.transforms.tuning.trial import LaterPasses, Trial
from neura.transforms.tuning.variant import slice_of_nest

_MOST_ESTIMATED = 5
_MOST_MAPPED = 4
_WORTH_TRYING = 0.96
"""Another variant is lowered or mapped only if it promises to take this share of the cycles."""
_HOPELESS = 4
"""As one kernel, a nest pays for all its loops in each round. This far over size, that loses."""
_OP_PRICE = 0.0008
"""Each op counts as this share of the cycles, since a larger graph maps slower and less surely."""


def _score(cycles: float, ops: int) -> float:
    return cycles * (1 + _OP_PRICE * ops)


def _summary(scope: Operation, shape: Recipe) -> NestSummary | None:
    if not (chain := chain_in(scope)):
        return None
    counts = [(trip_count(loop), loop) for loop in chain]
    extents = [Extent(n or expected_trips(loop), n is not None) for n, loop in counts]
    # The host runs each loop that a bound inside it depends on.
    pairs = ((k, outer, inner) for k, outer in enumerate(chain) for inner in chain[k + 1 :])
    hosts = (k + 1 for k, outer, inner in pairs if not has_bounds_fixed_in(inner, outer))
    return NestSummary(shape._replace(host=max(hosts, default=0)), extents)


class NestSearch:
    """Leaves the nest as it is: it tries recipes on slices."""

    def __init__(self, nest: Operation, later: LaterPasses, transformer: Transformer) -> None:
        self.nest, self.later, self.transformer = nest, later, transformer
        self.array, self.options = later.array, later.options
        self.trials: dict[Recipe, Trial | None] = {}
        self.errors: list[NeuraError] = []
        self._reshaped: dict[Recipe, Slice | None] = {}
        self._summaries: dict[Recipe, NestSummary | None] = {}
        tiles = len(self.array.tiles)
        self.most_ops = min(max(24, 6 * tiles), 160, tiles * self.array.ctrl_mem_items)

    def _slice(self, shape: Recipe) -> Slice | None:
        if shape not in self._reshaped:
            found = slice_of_nest(self.nest)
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
        if recipe not in self.trials:
            self.trials[recipe] = None
            reshaped = self._slice(recipe.shape)
            if reshaped and self.transformer.widen((copy := reshaped.clone()).subject, recipe):
                try:
                    self.trials[recipe] = Trial(copy, self.later)
                except NeuraError as error:
                    self.errors.append(error)
        return self.trials[recipe]

    def cycles(self, recipe: Recipe) -> float:
        trial = self.trials.get(recipe)
        return trial.cycles if trial else inf

    def explore(self) -> None:
        """Lowers the variants that are worth it."""
        if is_branching(self.nest) and op_count(self.nest) > _HOPELESS * self.most_ops:
            return
        plain = self.trial(Recipe())
        if plain and not plain.graphs:
            return
        if contains_loop(self.nest) and not (
            plain and next(iter(plain.graphs)).parent_op() is plain.subject
        ):
            self.trial(Recipe(ordinary=True))
        if self._summaries[Recipe()] is None:
            return
        predictions = [p for shape in self._shapes() for p in self._predictions(shape)]
        for score, recipe in sorted(predictions)[:_MOST_ESTIMATED]:
            if self.options.unroll or score < _WORTH_TRYING * self._best_score():
                self.trial(recipe)

    def _best_score(self) -> float:
        return min((_score(t.cycles, t.size) for t in self.trials.values() if t), default=inf)

    def _shapes(self) -> Iterator[Recipe]:
        """The recipes with no factors that apply."""
        may_reload = "reload-carried-values" not in self.options.skip
        start = Recipe(reload=may_reload and self.trial(Recipe(reload=True)) is not None)
        may_swap = "affine-loop-interchange" not in self.options.skip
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
        return [] if self.options.unroll or "affine-loop-unroll" in self.options.skip else found

    def _most_trips(self, shape: Recipe) -> float:
        trips, is_known = self.summary(shape).extents[-1]
        return trips if is_known else inf

    def _check_room(self, base: Trial, factor: float) -> None:
        """Refuses a forced factor that is far too large, before any copy is made."""
        room = len(self.array.tiles) * self.array.ctrl_mem_items
        if base.size <= room and factor > room:
            message = f"{factor} copies of this loop cannot fit the array's {room} slots"
            raise DoesNotFit(message, location_of(self.nest))

    def _predictions(self, shape: Recipe) -> Iterator[tuple[float, Recipe]]:
        if (base := self.trial(shape)) is None or not base.graphs:
            return
        if self.options.unroll:
            self._check_room(base, min(self.options.unroll, self._most_trips(shape)))
            forced = shape._replace(unroll=self.options.unroll)
            yield from [(self.cycles(forced), forced)] if self.trial(forced) else []
            return
        if has_split_division(self.nest, self.array):
            return  # the file says how many dividers an iteration is to use
        summary, room = self.summary(shape), 2 * self.most_ops // max(1, base.size)
        if any(indirect_updates(chain_of(self.nest)[-1])):
            room = min(room, MOST_MERGED)
        depth = len(summary.extents)
        jams, unrolls = (
            [n for n in summary.factors(depth - k) if n <= room and name not in self.options.skip]
            or [1]
            for k, name in ((2, "affine-loop-unroll-jam"), (1, "affine-loop-unroll"))
        )
        if len(jams) > 1 and self.trial(shape._replace(jam=jams[1])) is None:
            jams = [1]
        corners = {
            (j, u): self.trial(shape._replace(jam=j, unroll=u))
            for j, u in product(jams[:2], unrolls[:2])
        }
        figures = {
            place: trial.figures for place, trial in corners.items() if trial and trial.graphs
        }
        if len(figures) < len(corners):
            return
        growth = Growth(jams[:2][-1], unrolls[:2][-1], figures)
        timing = cache(growth.timing)
        for jam, unroll in product(jams, unrolls):
            ops = sum(growth.demand(jam, unroll).values())
            if ops <= self.most_ops and timing(jam, unroll).ii <= self.array.ctrl_mem_items:
                yield (
                    _score(summary.cycles(jam, unroll, timing), ops),
                    shape._replace(jam=jam, unroll=unroll),
                )

    def fits_as_written(self) -> bool:
        plain, largest = self.trials.get(Recipe()), self.array.ctrl_mem_items
        is_forced = any(trial and recipe.unroll > 1 for recipe, trial in self.trials.items())
        return bool(is_forced and plain and all(t.ii <= largest for t in plain.timings.values()))

    def best(self, to_beat: float | None) -> Recipe | None:
        """The fastest variant that maps, if it takes fewer cycles than `to_beat`."""
        trials = {recipe: trial for recipe, trial in self.trials.items() if trial}
        if self.options.unroll:
            trials = {r: t for r, t in trials.items() if r.unroll == self.options.unroll} or trials
        best, attempts = None, 0
        for recipe in sorted(trials, key=lambda r: _score(trials[r].cycles, trials[r].size)):
            trial = trials[recipe]
            if to_beat and (attempts >= _MOST_MAPPED or trial.cycles > _WORTH_TRYING * to_beat):
                continue
            attempts += 1
            try:
                trial.map(to_beat)
            except DoesNotFit as error:
                self.errors.append(error)
                continue
            if to_beat is None or trial.cycles < to_beat:
                best, to_beat = recipe, trial.cycles
        return best

    def report(self, best: Recipe | None) -> Iterator[str]:
        for recipe, trial in self.trials.items():
            if trial is not None:
                steps = ", ".join(
                    f"{key}={n}"
                    for key, n in recipe._asdict().items()
                    if n != getattr(Recipe(), key)
                )
                yield (
                    f"{location_of(self.nest)}: {steps or 'as written'}: {trial.size} ops, "
                    f"about {trial.cycles:,.0f} cycles{' (chosen)' * (recipe == best)}"
                )
