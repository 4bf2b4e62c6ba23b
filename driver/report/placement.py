"""A mapped kernel as plain data, from which the pictures are drawn."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from ...mapping.bounds import Bounds
from ...mapping.graph import Hop
from ...mapping.traffic import Traffic
from ...support.errors import Location
from ...target.array import Array
from ...target.instructions.model import Action


class PlacedOp(NamedTuple):
    """An op on tile (x, y) from step `time` on."""

    id: int
    """Its id in instruction files."""
    opcode: str
    x: int
    y: int
    time: int
    latency: int
    location: Location | None
    loops: tuple[Action, ...]
    """The counter or loop control that it is, or those fused into it."""
    slots: int
    """Those in which no other op can start on its tile."""
    constants: tuple[tuple[int, str], ...]
    """Its literals and arguments by their places among its sources, then its strides and offset."""


class Route(NamedTuple):
    """A value, or a memory order, from one op to another `distance` rounds later."""

    source: int
    target: int
    distance: int
    is_value: bool
    is_critical: bool
    """Whether it lies on the recurrence that sets RecMII."""
    start: int
    hops: tuple[Hop, ...]
    """The link, or the tile and register, that holds it in each step from `start` on."""


@dataclass(frozen=True)
class Placement:
    """Where and when a kernel's ops run. Routes name ops by their place in `ops`."""

    name: str
    array: Array
    ii: int
    bounds: Bounds
    ops: tuple[PlacedOp, ...]
    routes: tuple[Route, ...]
    reason: str | None = None
    """What limits the II in the terms of the source, where the compiler has said."""
    location: Location | None = None
    remarks: tuple[str, ...] = ()
    """How its loop was unrolled, and when it runs."""
    iterations: int | None = None
    """Of the source, in one round."""
    traffic: Traffic | None = None
    """Its accesses, on an array with banks."""
    stalls: float = 0.0
    """Expected of one round."""

    @property
    def is_remainder(self) -> bool:
        return any(remark.endswith("left over") for remark in self.remarks)

    @property
    def steps(self) -> int:
        """The cycles that one round takes from its first op to its last."""
        return max(op.time + op.latency for op in self.ops) - min(op.time for op in self.ops)

    def tile_of(self, op: PlacedOp) -> int:
        return op.y * self.array.columns + op.x

    def occupants(self) -> dict[tuple[Hop, int], list[Route]]:
        """The routes on each link or register in each slot."""
        found: dict[tuple[Hop, int], list[Route]] = defaultdict(list)
        for route in self.routes:
            for k, hop in enumerate(route.hops):
                # A slow link is pipelined, so a value takes it only in the step that sends it.
                if hop.register is not None or route.hops[k - 1 : k] != (hop,):
                    found[hop, (route.start + k) % self.ii].append(route)
        return found
