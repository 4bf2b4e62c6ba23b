"""Reads mapped IR into plain data, for scripts, notebooks and the report."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue

from ..analysis.graph import graph_of
from ..dialects import neura
from ..dialects.location import error_at, location_of
from ..dialects.placement import NUMBER, Loc, locations_of, mapped_array, mapping_info_of
from ..dialects.semantics import required_type
from ..execution.actions import Describer, folded_constant
from ..mapping.bounds import bounds
from ..mapping.graph import Edge, Hop, Node
from ..mapping.stalls import table_of
from ..support.errors import NeuraError
from ..target.array import Array
from ..target.instructions.model import Value
from ..target.instructions.writer import operand_label
from ..transforms.backend.explain import II_REASON
from ..transforms.backend.generate_code.naming import KernelNames
from ..transforms.hyperblocks.marks import ITERATIONS, RECIPE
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
    placed = tuple(_placed(op, k, graph.nodes[k], array, describer) for k, op in enumerate(ops))
    critical = set(limits.cycle)
    routes = tuple(
        _route(edge, carrier, placed, k in critical, array)
        for k, (edge, carrier) in enumerate(zip(graph.edges, carriers, strict=True))
    )
    reason, iterations = (
        neura.string_attribute(unit, II_REASON),
        neura.int_attribute(unit, ITERATIONS),
    )
    times = [op.time for op in placed]
    stalls = table_of(graph.traffic, info.ii, times).stalls if graph.traffic else 0.0
    origin = location_of(unit), remarks_on(unit), iterations
    return Mapping(
        name, array, info.ii, limits, placed, routes, reason, *origin, graph.traffic, stalls
    )


def remarks_on(unit: Operation) -> tuple[str, ...]:
    """What tuning did to a kernel's loop, and when the kernel runs."""
    fallback = "only for pointers that may overlap" * neura.is_fallback(unit)
    return tuple(filter(None, [neura.string_attribute(unit, RECIPE), fallback]))


def require_own_array(module: ModuleOp, array: Array) -> None:
    """For an array that was only assumed. A mapping records the bound that its own array gave."""
    for unit in neura.accelerated_ops(module):
        if info := mapping_info_of(unit):
            found = bounds(graph_of(unit, mapped_array(unit, array)).graph).res_mii
            if found < info.res_mii:
                message = (
                    f"the mapping has res_mii {info.res_mii}, where the default array gives {found}"
                )
                raise _misfit(unit, message)


def _misfit(op: Operation, message: str) -> Exception:
    return error_at(op, message, "give the array that it was mapped for with --architecture-spec")


def _placed(
    op: neura.ArrayOp, number: int, node: Node, array: Array, describer: Describer
) -> PlacedOp:
    locs = locations_of(op)
    if not locs or (x := locs[0].x) is None or (y := locs[0].y) is None or not array.tile_at(x, y):
        raise _misfit(op, f"'{op.name}' is on no tile of the array")
    opcode = op.pattern_name if isinstance(op, neura.FusedOp) else op.definition.opcode(op.kind)
    members = (m for m in op.walk() if isinstance(m, neura.CounterOp | neura.LoopControlOp))
    loops = tuple(describer.action(member, lambda _: Value(0)) for member in members)
    id = neura.int_attribute(op, NUMBER)
    id = number if id is None else id
    place = x, y, locs[0].time_step, len(locs)
    slots = len(locs) if node.holds == "tile" else 1
    return PlacedOp(id, opcode or "FUSED_OP", *place, location_of(op), loops, slots, _constants(op))


def _constants(op: neura.ArrayOp) -> tuple[tuple[int, str], ...]:
    sources = op.sources
    found = []
    with suppress(NeuraError):  # the C++ Neura's IR lacks strides, and the types of some literals
        for position, source in enumerate(sources):
            if not isinstance(source, SSAValue):
                label = operand_label(folded_constant(source, op), required_type(source, op))
                found.append((position, label.replace("#", "literal ", label.startswith("#"))))
        if isinstance(op, neura.AddressingOp):
            facts = [f"strides {list(op.strides)}"] * bool(op.strides) + [f"offset {op.offset}"]
            found.append((len(sources), ", ".join(facts)))
    return tuple(found)


def _route(
    edge: Edge, move: Operation | None, ops: Sequence[PlacedOp], critical: bool, array: Array
) -> Route:
    source = ops[edge.source]
    tile, hops = source.y * array.columns + source.x, list[Hop]()
    locs: tuple[Loc, ...] = locations_of(move) if move else ()
    for loc in locs:
        assert move is not None
        hops.append(Hop(tile, loc.register) if loc.register is not None else Hop(loc.id))
        if loc.register is None and hops[-2:-1] != hops[-1:]:  # a slow link takes several steps
            if not (0 <= loc.id < len(array.links) and array.links[loc.id].source == tile):
                at = array.tile_by_id[tile]
                raise _misfit(move, f"the array has no link {loc.id} from tile ({at.x}, {at.y})")
            tile = array.links[loc.id].target
    start = source.time + source.latency - 1
    return Route(
        edge.source, edge.target, edge.distance, edge.is_value, critical, start, tuple(hops)
    )
