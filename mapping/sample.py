"""The banks that each access touches in a sample of a kernel's laps, as bit sets.

A *lap* is II cycles. An op of *stage* s, which starts at a step from s * II on, runs round l - s in
lap l, so the banks that two accesses of one slot meet on depend on their stages. A short launch is
taken whole. Values that only a run can tell get a new draw in each lap of the sample.
"""

from __future__ import annotations

from collections import defaultdict
from random import Random
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .traffic import ROUND, Access, Condition, Loop, Traffic, Unknown

_Numbers: TypeAlias = NDArray[np.int64]
_Flags: TypeAlias = NDArray[np.bool_]

_LAPS, _FEWEST_LAPS, _MOST_BITS = 256, 32, 8192
_IDLE_LAPS = 24
"""Between one launch and the next. No two stages are taken to lie further apart."""
_LONGEST = 1 << 20
"""Rounds. The loops around so many are cut to two trips, which keeps the numbers small."""
_SHARING_STAGES = 8
_MIX = 0x2545F4914F6CDD1D


class _Stage(NamedTuple):
    """A row for each access, and a column for each lap of the sample."""

    addresses: _Numbers
    is_true: _Flags


class Sample:
    """A bit set has a field for each lap: a bit for each bank, and a spare one to carry into."""

    def __init__(self, traffic: Traffic) -> None:
        self.traffic, self.banks = traffic, traffic.memory.banks or 1
        loops = {k: v for k, v in enumerate(traffic.variables, 1) if isinstance(v, Loop)}
        self._loops = loops or {ROUND: Loop(None, traffic.rounds, False)}
        self._children = defaultdict[int | None, list[int]](list)
        for number, loop in self._loops.items():
            self._children[loop.parent].append(number)
        self.rounds = int(self._measure(np.zeros((len(self._loops), 1), np.int64))[0])
        laps = self.rounds + _IDLE_LAPS
        most = max(_FEWEST_LAPS, min(_LAPS, _MOST_BITS // (self.banks + 1)))
        is_exact = len(loops) == len(traffic.variables) and all(v.is_known for v in loops.values())
        self.count = most if laps > most else laps if is_exact else most // laps * laps
        self.weight = laps / self.count / self.rounds
        """The stalls a round that one stall in the sample stands for."""
        random = Random(0)
        self._draws = self._drawn(random, len(traffic.variables) + 1)
        self._laps = self._measure(self._drawn(random, len(self._loops))) + _IDLE_LAPS
        # Stratified, and uneven so that it does not keep step with a loop.
        within = self._drawn(random, 1)[0] % self._laps
        self._lap = (np.arange(self.count) * self._laps + within) // self.count
        self._strides = np.zeros((len(traffic.accesses), len(self._draws)), np.int64)
        for row, access in enumerate(traffic.accesses):
            for variable, stride in access.strides:
                self._strides[row, variable] = stride
        self._offsets = np.array([[access.offset] for access in traffic.accesses], np.int64)
        self._fields = np.arange(self.count) * (self.banks + 1)
        self._carries = sum(1 << start + self.banks for start in self._fields.tolist())
        self._ones = self._carries - (self._carries >> self.banks)
        self._stages: dict[int, _Stage] = {}
        self._touched: dict[tuple[int, int, int], int] = {}
        self._shared: dict[tuple[int, int, int, int], int] = {}
        self.sharers = self._find_sharers()
        """For each load, the others that tend to read its word, with their stage less its own."""

    def _drawn(self, random: Random, rows: int) -> _Numbers:
        numbers = np.frombuffer(random.randbytes(4 * rows * self.count), "<u4")
        return numbers.astype(np.int64).reshape(rows, -1)

    def _measure(self, draws: _Numbers) -> _Numbers:
        """Sets each loop's trips and the rounds of one of them. Returns the rounds of a launch."""
        self._trips: dict[int, _Numbers] = {}
        self._pitch: dict[int, _Numbers] = {}
        one = np.ones_like(draws[0])

        def rounds_in(parent: int | None) -> _Numbers:
            spans = (self._trips[k] * self._pitch[k] for k in self._children[parent])
            rounds: _Numbers = np.maximum(sum(spans), one)
            return rounds

        for (number, loop), draw in zip(reversed(self._loops.items()), draws, strict=True):
            pitch = self._pitch[number] = rounds_in(number)
            trips = max(1, min(loop.trips, _LONGEST))
            # A guess is varied, or the banks at the turn of a loop would be fitted to it.
            reach = 0 if loop.is_known else trips // 4
            varied = trips + (draw + reach) % (2 * reach + 1) - reach
            self._trips[number] = np.minimum(varied, np.maximum(_LONGEST // pitch, 1))
        return rounds_in(None)

    def _stage(self, stage: int) -> _Stage:
        if (found := self._stages.get(stage)) is not None:
            return found
        values = np.zeros_like(self._draws)
        values[ROUND] = (self._lap - stage) % self._laps
        running: dict[int | None, _Flags] = {None: values[ROUND] < self._laps - _IDLE_LAPS}
        rests: dict[int | None, _Numbers] = {None: values[ROUND].copy()}
        for number, loop in self._loops.items():
            rest, span = rests[loop.parent], self._trips[number] * self._pitch[number]
            running[number] = running[loop.parent] & (rest >= 0) & (rest < span)
            values[number], rests[number] = np.divmod(rest, self._pitch[number])
            rests[loop.parent] = rest - span  # what is left for the loops that follow it
        for number, variable in enumerate(self.traffic.variables, 1):
            if isinstance(variable, Unknown):
                mixed = self._draws[number]
                for each in variable.loops:
                    mixed = (mixed + values[each]) * _MIX
                    mixed ^= mixed >> 31
                values[number] = mixed >> 8 & _LONGEST - 1

        def holds(condition: Condition) -> _Flags:
            loop, trip, is_wanted = condition
            in_trip = trip is None or (values[loop] == trip % self._trips[loop]) == is_wanted
            return running[loop] & in_trip

        kinds = dict.fromkeys(access.conditions for access in self.traffic.accesses)
        truth = {kind: np.logical_and.reduce([running[None], *map(holds, kind)]) for kind in kinds}
        is_true = np.array([truth[access.conditions] for access in self.traffic.accesses])
        found = self._stages[stage] = _Stage(self._strides @ values + self._offsets, is_true)
        return found

    def _bits(self, places: _Numbers) -> int:
        flags = np.zeros(self.count * (self.banks + 1), np.bool_)
        flags[places] = True
        return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")

    def touched(self, access: int, stage: int, start: int) -> int:
        """The bank of an access in each lap in which it is true, if its object has this start."""
        if (found := self._touched.get((access, stage, start))) is None:
            turn, rest = divmod(start, self.traffic.memory.interleave_bytes)
            if turn:
                found = self._rotated(self.touched(access, stage, rest), turn % self.banks)
            else:
                addresses, is_true = self._stage(stage)
                units = (addresses[access] + start) // self.traffic.memory.interleave_bytes
                found = self._bits((self._fields + units % self.banks)[is_true[access]])
            self._touched[access, stage, start] = found
        return found

    def _rotated(self, bits: int, turn: int) -> int:
        wrapping = bits & self._carries - (self._carries >> turn)
        return (bits ^ wrapping) << turn | wrapping >> self.banks - turn

    def laps_with(self, bits: int) -> int:
        """The spare bit of each field that is not empty."""
        return bits + self._ones & self._carries

    def whole(self, laps: int) -> int:
        """All the banks in the fields whose spare bit is set."""
        return laps - (laps >> self.banks)

    def shared(self, load: int, stage: int, other: int, other_stage: int) -> int:
        """The whole fields of the laps in which another load reads the same word."""
        if (found := self._shared.get(key := (load, stage, other, other_stage))) is None:
            theirs, word = self._stage(other_stage), self.traffic.word_bytes
            is_same = self._stage(stage).addresses[load] // word == theirs.addresses[other] // word
            laps = self._bits(self._fields[is_same & theirs.is_true[other]] + self.banks)
            found = self._shared[key] = self.whole(laps)
        return found

    def _find_sharers(self) -> list[list[tuple[int, int]]]:
        """Loads of one stream meet where one is as far ahead in memory as it is behind in time."""
        accesses, word = self.traffic.accesses, self.traffic.word_bytes
        loads = defaultdict[object, list[int]](list)
        for k, access in enumerate(accesses):
            if not access.writes:
                loads[access.object, access.strides, access.offset // word].append(k)
        leaves = {ROUND, *(k for k in self._loops if not self._children[k])}

        def sharers(access: Access) -> list[tuple[int, int]]:
            step = sum(stride for variable, stride in access.strides if variable in leaves)
            on_words = not any(stride % word for _, stride in access.strides)
            return [
                (other, lag)
                for lag in range(-_SHARING_STAGES, _SHARING_STAGES + 1)
                for near in ((0,) if on_words else (-1, 0, 1))
                for other in loads.get(
                    (access.object, access.strides, (access.offset + lag * step) // word + near), ()
                )
                if accesses[other] is not access
            ]

        return [[] if access.writes else sharers(access) for access in accesses]
