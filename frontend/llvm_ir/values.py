"""Reads operands: constants and the names of values."""

from __future__ import annotations

import re
import struct
from collections.abc import Container, Sequence
from typing import Any, TypeAlias

from xdsl.dialects.builtin import (
    IntegerAttr,
    IntegerType,
    TensorType,
    VectorType,
    i8,
    i32,
)
from xdsl.ir import Attribute, Block, SSAValue

from ...dialects import llvm
from ...dialects.float_literals import FLOAT_TYPES, dense_attribute, float_attribute
from ...support.errors import NeuraError
from ...target.arithmetic import fit, from_bits, wrap
from ...target.types import ValueType
from .tokens import name_of, unescape
from .types import TypeReader

Constant: TypeAlias = int | float | SSAValue | Sequence["Constant"]
"""Numbers and lists of members stay as they are, so that a table becomes one attribute."""

_FILLERS: dict[str, type[llvm.LLVMOp]] = {
    "undef": llvm.UndefOp,
    "poison": llvm.PoisonOp,
    "null": llvm.ZeroOp,
    "zeroinitializer": llvm.ZeroOp,
}
_DECIMAL = re.compile(r"[-+]?[0-9]+\.[0-9]*([eE][-+]?[0-9]+)?")
_HEXADECIMAL = re.compile(r"0x[0-9A-Fa-f]{1,16}")


class ValueReader:
    """Reads the operands of one function or initializer. Each constant is made once."""

    def __init__(self, types: TypeReader, symbols: Container[str]) -> None:
        self.types, self.tokens = types, types.tokens
        self.constants = Block()
        self._symbols = symbols
        self._made: dict[object, SSAValue] = {}
        self._locals: dict[str, SSAValue] = {}
        self._awaited: dict[str, int] = {}
        """The names that were used ahead of their definition, and where."""

    def read_typed(self) -> SSAValue:
        return self.read(self.types.read_sized())

    def read(self, type: Attribute) -> SSAValue:
        if self.tokens.peek().startswith("%"):
            return self._local(type)
        return self.materialize(self.read_constant(type), type)

    def define(self, name: str, value: SSAValue, position: int) -> None:
        if self._awaited.pop(name, None) is not None:
            self._check_type(name, value, self._locals[name].type, position)
            self._locals[name].replace_all_uses_with(value)
        elif name in self._locals:
            raise self.tokens.error(f"'%{name}' is defined twice", position)
        self._locals[name] = value

    def check_all_defined(self) -> None:
        for name, position in self._awaited.items():
            raise self.tokens.error(f"'%{name}' is not defined", position)

    def _local(self, type: Attribute) -> SSAValue:
        position, name = self.tokens.position, self.tokens.take_name("%")
        if name not in self._locals:
            self._awaited[name] = position
            self._locals[name] = llvm.UndefOp.make([], type).result
        self._check_type(name, self._locals[name], type, position)
        return self._locals[name]

    def _check_type(self, name: str, value: SSAValue, type: Attribute, position: int) -> None:
        if value.type != type:
            raise self.tokens.error(f"'%{name}' is used as {type} and as {value.type}", position)

    def read_constant(self, type: Attribute) -> Constant:
        tokens, word = self.tokens, self.tokens.peek()
        if word in _FILLERS:
            tokens.take()
            return self._once(_FILLERS[word].make([], type))
        if word.startswith("@"):
            if name_of(word) not in self._symbols or type != llvm.PTR:
                raise tokens.error(f"'{word}' is not a defined global of type {type}")
            return self._once(llvm.AddressOfOp.of(name_of(tokens.take())))
        if isinstance(type, IntegerType):
            if word in ("true", "false"):
                return int(tokens.take() == "true")
            return wrap(tokens.take_integer(), type.bitwidth)
        if held := FLOAT_TYPES.get(type.name):
            return float(fit(self._float(held), held))
        if isinstance(type, VectorType | llvm.LLVMArrayType | llvm.LLVMStructType):
            return self._members(type)
        raise self._unsupported(type)

    def _unsupported(self, type: Attribute) -> NeuraError:
        return self.tokens.error(
            f"the constant '{self.tokens.peek()}' of type {type} is not supported"
        )

    def _float(self, type: ValueType) -> float:
        """In hexadecimal, a half has a letter and its own bits, and others those of a double."""
        word = self.tokens.peek()
        if type.is_half and re.fullmatch(
            f"0x{'R' if type.is_brain else 'H'}[0-9A-Fa-f]{{4}}", word
        ):
            return float(from_bits(int(self.tokens.take()[3:], 16), type))
        if _HEXADECIMAL.fullmatch(word):
            return float(struct.unpack("<d", int(self.tokens.take(), 16).to_bytes(8, "little"))[0])
        if not _DECIMAL.fullmatch(word):
            raise self.tokens.expected("a floating-point number")
        return float(self.tokens.take())

    def _members(
        self, type: VectorType[Attribute] | llvm.LLVMArrayType | llvm.LLVMStructType
    ) -> Sequence[Constant]:
        tokens, start = self.tokens, self.tokens.position
        found: list[tuple[Attribute, Constant]]
        if tokens.peek().startswith('c"'):
            found = [(i8, wrap(byte, 8)) for byte in unescape(tokens.take())]
        elif tokens.accept("splat"):
            found = tokens.take_list("(", self._typed_constant) * llvm.lanes_of(type)
        elif isinstance(type, llvm.LLVMStructType):
            packed = tokens.accept("<")
            found = tokens.take_list("{", self._typed_constant)
            if packed:
                tokens.expect(">")
        else:
            opener = "<" if isinstance(type, VectorType) else "["
            found = tokens.take_list(opener, self._typed_constant)
        if isinstance(type, llvm.LLVMStructType):
            fits = tuple(member for member, _ in found) == type.types.data
        else:
            count = llvm.lanes_of(type) if isinstance(type, VectorType) else type.size.data
            element = llvm.member_of(type, 0)[0]
            fits = len(found) == count and all(member == element for member, _ in found)
        if not fits:
            raise tokens.error(f"this constant does not have the members of {type}", start)
        return [constant for _, constant in found]

    def _typed_constant(self) -> tuple[Attribute, Constant]:
        type = self.types.read_sized()
        if self.tokens.peek() in _FILLERS and _is_number(type):
            self.tokens.take()
            return type, 0 if isinstance(type, IntegerType) else 0.0
        return type, self.read_constant(type)

    def materialize(self, constant: Constant, type: Attribute) -> SSAValue:
        if isinstance(constant, SSAValue):
            return constant
        if (attribute := attribute_of(constant, type)) is not None:
            return self._once(llvm.ConstantOp(attribute, type))
        assert isinstance(constant, Sequence)
        whole = self._once(llvm.UndefOp.make([], type))
        for index, member in enumerate(constant):
            part = self.materialize(member, llvm.member_of(type, index)[0])
            if isinstance(type, VectorType):
                lane = self.materialize(index, i32)
                whole = self._once(llvm.InsertElementOp.of(whole, lane, part))
            else:
                whole = self._once(llvm.InsertValueOp.of(whole, [index], part))
        return whole

    def _once(self, op: llvm.LLVMOp) -> SSAValue:
        key = (op.name, op.result.type, *op.operands, *op.properties.values())
        if key in self._made:
            op.drop_all_references()
        else:
            self.constants.add_op(op)
            self._made[key] = op.result
        return self._made[key]


def _is_number(type: Attribute) -> bool:
    return isinstance(type, IntegerType) or type.name in FLOAT_TYPES


def attribute_of(constant: Constant, type: Attribute) -> Attribute | None:
    """The attribute for a number, or for a vector or an array that holds only numbers."""
    element: Any = type
    if isinstance(constant, float):
        return float_attribute(constant, element)
    if isinstance(constant, int):
        return IntegerAttr(constant, element)
    numbers, shape = list[Any]([constant]), list[int]()
    while isinstance(element, llvm.LLVMArrayType | VectorType):
        if not numbers or not all(isinstance(row, Sequence) for row in numbers):
            return None
        shape.append(len(numbers[0]))
        numbers = [member for row in numbers for member in row]
        element = llvm.member_of(element, 0)[0]
    is_packable = _is_number(element) and llvm.bits_of(element) <= 64
    if not (numbers and is_packable) or any(isinstance(n, SSAValue) for n in numbers):
        return None
    holder: Any = type if isinstance(type, VectorType) else TensorType(element, shape)
    return dense_attribute(holder, numbers)
