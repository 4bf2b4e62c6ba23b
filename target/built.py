"""An array as it would be built, for the estimates of its area and energy."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

from .array import Array
from .fabric import Point, Tile
from .hardware import BUILT_LIMITS
from .instructions.word import TileWord

ASSUMED_BUS_BITS = 64
ASSUMED_CAPACITY = 256 * 2**10


def as_built(array: Array) -> Array:
    """The array with finite hardware wherever its file leaves it ideal."""
    missing = {k: v for k, v in BUILT_LIMITS._asdict().items() if getattr(array.limits, k) is None}
    banks = array.memory.banks or 1 << (max(len(array.memory_tiles), 1) - 1).bit_length()
    return replace(
        array,
        limits=array.limits._replace(**missing),
        memory=array.memory._replace(
            banks=banks, capacity=array.memory.capacity or ASSUMED_CAPACITY
        ),
        host=array.host._replace(bus_bits=array.host.bus_bits or ASSUMED_BUS_BITS),
    )


def cgras_of(array: Array) -> dict[Array, list[Point]]:
    """Each different CGRA of the grid as an array of its own, with its places."""
    places = defaultdict(list)
    for fabric, place in zip(array.fabrics, array.grid.points(), strict=True):
        places[fabric].append(place)
    return {array.joined(own[:1]): own for own in places.values()}


class TileKind(NamedTuple):
    """The tiles of a CGRA that have the same hardware, but for the names of their links."""

    word: TileWord
    """That of the first."""
    tiles: tuple[Tile, ...]


def tile_kinds(array: Array) -> list[TileKind]:
    """The kinds of tile in the first CGRA of an array that is `as_built`."""
    arriving, leaving = defaultdict(list), defaultdict(list)
    for link in array.links:
        arriving[link.target].append(link.latency)
        leaving[link.source].append(link.latency)
    kinds = defaultdict(list)
    for tile in array.tiles:
        links = len(arriving[tile.id]), *sorted(leaving[tile.id])
        kinds[tile.units, tile.registers, links].append(tile)
    return [TileKind(TileWord(array, tiles[0]), tuple(tiles)) for tiles in kinds.values()]
