"""Names for the arrays of a plot, and places for them where they cover nothing."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from .bench import Trial
from .front import Pair
from .space import BASE

LETTER, LINE = 6.2, 11
"""The pixels that a label's text takes, with some to spare for a wide font."""

_DOT, _RADII, _DIRECTIONS = 4, (6, 14, 24, 36, 50, 66), 16


def descriptions(trials: Sequence[Trial]) -> dict[int, str]:
    """By each array's number, its values on the axes in which the arrays differ."""
    settings = [trial.design.settings for trial in trials]
    varied = [name for name in settings[0] if len({own[name] for own in settings}) > 1]
    varied = varied or ["size" if "size" in settings[0] else BASE]

    def words(trial: Trial) -> Iterator[str]:
        for name in varied:
            value = trial.design.settings[name]
            yield value if name in (BASE, "size", "topology") else f"{name} {value}"
        if trial.design.trim:
            yield f"trimmed: {trial.design.trim}"

    return {trial.number: ", ".join(words(trial)) for trial in trials}


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def overlaps(self, other: Box) -> bool:
        across = self.left < other.right and other.left < self.right
        return across and self.top < other.bottom and other.top < self.bottom

    def nearest_to(self, x: float, y: float) -> Pair:
        return min(max(x, self.left), self.right), min(max(y, self.top), self.bottom)


def _around(x: float, y: float, across: float, down: float) -> Box:
    return Box(x - across, y - down, x + across, y + down)


def _leader(x: float, y: float, label: Box) -> list[Box]:
    """The line from a point to its label, as small boxes along it."""
    end = label.nearest_to(x, y)
    count = int(math.dist((x, y), end) / _DOT)
    shares = (k / count for k in range(1, count))
    return [_around(x + (end[0] - x) * share, y + (end[1] - y) * share, 1, 1) for share in shares]


class Placer:
    """Gives each label in turn the nearest free place around its point."""

    def __init__(self, frame: Box, dots: Sequence[Pair], corners: Sequence[Pair]) -> None:
        """`corners` are those of a line of steps, which labels keep clear of too."""
        self._frame = frame
        self._taken = [
            _around(x, y, _DOT, _DOT) for x, y in {(round(x), round(y)) for x, y in dots}
        ]
        for (x0, y0), (x1, y1) in pairwise(corners):
            self._taken.append(Box(x0 - 1, min(y0, y1) - 1, x1 + 1, max(y0, y1) + 1))

    def place(self, text: str, x: float, y: float) -> Box | None:
        """A free box, by preference one whose leader line meets nothing. None if none is free."""
        own, fallback = _around(x, y, _DOT, _DOT), None
        others = [taken for taken in self._taken if not taken.overlaps(own)]
        for box in filter(self._is_free, self._places(x, y, len(text) * LETTER / 2 + 2, LINE / 2)):
            if not any(dash.overlaps(other) for dash in _leader(x, y, box) for other in others):
                break
            fallback = fallback or box
        else:
            if not fallback:
                return None
            box = fallback
        self._taken += [box, *_leader(x, y, box)]
        return box

    def _is_free(self, box: Box) -> bool:
        corners = (box.left, box.top), (box.right, box.bottom)
        is_inside = all(self._frame.nearest_to(*corner) == corner for corner in corners)
        return is_inside and not any(map(box.overlaps, self._taken))

    @staticmethod
    def _places(x: float, y: float, across: float, down: float) -> Iterator[Box]:
        """Up and to the right first, since the line of the front leaves that side free."""
        for radius in _RADII:
            for k in range(_DIRECTIONS):
                angle = math.tau * (k / _DIRECTIONS + 1 / 8)
                dx, dy = round(math.cos(angle), 3), -round(math.sin(angle), 3)
                reach = max(abs(dx), abs(dy))
                middle = x + dx * radius + dx / reach * across, y + dy * radius + dy / reach * down
                yield _around(*middle, across, down)
