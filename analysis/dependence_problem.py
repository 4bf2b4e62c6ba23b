"""A dependence problem: integer constraints that hold if two accesses touch the same byte."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from itertools import chain, product
from math import gcd
from operator import neg
from typing import NamedTuple

from .integers import MOST_TRIPS, can_hold
from .linear import Atom, Linear, Monomial, Product, Quotient, Wrapped, factors_of

_COMPOUND = Quotient | Wrapped | Product | Monomial


class _Later(NamedTuple):
    """An atom as it is when the second access runs."""

    atom: Atom


def satisfiable(facts: list[Linear]) -> bool:
    """False only if no integers make every form 0 or more."""
    atoms = {atom: 1 for fact in facts for atom in fact.terms}
    if any(isinstance(atom, _COMPOUND) for atom in atoms):
        atoms = dict.fromkeys(Linear(0, atoms).atoms(), 1)
    column, zeros = {atom: k for k, atom in enumerate(atoms, 1)}, [0] * len(atoms)

    def row_of(form: Linear) -> list[int]:
        row = [form.constant, *zeros]
        for atom, factor in form.terms.items():
            row[column[atom]] = factor
        return row

    rows = dict.fromkeys(map(tuple, map(row_of, facts)))
    if max(map(abs, chain.from_iterable(rows)), default=0) >= MOST_TRIPS:
        return True  # addresses that wrap meet where integers would not
    for atom, k in column.items():
        if isinstance(atom, Quotient):  # its remainder lies from 0 to the divisor less 1
            remainder = row_of(atom.dividend)
            remainder[k] = -atom.divisor
            rows[tuple(remainder)] = None
            rows[atom.divisor - 1 - remainder[0], *map(neg, remainder[1:])] = None
    return can_hold(tuple(rows))


class DependenceProblem:
    """It is feasible if all of `facts` can hold together with all of at least one case.

    A fact is a linear form that is 0 or more. The cases come from splitting products.
    """

    def __init__(self, varies: Callable[[Atom], bool]) -> None:
        """`varies` tells the values that may differ between the two runs."""
        self._varies = varies
        self._renamed: dict[Atom, Atom] = {}
        self.facts: list[Linear] = []
        self._cases: list[list[Linear]] = [[]]

    def varies(self, atom: Atom) -> bool:
        if isinstance(atom, _COMPOUND):
            inner = Linear.of(atom).atoms()
            return any(self._varies(a) for a in inner if not isinstance(a, _COMPOUND))
        return self._varies(atom)

    def later(self, form: Linear) -> Linear:
        """A form as it is when the second access runs."""
        terms = {}
        for atom, factor in form.terms.items():
            if (renamed := self._renamed.get(atom)) is None:
                renamed = self._renamed[atom] = self._later_atom(atom)
            terms[renamed] = factor
        return Linear(form.constant, terms)

    def _later_atom(self, atom: Atom) -> Atom:
        if isinstance(atom, Quotient):
            return Quotient(self.later(atom.dividend), atom.divisor)
        if isinstance(atom, Monomial):
            return Monomial(tuple(map(self._later_atom, atom.factors)))
        return _Later(atom) if self.varies(atom) else atom

    def require(self, form: Linear, low: int, high: int) -> None:
        """Asks that a form over the atoms of both runs lie between two numbers."""
        cases = self._between(form.modulo_64_bits(), low, high)
        self._cases = [a + b for a, b in product(self._cases, cases)]

    def _between(self, form: Linear, low: int, high: int) -> list[list[Linear]]:
        """The cases in which a form lies between two numbers.

        Products are delinearized: `a[i * n + j]` gives a form `n * rows + rest`, in which either
        `rows` is 0 or the product is at least `n` in size. Both cases are linear.
        """
        if not form.terms:
            return [[]] if low <= form.constant <= high else []
        period = gcd(*form.terms.values())
        if (high - form.constant) % period > high - low and not form.is_huge:
            return []  # the GCD test: it steps over the whole range
        monomials = [atom for atom in form.terms if isinstance(atom, Monomial)]
        shared = Counter(
            factor
            for monomial in monomials
            for factor in dict.fromkeys(monomial.factors)
            if not self._differs(factor)
        )
        if not shared:
            return [[form - low, Linear(high) - form]]
        symbol = max(shared, key=shared.__getitem__)
        rows, rest = _factor_out(form, symbol)
        unit = gcd(rows.constant, *rows.terms.values())
        zero = product(self._between(rows, 0, 0), self._between(rest, low, high))
        cases = [a + b for a, b in zero]
        for row_sign, sign in product((1, -1), repeat=2):
            magnitude = Linear.of(symbol) * sign
            room = Linear(high) - rest if row_sign == sign else rest - low
            cases.append([rows * row_sign - unit, magnitude, room - magnitude * unit])
        return cases

    def _differs(self, factor: Atom) -> bool:
        return any(isinstance(atom, _Later) for atom in Linear.of(factor).atoms()) or self.varies(
            factor
        )

    @property
    def is_excluded(self) -> bool:
        """Whether the addresses alone rule the dependence out."""
        return not self._cases

    def is_feasible(self, *more: Linear) -> bool:
        return any(satisfiable([*self.facts, *case, *more]) for case in self._cases)

    def least(self, form: Linear, floor: int, ceiling: int) -> int:
        """A lower bound on a form, between `floor` and `ceiling`."""
        if not form.terms:
            return max(floor, min(ceiling, form.constant))
        low, high = floor, floor
        while high < ceiling and not self.is_feasible(Linear(high) - form):
            low, high = high + 1, min(ceiling, 2 * high + 2)
        while low < high:
            middle = (low + high) // 2
            if self.is_feasible(Linear(middle) - form):
                high = middle
            else:
                low = middle + 1
        return low


def _factor_out(form: Linear, symbol: Atom) -> tuple[Linear, Linear]:
    """`rows` and `rest`, such that the form is `symbol * rows + rest`."""
    rows, rest = Linear(), Linear(form.constant)
    for atom, times in form.terms.items():
        factors = list(factors_of(atom))
        if symbol not in factors:
            rest += Linear.of(atom) * times
            continue
        factors.remove(symbol)
        other = Monomial(tuple(factors)) if factors[1:] else factors[0] if factors else None
        rows += times if other is None else Linear.of(other) * times
    return rows, rest
