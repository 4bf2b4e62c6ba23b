"""Drops the units and links of an array that some mappings do not use.

The mappings still fit what is left, but the compiler may not find them again. So there are milder
trims too, which leave it more choice, and a trimmed array counts only once it has been measured.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from itertools import product

from ...target.array import Array
from ...target.fabric import Fabric, Tile, make_fabric, specs_of
from ...target.instructions.model import MOVES, Action
from ...target.instructions.wiring import Wiring
from ...target.ops import OPS
from ...target.units import FUSED_UNITS, MEMORY_UNITS, ONE_WAY_MEMORY, VECTOR_UNIT

_LOOP_UNITS = frozenset(
    {"add", "cmp", "logic", "phi", "grant", "constant", "return", "extract_predicate"}
)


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
    # Plain and indexed accesses share a port, and tuning counts the ports by the plain ones.
    ports = {tile for tile, unit in units if unit in MEMORY_UNITS}
    units = {*units, *product(ports, MEMORY_UNITS)}
    anywhere = {unit for _, unit in units}
    found = {"units": _with_units(array, lambda _, unit: unit in anywhere)}
    if len(array.fabrics) == 1 and units:  # a task's tile ids are its own, on a grid of CGRAs
        by_tile = _with_units(array, lambda tile, unit: (tile, unit) in units)
        found["units and links"] = _with_links(found["units"], units, links)
        found["units by tile"] = by_tile
        found["units by tile and links"] = _with_links(by_tile, units, links)
    members = {member for unit in anywhere & FUSED_UNITS for member in unit.split("_")}
    return {
        name: _with_spares(trimmed, array, _LOOP_UNITS | members) for name, trimmed in found.items()
    }


def _with_units(array: Array, is_kept: Callable[[int, str], bool]) -> Array:
    def trimmed(tile: Tile) -> Tile:
        return tile._replace(units=frozenset(u for u in tile.units if is_kept(tile.id, u)))

    fabrics = (fabric._replace(tiles=tuple(map(trimmed, fabric.tiles))) for fabric in array.fabrics)
    return replace(array, fabrics=tuple(fabrics))


def _with_spares(trimmed: Array, whole: Array, needed: frozenset[str]) -> Array:
    """Gives each `needed` unit that no tile has kept back to one tile that had it.

    Tuning reaches its best variant of a loop by way of plainer ones, which have to fit too. They
    may count their trips with ordinary ops, and leave an op unfused.
    """

    def restored(fabric: Fabric, before: Fabric) -> Fabric:
        lost = needed.difference(*(tile.units for tile in fabric.tiles))
        had, tiles = {tile.id: tile.units for tile in before.tiles}, []
        for tile in reversed(fabric.tiles):  # the first ones are usually busy with memory
            tiles.append(tile._replace(units=tile.units | (lost & had[tile.id])))
            lost -= had[tile.id]
        return fabric._replace(tiles=tuple(reversed(tiles)))

    return replace(trimmed, fabrics=tuple(map(restored, trimmed.fabrics, whole.fabrics)))


def _with_links(array: Array, units: Collection[tuple[int, str]], links: Collection[int]) -> Array:
    """Only these links, and only the tiles that compute or pass on a value."""
    kept = tuple(link for link in array.links if link.id in links)
    busy = {tile for tile, _ in units} | {end for k in kept for end in (k.source, k.target)}
    tiles = tuple(tile for tile in array.tiles if tile.id in busy)
    fabric = array.fabrics[0]._replace(tiles=tiles, links=kept)
    return replace(array, fabrics=(make_fabric(array.shape, *specs_of(fabric)),))
