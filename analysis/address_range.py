"""The first and the last byte that an access can touch, as forms over values known ahead of it.

This is symbolic range analysis: each loop index in an address is replaced by the bound that makes
the address least or greatest, from the innermost loop outwards.

    for i < n { for j <= i { a[i * m + j] } }    ->    a[0] to a[(n - 1) * m + n - 1], if m >= 0
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from math import prod
from typing import NamedTuple

from xdsl.ir import IRNode, Operation, OpResult, SSAValue
from xdsl.ir.affine import AffineBinaryOpKind

from ..dialects.neura import Source, value_type
from ..dialects.semantics import constant_of, meaning_of, sources_of
from .access import Access
from .cfg import NaturalLoop
from .dependence import Dependences
from .linear import Atom, Linear, Monomial, Product, Quotient, Wrapped, factors_of
from .loop_bounds import loop_bounds_in
from .ranges import counted_by

_LARGEST = 2**59
"""The sum of a few offsets below this does not wrap."""
_WIDEST_DATA = 2**20
"""A subscript that is data has a range if its type or its mask leaves it this many values."""
_MOST_STEPS = 400
"""For one access. Each minimum or select in an address may double the work."""
_LEAST, _GREATEST = -1, 1
_EXTENSIONS = ("zext", "extui", "sext", "extsi", "trunc", "index_to_int", "int_to_index")


@dataclass(frozen=True)
class Extreme:
    """An atom for the greatest (side 1) or the least (side -1) of several forms."""

    side: int
    forms: tuple[Linear, ...]


def extreme(side: int, forms: Iterable[Linear]) -> Linear:
    best: dict[object, Linear] = {}
    for form in forms:
        if (form - best.setdefault(form.variable_part, form)).constant * side > 0:
            best[form.variable_part] = form
    first, *others = best.values()
    return Linear.of(Extreme(side, (first, *others))) if others else first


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
        extreme(_LEAST, (each.start for each in ranges)),
        extreme(_GREATEST, (each.end for each in ranges)),
        tuple(dict.fromkeys(form for each in ranges for form in each.conditions)),
        tuple(dict.fromkeys(form for each in ranges for form in each.parts)),
    )


class _Unbounded(Exception):
    """The address depends on something that has no known bound."""


def _depth(index: Atom) -> tuple[int, int]:
    """Greater for the index of an inner loop. Of two cycles in one region, that is the smaller."""
    assert isinstance(index, NaturalLoop | SSAValue)
    place: IRNode | None = index.header if isinstance(index, NaturalLoop) else index.owner
    depth = 0
    while place is not None:
        place, depth = place.parent_node, depth + 1
    return depth, -len(index.blocks) if isinstance(index, NaturalLoop) else 0


class AddressRanges:
    """For the accesses of code ahead of which the values that are `is_known` can be computed."""

    def __init__(self, is_known: Callable[[SSAValue], bool]) -> None:
        self._is_known, self._dependences = is_known, Dependences()
        self._domains = self._dependences.domains
        self._ranges, self.evolution = self._domains.ranges, self._domains.evolution
        self._conditions: list[Linear] = []
        self._parts: list[Linear] = []
        self._rank: dict[Atom, int] = {}
        self._steps = 0

    def of(self, access: Access, pointer: SSAValue) -> AddressRange | None:
        footprint = self._dependences.footprint(access)
        self._conditions, self._parts, self._steps = [], [], 0
        if footprint.address is None:
            return None
        with suppress(_Unbounded):
            offset = self._polynomial(footprint.address - self.evolution.form(pointer))
            start, last = self._bound(offset, _LEAST), self._bound(offset, _GREATEST)
            end = last + footprint.size
            found = AddressRange(start, end, tuple(self._conditions), tuple(self._parts))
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

    def _step(self) -> None:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise _Unbounded

    def _is_fixed(self, atom: Atom) -> bool:
        if isinstance(atom, SSAValue):
            type = value_type(atom.type)
            is_number = type is not None and type.kind == "int" and type.bits > 1
            return is_number and self._is_known(atom)
        if isinstance(atom, Quotient):
            return all(map(self._is_fixed, atom.dividend.terms))
        if isinstance(atom, Monomial):
            return all(map(self._is_fixed, atom.factors))
        return isinstance(atom, Extreme)

    def _times(self, left: Linear, right: Linear) -> Linear:
        total = left * right.constant + (right - right.constant) * left.constant
        for a, times in left.terms.items():
            for b, other in right.terms.items():
                self._step()
                factors = [*factors_of(a), *factors_of(b)]
                factors.sort(key=lambda atom: self._rank.setdefault(atom, len(self._rank)))
                total += Linear.of(Monomial(tuple(factors))) * (times * other)
        return total

    def _product(self, forms: Iterable[Linear]) -> Linear:
        total = Linear(1)
        for form in forms:
            total = self._times(total, form)
        return total

    def _polynomial(self, form: Linear) -> Linear:
        """The form without the atoms that stand for wrapping, given that nothing does wrap."""
        total = Linear(form.constant)
        for atom, factor in form.terms.items():
            total += self._product(map(self._unwrapped, factors_of(atom))) * factor
        return total

    def _unwrapped(self, atom: Atom) -> Linear:
        if isinstance(atom, Wrapped):
            inner = self._polynomial(atom.form)
            self._parts += (self._bound(inner, side) for side in (_LEAST, _GREATEST))
            return inner
        if isinstance(atom, Product) and atom.kind == AffineBinaryOpKind.Mul:
            return self._product(map(self._polynomial, atom.sides))
        if isinstance(atom, Quotient):
            return self._polynomial(atom.dividend) // atom.divisor
        if isinstance(atom, OpResult) and not self._is_fixed(atom):
            # Unsigned arithmetic, as in `a[i * n + j]`, is exact while the result is small.
            conditions, parts = len(self._conditions), len(self._parts)
            with suppress(_Unbounded):
                inner, bits = self._modular(atom)
                self._require(self._bound(inner, _LEAST))
                self._require(
                    Linear(min(2 ** (bits - 1), _LARGEST // 2) - 1) - self._bound(inner, 1)
                )
                return inner
            del self._conditions[conditions:], self._parts[parts:]
        return Linear.of(atom)

    def _modular(self, value: OpResult) -> tuple[Linear, int]:
        """A polynomial that an op's result equals modulo 2**bits, and in full if it lies in
        [0, 2**(bits - 1))."""
        self._step()
        op, meaning, type = value.op, meaning_of(value.op), value_type(value.type)
        name = meaning and (meaning.kind or meaning.name)
        if not type or name not in ("add", "sub", "mul", "shl", *_EXTENSIONS):
            raise _Unbounded
        sides, bits = [], type.bits
        for source in sources_of(op):
            narrow = value_type(source.type) if isinstance(source, SSAValue) else type
            if narrow is None or narrow.kind != "int" or narrow.bits == 1 or narrow.lanes:
                raise _Unbounded
            side, own = self._modular_source(source, op, narrow.bits)
            sides.append(side)
            bits = min(bits, own)
        if name in _EXTENSIONS:
            return sides[0], bits
        if bits < type.bits:  # a narrower operand must be right in full, which nothing has asked
            raise _Unbounded
        if name == "shl":
            if sides[1].terms or not 0 <= sides[1].constant < bits:
                raise _Unbounded
            return sides[0] * 2 ** sides[1].constant, bits
        if name == "mul":
            return self._times(*sides), bits
        return sides[0] + sides[1] * (1 if name == "add" else -1), bits

    def _modular_source(self, source: Source, user: Operation, bits: int) -> tuple[Linear, int]:
        form = self.evolution.form(source, user)
        if isinstance(source, OpResult) and form == Linear.of(source):
            if self._is_fixed(source):
                return form, bits
            with suppress(_Unbounded):
                if (found := self._modular(source))[1] == bits:
                    return found
        found_form = self._polynomial(form)
        if any(map(self._is_data, found_form.atoms())):
            raise _Unbounded  # the range of its type says more than a test that would fail
        return found_form, bits

    def _is_data(self, atom: Atom) -> bool:
        return isinstance(atom, OpResult) and not self._is_fixed(atom) and not counted_by(atom)

    def _require(self, form: Linear) -> None:
        """Makes it a condition that a fixed form is 0 or more."""
        low, high = self._ranges.held(form) if _is_plain(form) else (-1, 0)
        if high < 0:
            raise _Unbounded
        self._conditions += [form] * (low < 0)

    def _sign(self, form: Linear) -> int:
        """Of a factor, which has that sign or is 0. Strides are expected to be positive."""
        if not form.terms:
            return 1 if form.constant >= 0 else -1
        sign = 1 if any(factor > 0 for factor in form.terms.values()) else -1
        self._require(self._bound(form * sign, _LEAST))
        return sign

    def _bound(self, form: Linear, side: int) -> Linear:
        """A fixed form that is at least (side 1) or at most (side -1) this one."""
        while True:
            self._step()
            factors = (factor for atom in form.terms for factor in factors_of(atom))
            varying = [factor for factor in dict.fromkeys(factors) if not self._is_fixed(factor)]
            if not varying:
                return form
            indices = [a for a in varying if isinstance(a, NaturalLoop) or counted_by(a)]
            form = self._without(form, max(indices, key=_depth) if indices else varying[0], side)

    def _without(self, form: Linear, atom: Atom, side: int) -> Linear:
        """Puts a bound in the place of an atom. `form` is `rest + atom * slope`."""
        slope, rest = Linear(), Linear(form.constant)
        for term, factor in form.terms.items():
            others = list(factors_of(term))
            if atom in others:
                others.remove(atom)
                slope += self._product(map(Linear.of, others)) * factor
            else:
                rest += Linear.of(term) * factor
        return rest + self._times(slope, self._end_of(atom, side * self._sign(slope)))

    def _end_of(self, atom: Atom, side: int) -> Linear:
        if isinstance(atom, Quotient):
            self._parts.append(dividend := self._bound(atom.dividend, side))
            return dividend // atom.divisor
        if isinstance(atom, NaturalLoop):
            if (end := self._domains.last_iteration(atom) if side > 0 else Linear()) is None:
                raise _Unbounded
            return self._polynomial(self.evolution.exact(end))
        if loop := counted_by(atom):
            bounds = loop_bounds_in(self.evolution, loop)
            if not bounds.constant_step:
                raise _Unbounded
            ends = [upper - 1 for upper in bounds.uppers] if side > 0 else bounds.lowers
            return self._polynomial(ends[0]) if len(ends) == 1 else self._tightest(ends, side)
        if not isinstance(atom, OpResult):
            raise _Unbounded
        with suppress(_Unbounded):
            return self._end_of_result(atom.op, side)
        low, high = self._ranges.held(Linear.of(atom))
        if high - low > _WIDEST_DATA or value_type(atom.type) is None:
            raise _Unbounded
        return Linear(int(high if side > 0 else low))

    def _tightest(self, ends: Iterable[Linear], side: int) -> Linear:
        """Of several bounds that all hold."""
        found = []
        for end in ends:
            with suppress(_Unbounded):
                found.append(self._bound(self._polynomial(end), side))
        if not found:
            raise _Unbounded
        return extreme(-side, found)

    def _end_of_result(self, op: Operation, side: int) -> Linear:
        """Of a clamp, a choice, or a division as in a ring buffer."""
        meaning, type = meaning_of(op), value_type(op.results[0].type)
        if meaning is None or type is None or type.kind != "int" or type.bits == 1:
            raise _Unbounded
        name, sources = meaning.kind or meaning.name, sources_of(op)[-2:]
        if name not in ("smin", "smax", "sel", "umin", "rem", "urem", "div", *_EXTENSIONS[:2]):
            raise _Unbounded
        forms = [self.evolution.exact(self.evolution.form(source, op)) for source in sources]

        def bound(form: Linear, side: int) -> Linear:
            return self._bound(self._polynomial(form), side)

        if name == ("smin" if side > 0 else "smax"):
            return self._tightest(forms, side)
        if name in ("smin", "smax", "sel"):
            return extreme(side, (bound(form, side) for form in forms))
        if name == "div" and not (isinstance(n := constant_of(sources[1]), int) and n > 0):
            raise _Unbounded
        if name in ("rem", "urem"):
            self._require(bound(forms[1], _LEAST))
            most = bound(forms[1], _GREATEST) - 1
            with suppress(_Unbounded):
                if side < 0 and name == "rem":
                    return extreme(
                        _GREATEST, [most * -1, extreme(side, [bound(forms[0], side), Linear()])]
                    )
            return most if side > 0 else most * -(name == "rem")
        # The others are as their signed forms, for operands that are not negative.
        narrow = value_type(sources[0].type) if isinstance(sources[0], SSAValue) else None
        if narrow is None or narrow.bits < 32:
            raise _Unbounded
        for form in forms:
            self._require(bound(form, _LEAST))
        if name == "umin":
            return self._tightest(forms, side) if side > 0 else Linear()
        end = bound(forms[0], side)
        self._parts.append(end)
        return end // forms[1].constant if name == "div" else end


def _is_plain(form: Linear) -> bool:
    return all(isinstance(atom, SSAValue) for atom in form.terms)
