"""Changes to an array that no one key of its file makes, since they reach every tile."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from statistics import mode
from typing import TypeAlias

from ...support.errors import NeuraError, require_known
from ...support.limits import MAX_REGISTERS, MAX_TILES
from ...target.array import DEFAULT_REGISTERS, Array
from ...target.fabric import TOPOLOGIES, Point, Shape, TileSpec, make_fabric, specs_of
from ...target.ops import known_units
from ...target.units import MEMORY_UNITS, ONE_WAY_MEMORY

Tiles: TypeAlias = dict[Point, TileSpec]

USUAL_SHAPES = {
    "size": ["2x2", "3x3", "4x4"],
    "topology": ["mesh"],
    "registers": [str(DEFAULT_REGISTERS)],
    "memory_tiles": ["edge"],
    "units": ["base"],
}
"""Each change, with its values in a sweep that names no arrays and no keys."""

OVERWRITTEN_KEYS: dict[str, list[tuple[str, ...]]] = {
    "size": [
        *(("per_cgra_defaults", key) for key in ("rows", "columns")),
        *((section,) for section in ("multi_cgra_defaults", "tile_overrides", "link_overrides")),
    ],
    "topology": [("per_cgra_defaults", "base_topology")],
    "registers": [("tile_defaults", "num_registers")],
    "memory_tiles": [],
    "units": [],
}
"""Each change, with the keys of the file that have no effect after it."""

_PORT_UNITS = MEMORY_UNITS | {*ONE_WAY_MEMORY.values()}


def reshaped(array: Array, chosen: Mapping[str, str]) -> Array:
    """The array with a value for some of the changes. What they do not name stays as it is."""
    if "size" in chosen:
        chosen = {"topology": array.shape.topology, "memory_tiles": "edge", **chosen}
        array = _unlinked_grid(array, chosen["size"])
    if "topology" in chosen:
        array = _relinked(array, chosen["topology"])
    if "registers" in chosen:
        array = with_tiles(array, lambda tiles: _with_registers(tiles, chosen["registers"]))
    if "units" in chosen:
        array = with_tiles(array, lambda tiles: _with_units(tiles, chosen["units"]))
    if "memory_tiles" in chosen:
        array = with_tiles(array, lambda tiles: _with_ports(tiles, chosen["memory_tiles"]))
    return array


def shape_of(array: Array) -> dict[str, str]:
    """The nearest value of each change, for an array that is taken as it is."""
    return {
        "size": f"{array.columns}x{array.rows}",
        "topology": array.shape.topology,
        "registers": str(mode(tile.registers for tile in array.tiles)),
        "memory_tiles": str(len(array.memory_tiles)),
        "units": "base",
    }


def with_tiles(array: Array, change: Callable[[Tiles], Tiles]) -> Array:
    """Changes the tiles of each CGRA."""
    fabrics = (make_fabric(array.shape, change(t), k) for t, k in map(specs_of, array.fabrics))
    return replace(array, fabrics=tuple(fabrics))


def _unlinked_grid(array: Array, size: str) -> Array:
    """One CGRA whose tiles each have all of the array's units."""
    match = re.fullmatch(r"([0-9]{1,4})x([0-9]{1,4})", size)
    if not match or not 1 <= int(match[1]) * int(match[2]) <= MAX_TILES:
        raise NeuraError(f"a size is COLUMNSxROWS with 1 to {MAX_TILES} tiles, not '{size}'")
    shape = Shape(int(match[1]), int(match[2]), array.shape.topology)
    tile = TileSpec(array.units, mode(tile.registers for tile in array.tiles))
    fabric = make_fabric(shape, dict.fromkeys(shape.points(), tile), {})
    return replace(array, shape=shape, fabrics=(fabric,), grid=Shape(1, 1), bridges=())


def _relinked(array: Array, topology: str) -> Array:
    require_known("topology", topology, TOPOLOGIES)
    shape = array.shape._replace(topology=topology)
    links = dict.fromkeys(shape.neighbours(), array.link_defaults)
    fabrics = tuple(
        make_fabric(shape, {p: tile for p, tile in tiles.items() if shape.is_linked(p)}, links)
        for tiles, _ in map(specs_of, array.fabrics)
    )
    if not fabrics[0].tiles:
        raise NeuraError(f"the array has no tile that a {topology} would link")
    return replace(array, shape=shape, fabrics=fabrics)


def _with_registers(tiles: Tiles, count: str) -> Tiles:
    if not re.fullmatch(r"[0-9]{1,9}", count) or not 1 <= int(count) <= MAX_REGISTERS:
        raise NeuraError(f"a tile has 1 to {MAX_REGISTERS} registers, not {count}")
    return {point: tile._replace(registers=int(count)) for point, tile in tiles.items()}


def _with_units(tiles: Tiles, changes: str) -> Tiles:
    known = {*known_units(), *_units_of(tiles), "complex"}
    for change in changes.split("+") if changes != "base" else ():
        name = change.removeprefix("no-")
        if not re.fullmatch(r"(call|complex)-\w+", name):
            require_known("unit", name, known)
        tiles = {
            point: tile._replace(
                units=tile.units | {name} if name == change else tile.units - {name}
            )
            for point, tile in tiles.items()
        }
    return tiles


def _with_ports(tiles: Tiles, places: str) -> Tiles:
    if re.fullmatch(r"[0-9]{1,4}", places):
        ports = set(sorted(tiles)[: int(places)])
    else:
        require_known("choice of memory tiles", places, ("all", "left", "edge"))
        ports = {
            (x, y) for x, y in tiles if places == "all" or not x or (places == "edge" and not y)
        }
    port = _units_of(tiles) & _PORT_UNITS
    return {
        point: tile._replace(units=tile.units | port if point in ports else tile.units - port)
        for point, tile in tiles.items()
    }


def _units_of(tiles: Tiles) -> frozenset[str]:
    return frozenset().union(*(tile.units for tile in tiles.values()))
