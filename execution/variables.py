"""The first contents of global variables."""

from __future__ import annotations

from math import prod
from typing import NamedTuple

from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, MemRefType
from xdsl.ir import Attribute, Operation

from neura.dialects.neura import value_type
from neura.execution.memory import encode
from neura.target.arithmetic import Trap, fit
from neura.target.types import ValueType


class Image(NamedTuple):
    """A global's size, its first bytes, and the pointers among them: (symbol, addend) by offset."""

    size: int
    content: bytes
    pointers: dict[int, tuple[str, int]]


def element_of(type: MemRefType[Attribute]) -> ValueType:
    if (element := value_type(type.element_type)) is None:
        raise Trap(f"memory cannot hold values of type {type.element_type}")
    return element


def image_of(name: str, op: Operation | None) -> Image:
    if op and op.name == "memref.global" and isinstance(type := op.properties["type"], MemRefType):
        element, count = element_of(type), prod(type.get_shape())
        initial = op.properties.get("initial_value")
        values = initial.get_values() if isinstance(initial, DenseIntOrFPElementsAttr) else ()
        content = encode([fit(value, element) for value in values], element)
        return Image(count * element.size, content * (count if len(values) == 1 else 1), {})
    if op and op.name == "llvm.mlir.global":
        from neura.dialects import llvm

        assert isinstance(op, llvm.GlobalOp)
        content, pointers = op.initial_bytes()
        return Image(llvm.size_of(op.global_type), bytes(content), pointers)
    raise Trap(f"there is no global variable '@{name}'")
