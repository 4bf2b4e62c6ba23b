"""--verify-mapping"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.ir import Operation

from ...analysis.graph import graph_of
from ...dialects import placement
from ...dialects.context import array_of
from ...dialects.location import error_at
from ...dialects.placement import Loc
from ...mapping.graph import Hop, Mapping, Node, Place
from ...mapping.legality import violations
from ...target.array import Array
from ..accelerated_pass import AcceleratedPass
from .mapped_unit import SPATIAL_ONLY

_MAX_NOTES = 5


def verify_mapping(unit: Operation, array: Array) -> None:
    """Raises the first rule that a unit's stored mapping breaks, at the op that shows it."""
    if (info := placement.mapping_info_of(unit)) is None:
        raise error_at(unit, "there is no mapping to verify", "run --map-to-accelerator first")
    if info.ii < 1:
        raise error_at(unit, f"an II is 1 or more, not {info.ii}")
    array = placement.mapped_array(unit, array)
    graph, ops, carriers = graph_of(unit, array)
    places = [_place(op, node, array, info.ii) for op, node in zip(ops, graph.nodes, strict=True)]
    routes: list[tuple[Hop, ...]] = []
    for edge, move in zip(graph.edges, carriers, strict=True):
        if move is None:
            raise error_at(
                ops[edge.target], "an operand passes through no move, so it has no route"
            )
        written = places[edge.source].time + graph.nodes[edge.source].latency - 1
        steps = _steps(move, info.ii, written) if edge.is_value else ()
        routes.append(_route(move, steps, places[edge.source].tile, array))
    mapping = Mapping(info.ii, tuple(places), tuple(routes))
    if found := violations(graph, array, mapping, info.mode == SPATIAL_ONLY):
        message, node, edge_number, _ = found[0]
        where = None if edge_number is None else carriers[edge_number]
        others = [f"also, {other.message}" for other in found[1 : 1 + _MAX_NOTES]]
        raise error_at(where or (unit if node is None else ops[node]), message, *others)
    if array.limits.are_set:
        from .legalize.instructions import check_legal

        check_legal(unit, array.limits)


def _steps(op: Operation, ii: int, first: int | None = None) -> tuple[Loc, ...]:
    """An op's locations, which must be for one step after another."""
    if not (locs := placement.locations_of(op)):
        raise error_at(op, f"'{op.name}' has no {placement.LOCATIONS}")
    start = locs[0].time_step if first is None else first
    for step, (loc, stated) in enumerate(zip(locs, placement.stated_slots(op), strict=True), start):
        if loc.time_step != step:
            raise error_at(op, f"the location for step {step} has time_step {loc.time_step}")
        if stated != divmod(step, ii):
            raise error_at(
                op,
                f"at II {ii}, step {step} has invalid_iterations {step // ii} and index_per_ii "
                f"{step % ii}, not {stated[0]} and {stated[1]}",
            )
    return locs


def _place(op: Operation, node: Node, array: Array, ii: int) -> Place:
    locs = _steps(op, ii)
    if len(locs) != node.latency:
        raise error_at(
            op, f"an op of latency {node.latency} has as many locations, not {len(locs)}"
        )
    if len({(loc.id, loc.x, loc.y) for loc in locs}) > 1 or locs[0].resource != "tile":
        raise error_at(op, f"'{op.name}' must be on one tile")
    tile, point = array.tile_by_id.get(locs[0].id), (locs[0].x, locs[0].y)
    if tile is None or (tile.x, tile.y) != point:
        raise error_at(op, f"the array has no tile {point} with id {locs[0].id}")
    return Place(tile.id, locs[0].time_step)


def _route(move: Operation, locs: tuple[Loc, ...], tile: int, array: Array) -> tuple[Hop, ...]:
    """A register is one of the tile that the value is on, as tools differ in registers' ids."""
    hops = []
    for loc in locs:
        if loc.resource == "tile":
            raise error_at(move, "a route takes links and registers, not a tile")
        if loc.register is None and 0 <= loc.id < len(array.links):
            tile = array.links[loc.id].target
        hops.append(Hop(loc.id if loc.register is None else tile, loc.register))
    return tuple(hops)


@dataclass(frozen=True)
class VerifyMapping(AcceleratedPass):
    """Checks a stored or edited mapping against the array's rules. The IR stays as it is."""

    name = "verify-mapping"
    on_mapped = True

    def apply_to(self, ctx: Context, unit: Operation) -> None:
        verify_mapping(unit, array_of(ctx))
