"""Removes each `min`, `max` and 32-bit wrap whose outcome the loops and branches around it settle.

LLVM clamps the trip count of a loop that counts down, even under the guard that it has trips, and
passes an `int` index of such a loop through 32 bits:

    scf.if (%n > 2) { %last = arith.minsi 1, %n - 2; ... }    ->    scf.if (%n > 2) { %last = 1 }
    for %i < %n { %k = extsi (trunci (%n - %i)) }             ->    for %i < %n { %k = %n - %i }

Either would hide from the dependence analysis how far a loop goes, and cost the host ops.
"""

from __future__ import annotations

from xdsl.dialects import scf
from xdsl.dialects.builtin import IntegerType, i32, i64
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import Rewriter

from ....analysis.dependence_problem import satisfiable
from ....analysis.domain import Domains, counting
from ....analysis.induction import flags_of
from ....analysis.linear import Linear
from ....analysis.loops import is_for
from ....dialects.semantics import constant_of, operation_of
from ..emitter import Emitter

_CLAMPS = ("smin", "smax", "umin", "umax")
_WORD = 2**32


class Prover:
    """Make a new one after a rewrite."""

    def __init__(self) -> None:
        self._domains = Domains()
        self._ranges, self._form = self._domains.ranges, self._domains.evolution.form
        self._facts: dict[object, list[Linear]] = {}

    def _facts_at(self, op: Operation) -> list[Linear]:
        """Unlike `Domains.facts`, these hold for values, and not just for addresses."""
        if (owner := op.parent_op()) is None or (region := op.parent_region()) is None:
            return []
        if region not in self._facts:
            own = []
            if isinstance(owner, scf.IfOp):
                own = self._domains.of_condition(owner.cond, region is owner.true_region)
            elif is_for(owner):
                own = counting(region.block.args[0], *self._ranges.bounds(owner))
            self._facts[region] = [*self._facts_at(owner), *own]
        return self._facts[region]

    def proves(self, op: Operation, *claims: Linear) -> bool:
        """Whether each form is 0 or more whenever `op` runs."""
        facts = self._facts_at(op)
        atoms = dict.fromkeys(atom for fact in facts for atom in fact.terms)
        if not facts or any(atom not in atoms for claim in claims for atom in claim.terms):
            return False
        for own in (Linear.of(a) for a in atoms if isinstance(a, SSAValue) and a.type == i32):
            facts = [*facts, own + _WORD // 2, own * -1 + (_WORD // 2 - 1)]
        return not any(satisfiable([*facts, claim * -1 - 1]) for claim in claims)

    def _winner(self, op: Operation, name: str) -> SSAValue | None:
        left, right = map(self._form, op.operands)
        if not (self._ranges.is_exact(left) and self._ranges.is_exact(right)):
            return None
        lead = left - right if name.endswith("max") else right - left
        as_if_signed = (left, right) if name.startswith("u") else ()
        for winner, claim in zip(op.operands, (lead, lead * -1), strict=True):
            if self.proves(op, claim, *as_if_signed):
                return winner
        return None

    def _unwrapped(self, op: Operation, wide: SSAValue, least: int) -> SSAValue | None:
        """What the low word of `wide` is, read as one of the 2**32 numbers from `least` on."""
        form = self._form(wide)
        shift = (form.constant + _WORD // 2) // _WORD * -_WORD  # `i - 1` comes as `i + 0xffffffff`
        above = form + (shift - least)
        if not self.proves(op, above, above * -1 + (_WORD - 1)):
            return None
        return Emitter(op)(wide).op("addi", shift).ssa if shift else wide

    def as_sum(self, value: SSAValue, user: Operation) -> tuple[SSAValue, int] | None:
        """The terms of a word such as `n - 1`, if it has not wrapped whenever `user` runs."""
        op = value.owner
        if not (isinstance(op, Operation) and operation_of(op) == "add" and value.type == i32):
            return None
        if not isinstance(offset := constant_of(op.operands[1]), int):
            return None
        above = self._form(op.operands[0]) + (offset + _WORD // 2)
        fits = self.proves(user, above, above * -1 + (_WORD - 1))
        return (op.operands[0], offset) if fits else None

    def simpler(self, op: Operation) -> SSAValue | None:
        """A value that always equals the op's result."""
        name, type = operation_of(op), op.results[0].type
        if name in _CLAMPS and isinstance(type, IntegerType) and type.bitwidth > 1:
            return self._winner(op, name)
        if name == "and" and type == i64 and constant_of(op.operands[1]) == _WORD - 1:
            return self._unwrapped(op, op.operands[0], 0)
        if name in ("sext", "zext") and type == i64 and op.operands[0].type == i32:
            return self._widened(op, -_WORD // 2 if name == "sext" else 0)
        return None

    def _widened(self, op: Operation, least: int) -> SSAValue | None:
        """For the extension of a word to the numbers from `least` on."""
        if not isinstance(inner := op.operands[0].owner, Operation):
            return None
        if (name := operation_of(inner)) == "trunc" and inner.operands[0].type == i64:
            return self._unwrapped(op, inner.operands[0], least)
        if name == "mul" and "nsw" in flags_of(inner) and not least:
            forms = list(map(self._form, inner.operands))
            if all(map(self._ranges.is_exact, forms)) and self.proves(op, *forms):
                return Emitter(op).operands[0].resize(64, signed=True).ssa
        return None


def drop_settled_clamps(function: Operation) -> None:
    prover = Prover()
    for op in [op for op in function.walk() if len(op.results) == 1]:
        if (value := prover.simpler(op)) is not None:
            Rewriter.replace_op(op, [], [value])
            prover = Prover()
