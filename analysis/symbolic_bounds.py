"""Bounds on a form that changes as loops run, in terms of values that are known ahead of them.

This is symbolic range analysis: each loop index is replaced by the end of its loop that makes the
form least or greatest, from the innermost loop outwards. What cannot be proved on the way, such as
the sign of a stride, becomes a condition for a run to test.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from xdsl.ir import IRNode, Operation, OpResult, SSAValue
from xdsl.ir.affine import AffineBinaryOpKind

from ..dialects.neura import Source, value_type
from ..dialects.semantics import meaning_of, sources_of
from ..target.arithmetic import opposite_kind
from .cfg import NaturalLoop
from .domain import Comparison, Domains
from .linear import Atom, Linear, Monomial, Product, Quotient, Wrapped, factors_of
from .loop_bounds import loop_bounds_in
from .ranges import Interval, counted_by

_MOST_OPS = 32
"""That are looked into for one form, which limits the depth of recursion."""
_WIDEST_DATA = 2**20
"""A subscript that is data has a range if its type or its mask leaves it this many values."""
_MOST_STEPS = 1000
"""For one access. Each minimum or select in an address may double the work."""
LEAST, GREATEST = -1, 1
_ON_NATURALS = (
    *("and", "or", "xor", "lshr", "ashr", "div", "udiv", "rem", "urem", "umin", "zext", "extui"),
)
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


class Unbounded(Exception):
    """The address depends on something that has no known bound."""


def _depth(index: Atom) -> tuple[int, int]:
    """Greater for the index of an inner loop. Of two cycles in one region, that is the smaller."""
    assert isinstance(index, NaturalLoop | SSAValue)
    place: IRNode | None = index.header if isinstance(index, NaturalLoop) else index.owner
    depth = 0
    while place is not None:
        place, depth = place.parent_node, depth + 1
    return depth, -len(index.blocks) if isinstance(index, NaturalLoop) else 0


class SymbolicBounds:
    """For one form. `order` sorts the factors of products, alike in all that are compared."""

    def __init__(
        self, domains: Domains, is_known: Callable[[SSAValue], bool], order: dict[Atom, int]
    ) -> None:
        self._domains, self._is_known, self._rank = domains, is_known, order
        self._ranges, self.evolution = domains.ranges, domains.evolution
        self.conditions: list[Linear] = []
        """The bounds hold if each of these is 0 or more, and if none of `parts` wraps."""
        self.parts: list[Linear] = []
        self._steps, self._opened = 0, set[Operation]()
        self._supposed_last: dict[NaturalLoop, Linear | None] = {}
        """For the loops whose exits are being solved, the solution once there is one."""

    def _step(self, *opened: Operation) -> None:
        self._steps += 1
        self._opened.update(opened)
        if self._steps > _MOST_STEPS or len(self._opened) > _MOST_OPS:
            raise Unbounded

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

    def polynomial(self, form: Linear) -> Linear:
        """The form without the atoms that stand for wrapping, given that nothing does wrap."""
        total = Linear(form.constant)
        for atom, factor in form.terms.items():
            total += self._product(map(self._unwrapped, factors_of(atom))) * factor
        return total

    def _unwrapped(self, atom: Atom) -> Linear:
        if isinstance(atom, Wrapped):
            inner = self.polynomial(atom.form)
            self.parts += (self.bound(inner, side) for side in (LEAST, GREATEST))
            return inner
        if isinstance(atom, Product) and atom.kind == AffineBinaryOpKind.Mul:
            return self._product(map(self.polynomial, atom.sides))
        if isinstance(atom, Quotient):
            return self.polynomial(atom.dividend) // atom.divisor
        if isinstance(atom, OpResult) and not self._is_fixed(atom):
            # Unsigned arithmetic, as in `a[i * n + j]`, is exact while the result is small.
            conditions, parts = len(self.conditions), len(self.parts)
            with suppress(Unbounded):
                inner, bits = self._modular(atom)
                self._require_within(inner, bits)
                return inner
            del self.conditions[conditions:], self.parts[parts:]
        return Linear.of(atom)

    def _modular(self, value: OpResult) -> tuple[Linear, int]:
        """A polynomial that an op's result equals modulo 2**bits, and in full if it lies in
        [0, 2**(bits - 1))."""
        self._step(value.op)
        op, meaning, type = value.op, meaning_of(value.op), value_type(value.type)
        name = meaning and (meaning.kind or meaning.name)
        if not type or name not in ("add", "sub", "mul", "shl", *_EXTENSIONS):
            raise Unbounded
        sides, bits = [], type.bits
        for source in sources_of(op):
            narrow = value_type(source.type) if isinstance(source, SSAValue) else type
            if narrow is None or narrow.kind != "int" or narrow.bits == 1 or narrow.lanes:
                raise Unbounded
            side, own = self._modular_source(source, op, narrow.bits)
            sides.append(side)
            bits = min(bits, own)
        if name in _EXTENSIONS:
            return sides[0], bits
        if bits < type.bits:  # a narrower operand must be right in full, which nothing has asked
            raise Unbounded
        if name == "shl":
            if sides[1].terms or not 0 <= sides[1].constant < bits:
                raise Unbounded
            return sides[0] * 2 ** sides[1].constant, bits
        if name == "mul":
            return self._times(*sides), bits
        return sides[0] + sides[1] * (1 if name == "add" else -1), bits

    def _modular_source(self, source: Source, user: Operation, bits: int) -> tuple[Linear, int]:
        form = self.evolution.form(source, user)
        if isinstance(source, OpResult) and form == Linear.of(source):
            if self._is_fixed(source):
                return form, bits
            with suppress(Unbounded):
                if (found := self._modular(source))[1] == bits:
                    return found
        found_form = self.polynomial(form)
        if any(map(self._is_data, found_form.atoms())):
            raise Unbounded  # the range of its type says more than a test that would fail
        return found_form, bits

    def _is_data(self, atom: Atom) -> bool:
        return isinstance(atom, OpResult) and not self._is_fixed(atom) and not counted_by(atom)

    def _require(self, form: Linear) -> None:
        """Makes it a condition that a fixed form is 0 or more."""
        low, high = self._ranges.held(form) if _is_plain(form) else (-1, 0)
        if high < 0:
            raise Unbounded
        self.conditions += [form] * (low < 0)

    def _require_within(self, form: Linear, bits: int, is_signed: bool = False) -> None:
        self.parts += (ends := [self.bound(form, LEAST), self.bound(form, GREATEST)])
        if bits < 64 or not is_signed:
            self._require(ends[0] + 2 ** (bits - 1) * is_signed)
        if bits < 64:
            self._require(Linear(2 ** (bits - 1) - 1) - ends[1])

    def _sign(self, form: Linear) -> int:
        """Of a factor, which has that sign or is 0. Strides are expected to be positive."""
        if not form.terms:
            return 1 if form.constant >= 0 else -1
        sign = 1 if any(factor > 0 for factor in form.terms.values()) else -1
        self._require(self.bound(form * sign, LEAST))
        return sign

    def bound(self, form: Linear, side: int) -> Linear:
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
            self.parts.append(dividend := self.bound(atom.dividend, side))
            return dividend // atom.divisor
        if isinstance(atom, NaturalLoop):
            if side < 0:
                return Linear()
            if (end := self._domains.last_iteration(atom)) is None:
                return self._last_iteration(atom)
            return self.polynomial(self.evolution.exact(end))
        if loop := counted_by(atom):
            bounds = loop_bounds_in(self.evolution, loop)
            if not bounds.constant_step:
                raise Unbounded
            ends = [upper - 1 for upper in bounds.uppers] if side > 0 else bounds.lowers
            return self.polynomial(ends[0]) if len(ends) == 1 else self._tightest(ends, side)
        if not isinstance(atom, OpResult):
            raise Unbounded
        with suppress(Unbounded):
            return self._end_of_result(atom.op, side)
        if (found := self._narrow_range(atom)) is None:
            raise Unbounded
        return Linear(int(found.high if side > 0 else found.low))

    def _tightest(self, ends: Iterable[Linear], side: int) -> Linear:
        """Of several bounds that all hold."""
        found = []
        for end in ends:
            with suppress(Unbounded):
                found.append(self.bound(self.polynomial(end), side))
        if not found:
            raise Unbounded
        return extreme(-side, found)

    def _end_of_result(self, op: Operation, side: int) -> Linear:
        """Of a clamp or a choice."""
        self._step(op)
        meaning, type = meaning_of(op), value_type(op.results[0].type)
        if meaning is None or type is None or type.kind != "int" or type.bits == 1:
            raise Unbounded
        name, sources = meaning.kind or meaning.name, sources_of(op)[-2:]
        if name not in ("smin", "smax", "sel", *_ON_NATURALS):
            raise Unbounded
        forms = [self.evolution.exact(self.evolution.form(source, op)) for source in sources]
        if name == ("smin" if side > 0 else "smax"):
            return self._tightest(forms, side)
        if name in ("smin", "smax", "sel"):
            return extreme(side, (self.bound(self.polynomial(form), side) for form in forms))
        if name in ("rem", "urem"):  # as in a ring buffer
            most = self._natural(forms[1], GREATEST) - 1
            with suppress(Unbounded):
                if side < 0 and name == "rem":
                    least = extreme(LEAST, [self.bound(self.polynomial(forms[0]), side), Linear()])
                    return extreme(GREATEST, [most * -1, least])
            return most if side > 0 else most * -(name == "rem")
        if self._narrow_range(op.results[0]):
            raise Unbounded  # that needs no condition, which a hash would not meet
        return self._end_on_naturals(name, forms, side)

    def _natural(self, form: Linear, side: int) -> Linear:
        """A bound on a form, on the condition that it is never negative."""
        self._require(self.bound(form := self.polynomial(form), LEAST))
        return self.bound(form, side)

    def _end_on_naturals(self, name: str, forms: Sequence[Linear], side: int) -> Linear:
        """Of a mask, a shift or the like, as clang makes of an `int` subscript."""
        if name in ("and", "umin"):  # neither exceeds an operand that is not negative
            masks = [form for form in forms if form.terms and all(map(self._is_fixed, form.terms))]
            most = self._natural((masks or forms)[0], GREATEST)
            return most if side > 0 else Linear()
        ends = [self._natural(form, side) for form in forms]
        self.parts += ends
        if name in ("or", "xor"):
            return ends[0] + ends[1] if side > 0 else Linear()
        if name in ("zext", "extui"):
            return ends[0]
        if forms[1].terms:
            return ends[0] if side > 0 else Linear()
        divisor = forms[1].constant if name in ("div", "udiv") else 2 ** min(forms[1].constant, 62)
        return ends[0] // max(divisor, 1)

    def _narrow_range(self, value: SSAValue) -> Interval | None:
        found = self._ranges.held(Linear.of(value))
        return found if found.high - found.low <= _WIDEST_DATA else None

    def _last_iteration(self, loop: NaturalLoop) -> Linear:
        """By any exit that each iteration tests, and that compares an induction variable."""
        if loop in self._supposed_last:
            if (last := self._supposed_last[loop]) is None:
                raise Unbounded
            return last
        assert loop.header.parent is not None
        dominators = self.evolution.forest(loop.header.parent).dominators
        for block, target in loop.exits:
            end = block.last_op
            is_tested = all(dominators.dominates(block, latch) for latch in loop.latches)
            if is_tested and end is not None and end.name.endswith("cond_br"):
                self._supposed_last[loop] = None
                try:
                    return self._first_exit(loop, end.operands[0], end.successors[0] is target)
                except Unbounded:
                    continue
                finally:
                    del self._supposed_last[loop]
        raise Unbounded

    def _first_exit(self, loop: NaturalLoop, condition: SSAValue, leaves_if: bool) -> Linear:
        """Solves the test as if nothing wrapped, and requires that up to there nothing does."""
        test = self.evolution.original(condition).owner
        if not isinstance(test, Operation) or not (meaning := meaning_of(test)):
            raise Unbounded
        self._step(test)
        type = value_type(test.operands[0].type) if meaning.name == "icmp" else None
        if type is None or type.kind != "int" or type.bits == 1:
            raise Unbounded
        kind = meaning.kind if leaves_if else opposite_kind(*meaning)
        left, right = (self._modular_source(s, test, type.bits)[0] for s in sources_of(test))
        speed = (left - right).terms.get(loop, 0)
        rest = left - right - Linear.of(loop) * speed
        inner = (a for a in rest.atoms() if isinstance(a, NaturalLoop) and a.header in loop.blocks)
        if not speed or any(inner) or any(map(self._is_data, rest.atoms())):
            raise Unbounded
        if kind == "eq" and abs(speed) == 1:
            self._require(self.bound(last := rest * -speed, LEAST))
        elif kind[1:] in (("gt", "ge") if speed > 0 else ("lt", "le")):
            (fact,) = Comparison("s" + kind[1:], rest).facts  # it leaves once this has risen to 0
            self.parts.append(distance := self.bound(fact * -1, GREATEST) + abs(speed) - 1)
            last = extreme(GREATEST, [distance // abs(speed), Linear()])
        else:
            raise Unbounded
        self._supposed_last[loop] = last
        for side in (left, right):
            self._require_within(side, type.bits, is_signed=not kind.startswith("u"))
        return last


def _is_plain(form: Linear) -> bool:
    return all(isinstance(atom, SSAValue) for atom in form.terms)
