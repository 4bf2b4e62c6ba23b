"""Integer intrinsics and arith ops that the array lacks, in terms of those that it has.

These are the usual branch-free bit manipulations, as in LLVM's legalizer.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial, reduce
from itertools import pairwise
from operator import or_

from xdsl.dialects.builtin import IntegerAttr
from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from ...dialects import llvm
from ...dialects.semantics import constant_of, required_type
from .emitter import Emitter, Value
from .members import assemble


def _population(x: Value) -> Value:
    """Adds neighbouring bits, pairs and nibbles, then all bytes with one product."""
    wide = x.resize(-(-x.bits // 8) * 8)
    ones = (1 << wide.bits) // 255
    pairs = wide - (wide.shift_right(1) & 0x55 * ones)
    nibbles = (pairs & 0x33 * ones) + (pairs.shift_right(2) & 0x33 * ones)
    total = (nibbles + nibbles.shift_right(4)) & 0x0F * ones
    return ((total * ones).shift_right(wide.bits - 8) if ones > 1 else total).resize(x.bits)


def _leading_zeros(x: Value) -> Value:
    for step in range((x.bits - 1).bit_length()):
        x |= x.shift_right(1 << step)
    return _population(~x)


def _reversed(x: Value, width: int) -> Value:
    """`x` with its groups of `width` bits in the opposite order."""
    if x.bits & x.bits - 1:
        groups = range(0, x.bits, width)
        moved = ((x.shift_right(k) & (1 << width) - 1) << x.bits - width - k for k in groups)
        return reduce(or_, moved)
    while width < x.bits:
        mask = ((1 << x.bits) - 1) // ((1 << width) + 1)
        x = ((x & mask) << width) | (x.shift_right(width) & mask)
        width *= 2
    return x


def _funnel(high: Value, low: Value, amount: Value, to_left: bool) -> Value:
    bits, known = high.bits, constant_of(amount.ssa)
    if isinstance(known, int):
        left = known % (1 << bits) % bits
        if not left:
            return high if to_left else low
        left = left if to_left else bits - left
        return (high << left) | low.shift_right(bits - left)
    amount = amount.op("remui", bits) if bits & bits - 1 else amount & bits - 1
    rest = bits - 1 - amount  # shifting by 1 and then by this avoids a shift by `bits`
    if to_left:
        return (high << amount) | low.shift_right(1).shift_right(rest)
    return (high << 1 << rest) | low.shift_right(amount)


def _signed_sum(a: Value, b: Value) -> tuple[Value, Value]:
    total = a + b
    return total, ((total ^ a) & (total ^ b)).test("slt", 0)


def _signed_difference(a: Value, b: Value) -> tuple[Value, Value]:
    difference = a - b
    return difference, ((a ^ b) & (difference ^ a)).test("slt", 0)


def _unsigned_sum(a: Value, b: Value) -> tuple[Value, Value]:
    total = a + b
    return total, total.test("ult", a)


def _wide_product(a: Value, b: Value, signed: bool) -> tuple[Value, Value]:
    """The low and high halves."""
    product = a.resize(2 * a.bits, signed) * b.resize(2 * a.bits, signed)
    return product.resize(a.bits), product.shift_right(a.bits).resize(a.bits)


def _checked_product(a: Value, b: Value, signed: bool) -> tuple[Value, Value]:
    low, high = _wide_product(a, b, signed)
    return low, high.test("ne", low >> a.bits - 1 if signed else 0)


def _saturated(a: Value, outcome: tuple[Value, Value]) -> Value:
    """A signed sum or difference overflows in the direction of the sign of `a`."""
    value, overflows = outcome
    return value.unless(overflows, (a >> a.bits - 1) ^ (1 << a.bits - 1) - 1)


def _rounded_quotient(a: Value, b: Value, upward: bool) -> Value:
    quotient = a.op("divsi", b)
    is_short = (a ^ b).test("sge" if upward else "slt", 0) & (quotient * b).test("ne", a)
    return quotient.unless(is_short, quotient + (1 if upward else -1))


def _result_bits(x: Value) -> int:
    return llvm.bits_of(llvm.scalar_of(x.emit.anchor.results[0].type))


def _order(a: Value, b: Value, sign: str) -> Value:
    above, below = (a.test(sign + side, b).resize(_result_bits(a)) for side in ("gt", "lt"))
    return above - below


def _is_in_class(x: Value) -> Value:
    """Bits 0 and 1 of the mask ask for NaNs, and 2 to 9 for the classes from -inf to +inf."""
    mask = x.emit.anchor.properties["bit"]
    assert isinstance(mask, IntegerAttr)
    fraction_bits = required_type(x.ssa, x.emit.anchor).fraction_bits
    sign = 1 << x.bits - 1
    infinity, bits = sign - (1 << fraction_bits), x.as_integer()
    starts = [0, 1, 1 << fraction_bits, infinity, infinity + 1]
    starts += [infinity + (1 << fraction_bits - 1), sign]
    positive, negative = (6, 7, 8, 9, 0, 1), (5, 4, 3, 2, 0, 1)
    found = x.test("false", x)
    for k, (low, high) in enumerate(pairwise(starts)):
        wanted = [mask.value.data >> classes[k] & 1 for classes in (positive, negative)]
        if any(wanted):
            subject = bits & sign - 1 if all(wanted) else bits - sign * wanted[1]
            found |= (subject - low).test("ult", high - low)
    return found


EXPANSIONS: dict[str, Callable[..., Value | Sequence[Value]]] = {
    "arith.addui_extended": _unsigned_sum,
    "arith.ceildivsi": partial(_rounded_quotient, upward=True),
    "arith.ceildivui": lambda a, b: ((a - 1).op("divui", b) + 1).unless(a.test("eq", 0), 0),
    "arith.floordivsi": partial(_rounded_quotient, upward=False),
    "arith.mulsi_extended": partial(_wide_product, signed=True),
    "arith.mului_extended": partial(_wide_product, signed=False),
    **dict.fromkeys(["llvm.intr.ctpop", "math.ctpop"], _population),
    **dict.fromkeys(["llvm.intr.ctlz", "math.ctlz"], _leading_zeros),
    **dict.fromkeys(["llvm.intr.cttz", "math.cttz"], lambda x: _population(~x & x - 1)),
    "llvm.intr.bitreverse": partial(_reversed, width=1),
    "llvm.intr.bswap": partial(_reversed, width=8),
    "llvm.intr.fshl": partial(_funnel, to_left=True),
    "llvm.intr.fshr": partial(_funnel, to_left=False),
    "llvm.intr.is.fpclass": _is_in_class,
    "llvm.intr.scmp": partial(_order, sign="s"),
    "llvm.intr.ucmp": partial(_order, sign="u"),
    "llvm.intr.sadd.sat": lambda a, b: _saturated(a, _signed_sum(a, b)),
    "llvm.intr.ssub.sat": lambda a, b: _saturated(a, _signed_difference(a, b)),
    "llvm.intr.uadd.sat": lambda a, b: a.op("minui", ~b) + b,
    "llvm.intr.usub.sat": lambda a, b: a.op("maxui", b) - b,
    "llvm.intr.sadd.with.overflow": _signed_sum,
    "llvm.intr.ssub.with.overflow": _signed_difference,
    "llvm.intr.smul.with.overflow": partial(_checked_product, signed=True),
    "llvm.intr.uadd.with.overflow": _unsigned_sum,
    "llvm.intr.usub.with.overflow": lambda a, b: (a - b, a.test("ult", b)),
    "llvm.intr.umul.with.overflow": partial(_checked_product, signed=False),
}


class ExpandIntegerOp(RewritePattern):
    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if op.name in EXPANSIONS:
            expand_integer_op(op, rewriter)


def expand_integer_op(op: Operation, rewriter: PatternRewriter | None = None) -> None:
    """Replaces an op that `EXPANSIONS` names."""
    emit = Emitter(op, rewriter)
    made = EXPANSIONS[op.name](*emit.operands)
    values = [made] if isinstance(made, Value) else list(made)
    if len(values) > len(op.results):
        values = [assemble(emit, op.results[0].type, values)]
    emit.replace(*values)
