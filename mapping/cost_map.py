"""The estimated cost of every (step, tile) for one op, as a weighted sum of stored blocks.

All terms are blocks of `steps` rows by one column a tile, cut from one table, so that a whole
map costs one gather and one product. Entries and weights are whole numbers, which keeps the sums
exact, and so the same on every processor.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from random import Random

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from .problem import UNREACHABLE, Problem

UNIT = 256
"""The cost of one link, in the whole numbers of the cost map."""
BARRED = 2**40
NOISE_SCALE = 16
NOISE_ROWS = 251
_LEVELS = np.array(
    [round(NOISE_SCALE * math.log(-math.log((k + 0.5) / 256))) for k in range(256)], np.float32
)


class CostMap:
    """Each attribute but `steps` and `reach` is the first row of a kind of block."""

    def __init__(self, problem: Problem, period: int, steps: int, random: Random) -> None:
        self.steps, self._period = steps, period
        count = self._count = len(problem.tiles)
        hops = np.array([problem.hops_from[tile] for tile in range(count)], dtype=np.float32)
        self.reach = int(hops[hops < UNREACHABLE].max()) + 1
        """No route needs this many steps, so a longer span changes no block."""
        self.span_rows = self.reach + 2 * steps
        hops[hops >= UNREACHABLE] = 10 * self.span_rows
        self._blocks: list[NDArray[np.float32]] = []
        self._rows = 0

        spans = np.arange(-steps, self.reach + steps, dtype=np.float32)
        self.late_from = self._add(_lateness(hops, spans))
        """By the source's tile, then by span from `-steps` up. One more tile stands for orders."""
        self.late_to = self._add(_lateness(hops.T, spans[::-1] + 1))
        """By the target's tile, then by span from `reach + steps` down."""
        self.ramp = self._add(np.repeat(np.arange(steps, dtype=np.float32), count))
        kinds = {
            node.tiles: own for node, own in zip(problem.graph.nodes, problem.allowed, strict=True)
        }
        masks = {tiles: self._add(self._mask(own)) for tiles, own in kinds.items()}
        self.mask = [masks[node.tiles] for node in problem.graph.nodes]
        self.noise = self._add(gumbel((NOISE_ROWS + steps) * count, random))
        self.prices = [
            self._add(np.zeros((period + steps) * count, np.float32)) for _ in range(problem.parts)
        ]
        """For each part of a tile, by slot."""
        self._table = np.concatenate(self._blocks)
        self._blocks.clear()
        self._windows = sliding_window_view(self._table, steps * count)[::count]
        self._cells = self._table.data

    def _add(self, block: NDArray[np.float32]) -> int:
        first = self._rows
        self._blocks.append(block.ravel())
        self._rows += block.size // self._count
        return first

    def _mask(self, allowed: Sequence[int]) -> NDArray[np.float32]:
        row = np.full(self._count, BARRED, dtype=np.float32)
        row[list(allowed)] = 0
        return np.tile(row, self.steps)

    def set_price(self, part: int, slot: int, tile: int, price: int) -> None:
        first, count = self.prices[part], self._count
        end = (first + self._period + self.steps) * count
        for cell in range((first + slot) * count + tile, end, self._period * count):
            self._cells[cell] = price

    def total(self, rows: list[int], weights: list[int]) -> NDArray[np.float32]:
        """The cost of each `step * tiles + tile`."""
        costs: NDArray[np.float32] = np.array(weights, np.float32).dot(
            self._windows[np.array(rows)]
        )
        return costs


def _lateness(hops: NDArray[np.float32], spans: NDArray[np.float32]) -> NDArray[np.float32]:
    needed = np.vstack([np.maximum(hops, 1), np.zeros_like(hops[0])])
    late: NDArray[np.float32] = np.maximum(needed[:, None, :] - spans[None, :, None], 0)
    return late


def gumbel(size: int, random: Random) -> NDArray[np.float32]:
    """The Gumbel-max trick: with this noise added, the cheapest cell is a Boltzmann sample."""
    return _LEVELS.take(np.frombuffer(random.randbytes(size), np.uint8))
