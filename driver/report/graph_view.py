"""Draws a kernel's dataflow graph, with one row for each time step."""

from __future__ import annotations

from collections import defaultdict
from statistics import fmean

from .array_view import family, label
from .picture import Picture, draw, marks
from .placement import Placement, Route

_WIDTH, _HEIGHT, _COLUMN, _ROW, _MARGIN = 84, 20, 94, 40, 44
_PAGE, _SWEEPS = 1060, 6


def _columns(mapping: Placement, rows: list[list[int]]) -> dict[int, float]:
    """Each op's column: rows are sorted, again and again, by where their ops' neighbours are."""
    neighbours: dict[int, list[int]] = defaultdict(list)
    for route in mapping.routes:
        neighbours[route.source].append(route.target)
        neighbours[route.target].append(route.source)
    widest = max(map(len, rows))
    column = {op: k + (widest - len(row)) / 2 for row in rows for k, op in enumerate(row)}
    for sweep in range(_SWEEPS):
        for row in rows[:: -1 if sweep % 2 else 1]:
            wanted = {op: fmean(column[n] for n in neighbours[op] or [op]) for op in row}
            free = 0.0
            for k, op in enumerate(sorted(row, key=wanted.__getitem__)):
                column[op] = min(max(wanted[op], free), widest - len(row) + k)
                free = column[op] + 1
    return column


def _curve(route: Route, start: tuple[float, float], end: tuple[float, float]) -> str:
    (x0, y0), (x1, y1) = start, end
    if y1 > y0 and not route.distance:
        y0, y1 = y0 + _HEIGHT / 2, y1 - _HEIGHT / 2
        body = f"M{x0:.0f} {y0:.0f}C{x0:.0f} {y0 + 14:.0f} {x1:.0f} {y1 - 14:.0f} {x1:.0f} {y1:.0f}"
        return f"{body}m-3 -4l3 4l3 -4"
    x0, x1, y0, y1 = x0 + _WIDTH / 2, x1 + _WIDTH / 2, y0 + 4, y1 - 4  # round the right side
    bend = max(x0, x1) + min(_MARGIN, 16 + abs(y1 - y0) / 8)
    body = f"M{x0:.0f} {y0:.0f}C{bend:.0f} {y0:.0f} {bend:.0f} {y1:.0f} {x1:.0f} {y1:.0f}"
    return f"{body}m4 -3l-4 3l4 3"


def graph_picture(mapping: Placement, prefix: str) -> Picture:
    by_step: dict[int, list[int]] = defaultdict(list)
    for number, op in enumerate(mapping.ops):
        by_step[op.time].append(number)
    steps = sorted(by_step)
    column = _columns(mapping, [by_step[step] for step in steps])
    span = max(column.values()) + 1
    pitch = min(max(_COLUMN, _PAGE / span), 2 * _COLUMN)
    height = {step: (k + 0.5) * _ROW for k, step in enumerate(steps)}
    at = [
        (_MARGIN + (column[k] + 0.5) * pitch, height[op.time]) for k, op in enumerate(mapping.ops)
    ]
    picture = Picture(span * pitch + 2 * _MARGIN, len(steps) * _ROW)
    for step in steps:
        draw(picture.root, "text", f"t={step}", y=height[step] + 4, kind="axis")
    for route in sorted(mapping.routes, key=lambda route: route.is_critical):
        traits = {
            "critical": route.is_critical,
            "carried": route.distance,
            "order": not route.is_value,
        }
        draw(
            picture.root,
            "path",
            d=_curve(route, at[route.source], at[route.target]),
            kind=" ".join(["edge", *(name for name, holds in traits.items() if holds)]),
            data_ops=marks(prefix, [route.source, route.target]),
        )
    critical = {route.source for route in mapping.routes if route.is_critical}
    for number, (op, (x, y)) in enumerate(zip(mapping.ops, at, strict=True)):
        kind = f"op {family(op)}{' critical' * (number in critical)}"
        group = draw(picture.root, "g", kind=kind, data_ops=marks(prefix, [number]))
        draw(group, "rect", x=x - _WIDTH / 2, y=y - _HEIGHT / 2, width=_WIDTH, height=_HEIGHT, rx=5)
        draw(group, "text", f"{label(op, 11)} #{op.id}", x=x, y=y + 3)
    return picture
