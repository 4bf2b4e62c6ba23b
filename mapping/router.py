"""A maze router: grows each value's tree over (tile, step), by the prices of the resources."""

from __future__ import annotations

from heapq import heapify, heappop, heappush
from typing import NamedTuple, TypeAlias

from .problem import Problem
from .resources import FORBIDDEN, LINK_COST, Resources

HELD, ROOT = -1, -2
"""How a value came to a stop, if not over a link: out of a register, or from its op."""

Path: TypeAlias = list[tuple[int, int, int]]
"""New stops of a tree, first to last, each as (stop, the stop before, link or HELD)."""

_DETAINED = 0.05
"""Makes a value travel first and wait last: a tile's links are free in its op's slot."""
_GREED = 1.15
"""Overrates the way still to go, which makes the search head straight for the goal."""


class Route(NamedTuple):
    """What an edge adds to its value's tree, between the stops of its two ops."""

    edge: int
    start: int
    goal: int
    cost: float
    path: Path


class Branch:
    """How a value reaches one stop: a tile and a step in which it can be read or sent on."""

    __slots__ = ("holds", "parent", "taken", "users", "via")

    def __init__(self, parent: int, via: int, taken: tuple[int, ...]) -> None:
        self.parent, self.via, self.taken = parent, via, taken
        self.users = 0
        """The edges that end here, and the branches that start here."""
        self.holds: list[int] = []
        """For how many steps each reader needs the register that is written here."""


class Router:
    """The routes of one mapping in the making. A stop is the number `step * tiles + tile`."""

    def __init__(self, problem: Problem, resources: Resources) -> None:
        self.problem, self.resources = problem, resources
        self.trees: list[dict[int, Branch]] = [{} for _ in problem.nets]
        self.ends: list[int | None] = [None] * len(problem.graph.edges)
        """The stop at which each routed edge ends."""
        self.users: list[list[int]] = [[] for _ in resources.room]
        """The nets on each resource."""
        self.work = 0
        """The waits that searches have weighed so far, which at a high II take most of the time."""
        self._count = len(problem.tiles)
        nodes = problem.graph.nodes
        self._timing = [
            (e.source, nodes[e.source].latency - 1, e.target, e.distance * resources.ii)
            for e in problem.graph.edges
        ]
        self._wires = [
            [(link, tile, latency, resources.link[link]) for link, tile, latency in wires]
            for wires in problem.leaving
        ]
        pools = zip(resources.write, resources.read, resources.register, strict=True)
        cheapest = [(resources.base[w[0]] * 2, resources.base[r[0]]) for w, _, r in pools]
        self._hold_cost, self._step_cost = map(min, zip(*cheapest, strict=True))
        self.last_move = problem.last_step(resources.ii)
        """The last step in which a move may start."""
        self._seats: dict[int, tuple[int, int]] = {}
        self._barred_holds: list[list[int]] = [[] for _ in problem.nets]
        """The waits in the register that its op wrote after which that op would read a value."""
        if not problem.array.limits.same_register:
            for net, (source, written, target, read) in zip(
                problem.net_of, self._timing, strict=True
            ):
                if net >= 0 and source == target:
                    self._barred_holds[net].append(read - written)

    def seat(self, node: int, place: tuple[int, int] | None) -> float:
        """Notes an op's tile and step, or that it has none, where that limits the tile's moves.

        Returns the cost of the moves that it crowds out.
        """
        resources = self.resources
        if not resources.moves:
            return 0.0
        if old := self._seats.pop(node, None):
            resources.count_op(*old, -1)
        if place is None:
            return 0.0
        tile, step = self._seats[node] = place
        resources.count_op(tile, step, 1)
        slot = resources.moves[tile][step % resources.ii]
        return max(0, -resources.room[slot]) * resources.price[slot]

    def _stops(self, edge: int, tiles: list[int], times: list[int]) -> tuple[int, int]:
        source, written, target, read = self._timing[edge]
        return (
            (times[source] + written) * self._count + tiles[source],
            (times[target] + read) * self._count + tiles[target],
        )

    def is_routed(self, edge: int, tiles: list[int], times: list[int]) -> bool:
        """Whether an edge has a route, and between the places that its ops have now."""
        start, goal = self._stops(edge, tiles, times)
        if self.ends[edge] != goal:
            return False
        root = self.trees[self.problem.net_of[edge]].get(start)
        return root is not None and root.via == ROOT

    def connect(
        self, edge: int, tiles: list[int], times: list[int], limit: float = FORBIDDEN
    ) -> float | None:
        """Routes an edge between its ops' places and returns the cost, if that is under `limit`."""
        if (route := self.find(edge, tiles, times, limit)) is None:
            return None
        self.lay(route)
        return route.cost

    def find(self, edge: int, tiles: list[int], times: list[int], limit: float) -> Route | None:
        """The cheapest route under `limit`, which takes nothing until it is laid."""
        start, goal = self._stops(edge, tiles, times)
        net = self.problem.net_of[edge]
        tree = self.trees[net] or {start: Branch(start, ROOT, ())}
        cost, path = (0.0, []) if goal in tree else self._search(net, tree, goal, limit)
        return Route(edge, start, goal, cost, path) if cost < limit else None

    def lay(self, route: Route) -> None:
        """Its value's tree must be as it was when the route was found."""
        edge, start, goal, _, path = route
        net = self.problem.net_of[edge]
        tree = self.trees[net]
        if not tree:
            tree[start] = Branch(start, ROOT, ())
        for stop, parent, via in path:
            self._grow(net, stop, parent, via)
        tree[goal].users += 1
        self.ends[edge] = goal

    def disconnect(self, edge: int) -> None:
        """Frees what only this edge uses. An edge with no route is left alone."""
        if (stop := self.ends[edge]) is None:
            return
        self.ends[edge] = None
        net = self.problem.net_of[edge]
        tree, release, users = self.trees[net], self.resources.release, self.users
        branch = tree[stop]
        branch.users -= 1
        while not branch.users:
            del tree[stop]
            if branch.via == ROOT:
                return
            parent, taken = tree[branch.parent], branch.taken
            if branch.via == HELD:
                steps = (stop - branch.parent) // self._count
                parent.holds.remove(steps)
                taken += self._hold(branch.parent, parent, max(parent.holds, default=0), steps)
            for resource in taken:
                release(resource)
                users[resource].remove(net)
            stop, branch = branch.parent, parent
            branch.users -= 1

    def _hold(self, stop: int, branch: Branch, had: int, steps: int) -> tuple[int, ...]:
        """What it takes to keep a register written at `stop` for `steps` rather than `had`."""
        time, tile = divmod(stop, self._count)
        resources, ii = self.resources, self.resources.ii
        slots = resources.register[tile]
        kept = tuple([slots[step % ii] for step in range(time + had, time + steps)])
        if had:
            return kept
        if resources.moves and branch.via != ROOT:
            kept += (resources.moves[tile][time % ii],)
        return (resources.write[tile][time % ii], *kept)

    def _grow(self, net: int, stop: int, before: int, via: int) -> None:
        resources, parent = self.resources, self.trees[net][before]
        time, tile = divmod(before, self._count)
        taken: tuple[int, ...]
        if via == HELD:
            steps = (stop - before) // self._count
            taken = (resources.read[tile][(time + steps) % resources.ii],)
            wanted = taken + self._hold(before, parent, max(parent.holds, default=0), steps)
            parent.holds.append(steps)
        else:
            taken = (resources.link[via][time % resources.ii],)
            if resources.bypass and parent.via >= 0:
                taken += (resources.bypass[tile][time % resources.ii],)
            if resources.moves and parent.via != ROOT:
                taken += (resources.moves[tile][time % resources.ii],)
            wanted = taken
        for resource in wanted:
            resources.take(resource)
            self.users[resource].append(net)
        parent.users += 1
        self.trees[net][stop] = Branch(before, via, taken)

    def uses(self, edge: int, resource: int) -> bool:
        """Whether an edge's route passes through a resource."""
        if (stop := self.ends[edge]) is None:
            return False
        tree = self.trees[self.problem.net_of[edge]]
        while (branch := tree[stop]).via != ROOT:
            if resource in branch.taken:
                return True
            steps, parent = (stop - branch.parent) // self._count, tree[branch.parent]
            if branch.via == HELD and resource in self._hold(branch.parent, parent, 0, steps):
                return True
            stop = branch.parent
        return False

    def _search(
        self, net: int, tree: dict[int, Branch], goal: int, limit: float
    ) -> tuple[float, Path]:
        """A* from all stops of the tree. This is the mapper's inner loop, hence in one piece."""
        resources, count, wires = self.resources, self._count, self._wires
        ii, price, room, bypass = resources.ii, resources.price, resources.room, resources.bypass
        penalty, end = resources.penalty, goal // count
        hops = self.problem.hops_to[goal % count]
        hop_cost, hold_cost, step_cost = LINK_COST * _GREED, self._hold_cost, self._step_cost
        moves, last_move, barred = resources.moves, self.last_move, self._barred_holds[net]
        are_moves_limited = bool(moves) or last_move < end
        best = dict.fromkeys(tree, 0.0)
        came: dict[int, tuple[int, int]] = {}
        # The last field lists what the path itself takes, for when it meets its own slots again.
        heap: list[tuple[float, int, float, int, tuple[int, ...]]] = [
            (hops[stop % count] * hop_cost, -stop, 0.0, branch.via, ())
            for stop, branch in tree.items()
            if hops[stop % count] <= end - stop // count
        ]
        heapify(heap)
        while heap:
            _, stop, cost, via, own = heappop(heap)
            stop = -stop
            if stop == goal:
                break
            if cost > best[stop]:
                continue
            time, tile = divmod(stop, count)
            left, slot = end - time, time % ii
            wraps = left > ii or bool(own) or self.problem.spatial_only
            moved = cost
            if are_moves_limited and via != ROOT:
                moved += FORBIDDEN if time > last_move else price[moves[tile][slot]] if moves else 0
            sent = moved + price[bypass[tile][slot]] if bypass and via >= 0 else moved
            for link, other, latency, slots in wires[tile]:
                if (slack := left - latency - hops[other]) < 0:
                    continue
                resource = slots[slot]
                total = sent + price[resource]
                if resource in own:
                    total += penalty + resources.history[resource]
                after = stop + latency * count + other - tile
                guess = total + hops[other] * hop_cost + (slack and hold_cost + slack * step_cost)
                if guess < limit and total < best.get(after, FORBIDDEN):
                    best[after], came[after] = total, (stop, link)
                    heappush(heap, (guess, -after, total, link, (*own, resource) if wraps else ()))
            if (slack := left - hops[tile]) <= 0:
                continue
            self.work += min(slack, ii)
            had = max(tree[stop].holds, default=0) if stop in tree else 0
            write, reads, registers = (
                resources.write[tile][slot],
                resources.read[tile],
                resources.register[tile],
            )
            held, ahead, after = cost, hops[tile] * hop_cost, stop
            if not had:
                held = moved + (price[write] + (ahead and _DETAINED))
                if own and 0 < room[write] <= own.count(write):
                    held += penalty + resources.history[write]
            for step in range(min(slack, ii)):
                if step >= had:
                    held += price[registers[(slot + step) % ii]]
                if held + ahead >= limit:
                    break
                after += count
                slack -= 1
                read = reads[(slot + step + 1) % ii]
                total = held + price[read]
                if own and 0 < room[read] <= own.count(read):
                    total += penalty + resources.history[read]
                guess = total + ahead + (slack and (0 if ahead else hold_cost) + slack * step_cost)
                if guess < limit and total < best.get(after, FORBIDDEN):
                    if barred and via == ROOT and step + 1 in barred:
                        continue
                    best[after], came[after] = total, (stop, HELD)
                    heappush(
                        heap, (guess, -after, total, HELD, (*own, write, read) if wraps else ())
                    )
        else:
            return FORBIDDEN, []
        path = []
        while stop in came:
            path.append((stop, *came[stop]))
            stop = came[stop][0]
        return best[goal], path[::-1]
