"""Places a layered graph so that no edge runs behind a node (after Sugiyama).

An edge that skips rows gets a narrow lane of its own in each of them, beside the nodes. Edges from
one node share their lanes, so a value with many users is one trunk with branches.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import pairwise
from typing import NamedTuple

_SWEEPS = 8


class Arc(NamedTuple):
    source: int
    target: int
    style: Hashable
    """Only arcs of one style share a lane."""


class Layout(NamedTuple):
    width: float
    centres: list[float]
    """Of each node."""
    lanes: list[list[tuple[int, float]]]
    """For each arc, the rows that it passes through and where, from its source on."""


def layered(rows_of: Sequence[int], arcs: Sequence[Arc], node: float, lane: float) -> Layout:
    """`rows_of` gives each node's row. `node` and `lane` are the widths that these take."""
    row_of = list(rows_of)
    shared: dict[Hashable, int] = {}
    chains = []
    for source, target, style in arcs:
        first, last = rows_of[source], rows_of[target]
        # An arc leaves at the bottom and arrives at the top, so one that goes up passes both rows.
        passed = range(first + 1, last) if last > first else range(first, last - 1, -1)
        chains.append(chain := [source])
        for row in passed:
            if (key := (source, style, last > first, row)) not in shared:
                shared[key] = len(row_of)
                row_of.append(row)
            chain.append(shared[key])
        chain.append(target)
    widths = [node] * len(rows_of) + [lane] * len(shared)
    x = _arrange(row_of, widths, dict.fromkeys(pair for c in chains for pair in pairwise(c)))
    lanes = [[(row_of[item], x[item]) for item in chain[1:-1]] for chain in chains]
    return Layout(
        max(at + w / 2 for at, w in zip(x, widths, strict=True)), x[: len(rows_of)], lanes
    )


def _arrange(
    row_of: Sequence[int], widths: Sequence[float], pairs: dict[tuple[int, int], None]
) -> list[float]:
    """Sorts each row, again and again, by the mean place of its items' neighbours."""
    rows: dict[int, list[int]] = defaultdict(list)
    for item, row in enumerate(row_of):
        rows[row].append(item)
    near: list[list[int]] = [[] for _ in row_of]
    for a, b in pairs:
        near[a].append(b)
        near[b].append(a)
    room = max(sum(widths[item] for item in row) for row in rows.values())
    x = [room / 2] * len(row_of)
    for sweep in range(_SWEEPS):
        for number in sorted(rows, reverse=sweep % 2 == 1):
            wanted = {}
            for item in rows[number]:
                # The first sweep has placed only the rows above.
                known = near[item] if sweep else [n for n in near[item] if row_of[n] < number]
                wanted[item] = sum(x[n] for n in known) / len(known) if known else x[item]
            order = sorted(wanted, key=wanted.__getitem__)
            places = _spread([wanted[k] for k in order], [widths[k] for k in order], room)
            for item, place in zip(order, places, strict=True):
                x[item] = place
    return x


def _spread(wanted: Sequence[float], widths: Sequence[float], room: float) -> list[float]:
    """The centres nearest to `wanted` that keep their order and distance: isotonic regression."""
    packed, used = [], 0.0
    for width in widths:
        packed.append(used + width / 2)
        used += width
    pools: list[tuple[float, int]] = []  # neighbours that touch: the sum of their shifts, and count
    for want, at in zip(wanted, packed, strict=True):
        total, count = want - at, 1
        while pools and pools[-1][0] / pools[-1][1] > total / count:
            more, members = pools.pop()
            total, count = total + more, count + members
        pools.append((total, count))
    shifts = (min(max(total / n, 0), room - used) for total, n in pools for _ in range(n))
    return [at + shift for at, shift in zip(packed, shifts, strict=True)]
