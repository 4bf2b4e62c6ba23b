"""Refuses a schedule that lets one memory access overtake another on which it depends."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import chain, filterfalse

from xdsl.ir import Operation

from ....analysis.graph_order import missing_orders, stated_orders
from ....analysis.memory_order import Order
from ....dialects.location import error_at, location_of
from ....dialects.neura import ArrayOp


def _writes(access: Operation) -> bool:
    return isinstance(access, ArrayOp) and access.definition.memory == "write"


def check_memory_order(unit: Operation, starts: Mapping[Operation, int], ii: int) -> None:
    """`starts` has the step of each op of the graph. A fused op's accesses are at its start."""
    graph = unit.regions[0].block

    def start(access: Operation) -> int:
        return starts[graph.find_ancestor_op_in_block(access) or access]

    def is_kept(order: Order) -> bool:
        # Within a cycle all reads come before all writes.
        return start(order.second) + order.distance * ii >= start(order.first) + _writes(
            order.first
        )

    broken = chain(filterfalse(is_kept, stated_orders(unit)), missing_orders(unit, is_kept))
    if (order := next(broken, None)) is None:
        return
    first, second, distance = order
    place = location_of(first)
    when = {0: "the same round", 1: "the round before"}.get(distance, f"{distance} rounds before")
    raise error_at(
        second,
        f"the schedule breaks memory order: this '{second.name}' may touch what the "
        f"'{first.name}'{f' at line {place.line}' if place else ''} "
        f"{'writes' if _writes(first) else 'reads'} in {when}",
        f"at II {ii} it starts in step {start(second)} of its round, and the other in step "
        f"{start(first)} of its own",
        "run --order-memory-accesses before mapping, to add the tokens that the graph lacks",
    )
