"""Draws maps of how much a kernel uses each tile, link, register file and bank."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple
from xml.etree.ElementTree import Element

from ...target.fabric import Tile
from .array_view import arrow, box, centre, draw_tiles, ends_of, panels
from .picture import Picture, draw, marks
from .placement import Placement, Route


class _Use(NamedTuple):
    used: int
    total: int
    ops: Iterable[int]


def _point(tile: Tile) -> str:
    return f"({tile.x}, {tile.y})"


def _draw_use(
    panel: Element, at: tuple[float, float], use: _Use, is_peak: bool, **attributes: str
) -> Element:
    group = draw(panel, "g", kind=f"share{' peak' * is_peak}", **attributes)
    box(group, at, fill_opacity=0.7 * min(1, use.used / (use.total or 1)))
    draw(group, "text", f"{use.used}/{use.total}", x=at[0], y=at[1] + 4)
    return group


def _tile_map(
    mapping: Placement, prefix: str, name: str, title: str, unit: str, uses: Mapping[Tile, _Use]
) -> Picture:
    peak = max(uses, key=lambda tile: uses[tile].used)
    most = uses[peak].used
    picture, (panel,) = panels(mapping.array, [f"{title}peak {most} on {_point(peak)}"])
    for tile, use in uses.items():
        key, ops = f"{prefix}-{name}-{tile.x}-{tile.y}", marks(prefix, use.ops)
        at, is_peak = centre(mapping.array, tile), use.used == most > 0
        group = _draw_use(panel, at, use, is_peak, data_key=key, data_ops=ops)
        draw(group, "title", f"Tile {_point(tile)}: {use.used} of {use.total} {unit}")
    return picture


def tiles_picture(mapping: Placement, prefix: str) -> Picture:
    """The slots in which no other op could start on each tile."""
    on_tile: dict[int, list[int]] = defaultdict(list)
    for number, op in enumerate(mapping.ops):
        on_tile[mapping.tile_of(op)].append(number)
    uses = {
        tile: _Use(
            sum(mapping.ops[k].slots for k in on_tile[tile.id]), mapping.ii, on_tile[tile.id]
        )
        for tile in mapping.array.tiles
    }
    share = sum(use.used for use in uses.values()) / (len(uses) * mapping.ii)
    return _tile_map(mapping, prefix, "tiles", f"tiles: {share:.0%} of slots; ", "slots busy", uses)


def registers_picture(mapping: Placement, prefix: str) -> Picture:
    """The most registers of each tile that hold a value at once."""
    held = defaultdict[int, list[int]](lambda: [0] * mapping.ii)
    owners: dict[int, list[int]] = defaultdict(list)
    for (hop, slot), routes in mapping.occupants().items():
        if hop.register is not None:
            held[hop.id][slot] += 1
            owners[hop.id].append(routes[0].source)
    uses = {t: _Use(max(held[t.id]), t.registers, owners[t.id]) for t in mapping.array.tiles}
    return _tile_map(mapping, prefix, "registers", "registers: ", "registers at once", uses)


def links_picture(mapping: Placement, prefix: str) -> Picture:
    """The slots in which each link sends a value."""
    array, ii = mapping.array, mapping.ii
    sent: dict[int, list[list[Route]]] = defaultdict(list)
    for (hop, _), routes in mapping.occupants().items():
        if hop.register is None:
            sent[hop.id].append(routes)

    def name(id: int) -> str:
        link = array.links[id]
        return " to ".join(_point(array.tile_by_id[end]) for end in (link.source, link.target))

    title = f"links: {sum(map(len, sent.values())) / (len(array.links) * ii or 1):.0%} of slots"
    if sent:
        peak = max(sorted(sent), key=lambda id: len(sent[id]))
        title += f"; peak {len(sent[peak])} on {name(peak)}"
    picture, (panel,) = panels(array, [title])
    draw_tiles(panel, array)
    for id, slots in sent.items():
        ends = ends_of(prefix, [route for routes in slots for route in routes])
        width, key = f"stroke-width:{0.6 + 3.4 * len(slots) / ii:.1f}", f"{prefix}-links-{id}"
        path = arrow(array, array.links[id])
        shape = draw(panel, "path", d=path, kind="link", style=width, data_key=key, **ends)
        draw(shape, "title", f"Link from {name(id)}: {len(slots)} of {ii} slots busy")
    return picture
