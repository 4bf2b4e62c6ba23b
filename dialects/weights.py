"""Weights as data: the bytes of large constants, kept out of the text that we parse and print.

In a compiled folder they lie in `weights.bin`, and the IR says where in MLIR's syntax:

    memref.global "private" constant @w : memref<8x8xf32> = dense_resource<weights_64>
    {-# external_resources: { neura: { weights_64: "weights.bin:64" } } #-}
"""

from __future__ import annotations

import binascii
import mmap
import re
import weakref
from pathlib import Path
from typing import Any, NamedTuple

from xdsl.dialects.builtin import BytesAttr, DenseIntOrFPElementsAttr, i1
from xdsl.ir import Attribute, Data, Operation
from xdsl.irdl import irdl_attr_definition

from ..support.errors import Location, NeuraError
from ..support.overwrites import Named, guard_found_inputs
from .lexer import STRING
from .neura.types import value_type

WEIGHTS_FILE = "weights.bin"
_ALIGNMENT = 64
_MOST_AS_TEXT = 16
"""The elements of a constant that is still easier to read in the IR."""
_HEADER_BYTES = 4
"""A resource in the text starts with its alignment."""
_ENTRY = re.compile(
    rf'({STRING}|[\w$.]++)(?:\s*+:\s*+"(?:0x(?P<hex>[^"\n]*+)|{WEIGHTS_FILE}:(?P<at>\d{{1,18}}))")?'
)


class WeightFile:
    """It stays open, so that its program still runs once the folder has been written again."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        guard_found_inputs([Named(path, "the weights")])
        try:
            self._file = path.open("rb")
            weakref.finalize(self, self._file.close)
            self.view = self.private_view()
        except (OSError, ValueError) as error:  # an empty file cannot be mapped
            cause = getattr(error, "strerror", error)
            raise NeuraError(f"cannot read the weights: {cause}", Location(str(path))) from None

    def private_view(self) -> memoryview:
        """A copy-on-write mapping: no page is read until it is used, and no write gets out."""
        return memoryview(mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_COPY))

    def __reduce__(self) -> tuple[Any, ...]:
        return WeightFile, (self.path,)


class Extent(NamedTuple):
    file: WeightFile
    start: int
    end: int
    type: Any


@irdl_attr_definition
class MappedWeights(Data[Extent]):
    """The initial value of a global, where that lies in a file."""

    name = "neura.weights"

    @property
    def type(self) -> Any:
        return self.data.type

    def to_dense(self) -> DenseIntOrFPElementsAttr:
        file, start, end, type = self.data
        return DenseIntOrFPElementsAttr(type, BytesAttr(bytes(file.view[start:end])))

    @classmethod
    def parse_parameter(cls, parser: Any) -> Extent:
        raise parser.raise_error("weights are written as dense_resource")

    def print_parameter(self, printer: Any) -> None:
        printer.print_string(f"<{WEIGHTS_FILE}:{self.data.start}>")


def is_splat(dense: DenseIntOrFPElementsAttr) -> bool:
    """Whether it has elements, all with the same bits."""
    data, size = dense.data.data, dense.get_element_type().compile_time_size
    return bool(data) and data.startswith(memoryview(data)[size:])


def stored_bytes(initial: Attribute | None) -> bytes | memoryview | None:
    """A constant as it lies in memory. None if its elements have to be converted one by one."""
    if isinstance(initial, MappedWeights):
        return initial.data.file.view[initial.data.start : initial.data.end]
    if not isinstance(initial, DenseIntOrFPElementsAttr):
        return None
    element = initial.get_element_type()
    if element == i1:
        return initial.data.data.translate(b"\0" + b"\1" * 255)
    return initial.data.data if _fills_its_bytes(element) else None


def _fills_its_bytes(element: Any) -> bool:
    held = value_type(element)
    return held is not None and held.bits == 8 * element.compile_time_size


class Resources:
    """The section that ends a file. It is split off, so that no weight is ever lexed."""

    def __init__(self, text: str, filename: str) -> None:
        start = text.rfind("{-#")
        is_section = start >= 0 and re.compile(r"\{-#\s*\w+_resources").match(text, start)
        end = text.rfind("#-}") if is_section else -1
        self.code = text[:start] + text[end + 3 :] if end > start >= 0 else text
        entries = _ENTRY.finditer(text, start, end) if end > start >= 0 else ()
        self._entries = {entry[1].strip('"'): entry for entry in entries if entry.lastgroup}
        self._decoded: dict[str, bytes] = {}
        self._path = Path(filename).parent / WEIGHTS_FILE
        self._file: WeightFile | None = None

    def read(self, key: str, type: Any) -> bytes | MappedWeights:
        """Raises ValueError, with the cause, if the file does not hold it."""
        if (entry := self._entries.get(key)) is None:
            raise ValueError(f"the file does not hold the data of the resource '{key}'")
        if entry.lastgroup == "hex":
            if key not in self._decoded:
                self._decoded[key] = from_hexadecimal(entry["hex"])[_HEADER_BYTES:]
            return self._decoded[key]
        self._file = file = self._file or WeightFile(self._path)
        start = int(entry["at"])
        end = start + type.element_count() * type.element_type.compile_time_size
        if end > len(file.view):
            raise ValueError(f"'{key}' ends at byte {end}, and {WEIGHTS_FILE} has {len(file.view)}")
        if not _fills_its_bytes(type.element_type):  # its spare bits need reading as in the text
            return bytes(file.view[start:end])
        return MappedWeights(Extent(file, start, end, type))


def from_hexadecimal(digits: str) -> bytes:
    try:
        return binascii.unhexlify(digits)
    except ValueError:
        raise ValueError("expected a string of hexadecimal bytes that starts with 0x") from None


class WeightPool:
    """The weights of a module, laid out as one file. Equal ones are in it once."""

    def __init__(self, module: Operation) -> None:
        self._starts: dict[Attribute, int] = {}
        self._chunks: list[bytes | memoryview] = []
        size = 0
        for op in module.walk():
            initial = op.properties.get("initial_value") if op.name == "memref.global" else None
            if initial is None or initial in self._starts or not _is_weights(initial):
                continue
            if (data := stored_bytes(initial)) is not None:
                self._starts[initial] = size
                self._chunks += [data, padding := bytes(-len(data) % _ALIGNMENT)]
                size += len(data) + len(padding)

    def __bool__(self) -> bool:
        return bool(self._starts)

    def key_of(self, initial: Attribute) -> str | None:
        return f"weights_{self._starts[initial]}" if initial in self._starts else None

    def section(self) -> str:
        """The text that ends a module whose globals name these weights."""
        entries = (f'      weights_{at}: "{WEIGHTS_FILE}:{at}"' for at in self._starts.values())
        lines = ["", "{-#", "  external_resources: {", "    neura: {", ",\n".join(entries)]
        return "\n".join([*lines, "    }", "  }", "#-}\n"]) if self else ""

    def to_bytes(self) -> bytes:
        return b"".join(self._chunks)


def _is_weights(initial: Attribute) -> bool:
    if isinstance(initial, DenseIntOrFPElementsAttr):
        return len(initial) > _MOST_AS_TEXT and not is_splat(initial)
    return isinstance(initial, MappedWeights)
