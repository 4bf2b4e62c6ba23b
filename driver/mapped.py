"""Reads mapped IR into plain data, for scripts, notebooks and the report."""

from __future__ import annotations

from typing import TYPE_CHECKING

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ..analysis.graph import graph_of
from ..dialects import neura
from ..dialects.location import error_at, location_of
from ..dialects.placement import NUMBER, Loc, locations_of, mapped_array, mapping_info_of
from ..execution.actions import Describer
from ..mapping.bounds import bounds
from ..mapping.graph import Edge, Hop
from ..target.array import Array
from ..target.instructions.model import Value
from ..transforms.backend.generate_code.naming import KernelNames
from .report.array_view import slots_picture
from .report.placement import PlacedOp, Placement, Route

if TYPE_CHECKING:
    import networkx as nx


class Mapping(Placement):
    """A placement that can export and draw itself."""

    def to_networkx(self) -> nx.MultiDiGraph[int]:
        """The ops by id, with their places, and an edge for each value and memory order."""
        import networkx as nx

        graph: nx.MultiDiGraph[int] = nx.MultiDiGraph(name=self.name, ii=self.ii)
        for op in self.ops:
            place = {"tile": (op.x, op.y), "time": op.time, "slot": op.time % self.ii}
            graph.add_node(
                op.id, opcode=op.opcode, latency=op.latency, location=op.location, **place
            )
        for route in self.routes:
            graph.add_edge(
                self.ops[route.source].id,
                self.ops[route.target].id,
                kind="value" if route.is_value else "order",
                distance=route.distance,
                critical=route.is_critical,
                route=route.hops,
            )
        return graph

    def to_svg(self) -> str:
        """The array slot by slot, with ops and routes."""
        return slots_picture(self, "m").standalone()

    def _repr_svg_(self) -> str:
        return self.to_svg()

    def __repr__(self) -> str:
        return f"<Mapping {self.name}: {len(self.ops)} ops at II {self.ii}>"


def mappings_of(module: ModuleOp, array: Array) -> dict[str, Mapping]:
    """The mapping of each mapped function and kernel, by name."""
    names = KernelNames()
    units = [unit for unit in neura.accelerated_ops(module) if mapping_info_of(unit)]
    found = (mapping_of(unit, array, names.take(unit)) for unit in units)
    return {mapping.name: mapping for mapping in found}


def mapping_of(unit: Operation, array: Array, name: str) -> Mapping:
    info, array = mapping_info_of(unit), mapped_array(unit, array)
    graph, ops, carriers = graph_of(unit, array)
    if info is None or not 1 <= info.ii <= array.ctrl_mem_items or not ops:
        raise _misfit(unit, f"a mapping has ops, and an II from 1 to {array.ctrl_mem_items}")
    describer, limits = Describer(unit), bounds(graph)
    placed = tuple(_placed(op, number, array, describer) for number, op in enumerate(ops))
    critical = set(limits.cycle)
    routes = tuple(
        _route(edge, carrier, placed[edge.source], k in critical, array)
        for k, (edge, carrier) in enumerate(zip(graph.edges, carriers, strict=True))
    )
    reason = neura.string_attribute(unit, "ii_reason")
    return Mapping(name, array, info.ii, limits, placed, routes, reason)


def _misfit(op: Operation, message: str) -> Exception:
    return error_at(op, message, "give the array that it was mapped for with --architecture-spec")


def _placed(op: neura.ArrayOp, number: int, array: Array, describer: Describer) -> PlacedOp:
    locs = locations_of(op)
    if not locs or (x := locs[0].x) is None or (y := locs[0].y) is None or not array.tile_at(x, y):
        raise _misfit(op, f"'{op.name}' is on no tile of the array")
    opcode = op.pattern_name if isinstance(op, neura.FusedOp) else op.definition.opcode(op.kind)
    members = (m for m in op.walk() if isinstance(m, neura.CounterOp | neura.LoopControlOp))
    loops = tuple(describer.action(member, lambda _: Value(0)) for member in members)
    id = neura.int_attribute(op, NUMBER)
    id = number if id is None else id
    return PlacedOp(
        id, opcode or "FUSED_OP", x, y, locs[0].time_step, len(locs), location_of(op), loops
    )


def _route(
    edge: Edge, move: Operation | None, source: PlacedOp, critical: bool, array: Array
) -> Route:
    tile, hops = source.y * array.columns + source.x, []
    locs: tuple[Loc, ...] = locations_of(move) if move else ()
    for loc in locs:
        if loc.register is not None:
            hops.append(Hop(tile, loc.register))
        elif 0 <= loc.id < len(array.links):
            hops.append(Hop(loc.id))
            tile = array.links[loc.id].target
        else:
            assert move is not None
            raise _misfit(move, f"the array has no link {loc.id}")
    start = source.time + source.latency - 1
    return Route(
        edge.source, edge.target, edge.distance, edge.is_value, critical, start, tuple(hops)
    )
