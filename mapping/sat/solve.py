"""Puts the two models to the solver, and records what it proves."""

from __future__ import annotations

from ..graph import Mapping
from ..problem import Problem
from ..search import Search
from .formula import Formula
from .routes import Routes
from .schedule import Schedule


def solve_schedule(
    search: Search, problem: Problem, ii: int, horizon: int, conflicts: int
) -> list[tuple[int, int]] | None:
    """A tile and a step for each op that leave every value time to travel."""
    schedule = Schedule(Formula(search.tick), problem, ii, horizon)
    return (
        schedule.places()
        if _solve(search, schedule, horizon, conflicts, "tiles near enough")
        else None
    )


def solve_mapping(
    search: Search, problem: Problem, ii: int, horizon: int, conflicts: int
) -> Mapping | None:
    routes = Routes(Schedule(Formula(search.tick), problem, ii, horizon))
    found = _solve(search, routes.schedule, horizon, conflicts, "enough links and registers")
    return routes.mapping() if found else None


def _solve(search: Search, schedule: Schedule, horizon: int, conflicts: int, lacking: str) -> bool:
    answer = schedule.formula.solve(conflicts)
    search.attempt.counts["conflicts"] += schedule.formula.conflicts
    if answer is False and schedule.problem is search.problem:
        search.refuted[schedule.ii] = horizon
        proof = f"the solver shows that no schedule of up to {horizon} steps has {lacking}"
        search.attempt.shortage = search.attempt.shortage or proof
    return bool(answer)
