"""Small pieces of logic that the parts of the array share."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from amaranth.hdl import Cat, Const, Elaboratable, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import Out

from ...target.instructions.fields import Layout
from ..units.stages import any_of


class Token(NamedTuple):
    """A value on the array: a payload, and the predicate that says whether it is true."""

    payload: Value
    true: Value

    def only_if(self, condition: Value) -> Token:
        return Token(self.payload, self.true & condition)

    @property
    def holds(self) -> Value:
        """As a condition."""
        return self.true & self.payload.any()


FALSE = Token(Const(0), Const(0))


def token_ports(bits: int) -> wiring.Signature:
    return wiring.Signature({"payload": Out(bits), "true": Out(1)})


def token_of(ports: Any) -> Token:
    return Token(ports.payload, ports.true)


def assign(target: Any, token: Token) -> list[Any]:
    return [target.payload.eq(token.payload), target.true.eq(token.true)]


def either(condition: Value, first: Token, second: Token) -> Token:
    return Token(*(Mux(condition, a, b) for a, b in zip(first, second, strict=True)))


def merged(tokens: Sequence[Token]) -> Token:
    """The one of some tokens that is true, if any is."""
    payloads = [Mux(token.true, token.payload, 0) for token in tokens]
    return Token(any_of(payloads), any_of([token.true for token in tokens]))


def choose(index: Value, options: Sequence[Value]) -> Value:
    """A tree of multiplexers. An index past the last option gives one of the others."""
    level = list(options)
    for bit in index:
        pairs = (level[k : k + 2] for k in range(0, len(level), 2))
        level = [Mux(bit, pair[1], pair[0]) if pair[1:] else pair[0] for pair in pairs]
    return level[0]


def divided(value: Value, divisor: int) -> tuple[Value, Value]:
    """Quotient and remainder, which for a power of two are only wires."""
    bits = (divisor - 1).bit_length()
    if divisor == 1 << bits:
        return value >> Const(bits), value[:bits]
    return value // divisor, (value % divisor)[:bits]


def wrapped(row: Value, depth: int) -> Value:
    """A number below twice `depth`, modulo `depth`."""
    return Mux(row >= depth, row - depth, row)[: (depth - 1).bit_length()]


class Logic(Elaboratable):
    """A module with a short way to name a value, so that it is built once and shows in Verilog."""

    def __init__(self) -> None:
        self.module = module = Module()
        self.d, self.submodules = module.d, module.submodules
        self.If, self.Elif = module.If, module.Elif

    def elaborate(self, platform: object) -> Module:
        return self.module

    def wire(self, name: str, value: Any, bits: int | None = None) -> Signal:
        signal = Signal(Value.cast(value).shape() if bits is None else bits, name=name)
        self.d.comb += signal.eq(value)
        return signal

    def token(self, name: str, token: Token, bits: int) -> Token:
        return Token(self.wire(name, token.payload, bits), self.wire(f"{name}_true", token.true, 1))

    def held(self, name: str, value: Any, enable: Any = 1, bits: int | None = None) -> Signal:
        """A register that takes `value` at the end of each cycle in which `enable` is set."""
        register = Signal(Value.cast(value).shape() if bits is None else bits, name=name)
        self.d.sync += register.eq(Mux(enable, value, register))
        return register

    def delayed(self, name: str, token: Token, bits: int, advance: Value, clear: Value) -> Token:
        """The token of the array's last cycle. It is false when a launch starts."""
        true = self.held(f"{name}_true", token.true & ~clear, advance | clear, 1)
        return Token(self.held(name, token.payload, advance, bits), true)

    def part(self, name: str) -> Logic:
        """A new submodule."""
        self.submodules[name] = inner = Logic()
        return inner

    def least(self, name: str, keys: Sequence[Value]) -> Value:
        """The smallest of some unsigned numbers, by a tree of comparators."""
        if len(keys) == 1:
            return keys[0]
        a, b = (self.least(name, half) for half in (keys[::2], keys[1::2]))
        return self.wire(name, Mux(b < a, b, a))


class Fields:
    """An instruction word in the circuit, taken apart by the `Layout` that the encoder packs."""

    def __init__(self, m: Logic, layout: Layout, word: Value) -> None:
        self._m, self._layout, self._word = m, layout, word
        self._wires: dict[str, Value] = {}

    def __getitem__(self, name: str) -> Value:
        if name not in self._wires:
            code = Cat(self._word[span.start : span.stop] for span in self._layout.spans[name])
            if self._layout.fields[name].signed and len(code):
                code = Cat(Mux(code[0], ~code[1:], code[1:]), code[0]).as_signed()
            self._wires[name] = self._m.wire(name, code)
        return self._wires[name]

    def code(self, name: str, choice: object) -> int:
        return self._layout.fields[name].code(choice)

    def selected(self, name: str, tokens: Mapping[str, Token]) -> Token:
        """The token that a selector names. False if it names none."""
        options = [FALSE, *(tokens[str(key)] for key in self._layout.fields[name].choices[1:])]
        payload = choose(self[name], [option.payload for option in options])
        return Token(payload, Cat(option.true for option in options).bit_select(self[name], 1))
