"""The interface of mapping strategies, and what they share: options, statistics and the clock."""

from __future__ import annotations

import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple, TypeVar

from ..support.errors import NeuraError, did_you_mean
from .bounds import Bounds
from .graph import Mapping
from .problem import Problem

EFFORTS = ("low", "default", "high")
QUIET_SECONDS = 2.0
"""A search that ends sooner shows no progress."""


class Limits(NamedTuple):
    """Of a backtracking search. None is no limit."""

    locations: int | None
    depth: int | None

    def __str__(self) -> str:
        return f"({self.locations or 'all'}, {'all' if self.depth is None else self.depth})"


CONFIGS = {
    "simple": Limits(1, 1),
    "greedy": Limits(None, 1),
    "exhaustive": Limits(None, None),
    "customized": Limits(5, 3),
}
"""The searches that `backtrack-config` names."""


class Options(NamedTuple):
    strategy: str = "heuristic"
    limits: Limits | None = None
    """Replaces the limits of a backtracking strategy."""
    spatial_only: bool = False
    effort: str = "default"
    seed: int = 0
    min_ii: int = 1
    max_ii: int | None = None
    time_limit: float | None = None
    """In seconds. Only a search that reaches it can give another result on another machine."""
    progress: Callable[[str], None] | None = None
    """Is told now and then how a long search is doing."""


class Attempt:
    """The statistics of one II."""

    def __init__(self, ii: int) -> None:
        self.ii = ii
        self.found_by: str | None = None
        """The search, with its limits, that found a mapping."""
        self.counts = Counter[str]()
        self.shortage = ""
        """What ran out, if a search that failed can tell."""
        self.seconds = 0.0


class OutOfTime(Exception):
    """Ends a search at its time limit."""


class Search:
    """One run of a strategy on one problem."""

    def __init__(self, problem: Problem, bounds: Bounds, options: Options) -> None:
        self.problem, self.bounds, self.options = problem, bounds, options
        largest = problem.array.ctrl_mem_items
        self.iis = range(
            max(bounds.ii, options.min_ii), min(options.max_ii or largest, largest) + 1
        )
        self.attempts: list[Attempt] = []
        self.best: Mapping | None = None
        self.found_by = ""
        self.refuted: dict[int, int | None] = {}
        """The IIs shown infeasible: for schedules up to this long, or with None for any."""
        self._start = self._shown = time.monotonic()

    @property
    def attempt(self) -> Attempt:
        """The statistics of the II that is being tried."""
        return self.attempts[-1]

    def try_ii(self, ii: int, find: Callable[[int], Mapping | None]) -> bool:
        """Records what `find` does at one II. Returns whether a mapping at that II is known."""
        self.attempts.append(Attempt(ii))
        start = time.process_time()
        try:
            if mapping := find(ii):
                self.offer(mapping, self.attempt.found_by or self.options.strategy)
        finally:
            self.attempt.seconds = time.process_time() - start
        return self.best is not None and self.best.ii == ii

    def offer(self, mapping: Mapping, found_by: str) -> None:
        """Keeps a mapping if it has the lowest II so far, or that II and a shorter schedule."""
        graph, best = self.problem.graph, self.best
        if best is None or (mapping.ii, mapping.length(graph)) < (best.ii, best.length(graph)):
            self.best, self.found_by = mapping, found_by
            self.attempt.found_by = found_by

    def tick(self) -> None:
        """A search calls this often. It shows progress, and raises OutOfTime."""
        now, options = time.monotonic(), self.options
        if options.time_limit is not None and now - self._start > options.time_limit:
            raise OutOfTime
        if options.progress and now - self._start > QUIET_SECONDS and now - self._shown > 0.2:
            self._shown = now
            best = f", best {self.best.ii}" if self.best else ""
            options.progress(
                f"mapping {len(self.problem.graph.nodes)} ops: trying II {self.attempt.ii} "
                f"(bound {self.bounds.ii}{best}), {now - self._start:.0f} s"
            )


class Strategy(ABC):
    """A way to map. A subclass gives `map_at`; the legality check runs on whatever it returns."""

    def __init__(self, search: Search) -> None:
        self.search, self.problem, self.options = search, search.problem, search.options

    @abstractmethod
    def map_at(self, ii: int) -> Mapping | None:
        """A mapping at this II, or None to move on to the next."""

    def run(self) -> None:
        """Tries each II from the bound up."""
        for ii in self.search.iis:
            if self.search.try_ii(ii, self.map_at):
                return


_Strategy = TypeVar("_Strategy", bound=type[Strategy])
_STRATEGIES: dict[str, type[Strategy]] = {}
_BUILT_IN = {
    "heuristic": "neura.mapping.heuristic",
    "backtrack_mapping": "neura.mapping.backtracking",
    "exhaustive": "neura.mapping.exhaustive",
    "exact": "neura.mapping.exact",
}
"""The module that registers each, imported only when it is asked for."""


def register_strategy(name: str) -> Callable[[_Strategy], _Strategy]:
    """A class decorator that makes `mapping-strategy=<name>` work."""

    def register(strategy: _Strategy) -> _Strategy:
        _STRATEGIES[name] = strategy
        return strategy

    return register


def strategy_named(name: str) -> type[Strategy]:
    if name not in _STRATEGIES and name in _BUILT_IN:
        import_module(_BUILT_IN[name])
    if name not in _STRATEGIES:
        known = sorted({*_STRATEGIES, *_BUILT_IN})
        notes = did_you_mean(name, known) or [f"known: {', '.join(known)}"]
        raise NeuraError(f"unknown mapping strategy '{name}'", notes=notes)
    return _STRATEGIES[name]
