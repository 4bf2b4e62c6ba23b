"""Spends a budget of arrays on finding the front: first within a space, and then by trimming."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from ...support.errors import NeuraError
from .bench import Bench, Trial
from .front import Pair, hypervolume, pair_of, staircase
from .optimizer import Optimizer
from .space import Choice, Design, Space
from .trimming import trims

_BATCH = 4
"""The arrays that are proposed together. It cannot follow the number of workers, since the search
would then depend on it. A large budget has larger batches, which keep a cluster busy."""
_MOST_BATCHES = 25
_TRIMMED_SHARE = 1 / 3
_SPARE_PROPOSALS = 4
"""For each array of the budget, how many may turn out to be invalid or equal to an earlier one."""


class _Trim(NamedTuple):
    design: Design
    parent: Trial
    hope: Pair
    """Its figures if the compiler does as well on it as on its parent."""


class Searcher:
    def __init__(self, space: Space, bench: Bench, budget: int, against: str, seed: int) -> None:
        self._space, self._bench, self._budget, self._against = space, bench, budget, against
        self._optimizer = Optimizer(space, seed)
        self._batch = max(_BATCH, budget // _MOST_BATCHES)
        self._proposals = budget * (1 + _SPARE_PROPOSALS)
        self._tried: dict[str, Trial] = {}
        self._trims: list[_Trim] = []
        self._trimmed = 0
        self._attempts, self._successes = Counter[str](), Counter[str]()

    def run(self, trim: bool) -> None:
        """What one of the two steps cannot use of the budget goes to the other."""
        self._sample(self._budget - int(self._budget * _TRIMMED_SHARE) * trim)
        while trim and self._room() and self._trim_some():
            pass
        self._sample(self._budget)

    def _room(self, limit: int | None = None) -> int:
        """For the next batch."""
        return min(self._batch, (limit or self._budget) - len(self._bench.trials))

    def _measure(self, designs: list[Design]) -> list[Trial]:
        trials = self._bench.measure(designs)
        self._tried.update((trial.design.text, trial) for trial in trials)
        return trials

    def _sample(self, limit: int) -> None:
        while batch := self._next_batch(self._room(limit)):
            self._measure([*{design.text: design for design in batch.values()}.values()])
            for choice, design in batch.items():
                self._tell(choice, design)

    def _next_batch(self, size: int) -> dict[Choice, Design]:
        batch: dict[Choice, Design] = {}
        while len(batch) < size and self._proposals and (choice := self._optimizer.propose()):
            self._proposals -= 1
            try:
                design = self._space.design(choice)
            except NeuraError:  # its values are each valid, but not together
                self._optimizer.tell(choice, None)
                continue
            if design.text in self._tried:
                self._tell(choice, design)
            else:
                batch[choice] = design
        return batch

    def _tell(self, choice: Choice, design: Design) -> None:
        trial = self._tried[design.text]
        self._optimizer.tell(choice, pair_of(trial, self._against) if trial.is_ok else None)

    def _trim_some(self) -> bool:
        """Measures the trims that promise the most hypervolume, one for each parent."""
        for trial in self._bench.trials[self._trimmed :]:
            self._trims += self._trims_of(trial)
        self._trimmed = len(self._bench.trials)
        pairs = staircase(pair_of(t, self._against) for t in self._bench.trials if t.is_ok)
        chosen: dict[str, _Trim] = {}
        while len(chosen) < self._room():
            parents = {trim.parent for trim in chosen.values()}
            left = [
                trim
                for trim in self._trims
                if trim.parent not in parents
                and trim.design.text not in self._tried
                and trim.design.text not in chosen
            ]
            if not (best := self._most_promising(left, pairs)):
                break
            chosen[best.design.text] = best
            pairs = staircase([*pairs, best.hope])
        trials = self._measure([trim.design for trim in chosen.values()])
        for trim, trial in zip(chosen.values(), trials, strict=True):
            self._attempts[trim.design.trim] += 1
            self._successes[trim.design.trim] += (trial.cycles or float("inf")) <= trim.hope[1]
        return bool(chosen)

    def _most_promising(self, trims: list[_Trim], front: list[Pair]) -> _Trim | None:
        if not trims:
            return None
        reference = 1.1 * front[-1][0], 1.1 * front[0][1]
        volume = hypervolume(front, reference)

        def promise(trim: _Trim) -> float:
            kind = trim.design.trim
            chance = (self._successes[kind] + 1) / (self._attempts[kind] + 2)
            return chance * (hypervolume([*front, trim.hope], reference) - volume)

        best = max(trims, key=promise)
        return best if promise(best) > 0 else None

    def _trims_of(self, trial: Trial) -> Iterator[_Trim]:
        if trial.cycles is None or trial.design.trim:
            return
        found = [point.measurement for point in trial.points]
        units = {use for each in found for use in each.units}
        links = {link for each in found for link in each.links}
        for name, array in trims(trial.array, units, links).items():
            design = Design(trial.design.settings, array, name)
            if design.text != trial.design.text:
                yield _Trim(design, trial, pair_of(self._bench.as_if(trial, design), self._against))
