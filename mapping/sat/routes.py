"""Links, ports and registers for every value, on top of a schedule: the complete model."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from ...target.fabric import REGISTERS_PER_FILE
from ..graph import Edge, Hop, Mapping, Place
from ..problem import Problem
from .formula import FALSE, TRUE
from .schedule import Schedule


class Bank(NamedTuple):
    """One register, or a whole file that has a register for each slot in which it can be written.

    Such a file never runs out of registers, so only its two ports need clauses.
    """

    first: int
    is_file: bool


def banks(registers: int, ii: int) -> Iterator[Bank]:
    for first in range(0, registers, REGISTERS_PER_FILE):
        size = min(REGISTERS_PER_FILE, registers - first)
        yield from (
            [Bank(first, True)] if size >= ii else (Bank(first + k, False) for k in range(size))
        )


def model_size(problem: Problem, ii: int, horizon: int) -> int:
    """About how many variables the routes take."""
    stores = sum(len(list(banks(tile.registers, ii))) for tile in problem.tiles)
    return len(problem.nets) * horizon * (len(problem.links) + 3 * stores)


class _Net:
    """The variables of one value. A key that is missing stands for false."""

    def __init__(self, source: int, latency: int) -> None:
        self.source, self.latency = source, latency
        self.sent: dict[tuple[int, int], int] = {}
        """By link and step."""
        self.written: dict[tuple[int, Bank, int], int] = {}
        self.kept: dict[tuple[int, Bank, int], int] = {}
        self.read: dict[tuple[int, Bank, int], int] = {}
        """All three by tile, bank and step."""


class Routes:
    def __init__(self, schedule: Schedule) -> None:
        self.schedule, self.formula = schedule, schedule.formula
        self.problem, self.ii = schedule.problem, schedule.ii
        self.banks = [list(banks(tile.registers, self.ii)) for tile in self.problem.tiles]
        self._users: dict[Hashable, list[int]] = defaultdict(list)
        """Of each resource in each slot."""
        self._bypasses: dict[Hashable, list[int]] = defaultdict(list)
        self._moves: dict[tuple[int, int], dict[Hashable, int]] = defaultdict(dict)
        """For each tile and slot, whether a move writes each link and register file."""
        self._owners: dict[tuple[int, int], int] = {}
        self.nets = [self._net(edges) for edges in self.problem.nets]
        for users in self._users.values():
            self.formula.tick()
            self.formula.at_most(1, users)
        for users in self._bypasses.values():
            self.formula.at_most(self.problem.array.bypass_limit or 0, users)
        self._limit_moves()
        if not self.problem.array.limits.same_register:
            for edge, net in zip(self.problem.graph.edges, self.problem.net_of, strict=True):
                if edge.is_value:
                    self._keep_registers_apart(edge, self.nets[net])

    def _count_move(self, net: _Net, tile: int, step: int, port: Hashable, written: int) -> None:
        """A write to a port is a move, unless the value's own op makes it."""
        made = self._made(net, tile, step)
        if step > self.problem.last_step(self.ii):
            self.formula.require(-written, made)
        elif self.problem.are_moves_limited:
            if port not in (moves := self._moves[tile, step % self.ii]):
                moves[port] = self.formula.variable()
            self.formula.require(-written, made, moves[port])

    def _limit_moves(self) -> None:
        formula = self.formula
        has_op = {slot: formula.variable() for slot in self._moves}
        for (tile, slot), moves in self._moves.items():
            alone, beside = self.problem.move_capacity(tile)
            formula.at_most(alone, list(moves.values()))
            if beside < alone:
                formula.at_most(beside, list(moves.values()), has_op[tile, slot])
        for places in self.schedule.at if has_op else ():
            for (tile, step), there in places.items():
                formula.require(-there, has_op.get((tile, step % self.ii), TRUE))

    def _keep_registers_apart(self, edge: Edge, net: _Net) -> None:
        """The target of an edge writes no result to the register from which it reads this one."""
        for result in (other for other in self.nets if other.source == edge.target):
            for (tile, start), there in self.schedule.at[edge.target].items():
                read, write = start + edge.distance * self.ii, start + result.latency - 1
                # In a whole file the slot of the write is the register, so only a value that
                # goes straight back to its op can meet itself.
                for bank in (b for b in self.banks[tile] if not b.is_file or result is net):
                    later = range(write + 1, read) if bank.is_file else ()
                    self.formula.require(
                        -there,
                        -net.read.get((tile, bank, read), FALSE),
                        -result.written.get((tile, bank, write), FALSE),
                        *(net.written.get((tile, bank, step), FALSE) for step in later),
                    )

    def _use(self, *resource: Hashable) -> int:
        self._users[resource].append(literal := self.formula.variable())
        return literal

    def _net(self, edges: list[int]) -> _Net:
        graph, schedule, formula = self.problem.graph, self.schedule, self.formula
        source = graph.edges[edges[0]].source
        net = _Net(source, graph.nodes[source].latency)
        readers = [(graph.edges[k].target, graph.edges[k].distance * self.ii) for k in edges]
        first = schedule.steps[source].start + net.latency - 1
        last = max(schedule.steps[target][-1] + delay for target, delay in readers)
        for step in range(first, last + 1):
            formula.tick()
            for tile in range(len(self.problem.tiles)):
                if step > first:
                    self._allow_reads(net, tile, step)
                here = formula.variable()
                formula.require(
                    -here, *self._local(net, tile, step), *self._arrivals(net, tile, step).values()
                )
                for target, delay in readers:
                    formula.require(-schedule.at[target].get((tile, step - delay), FALSE), here)
                if step < last:
                    self._allow_writes(net, tile, step, here)
                    self._allow_sends(net, edges[0], tile, step, here)
        return net

    def _local(self, net: _Net, tile: int, step: int) -> list[int]:
        """The ways to have a value on a tile other than over a link: made there, or read."""
        reads = (net.read.get((tile, bank, step), FALSE) for bank in self.banks[tile])
        return [self._made(net, tile, step), *reads]

    def _made(self, net: _Net, tile: int, step: int) -> int:
        return self.schedule.at[net.source].get((tile, step - net.latency + 1), FALSE)

    def _arrivals(self, net: _Net, tile: int, step: int) -> dict[int, int]:
        wires = self.problem.entering[tile]
        return {link: net.sent.get((link, step - latency), FALSE) for link, _, latency in wires}

    def _allow_reads(self, net: _Net, tile: int, step: int) -> None:
        for bank in self.banks[tile]:
            file = bank.first // REGISTERS_PER_FILE
            read = net.read[tile, bank, step] = self._use("read", tile, file, step % self.ii)
            if bank.is_file:
                writes = (
                    net.written.get((tile, bank, step - age - 1), FALSE) for age in range(self.ii)
                )
                self.formula.require(-read, *writes)
            else:
                self.formula.require(-read, net.kept[tile, bank, step - 1])

    def _allow_writes(self, net: _Net, tile: int, step: int, here: int) -> None:
        for bank in self.banks[tile]:
            file, slot = bank.first // REGISTERS_PER_FILE, step % self.ii
            written = net.written[tile, bank, step] = self._use("write", tile, file, slot)
            self.formula.require(-written, here)
            self._count_move(net, tile, step, ("file", file), written)
            if not bank.is_file:
                kept = net.kept[tile, bank, step] = self._use("register", tile, bank.first, slot)
                self.formula.require(-kept, written, net.kept.get((tile, bank, step - 1), FALSE))

    def _allow_sends(self, net: _Net, name: int, tile: int, step: int, here: int) -> None:
        formula, limit = self.formula, self.problem.array.bypass_limit
        for link, _, _ in self.problem.leaving[tile]:
            sent = net.sent[link, step] = self._use("link", link, step % self.ii)
            formula.require(-sent, here)
            self._count_move(net, tile, step, link, sent)
            if self.problem.spatial_only:
                if (link, name) not in self._owners:
                    self._owners[link, name] = self._use("owner", link)
                formula.require(-sent, self._owners[link, name])
            if limit is not None and limit < len(self.problem.leaving[tile]):
                self._bypasses[tile, step % self.ii].append(passed := formula.variable())
                formula.require(-sent, passed, *self._local(net, tile, step))

    def mapping(self) -> Mapping:
        """The mapping that the solution describes."""
        problem, places = self.problem, self.schedule.places()
        routes: list[tuple[Hop, ...]] = []
        for edge, net in zip(problem.graph.edges, problem.net_of, strict=True):
            tile, step = places[edge.target]
            read = step + edge.distance * self.ii
            routes.append(self._trace(self.nets[net], tile, read) if edge.is_value else ())
        placed = tuple(Place(problem.tiles[tile].id, step) for tile, step in places)
        return Mapping(self.ii, placed, tuple(routes))

    def _trace(self, net: _Net, tile: int, step: int) -> tuple[Hop, ...]:
        """Follows a value back from where it is read to its op."""
        problem, holds = self.problem, self.formula.holds
        hops: list[Hop] = []
        while not holds((local := self._local(net, tile, step))[0]):
            read = [bank for bank, k in zip(self.banks[tile], local[1:], strict=True) if holds(k)]
            if read:
                steps = next(
                    age
                    for age in range(1, self.ii + 1)
                    if holds(net.written[tile, read[0], step - age])
                )
                register = read[0].first + read[0].is_file * ((step - steps) % self.ii)
                hop = Hop(problem.tiles[tile].id, register)
            else:
                arrived = next(
                    k for k, sent in self._arrivals(net, tile, step).items() if holds(sent)
                )
                link = problem.links[arrived]
                hop, steps, tile = Hop(link.id), link.latency, problem.index[link.source]
            hops += [hop] * steps
            step -= steps
        return tuple(reversed(hops))
