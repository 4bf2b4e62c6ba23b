"""64-bit integer arithmetic on pairs of words, as in LLVM's type legalization.

The formulas are those of Warren's Hacker's Delight. They use that a shift by a word or more, or by
a negative amount, moves every bit out.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from xdsl.dialects.builtin import i32

from ...dialects.semantics import constant_of
from ...target.math_functions.words import high_product
from ..llvm.emitter import Operand, Value
from .width import WORD


class Word(Value):
    """A value whose operators emit nothing where a constant operand settles the result."""

    def op(self, name: str, *others: Operand, flags: frozenset[str] = frozenset()) -> Word:
        other = self.like(others[0])
        a, b = constant_of(self.ssa), constant_of(other.ssa)
        is_shift = name in ("shli", "shrui", "shrsi")
        found: Value
        if b == 0 and (is_shift or name in ("addi", "subi", "ori", "xori")):
            found = self
        elif a == 0 and name in ("addi", "ori", "xori"):
            found = other
        elif (name, b) in (("andi", -1), ("muli", 1)):
            found = self
        elif (
            (0 in (a, b) and name in ("andi", "muli"))
            or (is_shift and a == 0)
            or (name in ("shli", "shrui") and b is not None and not 0 <= b < WORD)
        ):
            found = self.like(0)
        else:
            found = super().op(name, other)
        return Word(self.emit, found.ssa)


class Pair(NamedTuple):
    low: Value
    high: Value


def word(value: Value) -> Word:
    return Word(value.emit, value.ssa)


def _carry(total: Value, part: Value, other: Value) -> Value:
    """1 if `total`, the sum of the other two, has wrapped."""
    if 0 in (constant_of(part.ssa), constant_of(other.ssa)):
        return total.like(0)
    return total.test("ult", part).resize(WORD)


def _shifted_left(a: Pair, n: Value) -> Value:
    return a.high << n | a.low.shift_right(word(WORD - n)) | a.low << (n - WORD)


def shifted_right(a: Pair, n: Value, is_signed: bool) -> Value:
    """The low word of a right shift."""
    near = a.low.shift_right(n) | a.high << (WORD - n)
    if not is_signed:
        return near | a.high.shift_right(n - WORD)
    if (amount := constant_of(n.ssa)) is not None:
        return a.high >> amount - WORD if amount > WORD else near
    return near.unless(n.test("sgt", WORD), a.high >> (n - WORD))


def compare(kind: str, a: Pair, b: Pair) -> Value:
    if kind in ("eq", "ne"):
        return ((a.low ^ b.low) | (a.high ^ b.high)).test(kind, 0)
    is_sign_test = kind in ("slt", "sge") and constant_of(b.low.ssa) == 0
    if is_sign_test or (kind in ("sgt", "sle") and constant_of(b.low.ssa) == -1):
        return a.high.test(kind, b.high)
    lows = a.low.test(f"u{kind[1:]}", b.low)
    return lows.where(a.high.test("eq", b.high), a.high.test(kind, b.high))


EXTREMES = {"smin": "slt", "smax": "sgt", "umin": "ult", "umax": "ugt"}


def extreme(name: str, a: Pair, b: Pair) -> Pair:
    is_first = compare(EXTREMES[name], a, b)
    return Pair(a.low.where(is_first, b.low), a.high.where(is_first, b.high))


def absolute(a: Pair) -> Pair:
    is_negative, zero = a.high.test("slt", 0), word(a.low.like(0))
    minus = Pair(-a.low, HIGH_WORDS["sub"](Pair(zero, zero), a))
    return Pair(minus.low.where(is_negative, a.low), minus.high.where(is_negative, a.high))


def high_of_float(x: Value, low: Value) -> Value:
    """The high word of a float's integer part. Below 0 a low word borrows from it."""
    borrow = x.test("olt", 0) & low.test("ne", 0)
    return (x * 2.0**-WORD).cast("fptosi", i32) - borrow.resize(WORD)


def _borrow(a: Pair, b: Pair) -> Value:
    return b.low if constant_of(b.low.ssa) == 0 else a.low.test("ult", b.low).resize(WORD)


HIGH_WORDS: dict[str, Callable[[Pair, Pair], Value]] = {
    "add": lambda a, b: a.high + b.high + _carry(a.low + b.low, a.low, b.low),
    "sub": lambda a, b: a.high - b.high - _borrow(a, b),
    "mul": lambda a, b: high_product(a.low, b.low, False) + (a.high * b.low + a.low * b.high),
    "and": lambda a, b: a.high & b.high,
    "or": lambda a, b: a.high | b.high,
    "xor": lambda a, b: a.high ^ b.high,
    "shl": lambda a, b: _shifted_left(a, b.low),
    "lshr": lambda a, b: a.high.shift_right(b.low),
    "ashr": lambda a, b: a.high >> b.low,
}
