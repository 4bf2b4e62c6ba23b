"""The dependence test: whether two accesses can touch the same byte, and in which iterations."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType, NoneAttr, StridedLayoutAttr
from xdsl.ir import Block, Operation, SSAValue

from neura.analysis.access import Access, accesses_in
from neura.analysis.domain import Domains
from neura.analysis.linear import Atom, Linear, Size
from neura.analysis.meeting import Meeting, satisfiable
from neura.dialects.neura import AccessOp, element_strides, source_value_type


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

    def meeting(self, first: Access, second: Access, varies: Callable[[Atom], bool]) -> Meeting:
        """`varies` tells the values that may differ between the two runs."""
        meeting = Meeting(varies)
        a, b, later = self.footprint(first), self.footprint(second), meeting.later
        if a.memref and a.memref == b.memref and later(a.memref[0]) == a.memref[0]:
            for own, other in zip(a.subscripts, b.subscripts, strict=True):
                meeting.require(later(other) - own, 0, 0)
        elif a.address is not None and b.address is not None:
            meeting.require(later(b.address) - a.address, 1 - b.size, a.size - 1)
        if not meeting.is_excluded:
            meeting.facts += [*self._facts_at(first), *map(later, self._facts_at(second))]
        return meeting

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
    atom = atom.memref if isinstance(atom, Size) else atom
    place = atom.owner if isinstance(atom, SSAValue) else getattr(atom, "header", None)
    return place is not None and any(s is not place and s.is_ancestor(place) for s in scopes)


def conflicting_pairs(accesses: Iterable[Access]) -> Iterator[tuple[Access, Access]]:
    """Each ordered pair that may overlap and of which one writes; a store with itself too."""
    groups: dict[object, list[Access]] = defaultdict(list)
    for access in accesses:
        groups[access.writes, access.objects and tuple(access.objects)].append(access)
    for first, second in product(groups.values(), repeat=2):
        if first[0].may_conflict(second[0]):
            yield from product(first, second)
