"""Says what limits a kernel's II, in the terms of its source."""

from __future__ import annotations

from xdsl.ir import Operation

from ...analysis.access import Access, access_of
from ...analysis.alias import function_argument
from ...dialects.functions import Function, argument_name
from ...dialects.location import location_of
from ...dialects.neura import ArrayOp, OrderOp, access_behind, is_fallback
from ...mapping.bounds import bounds
from ...mapping.mapper import explain, explain_banks, routing_limits
from .mapped_unit import MappedUnit

II_REASON = "ii_reason"
_NOTABLE_STALLS = 0.05


def _line(op: Operation) -> str:
    location = location_of(op)
    return f" at line {location.line}" if location else ""


def _name(access: Access) -> str:
    origin = access.objects[0] if access.objects else None
    if isinstance(origin, str):
        return origin
    argument = None if origin is None else function_argument(origin)
    if argument and isinstance(argument[0], Function):
        return argument_name(argument[0], argument[1])
    return "a buffer"


def _ends(carrier: Operation | None) -> tuple[Access, Access] | None:
    """The two accesses of a memory order."""
    if not isinstance(carrier, OrderOp):
        return None
    first, second = (op and access_of(op) for op in map(access_behind, carrier.operands))
    return (first, second) if first and second else None


def _spans_arguments(carrier: Operation | None) -> bool:
    """Whether an order stands only because two pointer arguments may overlap."""
    first, second = (end.objects or [] for end in ends) if (ends := _ends(carrier)) else ([], [])
    is_known = all(isinstance(o, str) or function_argument(o) for o in (*first, *second))
    return bool(first and second) and is_known and set(first).isdisjoint(second)


def _recurrence(mapped: MappedUnit) -> str:
    (graph, ops, carriers), cycle = mapped.source, mapped.result.bounds.cycle
    if ends := next((_ends(carriers[k]) for k in cycle if _spans_arguments(carriers[k])), None):
        kept = (
            edge for edge, c in zip(graph.edges, carriers, strict=True) if not _spans_arguments(c)
        )
        freed = bounds(graph._replace(edges=tuple(kept))).ii
        if freed < mapped.result.bounds.ii:
            names = " and ".join(sorted(map(_name, ends)))
            # No II is promised: without the order the nest is transformed in other ways.
            cure = "; restrict would lift that" * (not is_fallback(ops[0]))
            return f"{names} may overlap, so their accesses stay in order{cure}"
    orders = [(graph.edges[k].distance, ends) for k in cycle if (ends := _ends(carriers[k]))]
    if orders:
        distance, (first, second) = max(orders, key=lambda order: (order[1][0].writes, order[0]))
        when = {0: "a later", 1: "the next iteration's"}.get(distance, "a later iteration's")
        if first.writes and not second.writes:
            return f"the store to {_name(first)}{_line(first.op)} may feed {when} load"
        verb = "store to" if first.writes else "load from"
        return f"the {verb} {_name(first)}{_line(first.op)} must come before {when} store"
    members = [ops[graph.edges[k].source] for k in cycle]
    work = [op for op in members if _does_work(op)] or members
    names = ", ".join(dict.fromkeys(op.definition.name for op in work))
    return f"each iteration waits for the last one's {names}{_line(work[0])}"


def _does_work(op: ArrayOp) -> bool:
    return op.definition.units not in (("phi",), ("grant",))


def explain_ii(mapped: MappedUnit) -> str:
    reason, stalls = _limit(mapped), mapped.result.stalls
    if stalls < _NOTABLE_STALLS:
        return reason
    return f"{reason}; the banks are expected to stall a round for {round(stalls, 2):g} more cycles"


def _limit(mapped: MappedUnit) -> str:
    result, graph = mapped.result, mapped.source.graph
    found, least = result.bounds, result.bounds.with_banks(result.ii)
    reason = (
        _recurrence(mapped) if found.rec_mii >= max(2, found.res_mii) else explain(graph, found)
    )
    if banks := explain_banks(graph, found):
        reason = banks if least > found.ii else f"{reason}, and {banks}"
    elif result.ii == 1:
        return "a round starts in every cycle"
    if result.ii == least:
        return reason
    if any(attempt.found_by and attempt.ii < result.ii for attempt in result.attempts):
        return f"the banks would stall a lower II for longer; {reason}"
    if result.raised_by:
        return f"instruction.{result.raised_by} rules out the bound, where {reason}"
    within = f" within {keys}" if (keys := routing_limits(mapped.array)) else ""
    return f"no routes were found{within} at the bound, where {reason}"
