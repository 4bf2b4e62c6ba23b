"""--reassociate"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

from xdsl.context import Context
from xdsl.dialects import arith
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue
from xdsl.passes import ModulePass

from ...dialects.llvm import flags_of
from ...dialects.semantics import constant_of, meaning_of
from ...target.arithmetic import mirrored_kind
from ..editing import is_defined_in
from ..stock.unused import remove_unused
from .nests import body_ops
from .recurrences import Recurrences, carrying_loops
from .updates import FAMILIES, Accumulate, KeepBest, Overwrite, Update

_ORDERED = ("ogt", "olt", "oge", "ole")


class _Step(NamedTuple):
    """A value, as an update of an earlier one on its recurrence."""

    earlier: SSAValue
    update: Update


def _keeps_best(op: arith.SelectOp) -> _Step | None:
    test = op.cond.owner
    meaning = meaning_of(test) if isinstance(test, arith.CmpfOp) else None
    if not isinstance(test, arith.CmpfOp) or meaning is None or meaning.kind not in _ORDERED:
        return None
    predicates = {(op.lhs, op.rhs): meaning.kind, (op.rhs, op.lhs): mirrored_kind(meaning.kind)}
    predicate = predicates.get((test.lhs, test.rhs))
    return _Step(op.rhs, KeepBest(predicate, op.lhs)) if predicate else None


class _Reassociator:
    def __init__(self, loop: Operation, fast_math: bool) -> None:
        self.loop, self.fast_math, self.recurrences = loop, fast_math, Recurrences(loop)

    def _step_of(self, op: Operation) -> _Step | None:
        """The op as an update whose other operands do not wait for the recurrence."""
        if type(op) not in FAMILIES and not isinstance(op, arith.SelectOp):
            return None
        late = [self.recurrences.delays(operand, op.results[0]) for operand in op.operands]
        if isinstance(op, arith.SelectOp):
            if late[1] == late[2]:
                return None
            if late[0]:
                return _keeps_best(op) if late[2] else None
            kept, value = (op.rhs, op.lhs) if late[2] else (op.lhs, op.rhs)
            return _Step(kept, Overwrite(op.cond, late[2], value))
        if isinstance(op, arith.FloatingPointLikeBinaryOperation) and not self._may_reround(op):
            return None
        if late[0] == late[1] or (late[1] and FAMILIES[type(op)] is not type(op)):
            return None
        earlier, term = op.operands if late[0] else op.operands[::-1]
        is_fixed = constant_of(term) is not None or not is_defined_in(term, self.loop)
        return _Step(earlier, Accumulate(type(op), term, is_fixed))

    def _may_reround(self, op: Operation) -> bool:
        return self.fast_math or not {"reassoc", "fast"}.isdisjoint(flags_of(op))

    def run(self) -> None:
        steps: dict[SSAValue, _Step] = {}
        for op in body_ops(self.loop):
            if (step := self._step_of(op)) is None:
                continue
            result: SSAValue = op.results[0]
            is_shared = not result.has_one_use()
            before = steps.get(step.earlier)
            if before and (both := before.update.then(step.update, op)):
                step = _Step(before.earlier, both)
                self.recurrences.replace(result, result := both.apply(before.earlier, op))
            if is_shared and isinstance(step.update, Accumulate):
                # Every partial sum is wanted, so a second run would cost each of them an op.
                step = _Step(step.earlier, replace(step.update, length=1))
            steps[result] = step


def reassociate(root: Operation, fast_math: bool = False) -> None:
    for loop in carrying_loops(root):
        _Reassociator(loop, fast_math).run()
    remove_unused(root)


@dataclass(frozen=True)
class Reassociate(ModulePass):
    """Lets a carried value join last, so that its recurrence stays short when it is unrolled.

    This is height reduction of recurrences, by back-substitution. It takes sums, products, bitwise
    ops, minima and maxima, `x * k + c`, and selects that keep the last or the best value. Float
    sums and products keep their order unless their ops allow reassociation.

        yield ((%sum + %a) + %b) + %c    ->    yield %sum + ((%a + %b) + %c)
    """

    name = "reassociate"

    fast_math: bool = False
    """Reorder all float sums and products."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        reassociate(op, self.fast_math)
