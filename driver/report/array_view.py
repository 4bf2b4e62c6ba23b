"""Draws the array: slot by slot with ops and routes, and as maps of how much each part is used."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element

from ...target.array import Array
from ...target.fabric import Link, Tile
from .picture import Picture, draw, marks, shortened
from .placement import PlacedOp, Placement, Route

_TILE, _PITCH, _TITLE, _GAP, _PAGE = 46, 66, 22, 44, 1160
_SHORT = {
    "EXTRACT_PREDICATE": "IS_TRUE",
    "RETURN_VALUE": "RETURN",
    "RETURN_VOID": "RETURN",
    "GRANT_ONCE": "ONCE",
    "GRANT_ALWAYS": "ALWAYS",
    "LOOP_CONTROL": "LOOP",
    "GRANT_PREDICATE": "GRANT",
    "LOAD_INDEXED": "LOAD[]",
    "STORE_INDEXED": "STORE[]",
}
_FAMILIES = {
    "memory": ("LOAD", "STORE", "MEMSET", "ALLOCA"),
    "loop": ("COUNTER", "LOOP_CONTROL"),
    "control": ("PHI", "GRANT", "CONSTANT", "RETURN", "EXTRACT_P", "CARRY", "MERGE", "INVARIANT"),
}


def family(op: PlacedOp) -> str:
    """The class that gives an op its colour."""
    return next((f for f, starts in _FAMILIES.items() if op.opcode.startswith(starts)), "compute")


def label(op: PlacedOp, length: int) -> str:
    return shortened(_SHORT.get(op.opcode, op.opcode).lower(), length)


def _centre(array: Array, tile: Tile) -> tuple[float, float]:
    """NORTH is up."""
    return tile.x * _PITCH + _TILE / 2, (array.rows - 1 - tile.y) * _PITCH + _TILE / 2


def _box(parent: Element, array: Array, tile: Tile, **attributes: str | float) -> None:
    x, y = _centre(array, tile)
    draw(
        parent,
        "rect",
        x=x - _TILE / 2,
        y=y - _TILE / 2,
        width=_TILE,
        height=_TILE,
        rx=5,
        **attributes,
    )


def _arrow(array: Array, link: Link) -> str:
    """A path from tile edge to tile edge, off centre so that the two directions do not overlap."""
    (x0, y0), (x1, y1) = (_centre(array, array.tile_by_id[t]) for t in (link.source, link.target))
    length = math.hypot(x1 - x0, y1 - y0)
    dx, dy = (x1 - x0) / length, (y1 - y0) / length
    inset = (_TILE / 2 + 1) / max(abs(dx), abs(dy))
    aside = 6 if length < 1.5 * _PITCH else 17

    def point(along: float, across: float = 0) -> str:
        side = aside + across
        return f"{x0 + dx * along - dy * side:.0f} {y0 + dy * along + dx * side:.0f}"

    tip = length - inset
    return f"M{point(inset)}L{point(tip)}M{point(tip - 6, 4)}L{point(tip)}L{point(tip - 6, -4)}"


def _panels(
    array: Array, titles: Sequence[str], page: float = _PAGE
) -> tuple[Picture, list[Element]]:
    """A picture with a titled place for each copy of the array."""
    width = (array.columns - 1) * _PITCH + _TILE + _GAP
    height = (array.rows - 1) * _PITCH + _TILE + _GAP // 2 + _TITLE
    across = max(1, int(min(len(titles), page / width)))
    picture, panels = Picture(across * width, math.ceil(len(titles) / across) * height), []
    for k, title in enumerate(titles):
        shift = f"translate({k % across * width + 2} {k // across * height + _TITLE})"
        panels.append(draw(picture.root, "g", transform=shift))
        draw(panels[-1], "text", title, y=-8, kind="title")
    return picture, panels


def _ends(routes: Iterable[Route]) -> list[int]:
    return [op for route in routes for op in (route.source, route.target)]


def slots_picture(mapping: Placement, prefix: str) -> Picture:
    array = mapping.array
    picture, panels = _panels(array, [f"slot {slot}" for slot in range(mapping.ii)])
    # One path for all tiles keeps a large array small.
    corners = (_centre(array, tile) for tile in array.tiles)
    half = _TILE // 2
    tiles = "".join(f"M{x - half:.0f} {y - half:.0f}h{_TILE}v{_TILE}h-{_TILE}z" for x, y in corners)
    for panel in panels:
        draw(panel, "path", d=tiles, kind="tile")
    by_start = [
        (k, n, op) for n, op in enumerate(mapping.ops) for k in range(min(op.latency, mapping.ii))
    ]
    for age, number, op in sorted(by_start, key=lambda item: -item[0]):
        _draw_op(panels[(op.time + age) % mapping.ii], mapping, op, age, marks(prefix, [number]))
    held: dict[tuple[int, int], int] = defaultdict(int)
    for (hop, slot), routes in mapping.occupants().items():
        kind = "critical" if any(route.is_critical for route in routes) else ""
        ops = marks(prefix, _ends(routes))
        if hop.register is None:
            draw(
                panels[slot],
                "path",
                d=_arrow(array, array.links[hop.id]),
                kind=f"link {kind}",
                data_ops=ops,
            )
            continue
        x, y = _centre(array, array.tile_by_id[hop.id])
        row, column = divmod(held[hop.id, slot], 8)
        held[hop.id, slot] += 1
        at = {"cx": x - 17.5 + 5 * column, "cy": y + 19 - 5 * min(row, 8)}
        dot = draw(panels[slot], "circle", r=2, kind=f"register {kind}", data_ops=ops, **at)
        draw(dot, "title", f"${hop.register}")
    return picture


def _draw_op(panel: Element, mapping: Placement, op: PlacedOp, age: int, ops: str) -> None:
    tile = mapping.array.tile_by_id[mapping.tile_of(op)]
    group = draw(panel, "g", kind=f"op {family(op)}{' busy' * bool(age)}", data_ops=ops)
    _box(group, mapping.array, tile)
    x, y = _centre(mapping.array, tile)
    draw(group, "text", label(op, 9), x=x, y=y - 4)
    draw(group, "text", f"#{op.id}", x=x, y=y + 8, kind="minor")


def use_picture(mapping: Placement, prefix: str) -> Picture:
    """Three maps: the slots that each tile and each link is busy in, and the peak of registers."""
    array, ii = mapping.array, mapping.ii
    on_tile: dict[int, list[int]] = defaultdict(list)
    for number, op in enumerate(mapping.ops):
        on_tile[mapping.tile_of(op)].append(number)
    on_link: dict[int, list[list[Route]]] = defaultdict(list)
    held: dict[int, dict[int, list[list[Route]]]] = defaultdict(lambda: defaultdict(list))
    for (hop, slot), routes in mapping.occupants().items():
        (on_link[hop.id] if hop.register is None else held[hop.id][slot]).append(routes)
    peaks = {tile: max(map(len, slots.values())) for tile, slots in held.items()}
    sent = sum(map(len, on_link.values()))
    titles = [
        f"tiles: {len(mapping.ops) / (len(array.tiles) * ii):.0%} of slots",
        f"links: {sent / (len(array.links) * ii or 1):.0%} of slots",
        f"registers: at most {max(peaks.values(), default=0)} on a tile",
    ]
    picture, (tiles, links, registers) = _panels(array, titles, math.inf)
    for tile in array.tiles:
        _draw_share(tiles, array, tile, len(on_tile[tile.id]), ii, marks(prefix, on_tile[tile.id]))
        _box(links, array, tile, kind="tile")
        users = (route for slot in held[tile.id].values() for routes in slot for route in routes)
        _draw_share(
            registers,
            array,
            tile,
            peaks.get(tile.id, 0),
            tile.registers,
            marks(prefix, _ends(users)),
        )
    for id, slots in on_link.items():
        ops = marks(prefix, _ends(route for routes in slots for route in routes))
        width = f"stroke-width:{0.6 + 3.4 * len(slots) / ii:.1f}"
        arrow = draw(
            links, "path", d=_arrow(array, array.links[id]), kind="link", style=width, data_ops=ops
        )
        draw(arrow, "title", f"link {id}: {len(slots)} of {ii} slots")
    return picture


def _draw_share(panel: Element, array: Array, tile: Tile, used: int, total: int, ops: str) -> None:
    group = draw(panel, "g", kind="share", data_ops=ops)
    _box(group, array, tile, fill_opacity=0.7 * used / (total or 1))
    x, y = _centre(array, tile)
    draw(group, "text", f"{used}/{total}", x=x, y=y + 3)
