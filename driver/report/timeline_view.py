"""Draws what each CGRA does when: its tasks, and under them how each cycle is spent."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import count, groupby
from typing import NamedTuple
from xml.etree.ElementTree import Element

from ...dialects.neura import LaunchOp
from ...execution.profile import PARTS
from ...execution.timeline import HOST, Activity, Column, TaskRun
from .picture import Picture, draw, round_step, shortened
from .run import DOING, Run, launch_name

_LEFT, _WIDTH, _BAR, _GAP, _FOOT, _LETTER = 64, 1050, 22, 8, 44, 5.6


class _Canvas(NamedTuple):
    root: Element
    scale: float
    """Pixels for each cycle."""
    prefixes: Mapping[str, str]
    numbers: Iterator[int]

    def bar(self, kind: str, title: str, launch: LaunchOp | None) -> Element:
        """A group that the keyboard reaches, and that leads to the mapping of `launch`."""
        key = f"bar-{next(self.numbers)}"
        group = draw(self.root, "g", kind=f"bar {kind}", data_key=key, tabindex=-1, role="button")
        if launch:
            group.set("data-kernel", self.prefixes[launch.kernel])
        draw(group, "title", title)
        return group

    def box(self, bar: Element, start: int, end: int, y: float, height: float, kind: str) -> None:
        x, width = _LEFT + start * self.scale, max(0.5, (end - start) * self.scale)
        draw(bar, "rect", x=x, y=y, width=width, height=height, kind=kind)

    def label(self, bar: Element, text: str, start: int, end: int, y: float) -> None:
        if (room := int((end - start) * self.scale / _LETTER)) > 3:
            x = _LEFT + (start + end) / 2 * self.scale
            draw(bar, "text", shortened(text, room), x=x, y=y + _BAR / 2 + 3)


def timeline_picture(run: Run, prefixes: Mapping[str, str]) -> Picture:
    """`prefixes` gives the page's key for each configuration."""
    timeline, end = run.timeline, max(run.cycles, 1)
    lanes = sorted({*timeline.lanes, *(cgra for task in timeline.tasks for cgra in task.cgras)})
    rows = [(lane, kind) for lane in lanes for kind in ("tasks", "cycles") if _has(run, lane, kind)]
    tops = {row: k * _BAR + lanes.index(row[0]) * _GAP for k, row in enumerate(rows)}
    bottom = len(rows) * _BAR + len(lanes) * _GAP
    picture = Picture(_LEFT + _WIDTH + 40, bottom + _FOOT)
    canvas = _Canvas(picture.root, _WIDTH / end, prefixes, count())
    for tick in _ticks(end):
        x = _LEFT + tick * canvas.scale
        draw(picture.root, "path", d=f"M{x:.0f} 0v{bottom}", kind="tile")
        draw(picture.root, "text", f"{tick:,}", x=x, y=bottom + 12, kind="minor")
    draw(picture.root, "text", "cycle", y=bottom + 12, kind="axis")
    for lane, own in groupby(rows, lambda row: row[0]):
        draw(picture.root, "text", _lane_name(lane), y=tops[next(own)] + 15, kind="axis")
    for task in sorted(timeline.tasks, key=lambda task: task.start):
        _draw_task(canvas, run, task, [tops[cgra, "tasks"] for cgra in task.cgras])
    parts: set[str] = set()
    for lane, kept in sorted(timeline.lanes.items()):
        columns = kept.columns
        parts.update(part for column in columns for part, _ in column.cycles)
        for _, group in groupby(columns, _launches if kept.width else id):
            _draw_columns(canvas, list(group), lane, tops[lane, "cycles"])
    _draw_legend(picture.root, [part for part in PARTS if part in parts], bottom + 26)
    return picture


def _has(run: Run, lane: int, kind: str) -> bool:
    if kind == "tasks":
        return any(lane in task.cgras for task in run.timeline.tasks)
    return lane in run.timeline.lanes


def _lane_name(lane: int) -> str:
    return "Host" if lane == HOST else f"CGRA {lane}"


def _ticks(end: int) -> list[int]:
    """Round numbers, and the end itself."""
    step = round_step(end, 8)
    return [*(tick for tick in range(0, end, step) if end - tick > 0.07 * end), end]


def _span(start: int, end: int) -> str:
    return f"cycles {start:,} to {end:,} ({end - start:,})"


def _draw_task(canvas: _Canvas, run: Run, task: TaskRun, tops: Sequence[int]) -> None:
    name = task.task.task_name.data
    launches = [op for op in task.task.walk() if isinstance(op, LaunchOp)]
    main = max(launches, key=lambda op: run.kernel_cycles.get(op, 0), default=None)
    where = " and ".join(map(_lane_name, task.cgras))
    times = f", run {task.runs:,} times" * (task.runs > 1)
    bar = canvas.bar("task", f"{name} on {where}{times}: {_span(task.start, task.end)}", main)
    for top in tops:
        canvas.box(bar, task.start, task.end, top, _BAR - 1, "task")
        canvas.label(bar, name, task.start, task.end, top)


def _by_launch(cycles: Counter[Activity]) -> Counter[LaunchOp]:
    found = Counter[LaunchOp]()
    for (_, launch), spent in cycles.items():
        if launch:
            found[launch] += spent
    return found


def _launches(column: Column) -> set[LaunchOp]:
    return set(_by_launch(column.cycles))


def _by_part(cycles: Counter[Activity]) -> dict[str, int]:
    sums = {part: sum(n for (own, _), n in cycles.items() if own == part) for part in PARTS}
    return {part: spent for part, spent in sums.items() if spent}


def _draw_columns(canvas: _Canvas, columns: Sequence[Column], lane: int, top: int) -> None:
    """One bar. Where a column holds several parts, each has its share of the height."""
    whole = Column(columns[0].start, columns[-1].end, sum((c.cycles for c in columns), Counter()))
    launches = [launch for launch, _ in _by_launch(whole.cycles).most_common()]
    parts = _by_part(whole.cycles)
    doing = ", ".join(DOING[p] + f" {n:,}" * (len(parts) > 1) for p, n in parts.items())
    name = shortened(", ".join(dict.fromkeys(map(launch_name, launches))), 80)
    where = f"{name} on {_lane_name(lane)}" if name else _lane_name(lane)
    title = f"{where}: {_span(whole.start, whole.end)}, {doing}"
    bar = canvas.bar("cycles", title, launches[0] if launches else None)
    for shares, group in groupby(columns, _shares):
        same, y = list(group), float(top + _BAR)
        for part, height in shares:
            y -= height
            canvas.box(bar, same[0].start, same[-1].end, y, height, f"part-{part}")
    if "array" in parts:
        canvas.label(bar, name, whole.start, whole.end, top)


def _shares(column: Column) -> list[tuple[str, float]]:
    scale = _BAR / (column.end - column.start)
    return [(part, round(spent * scale, 1)) for part, spent in _by_part(column.cycles).items()]


def _draw_legend(root: Element, parts: Sequence[str], y: float) -> None:
    x: float = _LEFT
    for part in parts:
        draw(root, "rect", x=x, y=y, width=12, height=12, kind=f"part-{part}")
        draw(root, "text", DOING[part], x=x + 16, y=y + 10, kind="axis")
        x += 40 + 6 * len(DOING[part])
