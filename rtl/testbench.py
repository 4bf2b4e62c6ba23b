"""Records a run as steps on the host's bus, for a plain Verilog bench that checks itself."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from string import Template

import numpy as np
from numpy.typing import NDArray

from ..support.files import write_files
from ..target.array import Array
from .bus import Command, beat_bytes
from .verilog import DESIGN_FILE, design_text

BENCH_FILES = (DESIGN_FILE, "testbench.v", "steps.hex")
_WAIT = Command.IDLE
"""A step that waits for a launch. Its data is the clocks, and its address the stalls among them."""


class Testbench:
    """Each step is a command, an address, and the data to send or to expect."""

    __test__ = False

    def __init__(self, array: Array) -> None:
        self._array, self._beat = array, beat_bytes(array)
        self._data_bits = max(64, -(-(array.host.bus_bits or 0) // 4) * 4)
        self._steps: list[str] = []
        self._memory = np.zeros(0, np.uint8)
        """What the bench's scratchpad holds. The bytes after these have never been written."""

    def send(self, command: Command, addresses: Sequence[int], data: Sequence[int]) -> None:
        steps = zip(addresses, data, strict=True)
        self._steps += (
            f"{command:x}_{at:08x}_{word:0{self._data_bits // 4}x}" for at, word in steps
        )

    def wait(self, cycles: int, stalls: int) -> None:
        self.send(_WAIT, [stalls % 2**32], [cycles])

    def write(self, image: NDArray[np.uint8]) -> None:
        self._beats(Command.WRITE, image)

    def expect(self, image: NDArray[np.uint8]) -> None:
        self._beats(Command.READ, image)

    def _beats(self, command: Command, image: NDArray[np.uint8]) -> None:
        """A step for each beat that differs from what the scratchpad was last known to hold."""
        beat, memory, known = self._beat, self._array.memory, len(self._memory)
        differs = np.ones(len(image), bool)
        differs[:known] = image[:known] != self._memory[: len(image)]
        self._memory = np.concatenate([image, self._memory[len(image) :]])
        for start in (beat * np.flatnonzero(differs.reshape(-1, beat).any(axis=1))).tolist():
            # The capacity may end inside a beat, which then goes byte by byte and is not read.
            if start + beat <= (memory.capacity or 0):
                word = int.from_bytes(image[start : start + beat].tobytes(), "little")
                self.send(command, [memory.origin + start], [word])
            elif command == Command.WRITE:
                places = range(start, memory.capacity or 0)
                self.send(
                    Command.WRITE_BYTE, [memory.origin + k for k in places], image[places].tolist()
                )

    def save(self, folder: Path) -> None:
        """At the end the bench reads all the data back, so that a stray store shows too."""
        final, self._memory = self._memory, self._memory[:0]
        self.expect(final)
        template = Template(Path(__file__).with_name("testbench.v").read_text(encoding="utf-8"))
        bench = template.safe_substitute(
            BUS_BITS=self._array.host.bus_bits,
            BEAT_BITS=8 * self._beat,
            DATA_BITS=self._data_bits,
            STEPS=len(self._steps),
        )
        steps = "".join(f"{step}\n" for step in self._steps)
        texts = design_text(self._array), bench, steps
        write_files(folder, dict(zip(BENCH_FILES, texts, strict=True)))
