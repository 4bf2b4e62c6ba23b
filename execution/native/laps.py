"""Writes a circuit as the LLVM function `laps`, which runs laps until its state says to stop.

Within a lap values pass straight from op to op. Only what the next lap or Python may read is
stored, so that the state is whole between any two laps.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from copy import copy
from functools import partial, reduce
from operator import and_
from types import CellType, SimpleNamespace
from typing import Any, NamedTuple

from ...target.instructions.model import RETURNS
from ...target.types import I1, Payload
from ..circuit import Circuit, Copy, Firing, Settle, sources_of, targets_of
from ..loops import LoopRange, Span
from .accesses import Accesses, call_text
from .code import Code, Condition
from .integers import Int, typed, within
from .runtime import MemoryKind
from .state import Header, Layout, Slot
from .translator import Translator
from .values import UNSET, is_true, maybe, payload_of

MAX_LAP = 2**61
"""No run gets here, so larger counts of rounds may be cut down to it."""


class Site(NamedTuple):
    """A firing that has a slow path, and where that finds its sources and leaves its results."""

    firing: Firing
    sources: Sequence[Slot]
    results: Sequence[Slot]


class LoopPlace(NamedTuple):
    """Where a launch leaves a loop's own `Span`, start and step."""

    span: range
    start: Slot
    step: Slot


class Laps:
    def __init__(
        self,
        circuit: Circuit,
        literals: Mapping[str, Payload],
        arguments: Sequence[str],
        kind: MemoryKind,
    ) -> None:
        self._circuit, self._kind, self._code = circuit, kind, Code()
        self.layout = layout = Layout(self._code, kind.has_origins)
        launch, stand_ins = circuit.launch, dict[int, Any]()
        self._translator = Translator(self._code, stand_ins)
        accesses = Accesses(self._translator, layout, launch, kind)
        stand_ins |= {id(f): accesses.stand_in(access) for f, access in launch.accessors.items()}
        first, self._carried = layout.size, _carried(circuit)
        results = {name for firing in circuit.firings for name in firing.results}
        self.variables = {
            name: layout.slot(held.type)
            for name, held in circuit.held.items()
            if held and (name in self._carried or name in results)
        }
        self.cleared = slice(first, layout.size)
        """The words that a launch starts by clearing."""
        is_open_ended = any(firing.action.name in RETURNS for firing in circuit.firings)
        self._kept = self._carried | results if is_open_ended else self._carried
        self.arguments = {name: layout.slot(circuit.constants[name].type) for name in arguments}
        self.counters = layout.words(circuit.counters)
        self.loops = {
            number: LoopPlace(layout.words(3), *map(layout.slot, action.source_types[-3::2]))
            for number, action in sorted(launch.loops.items())
        }
        self.sites: list[Site] = []
        self.held: list[tuple[CellType, Slot]] = []
        """The variables that behaviours keep from one firing to the next."""
        self._values: dict[str, Any] = dict(literals)
        self._types = {name: held.type for name, held in circuit.held.items() if held}
        """Of what each variable holds at this point of the lap. A register's may change."""
        self._types |= {name: need.type for name, need in circuit.constants.items()}
        self._lap = layout.load_word(Header.LAP, 0, MAX_LAP)
        stand_ins[id(launch)] = SimpleNamespace(rounds=self._rounds())
        self.text = self._function()

    def _rounds(self) -> Any:
        """The launch's `Rounds`, with its numbers read from the state."""
        launch, load = self._circuit.launch, self.layout.load_word
        rounds: Any = copy(launch.rounds)
        rounds.loops, rounds.paths = {}, {None: ()}
        parents = {action.parent for action in launch.loops.values()}
        for number, (span, start, step) in self.loops.items():
            parent, period = launch.loops[number].parent, load(span[2], 1, MAX_LAP)
            first, length = (load(index, 0, MAX_LAP) for index in span[:2])
            own: Any = first, length, period if number in parents else 1
            rounds.paths[number] = (*rounds.paths[parent], Span(*own))
            bounds = self.layout.load_payload(start), 0, self.layout.load_payload(step)
            rounds.loops[number] = LoopRange(parent, *bounds)
        return rounds

    def _function(self) -> str:
        code, layout, statements = self._code, self.layout, self._circuit.statements
        last_writers = {name: each for each in statements for name in targets_of(each)}
        for statement in statements:
            if isinstance(statement, Settle):
                code.lines.append(call_text(self._kind, "void", "settle"))
            elif isinstance(statement, Firing):
                self._fire(statement)
            else:
                self._copy(statement, last_writers[statement.target] is statement)
        self._store_word(Header.LAP, lap := self._lap + 1)
        start = lap * self._circuit.ii + layout.load_word(Header.STALLS, 0, MAX_LAP)
        stop, last = (layout.load_word(k, 0, 2**63 - 1) for k in (Header.STOP, Header.LAST_START))
        goes_on = typed((lap < stop) & (within(start, 0, 2**63 - 1) <= last), 1)
        return "\n".join(
            [
                *code.declarations.values(),
                "define void @laps(ptr %state) strictfp {\nbr label %lap\nlap:",
                *code.lines,
                f"br {goes_on}, label %lap, label %end\nend:\nret void\n}}",
                '!0 = !{!"branch_weights", i32 1, i32 10000}',
            ]
        )

    def _store_word(self, index: int, value: Int) -> None:
        text = f"store {typed(value, 64)}, ptr {self.layout.pointer(index)}"
        self._code.lines.append(text)

    def _read(self, name: str) -> Any:
        if name in self.arguments:
            return self.layout.load_payload(self.arguments[name])
        if name not in self._values:
            slot = self.variables.get(name)
            self._values[name] = self.layout.load(slot) if slot else None
        return self._values[name]

    def _copy(self, copy: Copy, is_last: bool) -> None:
        source = self._read(copy.source)
        value = maybe(is_true(source) & (self._lap >= copy.first_lap), payload_of(source))
        self._values[copy.target], self._types[copy.target] = (
            value,
            self._types.get(copy.source, I1),
        )
        if is_last and copy.target in self._carried and copy.target in self.variables:
            self.layout.store(self.variables[copy.target], value)

    def _fire(self, firing: Firing) -> None:
        code, layout = self._code, self.layout
        sources = [*map(self._read, firing.sources)]
        needs = (is_true(self._read(name)) for name in firing.needs)
        fires = reduce(and_, needs, self._lap >= firing.first_lap)
        code.slow, kept = False, len(self.held)
        self._translator.read_state = partial(self._read_held, firing)
        values = self._translator.attempt(fires, partial(self._translate, firing, sources))
        if values is UNSET:
            values = [None] * len(firing.results)
        values = [maybe(fires & is_true(value), payload_of(value)) for value in values]
        for cell, slot in self.held[kept:]:
            layout.store(slot, self._translator.state[id(cell)])
        slots = [self.variables[name] for name in firing.results]
        has_slow_path = isinstance(code.slow, Int) or code.slow
        for name, slot, value in zip(firing.results, slots, values, strict=True):
            if has_slow_path or name in self._kept:
                layout.store(slot, value)
        if has_slow_path:
            self._slow_path(firing, sources, slots, code.slow)
            values = [*map(layout.load, slots)]
        self._values.update(zip(firing.results, values, strict=True))
        trues = [fires] * len(firing.counters) if firing.counts_sources else map(is_true, values)
        for counter, true in zip(firing.counters, trues, strict=True):
            index = self.counters[counter]
            self._store_word(index, layout.load_word(index, 0, MAX_LAP) + true)

    def _translate(self, firing: Firing, sources: Sequence[Any]) -> list[Any]:
        (fire, is_strict), types = firing.behaviour, firing.action.result_types
        sources = [
            payload_of(source) if name in firing.needs else source
            for name, source in zip(firing.sources, sources, strict=True)
        ]
        if not is_strict:
            sources.insert(0, within(self._lap - firing.first_lap, 0, MAX_LAP))
        outcome = self._translator.call(self._translator.stand_ins.get(id(fire), fire), *sources)
        values = outcome if len(types) > 1 else [outcome] * len(types)
        return [
            None
            if value is None
            else maybe(is_true(value), self.layout.finished(payload_of(value), type))
            for value, type in zip(values, types, strict=True)
        ]

    def _read_held(self, firing: Firing, cell: CellType) -> Any:
        self.held.append((cell, slot := self.layout.slot(firing.action.result_types[0])))
        return self.layout.load(slot)

    def _slow_path(
        self, firing: Firing, sources: Sequence[Any], results: Sequence[Slot], condition: Condition
    ) -> None:
        code, number = self._code, len(self.sites)
        slots = [self.layout.slot(self._types.get(name, I1)) for name in firing.sources]
        stores = [
            line for pair in zip(slots, sources, strict=True) for line in self.layout.stores(*pair)
        ]
        self.sites.append(Site(firing, slots, results))
        test = typed(condition, 1)
        code.lines += [f"br {test}, label %slow{number}, label %on{number}, !prof !0"]
        code.lines += [f"slow{number}:", *stores]
        is_fine = code.fresh(call_text(self._kind, "i1", "ask", f"i64 {number}"))
        code.lines += [f"br i1 {is_fine}, label %on{number}, label %end", f"on{number}:"]


def _carried(circuit: Circuit) -> set[str]:
    """The variables that a lap reads before it has written them."""
    carried, written = set[str](), set[str]()
    for statement in circuit.statements:
        carried.update(name for name in sources_of(statement) if name not in written)
        written.update(targets_of(statement))
    return carried
