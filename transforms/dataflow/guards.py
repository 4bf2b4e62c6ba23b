"""Builds a dataflow graph while tracking the rounds in which each value can be true.

Every value is true at least in the rounds in which the source would compute it. Most may be true
in other rounds too, at no harm. Only where that would show (an access, a division, a return, a
source of a phi) is a value *gated*, and only with the conditions that it does not already imply.
This is predicate promotion: ops that are safe to speculate run unguarded.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from xdsl.dialects.builtin import IntegerAttr, i1
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ...dialects.location import locate
from ...dialects.neura import (
    ConstantOp,
    ExtractPredicateOp,
    GrantOnceOp,
    GrantPredicateOp,
    PhiOp,
    ReserveOp,
    Source,
    op_class,
    predicated,
)

Facts: TypeAlias = frozenset[SSAValue]
"""Conditions that hold in a round. A condition holds when it is true and not 0."""

_NOTHING: Facts = frozenset()
BOOLEAN = predicated(i1)
MOST_PHI_SOURCES = 3
"""As many as a select has, so that any tile with the ports for one can run it."""


@dataclass(eq=False)
class Guard:
    """The rounds in which a block runs or an edge is taken: the parent's in which `test` holds."""

    test: SSAValue
    parent: Guard | None = None
    opposite: Guard | None = None
    """The other edge of the same branch."""
    facts: Facts = field(init=False)

    def __post_init__(self) -> None:
        self.facts = (self.parent.facts if self.parent else _NOTHING) | {self.test}


Arrival: TypeAlias = tuple[Guard, SSAValue]
"""A value, and the rounds in which it is the one that counts."""


class GuardedGraph:
    """A block of dataflow ops, added in an order in which they can run."""

    def __init__(self, block: Block, origin: Operation, exclusive_phis: bool = False) -> None:
        self.block = block
        self.exclusive_phis = exclusive_phis
        """Whether at most one source of a phi may be true."""
        self.origin = origin
        """The op whose location new ops get."""
        self._if_true: dict[SSAValue, Facts] = {}
        self._if_holds: dict[SSAValue, Facts] = {}
        self._carried: set[SSAValue] = set()
        self._grants: dict[tuple[SSAValue, SSAValue], SSAValue] = {}
        self._negations: dict[SSAValue, SSAValue] = {}
        self.true = self.constant(IntegerAttr(1, i1), BOOLEAN)
        self.first_round = Guard(self.emit(GrantOnceOp.build([self.true], [BOOLEAN])))
        self.assume(self.first_round.test, self.first_round.facts)

    def add(self, op: Operation) -> None:
        """Appends an op whose results are true when all its sources are, or moves it here."""
        if op.parent:
            op.parent.detach_op(op)
        self.block.add_op(op)
        facts = _NOTHING if isinstance(op, ExtractPredicateOp) else self.implied_by(op.operands)
        self._if_true |= dict.fromkeys(op.results, facts)
        if isinstance(op, ReserveOp) or not self._carried.isdisjoint(op.operands):
            self._carried.update(op.results)

    def emit(self, op: Operation) -> SSAValue:
        self.add(locate(op, self.origin))
        return op.results[0]

    def constant(self, value: Attribute, type: Attribute) -> SSAValue:
        return self.emit(ConstantOp.build([value], [predicated(type)]))

    def assume(self, value: SSAValue, facts: Facts) -> None:
        """Records that `facts` hold whenever `value` is true, and no others."""
        self._if_true[value] = facts

    def assume_test(self, test: SSAValue, facts: Facts) -> None:
        """Records that `facts` hold whenever `test` does."""
        self._if_holds[test] = facts

    def implied_by(self, sources: Sequence[Source]) -> Facts:
        return _NOTHING.union(*(self._if_true[s] for s in sources if isinstance(s, SSAValue)))

    def _implied_by_test(self, test: SSAValue) -> Facts:
        return self._if_true[test] | self._if_holds.get(test, _NOTHING) | {test}

    def negation(self, condition: SSAValue) -> SSAValue:
        if condition not in self._negations:
            self._negations[condition] = self.emit(op_class("not").build([condition], [BOOLEAN]))
        return self._negations[condition]

    def _grant(self, value: SSAValue, test: SSAValue) -> SSAValue:
        if (value, test) in self._grants:
            return self._grants[value, test]
        if test is self.first_round.test:
            result = self.emit(once := GrantOnceOp.build([value], [value.type]))
            if isinstance(value.owner, ConstantOp):  # keeps the pair together, for the reader
                self.block.insert_op_after(self.block.detach_op(once), value.owner)
        else:
            result = self.emit(GrantPredicateOp.build([value, test], [value.type]))
        self.assume(result, self._if_true[value] | self._implied_by_test(test))
        self.assume_test(result, self._implied_by_test(value))
        self._grants[value, test] = result
        return result

    def condition(self, guard: Guard, known: Facts = _NOTHING) -> SSAValue | None:
        """What must hold besides `known` for a round to be the guard's. None if nothing."""
        tests: list[SSAValue] = []
        step: Guard | None = guard
        while step is not None and not step.facts <= known:
            if step.test not in known:
                tests.append(step.test)
                known |= self._implied_by_test(step.test)
            step = step.parent
        combined = tests.pop() if tests else None
        while tests and combined is not None:
            combined = self._grant(tests.pop(), combined)
        return combined

    def gate(self, value: SSAValue, guard: Guard, known: Facts = _NOTHING) -> SSAValue:
        """The value, true only in the guard's rounds, given that `known` holds."""
        test = self.condition(guard, known | self._if_true[value])
        return value if test is None else self._grant(value, test)

    def signal(self, guard: Guard) -> SSAValue:
        """An i1 of value 1 whose predicate is true in exactly the guard's rounds."""
        return self.gate(guard.test, guard)

    def cheapest_to_gate(self, values: Sequence[SSAValue], guard: Guard, known: Facts) -> SSAValue:
        """The value whose grant exists already, else one that lengthens no recurrence."""
        test = self.condition(guard, known)
        return min(values, key=lambda v: ((v, test) not in self._grants, v in self._carried))

    def merge(self, arrivals: Sequence[Arrival]) -> SSAValue:
        """The value that arrives in this round. The guards must exclude each other."""
        if self.exclusive_phis and len({value for _, value in arrivals}) > 1:
            return self.phi([self.gate(value, guard) for guard, value in arrivals])
        ungated = [value for guard, value in arrivals if not guard.facts <= self._if_true[value]]
        # A phi takes its first true source, so the last one needs no gate. Choose the value for
        # which that saves most: one that arrives on several edges, or lies on a recurrence.
        last = max(
            reversed(ungated or [arrivals[-1][1]]),
            key=lambda v: (ungated.count(v), isinstance(v.owner, ReserveOp), v in self._carried),
        )
        sources = [self.gate(value, guard) for guard, value in arrivals if value is not last]
        return self.phi([*sources, last]) if sources else last

    def phi(self, sources: Sequence[SSAValue], kind: type[Operation] = PhiOp) -> SSAValue:
        sources = list(sources)
        while len(sources) > MOST_PHI_SOURCES:
            sources[:MOST_PHI_SOURCES] = [self.phi(sources[:MOST_PHI_SOURCES])]
        result = self.emit(kind.create(operands=sources, result_types=[sources[0].type]))
        self.assume(result, frozenset.intersection(*(self._if_true[s] for s in sources)))
        return result

    def join(self, guards: Sequence[Guard]) -> Guard:
        """The rounds of any of `guards`, which exclude each other."""
        apart: dict[Guard, None] = {}
        for guard in guards:
            while guard.opposite in apart and guard.opposite and guard.parent:
                del apart[guard.opposite]
                guard = guard.parent
            apart[guard] = None
        if len(apart) == 1:
            return next(iter(apart))
        around: Guard | None = next(iter(apart))
        while around is not None and not all(around.facts <= guard.facts for guard in apart):
            around = around.parent
        test = self.phi([self.signal(guard) for guard in apart])
        self.assume(test, self._if_true[test] | {test})
        return Guard(test, around)
