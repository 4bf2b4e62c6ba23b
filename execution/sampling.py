"""Makes up arguments for a function, for runs that compare it with its compiled form.

A C pointer has neither a size nor an element type. So the function is run once on memory that
comes into being where it is read or written, and what was read becomes the input.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from math import prod
from random import Random
from typing import Any, NamedTuple

from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType, ModuleOp
from xdsl.ir import Attribute

from neura.dialects.functions import Function, select_function
from neura.dialects.location import error_at
from neura.dialects.neura import value_type
from neura.execution.data import DATA_TYPES, Arguments
from neura.execution.machine import Machine
from neura.execution.memory import Loader, Memory, Storer, decode, encode, start_of
from neura.execution.variables import element_of
from neura.support.errors import NeuraError
from neura.target.arithmetic import Trap, fit
from neura.target.types import Payload, ValueType

_MAX_STEPS = 5_000_000
_MAX_BYTES = 2**22
_BYTE = DATA_TYPES["i8"]


class _Recipe(NamedTuple):
    """The integers to draw from. Those in memory may turn out to be indices or divisors."""

    scalars: Sequence[int]
    elements: Sequence[int]
    size: int = 8


_RECIPES = [
    _Recipe(range(9, 17), range(-50, 51)),
    _Recipe(range(9, 17), range(8)),
    _Recipe(range(9, 17), range(1, 8)),
    _Recipe([8], range(1, 8)),
    _Recipe([8], range(1, 8), size=64),
    _Recipe(range(2, 5), range(1, 4)),
    _Recipe([2], [0, 1]),
    _Recipe([1], [1]),
    _Recipe([0], [0]),
]


def sample_arguments(module: ModuleOp, function: str | None = None, seed: int = 0) -> list[Any]:
    """Arguments on which the function runs without a fault. A seed always gives the same."""
    chosen, faults = select_function(module, function), []
    for recipe in _RECIPES:
        try:
            return _sample(module, chosen, recipe, Random(seed))
        except (NeuraError, Trap, RecursionError) as fault:
            faults.append(fault.message if isinstance(fault, NeuraError) else str(fault))
    raise error_at(
        chosen,
        "the function runs on none of the generated inputs; give one with --input",
        f"the first of them stopped with: {faults[0]}",
    )


def _draw(type: ValueType, integers: Sequence[int], random: Random) -> Payload:
    if type.lanes:
        return tuple(_draw(type.element, integers, random) for _ in range(type.lanes))
    if type.kind == "ptr":
        raise Trap("an input cannot hold pointers")
    lowest = -2.0 if min(integers) < 0 else 0.125
    return fit(random.choice(integers) if type.kind == "int" else random.uniform(lowest, 2), type)


def _data_type(type: ValueType) -> ValueType:
    return type.element if str(type.element) in DATA_TYPES else _BYTE


def _sample(module: ModuleOp, function: Function, recipe: _Recipe, random: Random) -> list[Any]:
    machine, types = Machine(module, _MAX_STEPS), function.function_type.inputs.data
    machine.memory = memory = _GrowingMemory(recipe.elements, random)
    args = [_argument(type, recipe, random) for type in types]
    payloads = Arguments(args, types, memory).payloads
    pointers = [k for k, type in enumerate(types) if type.name == "llvm.ptr"]
    for number in pointers:
        payloads[number] = memory.grow_from_nothing(f"argument {number}")
    machine.call(function, payloads)
    for number in pointers:
        args[number] = memory.first_contents(payloads[number])
    return args


def _argument(type: Attribute, recipe: _Recipe, random: Random) -> Any:
    if isinstance(type, MemRefType):
        shape = [recipe.size if size == DYNAMIC_INDEX else size for size in type.get_shape()]
        element = element_of(type)
        data = [_draw(element, recipe.elements, random) for _ in range(prod(shape))]
        return {"type": str(_data_type(element)), "shape": shape, "data": data}
    held = value_type(type)
    return None if held is None or held.kind == "ptr" else _draw(held, recipe.scalars, random)


class _Growth(NamedTuple):
    """What an object held before the run, which of its bytes are settled, and how it was used."""

    first: bytearray
    settled: bytearray
    uses: Counter[ValueType]


class _GrowingMemory(Memory):
    def __init__(self, integers: Sequence[int], random: Random) -> None:
        super().__init__()
        self._integers, self._random = integers, random
        self._growing: dict[int, _Growth] = {}

    def grow_from_nothing(self, name: str) -> int:
        address = self.allocate(_MAX_BYTES, name)
        self._growing[address] = _Growth(bytearray(), bytearray(), Counter())
        return address

    def first_contents(self, address: int) -> dict[str, Any]:
        first, _, uses = self._growing[address]
        # A struct of integers and floats is given as integers, which keep any bits.
        kinds = {type.kind for type in uses}
        usable = [type for type in uses if len(kinds) == 1 or type.kind == "int"]
        type = max(usable, key=uses.__getitem__, default=_BYTE)
        padded = bytes(first) + bytes(-len(first) % type.size)
        return {"type": str(type), "data": decode(padded, type)}

    def loader(self, type: ValueType) -> Loader:
        return lambda address: decode(self.read(address, type.size, type), type)[0]

    def storer(self, type: ValueType) -> Storer:
        return lambda payload, address: self.write(address, encode([payload], type), type)

    def read(self, address: int, size: int, type: ValueType | None = None) -> bytes:
        self._settle(address, size, type)
        return super().read(address, size)

    def write(self, address: int, content: bytes, type: ValueType | None = None) -> None:
        self._settle(address, len(content), type)
        super().write(address, content)

    def fill(self, address: int, byte: int, size: int) -> None:
        self._settle(address, size, None)
        super().fill(address, byte, size)

    def _settle(self, address: int, size: int, type: ValueType | None) -> None:
        """Draws the first contents of the bytes that the run now touches for the first time."""
        if (growth := self._growing.get(start_of(address))) is None:
            return
        content, start = bytearray(super().read(address, size)), address - start_of(address)
        for table in (growth.first, growth.settled):
            table.extend(bytes(max(0, start + size - len(table))))
        if type:
            growth.uses[_data_type(type)] += 1
        if all(growth.settled[start : start + size]):
            return
        # Untyped bytes are kept small, so that they are finite as floats of any width.
        drawn = (
            encode([_draw(type, self._integers, self._random)], type)
            if type
            else bytes(self._random.randrange(64) * (k % 4 == 0) for k in range(size))
        )
        for k in range(size):
            if not growth.settled[start + k]:
                content[k] = growth.first[start + k] = drawn[k]
                growth.settled[start + k] = 1
        super().write(address, bytes(content))
