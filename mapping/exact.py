"""`mapping-strategy=exact`: the least II, with a proof where the budget allows one."""

from __future__ import annotations

from .graph import Mapping
from .heuristic import Heuristic
from .sat.routes import model_size
from .sat.solve import solve_mapping, solve_schedule
from .search import Strategy, register_strategy

_CONFLICTS = {"low": 10_000, "default": 200_000, "high": 5_000_000}
"""For each II."""
_MAX_VARIABLES = 1_500_000


@register_strategy("exact")
class Exact(Strategy):
    """The default strategy gives a mapping to fall back on; the solver decides each II below it."""

    def run(self) -> None:
        search = self.search
        Heuristic(search).run()
        for ii in range(search.iis.start, search.lowest_ii):
            if ii not in search.refuted and search.try_ii(ii, self.map_at):
                return

    def map_at(self, ii: int) -> Mapping | None:
        search, problem = self.search, self.problem
        horizon, conflicts = problem.horizon(ii), _CONFLICTS[self.options.effort]
        if model_size(problem, ii, horizon) > _MAX_VARIABLES:
            search.attempt.shortage = f"the SAT model would have over {_MAX_VARIABLES} variables"
            return None
        # The smaller model often refutes an II much sooner.
        solve_schedule(search, problem, ii, horizon, conflicts // 10)
        if ii in search.refuted:
            return None
        if found := solve_mapping(search, problem, ii, horizon, conflicts):
            search.offer(found, "the complete SAT model")
        return found
