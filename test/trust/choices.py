"""The random choices behind a case, kept so that they can be replayed and shrunk.

A generator treats the choice 0 as the simplest. Any list of numbers then gives a valid case, and a
shorter or smaller list a simpler one.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")


class Choices:
    def __init__(self, source: int | Sequence[int]) -> None:
        """`source` is a seed, or the numbers to replay."""
        self._random = random.Random(source) if isinstance(source, int) else None
        self._replay = iter(() if isinstance(source, int) else source)
        self.made: list[int] = []
        self.parts: list[tuple[int, int]] = []
        """The ranges of `made` that each make up one statement or expression."""

    def below(self, count: int) -> int:
        number = self._random.randrange(count) if self._random else next(self._replay, 0) % count
        self.made.append(number)
        return number

    def pick(self, options: Sequence[T]) -> T:
        return options[self.below(len(options))]

    def chance(self, percent: int) -> bool:
        return self.below(100) >= 100 - percent

    @contextmanager
    def part(self) -> Iterator[None]:
        start = len(self.made)
        yield
        self.parts.append((start, len(self.made)))

    def some(self, percents: Sequence[int], make: Callable[[], T]) -> list[T]:
        """Items for as long as each chance in turn comes true."""
        items = []
        for percent in [*percents, 0]:
            with self.part():
                if not self.chance(percent):
                    break
                items.append(make())
        return items


def shrink(failing: Choices, replay: Callable[[list[int]], Choices | None], budget: int) -> Choices:
    """Drops and simplifies parts for as long as `replay` says that the case still fails."""
    tried: set[tuple[int, ...]] = set()
    position = 0
    while len(tried) < budget:
        candidates = list(_simpler(failing))
        fresh = [k for k, numbers in enumerate(candidates) if tuple(numbers) not in tried]
        if not fresh:
            break
        position = next((k for k in fresh if k >= position), fresh[0])
        tried.add(tuple(candidates[position]))
        found = replay(candidates[position])
        if found and (len(found.made), found.made) < (len(failing.made), failing.made):
            failing = found
    return failing


def _simpler(choices: Choices) -> Iterator[list[int]]:
    made = choices.made
    for start, end in sorted(choices.parts, key=lambda part: part[0] - part[1]):
        if any(made[start:end]):
            yield made[:start] + made[end:]
            yield [*made[:start], 0, *made[end:]]
