"""Draws the array slot by slot, with its ops and routes."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from xml.etree.ElementTree import Element

from ...target.array import Array
from ...target.fabric import Link, Tile
from .picture import Picture, draw, marks, shortened
from .placement import PlacedOp, Placement, Route

TILE, PITCH = 46, 66
_TITLE, _AXIS, _GAP, _PAGE = 26, 16, 24, 1160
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


def centre(array: Array, tile: Tile) -> tuple[float, float]:
    """NORTH is up."""
    return tile.x * PITCH + TILE / 2, (array.rows - 1 - tile.y) * PITCH + TILE / 2


def box(parent: Element, at: tuple[float, float], **attributes: str | float) -> None:
    x, y = at[0] - TILE / 2, at[1] - TILE / 2
    draw(parent, "rect", x=x, y=y, width=TILE, height=TILE, rx=5, **attributes)


def arrow(array: Array, link: Link) -> str:
    """A path from tile edge to tile edge, off centre so that the two directions do not overlap."""
    (x0, y0), (x1, y1) = (centre(array, array.tile_by_id[t]) for t in (link.source, link.target))
    length = math.hypot(x1 - x0, y1 - y0)
    dx, dy = (x1 - x0) / length, (y1 - y0) / length
    inset = (TILE / 2 + 1) / max(abs(dx), abs(dy))
    aside = 6 if length < 1.5 * PITCH else 17

    def point(along: float, across: float = 0) -> str:
        side = aside + across
        return f"{x0 + dx * along - dy * side:.0f} {y0 + dy * along + dx * side:.0f}"

    tip = length - inset
    return f"M{point(inset)}L{point(tip)}M{point(tip - 6, 4)}L{point(tip)}L{point(tip - 6, -4)}"


def panels(array: Array, titles: Sequence[str]) -> tuple[Picture, list[Element]]:
    """A picture with a titled place for each copy of the array, with its coordinates."""
    bottom = (array.rows - 1) * PITCH + TILE
    width = max((array.columns - 1) * PITCH + TILE, 7 * max(map(len, titles))) + _AXIS + _GAP
    height = bottom + _TITLE + _AXIS + 4
    across = max(1, min(len(titles), _PAGE // width))
    picture, found = Picture(across * width, math.ceil(len(titles) / across) * height, height), []
    for k, title in enumerate(titles):
        shift = f"translate({k % across * width + _AXIS} {k // across * height + _TITLE})"
        found.append(panel := draw(picture.root, "g", transform=shift))
        draw(panel, "text", title, y=-8, kind="title")
        for x in range(array.columns):
            draw(panel, "text", f"x={x}", x=x * PITCH + TILE // 2, y=bottom + 13, kind="minor")
        for y in range(array.rows):
            draw(panel, "text", str(y), x=-9, y=bottom - y * PITCH - TILE // 2 + 3, kind="minor")
    return picture, found


def draw_tiles(panel: Element, array: Array) -> None:
    """One path for all tiles keeps a large array small."""
    corners = ((x - TILE / 2, y - TILE / 2) for x, y in (centre(array, t) for t in array.tiles))
    tiles = "".join(f"M{x:.0f} {y:.0f}h{TILE}v{TILE}h-{TILE}z" for x, y in corners)
    draw(panel, "path", d=tiles, kind="tile")


def ends_of(prefix: str, routes: Sequence[Route]) -> dict[str, str]:
    """The attributes by which the page marks a shape as an op's input or output."""
    return {
        "data_from": marks(prefix, (route.source for route in routes)),
        "data_to": marks(prefix, (route.target for route in routes)),
    }


def slots_picture(mapping: Placement, prefix: str) -> Picture:
    array = mapping.array
    picture, slots = panels(array, [f"slot {slot}" for slot in range(mapping.ii)])
    for panel in slots:
        draw_tiles(panel, array)
    for number, op in enumerate(mapping.ops):
        for age in range(min(op.slots, mapping.ii)):
            _draw_op(slots[(op.time + age) % mapping.ii], mapping, op, age, f"{prefix}-{number}")
    held: dict[tuple[int, int], int] = defaultdict(int)
    for (hop, slot), routes in mapping.occupants().items():
        kind, ends = " critical" * any(r.is_critical for r in routes), ends_of(prefix, routes)
        if hop.register is None:
            path = arrow(array, array.links[hop.id])
            draw(slots[slot], "path", d=path, kind=f"link{kind}", **ends)
            continue
        x, y = centre(array, array.tile_by_id[hop.id])
        row, column = divmod(held[hop.id, slot], 8)
        held[hop.id, slot] += 1
        x, y = x - 17.5 + 5 * column, y + 19 - 5 * min(row, 8)
        dot = draw(slots[slot], "circle", cx=x, cy=y, r=2, kind=f"register{kind}", **ends)
        draw(dot, "title", f"${hop.register}")
    return picture


def _draw_op(panel: Element, mapping: Placement, op: PlacedOp, age: int, key: str) -> None:
    x, y = centre(mapping.array, mapping.array.tile_by_id[mapping.tile_of(op)])
    group = draw(panel, "g", kind=f"op {family(op)}{' busy' * bool(age)}", data_op=key)
    box(group, (x, y))
    draw(group, "text", label(op, 9), x=x, y=y - 4)
    draw(group, "text", f"#{op.id}", x=x, y=y + 8, kind="minor")
