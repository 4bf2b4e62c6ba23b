"""Interleaves searches, so that only those which may still win get any work (as in AO*).

A search is a generator. Before each costly step it yields the cycles that it still hopes for, and
it returns its outcome, or None if it has found nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack, closing
from math import inf
from typing import Generic, Protocol, TypeVar

from ...support.errors import NeuraError

WORTH_TRYING = 0.96
"""An alternative gets more work only if it promises to take this share of the cycles."""


class Costed(Protocol):
    @property
    def cycles(self) -> float: ...


_Outcome = TypeVar("_Outcome", bound=Costed)
Steps = Generator[float, None, _Outcome | None]


class Pending(Generic[_Outcome]):
    """A search that has been started."""

    def __init__(self, steps: Steps[_Outcome]) -> None:
        self._steps = steps
        self.cycles = 0.0
        """Its hope, and at the end those of its outcome."""
        self.is_done = False
        self.outcome: _Outcome | None = None
        self._error: NeuraError | None = None

    def advance(self) -> None:
        """A search that has failed fails again, for the next one that follows it."""
        if self._error:
            raise self._error
        try:
            self.cycles = next(self._steps)
        except NeuraError as error:
            self._error = error
            raise
        except StopIteration as stop:
            self.is_done, self.outcome = True, stop.value
            self.cycles = stop.value.cycles if stop.value else inf

    def follow(self) -> Steps[_Outcome]:
        """The rest of it. Several may follow one search, and any of them may give up."""
        while not self.is_done:
            if self.cycles:
                yield self.cycles
            if not self.is_done:
                self.advance()
        return self.outcome


def finish(steps: Steps[_Outcome]) -> _Outcome | None:
    pending = Pending(steps)
    while not pending.is_done:
        pending.advance()
    return pending.outcome


def cheapest(*searches: Steps[_Outcome]) -> Steps[_Outcome]:
    """The outcome of one of the searches, once no other promises a gain."""

    def rank(rival: Pending[_Outcome]) -> float:
        return rival.cycles * (WORTH_TRYING if rival.is_done else 1)

    with ExitStack() as stack:
        rivals = [Pending(stack.enter_context(closing(steps))) for steps in searches]
        while not (best := min(rivals, key=rank)).is_done:
            if best.cycles:
                yield best.cycles
            best.advance()
        return best.outcome


def all_of(
    searches: Sequence[Steps[_Outcome]], total: Callable[[list[float]], float]
) -> Generator[float, None, list[_Outcome] | None]:
    """The outcomes of all the searches. `total` combines their cycles."""
    with ExitStack() as stack:
        parts = [Pending(stack.enter_context(closing(steps))) for steps in searches]
        while waiting := [part for part in parts if not part.is_done]:
            if any(part.cycles for part in parts):
                yield total([part.cycles for part in parts])
            # Each part first says what it hopes for. Then the largest tells most about the total.
            (part := max(waiting, key=lambda part: part.cycles or inf)).advance()
            if part.is_done and part.outcome is None:
                return None
        return [part.outcome for part in parts if part.outcome]
