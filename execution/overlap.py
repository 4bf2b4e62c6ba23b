"""Stops a run whose memref or `restrict` arguments overlap in a way that matters.

The compiler reorders accesses through such arguments freely. So no byte may be written through one
of them and also be accessed through another argument. To tell which argument an access goes
through, addresses carry their provenance. Only a run with shared buffers pays for that.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from xdsl.dialects.builtin import MemRefType

from ..dialects.functions import Function, argument_attributes, argument_name
from ..dialects.neura import payload_type
from ..target.arithmetic import Trap, wrap
from ..target.types import PTR, Payload, ValueType
from .memory import Loader, Memory, MemRef, Storer, object_of
from .scratchpad import counters

READ, WRITTEN = b"\1", b"\2"


def exclusive_kind(function: Function, number: int) -> str | None:
    """`memref` or `restrict`, if the compiler takes an argument to have its memory to itself."""
    if isinstance(payload_type(function.function_type.inputs.data[number]), MemRefType):
        return "memref"
    return "restrict" if "llvm.noalias" in argument_attributes(function, number) else None


@dataclass(eq=False)
class _Origin:
    """An argument, and what the run has done through it to each byte of its buffer."""

    name: str
    kind: str | None
    buffer: int
    marks: bytearray
    rivals: list[_Origin] = field(default_factory=list)


class Derived(MemRef):
    """An address that is computed from an argument. Arithmetic on it gives another."""

    origin: _Origin


def derived(address: int, origin: _Origin) -> Derived:
    made = int.__new__(Derived, address)
    made.origin, made.sizes, made.strides = origin, (), ()
    return made


def _keeping_origin(compute: Callable[[int, int], int], is_reflected: bool) -> Any:
    def method(self: Derived, other: Any) -> Any:
        if not isinstance(other, int):
            return NotImplemented
        result = compute(int(other), int(self)) if is_reflected else compute(int(self), int(other))
        if not isinstance(other, Derived):
            return derived(result, self.origin)
        if compute is operator.sub and object_of(int(self)) == object_of(int(other)):
            return result  # the distance between two addresses belongs to neither
        return derived(result, max(self, other, key=abs).origin)

    return method


for _compute in (operator.add, operator.sub, operator.and_, operator.or_, operator.xor):
    _name = _compute.__name__.rstrip("_")
    setattr(Derived, f"__{_name}__", _keeping_origin(_compute, False))
    setattr(Derived, f"__r{_name}__", _keeping_origin(_compute, True))


class OverlapMonitor:
    """The `Monitor` of a memory in which some arguments share a buffer."""

    def __init__(self, function: Function, memory: Memory) -> None:
        self._function, self._memory = function, memory
        self.origins: list[_Origin] = []
        self._stored: dict[int, Payload] = {}
        """The addresses that the run has put in memory, which itself keeps only their bits."""
        self.stored_span = counters(2)
        """The lowest and the highest place of those. Native code leaves that stretch to us."""
        self.stored_span[0] = 2**63 - 1

    def follow(self, number: int, payload: int, buffer_size: int) -> int:
        """The payload to pass for an argument, so that the accesses through it are noted."""
        name, kind = argument_name(self._function, number), exclusive_kind(self._function, number)
        origin = _Origin(name, kind, self._memory.start_of(payload), bytearray(buffer_size))
        for other in self.origins:
            if other.buffer == origin.buffer and (kind or other.kind):
                other.rivals.append(origin)
                origin.rivals.append(other)
        self.origins.append(origin)
        address = derived(payload, origin)
        if isinstance(payload, MemRef):
            return MemRef(address, payload.sizes, payload.strides)
        return address

    def note(self, address: int, size: int, writes: bool) -> None:
        if not isinstance(address, Derived):
            return
        origin = address.origin
        start = wrap(int(address), 64) - origin.buffer
        if not 0 <= start < (end := start + size) <= len(origin.marks):
            return
        for rival in origin.rivals:
            if (byte := rival.marks.find(WRITTEN, start, end)) >= 0:
                raise _refusal(byte, rival, origin, "written" if writes else "read")
            if writes and (byte := rival.marks.find(READ, start, end)) >= 0:
                raise _refusal(byte, origin, rival, "read")
        marks = origin.marks
        marks[start:end] = WRITTEN * size if writes else marks[start:end].replace(b"\0", READ)

    def loader(self, plain: Loader, type: ValueType) -> Loader:
        size, holds_address = type.size, type.size == PTR.size

        def load(address: int) -> Payload:
            self.note(address, size, False)
            payload = plain(address)
            kept = self._stored.get(address) if holds_address else None
            return kept if isinstance(payload, int) and kept == payload else payload

        return load

    def storer(self, plain: Storer, type: ValueType) -> Storer:
        size = type.size

        def store(payload: Payload, address: int) -> None:
            self.note(address, size, True)
            plain(payload, address)
            if isinstance(payload, Derived):
                self._stored[address] = payload
                span, place = self.stored_span, wrap(int(address), 64)
                span[0], span[1] = min(span[0], place), max(span[1], place)
            else:
                self._stored.pop(address, None)

        return store


def _refusal(byte: int, writer: _Origin, other: _Origin, access: str) -> Trap:
    return Trap(
        f"{writer.name} and {other.name} overlap, which a {writer.kind or other.kind} argument "
        f"must not: byte {byte} of their buffer is written through {writer.name} "
        f"and {access} through {other.name}"
    )
