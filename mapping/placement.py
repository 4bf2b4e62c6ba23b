"""A first layout for a large graph: anneals the tiles alone, and then schedules what that gave.

With no steps to keep, ops move freely and a move is cheap. So the graph spreads as far as its links
need, and the schedule gets the length that those distances take.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from .annealing import anneal, update_prices
from .bounds import arcs_of, longest_paths
from .cost_map import BARRED, NOISE_SCALE, UNIT, gumbel
from .layout import Layout

_HOT, _COLD = 1.5, 0.4
_OVERFULL_COST = 1.5
"""In links, of each op too many on a tile."""
_FIRST_SHARE = 0.3
_TIME_PER_HOP = 1.2
"""In steps. What is over one lets a value go round a full link, or wait for it."""
_QUICK_SHARE, _FULL_SHARE = 0.4, 1.2
"""Of the sweeps that annealing with steps would get."""
_REFINING_SHARE, _REFINING_FROM = 1 / 3, 0.5
"""The sweeps with steps for each one without, and the share of the cooling that they leave out."""
_TOLERATED_OVERFLOW = 0.01
"""Of all uses of links. Negotiation soon mends so few."""


def place_and_refine(layout: Layout, sweeps: int, tick: Callable[[], None]) -> None:
    """Places quickly, and again with care if links overflow. Then anneals tiles and steps."""
    place(layout, spent := int(sweeps * _QUICK_SHARE), tick)
    loads = layout.wiring.loads()
    if sum(max(load - layout.period, 0) for load in loads) > _TOLERATED_OVERFLOW * sum(loads):
        place(layout, spent := int(sweeps * _FULL_SHARE), tick)
    anneal(layout, int(spent * _REFINING_SHARE), tick, _REFINING_FROM)


def place(layout: Layout, sweeps: int, tick: Callable[[], None]) -> None:
    """Leaves the tiles about full, but with no regard to which slots their ops take."""
    _anneal_tiles(layout, sweeps, tick)
    times = _schedule(layout)
    overrun = max(time - latest for time, latest in zip(times, layout.latest, strict=True))
    places = list(zip(layout.wiring.tiles, times, strict=True))
    layout.adopt(places, layout.shortest + max(overrun, layout.leeway))


def _anneal_tiles(layout: Layout, sweeps: int, tick: Callable[[], None]) -> None:
    wiring, order = layout.wiring, list(range(layout.size))
    barred = np.full((layout.size, layout.count), BARRED, np.float32)
    for node, allowed in enumerate(layout.problem.allowed):
        barred[node, allowed] = 0
    for sweep in range(1, sweeps + 1):
        tick()
        progress = sweep / sweeps
        scale = round((_HOT + (_COLD - _HOT) * progress) * UNIT / NOISE_SCALE)
        noise = gumbel(barred.size, layout.random).reshape(barred.shape) * scale + barred
        weight = round(_OVERFULL_COST * (_FIRST_SHARE + (1 - _FIRST_SHARE) * progress) * UNIT)
        with_one_more = wiring.excess() + 1
        prices = np.maximum(with_one_more, 0).astype(np.float32) * weight
        over = with_one_more.tolist()
        layout.random.shuffle(order)
        for node in order:
            wiring.remove(node)
            tile, slots = wiring.tiles[node], wiring.slots[node]
            over[tile] -= slots
            prices[tile] = max(over[tile], 0) * weight
            tile = int((wiring.costs(node) + prices + noise[node]).argmin())
            over[tile] += slots
            prices[tile] = max(over[tile], 0) * weight
            wiring.add(node, tile)
        update_prices(wiring, sweep, progress)


def _schedule(layout: Layout) -> list[int]:
    """Steps midway between ASAP and ALAP, with time for each route that no recurrence forbids."""
    tiles, plain = layout.wiring.tiles, arcs_of(layout.problem.graph)
    arcs = []
    for (source, target, latency, distance), (*_, is_value) in zip(plain, layout.ends, strict=True):
        hops = min(layout.hops[tiles[source]][tiles[target]] or 1, layout.map.reach)
        arcs.append((source, target, latency + int(hops * _TIME_PER_HOP) * is_value, distance))
    while True:
        heads, cycle = longest_paths(layout.size, arcs, layout.ii)
        if not cycle:
            break
        for edge in cycle:
            arcs[edge] = plain[edge]
    backward = [(target, source, latency, distance) for source, target, latency, distance in arcs]
    tails, last = longest_paths(layout.size, backward, layout.ii)[0], max(heads)
    return [(head + last - tail) // 2 for head, tail in zip(heads, tails, strict=True)]
