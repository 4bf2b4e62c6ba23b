"""Checks a mapping against the array's rules. It shares no logic with the searches."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from ..target.array import Array
from ..target.fabric import REGISTERS_PER_FILE
from ..target.instructions.limits import prologue_breaches, register_breaches, slot_breaches
from .graph import Graph, Hop, Mapping


class Violation(NamedTuple):
    """A broken rule, and the node or the edge at which it showed."""

    message: str
    node: int | None = None
    edge: int | None = None
    is_limit: bool = False
    """Whether the rule is one of the array's instruction limits."""


def violations(
    graph: Graph, array: Array, mapping: Mapping, spatial_only: bool = False
) -> list[Violation]:
    """Every rule that the mapping breaks; none if it is legal."""
    if not 1 <= mapping.ii <= array.ctrl_mem_items:
        return [Violation(f"the II must be from 1 to {array.ctrl_mem_items}, not {mapping.ii}")]
    if (len(mapping.places), len(mapping.routes)) != (len(graph.nodes), len(graph.edges)):
        return [Violation("a mapping needs one place for each op and one route for each edge")]
    check = _Check(graph, array, mapping, spatial_only)
    found = [Violation(m, node=k) for k in range(len(graph.nodes)) for m in check.node(k)]
    if any(place.tile not in array.tile_by_id for place in mapping.places):
        return found
    found += [Violation(m, edge=k) for k in range(len(graph.edges)) for m in check.edge(k)]
    return found or [v._replace(is_limit=True) for v in _broken_limits(graph, array, mapping)]


def _broken_limits(graph: Graph, array: Array, mapping: Mapping) -> Iterator[Violation]:
    """The instruction limits that a mapping breaks, whose routes are sound."""
    limits, ii = array.limits, mapping.ii
    if not limits.are_set:
        return
    read, written = defaultdict[int, set[int]](set), defaultdict[int, set[int]](set)
    moves = defaultdict[tuple[int, int], set[Hop]](set)
    busy = {(tile, start % ii) for tile, start in mapping.places}
    for k, (edge, route) in enumerate(zip(graph.edges, mapping.routes, strict=True)):
        if not route:
            continue
        for used, end in ((written[edge.source], route[0]), (read[edge.target], route[-1])):
            if end.register is not None:
                used.add(end.register)
        first = mapping.places[edge.source].time + graph.nodes[edge.source].latency
        for step, (before, hop) in enumerate(pairwise(route), first):
            if hop == before:
                continue
            tile = array.links[hop.id].source if hop.register is None else hop.id
            moves[slot := (tile, step % ii)].add(hop)
            for breach in slot_breaches(limits, len(moves[slot]), slot in busy):
                yield Violation(breach.message(_tile_name(array, tile), limits), edge=k)
            for breach in prologue_breaches(limits, step, ii):
                yield Violation(breach.message("a move", limits), edge=k)
    for k, (node, place) in enumerate(zip(graph.nodes, mapping.places, strict=True)):
        late = prologue_breaches(limits, place.time, ii)
        for breach in (*late, *register_breaches(limits, read[k], written[k])):
            yield Violation(breach.message(f"'{node.name}'", limits), node=k)


def _tile_name(array: Array, id: int) -> str:
    tile = array.tile_by_id[id]
    return f"tile ({tile.x}, {tile.y})"


class _Check:
    def __init__(self, graph: Graph, array: Array, mapping: Mapping, spatial_only: bool) -> None:
        self.graph, self.array, self.mapping = graph, array, mapping
        self.spatial_only = spatial_only
        self.holders: dict[tuple[str, int | None], Hashable] = {}
        self.bypasses: dict[tuple[int, int], set[int]] = {}

    def claim(self, resource: str, step: int | None, holder: Hashable) -> Iterator[str]:
        """Takes a resource in the slot of `step`, or for good if that is None."""
        slot = None if step is None else step % self.mapping.ii
        if self.holders.setdefault((resource, slot), holder) != holder:
            when = "in a spatial-only mapping" if slot is None else f"in slot {slot}"
            yield f"{resource} is used twice {when}"

    def tile_name(self, id: int) -> str:
        return _tile_name(self.array, id)

    def node(self, k: int) -> Iterator[str]:
        node, (tile, start) = self.graph.nodes[k], self.mapping.places[k]
        if tile not in self.array.tile_by_id:
            yield f"the array has no tile {tile}"
            return
        name, last = self.tile_name(tile), start + node.latency - 1
        if tile not in node.tiles:
            yield f"'{node.name}' cannot run on {name}"
        if start < 0:
            yield f"a time step is 0 or more, not {start}"
        if self.spatial_only:
            yield from self.claim(name, None, k)
        for step in range(start, last + 1):
            clashes: list[str] = []
            if step == start or node.holds == "tile":
                clashes += self.claim(name, step, (k, step))
            if step == last or node.holds == "tile":
                clashes += self.claim(f"the output of {name}", step, (k, step))
            if node.holds == "unit" and node.latency > 1:
                clashes += self.claim(
                    f"the unit '{'+'.join(node.units)}' of {name}", step, (k, step)
                )
            yield from clashes[:1]

    def edge(self, k: int) -> Iterator[str]:
        edge, route = self.graph.edges[k], self.mapping.routes[k]
        source, target = self.mapping.places[edge.source], self.mapping.places[edge.target]
        end = target.time + edge.distance * self.mapping.ii
        if edge.delay is not None:
            if end < source.time + edge.delay:
                yield (
                    f"the second access must start at step {source.time + edge.delay} or later, "
                    f"not at {end}"
                )
            return
        step = source.time + self.graph.nodes[edge.source].latency - 1
        if end <= step:
            yield f"a value written at step {step} cannot be read at step {end}"
        elif len(route) != end - step:
            yield f"the route must cover steps {step} to {end - 1}, not {len(route)} steps"
        else:
            yield from self.route(route, (edge.source, edge.result), source.tile, step, target.tile)

    def route(
        self, route: tuple[Hop, ...], value: Hashable, tile: int, step: int, goal: int
    ) -> Iterator[str]:
        from_link = False
        for hop, run in groupby(route):
            steps = len(list(run))
            if hop.register is not None:
                if hop.id != tile or not 0 <= hop.register < self.array.tile_by_id[tile].registers:
                    yield (
                        f"at step {step} the value is on {self.tile_name(tile)}, which has no "
                        f"register {hop.register} of tile {hop.id}"
                    )
                    return
                yield from self.hold(tile, hop.register, value, step, steps)
            elif not (
                0 <= hop.id < len(self.array.links) and self.array.links[hop.id].source == tile
            ):
                yield f"link {hop.id} does not leave {self.tile_name(tile)}, at step {step}"
                return
            else:
                yield from self.send(hop.id, value, step, steps, from_link)
                tile = self.array.links[hop.id].target
            step, from_link = step + steps, hop.register is None
        if tile != goal:
            yield f"the route ends on {self.tile_name(tile)}, not on {self.tile_name(goal)}"

    def hold(
        self, tile: int, register: int, value: Hashable, step: int, steps: int
    ) -> Iterator[str]:
        name = self.tile_name(tile)
        for held in range(step, step + steps):
            yield from self.claim(f"register {register} of {name}", held, (value, held))
        file = f"register file {register // REGISTERS_PER_FILE} of {name}"
        yield from self.claim(f"the write port of {file}", step, register)
        yield from self.claim(f"the read port of {file}", step + steps, register)

    def send(self, id: int, value: Hashable, step: int, steps: int, bypass: bool) -> Iterator[str]:
        link, limit = self.array.links[id], self.array.bypass_limit
        if steps != link.latency:
            yield f"link {id} takes {link.latency} steps, not {steps}"
        yield from self.claim(f"link {id}", step, (value, step))
        if self.spatial_only:
            yield from self.claim(f"link {id}", None, value)
        if bypass and limit is not None:
            passed = self.bypasses.setdefault((link.source, step % self.mapping.ii), set())
            passed.add(id)
            if len(passed) > limit:
                yield (
                    f"{self.tile_name(link.source)} passes {len(passed)} values through in slot "
                    f"{step % self.mapping.ii}, over the limit of {limit}"
                )
