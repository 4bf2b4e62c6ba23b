"""Tiles and the links between them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypeAlias

Point: TypeAlias = tuple[int, int]

REGISTERS_PER_FILE = 8
TOPOLOGIES = ("mesh", "king_mesh", "ring", "torus")

DIRECTIONS: dict[Point, str] = {
    (-1, 0): "WEST",
    (1, 0): "EAST",
    (0, -1): "SOUTH",
    (0, 1): "NORTH",
    (-1, -1): "SOUTHWEST",
    (1, -1): "SOUTHEAST",
    (-1, 1): "NORTHWEST",
    (1, 1): "NORTHEAST",
}
"""In the order in which a tile's links are numbered."""


class Tile(NamedTuple):
    id: int
    """y * columns + x, so ids have gaps where tiles are removed."""
    x: int
    y: int
    units: frozenset[str]
    registers: int

    @property
    def register_files(self) -> int:
        return -(-self.registers // REGISTERS_PER_FILE)


class Link(NamedTuple):
    """A one-way link. What is sent at step t arrives at t + latency, and it sends every step."""

    id: int
    source: int
    target: int
    latency: int
    bandwidth: int
    direction: str
    """The source's name for it: `EAST`, or `TILE_3_0` for a link to a tile that is no neighbour."""
    arrival: str
    """The target's name for it: the side that the value comes from."""


class Fabric(NamedTuple):
    """The tiles and links of one CGRA, both in order of id."""

    tiles: tuple[Tile, ...]
    links: tuple[Link, ...]


class TileSpec(NamedTuple):
    units: frozenset[str]
    registers: int


class LinkSpec(NamedTuple):
    latency: int = 1
    bandwidth: int = 32


class Shape(NamedTuple):
    """A grid and its topology: of the tiles in a CGRA, or of the CGRAs."""

    columns: int
    rows: int
    topology: str = "mesh"

    @property
    def open_topology(self) -> str:
        """The topology of a part of this grid, or of several joined: no ring or torus."""
        return "king_mesh" if self.topology == "king_mesh" else "mesh"

    def points(self) -> list[Point]:
        return [(x, y) for y in range(self.rows) for x in range(self.columns)]

    def is_linked(self, point: Point) -> bool:
        """Whether the topology includes this place. A ring leaves out the interior."""
        x, y = point
        if not (0 <= x < self.columns and 0 <= y < self.rows):
            return False
        return self.topology != "ring" or x in (0, self.columns - 1) or y in (0, self.rows - 1)

    def neighbours(self) -> Iterator[tuple[Point, Point]]:
        """The ends of each link that the topology makes."""
        steps = list(DIRECTIONS)[: 8 if self.topology == "king_mesh" else 4]
        for x, y in filter(self.is_linked, self.points()):
            for dx, dy in steps:
                target = x + dx, y + dy
                if self.topology == "torus":
                    target = target[0] % self.columns, target[1] % self.rows
                if target != (x, y) and self.is_linked(target):
                    yield (x, y), target

    def direction(self, source: Point, target: Point) -> str:
        dx, dy = target[0] - source[0], target[1] - source[1]
        if self.topology == "torus":
            dx, dy = _wrapped(dx, self.columns), _wrapped(dy, self.rows)
        return DIRECTIONS.get((dx, dy)) or f"TILE_{target[0]}_{target[1]}"


def _wrapped(step: int, size: int) -> int:
    return -step // abs(step) if abs(step) == size - 1 > 1 else step


def make_fabric(
    shape: Shape, tiles: Mapping[Point, TileSpec], links: Mapping[tuple[Point, Point], LinkSpec]
) -> Fabric:
    """Numbers the tiles and the links. Links that end at no tile are dropped."""

    def tile_id(point: Point) -> int:
        return point[1] * shape.columns + point[0]

    ranks = {name: rank for rank, name in enumerate(DIRECTIONS.values())}
    ends = [(a, b) for a, b in links if a in tiles and b in tiles]
    ends.sort(key=lambda e: (tile_id(e[0]), ranks.get(shape.direction(*e), 8), tile_id(e[1])))
    return Fabric(
        tuple(Tile(tile_id(p), *p, *tiles[p]) for p in sorted(tiles, key=tile_id)),
        tuple(
            Link(
                k,
                tile_id(a),
                tile_id(b),
                *links[a, b],
                shape.direction(a, b),
                shape.direction(b, a),
            )
            for k, (a, b) in enumerate(ends)
        ),
    )


def specs_of(fabric: Fabric) -> tuple[dict[Point, TileSpec], dict[tuple[Point, Point], LinkSpec]]:
    """The inverse of `make_fabric`."""
    at = {tile.id: (tile.x, tile.y) for tile in fabric.tiles}
    return (
        {at[tile.id]: TileSpec(tile.units, tile.registers) for tile in fabric.tiles},
        {(at[k.source], at[k.target]): LinkSpec(k.latency, k.bandwidth) for k in fabric.links},
    )
