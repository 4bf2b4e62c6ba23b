"""The f32 circuits: IEEE 754 with subnormals, rounding to nearest even, and the op table's NaNs."""

from __future__ import annotations

from amaranth.hdl import Cat, Const, Mux, Value

from .integer import as_signed, as_unsigned, divide, multiply, negated_if
from .stages import Stages

_BIAS, _FRACTION = 127, 23
_INFINITY, _QUIET, _SIGN = 0x7F800000, 0x00400000, 0x80000000
_DEFAULT_NAN = _SIGN | _INFINITY | _QUIET


def is_nan(x: Value) -> Value:
    return x[23:31].all() & x[:23].any()


def is_zero(x: Value) -> Value:
    return x[:31] == 0


def _is_infinite(x: Value) -> Value:
    return x[:31] == _INFINITY


def _significand(x: Value) -> Value:
    return Cat(x[:23], x[23:31].any())


def _exponent(x: Value) -> Value:
    """Biased. That of a subnormal number is 1."""
    return x[23:31] | (x[23:31] == 0)


def _special(a: Value, b: Value, invalid: Value, otherwise: Value) -> Value:
    """The first NaN among the sources, quieted; else the default NaN if the op is `invalid`."""
    passed = Mux(is_nan(a), a[:32], b[:32]) | _QUIET
    return Mux(is_nan(a) | is_nan(b), passed, Mux(invalid, _DEFAULT_NAN, otherwise))


def _shift_sticky(value: Value, amount: Value) -> Value:
    """A shift to the right whose lowest bit says whether any ones were lost. It takes 32 bits."""
    amount = Mux(amount[5:].any(), 31, amount[:5])
    lost = value & ~(Const(-1, len(value)) << amount)
    return (value >> amount) | lost.any()


def _normalize(
    stages: Stages, value: Value, most: int, room: Value | None = None
) -> tuple[Value, Value]:
    """Shifts out up to `most` leading zeros, but no more than `room`. Gives their number too."""
    w = stages.wires(value=value, count=Const(0, 0))
    if room is not None:
        w.room = Mux(room[most.bit_length() :].any(), -1, room)[: most.bit_length()]
        w.ample = Const(0)
    for k in reversed(range(most.bit_length())):
        stages.step(1)
        w.shifts = w.value[-(1 << k) :] == 0
        if room is not None:  # compares the count with the room bit by bit, from the top
            w.shifts &= w.ample | w.room[k]
            w.ample |= w.room[k] & ~w.shifts
        w.value = Mux(w.shifts, w.value.shift_left(1 << k)[: len(value)], w.value)
        w.count = Cat(w.shifts, w.count)
    return w.value, w.count


def _round(stages: Stages, value: Value, exponent: Value, zeros: int) -> Value:
    """The magnitude nearest to `value`, which has up to `zeros` leading zeros unless it is 0.

    `exponent` is the biased one of the value's top bit, less one, since the leading one of a normal
    significand is added to it. Where it is negative, the result is subnormal.
    """
    w = stages.wires(exponent=exponent)
    may_underflow = exponent.shape().signed
    room = Mux(exponent[-1], 0, exponent[:-1]) if may_underflow else exponent
    value, w.count = _normalize(stages, value, zeros, room)
    w.value = Cat(value[:-25].any(), value[-25:])  # sticky bit, guard bit and significand
    if may_underflow:
        stages.step(4)
        w.value = _shift_sticky(w.value, Mux(w.exponent[-1], (-w.exponent).as_unsigned(), 0))
    stages.step(4)
    sticky, guard, significand = w.value[0], w.value[1], w.value[2:]
    field = Mux(significand[-1], (w.exponent - w.count)[:9], 0)
    # A carry out of the significand lands in the exponent, which is what it should do.
    w.total = Cat(significand[:-1], field + significand[-1]) + (guard & (sticky | significand[0]))
    return Mux(w.total[_FRACTION:] >= 255, _INFINITY, w.total[:31])


def _add(stages: Stages, a: Value, b: Value, subtracts: Value) -> Value:
    w = stages.wires(a=a[:32], b=b[:32], subtracts=subtracts)
    stages.step(4)
    addend = Cat(w.b[:31], w.b[31] ^ w.subtracts)
    w.swaps, w.opposed = w.a[:31] < w.b[:31], w.a[31] ^ addend[31]
    w.large, w.small = Mux(w.swaps, addend, w.a), Mux(w.swaps, w.a, addend)
    w.is_special = w.large[23:31].all()
    w.special = _special(w.a, w.b, w.opposed & _is_infinite(w.small), w.large)
    stages.step(5)
    w.exponent, w.sign = _exponent(w.large), w.large[31]
    w.augend = _significand(w.large).shift_left(3)
    distance = (w.exponent - _exponent(w.small))[:8]
    w.aligned = _shift_sticky(_significand(w.small).shift_left(3), distance)
    stages.step(4)
    w.total = (w.augend + Mux(w.opposed, ~w.aligned | 1 << 27, w.aligned) + w.opposed)[:28]
    w.sign &= ~w.opposed | w.total.any()  # x - x is +0
    magnitude = _round(stages, w.total, w.exponent, zeros=27)
    return Mux(w.is_special, w.special, Cat(magnitude, w.sign))


def float_adder(stages: Stages, a: Value, b: Value) -> Value:
    return _add(stages, a, b, stages.runs("fsub"))


def float_sign(stages: Stages, a: Value) -> Value:
    return Cat(a[:31], ~a[31] & stages.runs("fneg"))


def float_multiplier(stages: Stages, a: Value, b: Value) -> Value:
    w = stages.wires(sign=a[31] ^ b[31], is_special=a[23:31].all() | b[23:31].all())
    w.special = _special(a, b, is_zero(a) | is_zero(b), Cat(Const(_INFINITY, 31), w.sign))
    w.exponent = _exponent(a) + _exponent(b) - _BIAS
    product = multiply(stages, _significand(a), _significand(b), Const(0, 48))
    # Only the product of two subnormal numbers has more leading zeros, and that underflows.
    magnitude = _round(stages, product, w.exponent, zeros=25)
    return Mux(w.is_special, w.special, Cat(magnitude, w.sign))


def float_divider(stages: Stages, a: Value, b: Value) -> Value:
    w = stages.wires(sign=a[31] ^ b[31], divisor=_significand(b))
    w.is_special = a[23:31].all() | b[23:31].all() | is_zero(b)
    invalid = (is_zero(a) & is_zero(b)) | (_is_infinite(a) & _is_infinite(b))
    w.special = _special(a, b, invalid, Cat(Mux(_is_infinite(b), 0, _INFINITY), w.sign))
    w.exponent = _exponent(a) - _exponent(b) + (_BIAS - 1)
    w.dividend, w.dividend_zeros = _normalize(stages, _significand(a), 23)
    w.divisor, divisor_zeros = _normalize(stages, w.divisor, 23)
    w.exponent = (w.exponent - w.dividend_zeros + divisor_zeros)[:10].as_signed()
    # The quotient is between 1/2 and 2, so 26 bits of it hold a significand and a guard bit.
    quotient, remainder = divide(stages, w.dividend[1:], w.dividend[0].shift_left(25), w.divisor)
    magnitude = _round(stages, Cat(remainder.any(), quotient), w.exponent, zeros=1)
    return Mux(w.is_special, w.special, Cat(magnitude, w.sign))


def float_add_add(stages: Stages, a: Value, b: Value, c: Value) -> Value:
    w = stages.wires(c=c[:32])
    return _add(stages, _add(stages, a, b, Const(0)), w.c, Const(0))


def float_multiply_add(stages: Stages, a: Value, b: Value, c: Value) -> Value:
    """Rounds the product too, as the two separate ops would."""
    w = stages.wires(c=c[:32])
    return _add(stages, float_multiplier(stages, a, b), w.c, Const(0))


def to_float(stages: Stages, a: Value) -> Value:
    stages.step(4)
    msb, is_signed = stages.common.msb, stages.runs("sitofp")
    stages.common.msb = Const(31, len(msb))
    w = stages.wires(sign=is_signed & as_signed(a, msb)[-1])
    magnitude = as_unsigned(negated_if(w.sign, a), msb)
    return Cat(_round(stages, magnitude, Const(_BIAS + len(a) - 2), zeros=len(a) - 1), w.sign)


def to_integer(stages: Stages, a: Value) -> Value:
    """Rounds towards zero and wraps. An infinity or a NaN gives 0, as all its bits shift out."""
    stages.step(4)
    w = stages.wires(sign=a[31], power=a[23:31] - _BIAS)
    shifted = (Cat(a[:23], 1) << w.power[:7])[_FRACTION:][: len(a)]
    w.magnitude = Mux(w.power[7:].any(), 0, shifted)
    stages.step(4)
    return negated_if(w.sign, w.magnitude)
