"""Scalar evolution: a loop's induction variables in closed form, and its backedge-taken count.

A 64-bit counter with a small step is taken not to go all the way round, as no run lasts so long.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from xdsl.dialects.builtin import IndexType, IntegerType, i8, i64
from xdsl.ir import Operation, OpResult, SSAValue

from ....analysis.cfg import NaturalLoop, incoming
from ....analysis.evolution import block_of
from ....analysis.induction import NO_WRAP, Offset, Offsets
from ....analysis.integers import LARGEST_SAFE_STEP
from ....analysis.linear import Linear
from ....dialects import llvm
from ....dialects.neura import Source
from ....dialects.semantics import constant_of, meaning_of
from ....target.arithmetic import mirrored_kind, opposite_kind
from ..emitter import Emitter, Value
from .trip_count import evaluate_trip_count


def _can_count(value: SSAValue) -> bool:
    type = value.type
    return (
        1 < type.bitwidth <= 64
        if isinstance(type, IntegerType)
        else type in (llvm.PTR, IndexType())
    )


class Inductions:
    def __init__(self, loop: NaturalLoop, starts: Sequence[SSAValue]) -> None:
        self.loop, self.starts = loop, starts
        self.offset_of = (offsets := Offsets(loop.header.args, self._invariant)).of
        self.steps: dict[Any, Offset] = {}
        """For each induction variable, its value in the next iteration."""
        nexts = [values for block, values in incoming(loop.header) if block in loop.blocks]
        for variable in filter(_can_count, loop.header.args):
            if step := offsets.step(variable, [values[variable.index] for values in nexts]):
                self.steps[variable] = step
        self.start_of: dict[SSAValue, SSAValue] = dict(zip(loop.header.args, starts, strict=True))

    def is_invariant(self, value: SSAValue) -> bool:
        return block_of(value) not in self.loop.blocks

    def _invariant(self, source: Source, user: Operation) -> Linear | None:
        if not isinstance(source, SSAValue) or not self.is_invariant(source):
            return None
        return Linear(known) if isinstance(known := constant_of(source), int) else Linear.of(source)

    def value_at(self, iteration: Value, offset: Offset, never_wraps: bool = False) -> SSAValue:
        """What an offset from an induction variable is in the iteration of that number."""
        emit, step = iteration.emit, self.steps[offset.variable]
        start, type = emit(self.start_of[offset.variable]), offset.variable.type
        moved = _scaled(iteration, step.distance) + _scaled(iteration.like(1), offset.distance)
        if type == llvm.PTR:
            return emit.insert(llvm.GEPOp.of(start.ssa, i8, [moved.ssa], inbounds=False)).result
        wide = start.resize(64, signed=True) + moved
        if start.bits == 64:
            return wide.cast("index_cast", type).ssa
        flags = frozenset(["nsw"]) & (NO_WRAP if never_wraps else step.flags & offset.flags)
        return emit.value(llvm.OPS["llvm.trunc"].make([wide.ssa], type, flags=flags)).ssa

    def stays_in_range(self, variable: SSAValue, trips: Value) -> bool:
        """Whether constants alone show that the variable does not wrap as a signed number."""
        start, count = constant_of(self.start_of[variable]), constant_of(trips.ssa)
        step, half = self.steps[variable].distance, 1 << llvm.bits_of(variable.type) - 1
        if start is None or count is None or step.terms:
            return False
        return bool(-half <= start + step.constant * (count - 1) < half)

    def backedges_taken(self, emit: Emitter, test: SSAValue, stays_if: bool) -> Value | None:
        """How many times in a row `test` keeps the loop going, as an i64."""
        meaning = meaning_of(test.op) if isinstance(test, OpResult) else None
        if meaning is None or meaning.name != "icmp" or not isinstance(test, OpResult):
            return None
        tested, bound = test.op.operands
        kind = meaning.kind if stays_if else opposite_kind("icmp", meaning.kind)
        if self.is_invariant(tested):
            tested, bound, kind = bound, tested, mirrored_kind(kind)
        sign, relation = kind[:-2], kind[-2:]
        counter = self._counter(emit, tested) if self.is_invariant(bound) else None
        if counter is None or relation == "eq":
            return None
        if relation == "ne":
            return counter.steps_to(emit(bound))
        return counter.steps_past(emit(bound), relation, signed=sign == "s")

    def evaluate_backedges_taken(
        self, emit: Emitter, test: SSAValue, stays_if: bool
    ) -> Value | None:
        """The same, by running the test. Variables that step evenly become induction ones."""
        if (history := evaluate_trip_count(self.loop, self.starts, test, stays_if)) is None:
            return None
        for variable in filter(_can_count, self.loop.header.args):
            values = [value for known in history if (value := known[variable]) is not None]
            steps = {after - before for before, after in pairwise(values)}
            if len(values) == len(history) and len(steps) == 1 and abs(step := steps.pop()) < 2**31:
                self.steps.setdefault(variable, Offset(variable, Linear(step), frozenset()))
        return emit.constant(len(history) - 1, i64)

    def _counter(self, emit: Emitter, tested: SSAValue) -> _Counter | None:
        cast = tested.op if isinstance(tested, OpResult) and len(tested.op.operands) == 1 else None
        meaning = meaning_of(cast) if cast else None
        offset = self.offset_of(cast.operands[0] if cast and meaning else tested)
        if offset is None or offset.variable not in self.steps or not _can_count(tested):
            return None
        step = self.steps[offset.variable]
        stride, flags = step.distance.constant, step.flags & offset.flags
        if step.distance.terms or not 0 < abs(stride) < 1 << llvm.bits_of(tested.type) - 1:
            return None
        if llvm.bits_of(tested.type) == 64 and abs(stride) > LARGEST_SAFE_STEP:
            return None
        first = emit(self.value_at(emit.constant(0, i64), offset))
        if cast is None or meaning is None:
            return _Counter(first, stride, flags)
        kind, bits = meaning.kind or meaning.name, llvm.bits_of(tested.type)
        if kind == "trunc":
            return _Counter(first.resize(bits), stride, llvm.flags_of(cast) & flags)
        if kind == "sext" and "nsw" in flags:
            return _Counter(first.resize(bits, signed=True), stride, frozenset(["nsw"]))
        return (
            _Counter(first.resize(bits), stride, NO_WRAP)
            if kind == "zext" and "nuw" in flags
            else None
        )


def _scaled(count: Value, amount: Linear) -> Value:
    """The constant factors come last, where a subscript can see them."""
    total = count * amount.constant if amount.constant else count.like(0)
    for atom, factor in amount.terms.items():
        assert isinstance(atom, SSAValue)
        total += count * count.emit(atom).resize(64, signed=True) * factor
    return total


class _Counter(NamedTuple):
    """The values that an exit test sees: `first`, `first + stride` and so on."""

    first: Value
    stride: int
    flags: frozenset[str]

    def _in_strides(self, distance: Value) -> Value:
        size = abs(self.stride)
        if size & size - 1:
            return distance.op("divui", size)
        return distance.shift_right(size.bit_length() - 1) if size > 1 else distance

    def _from(self, first: Value, last: Value) -> Value:
        return last - first if self.stride > 0 else first - last

    def steps_to(self, bound: Value) -> Value | None:
        if bound.bits == 64 or self.flags & NO_WRAP:
            ends = (end.resize(64, signed="nsw" in self.flags) for end in (self.first, bound))
            return self._in_strides(self._from(*ends))
        distance, size = self._from(self.first, bound).resize(64), abs(self.stride)
        known = constant_of(distance.ssa)
        # Another stride may step over the bound, and meet it after wrapping round.
        meets_at_once = not size & size - 1 if known is None else known % size == 0
        return self._in_strides(distance) if meets_at_once else None

    def steps_past(self, bound: Value, relation: str, signed: bool) -> Value | None:
        rises, is_strict = relation[0] == "l", relation[1] == "t"
        if rises != (self.stride > 0):
            return None
        first, limit = self.first.resize(64, signed), bound.resize(64, signed)
        limit = limit if is_strict else limit + (1 if rises else -1)
        if bound.bits < 64 and not self._cannot_wrap(limit, bound.bits, is_strict, signed):
            return None
        last = limit.op(
            ("max" if rises else "min") + ("si" if signed or bound.bits < 64 else "ui"), first
        )
        return self._in_strides(self._from(first, last) + (abs(self.stride) - 1))

    def _cannot_wrap(self, limit: Value, bits: int, is_strict: bool, signed: bool) -> bool:
        if ("nsw" if signed else "nuw") in self.flags or (is_strict and abs(self.stride) == 1):
            return True
        known, lowest = constant_of(limit.ssa), -(1 << bits - 1) if signed else 0
        overshoot = self.stride - (1 if self.stride > 0 else -1)
        return known is not None and 0 <= known + overshoot - lowest < 1 << bits
