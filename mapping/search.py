"""The interface of mapping strategies, and what they share: options, statistics and the clock."""

from __future__ import annotations

import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import NamedTuple, TypeVar

from ..support.errors import require_known
from ..target.timing import Timing
from .bounds import Bounds
from .graph import Mapping
from .legality import violations
from .problem import Problem

EFFORTS = ("low", "default", "high")
QUIET_SECONDS = 2.0
"""A search that ends sooner shows no progress."""
_WORTH_ANOTHER_II = 0.98
"""A higher II is tried if it may take this share of the cycles or less."""
_LUCK = 0.6
"""It may have this share of its likely stalls."""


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
        room = problem.array.ctrl_mem_items
        largest = min(options.max_ii or room, room)
        self.least_ii = bounds.ii if options.spatial_only else bounds.with_banks(largest)
        self.raised_by: str | None = None
        """The key of an instruction limit for which the search starts above the bound."""
        first = max(self.least_ii, options.min_ii)
        while first <= largest and (key := problem.barring_limit(first)):
            first, self.raised_by = first + 1, key
        self.iis = range(first, largest + 1)
        self.attempts: list[Attempt] = []
        self.best: Mapping | None = None
        self.found_by = ""
        self.stalls = 0.0
        """The cycles for which the best mapping is expected to stall in a round."""
        self.offsets: Sequence[int] = ()
        """The places of the objects for which it stalls so little."""
        self.lowest_ii = self.iis.stop
        """Of all mappings so far. One with a higher II is the best if it stalls much less."""
        self._last_ii = 0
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
        return self.best is not None and ii in (self.best.ii, self._last_ii)

    def offer(self, mapping: Mapping, found_by: str, offsets: Sequence[int] = ()) -> None:
        """Keeps a mapping if it has the lowest II so far, or that II and a shorter schedule.

        On banks it keeps the fastest. `offsets` are where the search took the objects to be.
        """
        if broken := self._broken_limit(mapping):
            self.attempt.shortage = broken
            return
        stalls, best = 0.0, self.best
        if (traffic := self.problem.graph.traffic) and mapping is not best:
            from .stalls import table_of

            table = table_of(traffic, mapping.ii, [time for _, time in mapping.places], offsets)
            table.place_objects()
            stalls, offsets = table.stalls, tuple(table.starts)
        self.lowest_ii, self._last_ii = min(self.lowest_ii, mapping.ii), mapping.ii
        if best is None or (
            mapping is not best and self._rank(mapping, stalls) < self._rank(best, self.stalls)
        ):
            self.best, self.found_by, self.stalls, self.offsets = mapping, found_by, stalls, offsets
            self.attempt.found_by = found_by

    def _broken_limit(self, mapping: Mapping) -> str | None:
        """A strategy need not know of instruction limits: it is asked again at the next II.

        A mapping that breaks any other rule is a fault in the strategy, which the mapper reports.
        """
        graph, array = self.problem.graph, self.problem.array
        if mapping is self.best or not array.limits.are_set:
            return None
        found = violations(graph, array, mapping, self.options.spatial_only)
        return found[0].message if found and found[0].is_limit else None

    def _rank(self, mapping: Mapping, stalls: float) -> tuple[float, int]:
        graph = self.problem.graph
        timing = Timing(mapping.ii, mapping.length(graph), stalls=stalls)
        return (self._cycles(timing), timing.ii) if graph.traffic else (timing.ii, timing.length)

    def _cycles(self, timing: Timing) -> float:
        """Of one launch on banks, with the loading of its configuration."""
        graph, rule = self.problem.graph, self.problem.array.timing_rule
        rounds = graph.traffic.rounds if graph.traffic else 1
        return rule.load(timing) + rule.launch(timing, rounds) + rule.stalled(timing, rounds)

    def trade_stalls(self, find: Callable[[int], Mapping | None]) -> None:
        """Raises the II for as long as that saves more stalls than it costs."""
        while (best := self.best) and self.stalls > 1 and (ii := best.ii + 1) in self.iis:
            from .stalls import likely_stalls

            stalls = _LUCK * likely_stalls(graph := self.problem.graph, ii)
            hoped = self._cycles(Timing(ii, best.length(graph), stalls=stalls))
            is_worth_it = hoped <= _WORTH_ANOTHER_II * self._rank(best, self.stalls)[0]
            if not (is_worth_it and self.try_ii(ii, find)) or self.best is best:
                return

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
                f"(bound {self.least_ii}{best}), {now - self._start:.0f} s"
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
                break
        self.search.trade_stalls(self.map_at)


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
    require_known("mapping strategy", name, {*_STRATEGIES, *_BUILT_IN})
    return _STRATEGIES[name]
