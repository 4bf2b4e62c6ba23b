"""What is known to hold whenever a block runs: its loops' bounds and the branches that led to it.

A *fact* is a linear form that is 0 or more.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from math import inf
from typing import Any, NamedTuple

from xdsl.ir import Block, Operation, OpResult, SSAValue
from xdsl.ir.affine import AffineConstraintKind

from ..dialects.neura import Source, source_value_type
from ..dialects.semantics import constant_of, meaning_of, sources_of
from ..target.arithmetic import opposite_kind
from .cfg import NaturalLoop
from .linear import Atom, Linear, Size
from .loops import is_for
from .ranges import Ranges, counted_by

_MOST_BRANCHES = 16
_MOST_COMPARISONS = 8
"""Of one condition."""
_MOST_EXPLAINED = 16
"""How many opaque values one question may learn about."""


def equal(a: Linear, b: Linear) -> list[Linear]:
    return [a - b, b - a]


def _modest(facts: Iterable[Linear]) -> list[Linear]:
    """A fact with a huge number in it would make the dependence test give up, so we do without."""
    return [fact for fact in facts if not fact.is_huge]


def counting(
    index: SSAValue, lowers: list[Linear], uppers: list[Linear], step: Linear
) -> list[Linear]:
    """The facts about the index of a loop that counts upwards."""
    own = Linear.of(index)
    facts = [own - lower for lower in lowers] + _modest(upper - own - 1 for upper in uppers)
    if len(lowers) == 1 and not step.terms and step.constant > 1:
        facts += equal(own - lowers[0], (own - lowers[0]) // step.constant * step.constant)
    return facts


class Comparison(NamedTuple):
    """How the difference of two sides relates to 0: eq, ne, slt, sle, sgt or sge."""

    kind: str
    difference: Linear

    @property
    def facts(self) -> list[Linear]:
        above, below = self.difference, self.difference * -1
        known = {"eq": [above, below], "sge": [above], "sle": [below], "ne": []}
        return (known | {"sgt": [above - 1], "slt": [below - 1]})[self.kind]


class Domains:
    """Make a new one after a rewrite."""

    def __init__(self) -> None:
        self.ranges = Ranges()
        self.evolution = self.ranges.evolution
        self._facts: dict[Block, tuple[Linear, ...]] = {}
        self._atoms: dict[Atom, list[Linear]] = {}

    def facts(self, block: Block) -> tuple[Linear, ...]:
        if block not in self._facts:
            owner = block.parent_op()
            found = list(self.facts(owner.parent)) if owner and owner.parent else []
            found += self._of_region(owner, block) if owner else []
            for loop in self.evolution.loops_around(block):
                found.append(Linear.of(loop))
                if (last := self.last_iteration(loop)) is not None:
                    found += _modest([last - Linear.of(loop)])
            for condition, taken in self.branches_to(block):
                found += self.of_condition(condition, taken)
            self._facts[block] = tuple(found)
        return self._facts[block]

    def about(self, forms: Iterable[Linear]) -> list[Linear]:
        """What the ops that made the opaque values in these forms say of them."""
        atoms = dict.fromkeys(atom for form in forms for atom in form.atoms())
        pending, found, budget = list(atoms), [], _MOST_EXPLAINED
        while pending and budget:
            if (atom := pending.pop(0)) not in self._atoms:
                self._atoms[atom] = _modest(self._of_atom(atom))
            found += (facts := self._atoms[atom])
            budget -= bool(facts)
            new = dict.fromkeys(a for fact in facts for a in fact.atoms() if a not in atoms)
            pending += new
            atoms |= new
        return found

    def _of_atom(self, atom: Atom) -> list[Linear]:
        if not isinstance(atom, OpResult | Size) or counted_by(atom):
            return []
        own, (low, high) = Linear.of(atom), self.ranges.of_atom(atom)
        facts = [own - int(low)] if low > -inf else []
        facts += [Linear(int(high)) - own] if high < inf else []
        meaning = meaning_of(atom.op) if isinstance(atom, OpResult) else None
        if isinstance(atom, OpResult) and meaning and meaning.name in ("smin", "smax"):
            sides = (self._exact(source, atom.op) for source in sources_of(atom.op))
            sign = 1 if meaning.name == "smax" else -1
            facts += [(own - side) * sign for side in sides if side is not None]
        return facts

    def branches_to(self, block: Block) -> Iterator[tuple[SSAValue, bool]]:
        """The nearest conditions that decide whether a block runs, each with its outcome."""
        if block.prev_block is None or block.parent is None:
            return
        parents = self.evolution.forest(block.parent).dominators.parent
        for _ in range(_MOST_BRANCHES):
            use = block.get_unique_use()
            if use and use.operation.name.endswith("cond_br"):
                yield self.evolution.original(use.operation.operands[0]), use.index == 0
            if block is (block := parents.get(block, block)):
                return

    def _of_region(self, owner: Any, block: Block) -> list[Linear]:
        is_then = block.parent is owner.regions[0]
        if is_for(owner):
            return counting(block.args[0], *self.ranges.bounds_for_addresses(owner))
        if owner.name == "scf.if":
            return self.of_condition(owner.cond, is_then)
        if owner.name != "affine.if":
            return []
        condition, facts = owner.condition.data, []
        excesses = self.evolution.excesses(condition, owner.operands)
        for constraint, excess in zip(condition.constraints, excesses, strict=True):
            facts += [excess] if constraint.kind != AffineConstraintKind.le else []
            facts += [excess * -1] if constraint.kind != AffineConstraintKind.ge else []
        return _modest(facts if is_then else [facts[0] * -1 - 1] if len(facts) == 1 else [])

    def _exact(self, source: Source, user: Operation) -> Linear | None:
        """An integer's form, unless wrapping may have made the two differ."""
        type = source_value_type(source, user)
        if type is None or type.lanes or type.bits == 1:
            return None
        form = self.evolution.form(source, user)
        if isinstance(source, OpResult) and source.op.name == "neura.constant":
            return self._exact(sources_of(source.op)[0], source.op)
        return form if self.ranges.is_exact(form) else None

    def _comparisons(self, condition: SSAValue, holds: bool) -> Iterator[Comparison]:
        """Comparisons that are all true if the condition has this outcome."""
        pending = [(condition, holds)]
        for _ in range(2 * _MOST_COMPARISONS):
            if not pending:
                return
            value, holds = pending.pop()
            op = self.evolution.original(value).owner
            if not isinstance(op, Operation) or (meaning := meaning_of(op)) is None:
                continue
            if meaning.name == "icmp":
                yield from self._compared(op, meaning.kind if holds else opposite_kind(*meaning))
            elif meaning.name == ("and" if holds else "or"):
                pending += [(operand, holds) for operand in op.operands]
            elif meaning.name == "not" or (
                meaning.name == "xor" and constant_of(sources_of(op)[1]) == 1
            ):
                pending += [(operand, not holds) for operand in op.operands[:1]]

    def _compared(self, op: Operation, kind: str) -> Iterator[Comparison]:
        left, right = (self._exact(source, op) for source in sources_of(op))
        if left is None or right is None:
            return
        if kind.startswith("u"):
            # Unsigned, whatever lies below a non-negative number is non-negative too.
            smaller, larger = (left, right) if kind in ("ult", "ule") else (right, left)
            if self.ranges.of(larger).low < 0:
                return
            yield Comparison("sge", smaller)
            kind = "s" + kind[1:]
        yield Comparison(kind, left - right)

    def of_condition(self, condition: SSAValue, holds: bool) -> list[Linear]:
        """The facts that follow from a condition's outcome."""
        facts = []
        for comparison in self._comparisons(condition, holds):
            facts += comparison.facts
            if comparison.kind == "ne":
                low, high = self.ranges.of(difference := comparison.difference)
                facts += [difference - 1] if low == 0 else [difference * -1 - 1] * (high == 0)
        return _modest(facts)

    def last_iteration(self, loop: NaturalLoop) -> Linear | None:
        """A bound on the number of a cycle's last iteration. It is exact if there is one exit."""
        assert loop.header.parent is not None
        dominators, exits = self.evolution.forest(loop.header.parent).dominators, loop.exits
        for block, target in exits:
            end = block.last_op
            if end is None or not end.name.endswith("cond_br"):
                continue
            test = self.evolution.original(end.operands[0]).owner
            meaning = meaning_of(test) if isinstance(test, Operation) else None
            if not (meaning and meaning.name == "icmp"):
                continue
            if all(dominators.dominates(block, latch) for latch in loop.latches):
                leaves = [*self._comparisons(end.operands[0], end.successors[0] is target)]
                if leaves and (last := _first_true(leaves[-1], loop, len(exits) == 1)):
                    return last
        return None

    def most_trips(self, loop: NaturalLoop) -> int | None:
        """How often the header runs at most, if that is a constant."""
        last = self.last_iteration(loop)
        return None if last is None or last.terms else last.constant + 1


def _changes_in(atom: Atom, loop: NaturalLoop) -> bool:
    place = atom.owner if isinstance(atom, SSAValue) else getattr(atom, "header", None)
    while place is not None and place not in loop.blocks:
        place = place.parent
    return place is not None


def _first_true(test: Comparison, loop: NaturalLoop, must_come: bool) -> Linear | None:
    """The first iteration in which a test holds. `must_come`: the loop has no other way out."""
    speed = test.difference.terms.get(loop, 0)
    rest = test.difference - Linear.of(loop) * speed
    if not speed or any(_changes_in(atom, loop) for atom in rest.atoms()):
        return None
    if rest.terms:
        return (
            rest * (-1 if speed > 0 else 1) // abs(speed)
            if must_come and test.kind == "eq"
            else None
        )
    facts = test.facts
    first = max([0, *(-(f.constant // f.terms[loop]) for f in facts if f.terms[loop] > 0)])
    holds = facts and all(fact.constant + fact.terms[loop] * first >= 0 for fact in facts)
    return Linear(first) if holds else None
