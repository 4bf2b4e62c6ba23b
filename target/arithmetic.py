"""Bit-exact scalar arithmetic. Each builder turns a signature into a function of payloads."""

from __future__ import annotations

import math
import operator
from array import array
from collections.abc import Callable, Hashable
from typing import TypeAlias

from .float_formats import (
    double_bits,
    double_from_bits,
    narrowed_nan,
    pack_floats,
    rounder,
    unpack_floats,
)
from .types import F64, I64, Payload, Signature, ValueType

Function: TypeAlias = Callable[..., Payload]
Arithmetic: TypeAlias = Callable[[Signature], Function]


class Trap(Exception):
    """An op met sources for which it has no result, such as a divisor of zero."""


def _bias(bits: int) -> int:
    """What moves a payload to the range from 0. An i1 is already there."""
    return 1 << bits - 1 if bits > 1 else 0


def wrap(value: int, bits: int) -> int:
    """The payload whose low `bits` are those of `value`."""
    return (value + _bias(bits) & (1 << bits) - 1) - _bias(bits)


def fit(value: Payload, type: ValueType) -> Payload:
    """`value` as a payload of `type`: wrapped or rounded, in each lane of a vector."""
    if type.lanes:
        return tuple(fit(lane, type.element) for lane in value)
    if type.kind != "float":
        return wrap(value, type.bits)
    if type.bits == 64:
        return float(value)
    return rounder(type)(value) if value == value else narrowed_nan(value, type)


def integer(compute: Function) -> Arithmetic:
    """`compute` on signed sources, wrapped to the result's width."""

    def build(signature: Signature) -> Function:
        bias, mask = _bias(signature.result.bits), (1 << signature.result.bits) - 1
        if signature.sources[0].bits == 1:  # as a signed number, a set i1 is -1
            return lambda *bits: (compute(*(-bit for bit in bits)) + bias & mask) - bias
        if len(signature.sources) == 2:
            return lambda a, b: (compute(a, b) + bias & mask) - bias
        return lambda *sources: (compute(*sources) + bias & mask) - bias

    return build


def unsigned(compute: Function) -> Arithmetic:
    """`compute` on unsigned sources, wrapped to the result's width."""

    def build(signature: Signature) -> Function:
        bias, mask = _bias(signature.result.bits), (1 << signature.result.bits) - 1
        read = (1 << signature.sources[0].bits) - 1
        if len(signature.sources) == 2:
            return lambda a, b: (compute(a & read, b & read) + bias & mask) - bias
        return lambda *sources: (compute(*(s & read for s in sources)) + bias & mask) - bias

    return build


def nan_of(a: float, b: float) -> float:
    """The NaN that arithmetic on two sources gives: the first NaN among them, quieted, or else the
    negative quiet NaN with no payload. Processors and compilers differ here, so none is asked."""
    bits = double_bits(a) if a != a else double_bits(b) if b != b else -1 << 52
    return double_from_bits(bits | 1 << 51)


def floating(compute: Function) -> Arithmetic:
    """`compute` in double precision, rounded to the result's type."""

    def build(signature: Signature) -> Function:
        rounded = rounder(signature.result)
        if len(signature.sources) != 2:
            if signature.result.bits == 64:
                return compute
            return lambda *sources: rounded(compute(*sources))

        def double(a: float, b: float) -> Payload:
            result = compute(a, b)
            return result if result == result else nan_of(a, b)

        def single(a: float, b: float) -> Payload:
            result = compute(a, b)
            return array("f", (result,))[0] if result == result else nan_of(a, b)

        if signature.result.is_half:
            return lambda a, b: rounded(double(a, b))
        return double if signature.result.bits == 64 else single

    return build


def exact(compute: Function) -> Arithmetic:
    """`compute` as it is, for results that need no wrapping or rounding."""
    return lambda _: compute


def chained(first: Function, second: Function) -> Arithmetic:
    """`second(first(a, b), c)` on floats, rounded after each step like the two separate ops."""

    def build(signature: Signature) -> Function:
        pair = Signature(signature.sources[:2], signature.result)
        inner, outer = floating(first)(pair), floating(second)(pair)
        return lambda a, b, c: outer(inner(a, b), c)

    return build


def shift(compute: Callable[[int, int], int], read: Callable[[Function], Arithmetic]) -> Arithmetic:
    """A shift, which moves every bit out when its amount is the width or more."""

    def build(signature: Signature) -> Function:
        bits = signature.result.bits
        return read(lambda a, n: compute(a, n if 0 <= n < bits else bits))(signature)

    return build


def quotient(a: int, b: int) -> int:
    if not b:
        raise Trap("division by zero")
    return a // b if (a < 0) == (b < 0) else -(-a // b)


def remainder(a: int, b: int) -> int:
    return a - b * quotient(a, b)


def float_quotient(a: float, b: float) -> float:
    return a / b if b else a * math.copysign(math.inf, b)


def extreme(pick: Function) -> Arithmetic:
    """`min` or `max` of floats, with -0 below +0. The `*num` kinds pass over a NaN."""

    def build(signature: Signature) -> Function:
        spreads_nan = signature.kind.endswith("imum")

        def compute(a: float, b: float) -> Payload:
            if a != a or b != b:
                return a if (a != a) == spreads_nan else b
            return pick(a, b, key=lambda x: math.copysign(1, x)) if a == b else pick(a, b)

        return compute

    return build


INT_COMPARISONS = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")
FLOAT_COMPARISONS = (
    *("false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord"),
    *("ueq", "ugt", "uge", "ult", "ule", "une", "uno", "true"),
)
_OPPOSITES = {
    "icmp": [("eq", "ne"), ("slt", "sge"), ("sle", "sgt"), ("ult", "uge"), ("ule", "ugt")],
    "fcmp": [
        *[("oeq", "une"), ("one", "ueq"), ("ord", "uno"), ("true", "false")],
        *[("olt", "uge"), ("ole", "ugt"), ("ogt", "ule"), ("oge", "ult")],
    ],
}


def opposite_kind(name: str, kind: str) -> str:
    """The kind of `icmp` or `fcmp` that holds exactly where this one does not."""
    return next(a if b == kind else b for a, b in _OPPOSITES[name] if kind in (a, b))


def mirrored_kind(kind: str) -> str:
    """The kind of comparison that gives the same answer with its operands swapped."""
    return kind[:-2] + {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le"}.get(kind[-2:], kind[-2:])


def compare_ints(signature: Signature) -> Function:
    test = getattr(operator, signature.kind[-2:])
    if signature.kind[0] == "u":
        return unsigned(test)(signature)
    if signature.sources[0].bits == 1:
        return integer(test)(signature)
    return lambda a, b: 1 if test(a, b) else 0


def compare_floats(signature: Signature) -> Function:
    kind = signature.kind
    on_nan = int(kind[0] in "ut")
    if kind in ("false", "ord", "uno", "true"):
        otherwise = int(kind in ("ord", "true"))
        return lambda a, b: on_nan if a != a or b != b else otherwise
    test = getattr(operator, kind[1:])
    return lambda a, b: on_nan if a != a or b != b else int(test(a, b))


def _to_float(signature: Signature) -> Function:
    bits, rounded = signature.sources[0].bits, rounder(signature.result)

    def convert(payload: int) -> float:
        if signature.kind == "uitofp":
            value = payload & (1 << bits) - 1
        else:
            value = -payload if bits == 1 else payload
        if signature.result.bits == 64:
            return float(value)
        # Keep a sticky bit, so that going through a double does not round twice.
        excess = max(0, value.bit_length() - 50)
        sticky = value >> excess << excess != value
        return rounded(float((value >> excess | sticky) << excess))

    return convert


def _to_int(signature: Signature) -> Function:
    bits = signature.result.bits
    return lambda value: wrap(int(value), bits) if math.isfinite(value) else 0


def to_bits(value: Payload, type: ValueType) -> int:
    """The unsigned number with the bits of `value`; lane 0 of a vector is lowest."""
    if type.lanes:
        return sum(to_bits(lane, type.element) << k * type.bits for k, lane in enumerate(value))
    if type.kind == "float":
        return int.from_bytes(pack_floats((value,), type), "little")
    return int(value) & (1 << type.bits) - 1


def from_bits(bits: int, type: ValueType) -> Payload:
    """The inverse of `to_bits`. Bits above the type's width are dropped."""
    if type.lanes:
        return tuple(from_bits(bits >> k * type.bits, type.element) for k in range(type.lanes))
    if type.kind != "float":
        return wrap(bits, type.bits)
    raw = (bits & (1 << type.bits) - 1).to_bytes(type.size, "little")
    return unpack_floats(raw, type)[0]


def _bitcast(signature: Signature) -> Function:
    # Math functions are full of the first two.
    if (signature.sources[0], signature.result) == (F64, I64):
        return double_bits
    if (signature.sources[0], signature.result) == (I64, F64):
        return double_from_bits
    return lambda value: from_bits(to_bits(value, signature.sources[0]), signature.result)


sign_extend = integer(operator.pos)
zero_extend = unsigned(operator.pos)

CASTS: dict[str, Arithmetic] = {
    "trunc": sign_extend,
    "index_to_int": sign_extend,
    "int_to_index": sign_extend,
    "extsi": sign_extend,
    "extui": zero_extend,
    "ptrtoint": zero_extend,
    "inttoptr": zero_extend,
    "sitofp": _to_float,
    "uitofp": _to_float,
    "fptosi": _to_int,
    "fptoui": _to_int,
    "fpext": floating(lambda x: x * 1.0),  # a conversion quiets a NaN, as arithmetic does
    "fptrunc": floating(float),
    "bitcast": _bitcast,
}


def cast(signature: Signature) -> Function:
    return CASTS[signature.kind](signature)


def lanewise(arithmetic: Arithmetic, signature: Signature) -> Function:
    """A scalar op on each lane. A scalar source serves every lane."""
    scalars = tuple(source.element for source in signature.sources)
    compute = arithmetic(Signature(scalars, signature.result.element, signature.kind))
    lanes, is_vector = signature.result.lanes, [s.lanes > 0 for s in signature.sources]
    return lambda *sources: tuple(
        map(compute, *(s if v else (s,) * lanes for s, v in zip(sources, is_vector, strict=True)))
    )


def sum_lanes(signature: Signature) -> Function:
    """Floats are added in order, as doubles. Python's `sum` would differ by its version."""
    if signature.result.kind != "float":
        return lambda vector: fit(sum(vector), signature.result)
    add = floating(operator.add)(Signature((F64, F64), F64))

    def total(vector: tuple[float, ...]) -> Payload:
        so_far = 0.0
        for lane in vector:
            so_far = add(so_far, lane)
        return fit(so_far, signature.result)

    return total


def extract_lane(vector: tuple[Payload, ...], lane: int) -> Payload:
    return vector[lane % len(vector)]


def insert_lane(vector: tuple[Payload, ...], value: Payload, lane: int) -> Payload:
    return tuple(value if k == lane else old for k, old in enumerate(vector))


def slice_lanes(signature: Signature) -> Function:
    """From a vector and a first lane, as many lanes as the result has."""
    lanes = range(signature.result.lanes)
    return lambda vector, first: tuple(extract_lane(vector, first + k) for k in lanes)


def concatenate(*parts: Payload) -> Payload:
    """The lanes of vectors or scalars, side by side."""
    return tuple(lane for part in parts for lane in (part if isinstance(part, tuple) else (part,)))


def identity_of(payload: Payload) -> Hashable:
    """Equal for two payloads of one type only if all their bits are. `==` would take 0.0 for -0.0,
    and `repr` one NaN for another."""
    if isinstance(payload, tuple):
        return tuple(map(identity_of, payload))
    return (double_bits(payload),) if isinstance(payload, float) else payload
