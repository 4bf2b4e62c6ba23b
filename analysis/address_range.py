"""The first and the last byte that an access can touch, as forms over values known ahead of it.

for i < n { for j <= i { a[i * m + j] } }    ->    a[0] to a[(n - 1) * m + n - 1], if m >= 0
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from math import prod
from typing import NamedTuple

from xdsl.ir import SSAValue

from .access import Access
from .dependence import Dependences
from .linear import Atom, Linear, Monomial, Quotient
from .symbolic_bounds import GREATEST, LEAST, Extreme, SymbolicBounds, Unbounded, extreme

_LARGEST = 2**59
"""The sum of a few offsets below this does not wrap."""


class AddressRange(NamedTuple):
    """The bytes from `start` up to `end`, counted from a pointer.

    It holds every byte that is touched, provided that each of `conditions` is 0 or more and that
    these and the `parts` do not wrap. Where nothing is touched it may be any range.
    """

    start: Linear
    end: Linear
    conditions: tuple[Linear, ...] = ()
    parts: tuple[Linear, ...] = ()

    @property
    def forms(self) -> tuple[Linear, ...]:
        return self.start, self.end, *self.conditions, *self.parts


def hull(ranges: Sequence[AddressRange]) -> AddressRange:
    return AddressRange(
        extreme(LEAST, (each.start for each in ranges)),
        extreme(GREATEST, (each.end for each in ranges)),
        tuple(dict.fromkeys(form for each in ranges for form in each.conditions)),
        tuple(dict.fromkeys(form for each in ranges for form in each.parts)),
    )


class AddressRanges:
    """For the accesses of code ahead of which the values that are `is_known` can be computed."""

    def __init__(self, is_known: Callable[[SSAValue], bool]) -> None:
        self._is_known, self._dependences = is_known, Dependences()
        self._ranges, self.evolution = self._dependences.domains.ranges, self._dependences.evolution
        self._order: dict[Atom, int] = {}

    def of(self, access: Access, pointer: SSAValue) -> AddressRange | None:
        footprint = self._dependences.footprint(access)
        bounds = SymbolicBounds(self._dependences.domains, self._is_known, self._order)
        if footprint.address is None:
            return None
        with suppress(Unbounded):
            offset = bounds.polynomial(footprint.address - self.evolution.form(pointer))
            start, last = bounds.bound(offset, LEAST), bounds.bound(offset, GREATEST)
            end = last + footprint.size
            found = AddressRange(start, end, tuple(bounds.conditions), tuple(bounds.parts))
            return None if self.limits(found.forms) is None else found
        return None

    def limits(self, forms: Sequence[Linear]) -> dict[SSAValue, int] | None:
        """The size that each value must stay below for no form to wrap, where its type does not
        see to that. None if that would leave too little."""
        for bits in (63, 48, 40, 31, 27, 24, 20, 17, 14, 12):
            needed: dict[SSAValue, int] = {}
            if all(self._size(form, 2**bits, needed) < _LARGEST for form in forms):
                return needed
        return None

    def _size(self, form: Linear, limit: int, needed: dict[SSAValue, int]) -> float:
        """A bound on the magnitude of a form and of each step in computing it."""

        def of_atom(atom: Atom) -> float:
            if isinstance(atom, Monomial):
                return prod(max(1, of_atom(factor)) for factor in atom.factors)
            if isinstance(atom, Extreme | Quotient):
                inner = atom.forms if isinstance(atom, Extreme) else (atom.dividend,)
                return max(self._size(each, limit, needed) for each in inner)
            assert isinstance(atom, SSAValue)
            if (size := max(map(abs, self._ranges.held(Linear.of(atom))))) > limit:
                needed[atom] = limit
            return min(size, limit)

        return abs(form.constant) + sum(abs(n) * of_atom(atom) for atom, n in form.terms.items())
