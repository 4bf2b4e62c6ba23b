"""What an op does to a carried value, as a function that can be composed with the next op's."""

from __future__ import annotations

from dataclasses import dataclass, replace
from math import inf
from typing import Any, TypeAlias

from xdsl.dialects import arith
from xdsl.ir import Operation, SSAValue

from ...target.types import Payload
from ..editing import constant_before, insert_before

Kind: TypeAlias = type[Operation]

INVERSES: dict[Kind, Kind] = {arith.AddiOp: arith.SubiOp, arith.AddfOp: arith.SubfOp}
_ASSOCIATIVE: list[Kind] = [
    *(arith.AddiOp, arith.AddfOp, arith.MuliOp, arith.MulfOp),
    *(arith.AndIOp, arith.OrIOp, arith.XOrIOp),
    *(arith.MinSIOp, arith.MaxSIOp, arith.MinUIOp, arith.MaxUIOp),
]
FAMILIES = {kind: kind for kind in _ASSOCIATIVE} | {b: a for a, b in INVERSES.items()}
"""Each op with the associative and commutative op that it is, or that it is the inverse of."""

_LONGEST_RUN = 4
"""Terms are added in chains this long: each product in a chain fuses into a multiply-add, but a
longer chain would lengthen the schedule."""


def neutral(kind: Kind, bits: int) -> Payload:
    """The right operand that leaves every left one as it is, the sign of a zero included."""
    others: dict[Kind, Payload] = {
        arith.AddfOp: -0.0,
        arith.SubfOp: 0.0,
        arith.MulfOp: 1.0,
        arith.MuliOp: 1,
        arith.AndIOp: -1,
        arith.MinUIOp: -1,
        arith.MinSIOp: (1 << bits - 1) - 1,
        arith.MaxSIOp: -(1 << bits - 1),
    }
    return others.get(kind, 0)


def emit(kind: Any, left: SSAValue, right: SSAValue, anchor: Operation) -> SSAValue:
    """A binary op before `anchor`, with its fast-math flags and no promise about overflow."""
    op: Operation = kind(left, right)
    if "fastmath" in op.properties and "fastmath" in anchor.properties:
        op.properties["fastmath"] = anchor.properties["fastmath"]
    return insert_before(anchor, op)


def select(condition: SSAValue, true: SSAValue, false: SSAValue, anchor: Operation) -> SSAValue:
    return insert_before(anchor, arith.SelectOp(condition, true, false))


@dataclass(frozen=True)
class Accumulate:
    """`x -> kind(x, done + run)`"""

    kind: Kind
    run: SSAValue
    is_fixed: bool = False
    """Whether `run` is the same in every iteration."""
    length: int = 1
    done: SSAValue | None = None

    def total(self, anchor: Operation) -> SSAValue:
        family = FAMILIES[self.kind]
        return self.run if self.done is None else emit(family, self.done, self.run, anchor)

    def apply(self, value: SSAValue, anchor: Operation) -> SSAValue:
        return emit(self.kind, value, self.total(anchor), anchor)

    def then(self, other: Update, anchor: Operation) -> Update | None:
        if not isinstance(other, Accumulate):
            return None
        if (family := FAMILIES[self.kind]) is not FAMILIES[other.kind]:
            return self._scaled(other, anchor)
        is_fixed = self.is_fixed and other.is_fixed
        if self.length >= _LONGEST_RUN and other.kind is self.kind:
            return Accumulate(self.kind, other.run, is_fixed, done=self.total(anchor))
        kind = family if other.kind is self.kind else INVERSES[family]
        run = emit(kind, self.run, other.run, anchor)
        return replace(self, run=run, is_fixed=is_fixed, length=self.length + 1)

    def _scaled(self, other: Accumulate, anchor: Operation) -> Update | None:
        if self.kind is arith.MuliOp and self.is_fixed and other.kind is arith.AddiOp:
            return MultiplyAdd(self.total(anchor), other.run)
        return None


@dataclass(frozen=True)
class MultiplyAdd:
    """`x -> x * scale + offset` on integers. The scale is invariant, and so are its powers."""

    scale: SSAValue
    offset: SSAValue

    def apply(self, value: SSAValue, anchor: Operation) -> SSAValue:
        return emit(
            arith.AddiOp, emit(arith.MuliOp, value, self.scale, anchor), self.offset, anchor
        )

    def then(self, other: Update, anchor: Operation) -> Update | None:
        if not isinstance(other, Accumulate):
            return None
        if FAMILIES[other.kind] is arith.AddiOp:
            return MultiplyAdd(self.scale, other.apply(self.offset, anchor))
        if other.kind is arith.MuliOp and other.is_fixed:
            return MultiplyAdd(other.apply(self.scale, anchor), other.apply(self.offset, anchor))
        return None


@dataclass(frozen=True)
class KeepBest:
    """`x -> candidate if candidate > x else x` on floats, or with another ordered comparison."""

    predicate: str
    candidate: SSAValue
    may_be_nan: bool = True

    def apply(self, value: SSAValue, anchor: Operation) -> SSAValue:
        wins = insert_before(anchor, arith.CmpfOp(self.candidate, value, self.predicate))
        return select(wins, self.candidate, value, anchor)

    def then(self, other: Update, anchor: Operation) -> Update | None:
        if not isinstance(other, KeepBest) or other.predicate != self.predicate:
            return None
        best = self.candidate
        if self.may_be_nan:  # nothing would beat a NaN, so it becomes what everything beats
            worst = -inf if self.predicate.startswith("og") else inf
            best = self.apply(constant_before(anchor, worst, best.type), anchor)
        return KeepBest(self.predicate, other.apply(best, anchor), may_be_nan=False)


@dataclass(frozen=True)
class Overwrite:
    """`x -> value if condition == when else x`"""

    condition: SSAValue
    when: bool
    value: SSAValue

    def apply(self, value: SSAValue, anchor: Operation) -> SSAValue:
        true, false = (self.value, value) if self.when else (value, self.value)
        return select(self.condition, true, false, anchor)

    def then(self, other: Update, anchor: Operation) -> Update | None:
        if not isinstance(other, Overwrite) or other.when != self.when:
            return None
        kind = arith.OrIOp if self.when else arith.AndIOp
        either = emit(kind, self.condition, other.condition, anchor)
        return Overwrite(either, self.when, other.apply(self.value, anchor))


Update: TypeAlias = Accumulate | MultiplyAdd | KeepBest | Overwrite
