"""Cycles against a cost, as an SVG that can be read on paper, and in black and white."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple
from xml.etree.ElementTree import Element

from ..report.picture import Picture, draw, round_step, shortened
from .bench import Trial
from .front import Pair, pair_of, pareto_front
from .labels import LETTER, LINE, Box, Placer, descriptions

_PAGE, _LEFT, _RIGHT, _TOP, _BOTTOM = 700, 72, 18, 32, 46
_LARGE, _SMALL = (_PAGE, 380), (_PAGE // 2, 270)
"""The width and height of the first panel, and of each kernel's under it."""
_MOST_LABELLED = 24
"""With more arrays than this, only those on a front get labels."""
_LONGEST_LABEL, _KEY_LINE, _MOST_TIED = 24, 14, 3
_UNITS: dict[str, dict[str, float]] = {
    "area": {"mm²": 1e6},
    "energy": {"pJ": 1, "nJ": 1e3, "µJ": 1e6, "mJ": 1e9},
    "tiles": {"": 1},
    "cycles": {"": 1, "thousands": 1e3, "millions": 1e6, "billions": 1e9},
}
_TEXT, _INK, _GREY = "font-size: 10.5px", "#1c2733", "#6b7785"


class _Scale(NamedTuple):
    """An axis, which is logarithmic if its values span more than a factor of 6."""

    title: str
    unit: float
    ticks: Sequence[float]
    is_log: bool

    @staticmethod
    def of(name: str, values: Sequence[float]) -> _Scale:
        low, high = min(values, default=0), max(values, default=1)
        units = [*_UNITS[name].items()]
        word, unit = next((u for u in reversed(units) if 10 * u[1] <= high), units[0])
        is_log = high > 6 * low > 0
        title = ", ".join(filter(None, [name, word, "log scale" * is_log]))
        ticks = _log_ticks(low, high) if is_log else _even_ticks(low, high)
        return _Scale(title, unit, ticks, is_log)

    def share(self, value: float) -> float:
        """From 0 at the first tick to 1 at the last."""
        at, low, high = (
            math.log(v) if self.is_log else v for v in (value, self.ticks[0], self.ticks[-1])
        )
        return (at - low) / (high - low)

    def text(self, tick: float) -> str:
        return f"{tick / self.unit:,.8g}"


def _even_ticks(low: float, high: float) -> list[float]:
    span = max(high - low, high / 50)
    step = round_step(span, 7)
    first, last = math.floor((low - span / 30) / step), math.floor((high + span / 30) / step) + 1
    return [k * step for k in range(max(first, 0), last + 1)]


def _log_ticks(low: float, high: float) -> list[float]:
    powers = range(math.floor(math.log10(low)) - 1, math.ceil(math.log10(high)) + 2)
    ticks = [k * 10.0**power for power in powers for k in ((1, 2, 5) if high < 200 * low else (1,))]
    return ticks[sum(t < low for t in ticks) - 1 : sum(t <= high for t in ticks) + 1]


def plot(trials: Sequence[Trial], against: str) -> str:
    """A panel for all kernels together, one for each of several, and a key to the numbers."""
    kernels, names = [point.kernel for point in trials[0].points], descriptions(trials)
    is_short = len(trials) <= _MOST_LABELLED and max(map(len, names.values())) <= _LONGEST_LABEL
    picture = Picture(_PAGE, 0)
    draw(picture.root, "rect", width="100%", height="100%", fill="white")
    panels = _Panels(picture.root, against, names, is_short)
    panels.add("All kernels" if kernels[1:] else kernels[0], trials, (0, 0), _LARGE)
    bottom = _LARGE[1]
    for k, kernel in enumerate(kernels if kernels[1:] else ()):
        corner = k % 2 * _SMALL[0], _LARGE[1] + k // 2 * _SMALL[1]
        panels.add(kernel, [trial.of_kernel(k) for trial in trials], corner, _SMALL)
        bottom = corner[1] + _SMALL[1]
    picture.height = _draw_key(picture.root, bottom, {n: names[n] for n in sorted(panels.numbered)})
    return picture.standalone() + "\n"


class _Panels:
    def __init__(
        self, root: Element, against: str, names: Mapping[int, str], is_short: bool
    ) -> None:
        """If the `names` are short they are the labels, and else the arrays' numbers are."""
        self._root, self._against, self._names, self._is_short = root, against, names, is_short
        self.numbered: set[int] = set()

    def add(self, title: str, trials: Sequence[Trial], corner: Pair, size: Pair) -> None:
        width, height = size[0] - _LEFT - _RIGHT, size[1] - _TOP - _BOTTOM
        panel = draw(
            self._root, "g", transform=f"translate({corner[0] + _LEFT} {corner[1] + _TOP})"
        )
        pairs = {trial: pair_of(trial, self._against) for trial in trials if trial.is_ok}
        failed = len(trials) - len(pairs)
        title = shortened(title, int(width / 12)) + f" ({failed} of {len(trials)} failed)" * bool(
            failed
        )
        draw(panel, "text", title, y=-10, kind="title")
        across = _Scale.of(self._against, [cost for cost, _ in pairs.values()])
        up = _Scale.of("cycles", [cycles for _, cycles in pairs.values()])
        _draw_axes(panel, across, up, width, height)
        spots = {
            trial: (width * across.share(cost), height * (1 - up.share(cycles)))
            for trial, (cost, cycles) in pairs.items()
        }
        front = pareto_front(trials, self._against)
        corners = [spots[trial] for trial in front[:1]]
        for (_, y), end in pairwise(spots[trial] for trial in front):
            corners += [(end[0], y), end]
        line = " ".join(f"{x:.1f},{y:.1f}" for x, y in corners)
        draw(panel, "polyline", points=line, fill="none", stroke=_INK, stroke_width=1.2)
        best = set(front)
        others = [trial for trial in pairs if trial not in best]
        for trial in (*others, *front):
            dot = _draw_dot(panel, *spots[trial], trial in best)
            name = f"{trial.number}: {self._names[trial.number]}"
            draw(dot, "title", f"{name}: {trial.cycles} cycles")
        placer = Placer(Box(1, 1, width + _RIGHT, height - 1), [*spots.values()], corners)
        tied: dict[Pair, list[Trial]] = {}
        for trial in (*front, *(others if len(trials) <= _MOST_LABELLED else ())):
            tied.setdefault(pairs[trial], []).append(trial)
        for group in tied.values():
            self._label(panel, placer, group, spots[group[0]], group[0] in best)

    def _label(
        self, panel: Element, placer: Placer, group: Sequence[Trial], spot: Pair, is_best: bool
    ) -> None:
        """Of arrays on one spot. Where their names have no room, their numbers may."""
        numbers = [trial.number for trial in group[:_MOST_TIED]]
        more = f" +{len(group) - len(numbers)}" * (len(group) > len(numbers))
        text = " / ".join(self._names[number] for number in numbers) + more
        if not (self._is_short and (box := placer.place(text, *spot))):
            text = ",".join(map(str, numbers)) + more
            if not (box := placer.place(text, *spot)):
                return
            self.numbered.update(numbers)
        end = box.nearest_to(*spot)
        if (length := math.dist(spot, end)) > 10:
            x, y = (start + (to - start) * 4 / length for start, to in zip(spot, end, strict=True))
            draw(panel, "line", x1=x, y1=y, x2=end[0], y2=end[1], stroke=_GREY, stroke_width=0.6)
        style = _TEXT if is_best else f"{_TEXT}; fill: {_GREY}"
        x, y = (box.left + box.right) / 2, box.bottom - 2
        draw(panel, "text", text, x=x, y=y, style=style, kind="label")


def _draw_dot(parent: Element, x: float, y: float, is_best: bool) -> Element:
    fill, stroke = ("#c8321f", _INK) if is_best else ("white", _GREY)
    return draw(parent, "circle", cx=x, cy=y, r=3.5 if is_best else 2.8, fill=fill, stroke=stroke)


def _draw_axes(panel: Element, across: _Scale, up: _Scale, width: float, height: float) -> None:
    for tick in across.ticks:
        x = width * across.share(tick)
        draw(panel, "path", d=f"M{x:.1f} 0v{height}", stroke="#e4e8ec")
        draw(panel, "text", across.text(tick), x=x, y=height + 14, style=_TEXT)
    for tick in up.ticks:
        y = height * (1 - up.share(tick))
        draw(panel, "path", d=f"M0 {y:.1f}h{width}", stroke="#e4e8ec")
        draw(panel, "text", up.text(tick), x=-6, y=y + 3.5, style=f"{_TEXT}; text-anchor: end")
    draw(panel, "path", d=f"M0 0v{height}h{width}", fill="none", stroke=_INK)
    draw(panel, "text", across.title, x=width / 2, y=height + 30, style=_TEXT)
    draw(panel, "text", up.title, transform=f"translate(-54 {height / 2}) rotate(-90)", style=_TEXT)


def _draw_key(root: Element, top: int, names: Mapping[int, str]) -> int:
    """Gives the height of the whole picture."""
    y, left = top + LINE, f"{_TEXT}; text-anchor: start"
    for x, text, is_best in (_LEFT, "on the Pareto front", True), (_LEFT + 140, "beaten", False):
        _draw_dot(root, x + 4, y - 3.5, is_best)
        draw(root, "text", text, x=x + 13, y=y, style=left)
    y += 6
    for number, name in names.items():
        draw(
            root,
            "text",
            str(number),
            x=_LEFT + 7,
            y=y + _KEY_LINE,
            style=f"{_TEXT}; text-anchor: end",
        )
        for line in textwrap.wrap(name, int((_PAGE - _LEFT - 13) / LETTER)):
            y += _KEY_LINE
            draw(root, "text", line, x=_LEFT + 13, y=y, style=left)
    return y + LINE
