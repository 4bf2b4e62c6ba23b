"""One view of a counted loop, be it an affine.for, an scf.for, a counter or a loop control."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from ..dialects.neura import Source
from .evolution import Evolution
from .integers import length_of
from .linear import Linear


class LoopBounds(NamedTuple):
    """The index goes from the greatest of `lowers` by `step`, while below all of `uppers`.

    Each form is its bound exactly, so two of them can be subtracted: `n + 4` is an atom of its own
    if it may wrap, and a loop from `n` to there has no known trip count.
    """

    lowers: list[Linear]
    uppers: list[Linear]
    step: Linear

    @property
    def extents(self) -> list[Linear]:
        return [upper - lower for lower in self.lowers for upper in self.uppers]

    @property
    def constant_step(self) -> int | None:
        """The step, if it is a positive constant."""
        return None if self.step.terms or self.step.constant < 1 else self.step.constant

    @property
    def is_empty(self) -> bool:
        """Whether a loop that counts upwards never has a trip."""
        return any(not extent.terms and extent.constant <= 0 for extent in self.extents)

    @property
    def trip_count(self) -> int | None:
        """The number of trips, if it is the same in every run."""
        extents, step = self.extents, self.constant_step
        if step and self.is_empty:
            return 0
        if step is None or any(extent.terms for extent in extents):
            return None
        return length_of(range(0, min(extent.constant for extent in extents), step))

    @property
    def indices(self) -> range | None:
        """The values of the index, if the bounds are constants."""
        if not self.constant_step or any(form.terms for form in (*self.lowers, *self.uppers)):
            return None
        lower = max(form.constant for form in self.lowers)
        return range(lower, min(form.constant for form in self.uppers), self.constant_step)


def _sources(loop: Any) -> Sequence[Source | int]:
    if loop.name == "taskflow.counter":
        return tuple(loop.bounds)
    return tuple(loop.operands[:3] if loop.name == "scf.for" else loop.sources[-3:])


def loop_bounds_in(forms: Evolution, loop: Any) -> LoopBounds:
    if loop.name == "affine.for":
        lowers = forms.applied(loop.lowerBoundMap.data, loop.lowerBoundOperands)
        uppers = forms.applied(loop.upperBoundMap.data, loop.upperBoundOperands)
        step = Linear(loop.step.value.data)
    else:
        lower, upper, step = (
            Linear(source) if isinstance(source, int) else forms.form(source, loop)
            for source in _sources(loop)
        )
        lowers, uppers = [lower], [upper]
    return LoopBounds([*map(forms.exact, lowers)], [*map(forms.exact, uppers)], forms.exact(step))
