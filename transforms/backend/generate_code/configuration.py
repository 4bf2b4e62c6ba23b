"""Turns one mapped graph into instructions: its ops, and a move for each turn in a route."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from xdsl.ir import Operation

from ....analysis.graph import graph_of
from ....dialects.location import error_at, location_of
from ....dialects.placement import Loc, locations_of, mapping_info_of
from ....execution.actions import Describer
from ....mapping.graph import Edge
from ....target.array import Array
from ....target.fabric import Tile
from ....target.instructions.bitstream import bitstream_bits
from ....target.instructions.limits import check_limits
from ....target.instructions.model import (
    Action,
    Configuration,
    Destination,
    Instruction,
    Port,
    Register,
    Side,
)
from ....target.instructions.wiring import Wiring
from ....target.types import I64
from ...words.width import check_word_width
from .numbering import number_ops
from .order_check import check_memory_order


class Code(NamedTuple):
    """A kernel's instructions, connected to its array, and how values pass between their ids."""

    wiring: Wiring
    edges: tuple[tuple[int, int], ...]


class _Leg(NamedTuple):
    """A stay on one link or in one register. `tile` writes `port` at `step`."""

    tile: Tile
    step: int
    port: Port
    exit: Port
    """What the value is read as afterwards."""


def generate(unit: Operation, array: Array) -> Code:
    """The code of a mapped function or kernel. Its ops get their `dfg_id`s."""
    if (info := mapping_info_of(unit)) is None or info.ii < 1:
        raise error_at(unit, "code needs a mapping", "run --map-to-accelerator first")
    check_word_width(unit, array)
    return _Generator(unit, array, info.ii).code()


class _Generator:
    def __init__(self, unit: Operation, array: Array, ii: int) -> None:
        self._unit, self._array, self._ii = unit, array, ii
        self._graph, self._ops, self._carriers = graph_of(unit, array)
        if not self._ops:
            raise error_at(unit, "the graph has no op to run")
        self._ids = number_ops(unit.regions[0].block)
        self._scale = max(10_000, 10 ** len(str(len(self._ids))))
        self._places = [self._place(op) for op in self._ops]
        self._sources: list[list[Port]] = [[] for _ in self._ops]
        self._destinations: list[dict[Destination, None]] = [{} for _ in self._ops]
        self._moves: dict[tuple[int, int, Port], Instruction] = {}
        self._edges: dict[tuple[int, int], None] = {}

    def code(self) -> Code:
        for edge, carrier in zip(self._graph.edges, self._carriers, strict=True):
            if edge.is_value:
                self._route(edge, carrier)
        describer = Describer(self._unit)
        instructions = [self._instruction(k, describer) for k in range(len(self._ops))]
        everything = sorted([*instructions, *self._moves.values()], key=lambda each: each.id)
        config = Configuration(self._array.columns, self._array.rows, self._ii, tuple(everything))
        wiring = Wiring(config, self._array)
        check_limits(config, self._array.limits)
        bitstream_bits(config, self._array)  # refuses what does not encode
        starts: dict[Operation, int] = {
            op: place[1] for op, place in zip(self._ops, self._places, strict=True)
        }
        check_memory_order(self._unit, starts, self._ii)
        return Code(wiring, tuple(self._edges))

    def _place(self, op: Operation) -> tuple[Tile, int, int]:
        """An op's tile, and its first and last steps."""
        locs = locations_of(op)
        if not locs or locs[0].x is None or locs[0].y is None or locs[0].time_step < 0:
            raise error_at(op, f"'{op.name}' has no tile and step in its mapping_locs")
        if (tile := self._array.tile_at(locs[0].x, locs[0].y)) is None:
            raise error_at(op, f"the array has no tile ({locs[0].x}, {locs[0].y})")
        return tile, locs[0].time_step, locs[0].time_step + len(locs) - 1

    def _instruction(self, node: int, describer: Describer) -> Instruction:
        op, (tile, first, last) = self._ops[node], self._places[node]
        if len(self._sources[node]) != len(op.operands):
            raise error_at(op, f"each reserve that '{op.name}' reads needs exactly one ctrl_mov")
        ports = iter(self._sources[node])
        action = describer.action(op, lambda _: next(ports))
        destinations = tuple(self._destinations[node])
        return Instruction(
            self._ids[op],
            tile.x,
            tile.y,
            first,
            action,
            destinations,
            last - first + 1,
            location_of(op),
        )

    def _route(self, edge: Edge, move: Operation | None) -> None:
        producer, consumer = self._ops[edge.source], self._ops[edge.target]
        if move is None:
            message = f"an operand of '{consumer.name}' has no route"
            raise error_at(consumer, message, "run --insert-data-mov before mapping")
        legs = list(self._legs(edge, move))
        result = producer.values.index(producer.results[edge.result])
        self._destinations[edge.source][Destination(legs[0].port, result)] = None
        self._sources[edge.target].append(legs[-1].exit)
        chain = [self._ids[producer], *self._moves_along(legs, move), self._ids[consumer]]
        self._edges.update(dict.fromkeys(pairwise(chain)))

    def _legs(self, edge: Edge, move: Operation) -> Iterator[_Leg]:
        (tile, _, start), (goal, read, _) = self._places[edge.source], self._places[edge.target]
        locs, steps = locations_of(move), range(start, read + edge.distance * self._ii)
        if not locs or len(locs) != len(steps) or [loc.time_step for loc in locs] != list(steps):
            raise error_at(move, f"the route must cover steps {steps.start} to {steps.stop - 1}")
        for _, stay in groupby(locs, lambda loc: (loc.resource, loc.id, loc.register)):
            leg, tile = self._leg(tile, list(stay), move)
            yield leg
        if tile != goal:
            raise error_at(move, f"the route ends at tile {tile.id}, not at its consumer's")

    def _leg(self, tile: Tile, stay: Sequence[Loc], move: Operation) -> tuple[_Leg, Tile]:
        """The leg, and the tile at which it ends."""
        loc, links = stay[0], self._array.links
        if loc.register is not None and loc.register >= 0:
            if len(stay) > self._ii:
                raise error_at(
                    move, f"a register holds a value for at most II steps, not {len(stay)}"
                )
            return _Leg(tile, loc.time_step, Register(loc.register), Register(loc.register)), tile
        if (
            loc.resource != "link"
            or not 0 <= loc.id < len(links)
            or links[loc.id].source != tile.id
        ):
            raise error_at(move, f"tile {tile.id} has no {loc.resource} {loc.id}")
        link = links[loc.id]
        if len(stay) != link.latency:
            raise error_at(move, f"link {link.id} takes {link.latency} steps, not {len(stay)}")
        leg = _Leg(tile, loc.time_step, Side(link.direction), Side(link.arrival))
        return leg, self._array.tile_by_id[link.target]

    def _moves_along(self, legs: Sequence[_Leg], move: Operation) -> Iterator[int]:
        """Makes the moves between legs, and gives their ids. Routes of one value share moves."""
        name, own = move.name.removeprefix("neura."), self._ids[move]
        for hop, (before, leg) in enumerate(pairwise(legs)):
            is_deposit = leg is legs[-1] and isinstance(leg.port, Register)
            id = own if is_deposit else own * self._scale + hop
            action = Action(name, (before.exit,), (I64,))
            made = Instruction(
                id,
                leg.tile.x,
                leg.tile.y,
                leg.step,
                action,
                (Destination(leg.port),),
                1,
                location_of(move),
            )
            yield self._moves.setdefault((leg.tile.id, leg.step, leg.port), made).id
