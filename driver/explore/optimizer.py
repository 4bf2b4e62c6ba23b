"""Proposes the arrays of a search, with Optuna's tree-structured Parzen estimator (TPE).

TPE splits the trials so far into those near the front and the rest, and proposes values that are
likelier among the first. It needs no more than NumPy, and copes with axes that have no order.
"""

from __future__ import annotations

import math
import random
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ...support.errors import NeuraError
from ...support.wording import how_to_install
from .front import Pair
from .space import BASE, Axis, Choice, Space

_RANDOM_FIRST = 10
"""The proposals that are drawn at random, before there is enough to learn from."""
_REPEATS = 2
"""How often TPE may propose what has been tried, before a random step from there is taken."""


def require_optuna() -> Any:
    try:
        import optuna
    except ImportError:
        raise NeuraError("--search needs Optuna", None, [how_to_install("search")]) from None
    return optuna


class Optimizer:
    """Its proposals depend only on the seed and on what it is told. None comes twice."""

    def __init__(self, space: Space, seed: int) -> None:
        self._optuna, self._random = require_optuna(), random.Random(seed)
        self._space, self._orders = space, [*map(_order, space.axes)]
        self._proposed: dict[Choice, Any] = {}
        kinds = self._optuna.distributions
        self._distributions = {
            str(k): kinds.IntDistribution(0, len(order) - 1)
            if order
            else kinds.CategoricalDistribution(range(len(axis.values)))
            for k, (axis, order) in enumerate(zip(space.axes, self._orders, strict=True))
        }
        with self._quiet():
            sampler = self._optuna.samplers.TPESampler(
                seed=self._random.getrandbits(32),
                n_startup_trials=_RANDOM_FIRST,
                multivariate=True,
                constant_liar=True,
            )
            self._study = self._optuna.create_study(directions=["minimize"] * 2, sampler=sampler)

    def propose(self) -> Choice | None:
        """None once the whole space has been proposed."""
        if len(self._proposed) == self._space.size:
            return None
        with self._quiet():
            for _ in range(_REPEATS):
                trial = self._study.ask(self._distributions)
                if (choice := self._choice(trial.params)) not in self._proposed:
                    break
                self._study.tell(trial, state=self._optuna.trial.TrialState.FAIL)
            else:
                params = self._untried_near(trial.params)
                self._study.enqueue_trial(params)
                trial, choice = self._study.ask(self._distributions), self._choice(params)
        self._proposed[choice] = trial
        return choice

    def tell(self, choice: Choice, pair: Pair | None) -> None:
        """None is for an array on which some kernel does not run."""
        with self._quiet():
            self._study.tell(self._proposed[choice], pair or (math.inf, math.inf))

    def _choice(self, params: dict[str, int]) -> Choice:
        places = ((order, params[str(k)]) for k, order in enumerate(self._orders))
        return tuple(order[place] if order else place for order, place in places)

    def _untried_near(self, params: dict[str, int]) -> dict[str, int]:
        params = dict(params)
        while self._choice(params) in self._proposed:
            axis = self._random.randrange(len(self._orders))
            params[str(axis)] = self._random.randrange(len(self._space.axes[axis].values))
        return params

    @contextmanager
    def _quiet(self) -> Iterator[None]:
        logging = self._optuna.logging
        level = logging.get_verbosity()
        logging.set_verbosity(logging.ERROR)
        try:
            with warnings.catch_warnings(action="ignore"):
                yield
        finally:
            logging.set_verbosity(level)


def _order(axis: Axis) -> Sequence[int] | None:
    """The places of numbers or sizes, from the least to the most. Other values have no order."""
    number = r"[0-9]{1,19}"
    if axis.name == BASE or not all(re.fullmatch(f"{number}(x{number})?", v) for v in axis.values):
        return None
    sizes = [math.prod(map(int, value.split("x"))) for value in axis.values]
    return sorted(range(len(sizes)), key=sizes.__getitem__)
