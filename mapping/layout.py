"""A tile and a step for every op, which may still clash or leave values too little time."""

from __future__ import annotations

from random import Random

import numpy as np
from numpy.typing import NDArray

from .bounds import windows
from .cost_map import NOISE_ROWS, NOISE_SCALE, UNIT, CostMap
from .problem import Problem
from .stalls import BankTable
from .wiring import Wiring, edge_share

CLASH_COST, LATE_COST = 2.8, 1.3
"""In links: of two ops in one slot, and of each step that a value lacks."""
STALL_COST = 12.0
"""Of one stall in every round."""
_WAIT_COST, _PORT_WAIT_COST = 0.2, 0.22
"""Of a step in a register, and of the ports that a waiting value takes once in each II."""
_FREE_SHARE = 0.55
"""A free slot costs this share of its history cost."""
_MAX_STEPS = 16
"""How many steps a move looks at."""


class Layout:
    """Keeps the clashes and the late edges up to date as ops move, each with a history cost."""

    def __init__(self, problem: Problem, ii: int, random: Random) -> None:
        graph = problem.graph
        self.problem, self.ii, self.random = problem, ii, random
        self.size, self.count, self.period = (
            len(graph.nodes),
            len(problem.tiles),
            problem.period(ii),
        )
        self.map = CostMap(problem, self.period, min(ii + 4, _MAX_STEPS), random)
        self.earliest, self.latest, self.shortest = windows(graph, ii)
        self._spare = problem.spare_steps(ii)
        self.leeway = min(2 + ii // 2 + self.map.reach // 3, self._spare)
        self.before, self.after = 0, self.leeway
        """How many steps the schedule may run over the shortest one, at its start and its end."""
        self._is_confined = False
        self.tiles = [random.choice(allowed) for allowed in problem.allowed]
        self.times = list(self.latest)
        self.offsets = problem.offsets(ii)
        self.hops = [problem.hops_from[tile] for tile in range(self.count)]
        self.ends = [(edge.source, edge.target, edge.is_value) for edge in graph.edges]

        self.clash_weight = round(CLASH_COST * UNIT)
        self.late_weight = round(LATE_COST * UNIT)
        self.banks = graph.traffic and BankTable(graph.traffic, ii)
        self.stall_weight = round(STALL_COST * UNIT)
        self.edge_history = [0] * len(graph.edges)
        cells = problem.parts * self.period * self.count
        self.cell_history = [0] * cells
        self.occupants: list[list[int]] = [[] for _ in range(cells)]
        """Of each cell: a part of a tile in a slot."""
        self.clashes: dict[int, None] = {}
        self.late: dict[int, None] = {}

        wait = (_WAIT_COST + _PORT_WAIT_COST / ii) * UNIT
        self.wiring = Wiring(problem, self.period)
        self.wait_weights = [
            round(edge_share(len(problem.nets[net])) * wait) if net >= 0 else 0
            for net in problem.net_of
        ]
        self.inputs: list[list[tuple[int, int, bool]]] = [[] for _ in graph.nodes]
        self.outputs: list[list[tuple[int, int, bool]]] = [[] for _ in graph.nodes]
        self._pull = [0] * len(graph.nodes)
        for k, (source, target, is_value) in enumerate(self.ends):
            if source != target:
                self.inputs[target].append((k, source, is_value))
                self.outputs[source].append((k, target, is_value))
                self._pull[target] += self.wait_weights[k]
                self._pull[source] -= self.wait_weights[k]
        for node in range(len(graph.nodes)):
            self.put(node, self.tiles[node], self.times[node])

    def cells(self, node: int, tile: int, time: int) -> list[int]:
        period, count = self.period, self.count
        return [
            (part * period + (time + step) % period) * count + tile
            for part, step in self.problem.claims[node]
        ]

    def cell_price(self, cell: int) -> int:
        history, users = self.cell_history[cell], len(self.occupants[cell])
        return (self.clash_weight + history) * users if users else int(history * _FREE_SHARE)

    def reprice(self, cell: int) -> None:
        row, tile = divmod(cell, self.count)
        self.map.set_price(row // self.period, row % self.period, tile, self.cell_price(cell))

    def lift(self, node: int) -> None:
        """Takes an op off its tile. `put` must follow."""
        self.wiring.remove(node)
        if self.banks:
            self.banks.remove(node)
        for cell in self.cells(node, self.tiles[node], self.times[node]):
            occupants = self.occupants[cell]
            occupants.remove(node)
            if len(occupants) == 1:
                del self.clashes[cell]
            self.reprice(cell)

    def put(self, node: int, tile: int, time: int) -> None:
        self.tiles[node], self.times[node] = tile, time
        self.wiring.add(node, tile)
        if self.banks:
            self.banks.add(node, time)
        for cell in self.cells(node, tile, time):
            occupants = self.occupants[cell]
            occupants.append(node)
            if len(occupants) == 2:
                self.clashes[cell] = None
            self.reprice(cell)
        late = self.late
        for edge in self.problem.edges_at[node]:
            if self.lateness(edge) > 0:
                late[edge] = None
            elif edge in late:
                del late[edge]

    def lateness(self, edge: int) -> int:
        source, target, is_value = self.ends[edge]
        needed = (self.hops[self.tiles[source]][self.tiles[target]] or 1) if is_value else 0
        return needed - self.times[target] + self.times[source] - self.offsets[edge]

    def estimate(self, node: int, temperature: float) -> tuple[NDArray[np.float32], int]:
        """The cost of each place near a lifted op's step, and the first of those steps."""
        table, tiles, times, offsets = self.map, self.tiles, self.times, self.offsets
        steps, reach, span_rows = table.steps, table.reach, table.span_rows
        least, most = self.earliest[node] - self.before, self.latest[node] + self.after
        first = max(least, min(times[node] - steps // 2, most - steps + 1))
        rows = [table.mask[node], table.ramp, table.noise + int(self.random.random() * NOISE_ROWS)]
        weights = [1, self._pull[node], round(temperature * UNIT / NOISE_SCALE)]
        for part, step in self.problem.claims[node]:
            rows.append(table.prices[part] + (first + step) % self.period)
            weights.append(1)
        late_weight, history = self.late_weight, self.edge_history
        for edge, source, is_value in self.inputs[node]:
            tile = tiles[source]
            span = first - times[source] + offsets[edge]
            if span < reach:
                block = table.late_from + (tile if is_value else self.count) * span_rows
                rows.append(block + (span + steps if span > -steps else 0))
                weights.append(late_weight + history[edge])
        for edge, target, is_value in self.outputs[node]:
            tile = tiles[target]
            span = times[target] - first + offsets[edge]
            if span < reach + steps:
                block = table.late_to + (tile if is_value else self.count) * span_rows
                rows.append(block + reach + steps - (span if span > 0 else 0))
                weights.append(late_weight + history[edge])
        costs = table.total(rows, weights)
        by_step = costs.reshape(steps, -1)
        by_step += self.wiring.costs(node)
        if self.banks and node in self.banks.accesses_of:
            by_step += np.array(self.stall_prices(node, range(first, first + steps)))[:, None]
        return costs[: (most - first + 1) * self.count], first

    def stall_prices(self, node: int, times: range) -> list[int]:
        """What the stalls cost that a lifted op would add at each of these steps."""
        added = self.banks.added_stalls(node, times) if self.banks else [0.0] * len(times)
        return [round(stalls * self.stall_weight) for stalls in added]

    def move(self, node: int, temperature: float) -> None:
        """Moves an op to where it is estimated to cost least, give or take the temperature."""
        self.lift(node)
        costs, first = self.estimate(node, temperature)
        step, tile = divmod(int(costs.argmin()), self.count)
        self.put(node, tile, first + step)

    @property
    def faults(self) -> int:
        return len(self.clashes) + len(self.late)

    def penalize_cell(self, cell: int, links: float) -> None:
        self.cell_history[cell] += round(links * UNIT)
        self.reprice(cell)

    def penalize_edge(self, edge: int, links: float) -> None:
        self.edge_history[edge] += round(links * UNIT)

    def culprit(self, penalty: float) -> int:
        """Draws a fault, makes it dearer, and returns an op whose move may mend it."""
        fault = int(self.random.random() * self.faults)
        if fault >= len(self.clashes):
            edge = list(self.late)[fault - len(self.clashes)]
            self.penalize_edge(edge, penalty)
            return self.either_end(edge)
        cell = list(self.clashes)[fault]
        self.penalize_cell(cell, penalty)
        # Mostly the op that came first gives way, or the newcomer would just go back.
        return self.occupants[cell][0 if self.random.random() < 0.8 else -1]

    def either_end(self, edge: int) -> int:
        """One of an edge's two ops, more likely the one that has fewer edges to drag along."""
        source, target, _ = self.ends[edge]
        of_source, of_target = (len(self.problem.edges_at[node]) for node in (source, target))
        return source if self.random.random() * (of_source + of_target) < of_target else target

    def edges_by_urgency(self, node: int) -> list[int]:
        """An op's inputs, then its outputs in the order in which they are read."""

        def urgency(edge: int) -> tuple[bool, int]:
            source, target, _ = self.ends[edge]
            return source == node, self.times[target] + self.offsets[edge]

        return sorted(self.problem.edges_at[node], key=urgency)

    def decay(self, kept: float) -> None:
        """Decays the history costs, or they would come to outweigh wire length."""
        self.edge_history[:] = [int(history * kept) for history in self.edge_history]
        for cell, history in enumerate(self.cell_history):
            if history:
                self.cell_history[cell] = int(history * kept)
                self.reprice(cell)

    def widen(self) -> None:
        """Allows one more step, at the start or the end, unless the schedule is confined."""
        if self._is_confined or self.before + self.after >= self._spare:
            return
        if self.before < self.after - 2:
            self.before += 1
        else:
            self.after += 1

    def confine(self, length: int) -> None:
        """Cuts the schedule to `length` steps for good, at the ends where fewest ops must move."""

        def outside(first: int) -> list[int]:
            spare = first + length - self.shortest
            times = enumerate(self.times)
            return [
                k for k, t in times if not self.earliest[k] + first <= t <= self.latest[k] + spare
            ]

        start = min(self.times)
        end = max(t - latest for t, latest in zip(self.times, self.latest, strict=True))
        cut = max(1, end + self.shortest - start - length)
        first = min(range(start, start + cut + 1), key=lambda step: len(outside(step)))
        self.before, self.after, self._is_confined = -first, first + length - self.shortest, True
        for node in outside(first):
            self.move(node, 0.0)

    def adopt(self, places: list[tuple[int, int]], length: int) -> None:
        """Puts every op where a schedule of up to `length` steps from 0 has it."""
        self.before, self.after = 0, min(length - self.shortest, self._spare)
        for node, place in enumerate(places):
            self.lift(node)
            self.put(node, *place)

    def shortage(self) -> str:
        """Why the layout is not legal, in words for the user."""
        if not self.late:
            return "the tiles' slots are short"
        source, target = (self.problem.graph.nodes[k].name for k in self.ends[min(self.late)][:2])
        return f"no free slot is near enough for '{source}' to reach '{target}' in time"
