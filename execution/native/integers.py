"""Python's unbounded integers, as LLVM values.

Each knows the interval that it lies in, and is written only when some of its bits are needed, at
that width (demanded bits). So `(a + b + bias & mask) - bias` on two i32 becomes one `add i32`.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

from ..memory import object_of
from .code import Code, Condition, Untranslatable

Integer: TypeAlias = Any
"""An `Int`, or a Python int where the value is known while compiling."""
_Term: TypeAlias = tuple[str, int]
"""An operand and a constant to add to it. Constants that cancel are so never written."""

_MAX_WIDTH = 1024
_UNBOUNDED = 1 << 2 * _MAX_WIDTH
_MAX_DEPTH = 24
"""Longer chains are written out, so that Python's stack can follow them."""


def _operator(compute: Callable[[Integer, Integer], Integer]) -> tuple[Any, Any]:
    """The method of a binary operator, and the reflected one."""

    def forward(self: Int, other: Any) -> Any:
        return compute(self, other) if isinstance(other, Int | int) else NotImplemented

    def reflected(self: Int, other: Any) -> Any:
        return compute(other, self) if isinstance(other, int) else NotImplemented

    return forward, reflected


class Int:
    """An integer from `low` to `high`. `term(width)` writes the code of its low bits."""

    def __init__(
        self, code: Code, low: int, high: int, term: Callable[[int], _Term], depth: int = 0
    ) -> None:
        self.code, self.low, self.high, self.depth = code, low, high, depth
        self.is_bit = low == 0 and high == 1
        self._term, self._terms = term, dict[int, _Term]()
        self.origin: Integer = 0
        """Which argument an address is computed from, in a run that watches for overlap."""

    def term(self, width: int) -> _Term:
        if width not in self._terms:
            if width > 1 and self.is_bit:  # so that a condition is worked out only once
                self._terms[width] = self.code.pure(f"zext {typed(self, 1)} to i{width}"), 0
            else:
                self._terms[width] = self._term(width)
        return self._terms[width]

    def __pos__(self) -> Integer:
        return Int(self.code, self.low, self.high, self.term, self.depth + 1)

    def __neg__(self) -> Integer:
        return _subtract(0, +self)

    def __invert__(self) -> Integer:
        return -self - 1

    def __abs__(self) -> Integer:
        size = choose(self < 0, -self, +self)
        return within(size, max(0, self.low, -self.high), max(-self.low, self.high))

    def __bool__(self) -> bool:
        raise Untranslatable

    def bit_length(self) -> Integer:
        size = abs(self)
        width = width_of(size)
        count = self.code.call(f"i{width}", f"llvm.ctlz.i{width}", typed(size, width), "i1 false")
        zeros = named(self.code, self.code.pure(count), width, 0, width)
        return within(width - zeros, 0, bounds(size)[1].bit_length())

    __add__, __radd__ = _operator(lambda a, b: _keeping_origin(_add, a, b))
    __sub__, __rsub__ = _operator(lambda a, b: _keeping_origin(_subtract, a, b))
    __and__, __rand__ = _operator(lambda a, b: _keeping_origin(_and, a, b))
    __or__, __ror__ = _operator(lambda a, b: _keeping_origin(_or, a, b))
    __xor__, __rxor__ = _operator(lambda a, b: _keeping_origin(_xor, a, b))
    __mul__, __rmul__ = _operator(lambda a, b: _multiply(a, b))
    __floordiv__, __rfloordiv__ = _operator(lambda a, b: _floor_divide(a, b))
    __mod__, __rmod__ = _operator(lambda a, b: _modulo(a, b))
    __divmod__, __rdivmod__ = _operator(lambda a, b: (a // b, a % b))
    __lshift__, __rlshift__ = _operator(lambda a, b: _shift_left(a, b))
    __rshift__, __rrshift__ = _operator(lambda a, b: _shift_right(a, b))
    __lt__ = _operator(lambda a, b: _less(a, b))[0]
    __gt__ = _operator(lambda a, b: _less(b, a))[0]
    __le__ = _operator(lambda a, b: _less(b, a) ^ 1)[0]
    __ge__ = _operator(lambda a, b: _less(a, b) ^ 1)[0]
    __ne__ = _operator(lambda a, b: _unequal(a, b))[0]
    __eq__ = _operator(lambda a, b: _unequal(a, b) ^ 1)[0]
    __hash__ = object.__hash__


def bounds(value: Integer) -> tuple[int, int]:
    return (value.low, value.high) if isinstance(value, Int) else (value, value)


def origin_of(value: Integer) -> Integer:
    return value.origin if isinstance(value, Int) else 0


def has_origin(value: Integer) -> bool:
    return isinstance(origin_of(value), Int)


def bits_of(value: Integer, width: int) -> str:
    """The operand that holds the low bits of `value`."""
    if not isinstance(value, Int):
        return str(_signed(value, width))
    name, addend = value.term(width)
    addend = _signed(addend, width)
    return value.code.pure(f"add i{width} {name}, {addend}") if addend else name


def typed(value: Integer, width: int) -> str:
    return f"i{width} {bits_of(value, width)}"


def _signed(number: int, width: int) -> int:
    half = 1 << width - 1
    return number & 1 if width == 1 else (number + half) % (2 * half) - half


def _needed_bits(*values: Integer) -> int:
    """Signed if one of the values may be negative."""
    ends = [end for value in values for end in bounds(value)]
    return max((~end if end < 0 else end).bit_length() for end in ends) + (min(ends) < 0)


def width_of(*values: Integer) -> int:
    """A width that holds each of the values whole."""
    if (bits := _needed_bits(*values)) > _MAX_WIDTH:
        raise Untranslatable
    return 32 if bits <= 32 else -(-bits // 64) * 64


def named(code: Code, name: str, width: int, low: int, high: int) -> Int:
    """A value that has been written, and fits its width: as a signed one if `low` is negative."""
    return _whole(code, lambda: name, width, low, high, 0)


def _whole(code: Code, write: Callable[[], str], own: int, low: int, high: int, depth: int) -> Int:
    def term(width: int) -> _Term:
        if width == own:
            return write(), 0
        cast = "trunc" if width < own else "sext" if low < 0 else "zext"
        return code.pure(f"{cast} i{own} {write()} to i{width}"), 0

    return Int(code, low, high, term, depth)


def _depth(*values: Integer) -> int:
    return 1 + max([value.depth for value in values if isinstance(value, Int)])


def _code(a: Integer, b: Integer = 0, *_: Integer) -> Code:
    code: Code = (a if isinstance(a, Int) else b).code
    return code


def _lazy(low: int, high: int, term: Callable[[int], _Term], *sources: Integer) -> Integer:
    if low == high:
        return low
    low, high = max(low, -_UNBOUNDED), min(high, _UNBOUNDED)
    value = Int(_code(*sources), low, high, term, _depth(*sources))
    if value.depth > _MAX_DEPTH and (bits := _needed_bits(value)) <= 64:
        width = 1 if bits == 1 and not low else width_of(value)
        return named(value.code, bits_of(value, width), width, low, high)
    return value


def within(value: Integer, low: int, high: int) -> Integer:
    """`value`, of which the caller knows more than its interval says."""
    if not isinstance(value, Int):
        return value
    return with_origin(
        _lazy(max(low, value.low), min(high, value.high), value.term, value), value.origin
    )


def with_origin(value: Integer, origin: Integer) -> Integer:
    if isinstance(value, Int) and isinstance(origin, Int):
        value = +value
        value.origin = origin
    return value


def _modular(opcode: str, a: Integer, b: Integer, *ends: int) -> Integer:
    """An op whose low bits depend only on the low bits of its sources."""

    def term(width: int) -> _Term:
        return _code(a, b).pure(f"{opcode} {typed(a, width)}, {bits_of(b, width)}"), 0

    return _lazy(min(ends), max(ends), term, a, b)


def _add(a: Integer, b: Integer) -> Integer:
    if not isinstance(a, Int):
        a, b = b, a
    if isinstance(b, Int):
        return _modular("add", a, b, a.low + b.low, a.high + b.high)
    return _lazy(a.low + b, a.high + b, lambda w: (a.term(w)[0], a.term(w)[1] + b), a)


def _subtract(a: Integer, b: Integer) -> Integer:
    if not isinstance(b, Int):
        return _add(a, -b)
    return _modular("sub", a, b, bounds(a)[0] - b.high, bounds(a)[1] - b.low)


def _multiply(a: Integer, b: Integer) -> Integer:
    if not isinstance(b, Int) and b == 1:
        return +a
    return _modular("mul", a, b, *(x * y for x in bounds(a) for y in bounds(b)))


def _hull(a: Integer, b: Integer) -> tuple[int, int]:
    """The interval of any bitwise op on the two."""
    ends = *bounds(a), *bounds(b)
    if min(ends) >= 0:
        return 0, (1 << max(ends).bit_length()) - 1
    half = 1 << _needed_bits(a, b) - 1
    return -half, half - 1


def _and(a: Integer, b: Integer) -> Integer:
    if not isinstance(a, Int):
        a, b = b, a
    if a.is_bit and not isinstance(b, Int):
        return a if b & 1 else 0
    if a.is_bit and b.is_bit:
        return _modular("and", a, b, 0, 1)
    tops = [high for low, high in (bounds(a), bounds(b)) if low >= 0]
    masked = _modular("and", a, b, *((0, min(tops)) if tops else _hull(a, b)))
    if isinstance(b, Int) or not isinstance(masked, Int) or b < 0 or b & b + 1:
        return masked
    if a.low >= 0 and a.high <= b:
        return +a
    return _lazy(0, masked.high, lambda w: (a if w <= b.bit_length() else masked).term(w), a)


def _or(a: Integer, b: Integer) -> Integer:
    if not isinstance(a, Int):
        a, b = b, a
    if not isinstance(b, Int) and not b:
        return a
    low, high = _hull(a, b)
    return _modular("or", a, b, low if low < 0 else max(a.low, bounds(b)[0]), high)


def _xor(a: Integer, b: Integer) -> Integer:
    if not isinstance(a, Int):
        a, b = b, a
    if not isinstance(b, Int) and not b:
        return a
    return _modular("xor", a, b, *_hull(a, b))


def _amount(code: Code, amount: Integer) -> Integer:
    code.give_up(amount < 0)
    return within(amount, 0, _UNBOUNDED) if bounds(amount)[1] > 0 else 0


def _shift_left(a: Integer, amount: Integer) -> Integer:
    code = _code(a, amount)
    amount = _amount(code, amount)
    if not isinstance(amount, Int):
        return a * (1 << min(amount, 2 * _MAX_WIDTH))
    width_of(amount)

    def term(width: int) -> _Term:
        moved = code.pure(f"shl {typed(a, width)}, {bits_of(amount, width)}")
        return bits_of(choose(amount < width, named(code, moved, width, -1, 1), 0), width), 0

    ends = [end << min(n, 2 * _MAX_WIDTH) for end in bounds(a) for n in bounds(amount)]
    return _lazy(min(ends), max(ends), term, a, amount)


def _shift_right(a: Integer, amount: Integer) -> Integer:
    code, width = _code(a, amount), width_of(a)
    amount = _amount(code, amount)
    ends = [end >> min(n, width) for end in bounds(a) for n in bounds(amount)]
    if min(ends) == max(ends):
        return ends[0]
    is_signed, fits = bounds(a)[0] < 0, amount < width
    opcode, amount = "ashr" if is_signed else "lshr", choose(fits, amount, width - 1)

    def write() -> str:
        return code.pure(f"{opcode} {typed(a, width)}, {bits_of(amount, width)}")

    moved = _whole(code, write, width, min(ends), max(ends), _depth(a, amount))
    return moved if is_signed else choose(fits, moved, 0)


def _floor_divide(a: Integer, b: Integer) -> Integer:
    code, size, divisor = _code(a, b), abs(a), abs(b)
    if not isinstance(b, Int) and b == 1:
        return +a
    # A wider division would call a library that the process may not have.
    code.give_up((b == 0) | (size >> 64 != 0) | (divisor >> 64 != 0))
    width = min(width_of(size, divisor), 64)
    safe = bits_of(divisor, width)
    if isinstance(divisor, Int):
        safe = code.pure(
            code.call(f"i{width}", f"llvm.umax.i{width}", f"i{width} {safe}", f"i{width} 1")
        )
    elif safe == "0":
        raise Untranslatable
    whole = code.pure(f"udiv {typed(size, width)}, {safe}")
    quotient = named(code, whole, width, 0, min(bounds(size)[1], (1 << width) - 1))
    if not isinstance(is_negative := (a < 0) ^ (b < 0), Int) and not is_negative:
        return quotient
    is_inexact = within(size - quotient * divisor, 0, bounds(divisor)[1]) != 0
    return choose(is_negative, -quotient - is_inexact, quotient)


def _modulo(a: Integer, b: Integer) -> Integer:
    low, high = bounds(b)
    return within(+a - a // b * b, min(low + 1, 0), max(high - 1, 0))


def _less(a: Integer, b: Integer) -> Condition:
    (a_low, a_high), (b_low, b_high) = bounds(a), bounds(b)
    if a_high < b_low or a_low >= b_high:
        return a_high < b_low
    return _compare("slt" if min(a_low, b_low) < 0 else "ult", a, b)


def _unequal(a: Integer, b: Integer) -> Condition:
    (a_low, a_high), (b_low, b_high) = bounds(a), bounds(b)
    if a_high < b_low or b_high < a_low:
        return True
    return +a if (a_low, a_high, b_low, b_high) == (0, 1, 0, 0) else _compare("ne", a, b)


def _compare(predicate: str, a: Integer, b: Integer) -> Condition:
    code, width = _code(a, b), width_of(a, b)

    def write() -> str:
        return code.pure(f"icmp {predicate} {typed(a, width)}, {bits_of(b, width)}")

    return _whole(code, write, 1, 0, 1, _depth(a, b))


def choose(condition: Condition, a: Integer, b: Integer) -> Integer:
    """`a if condition else b`."""
    if not isinstance(condition, Int):
        return a if condition else b

    def term(width: int) -> _Term:
        text = f"select {typed(condition, 1)}, {typed(a, width)}, {typed(b, width)}"
        return condition.code.pure(text), 0

    ends = *bounds(a), *bounds(b)
    if ends == (1, 1, 0, 0):
        return condition
    chosen = _lazy(min(ends), max(ends), term, condition, a, b)
    if has_origin(a) or has_origin(b):
        return with_origin(chosen, choose(condition, origin_of(a), origin_of(b)))
    return chosen


def _keeping_origin(
    compute: Callable[[Integer, Integer], Integer], a: Integer, b: Integer
) -> Integer:
    """As the addresses of `overlap` compute."""
    result, left, right = compute(a, b), origin_of(a), origin_of(b)
    if not isinstance(left, Int) and not isinstance(right, Int):
        return result
    if not (has_origin(a) and has_origin(b)):
        return with_origin(result, left if has_origin(a) else right)
    both = choose(abs(b) > abs(a), right, left)
    if compute is _subtract:
        both = choose(object_of(a) == object_of(b), 0, both)
    return with_origin(result, choose(left == 0, right, choose(right == 0, left, both)))
