"""Register allocation: gives each value that waits on a tile a register, after routing."""

from __future__ import annotations

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from ..target.fabric import REGISTERS_PER_FILE
from .graph import Hop, Mapping, Place
from .router import HELD, ROOT, Router

_MOVES_PER_HOLD = 30


class Hold(NamedTuple):
    """A value in one register. Each field is a set of slots, as bits."""

    write: int
    reads: int
    kept: int


def assign(holds: Sequence[Hold], registers: int) -> list[int] | None:
    """A register for each hold, such that no two share a register or a file's port in a slot.

    A hold that finds no place evicts as few others as it can, which then look for one.
    """
    chosen, random = [-1] * len(holds), Random(0)
    waiting = sorted(range(len(holds)), key=lambda k: (holds[k].reads.bit_count(), holds[k].kept))
    files = [
        (range(first, min(first + REGISTERS_PER_FILE, registers)), list[int]())
        for first in range(0, registers, REGISTERS_PER_FILE)
    ]
    evictor = [-1] * len(holds)
    for _ in range(_MOVES_PER_HOLD * len(holds)):
        if not waiting:
            break
        hold = holds[k := waiting.pop()]
        options = []
        for numbers, members in files:
            ports = [
                m for m in members if holds[m].write & hold.write or holds[m].reads & hold.reads
            ]
            overlapping = [m for m in members if holds[m].kept & hold.kept and m not in ports]
            for number in numbers:
                clashes = ports + [m for m in overlapping if chosen[m] == number]
                rank = len(clashes) + (evictor[k] in clashes) + 1.5 * random.random()
                options.append((rank if clashes else 0, number, clashes))
                if len(clashes) == len(ports):
                    break
        _, chosen[k], clashes = min(options)
        members = files[chosen[k] // REGISTERS_PER_FILE][1]
        members[:] = [*(m for m in members if m not in clashes), k]
        for other in clashes:
            evictor[other] = k
        waiting += clashes
    return None if waiting else chosen


def _keep_apart(
    holds: dict[int, dict[tuple[int, int], Hold]], router: Router, times: Sequence[int]
) -> None:
    """Makes what an op reads overlap what it writes, in an extra slot that stands for the op."""
    problem, ii = router.problem, router.resources.ii

    def mark(net: int, stop: int, node: int) -> None:
        own = holds[stop % len(problem.tiles)]
        hold = own[net, stop]
        own[net, stop] = hold._replace(kept=hold.kept | 1 << ii + times[node] % ii)

    for edge, net, end in zip(problem.graph.edges, problem.net_of, router.ends, strict=True):
        if end is not None and (last := router.trees[net][end]).via == HELD:
            mark(net, last.parent, edge.target)
    for net, tree in enumerate(router.trees):
        for stop, branch in tree.items():
            if branch.via == ROOT and branch.holds:
                mark(net, stop, problem.graph.edges[problem.nets[net][0]].source)


def finish(router: Router, tiles: Sequence[int], times: Sequence[int]) -> Mapping | int:
    """The mapping of a routing that overuses nothing, or a tile whose registers do not suffice."""
    problem, ii = router.problem, router.resources.ii
    count = len(problem.tiles)
    holds: dict[int, dict[tuple[int, int], Hold]] = {}
    for net, tree in enumerate(router.trees):
        for stop, branch in tree.items():
            if branch.holds:
                time, tile = divmod(stop, count)
                reads = sum({1 << (time + steps) % ii for steps in branch.holds})
                kept = sum(1 << (time + step) % ii for step in range(max(branch.holds)))
                holds.setdefault(tile, {})[net, stop] = Hold(1 << time % ii, reads, kept)
    if not problem.array.limits.same_register:
        _keep_apart(holds, router, times)
    registers: dict[tuple[int, int], int] = {}
    for tile, own in holds.items():
        if (chosen := assign(list(own.values()), problem.tiles[tile].registers)) is None:
            return tile
        registers.update(zip(own, chosen, strict=True))

    def route(edge: int) -> tuple[Hop, ...]:
        hops: list[Hop] = []
        stop, net = router.ends[edge], problem.net_of[edge]
        while stop is not None and (branch := router.trees[net][stop]).via != ROOT:
            if branch.via == HELD:
                hop = Hop(problem.tiles[stop % count].id, registers[net, branch.parent])
            else:
                hop = Hop(problem.links[branch.via].id)
            hops += [hop] * (stop // count - branch.parent // count)
            stop = branch.parent
        return tuple(reversed(hops))

    first = min(times, default=0)
    places = (
        Place(problem.tiles[k].id, time - first) for k, time in zip(tiles, times, strict=True)
    )
    return Mapping(ii, tuple(places), tuple(map(route, range(len(router.ends)))))
