"""Maps one function or kernel, and writes the mapping onto its IR."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from xdsl.dialects.builtin import IntegerAttr, i1, i32
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...analysis.graph import OpGraph, graph_of, latency_of
from ...dialects import neura, placement
from ...dialects.location import locate
from ...dialects.placement import Loc, MappingInfo
from ...mapping.graph import DoesNotFit, Graph, Hop
from ...mapping.mapper import Result, map_graph
from ...mapping.search import Options
from ...target.array import Array
from ..dataflow.insert_data_mov import insert_data_movs, remove_data_movs
from ..editing import redirect
from ..words.width import check_word_width
from .generate_code.numbering import number_ops

SPATIAL_ONLY, SPATIAL_TEMPORAL = "spatial-only", "spatial-temporal"


class MappedUnit(NamedTuple):
    """A mapping that is not yet written."""

    unit: Operation
    source: OpGraph
    array: Array
    options: Options
    result: Result


class MappingCache:
    """What the mapper has said of each graph, for one array and one set of options."""

    def __init__(self, array: Array, options: Options) -> None:
        self._largest_ii = options.max_ii
        self.known: dict[Graph, Result | DoesNotFit] = {}

    def map(self, graph: Graph, array: Array, options: Options) -> Result:
        """`options` may ask for a lower largest II, and then a failure says nothing of others."""
        nodes = tuple(node._replace(location=None) for node in graph.nodes)
        key = graph._replace(nodes=nodes, location=None)
        if key not in self.known:
            try:
                # A trial has mapped the graph before its objects were placed, and that may do.
                unplaced = graph._replace(traffic=graph.traffic and graph.traffic.unplaced)
                is_placed = unplaced.traffic != graph.traffic
                earlier = self.map(unplaced, array, options) if is_placed else None
                self.known[key] = map_graph(graph, array, options, earlier)
            except DoesNotFit as error:
                if options.max_ii != self._largest_ii:
                    raise
                self.known[key] = error
        if isinstance(known := self.known[key], DoesNotFit):
            raise DoesNotFit(known.message, graph.location, known.notes)
        if options.max_ii is not None and known.ii > options.max_ii:
            raise DoesNotFit(f"found no mapping up to II {options.max_ii}", graph.location)
        return known


def default_options(array: Array) -> Options:
    """The search that the array's file asks for."""
    strategy = "exhaustive" if array.exhaustive else "heuristic"
    return Options(strategy, spatial_only=array.spatial_only)


def map_unit(
    unit: Operation,
    array: Array,
    options: Options | None = None,
    solve: Callable[[Graph, Array, Options], Result] = map_graph,
) -> MappedUnit:
    """Maps a unit in dataflow form. It is legalized, and gains the moves and parts it lacks."""
    options = options or default_options(array)
    check_word_width(unit, array)
    _keep_an_op(unit)
    if array.limits.are_set and len(unit.regions[0].blocks) == 1:
        from .legalize.instructions import require_legal

        require_legal(unit, array)
    if array.multi_cycle_strategy == "distributed":
        _split_into_parts(unit, array)
    source = graph_of(unit, array)
    if not _has_own_moves(source):
        remove_data_movs(unit)
        insert_data_movs(unit)
        source = graph_of(unit, array)
    return MappedUnit(unit, source, array, options, solve(source.graph, array, options))


def _keep_an_op(unit: Operation) -> None:
    """An endless loop with no effects leaves no op, but a configuration needs one."""
    block = unit.regions[0].blocks[0]
    if neura.is_dataflow(unit) and not any(isinstance(op, neura.ArrayOp) for op in block.ops):
        constant = neura.ConstantOp.build([IntegerAttr(0, i1)], [neura.predicated(i1)])
        Rewriter.insert_op(locate(constant, unit), InsertPoint.at_start(block))


def _has_own_moves(source: OpGraph) -> bool:
    """Whether each value's edge has one move, which no other edge shares."""
    moves = [move for move in source.carriers if move is not None]
    chained = (isinstance(m.operands[0].owner, neura.DataMovOp | neura.ReserveOp) for m in moves)
    return len(set(moves)) == len(source.carriers) and not any(chained)


def _split_into_parts(unit: Operation, array: Array) -> None:
    """An op of L cycles does its work in one, and L - 1 parts pass each result on."""
    for op in [op for block in unit.regions[0].blocks for op in block.ops]:
        if not isinstance(op, neura.ArrayOp) or isinstance(op, neura.LoopControlOp):
            continue
        if (latency := latency_of(op, array)) > 1:
            op.attributes["latency"] = IntegerAttr(1, i32)
            for value in op.values:
                _pass_through_parts(value, op, latency - 1)


def _pass_through_parts(value: SSAValue, op: Operation, count: int) -> None:
    uses, last = list(value.uses), op
    for _ in range(count if uses else 0):
        part = locate(neura.op_class("part").build([value], [value.type]), op)
        Rewriter.insert_op(part, InsertPoint.after(last))
        value, last = part.result, part
    redirect(uses, value)


def write_mapping(mapped: MappedUnit, valid_tiles: str | None = None) -> None:
    """Sets `mapping_locs` on the ops and moves, and `mapping_info` on the unit."""
    unit, (graph, ops, carriers), array, options, result = mapped
    ii, places, routes = result.mapping
    for op, node, place in zip(ops, graph.nodes, places, strict=True):
        tile, steps = array.tile_by_id[place.tile], range(place.time, place.time + node.latency)
        placement.set_locations(op, (Loc("tile", tile.id, t, tile.x, tile.y) for t in steps), ii)
        if node.latency > 1:
            op.attributes["latency"] = IntegerAttr(node.latency, i32)
    for move, edge, route in zip(carriers, graph.edges, routes, strict=True):
        if move is not None and edge.is_value:
            written = places[edge.source].time + graph.nodes[edge.source].latency - 1
            placement.set_locations(move, _route_locations(route, written), ii)
    number_ops(unit.regions[0].block)
    info = MappingInfo(
        ii,
        result.bounds.rec_mii,
        max(result.bounds.res_mii, result.bounds.bank_mii * (result.bounds.bank_mii <= ii)),
        array.columns,
        array.rows,
        SPATIAL_ONLY if options.spatial_only else SPATIAL_TEMPORAL,
        options.strategy,
        result.proof if options.strategy == "exact" else None,
        result.horizon if options.strategy == "exact" else None,
        valid_tiles,
    )
    placement.set_mapping_info(unit, info)


def _route_locations(route: tuple[Hop, ...], start: int) -> Iterator[Loc]:
    for step, (id, register) in enumerate(route, start):
        if register is None:
            yield Loc("link", id, step)
        else:
            yield Loc("register", placement.register_id(id, register), step, register=register)
