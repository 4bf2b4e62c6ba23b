"""Reads the types of LLVM IR, and the attributes that stand beside them."""

from __future__ import annotations

import re
from collections.abc import Callable

from xdsl.dialects import builtin
from xdsl.dialects.builtin import IntegerType, UnitAttr, VectorType
from xdsl.ir import Attribute

from ...dialects import llvm
from ...dialects.llvm.understood import PARAMETER_ATTRIBUTES
from ...support.limits import MAX_INTEGER_BITS, MAX_LANES, MAX_NESTING, MAX_TYPE_PARTS
from .tokens import Tokens, name_of

_KEYWORDS: dict[str, Attribute] = {
    "void": llvm.VOID,
    "ptr": llvm.PTR,
    "half": builtin.f16,
    "bfloat": builtin.bf16,
    "float": builtin.f32,
    "double": builtin.f64,
    "x86_fp80": builtin.f80,
    "fp128": builtin.f128,
    **{f"i{bits}": IntegerType(bits) for bits in range(1, MAX_INTEGER_BITS + 1)},
}
_KEPT_ATTRIBUTES = (
    "noalias",
    "nocapture",
    "noundef",
    "readonly",
    "writeonly",
    "signext",
    "zeroext",
)


class TypeReader:
    def __init__(self, tokens: Tokens, definitions: dict[str, int]) -> None:
        """`definitions` gives the position of each named type's body."""
        self.tokens = tokens
        self._definitions = definitions
        self._named: dict[str, tuple[Attribute, int, int]] = {}
        """Each named type, with how many parts it has and how deep they nest."""
        self._parts = self._depth = self._deepest = 0

    def at_type(self) -> bool:
        word = self.tokens.peek()
        return word in ("[", "{", "<") or word in _KEYWORDS or bool(re.match(r"%|i\d+$", word))

    def read(self) -> Attribute:
        self._parts = self._depth = self._deepest = 0
        return self._type()

    def read_sized(self) -> Attribute:
        """Reads a type that a value can have."""
        return self._sized(self.read)

    def read_attributes(self) -> dict[str, Attribute]:
        """Reads the attributes of a parameter or a result, and gives those that matter."""
        tokens, kept = self.tokens, dict[str, Attribute]()
        while tokens.peek() in PARAMETER_ATTRIBUTES:
            word = tokens.take()
            if word in _KEPT_ATTRIBUTES:
                kept[f"llvm.{word}"] = UnitAttr()
            elif word == "byval":
                tokens.expect("(")
                kept["llvm.byval"] = self.read_sized()
                tokens.expect(")")
            elif tokens.peek() == "(" or word == "align":
                tokens.skip()
        if tokens.peek() in ("inalloca", "preallocated", "swifterror"):
            raise tokens.error(f"the attribute '{tokens.peek()}' of a parameter is not supported")
        return kept

    def _sized(self, read: Callable[[], Attribute]) -> Attribute:
        start = self.tokens.position
        type = read()
        if isinstance(type, llvm.LLVMVoidType | llvm.LLVMFunctionType):
            raise self.tokens.error(f"a value cannot have the type {type}", start)
        return type

    def _member(self) -> Attribute:
        return self._sized(self._type)

    def _grow(self, parts: int, depth: int) -> None:
        self._parts += parts
        self._deepest = max(self._deepest, depth)
        if self._parts > MAX_TYPE_PARTS or depth > MAX_NESTING:
            limits = f"{MAX_TYPE_PARTS} parts, or nests more than {MAX_NESTING} deep"
            raise self.tokens.error(f"this type has more than {limits}")

    def _type(self) -> Attribute:
        tokens = self.tokens
        self._depth += 1
        self._grow(1, self._depth)
        type = self._base()
        while tokens.peek() in ("*", "(", "addrspace"):
            if tokens.peek() == "addrspace":
                raise tokens.error("pointers into other address spaces are not supported")
            type = llvm.PTR if tokens.accept("*") else self._function(type)
        self._depth -= 1
        return type

    def _function(self, output: Attribute) -> Attribute:
        if isinstance(output, llvm.LLVMFunctionType):
            raise self.tokens.error("a function cannot return a function")
        tokens = self.tokens
        listed = tokens.take_list("(", lambda: None if tokens.accept("...") else self._member())
        inputs = [type for type in listed if type is not None]
        return llvm.function_type(inputs, output, len(inputs) < len(listed))

    def _base(self, label: str = "") -> Attribute:
        tokens, word = self.tokens, self.tokens.peek()
        if word in _KEYWORDS:
            return _KEYWORDS[tokens.take()]
        if word.startswith("%"):
            tokens.take()
            return llvm.PTR if tokens.peek() == "*" else self._resolve(name_of(word))
        if word == "{" or (word == "<" and tokens.peek(1) == "{"):
            packed = tokens.accept("<")
            fields = tokens.take_list("{", self._member)
            if packed:
                tokens.expect(">")
            return llvm.struct_type(fields, label, packed)
        if word in ("[", "<"):
            return self._sequence(is_vector=tokens.take() == "<")
        if self.at_type():
            raise tokens.error(f"an integer has 1 to {MAX_INTEGER_BITS} bits, not {word[1:40]}")
        raise tokens.expected("a type")

    def _sequence(self, is_vector: bool) -> Attribute:
        tokens, start = self.tokens, self.tokens.position
        if tokens.peek() == "vscale":
            raise tokens.error("scalable vectors are not supported")
        count = tokens.take_integer()
        tokens.expect("x")
        element = self._member()
        tokens.expect(">" if is_vector else "]")
        if not is_vector:
            if not 0 <= count < 2**48:
                raise tokens.error(f"an array cannot have {count} elements", start)
            return llvm.LLVMArrayType(builtin.IntAttr(count), element)
        is_scalar = isinstance(element, IntegerType | builtin.AnyFloat | llvm.LLVMPointerType)
        if not (1 <= count <= MAX_LANES and is_scalar):
            message = f"a vector has 1 to {MAX_LANES} scalars, not {count} of {element}"
            raise tokens.error(message, start)
        return VectorType(element, [count])

    def _resolve(self, name: str) -> Attribute:
        tokens = self.tokens
        if name in self._named:
            type, parts, depth = self._named[name]
            self._grow(parts, self._depth + depth)
            return type
        if name not in self._definitions:
            raise tokens.error(f"the type '%{name}' is not defined", tokens.position - 1)
        resume, parts, deepest = tokens.position, self._parts, self._deepest
        # Until it is whole, a type can only be reached through a pointer, which ignores it.
        type = llvm.struct_type([], name)
        self._named[name] = (type, 0, 0)
        self._deepest = self._depth = self._depth + 1
        self._grow(0, self._depth)
        tokens.position = self._definitions[name]
        try:
            type = type if tokens.peek() == "opaque" else self._base(name)
        finally:
            del self._named[name]
        self._depth -= 1
        self._named[name] = (type, self._parts - parts, self._deepest - self._depth)
        tokens.position, self._deepest = resume, max(deepest, self._deepest)
        return type
