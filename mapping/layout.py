"""A tile and a step for every op, which may still clash or leave values too little time."""

from __future__ import annotations

from random import Random

import numpy as np
from numpy.typing import NDArray

from neura.mapping.bounds import windows
from neura.mapping.cost_map import NOISE_ROWS, NOISE_SCALE, CostMap
from neura.mapping.problem import Problem

UNIT = 256
"""The cost of one link, in the whole numbers of the cost map."""


class P:
    fan = 0.5
    wait = 0.08
    wait2 = 0.25
    clash = 2.0
    late = 1.5
    free = 0.5
    margin = 2


class Layout:
    """Keeps the clashes and the late edges up to date as ops move, each with a learnt weight."""

    def __init__(self, problem: Problem, ii: int, random: Random) -> None:
        graph = problem.graph
        self.problem, self.ii, self.random = problem, ii, random
        self.period, self.count = problem.period(ii), len(problem.tiles)
        self.map = CostMap(problem, self.period, min(ii, 12) + 4, random)
        self.earliest, self.latest, self.shortest = windows(graph, ii)
        self.before = self.after = 0
        """How many steps the schedule may run over the shortest one, at its start and its end."""
        self.tiles = [random.choice(allowed) for allowed in problem.allowed]
        self.times = list(self.latest)
        self.offsets = problem.offsets(ii)
        self.hops = [problem.hops_from[tile] for tile in range(self.count)]
        self.ends = [(edge.source, edge.target, edge.is_value) for edge in graph.edges]

        self.clash_weight = round(P.clash * UNIT)
        self.late_weight = round(P.late * UNIT)
        self.edge_history = [0] * len(graph.edges)
        cells = problem.parts * self.period * self.count
        self.cell_history = [0] * cells
        self.occupants: list[list[int]] = [[] for _ in range(cells)]
        """Of each cell: a part of a tile in a slot."""
        self.clashes: dict[int, None] = {}
        self.late: dict[int, None] = {}

        wait = (P.wait + P.wait2 / ii) * UNIT
        shares = [len(problem.nets[net]) ** -P.fan if net >= 0 else 0.0 for net in problem.net_of]
        self.wire_weights = [round(share * UNIT / 2) for share in shares]
        self.wait_weights = [round(share * wait) for share in shares]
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
        return (self.clash_weight + history) * users if users else int(history * P.free)

    def reprice(self, cell: int) -> None:
        row, tile = divmod(cell, self.count)
        self.map.set_price(row // self.period, row % self.period, tile, self.cell_price(cell))

    def lift(self, node: int) -> None:
        """Takes an op off its tile. `put` must follow."""
        for cell in self.cells(node, self.tiles[node], self.times[node]):
            occupants = self.occupants[cell]
            occupants.remove(node)
            if len(occupants) == 1:
                del self.clashes[cell]
            self.reprice(cell)

    def put(self, node: int, tile: int, time: int) -> None:
        self.tiles[node], self.times[node] = tile, time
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
        late_weight, history, wire = self.late_weight, self.edge_history, self.wire_weights
        for edge, source, is_value in self.inputs[node]:
            tile = tiles[source]
            span = first - times[source] + offsets[edge]
            if span < reach:
                block = table.late_from + (tile if is_value else self.count) * span_rows
                rows.append(block + (span + steps if span > -steps else 0))
                weights.append(late_weight + history[edge])
            rows.append(table.hops_from + tile * steps)
            weights.append(wire[edge])
        for edge, target, is_value in self.outputs[node]:
            tile = tiles[target]
            span = times[target] - first + offsets[edge]
            if span < reach + steps:
                block = table.late_to + (tile if is_value else self.count) * span_rows
                rows.append(block + reach + steps - (span if span > 0 else 0))
                weights.append(late_weight + history[edge])
            rows.append(table.hops_to + tile * steps)
            weights.append(wire[edge])
        costs = table.total(rows, weights)
        return costs[: (most - first + 1) * self.count], first

    def move(self, node: int, temperature: float) -> None:
        """Moves an op to where it is estimated to cost least, give or take the temperature."""
        self.lift(node)
        costs, first = self.estimate(node, temperature)
        step, tile = divmod(int(costs.argmin()), self.count)
        self.put(node, tile, first + step)

    def blame_cell(self, cell: int, amount: int) -> None:
        self.cell_history[cell] += amount
        self.reprice(cell)

    def forget(self, kept: float) -> None:
        """Shrinks the learnt weights, so that wire length keeps its say."""
        self.edge_history[:] = [int(history * kept) for history in self.edge_history]
        for cell, history in enumerate(self.cell_history):
            if history:
                self.cell_history[cell] = int(history * kept)
                self.reprice(cell)
