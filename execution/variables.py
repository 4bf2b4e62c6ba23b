"""A module's global variables: their source names, their layout and their first contents."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import prod

from xdsl.dialects.builtin import (
    ArrayAttr,
    DenseIntOrFPElementsAttr,
    MemRefType,
    ModuleOp,
    StringAttr,
)
from xdsl.ir import Attribute, Operation

from ..dialects import llvm
from ..dialects.float_literals import dense_values
from ..dialects.functions import Function, demangle
from ..dialects.location import error_at
from ..dialects.neura import string_attribute, value_type
from ..dialects.weights import Extent, MappedWeights, stored_bytes
from ..support.limits import MAX_GLOBAL_BYTES, MAX_MEMORY_BYTES
from ..target.arithmetic import Trap, fit
from ..target.types import I1, PTR, ValueType
from .memory import DATA_TYPES, data_type, encode

WRITTEN_GLOBALS = "neura.written_globals"
"""The attribute in which a compiled function lists the symbols that its source may write."""

_LOCAL_IN_C = re.compile(r"(\w+)\.([A-Za-z_]\w*)(\.\d+)?")
_LENGTH = re.compile(r"[LB]?(\d+)")


def element_of(type: MemRefType[Attribute]) -> ValueType:
    if (element := value_type(type.element_type)) is None:
        raise Trap(f"memory cannot hold values of type {type.element_type}")
    return element


@dataclass(frozen=True)
class Variable:
    """One view of `memref.global` and `llvm.mlir.global`."""

    symbol: str
    op: Operation

    @property
    def type(self) -> Attribute:
        op = self.op
        return op.global_type if isinstance(op, llvm.GlobalOp) else op.properties["type"]

    @cached_property
    def size(self) -> int:
        if isinstance(type := self.type, MemRefType):
            return prod(type.get_shape()) * element_of(type).size
        return llvm.size_of(type)

    @property
    def is_constant(self) -> bool:
        return "constant" in self.op.properties

    @property
    def is_declaration(self) -> bool:
        if isinstance(self.op, llvm.GlobalOp):
            return self.op.is_declaration
        return "initial_value" not in self.op.properties

    @property
    def mapped(self) -> Extent | None:
        """Where its first contents lie, if they are in a file of weights."""
        initial = self.op.properties.get("initial_value")
        return initial.data if isinstance(initial, MappedWeights) else None

    @property
    def is_rewritten(self) -> bool:
        """LLVM shrinks a static that takes only two values to one bit. C's own bool is an i8."""
        return isinstance(self.op, llvm.GlobalOp) and value_type(self.type) == I1

    @cached_property
    def element(self) -> ValueType:
        """The type in which files give it: that of its elements if they have only one, else i8."""
        first, *others = {data_type(scalar) for scalar in _scalars(self.type)} or [None]
        return DATA_TYPES["i8"] if first is None or others else first

    @cached_property
    def pointer_offsets(self) -> list[int]:
        return list(_pointer_offsets(self.type))

    def refuse_if_too_large(self) -> None:
        if self.size > MAX_GLOBAL_BYTES:
            limit = f"the limit is {MAX_GLOBAL_BYTES // 2**20} MiB"
            raise error_at(self.op, f"the global '{self.symbol}' has {self.size} bytes; {limit}")

    def first_contents(self) -> tuple[bytes | memoryview, dict[int, tuple[str, int]]]:
        """Its first bytes, and the pointers among them: (symbol, addend) by offset."""
        if self.is_declaration:
            message = f"the global '{self.symbol}' is declared but has no definition"
            raise error_at(self.op, message, 'an input may give its contents in "globals"')
        if isinstance(self.op, llvm.GlobalOp):
            return self.op.initial_bytes()
        type = self.type
        assert isinstance(type, MemRefType)
        element, initial = element_of(type), self.op.properties.get("initial_value")
        if (stored := stored_bytes(initial)) is not None and len(stored) == self.size:
            return stored, {}
        values = dense_values(initial) if isinstance(initial, DenseIntOrFPElementsAttr) else ()
        content = encode([fit(value, element) for value in values], element)
        return content * (prod(type.get_shape()) if len(values) == 1 else 1), {}


def _scalars(type: Attribute) -> set[ValueType]:
    if isinstance(type, MemRefType):
        return {element_of(type).element}
    if isinstance(type, llvm.LLVMArrayType):
        return _scalars(type.type)
    if isinstance(type, llvm.LLVMStructType):
        return {scalar for field in type.types.data for scalar in _scalars(field)}
    return {(value_type(type) or DATA_TYPES["i8"]).element}


def _pointer_offsets(type: Attribute, start: int = 0) -> Iterator[int]:
    if PTR not in _scalars(type):
        return
    if isinstance(type, llvm.LLVMArrayType):
        inner, size = list(_pointer_offsets(type.type, start)), llvm.size_of(type.type)
        yield from (k * size + offset for k in range(type.size.data) for offset in inner)
    elif isinstance(type, llvm.LLVMStructType):
        for offset, field in zip(llvm.field_offsets(type), type.types.data, strict=True):
            yield from _pointer_offsets(field, start + offset)
    elif not isinstance(type, MemRefType):
        yield from range(start, start + llvm.size_of(type), PTR.size)


def variables_of(module: ModuleOp) -> dict[str, Variable]:
    """The globals by symbol."""
    found: dict[str, Variable] = {}
    for op in module.ops:
        if isinstance(op, ModuleOp):
            found = variables_of(op) | found
        elif op.name == "memref.global" or isinstance(op, llvm.GlobalOp):
            symbol = string_attribute(op, "sym_name") or ""
            found[symbol] = Variable(symbol, op)
    return found


def is_bookkeeping(symbol: str) -> bool:
    """Whether the compiler made the global, as C++ does to note that a static is initialized."""
    return symbol.startswith(("_ZGV", "llvm.", "__dso_handle"))


def spellings(variable: Variable) -> list[str]:
    """The names that a global goes by, the one that its source uses first."""
    symbol = variable.symbol
    if not isinstance(variable.op, llvm.GlobalOp):
        return [symbol]
    if local := _LOCAL_IN_C.fullmatch(symbol):
        return [local[2], f"{local[1]}::{local[2]}", symbol]
    if symbol.startswith("_ZZ"):  # a function's symbol, E, the name, and a number among its like
        for end in reversed(list(re.finditer(r"E(\d+)", symbol))):
            name, rest = symbol[end.end() :][: int(end[1])], symbol[end.end() + int(end[1]) :]
            if len(name) == int(end[1]) and re.fullmatch(r"(_\d|__\d+_)?", rest):
                return [name, f"{demangle('_Z' + symbol[3:])}::{name}", symbol]
    parts = _name_parts(symbol)
    return [*("::".join(parts[k:]) for k in range(len(parts))), symbol]


def _name_parts(symbol: str) -> list[str]:
    """The namespaces and the name in a C++ symbol, if that has nothing else but ABI tags."""
    if not symbol.startswith("_Z"):
        return []
    parts, position = [], 2 + symbol.startswith("_ZN")
    while length := _LENGTH.match(symbol, position):
        position = length.end() + int(length[1])
        part = symbol[length.end() : position]
        if not length[0].startswith("B") and not part.startswith("_GLOBAL__N"):
            parts.append(part)
    return parts if symbol[position:] in ("", "E") else []


def source_names(variables: dict[str, Variable]) -> dict[str, str]:
    """For each symbol, the first of its spellings that no other global has a better claim to."""
    options = {symbol: spellings(variable) for symbol, variable in variables.items()}
    names: dict[str, str] = {}
    # A name belongs to the variable outside functions that has it, if there is one.
    for are_local in (False, True):
        group = [s for s in options if are_local == bool(s[:3] == "_ZZ" or _LOCAL_IN_C.match(s))]
        claims = Counter(n for s in group for n in set(options[s][: None if are_local else 1]))
        taken = {*names.values(), *options}
        for symbol in group:
            free = (name for name in options[symbol] if claims[name] == 1 and name not in taken)
            names[symbol] = next(free, symbol)
    return names


def output_symbols(module: ModuleOp, function: Function) -> list[str]:
    """The globals that a function may write. Refuses those that it uses if they are too large."""
    if not (variables := variables_of(module)):
        return []
    from ..analysis.writes import symbols_used_by, written_globals

    used = [variables[s] for s in symbols_used_by(module, function.sym_name.data) if s in variables]
    for variable in used:
        variable.refuse_if_too_large()
    if (total := sum(variable.size for variable in used)) > MAX_MEMORY_BYTES:
        limit = f"a run may use {MAX_MEMORY_BYTES // 2**20} MiB"
        raise error_at(function, f"the function's globals have {total} bytes; {limit}")
    if isinstance(listed := function.attributes.get(WRITTEN_GLOBALS), ArrayAttr):
        written = [each.data for each in listed if isinstance(each, StringAttr)]
    else:
        written = written_globals(module, function)
    return [
        s
        for s in written
        if s in variables and not variables[s].is_constant and not is_bookkeeping(s)
    ]


def record_outputs(module: ModuleOp, function: Function) -> None:
    """Notes on a function what it may write, which its lowered forms would tell less exactly."""
    if variables_of(module):
        symbols = output_symbols(module, function)
        function.attributes[WRITTEN_GLOBALS] = ArrayAttr(map(StringAttr, symbols))
