"""An export: code for another target, checked on its one input, and the files of its folder."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from ..dialects.functions import result_types
from ..execution.data import Outcome
from ..execution.image import Image, Place
from ..target.export.profile import WORD_BYTES, Profile
from .folder import EXPECTED, write_folder
from .program import Program


class Run(NamedTuple):
    """How a run ends, in unsigned words."""

    returned: int
    cycles: int
    words: list[int]


@dataclass(frozen=True)
class Exported:
    """What `neura export` writes, and the means to read a run of it."""

    profile: Profile
    program: Program
    """The code in our own form: a function of the whole memory."""
    unroll: int
    """The factor by which the innermost loops are unrolled."""
    image: Image
    run: Run
    """In our simulator, in lock-step."""
    outcome: Outcome
    """Of the function, interpreted."""
    shown: Callable[[Outcome], Outcome] = lambda outcome: outcome
    """Gives an outcome the form in which the input came."""

    @property
    def expected(self) -> Outcome:
        """The function's outcome on the input, with the cycles of this code in our simulator."""
        return replace(self.shown(self.outcome), cycles=self.run.cycles)

    def outcome_of(self, words: Sequence[int], returned: int) -> Outcome:
        """The results, arguments and globals of a run, from its memory and its returned word."""
        return self.shown(self.image.outcome_of(words, returned))

    @cached_property
    def files(self) -> dict[str, str]:
        """The text of each file, by its name."""
        array, types = self.program.array, result_types(self.image.function)
        tile = (array.memory_tiles or array.tiles)[0]
        memory = {
            "tile": [tile.x, tile.y],
            "returns": str(types[0]) if len(types) == 1 else None,
            "places": [*map(_in_words, self.image.places)],
            "words": self.image.words(len(self.run.words)),
        }
        (wiring,) = self.program.kernels.values()
        return self.profile.write(wiring.config, array) | {
            "memory.json": _by_lines(memory),
            "memory-after.json": _by_lines(self.run._asdict()),
            EXPECTED: replace(self.outcome, cycles=self.run.cycles).to_json(),
        }

    def save(self, folder: Path | str) -> None:
        """Writes the folder, whole or not at all."""
        write_folder(Path(folder), dict(self.files), self.program.function)


def _in_words(place: Place) -> dict[str, Any]:
    address, skipped = divmod(place.byte, WORD_BYTES)
    words = -(-(skipped + place.size) // WORD_BYTES)
    named = {place.kind: place.id, "name": place.name, "type": place.type}
    return named | {"address": address, "words": words}


def _by_lines(document: dict[str, Any]) -> str:
    """JSON with a line for each key."""
    lines = (f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in document.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"
