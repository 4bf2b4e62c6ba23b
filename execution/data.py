"""A run's input and outcome, in the form that the JSON files have."""

from __future__ import annotations

import json
import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import prod
from pathlib import Path
from typing import Any, NamedTuple, TypeGuard

from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType
from xdsl.ir import Attribute

from ..dialects.functions import Function, argument_attributes, bank_offset
from ..dialects.neura import element_strides, payload_type, value_type
from ..dialects.stock.layouts import static_offset
from ..support.errors import Location, NeuraError, did_you_mean
from ..support.files import read_text
from ..target.arithmetic import Trap, fit
from ..target.float_formats import unpack_floats
from ..target.types import BF16, F32, Payload, ValueType
from .memory import DATA_TYPES, Memory, MemRef, decode, encode
from .profile import Profile


@dataclass(frozen=True)
class Input:
    """What a run starts from. A buffer's `data` is a list, or a flat NumPy array."""

    args: Sequence[Any] = ()
    globals: Mapping[str, Any] = field(default_factory=dict)
    """Buffers, by the source names of the globals that they set."""
    in_arrays: bool = False
    """Whether globals and tensor results are NumPy arrays. An argument comes back as it came."""
    named: Mapping[str, Any] = field(default_factory=dict)
    """In place of `args`, the buffers of a .npz file."""

    @staticmethod
    def of(given: Input | Sequence[Any]) -> Input:
        return given if isinstance(given, Input) else Input(given)


@dataclass(frozen=True)
class Outcome:
    """What a run gave: its results, its arguments as they are afterwards, and its cycles."""

    results: list[Any]
    args: list[Any]
    cycles: int | None = None
    """Only a simulation has cycles."""
    globals: dict[str, Any] = field(default_factory=dict)
    """What each global that the function may write holds afterwards, by its source name."""
    unchanged: frozenset[str] = field(default=frozenset(), compare=False, repr=False)
    """Those of `globals` that are as they were before the call."""
    profile: Profile | None = field(default=None, compare=False, repr=False)
    """Where a simulation's cycles went."""

    def to_json(self) -> str:
        timing: dict[str, Any] = {} if self.cycles is None else {"cycles": self.cycles}
        if self.profile:
            timing["profile"] = self.profile.to_document()
        variables = {"globals": self.globals} if self.globals else {}
        document = {"results": self.results, "args": self.args, **variables, **timing}
        return json.dumps(document, default=lambda array: array.tolist()) + "\n"


class ArgumentError(NeuraError):
    """The input does not fit the function. Whoever read it from a file adds its name."""


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        where = Location(str(path), error.lineno, error.colno)
        raise NeuraError(f"the file is not JSON: {error.msg}", where) from None
    except (RecursionError, ValueError):
        raise NeuraError(
            "the JSON nests too deeply or has too long a number", Location(str(path))
        ) from None


def read_input(path: Path) -> Input:
    content, where = read_json(path), Location(str(path))
    if not isinstance(content, dict) or not isinstance(args := content.get("args"), list):
        raise NeuraError('an input file must be an object with a list "args"', where)
    for key in sorted(content.keys() - {"args", "globals"}):  # other keys are the user's own
        if notes := did_you_mean(key.lower(), ["globals"]):
            raise NeuraError(f"unknown key {shown(key)}", where, notes)
    if not isinstance(variables := content.get("globals", {}), dict):
        raise NeuraError('"globals" must be an object with an entry for each name', where)
    return Input(args, variables)


def is_buffer(value: object) -> TypeGuard[Mapping[str, Any]]:
    return isinstance(value, Mapping)


def packed(buffer: Mapping[str, Any]) -> tuple[bytes, ValueType]:
    """The bytes and the element type of a buffer with `type` and `data`."""
    _check_keys(buffer, ("type", "data"), ("shape",))
    if not isinstance(name := buffer["type"], str) or name not in DATA_TYPES:
        raise ArgumentError(f"the type must be one of {', '.join(DATA_TYPES)}, not {name!r}")
    data, element = buffer["data"], DATA_TYPES[name]
    if hasattr(data, "dtype"):
        if not element.is_brain:
            return data.astype(numpy_type(element), copy=False).tobytes(), element
        data = unpack_floats(data.astype("<f4").tobytes(), F32)
    if not isinstance(data, list | tuple):
        raise ArgumentError(f'"data" must be a flat list, not {shown(data)}')
    try:
        return encode(data, element), element
    except (struct.error, TypeError, OverflowError):  # some value must be converted or refused
        return encode([_scalar(item, element) for item in data], element), element


def unpacked(content: bytes | bytearray | memoryview, element: ValueType, as_array: bool) -> Any:
    """The `data` of a buffer."""
    if not as_array:
        return decode(bytes(content), element)
    import numpy as np

    if element.is_brain:
        return (np.frombuffer(content, "<u2").astype("<u4") << 16).view("<f4")
    return np.frombuffer(content, numpy_type(element))


def numpy_type(element: ValueType) -> str:
    """NumPy has no bf16, so an array holds those as the f32 of the same value."""
    return "<f4" if element.is_brain else f"<{element.kind[0]}{element.size}"


class Buffer(NamedTuple):
    address: int
    element: ValueType
    length: int


class Arguments:
    """A function's arguments, laid out in memory. `payloads` is what the function is called on."""

    def __init__(self, function: Function, memory: Memory) -> None:
        self._function, self._memory = function, memory
        self._args: list[Any] = []
        self.buffers: dict[int, Buffer] = {}
        self.payloads: list[Payload] = []

    def add(self, args: Sequence[Any]) -> None:
        """Lays out the next arguments."""
        types, number = self._function.function_type.inputs.data, len(self._args)
        numbers = range(number, number + len(args))
        self._args += map(_as_held, args, types[number:])
        try:
            for number in numbers:
                if isinstance(arg := self._args[number], Mapping) and "view_of" not in arg:
                    self.buffers[number] = self._allocate(arg, number)
            for number in numbers:
                self.payloads.append(self._payload(number, payload_type(types[number])))
        except ArgumentError as error:
            raise ArgumentError(f"argument {number}: {error.message}", None, error.notes) from None
        except Trap as trap:
            raise ArgumentError(str(trap)) from None

    def afterwards(self) -> list[Any]:
        """The arguments with what their buffers hold now."""
        args = list(self._args)
        for number, (address, element, _) in self.buffers.items():
            is_array = hasattr(args[number]["data"], "dtype")
            data = unpacked(self._memory.contents(address), element, is_array)
            args[number] = {**args[number], "data": data}
        return args

    def _allocate(self, arg: Mapping[str, Any], number: int) -> Buffer:
        content, element = packed(arg)
        place = bank_offset(argument_attributes(self._function, number))
        address = self._memory.allocate(len(content), f"argument {number}", place)
        self._memory.contents(address)[:] = content
        return Buffer(address, element, len(content) // element.size)

    def _payload(self, number: int, type: Attribute) -> Payload:
        arg, held = self._args[number], value_type(type)
        if held is None:
            raise ArgumentError(f"a value of type {type} cannot be given")
        if held.kind != "ptr":
            return _scalar(arg, held)
        if arg is None and not isinstance(type, MemRefType):
            return 0
        if not isinstance(arg, Mapping):
            raise ArgumentError(
                f'a {type} needs an object with "type" and "data", not {shown(arg)}'
            )
        buffer = self.buffers.get(number) or self._view(arg)
        if isinstance(type, MemRefType):
            return _memref(buffer, arg.get("shape"), type, whole=number in self.buffers)
        return buffer.address

    def _view(self, arg: Mapping[str, Any]) -> Buffer:
        _check_keys(arg, ("view_of",), ("offset", "shape"))
        target, offset = arg["view_of"], arg.get("offset", 0)
        if not isinstance(target, int) or target not in self.buffers:
            raise ArgumentError(f'"view_of" must name an argument with data, not {shown(target)}')
        address, element, count = self.buffers[target]
        if not isinstance(offset, int) or not 0 <= offset <= count:
            raise ArgumentError(f'"offset" must be from 0 to {count}, not {shown(offset)}')
        return Buffer(address + offset * element.size, element, count - offset)


def _as_held(arg: Any, type: Attribute) -> Any:
    """A NumPy array of f32 also serves a memref of bf16."""
    is_brain = isinstance(type, MemRefType) and value_type(type.element_type) == BF16
    is_single = is_buffer(arg) and arg.get("type") == "f32" and hasattr(arg.get("data"), "dtype")
    return {**arg, "type": "bf16"} if is_brain and is_single else arg


def shown(value: object) -> str:
    from reprlib import repr as shortened

    return "null" if value is None else shortened(value)


def _check_keys(arg: Mapping[str, Any], needed: Sequence[str], optional: Sequence[str]) -> None:
    known = (*needed, *optional)
    for key in arg:
        if key not in known:
            raise ArgumentError(f"unknown key {shown(key)}", None, did_you_mean(str(key), known))
    for key in needed:
        if key not in arg:
            raise ArgumentError(f'the key "{key}" is missing')


def _scalar(value: Any, type: ValueType) -> Payload:
    """Integers may be written signed or unsigned, and with a point."""
    if type.lanes:
        if not isinstance(value, list | tuple) or len(value) != type.lanes:
            raise ArgumentError(f"{shown(value)} is not a list of {type.lanes} numbers")
        return tuple(_scalar(lane, type.element) for lane in value)
    if type.kind == "float":
        fits = isinstance(value, float) or (isinstance(value, int) and abs(value) < 2**1023)
    else:
        value = int(value) if isinstance(value, float) and value.is_integer() else value
        fits = isinstance(value, int) and -(1 << type.bits - 1) <= value < 1 << type.bits
    if not fits:
        raise ArgumentError(f"{shown(value)} is not a value of type {type}")
    return fit(value, type)


def _stored(type: ValueType) -> tuple[str, int, bool]:
    return type.kind, type.size, type.is_brain


def _memref(buffer: Buffer, shape: Any, type: MemRefType[Attribute], whole: bool) -> MemRef:
    element, static = value_type(type.element_type), type.get_shape()
    if not element or _stored(element) != _stored(buffer.element):
        raise ArgumentError(f"a {type} cannot hold data of type {buffer.element}")
    if shape is None:
        known = prod(size for size in static if size != DYNAMIC_INDEX)
        if static.count(DYNAMIC_INDEX) > 1:
            raise ArgumentError(f'a {type} needs a "shape"')
        shape = [buffer.length // (known or 1) if s == DYNAMIC_INDEX else s for s in static]
    if not (
        isinstance(shape, list | tuple)
        and len(shape) == len(static)
        and all(isinstance(size, int) and size >= 0 for size in shape)
        and all(due in (size, DYNAMIC_INDEX) for size, due in zip(shape, static, strict=True))
    ):
        raise ArgumentError(f"the shape {shown(shape)} does not fit {type}")
    offset, strides, length = storage_of(type, shape)
    is_dense = not offset and strides == list(MemRef.dense(0, shape, 1).strides)
    if length > buffer.length or (is_dense and whole and length < buffer.length):
        verb = "has" if is_dense else "with its layout takes"
        raise ArgumentError(
            f"the shape {list(shape)} {verb} {length} elements, not {buffer.length}"
        )
    size = element.size
    return MemRef(buffer.address + offset * size, shape, [stride * size for stride in strides])


class Storage(NamedTuple):
    """Where a memref lies in its `data`, in elements."""

    offset: int
    strides: list[int]
    length: int


def storage_of(type: MemRefType[Attribute], shape: Sequence[int]) -> Storage:
    """The data of a memref with a layout is all the storage that the layout steps over."""
    strides, reach = list[int](), 1
    for size, stated in zip(reversed(shape), reversed(element_strides(type)), strict=True):
        strides.insert(0, reach if stated is None else stated)
        reach = max(reach, abs(strides[0]) * size) if size else 0
    offset = static_offset(type) or 0
    last = sum(max(0, (size - 1) * stride) for size, stride in zip(shape, strides, strict=True))
    return Storage(offset, strides, offset + last + 1 if all(shape) else 0)
