"""Places ops one at a time, best award first, and undoes earlier ones when an op finds no place."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import islice, takewhile
from typing import TYPE_CHECKING

from .award import Award
from .bounds import windows
from .graph import Mapping
from .problem import NO_DEADLINE, UNREACHABLE, Problem
from .registers import finish
from .resources import Resources
from .router import Router
from .search import CONFIGS, Limits, Search, Strategy, register_strategy
from .traffic import Traffic

if TYPE_CHECKING:
    from .stalls import BankTable

_BUDGETS = {"low": 10_000, "default": 100_000, "high": None}
"""The candidates that a search may try at one II."""


def _bank_table(traffic: Traffic, ii: int) -> BankTable:
    """Objects that are not placed yet are taken to start evenly spread over the banks."""
    from .stalls import BankTable

    table, period = BankTable(traffic, ii), traffic.memory.period
    for k, (offset, alignment) in enumerate(traffic.objects):
        if offset is None:
            table.move_object(k, k * period // len(traffic.objects) // alignment * alignment)
    return table


class Backtracker:
    """One search at one II. Every change goes on a trail, from which it is undone."""

    def __init__(
        self, search: Search, problem: Problem, ii: int, award: Award | None = None
    ) -> None:
        self.search, self.problem, self.ii, self.award = search, problem, ii, award or Award()
        self.graph, self.offsets = problem.graph, problem.offsets(ii)
        self.earliest, self.latest, _ = windows(self.graph, ii)
        self.resources = Resources(problem, ii)
        self.router = Router(problem, self.resources)
        count = len(self.graph.nodes)
        self.tiles, self.times = [-1] * count, [0] * count
        self.deadlines = [NO_DEADLINE] * count
        """The last step at which each op still reaches the placed ops that depend on it."""
        self.trail: list[list[tuple[int, int]]] = []
        """For each placed op, the deadlines that it moved and what they were."""
        self.busy: set[tuple[int, int, int]] = set()
        self.banks = self.graph.traffic and _bank_table(self.graph.traffic, ii)
        self.load = self._promised_load()
        self.order = sorted(range(count), key=self.latest.__getitem__)
        """By their steps in the shortest schedule, so producers come before their consumers."""

    def _promised_load(self) -> list[float]:
        load = [0.0] * len(self.problem.tiles)
        for allowed, ops in Counter(map(tuple, self.problem.allowed)).items():
            for tile in allowed:
                load[tile] += ops / len(allowed)
        return load

    def run(self, limits: Limits, budget: int | None) -> Mapping | None:
        counts = self.search.attempt.counts
        untried = [self._enter(0, limits)]
        deepest = tried = 0
        while untried and (budget is None or tried < budget):
            level = len(untried) - 1
            node = self.order[level]
            if (place := next(untried[level], None)) is None:
                untried.pop()
                if not level or (limits.depth is not None and deepest - level >= limits.depth):
                    break
                counts["backtracks"] += 1
                self._undo(self.order[level - 1])
                continue
            tried += 1
            counts["candidates"] += 1
            self.search.tick()
            if not self._place(node, *place):
                continue
            if level + 1 < len(self.order):
                deepest = max(deepest, level + 1)
                untried.append(self._enter(level + 1, limits))
            elif isinstance(found := finish(self.router, self.tiles, self.times), Mapping):
                return found
            else:
                self._undo(node)
        stuck = self.graph.nodes[self.order[deepest]].name
        self.search.attempt.shortage = (
            f"the search spent its budget of {budget} candidates"
            if tried == budget
            else f"the search {limits} found no free tile with routes for '{stuck}'"
        )
        return None

    def _enter(self, level: int, limits: Limits) -> Iterator[tuple[int, int]]:
        """Of the ops of the next step, brings forward the one whose recurrence is most pressing."""
        order, step = self.order, self.latest[self.order[level]]
        peers = takewhile(lambda k: self.latest[order[k]] == step, range(level, len(order)))
        next_up = min(
            peers, key=lambda k: (self.deadlines[order[k]], -self.earliest[order[k]], order[k])
        )
        order[level], order[next_up] = order[next_up], order[level]
        return islice(self._candidates(order[level]), limits.locations)

    def _cells(self, node: int, tile: int, time: int) -> list[tuple[int, int, int]]:
        period = self.problem.period(self.ii)
        return [(part, tile, (time + step) % period) for part, step in self.problem.claims[node]]

    def _candidates(self, node: int) -> Iterator[tuple[int, int]]:
        """The free places that the op's placed neighbours can reach in time, best first."""
        problem, award, deadline = self.problem, self.award, self.deadlines[node]
        inputs, outputs = self._placed_neighbours(node)
        soonest = max([self.earliest[node], *(time + bool(hops) for time, hops in inputs)])
        target, finish = max(soonest, self.latest[node]), self.graph.nodes[node].latency - 1
        cutoff = min(deadline, self.router.last_move)
        ranked, stalls = [], dict[int, float]()
        for tile in problem.allowed[node]:
            first = max([soonest, *(time + hops[tile] for time, hops in inputs if hops)])
            last = min([cutoff, *(time - hops[tile] for time, hops in outputs if hops)])
            if first >= UNREACHABLE:
                continue
            of_tile = award.of_tile(
                sum(hops[tile] for _, hops in inputs if hops),
                sum(hops[tile] for _, hops in outputs if hops),
                self.load[tile] / self.ii,
            )
            for time in range(first, min(last, max(first, target) + self.ii) + 1):
                if self.busy.isdisjoint(self._cells(node, tile, time)):
                    of_step = award.of_step(
                        time - target, (time - soonest) / (deadline - soonest + 1)
                    )
                    if self.banks:
                        if time not in stalls:
                            (stalls[time],) = self.banks.added_stalls(node, range(time, time + 1))
                        of_step -= award.stalls * stalls[time]
                    jam = award.congestion * self._busy_links(tile, time + finish)
                    ranked.append(
                        (jam - of_tile - of_step, -len(problem.leaving[tile]), tile, time)
                    )
        return ((tile, time) for _, _, tile, time in sorted(ranked))

    def _placed_neighbours(
        self, node: int
    ) -> tuple[list[tuple[int, list[int] | None]], list[tuple[int, list[int] | None]]]:
        """For each edge in and out: the op's step for a span of 0, and the hops that it needs."""
        inputs, outputs, problem = [], [], self.problem
        for k in problem.edges_at[node]:
            edge = self.graph.edges[k]
            if (tile := self.tiles[edge.source]) >= 0:
                hops = problem.hops_from[tile] if edge.is_value else None
                inputs.append((self.times[edge.source] - self.offsets[k], hops))
            elif (tile := self.tiles[edge.target]) >= 0:
                hops = problem.hops_to[tile] if edge.is_value else None
                outputs.append((self.times[edge.target] + self.offsets[k], hops))
        return inputs, outputs

    def _busy_links(self, tile: int, time: int) -> float:
        wires, room, slots = self.problem.leaving[tile], self.resources.room, self.resources.link
        return sum([not room[slots[wire.link][time % self.ii]] for wire in wires]) / (
            len(wires) or 1
        )

    def _place(self, node: int, tile: int, time: int) -> bool:
        """Puts an op down and routes its edges to placed ops, or leaves all as it was."""
        self.tiles[node], self.times[node] = tile, time
        self.busy.update(self._cells(node, tile, time))
        self._shift_load(node, 1)
        if self.banks:
            self.banks.add(node, time)
        self.trail.append([])
        if self.router.seat(node, (tile, time)):
            self._undo(node)
            return False
        for k in sorted(self.problem.edges_at[node], key=self._span):
            edge = self.graph.edges[k]
            if not edge.is_value or min(self.tiles[edge.source], self.tiles[edge.target]) < 0:
                continue
            if self.router.connect(k, self.tiles, self.times) is None or self.resources.overused:
                self._undo(node)
                return False
        self._tighten_deadlines(node)
        return True

    def _span(self, edge: int) -> int:
        """Short edges are routed first, as they have the fewest ways to go."""
        source, target, *_ = self.graph.edges[edge]
        return self.times[target] - self.times[source] + self.offsets[edge]

    def _shift_load(self, node: int, sign: int) -> None:
        allowed = self.problem.allowed[node]
        for tile in allowed:
            self.load[tile] -= sign / len(allowed)
        self.load[self.tiles[node]] += sign

    def _tighten_deadlines(self, placed: int) -> None:
        pending = [(placed, self.times[placed])]
        while pending:
            node, time = pending.pop()
            for k in self.problem.edges_at[node]:
                edge = self.graph.edges[k]
                deadline = time + self.offsets[k] - edge.is_value
                is_open = edge.target == node and self.tiles[edge.source] < 0
                if is_open and deadline < self.deadlines[edge.source]:
                    self.trail[-1].append((edge.source, self.deadlines[edge.source]))
                    self.deadlines[edge.source] = deadline
                    pending.append((edge.source, deadline))

    def _undo(self, node: int) -> None:
        """Takes back the op that was placed last."""
        for other, deadline in reversed(self.trail.pop()):
            self.deadlines[other] = deadline
        for edge in self.problem.edges_at[node]:
            self.router.disconnect(edge)
        self.router.seat(node, None)
        self._shift_load(node, -1)
        if self.banks:
            self.banks.remove(node)
        self.busy.difference_update(self._cells(node, self.tiles[node], self.times[node]))
        self.tiles[node] = -1


@register_strategy("backtrack_mapping")
class Backtracking(Strategy):
    limits = CONFIGS["customized"]
    award = Award()

    def map_at(self, ii: int) -> Mapping | None:
        limits = self.options.limits or self.limits
        tracker = Backtracker(self.search, self.problem, ii, self.award)
        if found := tracker.run(limits, _BUDGETS[self.options.effort]):
            offsets = tracker.banks.starts if tracker.banks else ()
            self.search.offer(found, f"backtracking {limits}", offsets)
        return found
