"""Runs a circuit as machine code."""

from __future__ import annotations

import ctypes
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from ...target.hardware import Scratchpad
from ...target.types import Payload
from ..circuit import Circuit, Firing
from ..loops import Rounds
from ..python_engine import PythonEngine
from ..scratchpad import counters
from .jit import Library
from .laps import MAX_LAP, Laps
from .objects import ObjectTable, pointer_to
from .runtime import MemoryKind, runtime_for
from .state import Header, State

_STATEMENTS_AT_A_TIME = 5_000_000
"""After about this many the code returns to Python, which then hears Ctrl-C."""
_LAP, _STOP, _LAST_START, _STALLS, _SITE = map(
    int, (Header.LAP, Header.STOP, Header.LAST_START, Header.STALLS, Header.SITE)
)

# These keep the interpreter's lock, and raise what a slow path has raised.
_LAPS = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)
_SERVE = ctypes.PYFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int64, ctypes.c_bool)

_compiled = lru_cache(maxsize=256)(Library)
"""Further runs of a program in one process find its code here."""


class NativeEngine:
    """See `Engine` for what its members do."""

    def __init__(
        self, circuit: Circuit, literals: Mapping[str, Payload], arguments: Sequence[str]
    ) -> None:
        self._circuit, self._launch = circuit, circuit.launch
        objects, banks = ObjectTable.of(self._launch.machine.memory), self._launch.banks
        layout = (banks.memory, banks.word_bytes) if banks else (Scratchpad(), 1)
        kind = MemoryKind(*layout, objects.is_watched, objects.has_origins)
        self._laps = laps = Laps(circuit, literals, arguments, kind)
        self._library = _compiled(laps.text)
        self._run = _LAPS(self._library.address_of("laps"))
        self._state = state = State(laps.layout.size, objects)
        self._words, self._pointer = state.words, ctypes.c_void_p(pointer_to(state.words))
        self._handler = self._take_slow_path
        self._words[Header.HANDLER] = id(self._handler)
        self._words[Header.OBJECTS] = pointer_to(objects.header)
        if banks:
            self._words[Header.SERVED] = pointer_to(banks.served)
            self._serve = _SERVE(runtime_for(kind).address_of("serve"))
        self._zeros = counters(laps.cleared.stop - laps.cleared.start)
        self._arguments = [*map(state.writer, laps.arguments.values())]
        self._loops = [
            (number, span.start, state.writer(start), state.writer(step))
            for number, (span, start, step) in laps.loops.items()
        ]
        self._rounds: Rounds | None = None
        self._stride = _STATEMENTS_AT_A_TIME // len(circuit.statements) + 1
        self._culprit: Firing | None = None
        self.lap = 0

    def start(self, arguments: Sequence[Payload]) -> None:
        words = self._words
        words[self._laps.cleared] = self._zeros
        words[_LAP] = words[_STALLS] = self.lap = 0
        for write, payload in zip(self._arguments, arguments, strict=True):
            write(payload)
        if (rounds := self._launch.rounds) is not self._rounds:
            self._rounds = rounds
            for number, index, write_start, write_step in self._loops:
                span: Iterable[int] = rounds.paths[number][-1]
                if max(span) > MAX_LAP:
                    span = [min(count, MAX_LAP) for count in span]
                words[index], words[index + 1], words[index + 2] = span
                write_start(rounds.loops[number].start)
                write_step(rounds.loops[number].step)

    def take_over(self, python: PythonEngine) -> None:
        """Goes on from where the Python engine is, even within a launch (on-stack replacement)."""
        for index, count in zip(self._laps.counters, python.true_counts(), strict=True):
            self._words[index] = count
        if not python.lap:
            return
        variables = python.variables
        self._words[_LAP] = self.lap = python.lap
        self._words[_STALLS] = self._launch.banks.stalls if self._launch.banks else 0
        for name, slot in self._laps.variables.items():
            self._state.write(slot, variables[name])
        for cell, slot in self._laps.held:
            self._state.write(slot, cell.cell_contents)

    def advance(self, stop: int, last_start: int) -> None:
        words = self._words
        words[_STOP] = min(stop, self.lap + self._stride)
        words[_LAST_START] = min(last_start, MAX_LAP)
        try:
            self._run(self._pointer)
        finally:
            self.lap = words[_LAP]
            if banks := self._launch.banks:
                banks.stalls = words[_STALLS]

    def _take_slow_path(self) -> None:
        """Fires the behaviour of the op that native code could not finish."""
        launch, state, words = self._launch, self._state, self._words
        firing, source_slots, result_slots = self._laps.sites[words[_SITE]]
        (fire, is_strict), last_round = firing.behaviour, launch.last_round
        sources = [*map(state.read, source_slots)]
        self._culprit = firing
        outcome = fire(*sources) if is_strict else fire(words[_LAP] - firing.first_lap, *sources)
        if result_slots:
            payloads = outcome if len(result_slots) > 1 else [outcome]
            for slot, payload in zip(result_slots, payloads, strict=True):
                state.write(slot, payload)
        self._culprit = None
        if launch.banks:
            for word, is_written in launch.banks.take_words():
                self._serve(self._pointer, word, is_written)
        if launch.last_round != last_round or (launch.failures and launch.failures.first):
            words[_STOP] = 0

    def results(self) -> list[Payload]:
        names = (name for firing in self._circuit.firings for name in firing.results)
        return [self._state.read(self._laps.variables[name]) for name in names]

    def true_counts(self) -> list[int]:
        counters = self._laps.counters
        return self._words[counters.start : counters.stop].tolist()

    def culprit(self, error: BaseException) -> Firing | None:
        return self._culprit
