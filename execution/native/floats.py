"""Python's floats, as LLVM doubles, and the functions of `math` that behaviours call on them."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any, TypeAlias

from ...target.float_formats import double_bits, largest_exponent
from ...target.types import F64, ValueType
from .code import Code, Condition, Untranslatable
from .integers import Int, Integer, choose, named, typed, within

Number: TypeAlias = Any
"""A `Float`, an `Int`, or a Python number where the value is known while compiling."""

_LONG = -(2**63), 2**63 - 1
_FRACTION, _BIAS = F64.fraction_bits, largest_exponent(F64)
_STRICT = 'metadata !"round.tonearest"', 'metadata !"fpexcept.strict"'


def _strict(opcode: str, *sources: Number) -> Float:
    """An op that LLVM must leave as it is. Elsewhere it takes one NaN for any other."""
    code, name = _code(sources), f"llvm.experimental.constrained.{opcode}.f64"
    call = code.call("double", name, *(f"double {operand(each)}" for each in sources), *_STRICT)
    return Float(code, code.pure(f"{call} strictfp"))


def _code(sources: Iterable[Number]) -> Code:
    return next(source.code for source in sources if isinstance(source, Float | Int))


def _arithmetic(opcode: str, is_reflected: bool = False) -> Any:
    def method(self: Float, other: Number) -> Float:
        code = self.code
        a, b = (other, self) if is_reflected else (self, other)
        if opcode == "fdiv":
            code.give_up(b == 0)
        if not isinstance(other, Float | Int):
            return _strict(opcode, a, b)  # `x * 1.0` quiets a NaN
        return Float(code, code.pure(f"{opcode} double {operand(a)}, {operand(b)}"))

    return method


def _comparison(predicate: str) -> Any:
    def method(self: Float, other: Number) -> Condition:
        if isinstance(other, Int) or (isinstance(other, int) and abs(other) > 2**_FRACTION):
            raise Untranslatable  # Python does not round the integer first
        test = self.code.pure(f"fcmp {predicate} double {self.name}, {operand(other)}")
        return named(self.code, test, 1, 0, 1)

    return method


class Float:
    def __init__(self, code: Code, name: str) -> None:
        self.code, self.name = code, name

    __add__, __radd__ = _arithmetic("fadd"), _arithmetic("fadd", True)
    __sub__, __rsub__ = _arithmetic("fsub"), _arithmetic("fsub", True)
    __mul__, __rmul__ = _arithmetic("fmul"), _arithmetic("fmul", True)
    __truediv__, __rtruediv__ = _arithmetic("fdiv"), _arithmetic("fdiv", True)
    __lt__, __le__, __gt__, __ge__ = map(_comparison, ("olt", "ole", "ogt", "oge"))
    __eq__, __ne__ = _comparison("oeq"), _comparison("une")
    __hash__ = object.__hash__

    def __mod__(self, other: Number) -> Number:
        if not isinstance(other, int) or other != 1:
            raise Untranslatable
        return self - intrinsic("floor", self)

    def __neg__(self) -> Float:
        return Float(self.code, self.code.pure(f"fneg double {self.name}"))

    def __abs__(self) -> Float:
        return intrinsic("fabs", self)

    def __floor__(self) -> Integer:
        return intrinsic("floor", self).__trunc__()

    def __ceil__(self) -> Integer:
        return intrinsic("ceil", self).__trunc__()

    def __round__(self) -> Integer:
        return intrinsic("rint", self).__trunc__()

    def __trunc__(self) -> Integer:
        self.code.give_up((abs(self) < 2.0**63) ^ 1)
        whole = self.code.pure(f"fptosi double {self.name} to i64")
        return named(self.code, self.code.pure(f"freeze i64 {whole}"), 64, -_LONG[1], _LONG[1])

    def __bool__(self) -> bool:
        raise Untranslatable


def as_float(value: Number) -> Number:
    """Python's `float`."""
    if not isinstance(value, Int):
        return value if isinstance(value, Float) else float(value)
    code, is_signed = value.code, value.low < 0
    low, high = _LONG if is_signed else (0, 2**64 - 1)
    code.give_up((value < low) | (value > high))
    opcode = "sitofp" if is_signed or value.high <= _LONG[1] else "uitofp"
    return Float(code, code.pure(f"{opcode} {typed(value, 64)} to double"))


def operand(value: Number) -> str:
    value = as_float(value)
    return value.name if isinstance(value, Float) else f"0x{double_bits(value) % 2**64:016X}"


def intrinsic(name: str, *sources: Number) -> Float:
    code = _code(sources)
    arguments = [f"double {operand(source)}" for source in sources]
    return Float(code, code.pure(code.call("double", f"llvm.{name}.f64", *arguments)))


def choose_float(condition: Int, a: Number, b: Number) -> Float:
    text = f"select {typed(condition, 1)}, double {operand(a)}, double {operand(b)}"
    return Float(condition.code, condition.code.pure(text))


def to_single(value: Number) -> Float:
    """Rounded to the nearest f32."""
    code = value.code
    single = code.pure(f"fptrunc double {operand(value)} to float")
    return Float(code, code.pure(f"fpext float {single} to double"))


def bits_of_double(value: Float) -> Integer:
    return named(value.code, value.code.pure(f"bitcast double {value.name} to i64"), 64, *_LONG)


def double_of_bits(bits: Int) -> Float:
    bits.code.give_up((bits < _LONG[0]) | (bits > _LONG[1]))
    return _reinterpreted(bits)


def _reinterpreted(bits: Int) -> Float:
    return Float(bits.code, bits.code.pure(f"bitcast {typed(bits, 64)} to double"))


def _scaled(value: Float, exponent: int) -> Float:
    return Float(value.code, value.code.pure(f"fmul double {value.name}, {operand(2.0**exponent)}"))


def widened(bits: Int, type: ValueType) -> Float:
    """The payload of the float with these bits. A conversion by the processor would quiet a NaN, so
    the fields are moved to a double's places, and a product corrects the exponent's bias."""
    if type == F64:
        return _reinterpreted(bits)
    sign, top = 1 << type.bits - 1, largest_exponent(type)
    moved = (bits >> type.bits - 1 << 63) | (bits & sign - 1) << _FRACTION - type.fraction_bits
    infinity = sign - (1 << type.fraction_bits)
    number, special = _scaled(_reinterpreted(moved), _BIAS - top), moved | 0x7FF << _FRACTION
    return choose_float(bits & infinity != infinity, number, _reinterpreted(special))


def narrowed(value: Float, type: ValueType) -> Integer:
    """The inverse of `widened`."""
    bits = bits_of_double(value)
    if type == F64:
        return bits & 2**64 - 1
    scaled = bits_of_double(_scaled(value, largest_exponent(type) - _BIAS))
    fields = choose(value == value, scaled, bits) >> _FRACTION - type.fraction_bits
    return (bits < 0) << type.bits - 1 | fields & (1 << type.bits - 1) - 1


def square_root(value: Float) -> Float:
    value.code.give_up(value < 0)
    return _strict("sqrt", value)  # or LLVM takes its NaN for any that the caller gives below 0


def frexp(value: Float) -> tuple[Float, Integer]:
    exponent = (bits_of_double(value) >> _FRACTION & 0x7FF) - (_BIAS - 1)
    is_zero, size = value == 0, abs(value)
    value.code.give_up(((size >= 2.0 ** (1 - _BIAS)) & (size < 2.0 ** (_BIAS - 1)) | is_zero) ^ 1)
    exponent = choose(is_zero, 0, within(exponent, 2 - _BIAS, _BIAS - 1))
    return _times_power(value, -exponent), exponent


def ldexp(value: Number, exponent: Integer) -> Float:
    if not isinstance(exponent, Int):
        raise Untranslatable
    result = _times_power(value, exponent)
    exponent.code.give_up((abs(exponent) >= _BIAS) | (abs(result) == math.inf))
    return result


def _times_power(value: Number, exponent: Integer) -> Float:
    product: Float = as_float(value) * _reinterpreted(exponent + _BIAS << _FRACTION)
    return product
