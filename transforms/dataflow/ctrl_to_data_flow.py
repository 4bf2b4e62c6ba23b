"""--transform-ctrl-to-data-flow"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import Rewriter

from ...analysis.access import data_accesses_in, may_conflict
from ...analysis.cfg import loop_forest
from ...analysis.graph_order import missing_orders
from ...analysis.memory_order import Order, limited, memory_order
from ...dialects.location import error_at, locate
from ...dialects.neura import TOKEN, OrderOp, YieldOp, is_dataflow
from ...dialects.neura.checksum import mark_orders_complete
from ...dialects.xdsl_internals import ops_in
from ..accelerated_pass import AcceleratedPass
from ..editing import erase, erase_blocks, erase_unreachable_blocks, terminator
from .dead_code import remove_dead_ops
from .flatten import Flattener
from .live_in import pass_live_ins_as_arguments
from .predicated_values import add_predicates
from .promote_arguments import promote_arguments


def _with_token(access: Operation) -> SSAValue:
    if access.result_types[-1:] == (TOKEN,):
        return access.results[-1]
    ordered = access.create(
        operands=access.operands,
        result_types=[*access.result_types, TOKEN],
        properties=access.properties,
        attributes=access.attributes,
        location=access.location,
    )
    Rewriter.replace_op(access, ordered, ordered.results[:-1])
    return ordered.results[-1]


def add_tokens(block: Block, orders: list[Order], end: Operation) -> None:
    """States orders before `end`. An access that has no token yet is replaced by one that has."""
    orders = [order for order in orders if order.first.parent and order.second.parent]
    accesses = dict.fromkeys(access for order in orders for access in (order.first, order.second))
    tokens = {access: _with_token(access) for access in accesses}
    for order in orders:
        edge = OrderOp(tokens[order.first], tokens[order.second], order.distance)
        block.insert_op_before(locate(edge, order.second), end)


def _replace_body(unit: Operation, graph: Block) -> Block:
    """Puts the graph's ops in the entry block, in place of what is left of all blocks."""
    entry, *others = unit.regions[0].blocks
    for op in ops_in(entry):
        erase(op)
    erase_blocks(others)
    entry.add_ops([graph.detach_op(op) for op in ops_in(graph)])
    return entry


@dataclass(frozen=True)
class TransformCtrlToDataFlow(AcceleratedPass):
    """Flattens any reducible control flow into one graph that fires every round.

    This is if-conversion, extended to loops. Branches become predicates, block arguments become
    phis, and accesses that may conflict are ordered by tokens. With `gate-carried=false`, carried
    values run on after their loop has ended and a condition of its own guards the loop's effects,
    which takes the grant off each recurrence.

        ^loop(%i): ...                       %r = reserve; %i = phi_start %init, %r
        cond_br %c then %next to ^loop   ->  %g = grant_predicate %next, %c; ctrl_mov %g -> %r
    """

    name = "transform-ctrl-to-data-flow"

    gate_carried: bool = True
    """Make each carried value false once its loop has ended, as the C++ Neura does."""
    exclusive_phis: bool = False
    """Gate every source of a phi, for a target on which no two may be true."""

    def apply_to(self, ctx: Context, unit: Operation) -> None:
        if is_dataflow(unit):
            return
        erase_unreachable_blocks(unit.regions[0])
        forest = loop_forest(unit.regions[0])  # refuses irreducible control flow
        promote_arguments(unit)
        add_predicates(unit)
        orders = memory_order(unit)
        if forest.loops:
            pass_live_ins_as_arguments(unit)
        flattener = Flattener(unit, forest, self.gate_carried, self.exclusive_phis)
        block = _replace_body(unit, flattener.run())
        block.add_op(end := locate(YieldOp(), unit))
        unit.attributes["dataflow_mode"] = StringAttr("predicate")
        remove_dead_ops(unit)
        add_tokens(block, orders, end)
        if may_conflict(data_accesses_in(unit)):
            mark_orders_complete(block)


@dataclass(frozen=True)
class OrderMemoryAccesses(AcceleratedPass):
    """Gives a graph the tokens that it lacks, wherever two of its accesses may conflict.

    store %v, %p; %x = load %q    ->    %t = store ...; %x, %u = load ...; order %t before %u
    """

    name = "order-memory-accesses"

    def apply_to(self, ctx: Context, unit: Operation) -> None:
        if not is_dataflow(unit):
            return
        block = unit.regions[0].block
        orders = limited(missing_orders(unit), unit)
        accesses = (op for order in orders for op in (order.first, order.second))
        if fused := next((op for op in accesses if op.parent is not block), None):
            raise error_at(
                fused,
                "this access may conflict with another, but has no token and lies in a fused op",
                "fuse after --transform-ctrl-to-data-flow or --lower-to-data-flow, "
                "which add tokens",
            )
        add_tokens(block, orders, terminator(block))
