"""Lowers the recipes of one nest on slices, each recipe once."""

from __future__ import annotations

from functools import cache
from math import inf

from xdsl.dialects import affine
from xdsl.ir import Operation

from ...analysis.cost import expected_trips, surroundings_of
from ...analysis.loops import outermost_loops
from ...support.errors import NeuraError
from ..loops.nests import has_bounds_fixed_in, trip_count
from ..loops.trips import told_size
from .factors import Extent, NestSummary, ToldExtent
from .op_counts import OpCounts
from .recipe import Recipe, Transformer, chain_in
from .slice import Slice
from .trial import Figures, LaterPasses, Trial
from .variant import slice_of_nest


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


class VariantsTried:
    """Leaves the nest as it is. `nest` is its copy in a slice."""

    def __init__(self, nest: Operation, later: LaterPasses, transformer: Transformer) -> None:
        self._original = slice_of_nest(nest)
        (self.nest,) = outermost_loops(self._original.subject)
        self._later, self._transformer = later, transformer
        self.trials: dict[Recipe, Trial | None] = {}
        self.errors: list[NeuraError] = []
        self._reshaped: dict[Recipe, Slice | None] = {}
        self._summaries: dict[Recipe, NestSummary | None] = {}
        self._main_part = cache(lambda recipe: self._lower(recipe, main_only=True))
        self.counts = cache(lambda shape: OpCounts(self.chain(shape), later.array))

    def _slice(self, shape: Recipe) -> Slice | None:
        if shape not in self._reshaped:
            found = self._original.clone()
            applies = self._transformer.reshape(found.subject, shape)
            self._reshaped[shape] = found if applies else None
            self._summaries[shape] = _summary(found.subject, shape) if applies else None
        return self._reshaped[shape]

    def is_chain(self, shape: Recipe) -> bool:
        """Whether a shape that has been tried is one chain of loops."""
        return self._summaries[shape] is not None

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
        if not self._transformer.widen((copy := reshaped.clone()).subject, recipe, main_only):
            return None
        try:
            return Trial(copy, self._later)
        except NeuraError as error:
            self.errors.append(error)
            return None

    def cycles(self, recipe: Recipe) -> float:
        trial = self.trials.get(recipe)
        return trial.cycles if trial else inf

    def chain(self, recipe: Recipe) -> list[affine.ForOp]:
        reshaped = self._slice(recipe.shape)
        return chain_in(reshaped.subject) if reshaped else []

    def figures(self, recipe: Recipe) -> Figures | None:
        """Of the main kernel. Remainders do not bear on it, so they are not lowered for this."""
        recipe = recipe._replace(mask=recipe.mask and recipe.unroll > 1)
        kernels = self.summary(recipe).kernels(recipe.jam, recipe.unroll)
        if recipe not in self.trials and len(kernels) > 1:
            trial = self._main_part(recipe)
        else:
            trial = self.trial(recipe)
        return trial.figures if trial and trial.graphs else None
