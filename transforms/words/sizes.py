"""Bounds on sizes and positions, which are 64-bit by type but small in any run that fits a machine.

A bound is assumed only where it saves the kernel high words, and is then checked in every run: by
the host for an argument, and by the kernel for a value that it loads or carries.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import filterfalse
from typing import TypeAlias

from xdsl.dialects import cf
from xdsl.ir import BlockArgument, Operation, SSAValue

from ...analysis.block_ranges import BlockRanges, integer_bits
from ...analysis.ranges import Interval
from ...dialects.location import locate
from ...dialects.neura import CounterOp, KernelOp, producer_of
from ...dialects.semantics import constant_of, operation_of
from ..llvm.emitter import Emitter, Value
from . import host
from .demands import UNSIGNED_OPS, Webs, whole_operands
from .width import KEY, SIGNED, UNSIGNED, WORD

_Bounds: TypeAlias = dict[SSAValue, Interval]

_LIMITS = [SIGNED, *(Interval(-(2**k), 2**k - 1) for k in (29, 24))]
"""What sizes may be held to, the most generous first."""


def _held(bounds: _Bounds, values: Iterable[SSAValue], limit: Interval) -> _Bounds:
    """`bounds`, with those of the values that it has cut down to `limit`."""
    cut = {value: bounds[value].within(limit) for value in values if value in bounds}
    return bounds | {value: each if each.low <= each.high else limit for value, each in cut.items()}


def _check(value: Value, known: Interval, wanted: Interval, place: Operation) -> None:
    low, high = map(int, wanted)
    if known.low >= low:
        holds = value.test("sle", high)
    elif known.high <= high:
        holds = value.test("sge", low)
    else:
        holds = (value - low if low else value).test("ule", high - low)
    message = f"a size or index here must be from {low} to {high}, since {KEY}"
    locate(value.emit.insert(cf.AssertOp(holds.ssa, message)), place)


class Sizes:
    """`unproved` gives the values that are read whole, and that intervals do not show to fit."""

    def __init__(
        self, unit: Operation, webs: Webs, unproved: Callable[[BlockRanges], list[SSAValue]]
    ) -> None:
        self.unit, self.webs, self.flow, self._unproved = unit, webs, webs.flow, unproved
        self._known = host.passed_ranges(unit) if isinstance(unit, KernelOp) else {}
        self._bounds = [bound for counter in self.flow.counters for bound in counter.operands]
        least = _held(self._known, self._bounds, SIGNED)
        self.ranges = BlockRanges(self.flow, least)
        if left := unproved(self.ranges):
            for ranges in self._attempts(least, left):
                if len(now := unproved(ranges)) < len(left):
                    self.ranges, left = ranges, now
                if not left:
                    break

    def _attempts(self, least: _Bounds, left: Sequence[SSAValue]) -> Iterator[BlockRanges]:
        """Ever stronger assumptions."""
        behind = self.webs.slice(left)
        positions = [value for value in behind if value in self.webs.indices]
        if any(map(self.flow.is_carried, behind)):  # a count goes as far as the loops do
            positions += self._bounds
        tried = [least]
        for starts in ([], self._starts(behind)):
            for limit in _LIMITS:
                if (bounds := _held(_held(least, positions, limit), starts, UNSIGNED)) not in tried:
                    tried.append(bounds)
                    yield BlockRanges(self.flow, bounds)
        if not (carried := [v for v in positions if self.flow.is_carried(v)]):
            return
        leaves = self._narrow_leaves(positions)
        for limit in _LIMITS[1:]:
            bounds = _held(least, [*positions, *leaves], limit)
            loaded = dict.fromkeys((leaf for leaf in leaves if leaf not in bounds), limit)
            yield BlockRanges(self.flow, bounds, loaded)
            # Steps of `limit` must leave room in a word, so that a low word can be checked.
            checked = loaded | dict.fromkeys(filterfalse(self._has_sentinel, carried), _LIMITS[1])
            ranges = BlockRanges(self.flow, bounds, checked)
            if all(SIGNED.holds(ranges.unchecked[value]) for value in checked):
                yield ranges

    def _has_sentinel(self, carried: SSAValue) -> bool:
        """Whether it may be a large constant, such as the INT_MAX from which a minimum starts."""
        numbers = (constant_of(source) or 0 for source in self.webs.slice([carried]))
        return any(_LIMITS[1].high < abs(number) <= UNSIGNED.high + 1 for number in numbers)

    def _starts(self, behind: Sequence[SSAValue]) -> list[SSAValue]:
        """Where the positions start that are read as unsigned, and so cannot be negative."""
        ops = (use.operation for value in behind for use in value.uses)
        read = (op for op in ops if whole_operands(op) and operation_of(op) in UNSIGNED_OPS)
        found = []
        for value in self.webs.slice(op.operands[0] for op in read):
            if isinstance(value.owner, CounterOp):
                found.append(value.owner.operands[0])
            elif self.flow.is_carried(value) and value in self.webs.indices:
                found += [value, *self.webs.sources(value)]
        return found

    def _narrow_leaves(self, positions: Sequence[SSAValue]) -> list[SSAValue]:
        """The words that are widened to positions, such as the bounds of a sparse matrix's rows."""
        ops = filter(None, map(producer_of, positions))
        pending = [op.operands[0] for op in ops if operation_of(op) in ("sext", "zext")]
        found, seen = list[SSAValue](), set[SSAValue]()
        for value in pending:
            if value in seen or integer_bits(value) != WORD or constant_of(value) is not None:
                continue
            seen.add(value)
            if (op := producer_of(value)) and operation_of(op) == "sel":
                pending += op.operands[1:]
            elif isinstance(value, BlockArgument):
                pending += self.webs.sources(value)
                found += [value] * (value in self._known)
            else:
                found.append(value)
        return found

    def add_checks(self) -> None:
        for argument, known in self._known.items():
            if (wanted := self.ranges.arguments[argument]) != known:
                assert isinstance(argument, BlockArgument)
                passed = host.emitter_for(self.unit.operands[argument.index], self.unit)
                _check(passed, known, wanted, self.unit)
        for value, wanted in self.ranges.checked.items():
            if not wanted.holds(known := self.ranges.unchecked[value]):
                owner = value.owner
                after = owner.next_op if isinstance(owner, Operation) else owner.first_op
                assert after is not None
                place = owner if isinstance(owner, Operation) else self.unit
                _check(Emitter(after)(value).resize(WORD), known, wanted, place)
