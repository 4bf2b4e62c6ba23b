"""The 64-bit words that native code and Python share for one kernel."""

from __future__ import annotations

from collections.abc import Callable
from enum import IntEnum
from functools import partial
from operator import setitem
from typing import Any, NamedTuple, cast

from ...target.arithmetic import wrap
from ...target.types import Payload, ValueType
from ..scratchpad import counters
from .code import Code, Untranslatable
from .floats import Float, operand
from .integers import Int, bits_of, bounds, named, origin_of, typed, with_origin
from .objects import ObjectTable
from .values import is_true, maybe, payload_of


class Header(IntEnum):
    """The first words of every state."""

    LAP = 0
    STOP = 1
    LAST_START = 2
    STALLS = 3
    HANDLER = 4
    """The Python function that takes the slow path."""
    SITE = 5
    """The number of the firing for which it is called."""
    OBJECTS = 6
    SERVED = 7
    CYCLE = 8
    """A number that no earlier cycle with accesses had."""
    BUSIEST = 9
    """The most words that one bank has to serve in this cycle."""
    LOADED = 10
    """How many words the cycle has loaded."""


def _width(type: ValueType) -> int:
    """Of the LLVM integer that holds a lane."""
    return 1 if type.bits == 1 else max(8, 1 << (type.bits - 1).bit_length())


class Slot(NamedTuple):
    """The words of one value."""

    type: ValueType
    flag: int
    """Whether the value is true."""
    lanes: range
    """The first word of each."""
    origins: range
    """One for each lane of integers, in a run that watches for overlap."""

    @property
    def is_plain(self) -> bool:
        """Whether the payload is just one word."""
        return not (self.type.lanes or self.origins) and self.lanes.step == 1


def _limits(bits: int) -> tuple[int, int]:
    return (0, 1) if bits == 1 else (-1 << bits - 1, (1 << bits - 1) - 1)


class Layout:
    """Gives out the words of a state, and writes the code that reads and writes them."""

    def __init__(self, code: Code, has_origins: bool) -> None:
        self._code, self._has_origins = code, has_origins
        self.size = len(Header)

    def words(self, count: int) -> range:
        self.size += count
        return range(self.size - count, self.size)

    def slot(self, type: ValueType) -> Slot:
        step, count = -(-_width(type) // 64), type.lanes or 1
        flag, lanes = self.words(1).start, self.words(step * count)[::step]
        has_origins = self._has_origins and type.kind != "float"
        return Slot(type, flag, lanes, self.words(count * has_origins))

    def pointer(self, index: int) -> str:
        return self._code.pure(f"getelementptr i64, ptr %state, i64 {index}")

    def load_word(self, index: int, low: int, high: int, width: int = 64) -> Int:
        loaded = self._code.fresh(f"load i{width}, ptr {self.pointer(index)}, align 8")
        return named(self._code, loaded, width, low, high)

    def load_payload(self, slot: Slot) -> Any:
        lanes: list[Any]
        if slot.type.kind == "float":
            loads = (f"load double, ptr {self.pointer(index)}" for index in slot.lanes)
            lanes = [Float(self._code, self._code.fresh(load)) for load in loads]
        else:
            limits = _limits(slot.type.bits)
            lanes = [self.load_word(index, *limits, _width(slot.type)) for index in slot.lanes]
            for lane, index in zip(lanes, slot.origins, strict=False):
                lane.origin = self.load_word(index, 0, 2**63 - 1)
        return tuple(lanes) if slot.type.lanes else lanes[0]

    def load(self, slot: Slot) -> Any:
        return maybe(self.load_word(slot.flag, 0, 1, 1), self.load_payload(slot))

    def stores(self, slot: Slot, value: Any) -> list[str]:
        """The instructions that store a value. What they need has been written before them."""
        words = {slot.flag: typed(is_true(value), 1)}
        if (payload := payload_of(value)) is not None:
            lanes = payload if slot.type.lanes else (payload,)
            for lane, index in zip(lanes, slot.lanes, strict=True):
                is_float = slot.type.kind == "float"
                words[index] = (
                    f"double {operand(lane)}" if is_float else typed(lane, _width(slot.type))
                )
            for lane, index in zip(lanes, slot.origins, strict=False):
                words[index] = typed(origin_of(lane), 64)
        return [f"store {word}, ptr {self.pointer(k)}, align 8" for k, word in words.items()]

    def store(self, slot: Slot, value: Any) -> None:
        stores = self.stores(slot, value)
        self._code.lines += stores

    def finished(self, payload: Any, type: ValueType) -> Any:
        """Writes the code of a result, and checks that it has its type."""
        if type.lanes:
            if len(payload) != type.lanes:
                raise Untranslatable
            return tuple(self.finished(lane, type.element) for lane in payload)
        if not isinstance(payload, Float | float if type.kind == "float" else Int | int):
            raise Untranslatable
        if type.kind == "float":
            return payload
        (low, high), width = _limits(type.bits), _width(type)
        if not low <= bounds(payload)[0] <= bounds(payload)[1] <= high:
            payload = wrap(cast(int, payload), type.bits)
        if not isinstance(payload, Int):
            return payload
        written = named(self._code, bits_of(payload, width), width, low, high)
        return with_origin(written, self.finished(payload.origin, ValueType("int", 64)))


class State:
    """The words, as Python reads and writes them."""

    def __init__(self, size: int, objects: ObjectTable) -> None:
        self.words, self._objects = counters(size), objects
        self._bytes = self.words.cast("B")
        self._doubles = self._bytes.cast("d")

    def read(self, slot: Slot) -> Payload:
        type, flag, places, origins = slot
        if not self.words[flag] & 1:
            return None
        if type.kind == "float":
            lanes: list[Payload] = [self._doubles[index] for index in places]
        elif slot.is_plain:
            return wrap(self.words[places.start], type.bits)
        else:
            pieces = (self.words[index : index + places.step] for index in places)
            lanes = [wrap(int.from_bytes(piece, "little"), type.bits) for piece in pieces]
            for k, index in enumerate(origins):
                lanes[k] = self._objects.with_origin(lanes[k], self.words[index])
        return tuple(lanes) if type.lanes else lanes[0]

    def write(self, slot: Slot, payload: Payload) -> None:
        self.words[slot.flag] = payload is not None
        if payload is not None:
            self._write_lanes(slot, payload)

    def _write_lanes(self, slot: Slot, payload: Payload) -> None:
        lanes, size = payload if slot.type.lanes else (payload,), 8 * slot.lanes.step
        for lane, index in zip(lanes, slot.lanes, strict=True):
            if slot.type.kind == "float":
                self._doubles[index] = lane
            else:
                content = wrap(lane, slot.type.bits).to_bytes(size, "little", signed=True)
                self._bytes[8 * index : 8 * index + size] = content
        for lane, index in zip(lanes, slot.origins, strict=False):
            self.words[index] = self._objects.origin_of(lane)

    def writer(self, slot: Slot) -> Callable[[Payload], None]:
        """The quickest way to write a payload that is always true."""
        if not slot.is_plain:
            return partial(self._write_lanes, slot)
        view = self._doubles if slot.type.kind == "float" else self.words
        return partial(setitem, view, slot.lanes.start)
