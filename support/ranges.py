"""Ranges of integers, and maps from them."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import Generic, TypeAlias, TypeVar

Range: TypeAlias = tuple[int, int]
"""From the first number up to the second."""

_Value = TypeVar("_Value")
_NOTHING = object()


def joined(ranges: Iterable[Range]) -> list[Range]:
    """The same numbers, as ranges that are in order and do not touch."""
    found: list[Range] = []
    for start, end in sorted(ranges):
        if found and start <= found[-1][1]:
            found[-1] = found[-1][0], max(end, found[-1][1])
        else:
            found.append((start, end))
    return found


class RangeMap(Generic[_Value]):
    """A value for each number from 0 on. It takes room only where the value changes."""

    def __init__(self, initial: _Value) -> None:
        self._starts, self._values = [0], [initial]

    def pieces(self, span: Range) -> Iterator[tuple[Range, _Value]]:
        """A range, cut where its value changes."""
        start, end = span
        first, last = bisect_right(self._starts, start), bisect_left(self._starts, end)
        cuts = [start, *self._starts[first:last], end]
        return zip(pairwise(cuts), self._values[first - 1 : last], strict=True)

    def values(self, ranges: Iterable[Range]) -> Iterator[_Value]:
        return (value for span in ranges for _, value in self.pieces(span))

    def update(self, ranges: Iterable[Range], change: Callable[[Range, _Value], _Value]) -> None:
        """Gives each piece of the ranges the value that `change` makes of it and its old one."""
        starts, values = self._starts, self._values
        for start, end in ranges:
            first, last = bisect_left(starts, start), bisect_right(starts, end)
            new = [(piece[0], change(piece, old)) for piece, old in self.pieces((start, end))]
            new.append((end, values[last - 1]))
            before = [values[first - 1] if first else _NOTHING, *(value for _, value in new)]
            kept = [pair for pair, other in zip(new, before, strict=False) if pair[1] != other]
            starts[first:last] = [at for at, _ in kept]
            values[first:last] = [value for _, value in kept]
