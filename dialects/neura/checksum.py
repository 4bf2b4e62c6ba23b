"""Marks a graph's `neura.order` ops as all that it needs, for as long as nobody edits them.

Flattening loses the loops and branches from which the dependence analysis learns most. So its
verdict is recorded, as a checksum of the orders on the graph's terminator. Code generation analyses
a graph again only if the checksum is missing or stale.
"""

from __future__ import annotations

from collections.abc import Sequence
from zlib import crc32

from xdsl.dialects.builtin import IntegerAttr, i64
from xdsl.ir import Block
from xdsl.rewriter import Rewriter

from .base import ArrayOp, int_attribute
from .memory import OrderOp

_KEY = "order_checksum"


def _checksum(graph: Block) -> int:
    orders = sorted((op.distance, op.delay) for op in graph.ops if isinstance(op, OrderOp))
    stores = sum(isinstance(op, ArrayOp) and op.definition.memory == "write" for op in graph.walk())
    return crc32(repr((stores, orders)).encode())


def stated_checksum(graph: Block) -> int | None:
    return None if graph.last_op is None else int_attribute(graph.last_op, _KEY)


def has_all_orders(graph: Block) -> bool:
    return (stated := stated_checksum(graph)) is not None and stated == _checksum(graph)


def mark_orders_complete(graph: Block) -> None:
    assert graph.last_op is not None
    graph.last_op.attributes[_KEY] = IntegerAttr(_checksum(graph), i64)


def erase_needless_orders(orders: Sequence[OrderOp]) -> None:
    """Erases orders of one graph that no schedule can break any more."""
    if not orders or (graph := orders[0].parent) is None:
        return
    was_complete = has_all_orders(graph)
    for order in orders:
        Rewriter.erase_op(order)
    if was_complete:
        mark_orders_complete(graph)
