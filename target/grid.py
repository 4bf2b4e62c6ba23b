"""The grid of CGRAs: distances, the cost of moving data, and the shapes that a task may take."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import TypeAlias

from ..support.limits import MAX_TILES
from .array import Array
from .fabric import Point

Footprint: TypeAlias = tuple[Point, ...]
"""CGRAs that work as one array, as (column, row) from their corner, row by row."""

ONE_CGRA: Footprint = ((0, 0),)


def _normal(cells: Iterable[Point]) -> Footprint:
    points = set(cells)
    left, bottom = min(x for x, _ in points), min(y for _, y in points)
    return tuple(sorted(((x - left, y - bottom) for x, y in points), key=lambda p: p[::-1]))


def rectangle(rows: int, columns: int) -> Footprint:
    return tuple((x, y) for y in range(rows) for x in range(columns))


def turns_of(footprint: Footprint) -> list[Footprint]:
    """The footprint and its distinct quarter turns."""
    turns = [footprint]
    for _ in range(3):
        turns.append(_normal((-y, x) for x, y in turns[-1]))
    return list(dict.fromkeys(turns))


LARGER_FOOTPRINTS: tuple[Footprint, ...] = (
    rectangle(1, 2),
    ((0, 0), (1, 0), (0, 1)),
    rectangle(1, 3),
    rectangle(2, 2),
    ((0, 0), (1, 0), (2, 0), (1, 1)),
    ((0, 0), (1, 0), (2, 0), (0, 1)),
    rectangle(1, 4),
)
"""The rectangles, Ls and T of up to four CGRAs: by size, and the most compact first."""


def footprint_name(footprint: Footprint) -> str:
    """`ROWSxCOLUMNS`, and then the cells unless they fill that rectangle."""
    rows, columns = max(y for _, y in footprint) + 1, max(x for x, _ in footprint) + 1
    cells = "".join(f"({x},{y})" for x, y in footprint)
    return f"{rows}x{columns}" + ("" if len(footprint) == rows * columns else f"[{cells}]")


def parse_footprint(name: str) -> Footprint | None:
    """The inverse of `footprint_name`. None if `name` is not of that form."""
    number = r"\d{1,4}"
    found = re.fullmatch(rf"({number})x({number})(\[(?:\({number},{number}\))+\])?", name)
    if found is None or not 0 < int(found[1]) * int(found[2]) <= MAX_TILES:
        return None
    if found[3] is None:
        return rectangle(int(found[1]), int(found[2]))
    return _normal((int(x), int(y)) for x, y in re.findall(r"(\d+),(\d+)", found[3]))


class Grid:
    """The CGRAs of an array that can take work."""

    def __init__(self, array: Array) -> None:
        self.array = array
        shape = array.grid
        self.numbers = {
            point: number
            for number, point in enumerate(shape.points())
            if shape.is_linked(point) and array.fabrics[number].tiles
        }
        """Each CGRA's place, and its number in row order."""
        self._neighbours: dict[Point, list[Point]] = {point: [] for point in shape.points()}
        for source, target in shape.neighbours():
            self._neighbours[source].append(target)
        self._hops: dict[Point, dict[Point, int]] = {}
        self._joined: dict[tuple[Point, ...], Array] = {}
        self._distinct: dict[Array, Array] = {}

    def hops(self, source: Point, target: Point) -> int:
        """The links between CGRAs on a shortest way."""
        if source not in self._hops:
            hops = self._hops[source] = {source: 0}
            waiting = deque([source])
            while waiting:
                point = waiting.popleft()
                fresh = [n for n in self._neighbours[point] if n not in hops]
                hops |= dict.fromkeys(fresh, hops[point] + 1)
                waiting += fresh
        return self._hops[source][target]

    def nearest(self, holders: Sequence[Point], cgras: Sequence[Point]) -> Point:
        """The first of the SRAMs that are fewest hops from a task on `cgras`."""
        if len(holders) == 1:
            return holders[0]
        return min(holders, key=lambda holder: self._distance(holder, cgras))

    def _distance(self, source: Point, cgras: Sequence[Point]) -> int:
        if len(cgras) == 1:
            return self.hops(source, cgras[0])
        return min(self.hops(source, cgra) for cgra in cgras)

    def fetch_cycles(self, sizes: Mapping[Point, int], cgras: Iterable[Point]) -> int:
        """The cycles that a task on `cgras` waits for so many bytes from each SRAM, in turn."""
        link, places, cycles = self.array.link_defaults, tuple(cgras), 0
        for source, size in sizes.items():
            if size and source not in places:
                hops = self._distance(source, places)
                cycles += hops * link.latency + -(-8 * size // link.bandwidth)
        return cycles

    def placements(self, footprint: Footprint) -> list[tuple[Point, ...]]:
        """Every set of CGRAs that has this shape. It is turned only if there is none."""
        for turn in turns_of(footprint):
            moved = (
                tuple((x + dx, y + dy) for dx, dy in turn) for x, y in self.array.grid.points()
            )
            if found := [cells for cells in moved if all(cell in self.numbers for cell in cells)]:
                return found
        return []

    def joined(self, cgras: tuple[Point, ...]) -> Array:
        """`Array.joined`, with one object for all arrays that are equal."""
        if len(self.array.fabrics) == 1:
            return self.array
        if cgras not in self._joined:
            array = self.array.joined(cgras)
            self._joined[cgras] = self._distinct.setdefault(array, array)
        return self._joined[cgras]


def grid_of(array: Array) -> Grid:
    return _grid(array, array.file)  # equal arrays from two files must each name their own


@lru_cache(maxsize=8)
def _grid(array: Array, file: str) -> Grid:
    return Grid(array)
