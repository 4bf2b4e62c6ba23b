"""Pareto fronts of a cost and cycles, in both of which less is better."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import TypeAlias

from .bench import Trial

Pair: TypeAlias = tuple[float, float]
"""A cost, and cycles."""


def pair_of(trial: Trial, against: str) -> Pair:
    return trial.cost(against), trial.cycles or 0


def staircase(pairs: Iterable[Pair]) -> list[Pair]:
    """The different pairs that no other beats in one figure without losing in the other."""
    steps: list[Pair] = []
    for pair in sorted(pairs):
        if not steps or pair[1] < steps[-1][1]:
            steps.append(pair)
    return steps


def pareto_front(trials: Iterable[Trial], against: str) -> list[Trial]:
    """From the cheapest to the fastest. Arrays that tie in both figures are all on it."""
    pairs = {trial: pair_of(trial, against) for trial in trials if trial.is_ok}
    steps = set(staircase(pairs.values()))
    return sorted((trial for trial, pair in pairs.items() if pair in steps), key=pairs.__getitem__)


def beaten_by(trials: Sequence[Trial], against: str) -> dict[Trial, Trial]:
    """For each trial that ran and is not on the front, the fastest one that costs no more."""
    front = pareto_front(trials, against)
    costs, best = [trial.cost(against) for trial in front], set(front)
    return {
        trial: front[bisect_right(costs, trial.cost(against)) - 1]
        for trial in trials
        if trial.is_ok and trial not in best
    }


def hypervolume(pairs: Iterable[Pair], reference: Pair) -> float:
    """The size of the region that some pair beats, and that beats `reference`."""
    volume, ceiling = 0.0, reference[1]
    for cost, cycles in staircase(pairs):
        if cost < reference[0] and cycles < ceiling:
            volume += (reference[0] - cost) * (ceiling - cycles)
            ceiling = cycles
    return volume
