"""The default strategy: a short greedy search, then negotiation, and a solver if that stalls."""

from __future__ import annotations

from itertools import chain
from random import Random
from typing import TYPE_CHECKING, NamedTuple

from .backtracking import Backtracker, Backtracking
from .bounds import windows
from .cuts import overloaded_cut
from .graph import Mapping
from .problem import Problem
from .regions import Regions
from .search import CONFIGS, Search, register_strategy

if TYPE_CHECKING:
    from .layout import Layout
    from .negotiation import Negotiation


class Budget(NamedTuple):
    """The work at one II. Moves and steps are for each op."""

    starts: int
    settling_moves: int
    patience: int
    shortening_patience: int
    conflicts: int
    solver_size: int
    """The largest model, in variables, that the solver is given."""


_BUDGETS = {
    "low": Budget(1, 40, 25, 0, 0, 0),
    "default": Budget(3, 60, 50, 8, 4_000, 20_000),
    "high": Budget(12, 150, 200, 60, 50_000, 150_000),
}
_GREEDY_UP_TO = 40
"""Ops. Above this the greedy search hardly ever meets the bound."""
_NEGOTIATION_UP_TO = 600
"""Tiles. The cost map grows with their square."""
_PLACED_FIRST_FROM = 150
"""Ops. From here on the tiles are found first, and then the steps."""
_LARGE = 300
"""Ops. From here on an II takes seconds."""
_FAILURES_BEFORE_STRIDING = 6


@register_strategy("heuristic")
class Heuristic(Backtracking):
    def __init__(self, search: Search) -> None:
        super().__init__(search)
        self.budget = _BUDGETS[self.options.effort]
        self.regions = Regions(self.problem, search.bounds)
        self.size = len(self.problem.graph.nodes)

    def run(self) -> None:
        search = self.search
        if self.options.limits:
            super().run()
            return
        if self.options.time_limit is not None and len(search.iis) > 1:
            search.try_ii(min(2 * search.iis.start + 1, search.iis[-1]), self._map_quickly)
        nearest = search.iis[:_FAILURES_BEFORE_STRIDING]
        if self.size >= _LARGE:
            from .lookahead import try_in_pairs

            found = try_in_pairs(search, nearest, self.map_at)
        else:
            found = any(search.try_ii(ii, self.map_at) for ii in nearest)
        if not found:
            self._stride(nearest[-1])
        search.trade_stalls(self.map_at)

    def _stride(self, failed: int) -> None:
        """Far above the bound: raises the II by a quarter at a time, then halves the last gap."""
        search = self.search
        while failed < (top := search.best.ii - 1 if search.best else search.iis[-1]):
            ii = (failed + top + 1) // 2 if search.best else min(top, failed + 1 + failed // 4)
            if not search.try_ii(ii, self.map_at):
                failed = ii

    def _map_quickly(self, ii: int) -> Mapping | None:
        """A mapping at low effort, to fall back on if the time runs out."""
        return self._map_region(self.regions.first(ii), ii, _BUDGETS["low"])

    def map_at(self, ii: int) -> Mapping | None:
        search = self.search
        if self.options.limits:
            return super().map_at(ii)
        if shortage := overloaded_cut(self.problem, ii):
            search.attempt.shortage, search.refuted[ii] = shortage, None
            return None
        if found := self._map_region(self.regions.first(ii), ii, self.budget):
            return found
        for region in self.regions.others(ii) if ii not in search.refuted else ():
            if not overloaded_cut(region, ii) and (
                found := self._map_region(region, ii, self.budget)
            ):
                return found
        return None

    def _map_region(self, region: Problem, ii: int, budget: Budget) -> Mapping | None:
        search, graph = self.search, region.graph
        greedy, is_huge = None, len(region.tiles) > _NEGOTIATION_UP_TO
        if self.size <= _GREEDY_UP_TO or is_huge:
            candidates = (100 if is_huge else 4) * self.size + 20
            greedy = Backtracker(search, region, ii).run(CONFIGS["greedy"], candidates)
        if greedy:
            search.offer(greedy, f"backtracking {CONFIGS['greedy']}")
            if not search.stalls and (
                not budget.shortening_patience or greedy.length(graph) <= windows(graph, ii).length
            ):
                return greedy
        if is_huge:
            return greedy
        return self._negotiate(region, ii, budget) or greedy or self._solve(region, ii, budget)

    def _negotiate(self, region: Problem, ii: int, budget: Budget) -> Mapping | None:
        from .annealing import anneal, settle
        from .layout import Layout
        from .negotiation import Negotiation
        from .placement import place_and_refine

        search, near = self.search, 3 + self.size // 40
        for start in range(budget.starts if self.size < _LARGE else 1 + budget.starts // 4):
            search.attempt.counts["starts"] += 1
            layout = Layout(region, ii, Random(f"{self.options.seed} {start}"))
            layout.stall_weight >>= 2 * start  # to stall is better than to miss the II
            sweeps = min(12 + self.size // 5, 200) * min(start + 1, 4)
            if self.size >= _PLACED_FIRST_FROM:
                place_and_refine(layout, sweeps, search.tick)
            else:
                anneal(layout, sweeps, search.tick)
            settle(layout, budget.settling_moves, search.tick)
            guided = start == 1 and layout.faults and self._ask_solver(layout, budget)
            if ii in search.refuted:
                return None
            if layout.faults > near:
                search.attempt.shortage = layout.shortage()
                continue
            negotiation = Negotiation(layout, search.tick)
            if found := negotiation.run(budget.patience):
                name = "negotiation from the solver's schedule" if guided else "negotiation"
                return self._improve(negotiation, found, name, budget.shortening_patience)
            search.attempt.shortage = negotiation.shortage
            if negotiation.fewest_faults > near + budget.starts // 4:
                return None
        return None

    def _improve(
        self, negotiation: Negotiation, first: Mapping, name: str, patience: int
    ) -> Mapping:
        """Offers a mapping, and those with fewer stalls or steps that follow from it."""
        banks, found = negotiation.layout.banks, first
        better = chain(negotiation.spread(patience), negotiation.shorten(first, patience))
        for found in chain([first], better if patience else ()):
            self.search.offer(found, name, banks.starts if banks else ())
        return found

    def _ask_solver(self, layout: Layout, budget: Budget) -> bool:
        """Has the solver find the tiles and steps that annealing missed, or show there are none."""
        region, ii = layout.problem, layout.ii
        horizon = region.horizon(ii)
        if sum(map(len, region.allowed)) * (horizon - layout.shortest) > 2 * budget.solver_size:
            return False
        from .sat.solve import solve_schedule

        if places := solve_schedule(self.search, region, ii, horizon, budget.conflicts):
            layout.adopt(places, horizon)
        return bool(places)

    def _solve(self, region: Problem, ii: int, budget: Budget) -> Mapping | None:
        """On a small problem the complete model finds what negotiation missed."""
        if not budget.conflicts or ii in self.search.refuted:
            return None
        from .sat.routes import model_size
        from .sat.solve import solve_mapping

        if model_size(region, ii, horizon := region.horizon(ii)) > budget.solver_size:
            return None
        if found := solve_mapping(self.search, region, ii, horizon, budget.conflicts):
            self.search.offer(found, "the complete SAT model")
        return found
