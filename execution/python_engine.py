"""Runs a circuit as one Python generator, which takes a lap for each item.

Variables are local, and every op is a call to its behaviour. No text from the instruction file
enters the source. For one add at II 1:

    def laps(arguments):
        [k0] = arguments
        for lap in count():
            v0 = false0() if lap < 1 or c0 is None else f0(c0, k0)
            c0 = v0
            yield
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import count, repeat
from operator import length_hint
from traceback import walk_tb
from typing import Any

from ..target.types import Payload
from .circuit import Circuit, Copy, Firing, Settle, Statement

_FILE = "<circuit>"
_FIRST_LINE = 6
"""That of a lap's first statement."""


class PythonEngine:
    """See `Engine` for what its members do."""

    def __init__(
        self,
        circuit: Circuit,
        literals: Mapping[str, Payload],
        arguments: Sequence[str],
        shows_results: bool,
    ) -> None:
        self._circuit, self._launch = circuit, circuit.launch
        self._falses = [repeat(None, sys.maxsize) for _ in range(circuit.counters)]
        """Each gives an op its false result, and so counts those at no cost to the true ones."""
        self._names: dict[str, Any] = {"count": count, "literals": list(literals.values())}
        self._names |= {f"false{k}": each.__next__ for k, each in enumerate(self._falses)}
        lines = [
            "def laps(arguments):",
            f" [{', '.join(literals)}] = literals",
            f" [{', '.join(arguments)}] = arguments",
            " " + " = ".join(["_", *circuit.variables, "None"]),
            " for lap in count():",
            *(f"  {self._text(statement)}" for statement in circuit.statements),
            f"  yield [{', '.join(circuit.shown)}]" if shows_results else "  yield",
        ]
        exec(compile("\n".join(lines), _FILE, "exec"), self._names)
        self.lap = self._earlier_laps = 0
        self._unfinished: set[int] = set()
        """The counters of the ops that have fired in a lap which an error has cut short."""

    def start(self, arguments: Sequence[Payload]) -> None:
        self._earlier_laps, self.lap = self._earlier_laps + self.lap, 0
        self._laps = self._generator = self._names["laps"](arguments)

    def watch(self, watcher: Callable[[Iterator[Any]], Iterator[Any]]) -> None:
        """Passes the results of each lap of this launch through `watcher`."""
        self._laps = watcher(self._laps)

    def advance(self, stop: int, last_start: int) -> None:
        launch, laps, lap, ii = self._launch, self._laps, self.lap, self._circuit.ii
        banks, failures, last_round = launch.banks, launch.failures, launch.last_round
        try:
            for _ in laps:
                lap += 1
                if lap >= stop or lap * ii + (banks.stalls if banks else 0) > last_start:
                    break
                if launch.last_round != last_round or (failures and failures.first):
                    break
        finally:
            self.lap = lap

    @property
    def variables(self) -> Mapping[str, Payload]:
        """Between two laps, once one has run."""
        variables: Mapping[str, Payload] = self._generator.gi_frame.f_locals
        return variables

    def results(self) -> list[Payload]:
        variables = self.variables
        return [variables[name] for firing in self._circuit.firings for name in firing.results]

    def true_counts(self) -> list[int]:
        least = self._earlier_laps + self.lap - sys.maxsize
        counts = [least + left for left in map(length_hint, self._falses)]
        for counter in self._unfinished:
            counts[counter] += 1
        return counts

    def culprit(self, error: BaseException) -> Firing | None:
        for frame, line in walk_tb(error.__traceback__):
            if frame.f_code.co_filename == _FILE:
                *done, last = self._circuit.statements[: line - _FIRST_LINE + 1]
                self._unfinished = {k for f in done if isinstance(f, Firing) for k in f.counters}
                return last if isinstance(last, Firing) else None
        return None

    def _text(self, statement: Statement) -> str:
        """One line of Python."""
        if isinstance(statement, Settle):
            assert self._launch.banks
            self._names["settle"] = self._launch.banks.settle
            return f"settle(lap * {self._circuit.ii} + {statement.slot})"
        false_if = [f"lap < {statement.first_lap}"] if statement.first_lap else []
        if isinstance(statement, Copy):
            return f"{statement.target} = {_unless(false_if, 'None', statement.source)}"
        function, sources = f"f{statement.counters.start}", list(statement.sources)
        self._names[function], strict = statement.behaviour
        if not strict:
            sources.insert(0, f"lap - {statement.first_lap}" if statement.first_lap else "lap")
        false_if += [f"{name} is None" for name in statement.needs]
        call, results = f"{function}({', '.join(sources)})", statement.results
        falses = [f"false{k}()" for k in statement.counters]
        targets = f"{', '.join(results)} = " if results else ""
        if statement.counts_sources:
            return targets + _unless(false_if, f"({', '.join(falses)})", call)
        value = _unless(false_if, f"({', '.join(['None'] * len(results))})", call)
        counts = (f"; {v} is None and {false}" for v, false in zip(results, falses, strict=True))
        return targets + value + "".join(counts)


def _unless(conditions: Sequence[str], instead: str, value: str) -> str:
    return f"{instead} if {' or '.join(conditions)} else {value}" if conditions else value
