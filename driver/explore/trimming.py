"""Drops the units and links of an array that some mappings do not use.

The mappings still fit what is left, but the compiler may not find them again. So there are milder
trims too, which leave it more choice, and a trimmed array counts only once it has been measured.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace

from ...target.array import Array
from ...target.fabric import make_fabric, specs_of
from ...target.instructions.model import MOVES, Action
from ...target.instructions.wiring import Wiring
from ...target.ops import OPS
from ...target.units import ONE_WAY_MEMORY, VECTOR_UNIT
from .shapes import with_tiles


def used_units(wiring: Wiring) -> Iterator[tuple[int, str]]:
    """The id of a tile and a unit, for each that an instruction needs."""
    for instruction in wiring.config.instructions:
        tile = wiring.array.tile_at(instruction.x, instruction.y)
        assert tile
        for action in instruction.action.walk():
            yield from ((tile.id, unit) for unit in tile.units if _serves(unit, action))


def _serves(unit: str, action: Action) -> bool:
    if action.name in MOVES:
        return False
    if unit == VECTOR_UNIT and any(t.lanes for t in (*action.source_types, *action.result_types)):
        return True
    if unit.startswith("complex"):
        return bool(action.body)
    op = OPS[action.name]
    return unit in (*op.units, ONE_WAY_MEMORY.get(op.memory or ""), f"call-{action.callee}")


def used_links(wiring: Wiring) -> Iterator[int]:
    written = {(write.cell.tile, write.cell.port) for write in wiring.writes}
    return (link.id for link in wiring.array.links if (link.target, link.arrival) in written)


def trims(
    array: Array, units: Collection[tuple[int, str]], links: Collection[int]
) -> dict[str, Array]:
    """The array without what is unused, from the mildest trim to the boldest, each by its name."""
    anywhere = {unit for _, unit in units}
    found = {
        "units": with_tiles(
            array, lambda tiles: {p: t._replace(units=t.units & anywhere) for p, t in tiles.items()}
        )
    }
    if len(array.fabrics) == 1 and units:  # a task's tile ids are its own, on a grid of CGRAs
        tiles = (
            tile._replace(units=frozenset(u for u in tile.units if (tile.id, u) in units))
            for tile in array.tiles
        )
        by_tile = replace(array, fabrics=(array.fabrics[0]._replace(tiles=tuple(tiles)),))
        found["units and links"] = _with_links(found["units"], units, links)
        found["units by tile"] = by_tile
        found["units by tile and links"] = _with_links(by_tile, units, links)
    return found


def _with_links(array: Array, units: Collection[tuple[int, str]], links: Collection[int]) -> Array:
    """Only these links, and only the tiles that compute or pass on a value."""
    kept = tuple(link for link in array.links if link.id in links)
    busy = {tile for tile, _ in units} | {end for k in kept for end in (k.source, k.target)}
    tiles = tuple(tile for tile in array.tiles if tile.id in busy)
    fabric = array.fabrics[0]._replace(tiles=tiles, links=kept)
    return replace(array, fabrics=(make_fabric(array.shape, *specs_of(fabric)),))
