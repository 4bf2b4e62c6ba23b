"""The dependence test: whether two accesses can touch the same byte, and in which iterations."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

from xdsl.dialects.builtin import MemRefType, NoneAttr
from xdsl.ir import Operation, SSAValue

from neura.analysis.access import Access, accesses_in
from neura.analysis.domain import Domains, equal
from neura.analysis.evolution import Evolution
from neura.analysis.integers import Row, can_hold
from neura.analysis.linear import Atom, Linear, Product, Quotient
from neura.dialects.neura import AccessOp, element_strides, source_value_type


class Footprint(NamedTuple):
    """What one run of an access touches."""

    address: Linear | None
    size: int
    subscripts: tuple[Linear, ...] = ()
    memref: object = None
    """Equal for accesses whose `subscripts` can be compared one by one."""

    @property
    def shape(self) -> object:
        """Equal for accesses that differ by constant offsets alone."""
        forms = self.subscripts if self.address is None else (self.address, *self.subscripts)
        return self.size, self.memref, tuple(form.variable_part for form in forms)

    @property
    def offsets(self) -> tuple[int, ...]:
        forms = self.subscripts if self.address is None else (self.address, *self.subscripts)
        return tuple(form.constant for form in forms)


class Gap(NamedTuple):
    """Asks that `second`, in the second access's run, exceed `first`, in the first's, by so much."""

    first: SSAValue
    second: SSAValue
    least: int | None
    most: int | None


class _Later(NamedTuple):
    """An atom as it is when the second access runs."""

    atom: Atom


class Meeting:
    """The constraints under which one run of an access and one of another touch the same byte."""

    def __init__(self, varies: Callable[[Atom], bool]) -> None:
        self._varies = varies
        self.facts: list[Linear] = []

    def varies(self, atom: Atom) -> bool:
        if isinstance(atom, Quotient | Product):
            inner = Linear.of(atom).atoms()
            return any(self._varies(a) for a in inner if not isinstance(a, Quotient | Product))
        return self._varies(atom)

    def later(self, form: Linear) -> Linear:
        """A form as it is when the second access runs."""
        return Linear(form.constant, {self._later_atom(a): n for a, n in form.terms.items()})

    def _later_atom(self, atom: Atom) -> Atom:
        if isinstance(atom, Quotient):
            return Quotient(self.later(atom.dividend), atom.divisor)
        return _Later(atom) if self.varies(atom) else atom

    def can_happen(self, *more: Linear) -> bool:
        facts = [*self.facts, *more]
        atoms = list(dict.fromkeys(atom for fact in facts for atom in fact.atoms()))
        for quotient in (atom for atom in atoms if isinstance(atom, Quotient)):
            remainder = quotient.dividend - Linear.of(quotient) * quotient.divisor
            facts += [remainder, Linear(quotient.divisor - 1) - remainder]
        rows: list[Row] = [(f.constant, *(f.terms.get(atom, 0) for atom in atoms)) for f in facts]
        return can_hold(tuple(rows))

    def least(self, form: Linear, floor: int, ceiling: int) -> int:
        """A lower bound on a form, between `floor` and `ceiling`."""
        low, high = floor, floor
        while high < ceiling and not self.can_happen(Linear(high) - form):
            low, high = high + 1, min(ceiling, 2 * high + 2)
        while low < high:
            middle = (low + high) // 2
            low, high = (
                (low, middle) if self.can_happen(Linear(middle) - form) else (middle + 1, high)
            )
        return low


class Dependences:
    """Answers questions about the IR as it is now. Make a new one after a rewrite."""

    def __init__(self) -> None:
        self.evolution = Evolution(outward=True)
        self.domains = Domains(self.evolution)
        self._footprints: dict[Operation, Footprint] = {}
        self._answers: dict[object, bool] = {}

    def footprint(self, access: Access) -> Footprint:
        if access.op not in self._footprints:
            self._footprints[access.op] = self._footprint(access)
        return self._footprints[access.op]

    def _footprint(self, access: Access) -> Footprint:
        op: Any = access.op
        type = None if access.value is None else source_value_type(access.value, op)
        if type is None or access.base is None:
            return Footprint(None, 0)
        if isinstance(op, AccessOp):
            strides, sources = op.known_strides, op.sources[op.base_position :]
            known = strides is not None and self.evolution.address(op, sources, strides, op.offset)
            return Footprint(known or None, type.size)
        assert isinstance(access.base, SSAValue)
        address, memref = self.evolution.form(access.base), access.base.type
        if not isinstance(memref, MemRefType):
            return Footprint(address, type.size)
        if op.name.startswith("affine."):
            subscripts = self.evolution.applied(op.map.data, op.indices)
        else:
            subscripts = [self.evolution.form(index) for index in op.indices]
        key, total = (address, memref), address
        for subscript, stride in zip(subscripts, element_strides(memref), strict=True):
            if stride is None or not isinstance(memref.layout, NoneAttr):
                is_plain = isinstance(memref.layout, NoneAttr)
                return Footprint(None, type.size, tuple(subscripts), key if is_plain else None)
            total += subscript * (stride * type.size)
        if len(subscripts) < 2:
            return Footprint(total, type.size)
        return Footprint(total, type.size, tuple(subscripts), key)

    def question(self, first: Access, second: Access) -> object:
        """Equal for pairs of accesses about which every answer is the same."""
        a, b = self.footprint(first), self.footprint(second)
        apart = tuple(y - x for x, y in zip(a.offsets, b.offsets, strict=False))
        return first.op.parent, second.op.parent, a.shape, b.shape, apart

    def meeting(self, first: Access, second: Access, varies: Callable[[Atom], bool]) -> Meeting:
        """`varies` tells the values that may differ between the two runs."""
        assert first.op.parent is not None and second.op.parent is not None
        meeting = Meeting(varies)
        a, b, later = self.footprint(first), self.footprint(second), meeting.later
        meeting.facts += self.domains.facts(first.op.parent)
        meeting.facts += map(later, self.domains.facts(second.op.parent))
        if (
            isinstance(a.memref, tuple)
            and a.memref == b.memref
            and later(a.memref[0]) == a.memref[0]
        ):
            for own, other in zip(a.subscripts, b.subscripts, strict=True):
                meeting.facts += equal(own, later(other))
        elif a.address is not None and b.address is not None:
            apart = later(b.address) - a.address
            meeting.facts += [apart + (b.size - 1), Linear(a.size - 1) - apart]
        return meeting

    def can_meet(
        self, first: Access, second: Access, scopes: Sequence[Operation], *gaps: Gap
    ) -> bool:
        """Whether the two can touch the same byte, with their loops' indices `gaps` apart.

        Values defined inside `scopes` may differ between the two runs; all others are the same.
        """
        if not first.may_alias(second):
            return False
        key = self.question(first, second), tuple(scopes), gaps
        if key not in self._answers:
            meeting = self.meeting(first, second, lambda atom: _is_inside(atom, scopes))
            for gap in gaps:
                own, other = self.evolution.form(gap.first), self.evolution.form(gap.second)
                apart = meeting.later(other) - own
                meeting.facts += [] if gap.least is None else [apart - gap.least]
                meeting.facts += [] if gap.most is None else [Linear(gap.most) - apart]
            self._answers[key] = meeting.can_happen()
        return self._answers[key]

    def is_parallel(self, loop: Operation) -> bool:
        """Whether no iteration of an affine or scf loop touches what another writes."""
        index = loop.regions[0].block.args[0]
        pairs = conflicting_pairs(accesses_in(loop))
        return not any(self.can_meet(a, b, [loop], Gap(index, index, 1, None)) for a, b in pairs)


def _is_inside(atom: Atom, scopes: Sequence[Operation]) -> bool:
    place = atom.owner if isinstance(atom, SSAValue) else getattr(atom, "header", None)
    return place is not None and any(s is not place and s.is_ancestor(place) for s in scopes)


def conflicting_pairs(accesses: Iterable[Access]) -> Iterator[tuple[Access, Access]]:
    """Each ordered pair whose objects may overlap and of which one writes; a store with itself too."""
    groups: dict[object, list[Access]] = defaultdict(list)
    for access in accesses:
        groups[access.writes, access.objects and tuple(access.objects)].append(access)
    for first, second in product(groups.values(), repeat=2):
        if first[0].may_conflict(second[0]):
            yield from product(first, second)
