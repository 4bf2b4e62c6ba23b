"""Lists where each op's sources come from and where its result goes, for the page's op table."""

from __future__ import annotations

from typing import NamedTuple

from ...support.wording import counted
from .placement import Placement, Route


class Neighbour(NamedTuple):
    """Another op and the way to it, or, with no op, a constant."""

    op: int | None
    text: str


def _way(route: Route) -> str:
    links = [hop for hop in route.hops if hop.register is None]
    hops = sum(hop != before for before, hop in zip([None, *links], links, strict=False))
    travel = counted(hops, "hop") if hops else "same tile"
    facts = [travel if route.is_value else "memory order"]
    if route.is_value and (held := len(route.hops) - len(links)) > 1:
        facts.append(f"held {held} steps")
    if route.distance:
        facts.append(f"{counted(route.distance, 'round')} later")
    return f" ({', '.join(facts)})"


def neighbours(mapping: Placement) -> tuple[list[list[Neighbour]], list[list[Neighbour]]]:
    """The inputs of each op, in the order of its sources, and the outputs of each."""
    inputs: list[list[Neighbour]] = [[] for _ in mapping.ops]
    outputs: list[list[Neighbour]] = [[] for _ in mapping.ops]
    for route in sorted(mapping.routes, key=lambda route: not route.is_value):
        inputs[route.target].append(Neighbour(route.source, way := _way(route)))
        outputs[route.source].append(Neighbour(route.target, way))
    for op, own in zip(mapping.ops, inputs, strict=True):
        for position, text in op.constants:
            own.insert(position, Neighbour(None, text))
    return inputs, outputs
