"""A tile and a step for each op, with time for every value to cross the links between.

Every legal mapping that fits the horizon satisfies these clauses, unless it stalls in each round.
So if they cannot hold, the II is infeasible. Whether the values also find free links is left to
`routes.py` or the router.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection

from ..bounds import windows
from ..problem import UNREACHABLE, Problem
from ..traffic import fixed_banks
from .formula import FALSE, TRUE, Formula


class Schedule:
    def __init__(self, formula: Formula, problem: Problem, ii: int, horizon: int) -> None:
        self.formula, self.problem, self.ii = formula, problem, ii
        earliest, latest, shortest = windows(problem.graph, ii)
        self.steps = [
            range(a, min(b + horizon - shortest, problem.last_step(ii)) + 1)
            for a, b in zip(earliest, latest, strict=True)
        ]
        """When each op may start."""
        self.on = [{tile: formula.variable() for tile in own} for own in problem.allowed]
        self._later = [[formula.variable() for _ in steps[1:]] for steps in self.steps]
        self.at: list[dict[tuple[int, int], int]] = []
        """For each op, by tile and step."""
        cells: dict[tuple[int, int, int], list[int]] = defaultdict(list)
        for node in range(len(self.steps)):
            formula.tick()
            self._place(node)
            for (tile, step), literal in self.at[node].items():
                for part, after in problem.claims[node]:
                    cells[part, tile, (step + after) % problem.period(ii)].append(literal)
        for users in cells.values():
            formula.at_most(1, users)
        for bank in fixed_banks(problem.graph.traffic) if problem.graph.traffic else ():
            self._share_bank(dict.fromkeys(access.node for access in bank.accesses))
        for edge, offset in enumerate(problem.offsets(ii)):
            formula.tick()
            self._leave_time(edge, offset)
        # A mapping shifted in time is the same mapping.
        formula.require(*(-self.from_step(node, 1) for node in range(len(self.steps))))

    def from_step(self, node: int, step: int) -> int:
        """The literal that says that an op starts at `step` or later."""
        steps = self.steps[node]
        if step <= steps.start:
            return TRUE
        return self._later[node][step - steps.start - 1] if step < steps.stop else FALSE

    def _place(self, node: int) -> None:
        formula, on = self.formula, self.on[node]
        formula.require(*on.values())
        formula.at_most(1, list(on.values()))
        at = {}
        for step in self.steps[node]:
            begun, later = self.from_step(node, step), self.from_step(node, step + 1)
            formula.require(-later, begun)
            for tile, there in on.items():
                both = at[tile, step] = formula.variable()
                formula.require(-there, -begun, later, both)
                for implied in (there, begun, -later):
                    formula.require(-both, implied)
        formula.require(*at.values())
        self.at.append(at)

    def _share_bank(self, nodes: Collection[int]) -> None:
        """Spreads one bank's accesses over the slots. A stall that is certain costs a whole II."""
        slots: list[list[int]] = [[] for _ in range(self.ii)]
        for node in nodes:
            for (_, step), literal in self.at[node].items():
                slots[step % self.ii].append(literal)
        for users in slots if not self.problem.spatial_only and len(nodes) <= self.ii else ():
            self.formula.at_most(1, users)

    def _leave_time(self, edge: int, offset: int) -> None:
        formula, problem = self.formula, self.problem
        source, target, *_ = problem.graph.edges[edge]
        is_value = problem.graph.edges[edge].is_value
        self._span_at_least(TRUE, source, target, is_value - offset)
        if not is_value or source == target:
            return
        far: dict[int, int] = {}
        """For a number of hops, the literal that says the two ops are at least so far apart."""
        for end, other, hops_of in (
            (source, target, problem.hops_from),
            (target, source, problem.hops_to),
        ):
            for tile, here in self.on[end].items():
                hops = hops_of[tile]
                for least in sorted({hops[k] for k in self.on[other]} - {0, 1}):
                    if least not in far:
                        far[least] = FALSE if least >= UNREACHABLE else formula.variable()
                        self._span_at_least(far[least], source, target, least - offset)
                    nearer = (there for k, there in self.on[other].items() if hops[k] < least)
                    formula.require(-here, far[least], *nearer)

    def _span_at_least(self, condition: int, source: int, target: int, steps: int) -> None:
        for step in self.steps[source]:
            self.formula.require(
                -condition, -self.from_step(source, step), self.from_step(target, step + steps)
            )

    def places(self) -> list[tuple[int, int]]:
        """Each op's tile and step in the solution."""
        return [next(place for place, k in at.items() if self.formula.holds(k)) for at in self.at]
