"""Searches the recipes of a nest with the cost model, and maps only the best few."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from itertools import product
from math import inf, prod

from xdsl.ir import Operation

from neura.analysis.cost import expected_trips
from neura.analysis.loops import contains_loop, outermost_loops
from neura.dialects.location import location_of
from neura.driver.kernel_mapper import KernelMapper
from neura.driver.options import CompileOptions
from neura.driver.variants.factors import Extent, Growth, Outline
from neura.driver.variants.recipe import Recipe, chain_of, is_branching, reshape, widen
from neura.driver.variants.trial import Trial
from neura.mapping.graph import DoesNotFit
from neura.support.errors import NeuraError
from neura.transforms.editing import op_count
from neura.transforms.fusion.split_vectors import has_split_division
from neura.transforms.loops.indirect_updates import MOST_MERGED, indirect_updates
from neura.transforms.loops.nests import body_ops, has_bounds_fixed_in, trip_count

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


class NestSearch:
    def __init__(self, nest: Operation, mapper: KernelMapper, options: CompileOptions) -> None:
        self.nest, self.mapper, self.options = nest, mapper, options
        self.trials: dict[Recipe, Trial | None] = {}
        self.outlines: dict[Recipe, Outline] = {}
        self.errors: list[NeuraError] = []
        tiles = len(mapper.array.tiles)
        self.most_ops = min(max(24, 6 * tiles), 160, tiles * mapper.array.ctrl_mem_items)

    def trial(self, recipe: Recipe) -> Trial | None:
        """The nest, transformed and lowered. None if the recipe does not apply to it."""
        if recipe not in self.trials:
            trial = Trial(self.nest, recipe, self.mapper)
            self.trials[recipe] = trial if self._lower(trial) else None
            if self.trials[recipe] is None:
                trial.discard()
        return self.trials[recipe]

    def _lower(self, trial: Trial) -> bool:
        if not reshape(trial.task, recipe := trial.recipe):
            return False
        if (nests := outermost_loops(trial.task)) and (chain := chain_of(nests[0])):
            counts = [(trip_count(loop), loop) for loop in chain]
            extents = [Extent(n or expected_trips(loop), n is not None) for n, loop in counts]
            # The host also runs each loop that a bound inside it depends on.
            moving = (
                k + 1
                for k, a in enumerate(chain)
                for b in chain[k + 1 :]
                if not has_bounds_fixed_in(b, a)
            )
            self.outlines[recipe] = Outline(
                recipe._replace(host=max(recipe.host, *moving, 0)), extents
            )
        if not widen(trial.task, recipe, self.options.fast_math):
            return False
        try:
            trial.lower()
        except NeuraError as error:
            self.errors.append(error)
            return False
        return True

    def explore(self) -> None:
        """Lowers the variants that are worth it."""
        if is_branching(self.nest) and op_count(self.nest) > _HOPELESS * self.most_ops:
            return
        plain = self.trial(Recipe())
        if plain and not plain.kernels:
            return
        if contains_loop(self.nest) and not (plain and plain.kernels[0].parent_op() is plain.task):
            self.trial(Recipe(ordinary=True))
        if Recipe() not in self.outlines:
            return
        predictions = [p for shape in self._shapes() for p in self._predictions(shape)]
        for score, recipe in sorted(predictions)[:_MOST_ESTIMATED]:
            if self.options.unroll or score < _WORTH_TRYING * self._best_score():
                self.trial(recipe)

    def _best_score(self) -> float:
        return min((_score(t.cycles, t.size) for t in self.trials.values() if t), default=inf)

    def _shapes(self) -> Iterator[Recipe]:
        """The recipes with no factors that apply."""
        reloaded = self.trial(Recipe(reload=True))
        start = Recipe(reload=reloaded is not None)
        for shape in (start, start._replace(swap=True), *self._dissolved(start)):
            if (trial := self.trial(shape)) is None or shape not in self.outlines:
                continue
            yield shape
            outline = self.outlines[shape]
            for host in range(
                max(outline.recipe.host + 1, len(outline.extents) - 2), len(outline.extents)
            ):
                # The host's loop may allow any factor, or cut a recurrence through memory.
                is_awkward = len(outline.factors(host)) < 2 and outline.extents[host].trips > 3
                if is_awkward or trial.figures.recurrence > 2 or self.options.unroll:
                    yield shape._replace(host=host)

    def _dissolved(self, start: Recipe) -> list[Recipe]:
        """The recipe that removes as many short inner loops as leave a small body."""
        outline, found = self.outlines[start], []
        body = len(body_ops(chain_of(self.nest)[-1]))
        for depth in range(1, len(outline.extents) - outline.recipe.host):
            inner = outline.extents[-depth:]
            if (
                all(e.is_known for e in inner)
                and prod(e.trips for e in inner) * body <= self.most_ops * 3 // 4
            ):
                found = [start._replace(dissolve=depth)]
        return [] if self.options.unroll else found

    def _most_trips(self, shape: Recipe) -> float:
        trips, is_known = self.outlines[shape].extents[-1]
        return trips if is_known else inf

    def _check_room(self, base: Trial, factor: float) -> None:
        """Refuses a forced factor that is far too large, before any copy is made."""
        room = len(self.mapper.array.tiles) * self.mapper.array.ctrl_mem_items
        if base.size <= room and factor > room:
            message = f"{factor} copies of this loop cannot fit the array's {room} slots"
            raise DoesNotFit(message, location_of(self.nest))

    def _predictions(self, shape: Recipe) -> Iterator[tuple[float, Recipe]]:
        if (base := self.trial(shape)) is None or not base.kernels:
            return
        if self.options.unroll:
            self._check_room(base, min(self.options.unroll, self._most_trips(shape)))
            forced = self.trial(shape._replace(unroll=self.options.unroll))
            yield from [(forced.cycles, forced.recipe)] if forced else []
            return
        if has_split_division(self.nest, self.mapper.array):
            return  # the file says how many dividers an iteration is to use
        outline, room = self.outlines[shape], 2 * self.most_ops // max(1, base.size)
        if any(indirect_updates(chain_of(self.nest)[-1])):
            room = min(room, MOST_MERGED)
        depth = len(outline.extents)
        jams, unrolls = (
            [n for n in outline.factors(depth - k) if n <= room] or [1] for k in (2, 1)
        )
        if len(jams) > 1 and self.trial(shape._replace(jam=jams[1])) is None:
            jams = [1]
        corners = {
            (j, u): self.trial(shape._replace(jam=j, unroll=u))
            for j, u in product(jams[:2], unrolls[:2])
        }
        figures = {
            place: trial.figures for place, trial in corners.items() if trial and trial.kernels
        }
        if len(figures) < len(corners):
            return
        growth = Growth(jams[:2][-1], unrolls[:2][-1], figures)
        timing = cache(growth.timing)
        for jam, unroll in product(jams, unrolls):
            ops = sum(growth.demand(jam, unroll).values())
            if ops <= self.most_ops and timing(jam, unroll).ii <= self.mapper.array.ctrl_mem_items:
                yield (
                    _score(outline.cycles(jam, unroll, timing), ops),
                    shape._replace(jam=jam, unroll=unroll),
                )

    def fits_as_written(self) -> bool:
        plain, largest = self.trials.get(Recipe()), self.mapper.array.ctrl_mem_items
        is_forced = any(trial and trial.recipe.unroll > 1 for trial in self.trials.values())
        return bool(is_forced and plain and all(t.ii <= largest for t in plain.timings.values()))

    def best(self, rival: Trial | None) -> Trial | None:
        """The fastest of `rival`, which is mapped already, and the variants that map."""
        trials = [trial for trial in self.trials.values() if trial]
        if self.options.unroll and (
            forced := [t for t in trials if t.recipe.unroll == self.options.unroll]
        ):
            trials = forced
        best, attempts = rival, 0
        for trial in sorted(trials, key=lambda trial: _score(trial.cycles, trial.size)):
            if best and (attempts >= _MOST_MAPPED or trial.cycles > _WORTH_TRYING * best.cycles):
                continue
            attempts += 1
            try:
                trial.map(best.cycles if best else None)
            except DoesNotFit as error:
                self.errors.append(error)
                continue
            best = trial if best is None or trial.cycles < best.cycles else best
        return best
