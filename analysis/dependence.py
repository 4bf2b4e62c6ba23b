"""The dependence test: whether two accesses can touch the same byte, and in which iterations."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import gcd
from typing import Any, NamedTuple

from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType, NoneAttr, StridedLayoutAttr
from xdsl.ir import Block, Operation, SSAValue

from ..dialects.neura import AccessOp, element_strides, source_value_type
from .access import Access, accesses_in
from .dependence_problem import DependenceProblem, satisfiable
from .domain import Domains
from .linear import Atom, Linear, Size


@dataclass(frozen=True)
class Footprint:
    """What one run of an access touches."""

    address: Linear | None
    size: int
    subscripts: tuple[Linear, ...] = ()
    memref: tuple[Linear, Hashable] | None = None
    """The start and type of a memref whose `subscripts` can be compared one by one."""

    @property
    def forms(self) -> tuple[Linear, ...]:
        return self.subscripts if self.address is None else (self.address, *self.subscripts)

    @cached_property
    def shape(self) -> Hashable:
        """Equal for accesses that differ by constant offsets alone."""
        return self.size, self.memref, tuple(form.variable_part for form in self.forms)


class Gap(NamedTuple):
    """Asks that `second`, at the second access, exceed `first`, at the first, by so much."""

    first: SSAValue
    second: SSAValue
    least: int | None
    most: int | None


class Dependences:
    """Answers questions about the IR as it is now. Make a new one after a rewrite."""

    def __init__(self) -> None:
        self.domains = Domains()
        self.evolution = self.domains.evolution
        self._footprints: dict[Operation, Footprint] = {}
        self._shapes: dict[Hashable, int] = {}
        self._shape_of: dict[Operation, int] = {}
        self._facts: dict[Operation, list[Linear]] = {}
        self._answers: dict[Hashable, bool] = {}

    def footprint(self, access: Access) -> Footprint:
        if (op := access.op) not in self._footprints:
            found = self._footprints[op] = self._footprint(access)
            self._shape_of[op] = self._shapes.setdefault(found.shape, len(self._shapes))
        return self._footprints[op]

    def subscripts(self, op: Any) -> list[Linear]:
        """Of an affine or memref load or store."""
        if op.dialect_name() == "affine":
            return self.evolution.applied(op.map.data, op.indices)
        return [self.evolution.form(index) for index in op.indices]

    def _footprint(self, access: Access) -> Footprint:
        op = access.op
        type = None if access.value is None else source_value_type(access.value, op)
        if type is None or access.base is None:
            return Footprint(None, 0)
        if isinstance(op, AccessOp):
            if (strides := op.known_strides) is None:
                return Footprint(None, type.size)
            sources = op.sources[op.base_position :]
            return Footprint(self.evolution.address(op, sources, strides, op.offset), type.size)
        assert isinstance(access.base, SSAValue)
        start, memref = self.evolution.form(access.base), access.base.type
        if not isinstance(memref, MemRefType):
            return Footprint(start, type.size)
        subscripts, steps = tuple(self.subscripts(op)), element_strides(memref)
        address = None
        if None not in steps and isinstance(memref.layout, NoneAttr | StridedLayoutAttr):
            terms = zip(subscripts, steps, strict=True)
            address = sum((form * (type.size * (step or 0)) for form, step in terms), start)
        if len(subscripts) < 2 or not isinstance(memref.layout, NoneAttr):
            return Footprint(address, type.size)
        return Footprint(address, type.size, subscripts, (start, memref))

    def is_in_bounds(self, access: Access, place: Block) -> bool:
        """Whether a load or store of a memref would lie inside it, if it ran in `place`."""
        memref = access.base
        if access.value is None or not isinstance(memref, SSAValue):
            return False
        if not isinstance(memref.type, MemRefType) or isinstance(access.op, AccessOp):
            return False
        subscripts, facts = self.subscripts(access.op), list(self.domains.facts(place))
        facts += self.domains.about([*facts, *subscripts])
        for k, (form, size) in enumerate(zip(subscripts, memref.type.get_shape(), strict=True)):
            end = self.evolution.size(memref, k) if size == DYNAMIC_INDEX else Linear(size)
            if satisfiable([*facts, form * -1 - 1]) or satisfiable([*facts, form - end]):
                return False
        return True

    def question(self, first: Access, second: Access) -> Hashable:
        """Equal for pairs of accesses about which every answer is the same."""
        pairs = zip(self.footprint(first).forms, self.footprint(second).forms, strict=False)
        apart = tuple(b.constant - a.constant for a, b in pairs)
        shapes = self._shape_of[first.op], self._shape_of[second.op]
        return first.op.parent, second.op.parent, shapes, apart

    def _facts_at(self, access: Access) -> list[Linear]:
        if (op := access.op) not in self._facts:
            assert op.parent is not None
            facts = self.domains.facts(op.parent)
            self._facts[op] = [*facts, *self.domains.about([*self.footprint(access).forms, *facts])]
        return self._facts[op]

    def problem(
        self, first: Access, second: Access, varies: Callable[[Atom], bool]
    ) -> DependenceProblem:
        """`varies` tells the values that may differ between the two runs."""
        problem = DependenceProblem(varies)
        a, b, later = self.footprint(first), self.footprint(second), problem.later
        if a.memref and a.memref == b.memref and later(a.memref[0]) == a.memref[0]:
            for own, other in zip(a.subscripts, b.subscripts, strict=True):
                problem.require(later(other) - own, 0, 0)
        elif a.address is not None and b.address is not None:
            problem.require(later(b.address) - a.address, 1 - b.size, a.size - 1)
        if not problem.is_excluded:
            problem.facts += [*self._facts_at(first), *map(later, self._facts_at(second))]
        return problem

    def can_meet(
        self, first: Access, second: Access, scopes: Sequence[Operation], *gaps: Gap
    ) -> bool:
        """Whether the two can touch the same byte, with their loops' indices `gaps` apart.

        Values defined inside `scopes` may differ between the two runs; all others are the same.
        """
        if not first.may_alias(second):
            return False
        key = self.question(first, second), tuple(s for s in scopes if s.regions), gaps
        if key not in self._answers:
            problem = self.problem(first, second, inside(*scopes))
            for gap in gaps:
                own, other = self.evolution.form(gap.first), self.evolution.form(gap.second)
                apart = problem.later(other) - own
                problem.facts += [] if gap.least is None else [apart - gap.least]
                problem.facts += [] if gap.most is None else [Linear(gap.most) - apart]
            self._answers[key] = problem.is_feasible()
        return self._answers[key]

    def is_parallel(self, loop: Operation) -> bool:
        """Whether no iteration of an affine or scf loop touches what another writes."""
        index = loop.regions[0].block.args[0]
        pairs = self.pairs(accesses_in(loop), inside(loop))
        return not any(self.can_meet(a, b, [loop], Gap(index, index, 1, None)) for a, b in pairs)

    def pairs(
        self, accesses: Iterable[Access], varies: Callable[[Atom], bool]
    ) -> Iterator[tuple[Access, Access]]:
        """The ordered pairs worth asking about, of which one writes; a store with itself too.

        It passes over those whose objects or constant offsets keep them apart, without visiting
        them, so the copies of an unrolled access cost linear time.
        """
        objects: dict[object, list[Access]] = defaultdict(list)
        for access in accesses:
            key = access.writes, access.objects and tuple(access.objects), access.promises
            objects[key].append(access)
        for firsts, seconds in product(objects.values(), repeat=2):
            if firsts[0].may_conflict(seconds[0]):
                for a, b in product(self._by_shape(firsts), self._by_shape(seconds)):
                    is_alike = self._shape_of[a[0].op] == self._shape_of[b[0].op]
                    yield from self._congruent(a, b, varies) if is_alike else product(a, b)

    def _by_shape(self, accesses: list[Access]) -> Iterable[list[Access]]:
        shapes: dict[Hashable, list[Access]] = defaultdict(list)
        for access in accesses:
            shapes[self.footprint(access).shape].append(access)
        return shapes.values()

    def _may_wrap(self, access: Access) -> bool:
        address = self.footprint(access).address
        return address is None or address.is_huge

    def _congruent(
        self, firsts: list[Access], seconds: list[Access], varies: Callable[[Atom], bool]
    ) -> Iterable[tuple[Access, Access]]:
        """Addresses that differ by constants meet only if those agree modulo all their strides."""
        if any(self._may_wrap(access) for access in (*firsts, *seconds)):
            return product(firsts, seconds)
        changes, address = DependenceProblem(varies).varies, self.footprint(firsts[0]).address
        assert address is not None
        period = gcd(*(stride for atom, stride in address.terms.items() if changes(atom)))

        def bytes_of(access: Access) -> Iterable[int]:
            own = self.footprint(access)
            start = own.address.constant if own.address else 0
            return (k % period if period else k for k in range(start, start + own.size))

        holders: dict[int, list[Access]] = defaultdict(list)
        for second in seconds:
            for byte in set(bytes_of(second)):
                holders[byte].append(second)
        return (
            (first, second)
            for first in firsts
            for second in dict.fromkeys(a for byte in bytes_of(first) for a in holders[byte])
        )


def inside(*scopes: Operation) -> Callable[[Atom], bool]:
    """Tells the atoms that are defined in these ops."""
    return lambda atom: _is_inside(atom, scopes)


def _is_inside(atom: Atom, scopes: Sequence[Operation]) -> bool:
    atom = atom.memref if isinstance(atom, Size) else atom
    place = atom.owner if isinstance(atom, SSAValue) else getattr(atom, "header", None)
    return place is not None and any(s is not place and s.is_ancestor(place) for s in scopes)
