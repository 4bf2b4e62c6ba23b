"""Draws when each task or kernel runs, with one lane for each CGRA."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ...execution.simulator import Span
from .picture import Picture, draw, shortened

_LEFT, _WIDTH, _LANE, _AXIS, _LETTER = 64, 1050, 30, 22, 6
_MAX_BARS = 1000


class Timeline(NamedTuple):
    """The tasks and the launches of one run, and how they were timed."""

    tasks: Sequence[Span] = ()
    launches: Sequence[Span] = ()
    note: str = ""

    @property
    def spans(self) -> Sequence[Span]:
        return (self.tasks or self.launches)[:_MAX_BARS]

    def kernels_in(self, span: Span) -> list[str]:
        """What runs within a span. A task on several CGRAs launches on the first of them."""
        parts = (s for s in self.spans if s._replace(cgra=span.cgra) == span)
        cgras = {part.cgra for part in parts}
        during = (k for k in self.launches if k.start < span.end and span.start < k.end)
        return list(dict.fromkeys(k.name for k in during if k.cgra in cgras))


def timeline_picture(timeline: Timeline, ops: Mapping[str, str]) -> Picture:
    """`ops` gives the `data-ops` for a kernel's name."""
    spans = timeline.spans
    lanes = {cgra: k for k, cgra in enumerate(sorted({span.cgra for span in spans}))}
    end = max(span.end for span in spans) or 1
    picture = Picture(_LEFT + _WIDTH + 40, len(lanes) * _LANE + _AXIS)
    for cgra, lane in lanes.items():
        draw(picture.root, "text", f"CGRA {cgra}", y=lane * _LANE + 17, kind="axis")
    for tick in sorted({end * k // 5 for k in range(6)}):
        x = _LEFT + _WIDTH * tick / end
        draw(picture.root, "path", d=f"M{x:.0f} 0v{len(lanes) * _LANE + 4}", kind="tile")
        draw(picture.root, "text", f"{tick:,}", x=x, y=len(lanes) * _LANE + 16, kind="minor")
    for span in spans:
        x, y = _LEFT + _WIDTH * span.start / end, lanes[span.cgra] * _LANE
        width = max(1.0, _WIDTH * (span.end - span.start) / end)
        marked = " ".join(ops.get(name, "") for name in timeline.kernels_in(span))
        group = draw(picture.root, "g", kind="op compute", data_ops=marked)
        draw(group, "title", f"{span.name}: cycles {span.start:,} to {span.end:,}")
        draw(group, "rect", x=x, y=y + 2, width=width, height=_LANE - 6, rx=3)
        if (room := int(width / _LETTER)) > 3:
            draw(group, "text", shortened(span.name, room), x=x + width / 2, y=y + 17)
    return picture
