"""The area of an array by part, whether synthesis measured it or the table of parts gave it."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

from .array import Array
from .built import TileKind, as_built, cgras_of, tile_kinds
from .fabric import Point
from .ops import OPS

SRAM_BIT = 0.402
"""In flip-flops. SRAM22's 2048 x 32 macro for sky130 measures 674.48 x 781.92 micrometres, which is
8.05 square micrometres for each bit, and that process's flip-flop has 20.02."""


class CriticalPath(NamedTuple):
    nanoseconds: float
    through: tuple[str, ...]
    """The parts that it passes, in order."""


class Block(NamedTuple):
    """A tile, or the logic that a CGRA's tiles share."""

    parts: Mapping[str, float]
    units: Mapping[str, float] = {}
    """A tile's arithmetic, by the names of the architecture file. They are not among `parts`."""
    critical_path: CriticalPath | None = None

    @property
    def total(self) -> float:
        return math.fsum([*self.parts.values(), *self.units.values()])

    def to_document(self) -> dict[str, Any]:
        path = {"critical_path": self.critical_path._asdict()} if self.critical_path else {}
        units = {"units": _rounded(self.units)} if self.units else {}
        return {"area": round(self.total), "parts": _rounded(self.parts), **units, **path}


class Measure(Protocol):
    """A way to find the area of blocks."""

    method: str

    @property
    def flip_flop_area(self) -> float: ...

    def tile(self, kind: TileKind) -> Block: ...

    def shared(self, cgra: Array) -> Block: ...


class CgraArea(NamedTuple):
    """The CGRAs of a grid that are alike."""

    places: tuple[Point, ...]
    kinds: tuple[tuple[TileKind, Block], ...]
    shared: Block


@dataclass(frozen=True)
class Area:
    """Cell area with no wiring, in the library's unit. That is square micrometres by default."""

    cgras: tuple[CgraArea, ...]
    sram: float
    """Of all scratchpads. It is always an estimate."""
    method: str
    notes: tuple[str, ...]
    """What was assumed, and what was left out."""

    def noting(self, note: str) -> Area:
        return replace(self, notes=(*self.notes, note))

    def blocks(self) -> Iterator[tuple[Block, int]]:
        """Each block, and how many there are of it."""
        for places, kinds, shared in self.cgras:
            yield from ((block, len(kind.tiles) * len(places)) for kind, block in kinds)
            yield shared, len(places)

    @property
    def parts(self) -> dict[str, float]:
        """Over the whole array, with all arithmetic as `units`. They add up to `total`."""
        own = (({**b.parts, "units": sum(b.units.values())}, n) for b, n in self.blocks())
        return {
            **summed((k, v * n) for parts, n in own for k, v in parts.items()),
            "sram": self.sram,
        }

    @property
    def logic(self) -> float:
        return math.fsum(block.total * count for block, count in self.blocks())

    @property
    def total(self) -> float:
        return self.logic + self.sram

    @property
    def critical_path(self) -> CriticalPath | None:
        return max(filter(None, (block.critical_path for block, _ in self.blocks())), default=None)

    def to_document(self) -> dict[str, Any]:
        path = {"critical_path": self.critical_path._asdict()} if self.critical_path else {}
        cgras = [
            {
                "places": places,
                "kinds": [
                    {"tiles": [(tile.x, tile.y) for tile in kind.tiles], **block.to_document()}
                    for kind, block in kinds
                ],
                "shared": shared.to_document(),
            }
            for places, kinds, shared in self.cgras
        ]
        figures = {"total": round(self.total), "parts": _rounded(self.parts), **path}
        return {"method": self.method, **figures, "cgras": cgras, "notes": self.notes}


def summed(pairs: Iterable[tuple[str, float]]) -> dict[str, float]:
    sums: dict[str, float] = {}
    for name, area in pairs:
        sums[name] = sums.get(name, 0) + area
    return sums


def _rounded(areas: Mapping[str, float]) -> dict[str, int]:
    return {name: round(area) for name, area in areas.items()}


def area_of(array: Array, measure: Measure) -> Area:
    built = as_built(array)
    cgras = tuple(
        CgraArea(
            tuple(places),
            tuple((kind, measure.tile(kind)) for kind in tile_kinds(cgra)),
            measure.shared(cgra),
        )
        for cgra, places in cgras_of(built).items()
    )
    sram = len(array.fabrics) * 8 * (array.memory.capacity or 0) * SRAM_BIT * measure.flip_flop_area
    uncounted = {unit for cgra in cgras for each in cgra.kinds for unit in _uncounted(*each)}
    return Area(cgras, sram, measure.method, tuple(_notes(array, built, sorted(uncounted))))


def _uncounted(kind: TileKind, block: Block) -> Iterator[str]:
    """The units of a tile that have no circuit, or none in the table."""
    for unit in kind.word.tile.units:
        ops = [op for op in OPS.values() if unit in op.units and kind.word.runs(op.name)]
        if unit.startswith("complex"):
            is_counted = bool(kind.word.patterns)
        else:  # the ops with no arithmetic are among the tile's other parts
            is_counted = not unit.startswith("call-") and not (
                ops and all(o.arithmetic for o in ops)
            )
        if not is_counted and unit not in block.units:
            yield unit


def _notes(array: Array, built: Array, uncounted: list[str]) -> Iterator[str]:
    if array.memory.capacity:
        yield f"SRAM is an estimate, at {SRAM_BIT} flip-flops for each bit"
    else:
        yield "the file gives the scratchpad no capacity, so no SRAM is counted"
    if not array.memory.banks:
        yield f"the file gives no number of banks; the logic is that for {built.memory.banks}"
    if not array.host.bus_bits:
        yield f"there is no host bus; a {built.host.bus_bits}-bit one and its limits are assumed"
    if uncounted:
        yield f"there is no figure for these units, which are left out: {', '.join(uncounted)}"
