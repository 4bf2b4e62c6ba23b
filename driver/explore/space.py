"""The arrays that a sweep tries."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from math import prod
from typing import NamedTuple

from ...support.errors import NeuraError, did_you_mean
from ...support.limits import MAX_REGISTERS, MAX_SWEEP_ARRAYS, MAX_TILES
from ...target.array import DEFAULT_REGISTERS, Array, uniform_array
from ...target.fabric import TOPOLOGIES, Point, Shape, TileSpec, make_fabric
from ...target.ops import known_units

_MEMORY_UNITS = frozenset({"mem", "mem_indexed"})
_MEMORY_PLACES = ("all", "left", "edge")


class Design(NamedTuple):
    """One value of each parameter."""

    size: str
    topology: str
    registers: int
    memory_tiles: str
    units: str

    @property
    def shape(self) -> Shape:
        match = re.fullmatch(r"([0-9]{1,4})x([0-9]{1,4})", self.size)
        if not match or not 1 <= int(match[1]) * int(match[2]) <= MAX_TILES:
            raise NeuraError(
                f"a size is COLUMNSxROWS with 1 to {MAX_TILES} tiles, not '{self.size}'"
            )
        _require("topology", self.topology, TOPOLOGIES)
        return Shape(int(match[1]), int(match[2]), self.topology)

    def array(self, base: Array) -> Array:
        """One CGRA with these parameters, and `base`'s units, timing and control memory."""
        if not 1 <= self.registers <= MAX_REGISTERS:
            raise NeuraError(f"a tile has 1 to {MAX_REGISTERS} registers, not {self.registers}")
        shape, units = self.shape, self._units(base.units)
        points = [point for point in shape.points() if shape.is_linked(point)]
        ports = set(self._memory_points(points))
        tiles = {
            point: TileSpec(units if point in ports else units - _MEMORY_UNITS, self.registers)
            for point in points
        }
        fabric = make_fabric(shape, tiles, dict.fromkeys(shape.neighbours(), base.link_defaults))
        return replace(base, shape=shape, fabrics=(fabric,), grid=Shape(1, 1), bridges=(), file="")

    def _units(self, base: frozenset[str]) -> frozenset[str]:
        units = set(base)
        for change in self.units.split("+") if self.units != "base" else ():
            name = change.removeprefix("no-")
            if not re.fullmatch(r"(call|complex)-\w+", name):
                _require("unit", name, {*known_units(), *base, "complex"})
            (units.add if name == change else units.discard)(name)
        return frozenset(units)

    def _memory_points(self, points: Sequence[Point]) -> Sequence[Point]:
        if re.fullmatch(r"[0-9]{1,4}", self.memory_tiles):
            return sorted(points)[: int(self.memory_tiles)]
        _require("choice of memory tiles", self.memory_tiles, _MEMORY_PLACES)
        if self.memory_tiles == "all":
            return points
        return [(x, y) for x, y in points if not x or (not y and self.memory_tiles == "edge")]


def _require(what: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        notes = did_you_mean(name, known) or [f"known: {', '.join(sorted(known))}"]
        raise NeuraError(f"unknown {what} '{name}'", None, notes)


@dataclass(frozen=True)
class Space:
    """The values to try for each parameter. A sweep tries every combination."""

    sizes: Sequence[str] = ("2x2", "3x3", "4x4")
    topologies: Sequence[str] = ("mesh",)
    registers: Sequence[int] = (DEFAULT_REGISTERS,)
    memory_tiles: Sequence[str] = ("edge",)
    """`all`, `left` (a column), `edge` (that and the bottom row), or how many."""
    units: Sequence[str] = ("base",)
    """`base`, or changes to it joined by `+`, such as `no-mul_add+call-exp`."""
    base: Array = field(default_factory=uniform_array)

    def arrays(self) -> dict[Design, Array]:
        axes = self.sizes, self.topologies, self.registers, self.memory_tiles, self.units
        if not 1 <= (count := prod(map(len, axes))) <= MAX_SWEEP_ARRAYS:
            raise NeuraError(f"a sweep tries 1 to {MAX_SWEEP_ARRAYS} arrays, not {count}")
        designs = (Design(*values) for values in product(*axes))
        return {design: design.array(self.base) for design in designs}
