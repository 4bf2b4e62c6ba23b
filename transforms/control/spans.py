"""Moves grants off a recurrence, to just before the ops whose firing can be seen.

This is predicate promotion. A *span* is the set of rounds to which the grants confined a value.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable

from xdsl.ir import Block, Operation, SSAValue

from ...analysis.predicates import is_strict
from ...dialects.location import locate
from ...dialects.neura import ArrayOp, CtrlMovOp, GrantPredicateOp, PhiOp, PhiStartOp

IsVisible = Callable[[Operation], bool]
"""Whether it shows in the program's behaviour that an op is true."""


class Span:
    """A set of rounds, known by the values that are true, and the tests that hold, only in it."""

    def __init__(self, values: Iterable[SSAValue] = (), tests: Iterable[SSAValue] = ()) -> None:
        self.values, self.tests = set(values), set(tests)
        self.ops: set[Operation] = set()

    def visit(self, op: Operation, is_dropped: bool = False) -> None:
        """Takes in the next op. A dropped grant only passes its value on."""
        operands = op.operands[:1] if is_dropped else _inputs(op)
        if isinstance(op, GrantPredicateOp) and op.sources[0] in self.tests:
            self.tests.add(op.result)
        if isinstance(op, PhiOp | PhiStartOp):
            is_inside = self.values.issuperset(op.sources if isinstance(op, PhiOp) else operands)
        elif is_strict(op) or isinstance(op, CtrlMovOp):
            is_tested = isinstance(op, GrantPredicateOp) and op.sources[1] in self.tests
            is_inside = (is_tested and not is_dropped) or not self.values.isdisjoint(operands)
        else:
            is_inside = False
        if is_inside:
            self.ops.add(op)
            self.values.update(op.results)

    def over(self, block: Block) -> Span:
        for op in block.ops:
            self.visit(op)
        return self

    def exposed(
        self, block: Block, is_visible: IsVisible, ignored: Collection[Operation] = ()
    ) -> set[Operation]:
        """The ops whose results can show in rounds outside the span."""
        found: set[Operation] = set()
        for op in reversed(block.ops):
            if op in self.ops or op in ignored:
                continue
            if is_visible(op) or any(u.operation in found for r in op.results for u in r.uses):
                found.add(op)
        return found


def _inputs(op: Operation) -> list[SSAValue]:
    return [op.value] if isinstance(op, CtrlMovOp) else list(op.operands)


def keep_inside(
    block: Block,
    before: Span,
    after: Span,
    guard: SSAValue,
    dropped: Collection[Operation],
    is_visible: IsVisible,
) -> None:
    """Adds a grant on `guard` wherever it would show that a value has left the span.

    `before` has been over the whole block. `after` knows what will still be so.
    """
    exposed = before.exposed(block, is_visible)
    grants: dict[SSAValue, SSAValue] = {}

    def gate(user: Operation, place: int) -> None:
        value = user.operands[place]
        if value not in grants:
            grant = locate(GrantPredicateOp.build([value, guard], [value.type]), user)
            block.insert_op_before(grant, user)
            after.visit(grant)
            grants[value] = grant.result
        user.operands[place] = grants[value]

    for op in list(block.ops):
        after.visit(op, op in dropped)
        lost = [
            k for k, v in enumerate(_inputs(op)) if v in before.values and v not in after.values
        ]
        if op in before.ops:
            lost = lost[-1:] if is_visible(op) and op not in after.ops else []
        elif not (isinstance(op, ArrayOp) and op in exposed):
            lost = []
        for place in lost:
            gate(op, place)
        if lost:
            after.visit(op)
