"""The banks as a resource in each slot: what a schedule stalls, and where objects should lie.

Unlike a tile, a bank may be overbooked. The array then waits, so each search takes the expected
stalls as a cost.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import product
from math import prod
from typing import TypeVar

from .bounds import windows
from .graph import Graph
from .sample import Sample
from .traffic import Traffic

_MOST_STARTS = 32
"""The offsets that are tried for one object."""
_MOST_COMBINATIONS = 64
"""Up to so many, all combinations of offsets are tried."""
_SWEEPS = 2
_MEETING = 1.0
"""A search also pays for each meeting on a bank. Two in one cycle stall only once, so without that
price it would see no gain in parting either."""

_Name = TypeVar("_Name", bound=Hashable)

sample_of = lru_cache(maxsize=4)(Sample)


class BankTable:
    """A modulo reservation table for the banks. Stalls are in cycles a round."""

    def __init__(self, traffic: Traffic, ii: int) -> None:
        self.traffic, self.ii, self._sample = traffic, ii, sample_of(traffic.unplaced)
        self.starts = [each.offset or 0 for each in traffic.objects]
        """The offset of each object. Change one with `move_object`."""
        self.accesses_of: dict[int, list[int]] = {}
        """For each node that has any."""
        for k, access in enumerate(traffic.accesses):
            self.accesses_of.setdefault(access.node, []).append(k)
        self._objects = [access.object for access in traffic.accesses]
        self._times: dict[int, int] = {}
        self._members: list[dict[int, int]] = [{} for _ in range(ii)]
        """For each slot, the stage of each access in it."""
        self._stale: set[int] = set()
        self._counts = [0] * ii
        """The stalls of each slot in the sample."""
        self._busiest = [0] * ii
        """The banks on which one more word would add a stall."""
        self._used = [0] * ii

    def add(self, node: int, time: int) -> None:
        stage, slot = divmod(time, self.ii)
        for access in self.accesses_of.get(node, ()):
            self._times[access], self._members[slot][access] = time, stage
            self._stale.add(slot)

    def remove(self, node: int) -> None:
        for access in self.accesses_of.get(node, ()):
            slot = self._times.pop(access) % self.ii
            del self._members[slot][access]
            self._stale.add(slot)

    def move_object(self, object: int, start: int) -> None:
        if self.starts[object] != start:
            self.starts[object] = start
            own = (t for access, t in self._times.items() if self._objects[access] == object)
            self._stale.update(time % self.ii for time in own)

    def _refresh(self) -> None:
        sample, starts, objects = self._sample, self.starts, self._objects
        while self._stale:
            members = self._members[slot := self._stale.pop()]
            # A unary counter for each bank and lap: levels[k] has those with more than k words.
            levels: list[int] = []
            for access, stage in members.items():
                bits = sample.touched(access, stage, starts[objects[access]])
                for other, lag in sample.sharers[access]:
                    if other < access and members.get(other) == stage + lag:
                        bits &= ~sample.shared(access, stage, other, stage + lag)
                for k, level in enumerate(levels):
                    levels[k], bits = level | bits, level & bits
                    if not bits:
                        break
                if bits:
                    levels.append(bits)
            count = busiest = fuller = 0
            for level in reversed(levels[1:]):
                busiest |= level & ~fuller
                count += (laps := sample.laps_with(level)).bit_count()
                fuller = sample.whole(laps)
            self._counts[slot], self._used[slot] = count, levels[0] if levels else 0
            self._busiest[slot] = busiest | levels[0] & ~fuller if levels else 0

    @property
    def stalls(self) -> float:
        self._refresh()
        return sum(self._counts) * self._sample.weight

    def added_stalls(self, node: int, times: range) -> list[float]:
        """The price of a node that is not in the table at each of these steps, in stalls."""
        self._refresh()
        sample, ii, added = self._sample, self.ii, [0.0] * len(times)
        for access in self.accesses_of.get(node, ()):
            start = self.starts[self._objects[access]]
            own = [sample.touched(access, t // ii, start) for t in times]
            for other, lag in sample.sharers[access]:
                if other in self._times and (time := self._times[other] - lag * ii) in times:
                    shared = sample.shared(access, time // ii, other, time // ii + lag)
                    own[time - times.start] &= ~shared
            for k, bits in enumerate(own):
                slot = (times.start + k) % ii
                stalls, meetings = bits & self._busiest[slot], bits & self._used[slot]
                added[k] += (stalls.bit_count() + _MEETING * meetings.bit_count()) * sample.weight
        return added

    def crowding(self) -> dict[int, int]:
        """For each node in a slot that stalls, in how many laps it is on a busiest bank."""
        self._refresh()
        sample, found = self._sample, dict[int, int]()
        for slot, members in enumerate(self._members):
            for access, stage in members.items() if self._counts[slot] else ():
                bits = sample.touched(access, stage, self.starts[self._objects[access]])
                found[self.traffic.accesses[access].node] = (bits & self._busiest[slot]).bit_count()
        return found

    def place_objects(self) -> None:
        """Moves the objects that have no offset yet to where the present schedule stalls least."""
        free = {k: each.alignment for k, each in enumerate(self.traffic.objects) if each[0] is None}
        choose_offsets([(self, 1, range(len(self.starts)))], free)


def table_of(
    traffic: Traffic, ii: int, times: Sequence[int], offsets: Sequence[int] = ()
) -> BankTable:
    """The table of a schedule that starts each node at its entry in `times`.

    `offsets` are a first choice for the objects that have none.
    """
    table = BankTable(traffic, ii)
    for object, offset in enumerate(offsets):
        if traffic.objects[object].offset is None:
            table.move_object(object, offset)
    for node in table.accesses_of:
        table.add(node, times[node])
    return table


def likely_stalls(graph: Graph, ii: int) -> float:
    """What a mapping will stall, by scheduling the accesses alone, each near its latest step."""
    if graph.traffic is None:
        return 0.0
    table, latest = BankTable(graph.traffic, ii), windows(graph, ii).latest
    times: dict[int, int] = {}
    taken = Counter[int]()
    tiles = len(frozenset().union(*(graph.nodes[node].tiles for node in table.accesses_of)))
    for _ in range(_SWEEPS):
        for node in table.accesses_of:
            if node in times:
                table.remove(node)
                taken[times[node] % ii] -= 1
            steps = range(latest[node], latest[node] + ii + 1)
            added = dict(zip(steps, table.added_stalls(node, steps), strict=True))
            best = min(steps, key=lambda t: (taken[t % ii] >= tiles, added[t], taken[t % ii]))
            table.add(node, best)
            times[node] = best
            taken[best % ii] += 1
        table.place_objects()
        if not table.stalls:
            break
    return table.stalls


def choose_offsets(
    kernels: Iterable[tuple[BankTable, float, Sequence[_Name]]], free: Mapping[_Name, int]
) -> dict[_Name, int]:
    """The offsets with the fewest stalls, by coordinate descent. The tables are left with them.

    Each kernel has a weight, and a name for each of its objects. `free` has the alignment of those
    that may move, each of which must be at one offset in all the tables.
    """
    users: dict[_Name, list[tuple[BankTable, float, int]]] = {name: [] for name in free}
    is_anchored = False
    for table, weight, names in kernels:
        for object, name in enumerate(names):
            is_anchored |= name not in free
            users.get(name, []).append((table, weight, object))
    chosen = {name: own[0][0].starts[own[0][2]] for name, own in users.items() if own}

    def options(name: _Name) -> range:
        period, step = users[name][0][0].traffic.memory.period, free[name]
        return range(0, period, step * -(-period // (step * _MOST_STARTS)))

    def improve(group: Sequence[_Name]) -> bool:
        tables = {table: weight for name in group for table, weight, _ in users[name]}

        def stalls_at(starts: tuple[int, ...]) -> float:
            for name, start in zip(group, starts, strict=True):
                for table, _, object in users[name]:
                    table.move_object(object, start)
            return sum(weight * table.stalls for table, weight in tables.items())

        if not stalls_at(present := tuple(chosen[name] for name in group)):
            return False
        stalls_at(best := min((present, *product(*map(options, group))), key=stalls_at))
        chosen.update(zip(group, best, strict=True))
        return best != present

    # Only distances matter, so if all objects may move, one of them need not.
    moving = sorted(chosen, key=lambda name: len(options(name)))[not is_anchored :]
    if prod(len(options(name)) for name in moving) <= _MOST_COMBINATIONS:
        improve(moving)
    else:
        while sum(improve([name]) for name in chosen):
            pass
    return chosen
