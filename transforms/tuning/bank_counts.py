"""Predicts what the banks make of a nest's factors and loop order, with no trial.

Accesses that move through the banks at one pace keep their distance, so the mapper can give each a
bank of its own. What it cannot mend is a pace that reaches only some banks, and accesses of
different paces that have to share a slot.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable
from math import ceil, gcd

from ...analysis.cost import timing_on
from ...target.timing import Timing
from .op_counts import Factors, OpCounts

_MEETINGS = 0.4
"""The share of the meetings on a bank that a schedule is taken not to avoid."""


def predicted_timing(
    counts: OpCounts, factors: Factors, level: int, timing: Timing, ops: int
) -> Timing:
    """Adds the array's costs to a timing that was predicted for ideal memory.

    `level` is the innermost loop that the factors leave.
    """
    array, ii, stalls = counts.array, timing.ii, 0.0
    if array.memory.banks:
        bound, groups = _demand(counts, factors, level)
        ii = max(ii, bound) if bound <= array.ctrl_mem_items else ii
        ports = min(len(array.tiles_for("load")), array.memory.banks)
        stalls = max(bound - ii, _meetings(groups, ii, max(1, ports), array.memory.banks))
    return timing_on(array, ops, ii, timing.length, stalls)


def _demand(counts: OpCounts, factors: Factors, level: int) -> tuple[int, list[int]]:
    """The II that the banks need, and the sizes of the groups that keep their distances."""
    memory, word = counts.array.memory, counts.array.bank_word_bytes
    bound, groups = 1, Counter[Hashable]()
    for number, (pace, offsets, copies) in enumerate(counts.streams(factors, level)):
        words = {offset // word * word for offset in offsets}
        if pace is None or copies > 1:  # each copy lies where only a run can tell
            size = 1 if pace is None else len(words)
            groups.update({(number, k): size for k in range(copies * len(words) // size)})
        else:
            groups[pace % memory.period] += len(words)
        if pace is not None:
            # Another stage moves an access by the pace, so it can reach one coset of the banks.
            reach = max(gcd(pace, memory.period), memory.interleave_bytes)
            cosets = Counter(offset % reach // memory.interleave_bytes for offset in words)
            bound = max(bound, ceil(max(cosets.values()) * reach / memory.period))
    return max(bound, ceil(groups.total() / (memory.banks or 1))), list(groups.values())


def _meetings(groups: list[int], ii: int, ports: int, banks: int) -> float:
    """The stalls of the groups that find no slots of their own."""
    if (crowded := sum(ceil(size / ports) for size in groups) - ii) <= 0:
        return 0.0
    in_slot = sum(groups) / ii
    guests = min(*groups, in_slot / 2)
    return crowded * _MEETINGS * min(2, guests * (in_slot - guests) / banks)
