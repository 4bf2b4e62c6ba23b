"""Draws a kernel's dataflow graph, with one row for each time step."""

from __future__ import annotations

from collections.abc import Sequence

from .array_view import ends_of, family, label
from .graph_layout import Arc, layered
from .picture import Picture, draw
from .placement import Placement

_WIDTH, _HEIGHT, _COLUMN, _LANE, _ROW, _MARGIN = 84, 20, 92, 7, 54, 44
_GAP = _ROW - _HEIGHT


def _path(
    start: tuple[int, float], lanes: Sequence[tuple[int, float]], end: tuple[int, float]
) -> str:
    """Straight through each row that it passes, and bent only in the gaps between rows."""
    (row, x), is_upward = start, end[0] <= start[0]
    pieces, heading = [f"M{x + _MARGIN:.0f} {row * _ROW + _GAP // 2 + _HEIGHT}"], 1
    for k, (_, to) in enumerate([*lanes, end]):
        onward, dx = -1 if is_upward and k < len(lanes) else 1, round(to) - round(x)
        if onward != heading:  # a U-turn
            pieces.append(f"c0 {heading * 14} {dx} {heading * 14} {dx} 0")
        else:
            half = heading * _GAP // 2
            pieces.append(f"c0 {half} {dx} {half} {dx} {2 * half}" if dx else f"v{2 * half}")
        pieces.append(f"v{onward * _HEIGHT}" * (k < len(lanes)))
        x, heading = to, onward
    return "".join(pieces) + "m-3 -5l3 5l3 -5"


def graph_picture(mapping: Placement, prefix: str) -> Picture:
    steps = sorted({op.time for op in mapping.ops})
    row_at = {step: row for row, step in enumerate(steps)}
    rows = [row_at[op.time] for op in mapping.ops]
    arcs = [Arc(r.source, r.target, (r.is_value, r.distance > 0)) for r in mapping.routes]
    width, centres, lanes = layered(rows, arcs, _COLUMN, _LANE)
    picture = Picture(width + _MARGIN + _LANE, len(steps) * _ROW, _ROW)
    for row, step in enumerate(steps):
        draw(picture.root, "text", f"t={step}", y=(row + 0.5) * _ROW + 4, kind="axis")
    drawn = sorted(zip(mapping.routes, lanes, strict=True), key=lambda pair: pair[0].is_critical)
    for route, passed in drawn:
        traits = {
            "critical": route.is_critical,
            "carried": route.distance,
            "order": not route.is_value,
        }
        kind = " ".join(["edge", *(name for name, holds in traits.items() if holds)])
        start, end = ((rows[op], centres[op]) for op in (route.source, route.target))
        draw(
            picture.root, "path", d=_path(start, passed, end), kind=kind, **ends_of(prefix, [route])
        )
    critical = {route.source for route in mapping.routes if route.is_critical}
    for number, op in enumerate(mapping.ops):
        x, y = round(centres[number]) + _MARGIN, (rows[number] + 0.5) * _ROW
        kind = f"op {family(op)}{' critical' * (number in critical)}"
        group = draw(picture.root, "g", kind=kind, data_op=f"{prefix}-{number}")
        draw(group, "rect", x=x - _WIDTH / 2, y=y - _HEIGHT / 2, width=_WIDTH, height=_HEIGHT, rx=5)
        draw(group, "text", f"{label(op, 11)} #{op.id}", x=x, y=y + 3)
    return picture
