"""Clauses for CaDiCaL, solved under a budget of conflicts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import combinations

import pysolvers
from pysat.card import CardEnc, EncType
from pysat.solvers import Cadical153

TRUE, FALSE = 1, -1
_CONFLICTS_PER_TICK = 2000
_PAIRWISE_UP_TO = 5


class Formula:
    """A literal is a variable's number, or its negation. Variable 1 is always true."""

    def __init__(self, tick: Callable[[], None]) -> None:
        self.tick = tick
        """Is called often while the formula is built and solved, and may raise."""
        self._solver = Cadical153(bootstrap_with=[[TRUE]])
        self._top = TRUE
        self._true: set[int] = set()

    def variable(self) -> int:
        self._top += 1
        return self._top

    def require(self, *literals: int) -> None:
        """At least one of the literals holds."""
        if TRUE not in literals:
            self._solver.add_clause(literals or [FALSE])

    def at_most(self, limit: int, literals: Sequence[int], condition: int = TRUE) -> None:
        if len(literals) <= limit:
            return
        clauses: Iterable[Sequence[int]] = combinations([-k for k in literals], limit + 1)
        if limit and len(literals) > _PAIRWISE_UP_TO:
            encoded = CardEnc.atmost(list(literals), limit, self._top, encoding=EncType.seqcounter)
            clauses, self._top = encoded.clauses, max(self._top, encoded.nv)
        for clause in clauses:
            self._solver.add_clause(clause if condition == TRUE else [-condition, *clause])

    def solve(self, conflicts: int) -> bool | None:
        """Whether the clauses can all hold; None if the budget ran out first."""
        for spent in range(0, conflicts, _CONFLICTS_PER_TICK):
            self.tick()
            self._solver.conf_budget(min(_CONFLICTS_PER_TICK, conflicts - spent))
            try:
                answer: bool | None = self._solver.solve_limited()
            except pysolvers.error:  # how the solver reports Ctrl-C
                raise KeyboardInterrupt from None
            if answer:
                self._true = set(self._solver.get_model())
            if answer is not None:
                return answer
        return None

    @property
    def conflicts(self) -> int:
        return int(self._solver.accum_stats()["conflicts"])

    def holds(self, literal: int) -> bool:
        """Whether a literal is true in the solution."""
        return literal in self._true
