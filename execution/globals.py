"""The global variables of one run: where they lie, what an input puts in them, and what changed."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from zlib import adler32, crc32

from xdsl.dialects.builtin import ModuleOp

from ..dialects.functions import bank_offset
from ..dialects.weights import Extent, WeightFile
from ..support.errors import did_you_mean
from ..support.limits import MAX_GLOBAL_BYTES
from ..target.arithmetic import Trap
from .data import ArgumentError, is_buffer, packed, shown
from .memory import Memory
from .variables import Variable, source_names, spellings, variables_of


class Globals:
    """Each global is laid out when it is first needed, so a test bench's take no memory."""

    def __init__(self, module: ModuleOp, memory: Memory) -> None:
        self.variables = variables_of(module)
        self.addresses: dict[str, int] = {}
        self._memory = memory
        self._at_start: dict[str, object] = {}
        self._mappings: dict[WeightFile, memoryview] = {}

    @cached_property
    def names(self) -> dict[str, str]:
        """The source name of each symbol."""
        return source_names(self.variables)

    def address_of(self, symbol: str) -> int:
        pending, fixups, new = [symbol], [], []
        while pending:
            if (each := pending.pop()) in self.addresses:
                continue
            if (variable := self.variables.get(each)) is None:
                raise Trap(f"there is no global variable '@{each}'")
            variable.refuse_if_too_large()
            if variable.is_constant and variable.mapped:
                self._map(variable, variable.mapped)
                continue
            content, pointers = variable.first_contents()
            address = self.define(each, variable.size)
            self._memory.write(address, bytes(content))
            new.append(each)
            pending += [target for target, _ in pointers.values()]
            fixups += [(address + offset, *pointer) for offset, pointer in pointers.items()]
        for place, target, addend in fixups:
            self._memory.write(place, (self.addresses[target] + addend).to_bytes(8, "little"))
        self.mark_start(new)
        return self.addresses[symbol]

    def _map(self, variable: Variable, extent: Extent) -> None:
        """Weights stay in their file, of which each run has one mapping."""
        if extent.file not in self._mappings:
            self._mappings[extent.file] = extent.file.private_view()
        content = self._mappings[extent.file][extent.start : extent.end]
        place, symbol = bank_offset(variable.op.attributes), variable.symbol
        self.addresses[symbol] = self._memory.adopt(content, f"@{symbol}", place)
        self.mark_start([symbol])

    def define(self, symbol: str, size: int) -> int:
        place = bank_offset(self.variables[symbol].op.attributes)
        self.addresses[symbol] = self._memory.allocate(size, f"@{symbol}", place)
        return self.addresses[symbol]

    def contents(self, symbol: str) -> bytearray:
        return self._memory.contents(self.address_of(symbol))

    def mark_start(self, symbols: Iterable[str]) -> None:
        """Takes what these hold now as what `has_changed` compares with."""
        self._at_start |= {symbol: self._digest(symbol) for symbol in symbols}

    def has_changed(self, symbol: str) -> bool:
        return self._at_start[symbol] != self._digest(symbol)

    def _digest(self, symbol: str) -> object:
        content = self._memory.contents(self.addresses[symbol])
        # A digest of mapped weights would read all of their file.
        return isinstance(content, memoryview) or (crc32(content), adler32(content))

    def given(self, name: str, value: object) -> tuple[str, bytes]:
        """The symbol and the bytes for one entry of an input's `globals`."""
        variable = self._named(name)
        try:
            content = self._checked(variable, value)
        except ArgumentError as error:
            raise ArgumentError(f"global '{name}': {error.message}", None, error.notes) from None
        if variable.is_declaration and variable.symbol not in self.addresses:
            self.define(variable.symbol, len(content))
        return variable.symbol, content

    def _named(self, name: str) -> Variable:
        found = [s for s, own in self.names.items() if name in (s, own)] or [
            symbol for symbol, variable in self.variables.items() if name in spellings(variable)
        ]
        if len(found) > 1:
            meant = " or ".join(f"'{self.names[symbol]}'" for symbol in found)
            raise ArgumentError(f"the global '{name}' may mean {meant}")
        if not found:
            notes = did_you_mean(name, self.names.values()) or [
                "a compiler leaves no trace of a constant, or a static, that it has folded"
            ]
            raise ArgumentError(f"the program has no global {shown(name)}", None, notes)
        return self.variables[found[0]]

    @staticmethod
    def _checked(variable: Variable, value: object) -> bytes:
        if (variable.is_constant and not variable.is_declaration) or variable.is_rewritten:
            raise ArgumentError("it cannot be set, since its value may be folded into the code")
        variable.refuse_if_too_large()
        if variable.pointer_offsets:
            raise ArgumentError("it holds pointers, which an input cannot give")
        if not is_buffer(value):
            raise ArgumentError(f'it needs an object with "type" and "data", not {shown(value)}')
        content, type = packed(value)
        own, size = variable.element, variable.size
        if type != own and 1 not in (type.size, own.size):
            raise ArgumentError(f"it holds values of type {own}, not {type}")
        if variable.is_declaration and not size:  # as in `extern int table[];`
            size = min(len(content) - len(content) % own.size, MAX_GLOBAL_BYTES)
        if len(content) != size:
            raise ArgumentError(
                f"it has {size // own.size} values of type {own}, "
                f"not {len(content) // type.size} of type {type}"
            )
        return content
