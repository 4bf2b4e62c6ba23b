"""The host's side of the bus, driving the compiled hardware. Each method gives the clocks taken."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..target.array import Array
from ..target.instructions.bitstream import split_bits
from .bus import Cause, Command, bank_rows
from .model import Simulator
from .testbench import Testbench


class Ending(NamedTuple):
    """What the array's status says after a launch."""

    cycles: int
    """Stalls included."""
    stalls: int
    has_finished: bool
    cause: Cause
    tile: int
    slot: int


class Board:
    """A `bench` is told everything that passes over the bus."""

    def __init__(self, hardware: Simulator, array: Array, bench: Testbench | None = None) -> None:
        self._hardware, self._array, self._bench = hardware, array, bench
        self._bus_bits = array.host.bus_bits or 0
        shape = bank_rows(array), -1
        run = array.memory.interleave_bytes // array.bank_word_bytes
        self._banks = [
            np.frombuffer(hardware.memory(f"scratchpad.bank_{k}"), np.uint8)
            .reshape(shape)[:, : array.bank_word_bytes]
            .reshape(-1, run, array.bank_word_bytes)
            for k in range(array.memory.banks or 1)
        ]

    def _send(self, command: Command, addresses: Sequence[int], data: Sequence[int]) -> list[int]:
        """A cycle for each word. Gives what the array answers in each."""
        inputs = {"command": [command] * len(data), "address": addresses, "data": data}
        answers = self._hardware.play(inputs, ["read_data"])["read_data"] if data else []
        self._hardware["command"] = Command.IDLE
        if self._bench:
            self._bench.send(command, addresses, answers if command == Command.RESULT else data)
        return answers

    def load(self, stream: bytes) -> tuple[int, int, Cause]:
        """Also gives the row at which the configuration begins, and what is wrong with it."""
        words = split_bits(stream, self._bus_bits)
        cycles = len(self._send(Command.LOAD, [0] * len(words), words))
        self._hardware.settle()
        is_foreign = self._hardware["trap"] == Cause.BITSTREAM
        return cycles, self._hardware["loaded_row"], Cause.BITSTREAM if is_foreign else Cause.NONE

    def _bus_words(self, words: int) -> range:
        return range(-(-words * self._array.word_bits // self._bus_bits))

    def start(self, row: int, arguments: Sequence[int]) -> int:
        whole = sum(word << k * self._array.word_bits for k, word in enumerate(arguments))
        numbers = self._bus_words(len(arguments))
        words = [whole >> k * self._bus_bits & (1 << self._bus_bits) - 1 for k in numbers]
        passed = self._send(Command.ARGUMENT, numbers, words)
        return len(passed) + len(self._send(Command.START, [row], [0]))

    def wait(self, most: int) -> Ending:
        hardware = self._hardware
        cycles = hardware.run(most, until="finishing")
        hardware.settle()
        status = (hardware["trap_tile"], hardware["trap_slot"])
        ending = Ending(
            cycles, hardware["stalls"], not hardware["busy"], Cause(hardware["trap"]), *status
        )
        if self._bench:
            self._bench.wait(ending.cycles, ending.stalls)
        return ending

    def results(self, count: int) -> tuple[int, list[int]]:
        numbers, bits = self._bus_words(count), self._array.word_bits
        answers = self._send(Command.RESULT, numbers, [0] * len(numbers))
        whole = sum(word << k * self._bus_bits for k, word in enumerate(answers))
        return len(answers), [whole >> k * bits & (1 << bits) - 1 for k in range(count)]

    def _by_bank(self, image: NDArray[np.uint8]) -> NDArray[np.uint8]:
        return image.reshape(-1, len(self._banks), *self._banks[0].shape[1:])

    def put(self, image: NDArray[np.uint8]) -> None:
        """Sets the scratchpad's first bytes, a whole number of its periods.

        This takes no clocks, since each of the host's loads and stores is counted as its op.
        """
        laps = self._by_bank(image)
        for k, bank in enumerate(self._banks):
            bank[: len(laps)] = laps[:, k]
        if self._bench:
            self._bench.write(image)

    def get(self, image: NDArray[np.uint8]) -> None:
        """The inverse of `put`."""
        laps = self._by_bank(image)
        for k, bank in enumerate(self._banks):
            laps[:, k] = bank[: len(laps)]
        if self._bench:
            self._bench.expect(image)
