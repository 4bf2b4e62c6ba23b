"""A sweep's results as a table and as a plot."""

from __future__ import annotations

import csv
import io
import math
from collections.abc import Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

from ..report.picture import Picture, draw, shortened
from .point import Measurement
from .space import Design

_WIDTH, _HEIGHT, _LEFT, _TOP, _PANEL_WIDTH, _PANEL_HEIGHT, _ACROSS = 280, 190, 70, 34, 380, 270, 3


class Row(NamedTuple):
    kernel: str
    design: Design
    tiles: int
    measurement: Measurement


def pareto_front(rows: Sequence[Row]) -> list[Row]:
    """For each kernel, the rows that no other beats in tiles or cycles without losing in either."""
    front: list[Row] = []
    for row in sorted(
        (r for r in rows if r.measurement.cycles), key=lambda r: (r.kernel, *_cost(r))
    ):
        best = _cost(front[-1]) if front and front[-1].kernel == row.kernel else None
        if best is None or _cost(row) == best or _cost(row)[1] < best[1]:
            front.append(row)
    return front


def _cost(row: Row) -> tuple[int, int]:
    return row.tiles, row.measurement.cycles or 0


def _cell(value: object) -> object:
    """Keeps a spreadsheet from reading text as a formula."""
    is_formula = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if is_formula else value


def to_csv(rows: Sequence[Row]) -> str:
    text, front = io.StringIO(), set(pareto_front(rows))
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["kernel", *Design._fields, "tiles", "pareto", *Measurement._fields])
    for row in rows:
        cells = [row.kernel, *row.design, row.tiles, int(row in front), *row.measurement]
        writer.writerow(map(_cell, cells))
    return text.getvalue()


def to_svg(rows: Sequence[Row]) -> str:
    """Cycles against tiles, in one panel for each kernel."""
    kernels = list(dict.fromkeys(row.kernel for row in rows))
    across = min(len(kernels), _ACROSS)
    picture = Picture(across * _PANEL_WIDTH, math.ceil(len(kernels) / across) * _PANEL_HEIGHT)
    draw(picture.root, "rect", width="100%", height="100%", fill="white")
    for k, kernel in enumerate(kernels):
        x, y = k % across * _PANEL_WIDTH + _LEFT, k // across * _PANEL_HEIGHT + _TOP
        panel = draw(picture.root, "g", transform=f"translate({x} {y})")
        _draw_panel(panel, kernel, [row for row in rows if row.kernel == kernel])
    return picture.standalone() + "\n"


def _ticks(most: int) -> range:
    """Round numbers from 0 to at least `most`."""
    unit = 10 ** max(0, len(str(most)) - 2)
    step = next(unit * k for k in (1, 2, 5, 10, 20) if unit * k * 5 >= most)
    return range(0, most + step, step)


def _draw_panel(panel: Element, kernel: str, rows: Sequence[Row]) -> None:
    good, front = [row for row in rows if row.measurement.cycles], pareto_front(rows)
    xs = _ticks(max(row.tiles for row in rows))
    ys = _ticks(max((_cost(row)[1] for row in good), default=1))

    def at(tiles: int, cycles: int) -> tuple[float, float]:
        return _WIDTH * tiles / xs[-1], _HEIGHT * (1 - cycles / ys[-1])

    missing = f" ({len(rows) - len(good)} of {len(rows)} failed)" if len(good) < len(rows) else ""
    draw(panel, "text", f"{shortened(kernel, 28)}{missing}", y=-14, kind="title")
    draw(panel, "text", "tiles; the red line is the Pareto front", x=_WIDTH / 2, y=_HEIGHT + 32)
    draw(panel, "text", "cycles", transform=f"translate(-56 {_HEIGHT / 2}) rotate(-90)")
    for tiles in xs:
        draw(panel, "text", str(tiles), x=at(tiles, 0)[0], y=_HEIGHT + 15, kind="minor")
    for cycles in ys:
        y = at(0, cycles)[1]
        draw(panel, "path", d=f"M0 {y:.1f}h{_WIDTH}", kind="tile")
        draw(panel, "text", f"{cycles:,}", x=-24, y=y + 3, kind="minor")
    if front:
        (x0, y0), *rest = (at(*_cost(row)) for row in front)
        steps = "".join(f"H{x:.1f}V{y:.1f}" for x, y in rest)
        draw(panel, "path", d=f"M{x0:.1f} {y0:.1f}{steps}", kind="edge critical")
    for row in good:
        x, y = at(*_cost(row))
        dot = draw(
            panel, "circle", cx=x, cy=y, r=3.5, kind="critical" if row in front else "register"
        )
        settings = ", ".join(f"{name} {value}" for name, value in row.design._asdict().items())
        draw(dot, "title", f"{settings}: {row.measurement.cycles} cycles")
