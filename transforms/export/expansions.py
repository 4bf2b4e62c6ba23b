"""Ops on words and f32, written with simpler ones. Each gives the bits that the op table does.

A formula may use ops that are expanded in turn.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

from ...target.arithmetic import FLOAT_COMPARISONS, opposite_kind
from .builder import Word

SIGN, _INFINITY = 1 << 31, 0xFF << 23
_FRACTION, _HIDDEN_BIT = (1 << 23) - 1, 1 << 23
_MAGIC, _MAGIC_BITS = 1.5 * 2**23, 0x4B400000
"""An f32 whose last place is 1, so a small integer adds to its bits as it does to its value."""


def _ashr(x: Word, amount: Word) -> Word:
    if amount.known == 31:
        return 0 - x.shift_right(31)
    if amount.known is not None and 0 <= amount.known < 31:
        return (x ^ SIGN).shift_right(amount) - (SIGN >> int(amount.known))
    signs = x >> 31
    return (x ^ signs).shift_right(amount) ^ signs


def _udiv(a: Word, b: Word) -> Word:
    """By signed division of half the dividend, after which the quotient is at most 1 short."""
    half = (a & (b >> 31 ^ -1)).shift_right(1)
    quotient = half.op("div", b) << 1
    return quotient + (a - quotient * b).test("uge", b).as_word()


def _extreme(kind: str, a: Word, b: Word) -> Word:
    return a.where(a.test(kind, b), b)


def _magnitude(x: Word) -> Word:
    return x.as_word() & SIGN - 1


def _is_nan(x: Word) -> Word:
    return _magnitude(x).test("ugt", _INFINITY)


def _rank(x: Word) -> Word:
    """A signed integer that is ordered as the floats are. Both zeros give 0."""
    return _magnitude(x).where(x.as_word().test("sge", 0), 0 - _magnitude(x))


def _fcmp(kind: str, a: Word, b: Word) -> Word:
    if kind[0] in "ut":
        return _fcmp(opposite_kind("fcmp", kind), a, b).op("not")
    ordered = _magnitude(a).test("ule", _INFINITY) & _magnitude(b).test("ule", _INFINITY)
    if kind in ("ord", "false"):
        return ordered & (kind == "ord")
    relation = kind[1:] if kind in ("oeq", "one") else f"s{kind[1:]}"
    return _rank(a).test(relation, _rank(b)) & ordered


def _float_extreme(kind: str, spreads_nan: bool, a: Word, b: Word) -> Word:
    def rank(x: Word) -> Word:  # with -0 below +0
        return x.as_word().where(x.as_word().test("sge", 0), x.as_word() ^ SIGN - 1)

    chosen = a.where(rank(a).test(kind, rank(b)), b)
    if_a_is_nan, if_b_is_nan = (a, b) if spreads_nan else (b, a)
    return if_a_is_nan.where(_is_nan(a), if_b_is_nan.where(_is_nan(b), chosen))


def _to_float(is_signed: bool, n: Word) -> Word:
    """Each half converts exactly, so only their sum is rounded."""
    halves = n >> 16 if is_signed else n.shift_right(16), n & 0xFFFF
    high, low = ((half + _MAGIC_BITS).as_float() - _MAGIC for half in halves)
    return high * 65536.0 + low


def _to_int(x: Word) -> Word:
    """A shift by 32 or more gives 0. So one of the two does, unless both are by nothing."""
    bits = x.as_word()
    exponent, significand = bits.shift_right(23) & 0xFF, bits & _FRACTION | _HIDDEN_BIT
    size = significand.shift_right(150 - exponent) | significand << exponent - 150
    return size.where(bits.test("sge", 0), 0 - size)


def _normalized(x: Word) -> tuple[Word, Word]:
    """The significand, from 2^23 up, and the biased exponent of a finite float that is not 0."""
    is_subnormal = _magnitude(x).test("ult", _HIDDEN_BIT)
    bits = _magnitude(x * 2.0**24).where(is_subnormal, _magnitude(x))
    return bits & _FRACTION | _HIDDEN_BIT, bits.shift_right(23) - is_subnormal.as_word() * 24


def _fdiv(a: Word, b: Word) -> Word:
    """Long division of the significands, 7 bits at a time, rounded to nearest and even."""
    if b.known and abs(math.frexp(b.known)[0]) == 0.5 and abs(b.known) >= 2.0**-127:
        return a * (1 / float(b.known))
    (rest, exponent), (divisor, other) = _normalized(a), _normalized(b)
    is_less = rest.test("ult", divisor).as_word()
    exponent, rest = exponent - other - is_less + 126, (rest << is_less) - divisor
    quotient = rest.like(1)
    for count in (7, 7, 7, 4):
        digit = (rest << count).op("div", divisor)
        quotient, rest = (quotient << count) + digit, (rest << count) - digit * divisor
    # The quotient has 26 bits, and then a sticky one. A subnormal result drops more than 3 of them.
    quotient, field = quotient << 1 | rest.test("ne", 0).as_word(), exponent.op("smax", 0)
    dropped = (field - exponent + 3).op("umin", 30)
    half = (rest.like(1) << dropped - 1) - 1 + (quotient.shift_right(dropped) & 1)
    size = (field.op("umin", 255) << 23) + (quotient + half).shift_right(dropped)
    finite = (size.op("umin", _INFINITY) | (a.as_word() ^ b.as_word()) & SIGN).as_float()
    # With a zero, an infinity or a NaN, a product with such a reciprocal gives the quotient.
    is_plain = [(_magnitude(x) - 1).test("ult", _INFINITY - 1) for x in (a, b)]
    reciprocal = b.where(is_plain[1] | _is_nan(b), (b.as_word() ^ _INFINITY).as_float())
    return finite.where(is_plain[0] & is_plain[1], a * reciprocal)


EXPANSIONS: dict[tuple[str, str], Callable[..., Word]] = {
    ("mul_add", ""): lambda a, b, c: a * b + c,
    ("fmul_fadd", ""): lambda a, b, c: a * b + c,
    ("fadd_fadd", ""): lambda a, b, c: a + b + c,
    ("rem", ""): lambda a, b: a - a.op("div", b) * b,
    ("udiv", ""): _udiv,
    ("urem", ""): lambda a, b: a - a.op("udiv", b) * b,
    ("ashr", ""): _ashr,
    ("smin", ""): partial(_extreme, "sle"),
    ("smax", ""): partial(_extreme, "sge"),
    ("umin", ""): partial(_extreme, "ult"),
    ("umax", ""): partial(_extreme, "ugt"),
    ("abs", ""): lambda x: x.where(x.test("sge", 0), 0 - x),
    ("fneg", ""): lambda x: (x.as_word() ^ SIGN).as_float(),
    ("fabs", ""): lambda x: _magnitude(x).as_float(),
    ("fdiv", ""): _fdiv,
    **{("fcmp", kind): partial(_fcmp, kind) for kind in FLOAT_COMPARISONS},
    ("fmin", "minnum"): partial(_float_extreme, "sle", False),
    ("fmin", "minimum"): partial(_float_extreme, "sle", True),
    ("fmax", "maxnum"): partial(_float_extreme, "sge", False),
    ("fmax", "maximum"): partial(_float_extreme, "sge", True),
    ("cast", "sitofp"): partial(_to_float, True),
    ("cast", "uitofp"): partial(_to_float, False),
    ("cast", "fptosi"): _to_int,
    ("cast", "fptoui"): _to_int,
}
"""By an op's name and kind."""
