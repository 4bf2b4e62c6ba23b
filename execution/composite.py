"""Ops that the array lacks. Passes expand them; here they have their defining meaning."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import reduce
from typing import TypeAlias

from xdsl.ir import Operation, SSAValue

from ..dialects.neura import int_attribute
from ..dialects.semantics import required_type
from ..target.arithmetic import (
    Arithmetic,
    Function,
    Trap,
    exact,
    lanewise,
    to_bits,
    wrap,
)
from ..target.float_formats import largest_exponent
from ..target.ops import evaluator
from ..target.types import F64, Signature
from .scope import Scope, Step, handles

_Meaning: TypeAlias = Callable[..., int]
"""From the width and the sources, unsigned, to the result before it wraps."""


def _signed(bits: int, value: int) -> int:
    return value - (value >> bits - 1 << bits)


def _floor_quotient(a: int, b: int) -> int:
    if not b:
        raise Trap("division by zero")
    return a // b


def _saturated(bits: int, value: int) -> int:
    return max(-(1 << bits - 1), min(value, (1 << bits - 1) - 1))


def _power(bits: int, base: int, exponent: int) -> int:
    return pow(base, abs(exponent), 1 << bits) if exponent >= 0 or abs(base) == 1 else 0


def _order(a: int, b: int) -> int:
    return (a > b) - (a < b)


_MEANINGS: list[tuple[_Meaning, tuple[str, ...]]] = [
    (
        lambda n, a, b: _floor_quotient(_signed(n, a), _signed(n, b)),
        ("arith.floordivsi", "index.floordivs"),
    ),
    (
        lambda n, a, b: -_floor_quotient(-_signed(n, a), _signed(n, b)),
        ("arith.ceildivsi", "index.ceildivs"),
    ),
    (lambda n, a, b: -_floor_quotient(-a, b), ("arith.ceildivui", "index.ceildivu")),
    (lambda n, a, b: _power(n, _signed(n, a), _signed(n, b)), ("math.ipowi",)),
    (lambda n, a: a.bit_count(), ("math.ctpop", "llvm.intr.ctpop")),
    (lambda n, a: n - a.bit_length(), ("math.ctlz", "llvm.intr.ctlz")),
    (lambda n, a: (a & -a).bit_length() - 1 if a else n, ("math.cttz", "llvm.intr.cttz")),
    (lambda n, a: int.from_bytes(a.to_bytes(n // 8, "big"), "little"), ("llvm.intr.bswap",)),
    (lambda n, a: int(f"{a:0{n}b}"[::-1], 2), ("llvm.intr.bitreverse",)),
    (lambda n, a, b, k: (a << n | b) << k % n >> n, ("llvm.intr.fshl",)),
    (lambda n, a, b, k: (a << n | b) >> k % n, ("llvm.intr.fshr",)),
    (lambda n, a, b: _saturated(n, _signed(n, a) + _signed(n, b)), ("llvm.intr.sadd.sat",)),
    (lambda n, a, b: _saturated(n, _signed(n, a) - _signed(n, b)), ("llvm.intr.ssub.sat",)),
    (lambda n, a, b: min(a + b, (1 << n) - 1), ("llvm.intr.uadd.sat",)),
    (lambda n, a, b: max(a - b, 0), ("llvm.intr.usub.sat",)),
    (lambda n, a, b: _order(_signed(n, a), _signed(n, b)), ("llvm.intr.scmp",)),
    (lambda n, a, b: _order(a, b), ("llvm.intr.ucmp",)),
]

_OVERFLOWING = {
    f"llvm.intr.{sign}{name}.with.overflow": (sign == "s", compute)
    for sign in "su"
    for name, compute in (("add", int.__add__), ("sub", int.__sub__), ("mul", int.__mul__))
}

_EXTENDED: dict[str, _Meaning] = {
    "arith.addui_extended": lambda n, a, b: a + b,
    "arith.mului_extended": lambda n, a, b: a * b,
    "arith.mulsi_extended": lambda n, a, b: _signed(n, a) * _signed(n, b),
}

_ROWS = ("mul", "and", "or", "xor", "smin", "smax", "umin", "umax", "fadd", "fmul", "fmin", "fmax")
_REDUCTIONS = {
    **{f"llvm.intr.vector.reduce.{name}": (name, "") for name in _ROWS},
    "llvm.intr.vector.reduce.fminimum": ("fmin", "minimum"),
    "llvm.intr.vector.reduce.fmaximum": ("fmax", "maximum"),
}

_BY_NAME = {name: meaning for meaning, names in _MEANINGS for name in names}


def _plain(op: Operation, scope: Scope) -> Step:
    meaning = _BY_NAME[op.name]

    def build(signature: Signature) -> Function:
        bits, mask = signature.sources[0].bits, (1 << signature.sources[0].bits) - 1
        return lambda *sources: wrap(
            meaning(bits, *(source & mask for source in sources)), signature.result.bits
        )

    return _lanewise_step(build, op, op.results[0], scope)


def _lanewise_step(build: Arithmetic, op: Operation, result: SSAValue, scope: Scope) -> Step:
    sources = tuple(required_type(value, op) for value in op.operands)
    signature = Signature(sources, required_type(result, op))
    function = lanewise(build, signature) if signature.result.lanes else build(signature)
    return scope.apply(function, op.operands, result)


def _extended(op: Operation, scope: Scope) -> Step:
    """Gives the low half of the exact result, and then the high half."""
    meaning, bits = _EXTENDED[op.name], required_type(op.operands[0], op).bits
    mask = (1 << bits) - 1

    def half(shift: int) -> Arithmetic:
        return lambda signature: (
            lambda a, b: wrap(meaning(bits, a & mask, b & mask) >> shift, signature.result.bits)
        )

    low, high = (_lanewise_step(half(r.index * bits), op, r, scope) for r in op.results)
    return lambda frame: (low(frame), high(frame))


def _float_class(op: Operation, scope: Scope) -> Step:
    """Bits 0 and 1 of the mask ask for NaNs, and 2 to 9 for the classes from -inf to +inf."""
    mask = int_attribute(op, "bit") or 0
    least_normal = 2.0 ** (1 - largest_exponent(required_type(op.operands[0], op)))

    def is_in_class(x: float) -> int:
        if math.isnan(x):
            return mask >> (to_bits(x, F64) >> 51 & 1) & 1  # the quiet bit
        size = (x != 0) + (abs(x) >= least_normal) + math.isinf(x)
        return mask >> (5 - size if math.copysign(1, x) < 0 else 6 + size) & 1

    return _lanewise_step(exact(is_in_class), op, op.results[0], scope)


def _overflowing(op: Operation, scope: Scope) -> Step:
    (is_signed, compute), bits = _OVERFLOWING[op.name], required_type(op.operands[0], op).bits

    def read(value: int) -> int:
        unsigned = value & (1 << bits) - 1
        return _signed(bits, unsigned) if is_signed else unsigned

    def function(a: int, b: int) -> tuple[int, int]:
        whole = compute(read(a), read(b))
        return wrap(whole, bits), int(read(whole) != whole)

    return scope.apply(function, op.operands, op.results[0])


def _reduction(op: Operation, scope: Scope) -> Step:
    type = required_type(op.results[0], op)
    name, kind = _REDUCTIONS[op.name]
    combine = evaluator(name, Signature((type, type), type, kind))
    # The float sum and product take a value to start from, before the vector.
    return scope.apply(
        lambda *sources: reduce(combine, sources[-1], *sources[:-1]), op.operands, op.results[0]
    )


def register(dialect: str) -> None:
    """Gives handlers to the composite ops of one dialect."""
    for names, handler in (
        (list(_BY_NAME), _plain),
        (list(_OVERFLOWING), _overflowing),
        (list(_EXTENDED), _extended),
        (list(_REDUCTIONS), _reduction),
        (["llvm.intr.is.fpclass"], _float_class),
    ):
        handles(*(name for name in names if name.startswith(f"{dialect}.")))(handler)
