"""`mapping-strategy=exhaustive`: complete searches, on a budget, below the default's II."""

from __future__ import annotations

from typing import NamedTuple

from .backtracking import Backtracker, Backtracking
from .bounds import windows
from .graph import Mapping
from .heuristic import Heuristic
from .search import CONFIGS, register_strategy


class Budget(NamedTuple):
    """The work at one II."""

    candidates: int
    conflicts: int
    solver_size: int
    """The largest model, in variables, that the solver is given."""


_BUDGETS = {
    "low": Budget(500, 2_000, 20_000),
    "default": Budget(2_000, 10_000, 60_000),
    "high": Budget(100_000, 200_000, 500_000),
}


@register_strategy("exhaustive")
class Exhaustive(Backtracking):
    """Starts from the default strategy's mapping, and lowers the II until a search fails.

    A loop of n rounds takes `length + (n - 1) * II` cycles. So a lower II is taken only with a
    schedule that is no longer, which makes it faster for every n.
    """

    limits = CONFIGS["exhaustive"]

    def run(self) -> None:
        search = self.search
        if self.options.limits:
            super().run()
            return
        Heuristic(search).run()
        for ii in reversed(range(search.iis.start, search.lowest_ii)):
            if ii in search.refuted or not search.try_ii(ii, self._improve):
                return

    def _improve(self, ii: int) -> Mapping | None:
        from .sat.routes import model_size
        from .sat.solve import solve_mapping

        search, problem, budget = self.search, self.problem, _BUDGETS[self.options.effort]
        longest = search.best.length(problem.graph) if search.best else problem.horizon(ii)
        if windows(problem.graph, ii).length > longest:
            search.attempt.shortage = f"no schedule is as short as {longest} steps"
            return None
        found = Backtracker(search, problem, ii, self.award).run(self.limits, budget.candidates)
        if found and found.length(problem.graph) <= longest:
            search.offer(found, f"backtracking {self.limits}")
            return found
        if model_size(problem, ii, longest) > budget.solver_size:
            return None
        if found := solve_mapping(search, problem, ii, longest, budget.conflicts):
            search.offer(found, "the complete SAT model")
        return found
