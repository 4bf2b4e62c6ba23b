"""The modulo routing resource graph: what each link, port and register slot holds and costs."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter
from operator import itemgetter

from ..target.fabric import Tile
from .problem import Problem

LINK_COST = 1.0
PORT_COST = 0.6
"""Of a tile's only port. A tile with several register files divides it among them."""
REGISTER_COST = 1.0
"""Likewise, of its only register for one step."""
FORBIDDEN = 1e9
_FREE_SHARE = 0.2
"""A resource with room costs this share of its history."""


class Resources:
    """Counts the users of each resource in each slot, and lets them exceed its capacity.

    The register files of a tile count as one pool. `registers.py` deals them out at the end.
    A resource is a number: `link[k][slot]`, `write[tile][slot]` and so on.
    """

    def __init__(self, problem: Problem, ii: int, penalty: float = FORBIDDEN) -> None:
        self.ii = ii
        self.penalty = penalty
        """What one user too many costs at first."""
        self.room: list[int] = []
        """The capacity less the users."""
        self.base: list[float] = []
        self._labels: list[tuple[int, str, Tile]] = []
        tiles, limit = problem.tiles, problem.array.bypass_limit
        self.link = [
            self._add(
                "links out of",
                tiles[problem.index[k.source]],
                1,
                LINK_COST * k.latency,
                problem.period(ii),
            )
            for k in problem.links
        ]
        self.write, self.read = (
            [
                self._add(kind, t, t.register_files, PORT_COST / (t.register_files or 1), ii)
                for t in tiles
            ]
            for kind in ("register write ports of", "register read ports of")
        )
        self.register = [
            self._add("registers of", t, t.registers, REGISTER_COST / max(t.registers, 8), ii)
            for t in tiles
        ]
        self.bypass: list[list[int]] = []
        """Empty unless the array's limit can bind."""
        if limit is not None and limit < max(map(len, problem.leaving)):
            self.bypass = [self._add("pass-throughs of", t, limit, 0.0, ii) for t in tiles]
        self.moves: list[list[int]] = []
        """Likewise. An op takes the share of its slot that may not move beside it."""
        self._op_shares: list[int] = []
        self._ops = Counter[int]()
        for k, tile in enumerate(tiles if problem.are_moves_limited else ()):
            alone, beside = problem.move_capacity(k)
            self.moves.append(self._add("moves of", tile, alone, 0.0, ii))
            self._op_shares.append(alone - beside)
        self.history = [0.0] * len(self.room)
        """Grows while a resource is overused, so that those who can avoid it learn to."""
        self.price = [
            base if room else FORBIDDEN for base, room in zip(self.base, self.room, strict=True)
        ]
        """What one more user pays."""
        self.overused: dict[int, None] = {}

    def _add(self, kind: str, tile: Tile, capacity: int, cost: float, period: int) -> list[int]:
        first = len(self.room)
        self.room += [capacity] * period
        self.base += [cost] * period
        self._labels.append((first, kind, tile))
        return [first + slot % period for slot in range(self.ii)]

    def take(self, resource: int) -> None:
        room = self.room[resource] = self.room[resource] - 1
        if room == 0:
            self._reprice(resource)
        elif room < 0:
            self.overused[resource] = None

    def release(self, resource: int) -> None:
        room = self.room[resource] = self.room[resource] + 1
        if room == 1:
            self._reprice(resource)
        elif room == 0:
            del self.overused[resource]

    def count_op(self, tile: int, step: int, change: int) -> None:
        """An op comes (1) or goes (-1). Ops that clash in a slot take its share once."""
        resource = self.moves[tile][step % self.ii]
        self._ops[resource] += change
        if self._ops[resource] == (change > 0):
            for _ in range(self._op_shares[tile]):
                (self.take if change > 0 else self.release)(resource)

    def _reprice(self, resource: int) -> None:
        history = self.history[resource]
        extra = _FREE_SHARE * history if self.room[resource] > 0 else self.penalty + history
        self.price[resource] = self.base[resource] + extra

    def penalize(self, resource: int, cost: float) -> None:
        self.history[resource] += cost
        self._reprice(resource)

    def decay(self, kept: float) -> None:
        for resource, history in enumerate(self.history):
            if history:
                self.penalize(resource, history * (kept - 1))

    def describe(self, resource: int) -> str:
        """Such as `the registers of tile (1, 2)`."""
        _, kind, tile = self._labels[bisect_right(self._labels, resource, key=itemgetter(0)) - 1]
        return f"the {kind} tile ({tile.x}, {tile.y})"
