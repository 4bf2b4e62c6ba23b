"""Runs an export as an elastic array would, with random delays on links, tiles and memory.

It reads only the exported files, and has Zeonica's rules and none of our simulator's. Where
Zeonica would abort, hang or read what nobody wrote, it raises `Abort`.
"""

from __future__ import annotations

import heapq
import json
import operator
import random
import struct
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from ctypes import c_float, c_int32
from typing import Any, NamedTuple

import yaml

_MASK = 2**32 - 1
_STEPS = {"WEST": (-1, 0), "EAST": (1, 0), "SOUTH": (0, -1), "NORTH": (0, 1)}
_STEPS |= {
    y + x: (_STEPS[x][0], _STEPS[y][1]) for y in ("SOUTH", "NORTH") for x in ("WEST", "EAST")
}


class Abort(Exception):
    pass


class Token(NamedTuple):
    word: int
    is_true: bool


class Run(NamedTuple):
    words: list[int]
    returned: int


def _signed(word: int) -> int:
    return c_int32(word).value


def _on_floats(compute):
    def on_words(*words: int) -> int:
        result = compute(*struct.unpack("<2f", struct.pack("<2I", *words)))
        return int.from_bytes(c_float(result), "little")

    return on_words


def _divide(a: int, b: int) -> int:
    if not b:
        raise Abort("division by zero")
    return int(_signed(a) / _signed(b))


def _select(condition: int, a: int, b: int) -> int:
    if condition > 1:
        raise Abort("a select's condition is not 0 or 1")
    return a if condition else b


# These compute on false tokens too.
_ARITHMETIC = {
    **dict.fromkeys(("MOV", "DATA_MOV", "CTRL_MOV", "CONSTANT", "ZEXT"), operator.pos),
    "ADD": operator.add,
    "SUB": operator.sub,
    "MUL": operator.mul,
    "DIV": _divide,
    "AND": operator.and_,
    "OR": operator.or_,
    "XOR": operator.xor,
    "NOT": operator.not_,
    "SHL": lambda a, n: a << min(n, 32),
    "LRS": operator.rshift,
    "SEL": _select,
    **{f"F{op}": _on_floats(getattr(operator, op.lower())) for op in ("ADD", "SUB", "MUL")},
    "ICMP_ULT": operator.lt,
    "ICMP_SLT": operator.lt,
    "ICMP_SGT": operator.gt,
    "ICMP_SGE": lambda a, b: _signed(a) >= _signed(b),
}


def compute(opcode: str, sources: list[Token], is_first: bool = False) -> Token:
    """The result of an op that does not touch memory."""
    first = sources[0]
    if opcode == "ICMP_EQ":
        return Token(int(first == sources[1]), first.is_true)
    if opcode == "GRANT_ONCE":
        return Token(first.word, first.is_true and is_first)
    if opcode == "GRANT_PREDICATE":
        return Token(first.word, first.is_true and sources[1].is_true and sources[1].word != 0)
    if opcode == "PHI_START" and is_first:
        return first
    if opcode in ("PHI", "PHI_START"):
        _, second = sources
        if first.is_true and second.is_true:
            raise Abort(f"both sources of a {opcode} are true")
        keeps_word = second.is_true or opcode == "PHI_START"
        return first if first.is_true else second if keeps_word else Token(0, False)
    if opcode not in _ARITHMETIC:
        raise Abort(f"there is no opcode {opcode}")
    word = _ARITHMETIC[opcode](*(source.word for source in sources))
    return Token(word & _MASK, all(source.is_true for source in sources))


class _Array:
    """Each tile is a generator, which yields the time to wait, or None to wait for a neighbour."""

    def __init__(self, files: Mapping[str, str], seed: int) -> None:
        self.random = random.Random(seed)
        self.words = json.loads(files["memory.json"])["words"]
        spec = yaml.safe_load(files["arch_spec.yaml"])
        self.registers = spec["tile_defaults"]["num_registers"]
        shares = spec["simulator"]["device"]["memory_share"]
        self.sharing = {(share["tile_x"], share["tile_y"]) for share in shares}
        self.depth = self.random.choice((2, 3, 16))
        self.links: dict[Any, deque[tuple[float, Token]]] = defaultdict(deque)
        self.now, self.returned = 0.0, None
        self.woken: set[tuple[int, int]] = set()
        # Some parts are far slower than others, so that tiles drift many rounds apart.
        self.pace: dict[Any, int] = defaultdict(lambda: self.random.choice((1, 1, 4, 40)))

    def delay(self, part: Any) -> float:
        return self.random.random() * self.pace[part]

    def tile(self, at: tuple[int, int], slots: list[dict[str, Any]]) -> Iterator[float | None]:
        registers: dict[str, Token] = {}
        for lap in range(2**62):
            for slot in slots:
                ops = [op for op in slot["operations"] if op["invalid_iterations"] <= lap]
                yield from self.fire(at, ops, lap, registers)
                yield self.delay(at)

    def fire(self, at, ops, lap, registers) -> Iterator[float | None]:
        def names(op, key):
            found = [each["operand"] for each in op[key]]
            skips = op["opcode"] == "PHI_START" and op["invalid_iterations"] == lap
            return found[:1] if skips and key == "src_operands" else found

        def beyond(side):
            return at[0] + _STEPS[side][0], at[1] + _STEPS[side][1]

        def sides(key):
            return dict.fromkeys(n for op in ops for n in names(op, key) if n in _STEPS)

        held = {}
        for side in sides("src_operands"):
            while not (link := self.links[beyond(side), at]):
                yield None
            yield max(0, link[0][0] - self.now)
        for side in sides("dst_operands"):
            while len(self.links[at, beyond(side)]) >= self.depth:
                yield None
        for side in sides("src_operands"):
            held[side] = self.links[beyond(side), at].popleft()[1]
            self.woken.add(beyond(side))
        held |= registers

        def read(name):
            if name.startswith("#"):
                return Token(int(name[1:]) & _MASK, True)
            if name not in held:
                raise Abort(f"nothing has written {name} on tile {at}")
            return held[name]

        # An access blocks its tile, but not the moves beside it.
        for op in sorted(ops, key=lambda op: op["opcode"] in ("LOAD", "STORE")):
            sources, opcode = [*map(read, names(op, "src_operands"))], op["opcode"]
            if opcode in ("LOAD", "STORE"):
                result = yield from self.access(at, sources)
            elif opcode == "RETURN_VALUE":
                self.returned = sources[0].word if sources[0].is_true else self.returned
            else:
                result = compute(opcode, sources, op["invalid_iterations"] == lap)
            for name in names(op, "dst_operands"):
                if name in _STEPS:
                    ends = at, beyond(name)
                    self.links[ends].append((self.now + self.delay(ends), result))
                    self.woken.add(beyond(name))
                elif int(name.removeprefix("$")) < self.registers:
                    registers[name] = result

    def access(self, at, sources):
        *stored, address = sources
        if not all(source.is_true for source in sources):
            return Token(0, False)
        if at not in self.sharing or address.word >= len(self.words):
            raise Abort(f"tile {at} cannot access word {address.word}")
        yield self.delay((at, "memory"))
        if stored:
            self.words[address.word] = stored[0].word
        return Token(self.words[address.word], True)


def run(files: Mapping[str, str], seed: int = 0, most_events: int = 20_000_000) -> Run:
    """The memory and the returned word, when the return stops all tiles at once."""
    array = _Array(files, seed)
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    cores = yaml.load(files["instructions.yaml"], loader)["array_config"]["cores"]
    places = [(core["column"], core["row"]) for core in cores]
    tiles = {
        at: array.tile(at, core["entries"][0]["instructions"])
        for at, core in zip(places, cores, strict=True)
    }
    events, waiting = sorted((0.0, at) for at in tiles), set()
    for _ in range(most_events):
        if not events:
            raise Abort("deadlock")
        array.now, at = heapq.heappop(events)
        wait = next(tiles[at])
        if array.returned is not None:
            return Run(array.words, array.returned)
        if wait is None:
            waiting.add(at)
        else:
            heapq.heappush(events, (array.now + wait, at))
        for other in sorted(array.woken & waiting):
            waiting.remove(other)
            heapq.heappush(events, (array.now, other))
        array.woken.clear()
    raise Abort("the run does not end")
