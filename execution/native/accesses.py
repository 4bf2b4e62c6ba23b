"""Writes the code of loads, stores and memsets."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from ...target.arithmetic import from_bits, to_bits
from ...target.types import ValueType
from ..accesses import MARKED_SIZES
from ..behaviours import Access, Launch
from .code import Condition, Untranslatable
from .integers import Integer, choose, named, origin_of, typed
from .runtime import MemoryKind, runtime_for
from .state import Layout
from .translator import Translator
from .values import payload_of

_MAX_FILL = 4096
"""A longer memset takes the slow path, where Ctrl-C is heard."""


def call_text(kind: MemoryKind, result: str, function: str, *arguments: str) -> str:
    """A call to one of the runtime's functions."""
    callee = f"inttoptr (i64 {runtime_for(kind).address_of(function)} to ptr)"
    return f"call {result} {callee}({', '.join(('ptr %state', *arguments))})"


class Accesses:
    """An access that is false, or takes the slow path, goes to spare words of the state."""

    def __init__(
        self, translator: Translator, layout: Layout, launch: Launch, kind: MemoryKind
    ) -> None:
        self._translator, self._code, self._layout = translator, translator.code, layout
        self._banks, self._kind = launch.banks, kind
        sizes = [access.type.size for access in launch.accessors.values()]
        # One access may start and end inside a word.
        layout.words(kind.bank_words + sum(size // kind.word_bytes + 2 for size in sizes))
        self._spare = layout.words(max(sizes, default=0) // 8 + 1).start

    def stand_in(self, access: Access) -> Callable[..., Any]:
        """For one of a launch's `accessors`."""
        writers: dict[str, Callable[..., Any]] = {
            "load": self._load,
            "store": self._store,
            "fill": self._fill,
        }
        return lambda *sources: writers[access.kind](access.type, *map(payload_of, sources))

    def _place(
        self, address: Integer, size: Integer, banked: Integer, writes: bool
    ) -> tuple[str, Condition]:
        """A pointer that is safe to use, and whether it is the access's own."""
        code = self._code
        if self._kind.is_watched and not (isinstance(size, int) and size in MARKED_SIZES):
            raise Untranslatable
        arguments = [typed(code.path & (code.slow ^ 1), 1)]
        arguments += [*map(partial(typed, width=64), (address, size, banked))]
        arguments += [typed(writes, 1), typed(origin_of(address), 64)]
        place = code.fresh(call_text(self._kind, "ptr", "access", *arguments))
        is_granted = named(code, test := code.fresh(f"icmp ne ptr {place}, null"), 1, 0, 1)
        code.give_up(is_granted ^ 1)
        spare = self._layout.pointer(self._spare)
        return code.fresh(f"select i1 {test}, ptr {place}, ptr {spare}"), is_granted

    def _lanes(self, place: str, type: ValueType) -> list[str]:
        offsets = range(type.element.size, type.size, type.element.size)
        return [
            place,
            *(self._code.pure(f"getelementptr i8, ptr {place}, i64 {k}") for k in offsets),
        ]

    def _load(self, type: ValueType, address: Integer) -> Any:
        banked = self._banks.loaded_bytes(type) if self._banks else 0
        place, _ = self._place(address, type.size, banked, False)
        width, lanes = 8 * type.element.size, []
        for lane in self._lanes(place, type):
            loaded = self._code.fresh(f"load i{width}, ptr {lane}, align 1")
            bits = named(self._code, loaded, width, 0, (1 << width) - 1)
            lanes.append(self._translator.call(from_bits, bits, type.element))
        return tuple(lanes) if type.lanes else lanes[0]

    def _store(self, type: ValueType, payload: Any, address: Integer) -> None:
        self._code.give_up(origin_of(payload) != 0)  # the monitor has to remember it
        width, lanes = 8 * type.element.size, payload if type.lanes else (payload,)
        bits = [typed(self._translator.call(to_bits, lane, type.element), width) for lane in lanes]
        place, _ = self._place(address, type.size, type.size, True)
        for lane, content in zip(self._lanes(place, type), bits, strict=True):
            self._code.lines.append(f"store {content}, ptr {lane}, align 1")

    def _fill(self, _: ValueType, address: Integer, byte: Integer, size: Integer) -> None:
        self._code.give_up((size < 0) | (size > _MAX_FILL))
        place, is_granted = self._place(address, size, size, True)
        count = typed(choose(is_granted, size, 0), 64)
        arguments = f"ptr {place}", typed(byte, 8), count, "i1 false"
        self._code.lines.append(self._code.call("void", "llvm.memset.p0.i64", *arguments))
