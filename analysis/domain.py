"""What is known to hold whenever a block runs: its loops' bounds and the branches that led to it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from xdsl.ir import Block, Operation, SSAValue
from xdsl.ir.affine import AffineConstraintKind

from neura.analysis.cfg import NaturalLoop
from neura.analysis.evolution import Evolution
from neura.analysis.linear import Linear, affine_form
from neura.dialects.neura import CounterOp, LoopControlOp, Source, source_value_type
from neura.dialects.semantics import meaning_of, sources_of
from neura.target.types import I1

_NEGATED = {"eq": "ne", "ne": "eq", "slt": "sge", "sge": "slt", "sle": "sgt", "sgt": "sle"}
_MOST_BRANCHES = 16


def equal(a: Linear, b: Linear) -> list[Linear]:
    """Facts are forms that are 0 or more."""
    return [a - b, b - a]


def counting(
    index: SSAValue, lowers: list[Linear], uppers: list[Linear], step: Linear
) -> list[Linear]:
    own = Linear.of(index)
    facts = [own - lower for lower in lowers] + [upper - own - 1 for upper in uppers]
    if len(lowers) == 1 and not step.terms and step.constant > 1:
        facts += equal(own - lowers[0], (own - lowers[0]) // step.constant * step.constant)
    return facts


def _is_index(atom: object) -> bool:
    if not isinstance(atom, SSAValue):
        return isinstance(atom, NaturalLoop)
    if isinstance(atom.owner, Operation):
        return isinstance(atom.owner, CounterOp | LoopControlOp)
    loop = atom.owner.parent_op()
    return (
        loop is not None and loop.name in ("affine.for", "scf.for") and atom is atom.owner.args[0]
    )


class Domains:
    def __init__(self, evolution: Evolution) -> None:
        self.evolution = evolution
        self._facts: dict[Block, tuple[Linear, ...]] = {}

    def facts(self, block: Block) -> tuple[Linear, ...]:
        if block not in self._facts:
            owner = block.parent_op()
            found = list(self.facts(owner.parent)) if owner and owner.parent else []
            found += self._of_region(owner, block) if owner else []
            for condition, taken in self.branches_to(block):
                found += self._of_condition(condition, taken)
            for loop in self.evolution.loops_around(block):
                trips = self.most_trips(loop)
                found += [
                    Linear.of(loop),
                    *([Linear(trips - 1) - Linear.of(loop)] if trips else []),
                ]
            self._facts[block] = tuple(found)
        return self._facts[block]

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
        form, is_then = self.evolution.form, block.parent is owner.regions[0]
        if owner.name == "affine.for":
            lowers = self.evolution.applied(owner.lowerBoundMap.data, owner.lowerBoundOperands)
            uppers = self.evolution.applied(owner.upperBoundMap.data, owner.upperBoundOperands)
            return counting(block.args[0], lowers, uppers, Linear(owner.step.value.data))
        if owner.name == "scf.for":
            return counting(block.args[0], [form(owner.lb)], [form(owner.ub)], form(owner.step))
        if owner.name == "scf.if":
            return self._of_condition(owner.cond, is_then)
        if owner.name != "affine.if":
            return []
        operands, condition, facts = [form(v) for v in owner.operands], owner.condition.data, []
        for constraint in condition.constraints:
            excess = affine_form(constraint.lhs - constraint.rhs, condition.num_dims, operands)
            facts += [excess] if constraint.kind != AffineConstraintKind.le else []
            facts += [excess * -1] if constraint.kind != AffineConstraintKind.ge else []
        return facts if is_then else [facts[0] * -1 - 1] if len(facts) == 1 else []

    def _trusted(self, source: Source, user: Operation) -> Linear | None:
        """A compared value's form. Arithmetic on data may wrap, which would make the fact false."""
        form = self.evolution.form(source, user)
        is_bare = not form.constant and list(form.terms.values()) == [1]
        return form if is_bare or all(map(_is_index, form.terms)) else None

    def comparison(self, condition: SSAValue, holds: bool) -> tuple[str, Linear] | None:
        """A signed comparison, as how the difference of its sides relates to 0."""
        op = condition.owner
        if (
            not isinstance(op, Operation)
            or not (meaning := meaning_of(op))
            or meaning.name != "icmp"
        ):
            return None
        left, right = (self._trusted(source, op) for source in sources_of(op))
        if meaning.kind not in _NEGATED or left is None or right is None:
            return None
        if any(source_value_type(source, op) == I1 for source in sources_of(op)):
            return None
        return meaning.kind if holds else _NEGATED[meaning.kind], left - right

    def _of_condition(self, condition: SSAValue, holds: bool) -> list[Linear]:
        op = condition.owner
        if isinstance(op, Operation) and (meaning := meaning_of(op)):
            if meaning.name == ("and" if holds else "or"):
                sides = (self.comparison(side, holds) for side in op.operands)
                return [fact for side in sides if side for fact in _as_facts(*side)]
        found = self.comparison(condition, holds)
        return _as_facts(*found) if found else []

    def most_trips(self, loop: NaturalLoop) -> int | None:
        """How often the header runs at most. It is exact if the loop has one exit."""
        assert loop.header.parent is not None
        forest = self.evolution.forest(loop.header.parent)
        for block, target in loop.exits:
            end = block.last_op
            if end is None or not end.name.endswith("cond_br"):
                continue
            if all(forest.dominators.dominates(block, latch) for latch in loop.latches):
                leaves = self.comparison(end.operands[0], end.successors[0] is target)
                if leaves and list(leaves[1].terms) == [loop]:
                    return _first_iteration(_as_facts(*leaves), loop)
        return None


def _as_facts(kind: str, difference: Linear) -> list[Linear]:
    above, below = difference, difference * -1
    known = {"eq": [above, below], "sge": [above], "sgt": [above - 1], "sle": [below]}
    return known.get(kind, [below - 1] if kind == "slt" else [])


def _first_iteration(facts: list[Linear], loop: NaturalLoop) -> int | None:
    """The number of iterations up to and including the first in which all facts hold."""
    rising = [-(fact.constant // fact.terms[loop]) for fact in facts if fact.terms[loop] > 0]
    first = max([0, *rising])
    holds = facts and all(fact.constant + fact.terms[loop] * first >= 0 for fact in facts)
    return first + 1 if holds else None
