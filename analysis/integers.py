"""Decides whether linear constraints can hold in the integers. In doubt, it says that they can.

As in the Omega test, equalities are solved exactly; the rest goes by Fourier-Motzkin elimination.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from math import gcd
from operator import neg
from typing import TypeAlias

Row: TypeAlias = tuple[int, ...]
"""`row[0] + row[1] * x1 + row[2] * x2 + ...`"""

MOST_TRIPS = 1 << 40
"""No run that ends counts this far, and no memref is this long."""
LARGEST_SAFE_STEP = (1 << 61) // MOST_TRIPS
"""A 64-bit counter with a larger step can go round its whole range in a run that ends."""

_MOST_ROWS = 200


def length_of(indices: range) -> int:
    """The trip count of a loop over these indices. `len` refuses more than 2**63."""
    return max(0, -((indices.start - indices.stop) // indices.step))


class _Infeasible(Exception):
    pass


def _combine(a: Row, times_a: int, b: Row, times_b: int) -> Row:
    return tuple([x * times_a + y * times_b for x, y in zip(a, b, strict=True)])


def _substitute(zero: Row, rows: list[Row]) -> list[Row]:
    """`rows` with one variable fewer, given that `zero` is 0."""
    divisor = gcd(*zero[1:])
    if zero[0] % divisor if divisor else zero[0]:
        raise _Infeasible
    if not divisor:
        return rows
    zero = tuple(x // divisor for x in zero)
    while True:
        k = min((k for k in range(1, len(zero)) if zero[k]), key=lambda k: abs(zero[k]))
        if abs(zero[k]) == 1:
            return [_combine(row, 1, zero, -row[k] * zero[k]) if row[k] else row for row in rows]
        # Euclid's step: shifting x_k by multiples of the others keeps the integer solutions.
        shift = tuple(0 if j == k else x // zero[k] for j, x in enumerate(zero))
        zero, *rows = (_combine(row, 1, shift, -row[k]) for row in (zero, *rows))


def _tightest(rows: Iterable[Row]) -> dict[Row, int]:
    """For each direction, the least constant, rounded down to what integers can reach."""
    found: dict[Row, int] = {}
    for row in rows:
        constant, key = row[0], row[1:]
        if divisor := gcd(*key):
            if divisor > 1:
                key, constant = tuple([x // divisor for x in key]), constant // divisor
            if found.setdefault(key, constant) > constant:
                found[key] = constant
        elif constant < 0:
            raise _Infeasible
    return found


def _solve(zeros: list[Row], rows: list[Row]) -> list[Row]:
    """`rows` with a variable fewer for each of the `zeros`."""
    count, rows = len(zeros), [*zeros, *rows]
    for _ in range(count):
        rows = _substitute(rows[0], rows[1:])
    return rows


def _eliminate(rows: list[Row]) -> list[Row]:
    """One step of Fourier-Motzkin, on the variable that makes the fewest new rows.

    A variable that is bounded on one side only makes none, so all such go in one step.
    """
    columns = {k: column for k, column in enumerate(zip(*rows, strict=True)) if k and any(column)}
    if free := [k for k, column in columns.items() if min(column) >= 0 or max(column) <= 0]:
        return [row for row in rows if not any(map(row.__getitem__, free))]
    # With P and N the sums of the positive and the negative factors, this is 4 * P * -N.
    k = min(columns, key=lambda k: sum(map(abs, columns[k])) ** 2 - sum(columns[k]) ** 2)
    lower, upper = [row for row in rows if row[k] > 0], [row for row in rows if row[k] < 0]
    crossed = [_combine(a, -b[k], b, a[k]) for a in lower for b in upper]
    return [row for row in rows if not row[k]] + crossed


@lru_cache(maxsize=1 << 14)
def can_hold(nonnegative: tuple[Row, ...]) -> bool:
    """False only if no integers make every row 0 or more."""
    rows = list(nonnegative)
    try:
        while (bounds := _tightest(rows)) and len(bounds) <= _MOST_ROWS:
            rows, zeros = [], list[Row]()
            for key, constant in bounds.items():
                opposite = tuple(map(neg, key))
                if (slack := constant + bounds.get(opposite, 1 - constant)) < 0:
                    return False
                if slack or key > opposite:
                    (rows if slack else zeros).append((constant, *key))
            rows = _solve(zeros, rows) if zeros else _eliminate(rows)
    except _Infeasible:
        return False
    return True
