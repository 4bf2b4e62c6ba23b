"""Two tiny arrays that between them have every part of the hardware, and kernels made by hand."""

import random
from functools import cache

from helpers import ROOT, transform

from neura.driver.program import Program
from neura.target.architecture import parse_array
from neura.target.circuits import timing_of
from neura.target.instructions.model import (
    Action,
    Configuration,
    Destination,
    Immediate,
    Instruction,
    Parameter,
    Register,
    Side,
)
from neura.target.instructions.wiring import Wiring
from neura.target.types import PTR, ValueType

_PLAIN = "add, cmp, logic, phi, grant, constant, return, counter, extract_predicate"
NARROW = (ROOT / "examples" / "tiny-array.yaml").read_text()
"""Its banks are synchronous."""
ODD = f"""
per_cgra_defaults:
  rows: 1
  columns: 2
  ctrl_mem_items: 13
  memory: {{banks: 3, interleave_bytes: 2, capacity: 8191}}
  instruction: {{counters: 4, results: 3, arguments: 7, indices: 1, prologue: 5, fused_grants: 0}}
host: {{bus_bits: 24}}
multi_cycle: {{latencies: {{phi: 2, loop_control: 2}}, pipelined: [phi, loop_control]}}
fusion: {{patterns: [{{ops: [load, neura.xor], latency: 2}}]}}
link_defaults: {{latency: 2}}
tile_defaults: {{num_registers: 15, fu_types: [{_PLAIN}, mem, mem_indexed, loop_control, alloca]}}
tile_overrides: [{{tile_x: 1, tile_y: 0, fu_types: [{_PLAIN}, mem, mem_indexed, complex]}}]
"""
"""Nothing in it is a power of two that need not be."""

array_of = cache(parse_array)


def program_of(array, kernels, launches=None, results=()):
    """Launches kernels on two pointers and a number, and returns what the last one gives."""
    types = f"(!llvm.ptr, !llvm.ptr, i{array.word_bits})"
    given = ", ".join("!llvm.ptr" if type == PTR else str(type) for type in results)
    lines = []
    for k, name in enumerate(launches or kernels):
        names = ", ".join(f"%r{k}_{j}" for j in range(len(results)))
        lines.append(
            f"{names}{' = ' * bool(names)}neura.launch @{name}(%a, %b, %n) : {types} -> ({given})"
        )
    host = transform(
        f"func.func @f(%a: !llvm.ptr, %b: !llvm.ptr, %n: i{array.word_bits}) -> ({given}) {{\n"
        + "\n".join([*lines, f"return {names} : {given}" if results else "return", "}"])
    )
    return Program(host, {name: Wiring(each, array) for name, each in kernels.items()}, array, "f")


II = 6
_COUNTS = {
    **dict.fromkeys(("constant", "grant_once", "grant_always", "extract_predicate"), 1),
    **dict.fromkeys(("add", "sub", "xor", "grant_predicate", "true_steer", "false_steer"), 2),
    **dict.fromkeys(("phi_start", "invariant"), 2),
    **dict.fromkeys(("phi", "carry", "merge"), 3),
}
_ROUND, _NEXT = Register(8), Register(9)


class RandomKernel:
    """Any ops at any laps, joined by any routes: much that no compiler would make.

    Each tile counts the rounds in its second register file, and stores values by that number.
    """

    def __init__(self, array, seed):
        self._array, self._random = array, random.Random(seed)
        self._type = ValueType("int", array.word_bits)
        self._made, self._taken = [], set()
        self._loops = self._tree()
        self._ending = self._random.choice(("counters",) * 3 + ("returns", "traps"))
        self._first_results = self._random.choice(((0,), (0, 1), (1,)))
        for tile in array.tiles:
            self._tile(tile)
        made = sorted(self._made, key=lambda each: (each.y, each.x))
        self.config = Configuration(array.columns, array.rows, II, tuple(made))
        self.results = (self._type,) * self.config.result_count

    def _tree(self):
        loops, pick = [], self._random.choice
        for loop in range(self._random.randint(1, 4)):
            start, step = pick((0, 5, -2, 2**31 - 7)), pick((1, 1, 2, -1))
            bounds = start, start + step * pick((0, 1, 2, 2, 3, 3)) - (step == 2), step
            sources = tuple(map(Immediate, bounds))
            sources = pick((sources, sources, (Immediate(0), Parameter(2), Immediate(1))))
            loops.append((loop, pick((None, *range(loop), *range(loop))), sources))
        return loops

    def _add(self, tile, step, name, sources, types=None, results=1, to=None, **settings):
        """Gives False if the op would finish together with another."""
        is_move = name == "data_mov"
        latency = 1 if is_move else timing_of(self._array, name)[0]
        last = (step + latency - 1) % II
        if results and not is_move:
            if (tile, "output", last) in self._taken:
                return False
            self._taken.add((tile, "output", last))
        targets = [Destination(to)] if to else []
        sides = (Side(link.direction) for link in self._array.links if link.source == tile.id)
        for port in (Register(self._random.randrange(3)), *sides) if results and not to else ():
            key = tile, port if isinstance(port, Side) else "file", last
            if key not in self._taken and self._random.random() < 0.7:
                self._taken.add(key)
                targets.append(Destination(port, self._random.randrange(results)))
        types = types or (self._type,) * len(sources)
        gives = (self._type,) * (0 if is_move else results)
        action = Action(name, tuple(sources), types, gives, **settings)
        self._made.append(
            Instruction(len(self._made), tile.x, tile.y, step, action, tuple(targets), latency)
        )
        return True

    def _tile(self, tile):
        self._add(tile, 0, "phi_start", (Immediate(0), _NEXT), to=_ROUND)
        self._add(tile, 1, "add", (_ROUND, Immediate(1)), to=_NEXT)
        sides = [Side(link.arrival) for link in self._array.links if link.target == tile.id]
        for slot in range(2, II):
            ports = [*sides, *[Register(self._random.randrange(3))] * 2]
            steps = (slot + II * self._random.choice((0, 0, 1, 3)) for _ in range(9))
            any(self._op(tile, step, ports) for step in steps)
            self._add(tile, slot, "data_mov", [self._random.choice(ports)])
        for slot in (0, 1):
            self._add(tile, slot, "data_mov", [self._random.choice(sides)])

    def _op(self, tile, step, ports):
        pick, type = self._random.choice, self._type
        index = self._array.tiles.index(tile) * II + step % II

        def sources(count):
            constants = [Immediate(pick((0, 1, -70000))), Parameter(2)]
            return [pick(ports + ports + constants) for _ in range(count)]

        has_loops = any(each.action.name in ("counter", "loop_control") for each in self._made)
        if self._loops and (self._random.random() < 0.7 or not has_loops):
            loop, parent, bounds = self._loops[0]
            is_control = "loop_control" in tile.units and self._random.random() < 0.5
            own = ("loop_control", (Immediate(1), *bounds)) if is_control else ("counter", bounds)
            if self._add(tile, step, *own, results=1 + is_control, loop=loop, parent=parent):
                return self._loops.pop(0)
        kind = pick(("plain",) * 4 + ("show", "show", "load", "store", "fill", "ending"))
        if self._ending != "counters" and step % II == 2 + tile.id:
            kind = "ending"
        place = {"strides": (pick((0, 1, 4, 6)),), "offset": self._random.randrange(24)}
        if kind == "ending" and self._ending == "returns" and step % II == 2 + tile.id:
            first = pick(self._first_results)
            return self._add(
                tile,
                step,
                "return_value",
                [pick(ports), *sources(1)],
                results=0,
                first_result=first,
            )
        if kind == "ending" and self._ending == "traps":
            if "div" in tile.units:
                return self._add(tile, step, "div", sources(2))
            return self._add(
                tile, step, "assert", [pick(ports)], results=0, message=f"{index}", rank=50 - index
            )
        if kind in ("plain", "ending") or "mem" not in tile.units:
            return self._add(tile, step, name := pick([*_COUNTS]), sources(_COUNTS[name]))
        if kind == "load":
            return self._add(
                tile, step, "load_indexed", (Parameter(0), _ROUND), (PTR, type), **place
            )
        if kind == "fill":
            own = Parameter(0), pick(ports), Immediate(pick((0, 1, 7, 45)))
            return self._add(tile, step, "memset", own, (PTR, type, type), results=0)
        if kind == "show":
            place = {"strides": (96,), "offset": index * type.size}
        own = pick(ports), Parameter(int(kind == "show")), _ROUND
        return self._add(tile, step, "store_indexed", own, (type, PTR, type), results=0, **place)
