"""--make-order-physical"""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from dataclasses import dataclass
from functools import cache

from xdsl.context import Context
from xdsl.dialects.builtin import i32
from xdsl.ir import Operation

from ...analysis.graph import graph_of
from ...analysis.memory_order import Order
from ...dialects.context import array_of
from ...dialects.location import error_at
from ...dialects.neura import AccessOp, ReturnValueOp, is_dataflow, predicated
from ...dialects.neura.checksum import mark_orders_complete
from ...dialects.placement import set_pin
from ...mapping.graph import Edge, Graph
from ...target.array import Array
from ...target.fabric import Tile
from ..accelerated_pass import AcceleratedPass
from ..dataflow.ctrl_to_data_flow import add_tokens
from ..editing import terminator
from .builder import Builder
from .flatten_memory import FLAT, word_access

_ALWAYS_ROOM = 3
"""So many accesses and their fence fit a tile at the II that a loop's own counting takes."""


def _groups(graph: Graph, stores: list[int]) -> list[list[int]]:
    """The nodes that must share a tile, largest group first. Each store is in one."""
    users = defaultdict[int, list[Edge]](list)
    for edge in (edge for edge in graph.edges if edge.is_value):
        users[edge.source].append(edge)

    @cache
    def awaiting(first: int) -> dict[int, int]:
        """The nodes that wait for a node's value, with the least rounds by which they lag."""
        found, pending = dict[int, int](), deque([(first, 0)])
        while pending:
            node, rounds = pending.popleft()
            for edge in users[node]:
                if (lag := rounds + edge.distance) < found.get(edge.target, lag + 1):
                    found[edge.target] = lag
                    pending.append((edge.target, lag))
        return found

    group_of = {store: [store] for store in stores}
    for first, second, distance, _, _ in (edge for edge in graph.edges if not edge.is_value):
        if awaiting(first).get(second, distance + 1) > distance:
            one, other = (group_of.setdefault(node, [node]) for node in (first, second))
            if one is not other:
                one += other
                group_of |= dict.fromkeys(other, one)
    return sorted({id(group): group for group in group_of.values()}.values(), key=len, reverse=True)


def _packed(groups: list[list[int]], tiles: list[Tile]) -> dict[Tile, list[int]]:
    """First-fit decreasing, since each further tile costs a fence."""
    room = max(_ALWAYS_ROOM, len(groups[0]), -(-sum(map(len, groups)) // len(tiles)))
    held, packed = Counter[Tile](), defaultdict[Tile, list[int]](list)
    for group in groups:
        fitting = (tile for tile in tiles if held[tile] + len(group) <= room)
        tile = next(fitting, None) or min(tiles, key=held.__getitem__)
        held[tile] += len(group)
        packed[tile] += group
    return packed


def _memory_tiles(unit: Operation, array: Array) -> list[Tile]:
    """Those that can load and store, the best connected first."""
    ids = array.tiles_for("load_indexed") & array.tiles_for("store_indexed")
    if not ids:
        raise error_at(unit, "keeping stores in order needs a tile that can both load and store")
    return [array.tile_by_id[id] for id in sorted(ids, key=lambda id: (-array.read_ports[id], id))]


@dataclass(frozen=True)
class MakeOrderPhysical(AcceleratedPass):
    """Keeps memory order on an elastic target, where tiles are in step only through their values.

    An order holds as it is if the second access waits for the value that the first one loads. For
    any other, both are pinned to one tile, which runs its slots in order. The return must not
    overtake a store either, so it waits for a fence on each tile that stores: a load of word 0,
    which follows those stores. The graph must come from --flatten-memory.

    store %v, %p; return_value %r
      ->  store %v, %p {placement = T}; %z = load (%r & 0) {placement = T}; return_value %r | %z
    """

    name = "make-order-physical"

    def apply_to(self, ctx: Context, unit: Operation) -> None:
        if not is_dataflow(unit):
            return
        graph, ops, _ = graph_of(unit, array := array_of(ctx))
        stores = [k for k, op in enumerate(ops) if op.definition.memory == "write"]
        if not stores:
            return
        ends = [op for op in ops if isinstance(op, ReturnValueOp)]
        if FLAT not in unit.attributes or len(ends) != 1 or ends[0] is not ops[-1]:
            hint = "run --flatten-memory first"
            raise error_at(unit, "a fence needs a flat memory, and one return at the end", hint)
        build, orders = Builder(ends[0]), []
        returned = build(ends[0].sources[0])
        address = returned & 0
        for tile, nodes in _packed(_groups(graph, stores), _memory_tiles(unit, array)).items():
            fence = build.insert(word_access(address, None, [predicated(i32)]))
            returned |= build(fence.result)
            for op in (fence, *(ops[node] for node in nodes)):
                set_pin(op, tile.x, tile.y)
                orders += [Order(op, fence, 0)] * (isinstance(op, AccessOp) and op.is_store)
        ends[0].sources = [returned.value]
        block = unit.regions[0].block
        add_tokens(block, orders, terminator(block))
        mark_orders_complete(block)
