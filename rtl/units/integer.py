"""The integer circuits. Each takes words, and gives a value that the ALU then wraps to the type."""

from __future__ import annotations

from amaranth.hdl import Cat, Const, Mux, Value

from ...target.circuits import WIDENING
from .stages import Stages, State


def above(msb: Value, bits: int) -> Value:
    """A word with ones above bit `msb`."""
    return (Const((1 << bits) - 2, bits) << msb)[:bits]


def wrap(value: Value, msb: Value) -> Value:
    """The word that holds bits 0 to `msb` of a word: sign-extended, unless that is one bit."""
    value, high = value.as_unsigned(), above(msb, len(value))
    return Mux(value.bit_select(msb, 1) & msb.any(), value | high, value & ~high)


def as_signed(word: Value, msb: Value) -> Value:
    """An integer as a signed number, in which a set i1 is -1."""
    return Mux((msb == 0) & word[0], (1 << len(word)) - 1, word).as_signed()


def as_unsigned(word: Value, msb: Value) -> Value:
    return word & ~above(msb, len(word))


def negated_if(condition: Value, value: Value) -> Value:
    return (Mux(condition, ~value, value) + condition)[: len(value)]


def multiply(stages: Stages, a: Value, b: Value, addend: Value) -> Value:
    """`a * b + addend` in the addend's width. Each cycle takes one digit of `b`."""
    bits, digit = len(addend), -(-len(b) // stages.latency)
    trips = -(-len(b) // digit)

    def trip(a: Value, b: Value, total: Value) -> State:
        return {"a": a.shift_left(digit), "b": b >> digit, "total": total + a * b[:digit]}

    w = stages.wires(a=a | Const(0, bits), b=b, total=addend)
    stages.repeat(w, trips, 4 + 8 // trips, trip)
    return w.total


def divide(stages: Stages, high: Value, low: Value, divisor: Value) -> tuple[Value, Value]:
    """The quotient and remainder of the number `high:low`, where `high` is below the divisor.

    This is restoring division. The quotient's bits enter `low` as those of the dividend leave it.
    """

    def trip(high: Value, low: Value, divisor: Value) -> State:
        partial = Cat(low[-1], high)
        difference = partial - divisor
        fits = ~difference[-1]
        return {"high": Mux(fits, difference, partial), "low": Cat(fits, low)}

    w = stages.wires(high=high | Const(0, len(divisor)), low=low, divisor=divisor)
    stages.repeat(w, len(low), 4, trip)
    return w.low, w.high


def adder(stages: Stages, a: Value, b: Value) -> Value:
    """Each cycle adds one digit, and passes its carry on."""
    subtracts, digit = stages.runs("sub"), -(-len(a) // stages.latency)
    trips = -(-len(a) // digit)

    def trip(a: Value, b: Value, carry: Value) -> State:
        total = a[:digit] + b[:digit] + carry
        # The sum's digits enter `a` from the top as its own leave it.
        return {"a": Cat(a[digit:], total), "b": b >> digit, "carry": total[digit]}

    w = stages.wires(a=a | Const(0, trips * digit), b=Mux(subtracts, ~b, b), carry=subtracts)
    stages.repeat(w, trips, 4, trip)
    return w.a


def multiplier(stages: Stages, a: Value, b: Value, c: Value | int = 0) -> Value:
    return multiply(stages, a, b, Mux(stages.runs("mul_add"), c, Const(0, len(a))))


def divider(stages: Stages, a: Value, b: Value) -> Value:
    stages.trap = b == 0
    stages.step(4)
    is_signed, wants_remainder = stages.runs("div", "rem"), stages.runs("rem", "urem")

    def magnitude(word: Value) -> Value:
        return as_unsigned(negated_if(is_signed & word[-1], word), stages.common.msb)

    w = stages.wires(negative=is_signed & (a[-1] ^ (b[-1] & ~wants_remainder)))
    w.wants_remainder = wants_remainder
    w.quotient, w.remainder = divide(stages, Const(0), magnitude(a), magnitude(b))
    stages.step(4)
    return negated_if(w.negative, Mux(w.wants_remainder, w.remainder, w.quotient))


def logic(stages: Stages, a: Value, b: Value | int = 0) -> Value:
    both = Mux(stages.runs("and", "or"), a & b, 0)
    one = Mux(stages.runs("xor", "or"), a ^ b, 0)
    return both | one | (stages.runs("not") & (a == 0))


def shifter(stages: Stages, a: Value, amount: Value) -> Value:
    """A funnel shifter: each direction is a window on a double word."""
    stages.step(2)
    left, keeps_sign, msb = stages.runs("shl"), stages.runs("ashr"), stages.common.msb
    w = stages.wires(too_far=amount > msb)
    w.fill = Mux(keeps_sign & as_signed(a, msb)[-1], (1 << len(a)) - 1, 0)
    rightward = Cat(Mux(keeps_sign, a, as_unsigned(a, msb)), w.fill[1:])
    w.double = Mux(left, a.shift_left(len(a) - 1), rightward)
    w.window = Mux(left, ~amount, amount)[: len(msb)]
    stages.step(2)
    w.coarse = w.double.bit_select(w.window[3:].shift_left(3), len(a) + 7)
    stages.step(2)
    return Mux(w.too_far, w.fill, w.coarse.bit_select(w.window[:3], len(a)))


def absolute(stages: Stages, a: Value) -> Value:
    return negated_if(a[-1], a)


def selector(stages: Stages, condition: Value, a: Value, b: Value) -> Value:
    return Mux(condition.any(), a, b)


def resizer(stages: Stages, a: Value) -> Value:
    """A narrowing cast is only the wrap. For a widening one `msb` is that of its source."""
    msb = stages.common.msb
    stages.common.msb = Mux(stages.runs(*WIDENING), len(a) - 1, msb)
    kept = Mux(stages.runs("zext", "extui", "inttoptr"), as_unsigned(a, msb), a)
    return Mux(stages.runs("sext", "extsi", "int_to_index"), as_signed(a, msb).as_unsigned(), kept)
