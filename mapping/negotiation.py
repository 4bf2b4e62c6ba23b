"""Routes a layout by negotiated congestion (PathFinder), and moves ops where that is not enough.

Resources may be overused at first. Each overuse adds to the resource's history cost, until all but
the values that need it most have gone another way.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence

from .annealing import DECAY_EVERY, WIDEN_EVERY, settle
from .cost_map import BARRED, UNIT
from .graph import Mapping
from .layout import Layout
from .registers import finish
from .resources import FORBIDDEN, Resources
from .router import Route, Router

_OVERUSE_COST, _NO_ROUTE_COST = 1.5, 50.0
_RESOURCE_PENALTY, _LAYOUT_PENALTY, _KEPT = 0.6, 0.75, 0.92
_MOVE_CHANCE = 0.4
"""Of moving an op when a new route has not relieved a resource."""
_PLACES_TRIED, _TEMPERATURE, _NOISE = 2, 0.13, 0.23
_RENT_SHARE = 0.5
"""Of a tile's rent, in the cost of a place. In full it would outweigh the links, here untolled."""
_LEAST_EDGE_COST = 0.27
_WORK_PER_STEP = 400
"""This much of the router's work takes about as long as a step, and is counted as one."""
_SHORTEN_SETTLING = 30
"""In moves for each op."""
_STRIDES = 6
"""Each try at a shorter schedule goes one in this many of the steps that may still be to gain."""
_SHORTENING_WORK, _SHORTENED_OPS = 3, 64
"""All such tries get this many times the patience, for so many ops at most. The last steps cost
most, and a larger graph has more rounds, beside which they hardly count."""
_SPREADING_WORK = 4
"""The moves that take stalls away get this many times the patience, for each access."""
_FEW_STALLS = 0.01
"""This share of the II is not worth any."""


class Negotiation:
    """Each step draws one fault, raises its history cost, and rips up and reroutes its edges."""

    def __init__(self, layout: Layout, tick: Callable[[], None]) -> None:
        self.layout, self.problem, self.random = layout, layout.problem, layout.random
        self.tick = tick
        self.resources = Resources(self.problem, layout.ii, _OVERUSE_COST)
        self.router = Router(self.problem, self.resources)
        self.blocked: dict[int, None] = {}
        """The edges that have the time for a route but find none, for want of registers."""
        self._steps = 0
        self.fewest_faults = 0
        """How near the last `run` came."""
        self.shortage = ""
        """What it lacked."""

    @property
    def clock(self) -> float:
        """The work so far, in steps."""
        return self._steps + self.router.work / _WORK_PER_STEP

    @property
    def faults(self) -> int:
        return self.layout.faults + len(self.blocked) + len(self.resources.overused)

    def run(self, patience: int, end: float = math.inf) -> Mapping | None:
        """Gives up after `patience` steps per op with no gain, or sooner if faults are many.

        It does so in any case when the `clock` reaches `end`.
        """
        layout, size = self.layout, self.layout.size
        self._follow_layout()
        edges = range(len(layout.ends))
        stale = (k for k in edges if not self.router.is_routed(k, layout.tiles, layout.times))
        self._reroute(sorted(stale, key=layout.lateness, reverse=True))
        self.fewest_faults, step, deadline = 10**9, 0, math.inf
        while (clock := self.clock) < min(deadline, end):
            step += 1
            self._steps += 1
            self.tick()
            faults = self.faults
            if faults < self.fewest_faults:
                self.fewest_faults = faults
                deadline = clock + patience * size / max(1, faults / (1 + size / 50))
            if faults:
                self._mend(int(self.random.random() * faults))
            elif isinstance(found := finish(self.router, layout.tiles, layout.times), Mapping):
                return found
            else:
                self._relieve_registers(found)
                deadline -= size / 4
            if step % (DECAY_EVERY * size) == 0:
                layout.decay(_KEPT)
                self.resources.decay(_KEPT)
            if step % (WIDEN_EVERY * size) == 0:
                layout.widen()
                self._follow_layout()
        self.shortage = self._shortage()
        return None

    def _follow_layout(self) -> None:
        """Tells the router of what limits moves: the schedule's first step, and the ops' places."""
        layout, router = self.layout, self.router
        router.last_move = self.problem.last_step(layout.ii) - layout.before
        if self.resources.moves:
            for node, place in enumerate(zip(layout.tiles, layout.times, strict=True)):
                router.seat(node, place)

    def shorten(self, mapping: Mapping, patience: int) -> Iterator[Mapping]:
        """Takes steps off a schedule, fewer and fewer at a time, for as long as it still maps."""
        layout = self.layout
        length, failed = mapping.length(self.problem.graph), layout.shortest - 1
        end = self.clock + _SHORTENING_WORK * patience * min(layout.size, _SHORTENED_OPS)
        while length > failed + 1 and self.clock < end:
            target = length - max(1, (length - failed) // _STRIDES)
            layout.confine(target)
            settle(layout, _SHORTEN_SETTLING, self.tick)
            if not layout.faults and (shorter := self.run(patience, end)):
                length = shorter.length(self.problem.graph)
                yield shorter
            else:
                failed = target

    def spread(self, patience: int) -> Iterator[Mapping]:
        """Moves accesses off the busiest banks, and mends what that breaks. Yields each gain."""
        layout, banks = self.layout, self.layout.banks
        if not banks:
            return
        least, end = banks.stalls, self.clock + _SPREADING_WORK * patience * len(banks.accesses_of)
        while self.clock < end and least > _FEW_STALLS * layout.ii:
            self._steps += 1
            self.tick()
            if faults := self.faults:
                self._mend(int(self.random.random() * faults))
            elif banks.stalls < least - _FEW_STALLS:
                banks.place_objects()
                least = banks.stalls
                if found := self.run(patience):
                    yield found
            else:
                crowding = banks.crowding()
                self._relocate(self.random.choices([*crowding], [*crowding.values()])[0])
            if self._steps % (DECAY_EVERY * layout.size) == 0:
                layout.decay(_KEPT)
                self.resources.decay(_KEPT)

    def _mend(self, fault: int) -> None:
        layout, resources, random = self.layout, self.resources, self.random
        if fault < layout.faults:
            self._relocate(layout.culprit(_LAYOUT_PENALTY))
            return
        if (fault := fault - layout.faults) < len(self.blocked):
            self._relocate(layout.either_end(list(self.blocked)[fault]), temperature=1.0)
            return
        resource = list(resources.overused)[fault - len(self.blocked)]
        resources.penalize(resource, _RESOURCE_PENALTY)
        net = random.choice(self.router.users[resource])
        edges = [edge for edge in self.problem.nets[net] if self.router.uses(edge, resource)]
        self._reroute(edges)
        if resource in resources.overused and random.random() < _MOVE_CHANCE:
            self._relocate(layout.either_end(random.choice(edges)))

    def _relieve_registers(self, tile: int) -> None:
        """The tile's files suffice as a pool but not one by one, so its values take other ways."""
        resources, router = self.resources, self.router
        for pool in (resources.write, resources.read, resources.register):
            for resource in pool[tile]:
                resources.penalize(resource, 2 * self.random.random())
        nets = dict.fromkeys(net for port in resources.write[tile] for net in router.users[port])
        edges = [edge for net in nets for edge in self.problem.nets[net]]
        self._reroute(edges)
        self._relocate(self.layout.either_end(self.random.choice(edges)))

    def _reroute(self, edges: list[int], known: Sequence[Route] = ()) -> None:
        """Takes the `known` routes as they are, and searches for those of the other edges."""
        layout, router = self.layout, self.router
        for edge in edges:
            router.disconnect(edge)
            self.blocked.pop(edge, None)
        for route in known:
            router.lay(route)
        for edge in edges:
            is_due = layout.ends[edge][2] and router.ends[edge] is None and edge not in layout.late
            if is_due and router.connect(edge, layout.tiles, layout.times) is None:
                self.blocked[edge] = None

    def _relocate(self, node: int, temperature: float = _TEMPERATURE) -> None:
        """Routes an op's edges from each of its best estimated places, and takes the cheapest."""
        layout, edges = self.layout, self.layout.edges_by_urgency(node)
        for edge in edges:
            self.router.disconnect(edge)
        layout.lift(node)
        costs, first = layout.estimate(node, temperature)
        chosen, chosen_routes = int(costs.argmin()), list[Route]()
        best, least_estimate = FORBIDDEN, float(costs[chosen])
        for _ in range(_PLACES_TRIED):
            cell = int(costs.argmin())
            worse_by = (float(costs[cell]) - least_estimate) / UNIT
            if worse_by > min(best - _LEAST_EDGE_COST * len(edges), BARRED / UNIT / 2):
                break
            costs[cell] = BARRED
            step, tile = divmod(cell, layout.count)
            cost, routes = self._try(node, tile, first + step, edges, best)
            if cost < best:
                best, chosen, chosen_routes = cost, cell, routes
        layout.put(node, chosen % layout.count, first + chosen // layout.count)
        self.router.seat(node, (layout.tiles[node], layout.times[node]))
        self._reroute(edges, chosen_routes)

    def _try(
        self, node: int, tile: int, time: int, edges: list[int], limit: float
    ) -> tuple[float, list[Route]]:
        """What a place costs, and the routes that it gets. It stops once that is over `limit`."""
        layout, router = self.layout, self.router
        tiles, times = layout.tiles, layout.times
        tiles[node], times[node] = tile, time
        total = sum(map(layout.cell_price, layout.cells(node, tile, time))) / UNIT
        total += _NOISE * self.random.random() + _RENT_SHARE * layout.wiring.rents.item(tile)
        if layout.banks:
            total += layout.stall_prices(node, range(time, time + 1))[0] / UNIT
        total += router.seat(node, (tile, time))
        timely = []
        for edge in edges:
            source, target, is_value = layout.ends[edge]
            if (late := layout.lateness(edge)) > 0:
                total += late * (layout.late_weight + layout.edge_history[edge]) / UNIT
                total += layout.hops[tiles[source]][tiles[target]] * is_value
            elif is_value:
                timely.append(edge)
        routes = []
        for edge in timely:
            if total >= limit:
                break
            if (route := router.find(edge, tiles, times, limit - total)) is None:
                total += min(_NO_ROUTE_COST, limit)
                continue
            total += route.cost
            routes.append(route)
            if edge != timely[-1]:
                router.lay(route)
        for route in routes:
            router.disconnect(route.edge)
        return total, routes

    def _shortage(self) -> str:
        resources = self.resources
        if self.blocked:
            return "a value has no register to wait in"
        dearest = max(range(len(resources.history)), key=resources.history.__getitem__, default=0)
        if not any(resources.history):
            return self.layout.shortage()
        return f"{resources.describe(dearest)} are short"
