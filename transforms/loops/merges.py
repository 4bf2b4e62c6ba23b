"""Takes selects and ifs off recurrences, by choosing the term and not the result.

select(%c, %x + %a, %x - %b)    ->    %x + select(%c, %a, -%b)
"""

from __future__ import annotations

from typing import NamedTuple, cast

from xdsl.dialects import affine, arith, scf
from xdsl.dialects.builtin import AnyFloat
from xdsl.ir import Operation, OpResult, SSAValue

from ...dialects.neura import value_type
from ..editing import constant_before, insert_before, terminator
from .recurrences import Recurrences, own_ops
from .updates import FAMILIES, Accumulate, Kind, emit, neutral, select


class _Arm(NamedTuple):
    """The operand that gives a merge its value on one side."""

    user: Operation
    position: int

    @property
    def value(self) -> SSAValue:
        return self.user.operands[self.position]

    def set(self, value: SSAValue) -> None:
        self.user.operands[self.position] = value


class _Step(NamedTuple):
    """What one side does to the carried value: an op of this kind with each term in turn."""

    kind: Kind
    terms: list[SSAValue]

    def total(self, anchor: Operation) -> SSAValue:
        update, *others = (Accumulate(self.kind, term) for term in self.terms)
        for other in others:
            update = cast(Accumulate, update.then(other, anchor))
        return update.total(anchor)


class _Merge:
    def __init__(self, result: OpResult, arms: list[_Arm], recurrences: Recurrences) -> None:
        self.result, self.arms, self.recurrences = result, arms, recurrences
        assert result.op.next_op is not None
        self.after = result.op.next_op

    def _is_late(self, value: SSAValue) -> bool:
        return self.recurrences.delays(value, self.result)

    def _readings(self, value: SSAValue) -> dict[SSAValue, _Step | None]:
        """A value as itself, and as ops on the recurrence with terms that are not on it.

        Only integers are read through several ops, whose terms may then be joined first.
        """
        found: dict[SSAValue, _Step | None] = {value: None}
        kind, pending = type(value.owner), [(value, list[SSAValue]())]
        while pending:
            result, terms = pending.pop()
            op = result.owner
            if not (isinstance(op, Operation) and type(op) is kind and kind in FAMILIES):
                continue
            if result.has_one_use() and not (terms and isinstance(result.type, AnyFloat)):
                orders = [op.operands, op.operands[::-1]][: 1 + (FAMILIES[kind] is kind)]
                earlier = [(x, [term, *terms]) for x, term in orders if not self._is_late(term)]
                found |= {x: _Step(kind, own) for x, own in earlier}
                pending += (pair for pair in earlier if self._is_late(pair[0]))
        return found

    def factor(self, bits: int) -> bool:
        readings = [self._readings(arm.value) for arm in self.arms]
        base = next((x for x in readings[0] if x in readings[1] and self._is_late(x)), None)
        steps = [] if base is None else [reading[base] for reading in readings]
        kinds = [step.kind for step in steps if step]
        if base is None or len({FAMILIES[kind] for kind in kinds}) != 1:
            return False
        kind = kinds[0] if kinds[0] is kinds[-1] else FAMILIES[kinds[0]]
        for arm, step in zip(self.arms, steps, strict=True):
            if step is None:
                arm.set(constant_before(arm.user, neutral(kind, bits), base.type))
            else:
                term = step.total(arm.user)
                arm.set(term if step.kind is kind else _negated(term, step.kind, arm.user))
        self.recurrences.replace(self.result, emit(kind, base, self.result, self.after))
        return True

    def keep_outside(self, condition: SSAValue) -> None:
        """Where one side of an if only passes the carried value on, a select does that sooner."""
        late = [self._is_late(arm.value) for arm in self.arms]
        arm = self.arms[late[1]]
        if late[0] == late[1] or self.result.op.is_ancestor((kept := arm.value).owner):
            return
        arm.set(constant_before(arm.user, 0, kept.type))
        true, false = (self.result, kept) if late[1] else (kept, self.result)
        self.recurrences.replace(self.result, select(condition, true, false, self.after))


def _negated(term: SSAValue, subtraction: Kind, anchor: Operation) -> SSAValue:
    if subtraction is arith.SubfOp:
        return insert_before(anchor, arith.NegfOp(term))
    return emit(arith.SubiOp, constant_before(anchor, 0, term.type), term, anchor)


def _arms(op: Operation, result: int) -> list[_Arm]:
    if isinstance(op, arith.SelectOp):
        return [_Arm(op, 1), _Arm(op, 2)]
    return [_Arm(terminator(region.block), result) for region in op.regions]


def factor_merges(loop: Operation) -> None:
    recurrences = Recurrences(loop)
    for op in own_ops(loop):
        if not isinstance(op, arith.SelectOp | scf.IfOp | affine.IfOp):
            continue
        conditions = op.operands[:1] if isinstance(op, arith.SelectOp) else op.operands
        for result in op.results:
            type = value_type(result.type)
            if type is None or type.lanes or type.kind == "ptr" or type.bits == 1:
                continue
            if any(recurrences.delays(condition, result) for condition in conditions):
                continue
            merge = _Merge(result, _arms(op, result.index), recurrences)
            if not merge.factor(type.bits) and isinstance(op, scf.IfOp):
                merge.keep_outside(op.cond)
