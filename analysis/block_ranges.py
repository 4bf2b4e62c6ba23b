"""Interval analysis of a unit in the Neura dialect that still has its blocks.

`ranges.Ranges` bounds linear forms in structured loops. This follows any arithmetic, and the values
that blocks and rounds pass on, by abstract interpretation: branch conditions refine the intervals,
and widening makes loops converge.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import TypeAlias

from xdsl.ir import Block, BlockArgument, Operation, SSAValue

from ..dialects.neura import (
    AccessOp,
    ArrayOp,
    CondBrOp,
    CounterOp,
    KernelOp,
    UndefOp,
    YieldOp,
    producer_of,
    value_type,
)
from ..dialects.semantics import constant_of, operation_of
from ..target.arithmetic import mirrored_kind, opposite_kind, quotient
from .cfg import NaturalLoop, edge_arguments
from .evolution import Evolution, block_of
from .linear import Atom
from .ranges import Interval, signed_range

_Facts: TypeAlias = Mapping[SSAValue, tuple[tuple[str, SSAValue], ...]]
"""For each value, the comparisons with others that it is known to pass."""

ADDRESSES = Interval(0, 2**30)
"""Where a machine with 32-bit words has its objects."""

_THRESHOLDS = sorted({0, *(s * 2**k - (s > 0) for k in (0, 8, 16, 28, 30, 31) for s in (1, -1))})
_EXACT_SWEEPS = 2
_MOST_DEPTH = 64


def integer_bits(value: SSAValue) -> int:
    """The width of a scalar integer; 0 for any other value."""
    type = value_type(value.type)
    return type.bits if type and type.kind == "int" and not type.lanes else 0


def all_of(bits: int) -> Interval:
    """The payloads of an integer type."""
    return signed_range(bits) if bits > 1 else Interval(0, 1)


def hull(intervals: Iterable[Interval]) -> Interval:
    lows, highs = zip(*intervals, strict=True)
    return Interval(min(lows), max(highs))


def _corners(compute: Callable[[int, int], int], a: Interval, b: Interval) -> Interval:
    """For a function that is monotonic in each argument."""
    found = [compute(int(x), int(y)) for x, y in product(a, b)]
    return Interval(min(found), max(found))


def _unsigned(interval: Interval, bits: int) -> Interval:
    if interval.high < 0:
        return Interval(interval.low + (1 << bits), interval.high + (1 << bits))
    return interval if interval.low >= 0 else Interval(0, (1 << bits) - 1)


_MONOTONIC: dict[str, Callable[[int, int], int]] = {
    "add": int.__add__,
    "sub": int.__sub__,
    "mul": int.__mul__,
    "smin": min,
    "smax": max,
    "umin": min,
    "umax": max,
    "shl": int.__lshift__,
    "ashr": int.__rshift__,
    "lshr": int.__rshift__,
}


def _binary(name: str, a: Interval, b: Interval, bits: int) -> Interval | None:
    """The results before they wrap."""
    if name in ("lshr", "udiv", "urem", "umin", "umax"):
        a, b = _unsigned(a, bits), _unsigned(b, bits)
    if name in ("shl", "lshr", "ashr") and not Interval(0, bits).holds(b):
        b = Interval(0, bits)
    if name in _MONOTONIC:
        return _corners(_MONOTONIC[name], a, b)
    if name in ("div", "udiv"):
        if b.low > 0:
            return _corners(quotient, a, b)
        return hull([a, Interval(0, 0), *([Interval(-a.high, -a.low)] if b.low < 0 else [])])
    if name in ("rem", "urem"):
        most = max(1, -b.low, b.high) - 1
        return Interval(max(min(a.low, 0), -most), min(max(a.high, 0), most))
    if name == "and" and max(a.low, b.low) >= 0:
        return Interval(0, min(each.high for each in (a, b) if each.low >= 0))
    if name in ("and", "or", "xor"):
        width = max(int(~end if end < 0 else end).bit_length() for end in map(int, (*a, *b)))
        return Interval(0 if min(a.low, b.low) >= 0 else -(1 << width), (1 << width) - 1)
    return None


def _passing(own: Interval, kind: str, other: Interval) -> Interval:
    """The part of `own` for which the comparison with some value of `other` holds."""
    if kind == "eq":
        return own.within(other)
    if kind == "ne":
        is_one = other.low == other.high
        low, high = (is_one and end == other.low for end in own)
        return Interval(own.low + low, own.high - high)
    is_strict = kind[2] == "t"
    if kind[1] == "l" and (kind[0] == "s" or other.low >= 0):
        return own.within(Interval(own.low if kind[0] == "s" else 0, other.high - is_strict))
    if kind[1] == "g" and (kind[0] == "s" or own.low >= 0):
        least = other.low if kind[0] == "s" else max(other.low, 0)
        return own.within(Interval(least + is_strict, own.high))
    return own


def _comparisons(condition: SSAValue, holds: bool, depth: int = 6) -> Iterator[tuple[ArrayOp, str]]:
    """The integer comparisons that a condition settles, each with the kind that is then true."""
    if (op := producer_of(condition)) is None or not depth or len(op.operands) < len(op.sources):
        return
    name, parts = op.definition.name, list(op.operands)
    if name == "icmp":
        yield op, op.kind if holds else opposite_kind(name, op.kind)
    elif name == "not":
        yield from _comparisons(parts[0], not holds, depth - 1)
    elif name == ("and" if holds else "or"):
        for part in parts:
            yield from _comparisons(part, holds, depth - 1)
    elif name == "sel":  # the short-circuit forms of `and` and `or`
        for excluded, other in ((1, 2), (2, 1)):
            if constant_of(parts[excluded]) == (not holds):
                yield from _comparisons(parts[0], other == 1, depth - 1)
                yield from _comparisons(parts[other], holds, depth - 1)


def _given(facts: _Facts, condition: SSAValue, holds: bool) -> _Facts:
    known = dict(facts)
    for op, kind in _comparisons(condition, holds):
        a, b = op.operands
        if integer_bits(a) > 1:
            known[a] = (*known.get(a, ()), (kind, b))
            known[b] = (*known.get(b, ()), (mirrored_kind(kind), a))
    return known


class Flow:
    """What does not depend on the arguments: blocks, conditions and the values that merge."""

    def __init__(self, unit: Operation, memory_bytes: int) -> None:
        self.evolution = Evolution()
        self.forest = self.evolution.forest(unit.regions[0])
        self.blocks = self.forest.dominators.order
        self.counters = [op for op in self.blocks[0].ops if isinstance(op, CounterOp)]
        self.facts: dict[Block, _Facts] = {self.blocks[0]: {}}
        self.merged: dict[BlockArgument, list[tuple[SSAValue, _Facts]]] = {}
        """What each block argument is passed. For an iter_arg, that is after the first round."""
        self._memory_bytes = memory_bytes
        self._trips: dict[NaturalLoop, int | None] = {}
        for block in self.blocks:
            if block not in self.facts:
                self.facts[block] = self.facts[self.forest.dominators.parent[block]]
            end = block.last_op
            assert end is not None
            for edge, target in enumerate(end.successors):
                facts = self.facts[block]
                if isinstance(end, CondBrOp):
                    facts = _given(facts, end.condition, edge == 0)
                if target.get_unique_use():
                    self.facts[target] = facts
                self._pass(target.args, edge_arguments(end, edge), facts)
            if isinstance(end, YieldOp) and isinstance(unit, KernelOp) and self.counters:
                carried = self.blocks[0].args[len(unit.inputs) :]
                self._pass(carried, end.iter_args_next, self.facts[block])

    def _pass(self, to: Sequence[BlockArgument], values: Sequence[SSAValue], facts: _Facts) -> None:
        for argument, value in zip(to, values, strict=True):
            self.merged.setdefault(argument, []).append((value, facts))

    def is_carried(self, value: SSAValue) -> bool:
        if not isinstance(value, BlockArgument) or value not in self.merged:
            return False
        loop = self.forest.innermost.get(value.block)
        return value.block is self.blocks[0] or bool(loop and loop.header is value.block)

    def most_trips(self, loop: NaturalLoop) -> int | None:
        """A loop in which an access always moves on ends before that has crossed the memory."""
        if loop not in self._trips:
            dominates = self.forest.dominators.dominates
            always = (b for b in loop.blocks if all(dominates(b, end) for end in loop.latches))
            accesses = (op for block in always for op in block.ops if isinstance(op, AccessOp))
            stride = max((self._stride(op, loop) for op in accesses), default=0)
            self._trips[loop] = self._memory_bytes // stride + 1 if stride else None
        return self._trips[loop]

    def _stride(self, access: AccessOp, loop: NaturalLoop) -> int:
        def is_fixed(atom: Atom) -> bool:
            if isinstance(atom, NaturalLoop):
                return atom is loop or atom.header not in loop.blocks
            return not isinstance(atom, SSAValue) or block_of(atom) not in loop.blocks

        if access.known_strides is None:
            return 0
        sources = access.sources[access.base_position :]
        address = self.evolution.address(access, sources, access.strides, access.offset)
        return abs(address.terms.get(loop, 0)) if all(map(is_fixed, address.atoms())) else 0


class BlockRanges:
    """The signed interval of each integer, given those of the unit's arguments."""

    def __init__(
        self,
        flow: Flow,
        arguments: Mapping[SSAValue, Interval],
        checked: Mapping[SSAValue, Interval] | None = None,
    ) -> None:
        """A run stops where a value leaves the interval that `checked` has for it."""
        self.flow, self.arguments, self.checked = flow, arguments, checked or {}
        self.unchecked: dict[SSAValue, Interval] = {}
        """The intervals of those values as they reach their checks."""
        entry = (each for each in flow.blocks[0].args if integer_bits(each))
        self._known: dict[SSAValue, Interval] = {v: all_of(integer_bits(v)) for v in entry}
        self._known |= arguments
        self._carried = [v for v in flow.merged if flow.is_carried(v) and integer_bits(v)]
        sweeps = 0
        while self._sweep(widens=sweeps >= _EXACT_SWEEPS, grows=True) and self._carried:
            sweeps += 1
        for _ in range(_EXACT_SWEEPS if self._carried else 0):  # takes back some of the widening
            self._sweep(widens=False, grows=False)

    def of(self, value: SSAValue, user: Operation | None = None) -> Interval:
        """With `user`, by the branches that lead to that op too."""
        return self._at(value, self.flow.facts[user.parent] if user and user.parent else {})

    def before_check(self, value: SSAValue) -> Interval:
        return self.unchecked.get(value) or self.of(value)

    def _past_check(self, value: SSAValue, found: Interval) -> Interval:
        if value not in self.checked:
            return found
        self.unchecked[value], kept = found, found.within(self.checked[value])
        return kept if kept.low <= kept.high else self.checked[value]

    def _at(self, value: SSAValue, facts: _Facts) -> Interval:
        found = whole = self._known.get(value) or all_of(integer_bits(value))
        for kind, other in facts.get(value, ()):
            if other in self._known:
                found = _passing(found, kind, self._known[other])
        return found if found.low <= found.high else Interval(whole.low, whole.low)

    def _sweep(self, widens: bool, grows: bool) -> bool:
        has_changed = False
        for block in self.flow.blocks:
            for argument in block.args:
                if integer_bits(argument) and argument in self.flow.merged:
                    old = self._known.get(argument)
                    new = self._merge(argument, old if grows else None, widens)
                    new = self._past_check(argument, new)
                    self._known[argument] = new = new if grows or not old else new.within(old)
                    has_changed |= new != old
            for op in block.ops:
                for result in filter(integer_bits, op.results):
                    has_changed |= result not in self._known
                    bits = integer_bits(result)
                    found = self._result(op, bits) if bits > 1 and len(op.results) == 1 else None
                    is_exact = found is not None and found.fits(bits)
                    found = found if found and is_exact else all_of(bits)
                    self._known[result] = self._past_check(result, found)
        return has_changed

    def _merge(self, argument: BlockArgument, old: Interval | None, widens: bool) -> Interval:
        passed = [self._at(v, facts) for v, facts in self.flow.merged[argument] if v in self._known]
        whole = all_of(integer_bits(argument))
        if argument.block is self.flow.blocks[0]:
            passed.append(self.arguments.get(argument, whole))
        found = hull(passed)
        if not self.flow.is_carried(argument):
            return found
        if old and widens:
            low = max((t for t in _THRESHOLDS if t <= found.low), default=whole.low)
            high = min((t for t in _THRESHOLDS if t >= found.high), default=whole.high)
            found = Interval(
                low if found.low < old.low else old.low, high if found.high > old.high else old.high
            ).within(whole)
        if old:
            return hull([old, found])
        return found.within(self._reach(argument) or whole)

    def _reach(self, argument: BlockArgument) -> Interval | None:
        """How far a carried value can get by its steps, in as many trips as there can be."""
        passed = [value for value, _ in self.flow.merged[argument]]
        if not all(value in self._known for value in passed):
            return None
        starts: list[Interval] = []
        if argument.block is self.flow.blocks[0]:
            starts.append(self.arguments.get(argument) or all_of(integer_bits(argument)))
            trips: float | None = self._most_rounds()
        else:
            loop = self.flow.forest.innermost[argument.block]
            starts += [self.of(value) for value in passed if block_of(value) not in loop.blocks]
            passed = [value for value in passed if block_of(value) in loop.blocks]
            trips = self.flow.most_trips(loop)
        seen: dict[SSAValue, Interval | None] = {argument: Interval(0, 0)}
        steps = [self._step(value, seen, _MOST_DEPTH) for value in passed]
        if trips is None or None in steps or not starts:
            return None
        start, step = hull(starts), hull([Interval(0, 0), *filter(None, steps)])
        reach = Interval(start.low + trips * step.low, start.high + trips * step.high)
        return reach if reach.fits(integer_bits(argument)) else None

    def _most_rounds(self) -> float:
        """The product of the counters' trips. Loops in sequence take the sum, which is less."""
        rounds: float = 1
        for counter in self.flow.counters:
            lower, upper, step = map(self.of, counter.operands)
            trips = -((lower.low - upper.high) // max(1, step.low))
            rounds *= max(2, trips)
        return rounds

    def _step(
        self, value: SSAValue, seen: dict[SSAValue, Interval | None], depth: int
    ) -> Interval | None:
        """By how much a value exceeds the carried one with which `seen` starts."""
        if value in seen or not depth:
            return seen.get(value)
        seen[value], op, ways = None, producer_of(value), []
        name = op.definition.name if op else ""
        if op and name in ("add", "sub"):
            for own, other in (op.operands, op.operands[::-1])[: 1 + (name == "add")]:
                if step := self._step(own, seen, depth - 1):
                    seen[value] = _corners(_MONOTONIC[name], step, self.of(other))
        elif op and name == "sel":
            ways = list(op.operands[1:])
        elif isinstance(value, BlockArgument) and not self.flow.is_carried(value):
            ways = [passed for passed, _ in self.flow.merged.get(value, ())]
        if ways and None not in (steps := [self._step(way, seen, depth - 1) for way in ways]):
            seen[value] = hull(filter(None, steps))
        return seen[value]

    def _result(self, op: Operation, bits: int) -> Interval | None:
        if isinstance(number := constant_of(op.results[0]), int):
            return Interval(number, number)
        if isinstance(op, UndefOp):
            return Interval(0, 0)
        if not isinstance(op, ArrayOp) or len(op.operands) < len(op.sources) or not op.operands:
            return None
        name, first = operation_of(op), op.operands[0]
        if name == "ptrtoint":
            return ADDRESSES
        if not all(map(integer_bits, op.operands)):
            return None
        assert op.parent is not None
        facts = self.flow.facts[op.parent]
        if name == "sel":
            arms = enumerate(op.operands[1:])
            return hull(self._at(arm, _given(facts, first, k == 0)) for k, arm in arms)
        a, *others = (self._at(operand, facts) for operand in op.operands)
        if name == "counter":
            return Interval(a.low, max(a.low, others[0].high - 1)) if others[1].low >= 0 else None
        if name == "zext":
            return _unsigned(a, integer_bits(first))
        if name in ("sext", "trunc"):
            return Interval(-1, 0) if integer_bits(first) == 1 else a
        if name == "abs":
            return Interval(0, max(-a.low, a.high))
        return _binary(name, a, others[0], bits) if len(others) == 1 else None
