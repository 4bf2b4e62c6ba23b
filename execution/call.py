"""One call of a function: its input put into a machine, and its outcome read back."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from xdsl.dialects.builtin import MemRefType
from xdsl.ir import Attribute

from ..dialects import llvm
from ..dialects.functions import RETURNS, Function, result_types
from ..dialects.neura import payload_type, value_type
from ..target.types import PTR, Payload
from .binding import ResultBuffers, by_position
from .data import ArgumentError, Arguments, Input, Outcome, is_buffer, unpacked
from .library import run_constructors
from .machine import Machine
from .memory import address_in, object_of
from .overlap import OverlapMonitor, exclusive_kind
from .variables import is_bookkeeping, output_symbols


class Call:
    """Makes a machine ready to call `function` on `arguments.payloads`."""

    def __init__(self, machine: Machine, function: Function, input: Input) -> None:
        input = by_position(input, function)
        self._machine, self._function, self._input = machine, function, input
        self.outputs = output_symbols(machine.module, function)
        """The globals that the function may write."""
        self._results = ResultBuffers(input, function)
        self.arguments = Arguments(function, machine.memory)
        self.arguments.add(input.args)
        self.arguments.add(self._results.buffers(self.arguments.payloads))
        self._watch_shared_buffers()
        variables = machine.globals
        self.given = dict(variables.given(*entry) for entry in input.globals.items())
        """The bytes of the globals that the input sets, by symbol."""
        if len(self.given) < len(input.globals):
            raise ArgumentError("the input sets one global under two names")
        run_constructors(machine, function)
        for symbol, content in self.given.items():
            variables.contents(symbol)[:] = content
        variables.mark_start(variables.addresses)

    def _watch_shared_buffers(self) -> None:
        payloads, memory = self.arguments.payloads, self._machine.memory
        sharers = defaultdict[int, list[int]](list)
        for number, arg in enumerate(self._input.args):
            if is_buffer(arg):
                sharers[memory.start_of(payloads[number])].append(number)
        monitor = OverlapMonitor(self._function, memory)
        for buffer, numbers in sharers.items():
            if len(numbers) > 1 and any(exclusive_kind(self._function, k) for k in numbers):
                memory.monitor, size = monitor, len(memory.contents(buffer))
                for number in numbers:
                    payloads[number] = monitor.follow(number, payloads[number], size)

    def outcome(self, results: Sequence[Payload]) -> Outcome:
        """What the call gave, once it has returned `results`."""
        self._machine.memory.monitor = None
        variables = self._machine.globals
        types: Iterator[Attribute] = map(payload_type, result_types(self._function))
        if struct := self._function.attributes.get(RETURNS):
            results, types = [_regrouped(struct, iter(results))], iter([struct])
        # One that changed is shown whatever the analysis said: old folders have no record of it.
        changed = set(filter(variables.has_changed, variables.addresses))
        symbols = [s for s in {*self.outputs, *changed} if not is_bookkeeping(s)]
        symbols.sort(key=lambda symbol: variables.names[symbol])
        outcome = Outcome(
            list(map(self._result, results, types)),
            self.arguments.afterwards(),
            globals={variables.names[symbol]: self._global(symbol) for symbol in symbols},
            unchanged=frozenset(variables.names[s] for s in symbols if s not in changed),
        )
        return self._results.returned(outcome)

    def _global(self, symbol: str) -> dict[str, Any]:
        variable = self._machine.globals.variables[symbol]
        content = bytearray(self._machine.globals.contents(symbol))
        for offset in variable.pointer_offsets:
            place = slice(offset, offset + PTR.size)
            address = self._portable(int.from_bytes(content[place], "little"))
            content[place] = address.to_bytes(PTR.size, "little")
        data = unpacked(content, variable.element, self._input.in_arrays)
        return {"type": str(variable.element), "data": data}

    def _portable(self, address: int) -> int:
        """An address as every run shows it, in whatever order that lays out its objects."""
        count, variables = len(self.arguments.buffers), self._machine.globals
        number, offset = object_of(int(address)), self._machine.memory.offset_of(address)
        if number <= count:  # null, or in an argument's buffer
            return address_in(number, offset)
        for symbol, start in variables.addresses.items():
            if object_of(start) == number and not variables.variables[symbol].is_constant:
                return address_in(count + 1, offset)
        return address_in(count + 2, 0)

    def _result(self, payload: Payload, type: Attribute) -> Any:
        if isinstance(type, MemRefType) and (element := value_type(type.element_type)):
            from .handlers.memref import as_memref

            view = as_memref(payload, type)
            data = list(map(self._machine.memory.loader(element), view.addresses()))
            name = "i8" if element.bits == 1 else str(element)
            return {"type": name, "shape": list(view.sizes), "data": data}
        if isinstance(payload, tuple) and (members := llvm.members_of(type)):
            return [self._result(each, t) for each, (t, _) in zip(payload, members, strict=True)]
        return self._portable(payload) if value_type(type) == PTR else _listed(payload)


def _regrouped(type: Attribute, scalars: Iterator[Payload]) -> Payload:
    members = llvm.members_of(type)
    return tuple(_regrouped(member, scalars) for member, _ in members) if members else next(scalars)


def _listed(payload: Payload) -> Any:
    if isinstance(payload, tuple):
        return [_listed(part) for part in payload]
    return int(payload) if isinstance(payload, int) else payload
