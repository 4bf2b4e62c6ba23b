"""Reads a dataflow function or kernel as the graph that the mapper takes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple

from xdsl.dialects.builtin import VectorType
from xdsl.ir import Operation, OpResult, SSAValue

from ..dialects import neura
from ..dialects.location import error_at, location_of
from ..dialects.placement import pin_of
from ..dialects.xdsl_internals import operands_of, top_level_ops
from ..mapping.graph import Edge, Graph, Node
from ..support.limits import MAX_LATENCY
from ..target.array import Array

_WIRES = (neura.DataMovOp, neura.CtrlMovOp, neura.ReserveOp, neura.OrderOp, neura.YieldOp)


class OpGraph(NamedTuple):
    """A graph, and the IR that each part of it stands for."""

    graph: Graph
    ops: tuple[neura.ArrayOp, ...]
    """One for each node."""
    carriers: tuple[Operation | None, ...]
    """For each edge its data_mov, ctrl_mov or order; None before --insert-data-mov."""


def graph_of(accelerated: Operation, array: Array) -> OpGraph:
    """The graph of a function or kernel in dataflow form, with or without its data_movs."""
    if len(accelerated.regions[0].blocks) != 1:
        raise error_at(
            accelerated,
            "only a dataflow graph of one block can be mapped",
            "run --transform-ctrl-to-data-flow first",
        )
    body = top_level_ops(accelerated)
    for op in body:
        if not isinstance(op, (neura.ArrayOp, *_WIRES)) and not _is_bare_return(op):
            raise error_at(op, f"no tile can run '{op.name}'", "lower it to dataflow form first")
    ops = tuple(op for op in body if isinstance(op, neura.ArrayOp))
    numbers: dict[Operation, int] = {op: k for k, op in enumerate(ops)}
    edges: list[Edge] = []
    carriers: list[Operation | None] = []
    for op in body:
        if isinstance(op, neura.OrderOp):
            first, second = (_producer(token, op, numbers)[0] for token in (op.first, op.second))
            edges.append(Edge(first, second, op.distance, delay=op.delay))
            carriers.append(op)
        elif op in numbers:
            for value, distance, move in (o for v in operands_of(op) for o in _origins(v, op)):
                source, result = _producer(value, op, numbers)
                edges.append(Edge(source, numbers[op], distance, result))
                carriers.append(move)
    nodes = tuple(node_of(op, array) for op in ops)
    graph = Graph(nodes, tuple(edges), location_of(accelerated))
    if array.memory.banks:
        from .banks import BankAnalysis

        if (banks := BankAnalysis(accelerated, ops, array)).traffic.accesses:
            graph = graph._replace(traffic=banks.traffic)
    return OpGraph(graph, ops, tuple(carriers))


def _is_bare_return(op: Operation) -> bool:
    return op.next_op is None and not op.operands and op.name.endswith(".return")


def _origins(value: SSAValue, user: Operation) -> Iterator[tuple[SSAValue, int, Operation | None]]:
    """Each result that an operand stands for, how many rounds old it is, and its last move."""
    pending: list[tuple[SSAValue, int, Operation | None]] = [(value, 0, None)]
    seen: set[Operation] = set()
    while pending:
        value, distance, move = pending.pop()
        owner = value.owner
        if not isinstance(owner, neura.DataMovOp | neura.ReserveOp):
            yield value, distance, move
            continue
        if owner in seen:
            raise error_at(user, f"a source of '{user.name}' only goes round moves; no op makes it")
        seen.add(owner)
        if isinstance(owner, neura.DataMovOp):
            pending.append((owner.operands[0], distance, move or owner))
            continue
        pending += [(feed.value, distance + 1, move or feed) for feed in owner.feeds]


class Dependence(NamedTuple):
    """An `Edge` between the ops themselves, for transforms that change the graph as they go."""

    source: neura.ArrayOp
    target: neura.ArrayOp
    distance: int
    value: SSAValue
    delay: int | None = None


def dependences_of(op: neura.ArrayOp) -> Iterator[Dependence]:
    """The values that an op reads, and the memory orders that it must follow."""
    for value, distance, _ in (origin for v in operands_of(op) for origin in _origins(v, op)):
        if isinstance(value.owner, neura.ArrayOp):
            yield Dependence(value.owner, op, distance, value)
    for order in orders_of(op):
        if order.second.owner is op and isinstance(first := order.first.owner, neura.ArrayOp):
            yield Dependence(first, op, order.distance, order.first, order.delay)


def orders_of(op: Operation) -> list[neura.OrderOp]:
    """The memory orders that name an access, or one inside a fused op."""
    tokens = [result for result in op.results if isinstance(result.type, neura.TokenType)]
    users = dict.fromkeys(use.operation for token in tokens for use in token.uses)
    return [user for user in users if isinstance(user, neura.OrderOp)]


def _producer(value: SSAValue, user: Operation, numbers: dict[Operation, int]) -> tuple[int, int]:
    if not isinstance(value, OpResult) or value.op not in numbers:
        raise error_at(
            user,
            f"'{user.name}' reads a value that no op on the array makes",
            "--promote-input-arg-to-const turns arguments into constants",
        )
    return numbers[value.op], value.index


def node_of(op: neura.ArrayOp, array: Array) -> Node:
    """Where an op can run, for how long, and what it holds meanwhile. It may have no tile."""
    units, tiles = op.units, tiles_of(op, array)
    if _is_vector_op(op) and "vfmul" not in units:
        units = (*units, "vfmul")
    if (pin := pin_of(op)) is not None:
        if (tile := array.tile_at(*pin)) is None:
            raise error_at(op, f"'{op.name}' is pinned to tile {pin}, which the array lacks")
        if tile.id not in tiles:
            raise error_at(op, f"'{op.name}' is pinned to tile {pin}, which cannot run it")
        tiles = frozenset([tile.id])
    holds: Literal["tile", "unit", "nothing"] = "tile"
    strategy = array.multi_cycle_strategy
    if strategy == "distributed" or not array.pipelined.isdisjoint(timing_names(op)):
        holds = "nothing"
    elif strategy == "inclusive":
        holds = "unit"
    return Node(op.name, tiles, latency_of(op, array), holds, units, location_of(op))


def _is_vector_op(op: neura.ArrayOp) -> bool:
    values = (*operands_of(op), *op.results)
    return VectorType in [type(neura.payload_type(value.type)) for value in values]


def tiles_of(op: neura.ArrayOp, array: Array) -> frozenset[int]:
    """The ids of the tiles that have the units for an op."""
    for _ in range(MAX_LATENCY):  # a part runs where the op that it continues could
        if op.name != "neura.part" or not op.operands:
            break
        made_by = next(_origins(op.operands[0], op), (op.result,))[0].owner
        op = made_by if isinstance(made_by, neura.ArrayOp) else op
    tiles = array.tiles_for(op.name, op.units, _is_vector_op(op))
    if not isinstance(op, neura.FusedOp):
        return tiles
    has_fused_units = any(unit.startswith("complex") for unit in array.units)
    if op.fusion_class is None and array.mined_on_member_units and not has_fused_units:
        return frozenset(array.tile_by_id).intersection(*(tiles_of(m, array) for m in op.members))
    # Fused hardware brings its own arithmetic, but no port to memory.
    return tiles.intersection(*(tiles_of(m, array) for m in op.members if m.definition.memory))


def timing_names(op: neura.ArrayOp) -> list[str]:
    """The keys under which a file may give an op's timing, the most particular first."""
    own = [op.pattern_name] if isinstance(op, neura.FusedOp) else []
    return [*own, *op.definition.timing_names(op.units)]


def latency_of(op: neura.ArrayOp, array: Array) -> int:
    """The op's own `latency`, else what the array's file gives it, else 1."""
    if op.latency is None:
        return next(filter(None, map(array.latency_of, timing_names(op))), 1)
    if not 1 <= op.latency <= MAX_LATENCY:
        raise error_at(op, f"a latency is from 1 to {MAX_LATENCY} cycles, not {op.latency}")
    return op.latency
