"""The default strategy."""

from __future__ import annotations

from neura.mapping.backtracking import Backtracker, Backtracking
from neura.mapping.bounds import windows
from neura.mapping.graph import Mapping
from neura.mapping.search import CONFIGS, register_strategy


@register_strategy("heuristic")
class Heuristic(Backtracking):
    def map_at(self, ii: int) -> Mapping | None:
        if self.options.limits:
            return super().map_at(ii)
        graph, search = self.problem.graph, self.search
        size = len(graph.nodes)
        if size < 40 and (found := Backtracker(search, ii).run(CONFIGS["greedy"], 4 * size + 20)):
            search.offer(found, "backtracking (all, 1)")
            if found.length(graph) <= windows(graph, ii).length + 1:
                return found
        from neura.mapping.negotiation import Negotiation

        for seed in range(2 if size < 300 else 1):
            if found := Negotiation(self.problem, ii, self.options.seed + seed).run():
                search.offer(found, "negotiation")
                return found
        return None
