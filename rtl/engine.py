"""Runs a program's kernels on the generated hardware, under the simulator's host.

Every cycle of a load or a launch is a clock that the hardware took. No timing rule is asked.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..dialects.neura import LaunchOp
from ..execution.behaviours import Launch
from ..execution.kernel import error_in_cycle
from ..execution.memory import address_in, object_of
from ..execution.profile import Profile
from ..execution.simulator import Simulation
from ..support.errors import Location, NeuraError
from ..target.architecture.writer import to_architecture_file
from ..target.arithmetic import Trap, fit
from ..target.array import Array
from ..target.circuits import from_word, to_word
from ..target.instructions.bitstream import assemble, encode, format_of
from ..target.instructions.model import MOVES, Global, Parameter
from ..target.instructions.wiring import Wiring
from ..target.types import Payload, ValueType
from .array.cgra import Cgra
from .board import Board, Ending
from .bus import Cause
from .checks import require_circuits, require_hardware
from .cxxrtl import build
from .model import Model
from .testbench import Testbench

_CAUSES = {
    Cause.DIVISION: "division by zero",
    Cause.ADDRESS: "out-of-bounds access: the address is not in the scratchpad",
    Cause.NO_CIRCUIT: "the op has no circuit",
    Cause.ZERO_STEP: "a loop's step cannot be 0",
    Cause.NO_RESULT: "the launch ended without one of its results",
}


def model_of(array: Array) -> Model:
    """The compiled hardware of an array, from the cache if it has been built before."""
    require_hardware(array)
    return build(lambda: Cgra(array), to_architecture_file(array))


class RtlSimulation(Simulation):
    """Takes launches only inside `connected`."""

    _board: Board

    @contextmanager
    def connected(
        self,
        bitstreams: Mapping[str, bytes],
        waveform: Path | None = None,
        testbench: Path | None = None,
    ) -> Iterator[None]:
        """A kernel that is not in `bitstreams` is encoded. Only a run that ends gets a bench."""
        require_hardware(self.array)
        self._drivers = {
            name: _Driver(name, wiring, self, bitstreams.get(name))
            for name, wiring in self.wirings.items()
        }
        bench = Testbench(self.array) if testbench else None
        with model_of(self.array).start(waveform) as hardware:
            self._board = Board(hardware, self.array, bench)
            yield
        if bench and testbench:
            bench.save(testbench)

    def profile(self) -> Profile:
        """The hardware counts clocks, and no other events."""
        return replace(super().profile(), has_counts=False)

    def launch(self, op: LaunchOp, arguments: Sequence[Payload]) -> Sequence[Payload]:
        if (driver := self._drivers.get(op.kernel)) is None:
            return super().launch(op, arguments)
        board, words = self._board, driver.argument_words(op, arguments)
        if self._resident[self.cgra].load(op.kernel, driver.ii):
            cycles = driver.load(board)
            self.clock += cycles
            self._loading += cycles
        with self._shared_memory():
            before = board.start(driver.row, words)
            ending = board.wait(self.limit - self.clock - before)
            self.clock += before + ending.cycles
            if not ending.has_finished:
                raise self.overrun()
            if ending.cause:
                raise driver.failure(op, ending)
            after, results = board.results(len(op.results))
        self.clock += after
        self._passing += before + after
        self.stalls += ending.stalls
        tally = self.tally(op)
        tally.launches += 1
        tally.cycles += ending.cycles - ending.stalls
        tally.stalls += ending.stalls
        return driver.payloads(results)

    @contextmanager
    def _shared_memory(self) -> Iterator[None]:
        """The host keeps its objects apart, so they are copied to the scratchpad and back."""
        scratchpad, memory = self.array.memory, self.memory
        objects = [
            (base - scratchpad.origin, np.frombuffer(memory.contents(address_in(n, 0)), np.uint8))
            for n, base in memory.bases.items()
        ]
        extent = max((start + len(content) for start, content in objects), default=0)
        image = np.zeros(extent + -extent % scratchpad.period, np.uint8)
        for start, content in objects:
            image[start : start + len(content)] = content
        self._board.put(image)
        yield
        self._board.get(image)
        for start, content in objects:
            content[:] = image[start : start + len(content)]


class _Driver:
    """What the host knows of one configuration."""

    def __init__(
        self, name: str, wiring: Wiring, machine: Simulation, stream: bytes | None
    ) -> None:
        self._name, self._wiring, self._machine = name, wiring, machine
        self._config, self._array = config, array = wiring.config, machine.array
        if wiring.array != array:
            raise NeuraError(f"the kernel '{name}' is mapped to another array than the program's")
        self._assembly = assemble(config, array)
        require_circuits(self._assembly, array, self._sources())
        self._stream = encode(config, array) if stream is None else stream
        try:
            self.ii = format_of(array).split(self._stream)[0].slot + 1
        except ValueError as error:
            raise NeuraError(f"kernels/{name}.bin is no bitstream: {error}") from None
        self.row = 0
        self._launch = Launch(machine, ())
        self._is_placed = False
        self._uses = dict.fromkeys(
            (source, type)
            for action in config.actions
            for source, type in zip(action.sources, action.source_types, strict=True)
            if isinstance(source, Parameter | Global)
        )
        """In the order in which the simulator asks for them, since that lays out the globals."""
        self._returns = {
            each.action.first_result + k: (type, number, k)
            for number, each in enumerate(config.instructions)
            if each.action.name == "return_value"
            for k, type in enumerate(each.action.source_types)
        }

    def _sources(self) -> Mapping[int, Location]:
        launches = self._machine.sources.items()
        return next((places for op, places in launches if op.kernel == self._name), {})

    def argument_words(self, op: LaunchOp, arguments: Sequence[Payload]) -> list[int]:
        if not self._is_placed:
            self._place_allocas()
        self._launch.start(arguments)
        words: dict[Parameter | Global, int] = {}
        for operand, type in self._uses:
            try:
                payload = fit(self._launch.constant(operand), type)
            except TypeError:
                raise Trap(f"an argument of '{op.kernel}' is not of type {type}") from None
            word = to_word(payload, type, self._array.word_bits)
            if words.setdefault(operand, word) != word:
                raise Trap(f"'{op.kernel}' reads an argument at two types, and it has one word")
        return [words[operand] for operand in self._config.arguments]

    def _place_allocas(self) -> None:
        """Relocation, as in a program's loader: the addresses are patched into the bitstream."""
        allocate, self._is_placed = self._machine.memory.allocate, True
        addresses = {
            each.id: allocate(each.action.size, "a kernel's alloca")
            for each in self._config.instructions
            if each.action.name == "alloca"
        }
        if addresses:
            blank, placed = (encode(self._config, self._array, each) for each in ({}, addresses))
            patched = zip(self._stream, blank, placed, strict=False)
            self._stream = bytes(own ^ old ^ new for own, old, new in patched)

    def load(self, board: Board) -> int:
        cycles, self.row, cause = board.load(self._stream)
        if cause:
            raise Trap(
                f"the hardware refuses kernels/{self._name}.bin: it is for another array or release"
            )
        return cycles

    def failure(self, op: LaunchOp, ending: Ending) -> Exception:
        culprit = self._assembly.ops.get((ending.tile, ending.slot))
        message = f"the assertion failed: {culprit.action.message if culprit else ''}"
        cause = _CAUSES.get(ending.cause, message)
        if culprit is None or ending.cause in (Cause.ZERO_STEP, Cause.NO_RESULT):
            return Trap(cause)
        return error_in_cycle(
            self._machine.sources.get(op, {}), culprit, self._machine.clock, cause
        )

    def payloads(self, words: Sequence[int]) -> list[Payload]:
        if missing := set(range(len(words))) - self._returns.keys():
            raise Trap(f"the launch ended without result {min(missing)}")
        return [self._payload(word, *self._returns[k]) for k, word in enumerate(words)]

    def _payload(self, word: int, type: ValueType, instruction: int, source: int) -> Payload:
        """A 32-bit word lacks the number of a pointer's object, which the host looks up."""
        if type.kind != "ptr" or self._array.word_bits == 64:
            return from_word(word, type)
        memory = self._machine.memory
        origins = {
            object_of(self._launch.constant(each)) for each in self._bases(instruction, source)
        }

        def distance(number: int) -> tuple[int, bool, bool]:
            """One object may end where the next starts, so ties go to where the pointer is from."""
            start = memory.bases[number]
            end = start + len(memory.contents(address_in(number, 0)))
            return max(start - word, word - end, 0), number not in origins, word == end

        nearest = min(memory.bases, key=distance, default=0) if word else 0
        return address_in(nearest, word)

    def _bases(self, instruction: int, source: int) -> Iterator[Parameter | Global]:
        """The arguments and globals from which a pointer may be computed."""
        waiting, seen = [(instruction, source)], set[int]()
        for number, k in waiting:
            operand = self._config.instructions[number].action.sources[k]
            if isinstance(operand, Parameter | Global):
                yield operand
            elif (write := self._wiring.last_write(number, k)) and write.writer not in seen:
                seen.add(write.writer)
                action = self._config.instructions[write.writer].action
                types = enumerate(action.source_types)
                waiting += [
                    (write.writer, j) for j, t in types if t.kind == "ptr" or action.name in MOVES
                ]
