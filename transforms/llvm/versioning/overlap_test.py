"""Writes the host code that compares address ranges."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import reduce

from xdsl.dialects import arith
from xdsl.dialects.builtin import i64
from xdsl.ir import Operation, SSAValue

from ....analysis.address_range import AddressRange
from ....analysis.linear import Atom, Linear, Monomial, Quotient
from ....analysis.symbolic_bounds import LEAST, Extreme, extreme
from ....dialects import llvm
from ....dialects.neura import SeparateBuffersOp, ViewOp
from ...editing import INDEX, insert_before
from ...stock.affine_maps import value_of


def pointer_of(memory: SSAValue) -> SSAValue | None:
    """The pointer that a value is, or is a view of."""
    if isinstance(memory.owner, ViewOp):
        return memory.owner.pointer
    return memory if memory.type == llvm.PTR else None


class OverlapTest:
    """`fetch` makes a value available ahead of `anchor`, where the test goes."""

    def __init__(self, anchor: Operation, fetch: Callable[[SSAValue], SSAValue]) -> None:
        self._anchor, self._fetch = anchor, fetch
        self._atoms: dict[Atom, Linear] = {}
        self._clauses: list[SSAValue] = []

    def _add(self, op: Operation) -> SSAValue:
        return insert_before(self._anchor, op)

    def _over_indices(self, form: Linear) -> Linear:
        for atom in form.terms:
            if atom not in self._atoms:
                self._atoms[atom] = self._compute(atom)
        return sum((self._atoms[a] * n for a, n in form.terms.items()), Linear(form.constant))

    def _value(self, form: Linear) -> SSAValue:
        return value_of(self._over_indices(form), self._anchor)

    def _compute(self, atom: Atom) -> Linear:
        if isinstance(atom, Quotient):
            return Linear.of(self._value(atom.dividend)) // atom.divisor
        if isinstance(atom, Extreme):
            return self._fold(arith.MaxSIOp if atom.side > 0 else arith.MinSIOp, atom.forms)
        if isinstance(atom, Monomial):
            return self._fold(arith.MuliOp, map(Linear.of, atom.factors))
        assert isinstance(atom, SSAValue)
        value = self._fetch(atom)
        if value.type == llvm.PTR:
            value = self._add(llvm.OPS["llvm.ptrtoint"].make([value], i64))
        return Linear.of(
            value if value.type == INDEX else self._add(arith.IndexCastOp(value, INDEX))
        )

    def _fold(
        self, kind: Callable[[SSAValue, SSAValue], Operation], forms: Iterable[Linear]
    ) -> Linear:
        return Linear.of(reduce(lambda a, b: self._add(kind(a, b)), map(self._value, forms)))

    def _require(self, left: Linear, predicate: str, right: Linear) -> None:
        self._clauses.append(
            self._add(arith.CmpiOp(self._value(left), self._value(right), predicate))
        )

    def require_exact(self, ranges: Iterable[AddressRange], limits: Mapping[SSAValue, int]) -> None:
        """That the conditions of the ranges hold, and that no value is past its limit."""
        for value, limit in limits.items():
            self._require(Linear.of(value) + limit, "ult", Linear(2 * limit))
        alike: dict[object, list[Linear]] = {}
        for form in (form for each in ranges for form in each.conditions):
            alike.setdefault(form.variable_part, []).append(form)
        for forms in alike.values():
            strictest = extreme(LEAST, forms)
            self._require(strictest - strictest.constant, "sge", Linear(-strictest.constant))

    def require_apart(self, *ranges: tuple[SSAValue, AddressRange]) -> None:
        """Two ranges overlap if the last byte of one lies less than both lengths past the first
        byte of the other. As an unsigned comparison, that is right wherever in memory they lie."""
        (a, first), (b, second) = ranges
        reach = (Linear.of(b) + second.end - 1) - (Linear.of(a) + first.start)
        self._require(reach, "uge", first.end - first.start + second.end - second.start - 1)

    def require_separate_buffers(self, first: SSAValue, second: SSAValue) -> None:
        self._clauses.append(self._add(SeparateBuffersOp(first, second)))

    def outcome(self) -> SSAValue:
        return reduce(lambda a, b: self._add(arith.AndIOp(a, b)), self._clauses)
