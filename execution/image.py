"""One call's data as a single memory of words, for a target that has no host to lay it out."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from typing import NamedTuple

from xdsl.dialects.builtin import ModuleOp

from ..analysis.writes import symbols_used_by
from ..dialects.functions import argument_name, result_types, select_function
from ..dialects.location import error_at
from ..dialects.neura import value_type
from ..support.limits import MAX_IMAGE_BYTES
from ..target.arithmetic import Trap, from_bits
from ..target.array import Array
from ..target.export.profile import WORD_BYTES
from ..target.types import I32, PTR, Payload, ValueType
from .call import Call
from .data import Input, Outcome
from .interpreter import Interpreter
from .memory import Loader, Memory, Storer, address_in
from .scratchpad import LOW_BITS, Allocator


class Place(NamedTuple):
    """Where an argument, a global or a result lies."""

    kind: str
    id: int | str
    """The number of an argument or a result, or the symbol of a global."""
    name: str
    byte: int
    size: int
    """In bytes, up to the end of its buffer."""
    type: str


class _WholeWords(Allocator):
    """No two objects share a word."""

    def place(self, number: int, size: int, name: str, bank_offset: int | None) -> int:
        address = super().place(number, size + -size % WORD_BYTES or WORD_BYTES, name, None)
        if address + size > MAX_IMAGE_BYTES:
            raise Trap(f"{name} takes the memory image past its {MAX_IMAGE_BYTES // 2**20} MiB")
        return address


def _aligned(address: int) -> int:
    if address % WORD_BYTES:
        raise Trap("this access is not aligned to a word, and the target's memory holds words")
    return address


class _AlignedMemory(Memory):
    """Refuses a word that lies across two. Constructors, which run here, may access less."""

    def loader(self, type: ValueType) -> Loader:
        load = super().loader(type)
        return load if type.size < WORD_BYTES else lambda address: load(_aligned(address))

    def storer(self, type: ValueType) -> Storer:
        store = super().storer(type)
        return store if type.size < WORD_BYTES else lambda x, address: store(x, _aligned(address))


class Image:
    """A function that is ready to be called on an input, with its objects side by side."""

    def __init__(self, module: ModuleOp, array: Array, input: Input, max_steps: int) -> None:
        self.function = function = select_function(module)
        self._machine = machine = Interpreter(module, max_steps)
        machine.memory = _AlignedMemory(_WholeWords(array))
        try:
            self._call = Call(machine, function, input)
            for symbol in (*symbols_used_by(module, function.sym_name.data), *self._call.outputs):
                if symbol in machine.globals.variables:
                    machine.address_of(symbol)
        except Trap as trap:
            raise error_at(function, str(trap)) from None
        self.payloads = self._call.arguments.payloads
        starts = (machine.memory.start_of(address_in(n, 0)) for n in machine.memory.numbers)
        self._objects = {start & LOW_BITS: machine.memory.contents(start) for start in starts}
        last = max((start + len(data) for start, data in self._objects.items()), default=1)
        self.end = last + -last % WORD_BYTES
        """The first byte after the objects."""
        self._initial = bytearray(self.end)
        for start, data in self._objects.items():
            self._initial[start : start + len(data)] = data
        self._types = [value_type(type) or I32 for type in result_types(function)]

    @property
    def places(self) -> list[Place]:
        """Of the pointer arguments, the globals, and the results if there are several."""
        memory, variables, found = self._machine.memory, self._machine.globals, []
        elements = {b.address: b.element for b in self._call.arguments.buffers.values()}

        def add(kind: str, id: int | str, name: str, address: int, type: ValueType) -> None:
            size = address and len(memory.contents(address)) - memory.offset_of(address)
            found.append(Place(kind, id, name, address & LOW_BITS, size, str(type)))

        for k, type in enumerate(self.function.function_type.inputs.data):
            if value_type(type) == PTR:
                element = elements.get(memory.start_of(address := int(self.payloads[k])), I32)
                add("argument", k, argument_name(self.function, k), address, element)
        for symbol, address in variables.addresses.items():
            element = variables.variables[symbol].element
            add("global", symbol, variables.names[symbol], address, element)
        for k, held in enumerate(self._types if len(self._types) > 1 else ()):
            byte = self.end + k * WORD_BYTES
            found.append(Place("result", k, f"result {k}", byte, WORD_BYTES, str(held)))
        return found

    def words(self, count: int) -> list[int]:
        """The memory before the call. Each word is unsigned, and its first byte is its lowest."""
        return list(struct.unpack(f"<{count}I", self._initial.ljust(count * WORD_BYTES, b"\0")))

    def interpret(self) -> Outcome:
        """Calls the function. An access that is not aligned is an error."""
        try:
            results = self._machine.call(self.function, self.payloads)
        except Trap as trap:
            raise error_at(self.function, str(trap)) from None
        return self._call.outcome(results)

    def outcome_of(self, words: Sequence[int], returned: int) -> Outcome:
        """What a run gave that left the memory so, and returned this word."""
        content = struct.pack(f"<{len(words)}I", *(word & LOW_BITS for word in words))
        for start, data in self._objects.items():
            if data != (now := content[start : start + len(data)]):  # weights cannot be written
                data[:] = now
        stored = words[self.end // WORD_BYTES :] if len(self._types) > 1 else [returned]
        results: list[Payload] = list(map(from_bits, stored, self._types))
        return self._call.outcome(results)
