"""Places and schedules by simulated annealing, with distances in place of routes.

A *fault* is two ops in one slot, or a value with too little time to reach its reader. The costs
here and in `negotiation.py` take one link as their unit, and were tuned on generated loop bodies.
"""

from __future__ import annotations

from collections.abc import Callable

from .cost_map import UNIT
from .layout import CLASH_COST, LATE_COST, Layout
from .wiring import Wiring

_HOT, _COLD, _SETTLING = 0.9, 0.1, 0.1
_FIRST_SHARE = 0.22
"""Faults cost this share of their price at first, so that ops can pass through each other."""
_SWEEP_PENALTY, _MOVE_PENALTY = 0.45, 0.7
_KEPT_BY_SWEEP, _KEPT_WHILE_SETTLING = 0.95, 0.92
_TOLLS_EVERY, _TOLLS_FROM = 3, 0.15
"""In sweeps, and in progress: while ops lie about at random, every link is crowded."""
_OBJECTS_EVERY = 5
"""In sweeps."""
DECAY_EVERY, WIDEN_EVERY = 2, 4
"""In moves for each op."""


def anneal(layout: Layout, sweeps: int, tick: Callable[[], None], begun: float = 0.0) -> None:
    """Moves every op once a sweep while the temperature falls and the faults cost more.

    `begun` is the share of the cooling to leave out, for a layout whose order is worth keeping.
    """
    order = list(range(layout.size))
    for sweep in range(1, sweeps + 1):
        tick()
        progress = begun + (1 - begun) * sweep / sweeps
        share = (_FIRST_SHARE + (1 - _FIRST_SHARE) * progress) * UNIT
        layout.clash_weight, layout.late_weight = (
            round(CLASH_COST * share),
            round(LATE_COST * share),
        )
        layout.random.shuffle(order)
        for node in order:
            layout.move(node, _HOT + (_COLD - _HOT) * progress)
        for cell in layout.clashes:
            layout.penalize_cell(cell, _SWEEP_PENALTY)
        for edge in layout.late:
            layout.penalize_edge(edge, _SWEEP_PENALTY)
        layout.decay(_KEPT_BY_SWEEP)
        update_prices(layout.wiring, sweep, progress)
        if layout.banks and sweep % _OBJECTS_EVERY == 1:
            layout.banks.place_objects()


def update_prices(wiring: Wiring, sweep: int, progress: float) -> None:
    wiring.update_rents()
    if sweep % _TOLLS_EVERY == 0 and progress > _TOLLS_FROM:
        wiring.update_tolls()


def settle(layout: Layout, moves_per_op: int, tick: Callable[[], None]) -> None:
    """Moves only the ops at fault, and makes each fault that it meets dearer (breakout search)."""
    for move in range(1, moves_per_op * layout.size):
        if not layout.faults:
            return
        layout.move(layout.culprit(_MOVE_PENALTY), _SETTLING)
        if move % (DECAY_EVERY * layout.size) == 0:
            tick()
            layout.decay(_KEPT_WHILE_SETTLING)
        if move % (WIDEN_EVERY * layout.size) == 0:
            layout.widen()
