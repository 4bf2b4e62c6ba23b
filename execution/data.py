"""A run's arguments and outcome, in the form that the JSON files have."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType
from xdsl.ir import Attribute

from neura.dialects.neura import element_strides, payload_type, value_type
from neura.execution.memory import Memory, MemRef, decode, encode
from neura.support.errors import Location, NeuraError, did_you_mean
from neura.support.files import read_text
from neura.target.arithmetic import Trap, fit
from neura.target.types import Payload, ValueType

DATA_TYPES = {name: ValueType.parse(name) for name in ("i8", "i16", "i32", "i64", "f32", "f64")}


@dataclass(frozen=True)
class Outcome:
    """What a run gave: its results, its arguments as they are afterwards, and its cycles."""

    results: list[Any]
    args: list[Any]
    cycles: int | None = None
    """Only a simulation has cycles."""

    def to_json(self) -> str:
        timing = {} if self.cycles is None else {"cycles": self.cycles}
        return json.dumps({"results": self.results, "args": self.args, **timing}) + "\n"


class ArgumentError(NeuraError):
    """The arguments do not fit the function. Whoever read them from a file adds its name."""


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


def read_arguments(path: Path) -> list[Any]:
    """The `args` of an input file."""
    content = read_json(path)
    if not isinstance(content, dict) or not isinstance(args := content.get("args"), list):
        raise NeuraError('an input file must be an object with a list "args"', Location(str(path)))
    return args


class _Buffer(NamedTuple):
    address: int
    element: ValueType
    length: int


class Arguments:
    """A function's arguments, laid out in memory. `payloads` is what the function is called on."""

    def __init__(self, args: Sequence[Any], types: Sequence[Attribute], memory: Memory) -> None:
        if len(args) != len(types):
            raise ArgumentError(f"the function takes {len(types)} arguments, not {len(args)}")
        self._args, self._memory = args, memory
        self._buffers: dict[int, _Buffer] = {}
        self.payloads: list[Payload] = []
        number = 0
        try:
            for number, arg in enumerate(args):
                if isinstance(arg, Mapping) and "view_of" not in arg:
                    self._buffers[number] = self._allocate(arg, number)
            for number, type in enumerate(types):
                self.payloads.append(self._payload(number, payload_type(type)))
        except ArgumentError as error:
            raise ArgumentError(f"argument {number}: {error.message}", None, error.notes) from None
        except Trap as trap:
            raise ArgumentError(str(trap)) from None

    def outcome(
        self, results: Sequence[Payload], types: Sequence[Attribute], cycles: int | None = None
    ) -> Outcome:
        args = list(self._args)
        for number, (address, element, count) in self._buffers.items():
            content = self._memory.read(address, count * element.size)
            args[number] = {**args[number], "data": decode(content, element)}
        return Outcome(list(map(self._result, results, map(payload_type, types))), args, cycles)

    def _result(self, payload: Payload, type: Attribute) -> Any:
        if isinstance(type, MemRefType) and (element := value_type(type.element_type)):
            view = payload
            if not isinstance(view, MemRef):
                view = MemRef.dense(payload, type.get_shape(), element.size)
            data = list(map(self._memory.loader(element), view.addresses()))
            name = "i8" if element.bits == 1 else str(element)
            return {"type": name, "shape": list(view.sizes), "data": data}
        return _listed(payload)

    def _allocate(self, arg: Mapping[str, Any], number: int) -> _Buffer:
        _check_keys(arg, ("type", "data"), ("shape",))
        if not isinstance(name := arg["type"], str) or name not in DATA_TYPES:
            raise ArgumentError(f"the type must be one of {', '.join(DATA_TYPES)}, not {name!r}")
        if not isinstance(data := arg["data"], list | tuple):
            raise ArgumentError(f'"data" must be a flat list, not {_shown(data)}')
        element = DATA_TYPES[name]
        address = self._memory.allocate(len(data) * element.size, f"argument {number}")
        self._memory.write(address, encode([_scalar(item, element) for item in data], element))
        return _Buffer(address, element, len(data))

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
                f'a {type} needs an object with "type" and "data", not {_shown(arg)}'
            )
        buffer = self._buffers.get(number) or self._view(arg)
        if isinstance(type, MemRefType):
            return _memref(buffer, arg.get("shape"), type, whole=number in self._buffers)
        return buffer.address

    def _view(self, arg: Mapping[str, Any]) -> _Buffer:
        _check_keys(arg, ("view_of",), ("offset", "shape"))
        target, offset = arg["view_of"], arg.get("offset", 0)
        if not isinstance(target, int) or target not in self._buffers:
            raise ArgumentError(f'"view_of" must name an argument with data, not {_shown(target)}')
        address, element, count = self._buffers[target]
        if not isinstance(offset, int) or not 0 <= offset <= count:
            raise ArgumentError(f'"offset" must be from 0 to {count}, not {_shown(offset)}')
        return _Buffer(address + offset * element.size, element, count - offset)


def _listed(payload: Payload) -> Any:
    if isinstance(payload, tuple):
        return [_listed(part) for part in payload]
    return int(payload) if isinstance(payload, int) else payload


def _shown(value: object) -> str:
    from reprlib import repr as shortened

    return "null" if value is None else shortened(value)


def _check_keys(arg: Mapping[str, Any], needed: Sequence[str], optional: Sequence[str]) -> None:
    known = (*needed, *optional)
    for key in arg:
        if key not in known:
            raise ArgumentError(f"unknown key {_shown(key)}", None, did_you_mean(str(key), known))
    for key in needed:
        if key not in arg:
            raise ArgumentError(f'the key "{key}" is missing')


def _scalar(value: Any, type: ValueType) -> Payload:
    """Integers may be written signed or unsigned, and with a point."""
    if type.lanes:
        if not isinstance(value, list | tuple) or len(value) != type.lanes:
            raise ArgumentError(f"{_shown(value)} is not a list of {type.lanes} numbers")
        return tuple(_scalar(lane, type.element) for lane in value)
    if type.kind == "float":
        fits = isinstance(value, float) or (isinstance(value, int) and abs(value) < 2**1023)
    else:
        value = int(value) if isinstance(value, float) and value.is_integer() else value
        fits = isinstance(value, int) and -(1 << type.bits - 1) <= value < 1 << type.bits
    if not fits:
        raise ArgumentError(f"{_shown(value)} is not a value of type {type}")
    return fit(value, type)


def _memref(buffer: _Buffer, shape: Any, type: MemRefType[Attribute], whole: bool) -> MemRef:
    element, static = value_type(type.element_type), type.get_shape()
    if not element or (element.kind, element.size) != (buffer.element.kind, buffer.element.size):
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
        raise ArgumentError(f"the shape {_shown(shape)} does not fit {type}")
    view = MemRef.dense(buffer.address, shape, element.size)
    strides = [
        dense if stated is None else stated * element.size
        for stated, dense in zip(element_strides(type), view.strides, strict=True)
    ]
    if tuple(strides) != view.strides:  # the data is then the storage that the layout steps over
        return MemRef(view, shape, strides)
    if prod(shape) > buffer.length or (whole and prod(shape) < buffer.length):
        raise ArgumentError(
            f"the shape {list(shape)} has {prod(shape)} elements, not {buffer.length}"
        )
    return view
