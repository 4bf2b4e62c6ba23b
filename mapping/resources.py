"""The modulo routing resource graph: what each link, port and register slot holds and costs."""

from __future__ import annotations

from neura.mapping.problem import Problem

LINK_COST = 1.0
PORT_COST = 0.6
"""Of a tile's only port. A tile with several register files divides it among them."""
REGISTER_COST = 1.0
"""Likewise, of its only register for one step."""
FORBIDDEN = 1e9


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
        self.tile_of: list[int] = []
        period, limit = problem.period(ii), problem.array.bypass_limit
        files = [(k, tile.register_files) for k, tile in enumerate(problem.tiles)]
        self.link = [
            self._add(problem.index[link.source], 1, LINK_COST * link.latency, period)
            for link in problem.links
        ]
        self.write = [self._add(k, count, PORT_COST / (count or 1), ii) for k, count in files]
        self.read = [self._add(k, count, PORT_COST / (count or 1), ii) for k, count in files]
        self.register = [
            self._add(k, tile.registers, REGISTER_COST / max(tile.registers, 8), ii)
            for k, tile in enumerate(problem.tiles)
        ]
        self.bypass: list[list[int]] = []
        """Empty unless the array's limit can bind."""
        if limit is not None and limit < max(map(len, problem.leaving)):
            self.bypass = [self._add(k, limit, 0.0, ii) for k, _ in files]
        self.history = [0.0] * len(self.room)
        """Grows while a resource is overused, so that those who can avoid it learn to."""
        self.price = [
            base if room else FORBIDDEN for base, room in zip(self.base, self.room, strict=True)
        ]
        """What one more user pays."""
        self.overused: dict[int, None] = {}

    def _add(self, tile: int, capacity: int, cost: float, period: int) -> list[int]:
        first = len(self.room)
        self.room += [capacity] * period
        self.base += [cost] * period
        self.tile_of += [tile] * period
        return [first + slot % period for slot in range(self.ii)]

    def take(self, resource: int) -> None:
        room = self.room[resource] = self.room[resource] - 1
        if room <= 0:
            self.price[resource] = self.full_price(resource)
            if room < 0:
                self.overused[resource] = None

    def release(self, resource: int) -> None:
        room = self.room[resource] = self.room[resource] + 1
        if room == 1:
            self.price[resource] = self.base[resource] + FREE_SHARE * self.history[resource]
        elif room == 0:
            del self.overused[resource]

    def full_price(self, resource: int) -> float:
        return self.base[resource] + self.penalty + self.history[resource]

    def set_history(self, resource: int, history: float) -> None:
        self.history[resource] = history
        room = self.room[resource]
        if room <= 0:
            self.price[resource] = self.full_price(resource)
        else:
            self.price[resource] = self.base[resource] + FREE_SHARE * history


FREE_SHARE = 0.2
